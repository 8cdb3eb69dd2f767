"""An ensemble without its repeats: each different community once, over blocks of bins.

A block is a set of bins that are together in every run.
"""

from typing import NamedTuple

import numpy as np

from gpuhic.backends.jit import compiled, compiled_inline


class Communities(NamedTuple):
    """Numbered in the order of their last blocks, so that those that overlap are near in memory.

    Community c has `blocks[block_start[c] : block_start[c + 1]]`, and block b is in the
    communities `holders[holder_start[b] : holder_start[b + 1]]`. Both lists ascend.
    """

    repeats: np.ndarray  # How many runs have the community.
    size: np.ndarray  # In bins.
    block_size: np.ndarray
    block_start: np.ndarray
    blocks: np.ndarray
    holder_start: np.ndarray
    holders: np.ndarray


class Layout(NamedTuple):
    """The way back to the runs and bins."""

    community: np.ndarray  # The numbers of the first run's communities, then the second's...
    run_start: np.ndarray  # Where each run's start in that.
    block: np.ndarray  # Each bin's.


def distinct_communities(labels: np.ndarray) -> tuple[Communities, Layout]:
    """`labels` is runs x bins, and each run's are numbered from 0."""
    by_block, block = _blocks(labels)
    counts = labels.max(axis=1).astype(np.int32) + 1
    run_start = counts.cumsum(dtype=np.int32) - counts
    named = by_block + run_start
    _, first, community, repeats = np.unique(
        _same_blocks(named, int(counts.sum())),
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    number = np.full(len(community), -1, np.int32)
    number[first] = np.arange(len(first))
    block_size = np.bincount(block).astype(np.int32)
    size, block_start, blocks = _blocks_of(named, number, len(first), block_size)
    holders = _holders_of(block_start, blocks, len(block_size))
    found = Communities(repeats.astype(np.int32), size, block_size, block_start, blocks, *holders)
    return found, Layout(community, run_start, block)


def _blocks(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The labels as blocks x runs, and each bin's block."""
    # Most bins never part from their neighbour, which is far quicker to see.
    parts = np.r_[True, (labels[:, 1:] != labels[:, :-1]).any(axis=0)]
    columns = np.ascontiguousarray(labels[:, parts].T)
    blocks: dict[bytes, int] = {}
    block = np.array([blocks.setdefault(column.tobytes(), len(blocks)) for column in columns])
    by_block = np.frombuffer(b"".join(blocks), labels.dtype).reshape(len(blocks), -1)
    return by_block, block[parts.cumsum() - 1]


@compiled
def _same_blocks(named: np.ndarray, names: int) -> np.ndarray:
    """A mark for each name in blocks x runs, equal only for names that stand in the same rows.

    In each row, names with one mark so far get one new mark, as in a trie.
    """
    mark, successor = np.zeros(names, np.int32), np.zeros(named.size + 1, np.int32)
    marks = 1
    for block in range(len(named)):
        first_new = marks
        for name in named[block]:
            if successor[mark[name]] < first_new:
                successor[mark[name]] = marks
                marks += 1
            mark[name] = successor[mark[name]]
    return mark


@compiled
def _blocks_of(
    named: np.ndarray, number: np.ndarray, count: int, block_size: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each community's size and list of blocks. A repeat has the `number` -1."""
    size, start = np.zeros(count, np.int32), np.zeros(count + 2, np.int32)
    for block in range(len(named)):
        for name in named[block]:
            if number[name] >= 0:
                size[number[name]] += block_size[block]
                start[number[name] + 2] += 1
    blocks = _room_for(start)
    for block in range(len(named)):
        for name in named[block]:
            if number[name] >= 0:
                _append(blocks, start, number[name], block)
    return size, start[:-1], blocks


@compiled
def _holders_of(
    block_start: np.ndarray, blocks: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    start = np.zeros(count + 2, np.int32)
    for block in blocks:
        start[block + 2] += 1
    holders = _room_for(start)
    for community in range(len(block_start) - 1):
        for block in blocks[block_start[community] : block_start[community + 1]]:
            _append(holders, start, block, community)
    return start[:-1], holders


@compiled
def _room_for(start: np.ndarray) -> np.ndarray:
    """Takes list i's length at i + 2. Once all lists are filled, its start will stand at i."""
    for index in range(1, len(start)):
        start[index] += start[index - 1]
    return np.empty(start[-1], np.uint32)  # Unsigned indices spare Numba's test for negative ones.


@compiled_inline
def _append(lists: np.ndarray, start: np.ndarray, which: int, value: int) -> None:
    lists[start[which + 1]] = value
    start[which + 1] += 1
