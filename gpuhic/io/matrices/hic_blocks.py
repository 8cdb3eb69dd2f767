"""The contacts in a `.hic` file, a compressed block at a time (github.com/aidenlab/hic-format).

hictkpy puts every pixel in order, on one thread, and so takes ten times as long.
"""

import math
import struct
from collections.abc import Iterator
from io import BufferedReader, FileIO
from pathlib import Path
from typing import Any

import numpy as np
from zlib_ng import zlib_ng

from gpuhic.io.matrices.base import Pixels

_ENTRY = np.dtype([("number", "<i4"), ("offset", "<i8"), ("size", "<i4")])
_ROWS, _DENSE = 1, 2
_EMPTY_SHORT = -32768
_BUFFER_BYTES = 512  # Each text that is read copies the buffer.


class HicBlocks:
    """Any number of threads may read at once. Damage raises ValueError or `struct.error`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._open() as file:
            self._version, footer = _numbers(file, "4xiq")
            names = self._chromosomes(file)
            file.seek(footer + (8 if self._version >= 9 else 4))
            records = {_text(file): _numbers(file, "q4x")[0] for _ in _count(file)}
        # hictkpy takes a half-finished download that ends in zeros for a map with no contacts.
        if not records:
            raise ValueError("its index of matrices is missing")
        self._records = {name: records.get(f"{i}_{i}") for i, name in enumerate(names)}

    def pixels(self, chrom: str, bin_size: int, bins: range) -> Iterator[Pixels]:
        """Those among `bins`, numbered from the first, and some around them."""
        if (record := self._records[chrom]) is None:
            return
        with self._open() as file:
            file.seek(record)
            side, across, blocks = _block_index(file, bin_size)
            wanted = np.isin(blocks["number"], self._numbers_near(bins, side, across))
            for _, offset, size in blocks[wanted & (blocks["size"] != 0)].tolist():
                file.seek(offset)
                try:
                    block = zlib_ng.decompress(file.read(size))
                except zlib_ng.error:  # type: ignore[misc]
                    raise ValueError(f"a block of {chrom} cannot be decompressed") from None
                yield _decode(block, self._version, bins.start)

    def _open(self) -> BufferedReader:
        return BufferedReader(FileIO(self._path), _BUFFER_BYTES)

    def _chromosomes(self, file: BufferedReader) -> list[str]:
        """The header's names, past the assembly and the attributes."""
        _text(file)
        file.read(16 if self._version >= 9 else 0)
        for _ in _count(file):
            _text(file), _text(file)
        length = "q" if self._version >= 9 else "i"
        return [(_text(file), _numbers(file, length))[0] for _ in _count(file)]

    def _numbers_near(self, bins: range, side: int, across: int) -> np.ndarray:
        """Blocks are squares of a grid. From version 9 they are bands along the diagonal."""
        columns = rows = np.arange(max(0, bins.start // side - 1), bins.stop // side + 2)
        if self._version >= 9:
            rows = np.arange(int(math.log2(1 + len(bins) / side)) + 2)
        return rows[:, None] * across + columns


def _block_index(file: BufferedReader, bin_size: int) -> tuple[int, int, np.ndarray]:
    """From a chromosome's record: a block's side in bins, how many stand in a row, and where."""
    file.read(8)
    for _ in _count(file):
        unit, (contacts, its_size, side, across, count) = _text(file), _numbers(file, "4xf12x4i")
        if min(side, across) < 1 or count < 0:
            break
        if (unit, its_size) == ("BP", bin_size):
            blocks = np.frombuffer(file.read(count * _ENTRY.itemsize), _ENTRY, count)
            if (blocks["offset"] <= 0).any() or (count == 0 and contacts > 0):
                break
            return side, across, blocks
        file.seek(count * _ENTRY.itemsize, 1)
    raise ValueError(f"a chromosome has no whole index of blocks at {bin_size} bp")


def _decode(block: bytes, version: int, first_bin: int) -> Pixels:
    if version == 6:
        cells = np.frombuffer(block, "<i4,<i4,<f4", struct.unpack_from("<i", block)[0], offset=4)
        return _from(cells["f1"], -first_bin), _from(cells["f0"], -first_bin), cells["f2"].copy()
    head = struct.Struct("<4xii???b" if version >= 9 else "<4xii?b")
    left, top, is_float, *are_long, layout = head.unpack_from(block)
    value, body = "<f4" if is_float else "<i2", memoryview(block)[head.size :]
    if layout == _ROWS:
        x, y = ("i" if is_long else "h" for is_long in are_long or (False, False))
        rows, columns, counts = _listed_rows(body, x, y, value)
    elif layout == _DENSE:
        size, width = struct.unpack_from("<ih", body)
        counts = np.frombuffer(body, value, size, offset=6)
        filled = np.flatnonzero(~np.isnan(counts) if is_float else counts != _EMPTY_SHORT)
        (rows, columns), counts = np.divmod(filled, width), counts[filled]
    else:
        raise ValueError(f"a block has the unknown layout {layout}")
    return _from(rows, top - first_bin), _from(columns, left - first_bin), counts.astype(np.float32)


def _listed_rows(body: memoryview, x: str, y: str, value: str) -> Pixels:
    """Each row has its number, a count and so many cells. `x` and `y` are `struct` codes."""
    head, cell = struct.Struct(f"<{y}{x}"), np.dtype([("column", f"<{x}"), ("count", value)])
    rows, lengths, parts, at = [], [], [], struct.calcsize(y)
    for _ in range(struct.unpack_from(f"<{y}", body)[0]):
        row, length = head.unpack_from(body, at)
        start = at + head.size
        at = start + max(length, 0) * cell.itemsize
        rows.append(row)
        lengths.append(length)
        parts.append(body[start:at])
    cells = np.frombuffer(b"".join(parts), cell, sum(lengths))
    return np.repeat(np.array(rows, np.int64), lengths), cells["column"], cells["count"]


def _from(places: np.ndarray, origin: int) -> np.ndarray:
    return np.add(places, origin, dtype=np.int64)


def _numbers(file: BufferedReader, layout: str) -> tuple[Any, ...]:
    return struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))


def _count(file: BufferedReader) -> range:
    return range(_numbers(file, "i")[0])


def _text(file: BufferedReader) -> str:
    """Up to a zero byte."""
    parts = []
    while (end := (ahead := file.peek()).find(0)) < 0:
        if not ahead:
            raise ValueError("it ends within a name")
        parts.append(file.read(len(ahead)))
    return b"".join([*parts, file.read(end + 1)[:-1]]).decode(errors="replace")
