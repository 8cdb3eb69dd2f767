"""How the communities of an ensemble overlap. `overlaps.cu` is the twin on the GPU.

For one bin, let x and y be the sizes of its communities in two runs, and n their overlap. The
element-centric similarity is n / max(x, y), and the Jaccard index is n / (x + y - n). Both are
summed in fixed point, so that the sums are the same on any device.
"""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gpuhic.backends.batches import shrink_to_fit, too_large
from gpuhic.backends.gpu import Gpu
from gpuhic.backends.jit import compiled
from gpuhic.backends.workers import Workers
from gpuhic.communities.distinct import Communities

ONE = 1 << 32
_SOURCE = Path(__file__).with_suffix(".cu")
_GPU_THREADS = 128
_MOST_COUNTER_BYTES = 1 << 30
_STEPS_PER_TASK = 5_000_000


class Overlaps(NamedTuple):
    """Sums over the pairs of different communities, weighted by their repeats."""

    similarity: np.ndarray  # For each community: over its bins, against all the others.
    jaccard: np.ndarray  # For each block: over the pairs that hold it, each pair once.


def sum_overlaps(ensembles: Iterable[Communities], workers: Workers) -> list[Overlaps]:
    if workers.gpu is not None:
        return _sum_on_gpu(ensembles, workers.gpu)
    tasks = []
    for found in ensembles:
        steps = (np.diff(found.holder_start).astype(np.int64) ** 2).sum()
        shares = min(1 + int(steps) // _STEPS_PER_TASK, 8 * workers.cores)
        share = partial(_sum_share, found, _reciprocals(found))
        tasks.append([workers.pool.submit(share, first, shares) for first in range(shares)])
    return [
        Overlaps(*map(_total, zip(*(task.result() for task in its_tasks), strict=True)))
        for its_tasks in tasks
    ]


def _total(shares: tuple[np.ndarray, ...]) -> np.ndarray:
    return np.sum(shares, axis=0)


def _reciprocals(found: Communities) -> np.ndarray:
    """2^48 / size, rounded up so that size / size comes to exactly ONE."""
    return -(-(1 << 48) // np.arange(found.block_size.sum() + 1).clip(1))


@compiled
def _sum_share(found: Communities, reciprocal: np.ndarray, first: int, step: int) -> Overlaps:
    """Compare each of some communities with all the earlier ones that it overlaps.

    `shared` takes each overlap, and then the weighted Jaccard index in its place.
    """
    repeats, size, block_size, block_start, blocks, holder_start, holders = found
    shared, met = np.zeros(len(size), np.int64), np.empty(len(size) + 1, np.uint32)
    similarity, jaccard = np.zeros(len(size), np.int64), np.zeros(len(block_size), np.int64)
    reached = holder_start.copy()
    for ours in range(first, len(size), step):
        its_blocks = blocks[block_start[ours] : block_start[ours + 1]]
        count: Any = np.uint64(0)
        for block in its_blocks:
            while holders[reached[block]] < ours:
                reached[block] += 1
            bins = block_size[block]
            for theirs in holders[holder_start[block] : reached[block]]:
                met[count], n = theirs, shared[theirs]
                shared[theirs], count = n + bins, count + np.uint64(n == 0)
        x, times, total = size[ours], repeats[ours], 0
        for theirs in met[:count]:
            n, y = shared[theirs], size[theirs]
            pair = n * (n * reciprocal[np.uint32(max(x, y))] >> 16)
            total += repeats[theirs] * pair
            similarity[theirs] += times * pair
            shared[theirs] = repeats[theirs] * (n * reciprocal[np.uint32(x + y - n)] >> 16)
        similarity[ours] += total
        for block in its_blocks:
            total = 0
            for theirs in holders[holder_start[block] : reached[block]]:
                total += int(shared[theirs])
            jaccard[block] += times * total
        for theirs in met[:count]:
            shared[theirs] = 0
    return Overlaps(similarity, jaccard)


def _sum_on_gpu(ensembles: Iterable[Communities], gpu: Gpu) -> list[Overlaps]:
    for_counters = min(gpu.free_memory() // 4, _MOST_COUNTER_BYTES)
    # Nothing is downloaded until all is launched, so the GPU works while the next is described.
    launched = [_launch(found, gpu, for_counters) for found in ensembles]
    return [Overlaps(*map(gpu.download, sums)) for sums in launched]


def _launch(found: Communities, gpu: Gpu, for_counters: int) -> Overlaps:
    count = len(found.size)
    grid = max(1, min(count, 16 * gpu.multiprocessors, for_counters // (4 * count)))
    needed = sum(part.nbytes for part in found) + 12 * count + 16 * int(found.block_size.sum())
    refusal = partial(too_large, gpu, f"Comparing {count:,} communities", needed)
    return shrink_to_fit(partial(_launch_grid, found, gpu), grid, refusal)[0]


def _launch_grid(found: Communities, gpu: Gpu, grid: int) -> Overlaps:
    count = len(found.size)
    sums = Overlaps(gpu.zeros(count, np.int64), gpu.zeros(len(found.block_size), np.int64))
    gpu.launch(
        _SOURCE,
        "sum_overlaps",
        grid,
        _GPU_THREADS,
        *map(gpu.upload, (*found, _reciprocals(found))),
        np.int32(count),
        gpu.zeros((grid, count), np.int32),
        *sums,
    )
    return sums
