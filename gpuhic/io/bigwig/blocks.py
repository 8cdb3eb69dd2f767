"""Inflate a bigWig's blocks, check them, and turn them into runs.

Runs tile a chromosome: run i has `values[i]` from `ends[i - 1]` to `ends[i]`. A gap between
intervals is a run of 0.
"""

import ctypes
from importlib import import_module
from typing import Any

import numpy as np
from llvmlite import binding
from numba import types

from gpuhic.backends.jit import compiled
from gpuhic.errors import GpuhicError

_BED_GRAPH, _VARIABLE_STEP, _FIXED_STEP = 1, 2, 3
_HEADER_WORDS = 6


def _libdeflate(name: str, result: types.Type, arguments: int) -> Any:
    """A function of the libdeflate that the `deflate` package holds, for compiled code to call.

    A Python call for each block of 10 kB would have the threads queue for the GIL.
    """
    try:
        library = ctypes.CDLL(import_module("deflate._deflate").__file__)
        function = getattr(library, f"libdeflate_{name}")
    except (ImportError, OSError, AttributeError) as error:
        # The functions are libdeflate's public ones, but the package does not promise them.
        raise GpuhicError(
            f"gpuhic reads bigWigs with libdeflate_{name}, which the installed deflate package "
            f"does not offer ({error}). Run: pip install --force-reinstall deflate==0.9.0"
        ) from None
    binding.add_symbol(f"gpuhic_{name}", ctypes.cast(function, ctypes.c_void_p).value)
    return types.ExternalFunction(f"gpuhic_{name}", result(*[types.uintp] * arguments))


_new_inflater = _libdeflate("alloc_decompressor", types.uintp, 0)
_free_inflater = _libdeflate("free_decompressor", types.void, 1)
_inflate = _libdeflate("zlib_decompress", types.intc, 6)


def most_runs(block_bytes: int) -> int:
    """An item takes at least 4 bytes, and may follow a gap."""
    return block_bytes // 2 + 2


@compiled
def first_batch(blocks: np.ndarray, most: int) -> tuple[int, int, int]:
    """How many of the first blocks lie end to end in the file, where, and in how many bytes."""
    count, offset, size = 1, blocks[0].offset, blocks[0].size
    while count < min(most, len(blocks)) and blocks[count].offset == offset + size:
        count, size = count + 1, size + blocks[count].size
    return count, offset, size


@compiled
def append_runs(
    raw: np.ndarray,
    blocks: np.ndarray,
    is_compressed: bool,
    block_bytes: int,
    ends: np.ndarray,
    values: np.ndarray,
    count: int,
) -> tuple[int, int]:
    """Add the runs of `blocks`, which lie end to end in `raw`, after the first `count`.

    Returns the new count, and how many blocks were sound before the first that was not.
    """
    words = np.empty(block_bytes // 4 + 1, np.uint32)
    filled = np.zeros(1, np.uintp)
    inflater = _new_inflater()
    if not inflater:
        raise MemoryError
    sound, at = 0, 0
    for block in blocks:
        stored = raw[at : at + np.int64(block.size)]
        at += len(stored)
        if is_compressed:
            source, target = stored.ctypes.data, words.ctypes.data
            if _inflate(inflater, source, len(stored), target, block_bytes, filled.ctypes.data):
                break
        else:
            if len(stored) > block_bytes:
                break
            _copy(stored, words.view(np.uint8))
            filled[0] = len(stored)
        added = _append_section(words, int(filled[0]), block, ends, values, count)
        if added < 0:
            break
        count, sound = added, sound + 1
    _free_inflater(inflater)
    return count, sound


@compiled
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    # Slice assignment would add seconds of compiling, and is slower.
    for i in range(len(source)):
        target[i] = source[i]


@compiled
def _append_section(
    words: np.ndarray, size: int, block: np.record, ends: np.ndarray, values: np.ndarray, count: int
) -> int:
    """The new count of runs, or -1 if the section is at odds with itself or with its index."""
    if size < 4 * _HEADER_WORDS or words[0] != block.chrom or words[1] != block.start:
        return -1
    first, step, span = np.int64(words[1]), np.int64(words[3]), np.int64(words[4])
    kind, items = np.int64(words[5] & 0xFF), np.int64(words[5] >> 16)
    width = 4 - kind  # Words per item.
    if not _BED_GRAPH <= kind <= _FIXED_STEP or size != 4 * (_HEADER_WORDS + items * width):
        return -1
    body = words[_HEADER_WORDS:]
    numbers = body.view(np.float32)
    reach, is_sound = ends[count - 1], True
    # Unsigned indices spare Numba's test for negative ones.
    run, one = np.uint64(count), np.uint64(1)
    for item in range(items):
        at = np.uint64(item * width)
        start = first + item * step if kind == _FIXED_STEP else np.int64(body[at])
        end = np.int64(body[at + one]) if kind == _BED_GRAPH else start + span
        value = numbers[at + np.uint64(width - 1)]
        is_sound &= (reach <= start) & (start <= end) & (first <= start)
        if start > reach:
            ends[run], values[run] = start, 0
            run += one
        ends[run], values[run] = end, 0 if np.isnan(value) else value
        run += np.uint64(end > start)
        reach = end
    return int(np.int64(run)) if is_sound and reach <= words[2] else -1
