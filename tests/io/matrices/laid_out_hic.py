"""`.hic` files laid out by the format's description, in forms that no library writes."""

import struct
import zlib

import numpy as np

from tests.io.matrices.maps import BIN, lengths

_BLOCK_BINS = 8


def lay_out_hic(path, version, genome, vectors=None, genome_id="hg19"):
    """`vectors` maps a normalisation's name and a chromosome to its values, before version 9."""
    sizes = {"All": sum(lengths(genome).values()) // 1000, **lengths(genome)}
    out = bytearray(_pack("HIC", ("iq", version, 0), genome_id))
    out += _pack(bytes(16 if version >= 9 else 0), ("i", 1), "graphs", "v" * 2_000)
    out += _pack(("i", len(sizes)))
    long = "q" if version >= 9 else "i"
    for chrom, size in sizes.items():
        out += _pack(chrom, (long, size))
    out += _pack(("iii", 1, BIN, 0))
    index = _pack(("i", len(genome)))
    for number, counts in enumerate(genome.values(), start=1):
        record = _matrix(out, version, number, counts)
        index += _pack(f"{number}_{number}", ("qi", len(out), len(record)))
        out += record
    entries = _pack(("i", len(vectors or {})))
    for (name, chrom), values in (vectors or {}).items():
        stored = _pack((f"i{len(values)}d", len(values), *values))
        place = ("iqi", BIN, len(out), len(stored))
        entries += _pack(name, ("i", list(sizes).index(chrom)), "BP", place)
        out += stored
    struct.pack_into("<q", out, 8, len(out))
    no_expected_values = _pack(("i", 0))
    out += _pack((long, len(index) + 4)) + index + 2 * no_expected_values
    if version >= 9:
        struct.pack_into("<qq", out, 17 + len(genome_id), len(out), len(entries))
    out += entries
    path.write_bytes(out)
    return path


def _matrix(out, version, number, counts):
    """Append the blocks to `out`, and return the record that lists them."""
    across, blocks = len(counts) // _BLOCK_BINS + 1, []
    lower, (y, x) = np.tril(counts), np.indices(counts.shape)
    numbers = y // _BLOCK_BINS * across + x // _BLOCK_BINS
    if version >= 9:
        depth = np.log2(1 + abs(x - y) / np.sqrt(2) / _BLOCK_BINS).astype(int)
        numbers = depth * across + (x + y) // 2 // _BLOCK_BINS
    for form, its_number in enumerate(np.unique(numbers[lower > 0])):
        cells = np.where(numbers == its_number, lower, 0)
        (top, left), (bottom, right) = (
            np.argwhere(cells).min(axis=0),
            np.argwhere(cells).max(axis=0),
        )
        block = zlib.compress(
            _block(version, cells[top : bottom + 1, left : right + 1], left, top, form)
        )
        blocks.append(("iqi", its_number, len(out), len(block)))
        out += block
    zoom = ("iffffiiii", 0, lower.sum(), 0, 0, 0, BIN, _BLOCK_BINS, across, len(blocks))
    return _pack(("iii", number, number, 1), "BP", zoom, *blocks)


def _block(version, cells, x, y, form):
    """The bits of `form` choose the layout and the widths of its numbers."""
    filled = np.argwhere(cells)
    if version == 6:
        records = [("iif", x + column, y + row, cells[row, column]) for row, column in filled]
        return _pack(("i", len(filled)), *records)
    is_dense, is_float, *are_long = (form >> bit & 1 for bit in range(4 if version >= 9 else 2))
    parts = [("iii", len(filled), x, y), bytes([is_float, *are_long, 1 + is_dense])]
    value, empty = ("f", np.nan) if is_float else ("h", -32768)
    if is_dense:
        values = np.where(cells > 0, cells, empty).astype(f"<{value}")
        return _pack(*parts, ("ih", cells.size, cells.shape[1]), values.tobytes())
    across, down = ("hi"[is_long] for is_long in are_long or (0, 0))
    rows = np.unique(filled[:, 0])
    parts.append((down, len(rows)))
    for row in rows:
        columns = np.flatnonzero(cells[row])
        parts.append((down + across, row, len(columns)))
        parts += [(across + value, column, int(cells[row, column])) for column in columns]
    return _pack(*parts)


def _pack(*parts):
    """Strings end in a zero, and a tuple is a `struct` format and its values."""
    packed = b""
    for part in parts:
        if isinstance(part, tuple):
            packed += struct.pack("<" + part[0], *part[1:])
        else:
            packed += part if isinstance(part, bytes) else part.encode() + b"\0"
    return packed
