"""Partition inconsistency (PaI) and membership inconsistency (MeI) of an ensemble."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gpuhic.backends.gpu import disagreement
from gpuhic.backends.workers import Workers
from gpuhic.communities.distinct import Communities, Layout, distinct_communities
from gpuhic.communities.overlaps import ONE, Overlaps, sum_overlaps

_RUNS_TO_CHECK = 50  # More than a warp has lanes, and about a millisecond of a core.


@dataclass(frozen=True)
class Inconsistency:
    """How much the runs of an ensemble disagree.

    Attributes
    ----------
    pai
        The effective number of different partitions: 1 / their mean element-centric similarity,
        over all ordered pairs of runs, each with itself included.
    pai_se
        Its jackknife standard error over runs. NaN for one run.
    mei
        For each bin, the effective number of different communities that it is in: 1 / their mean
        Jaccard index over the same pairs.
    representative
        The first of the runs that are most similar to the others.
    """

    pai: float
    pai_se: float
    mei: np.ndarray
    representative: int


def measure(ensembles: Sequence[np.ndarray], workers: Workers) -> list[Inconsistency]:
    """Each ensemble is runs x bins, with each run's communities numbered from 0."""
    if workers.gpu is not None and ensembles:
        _check_gpu(ensembles[-1][:_RUNS_TO_CHECK], workers)
    described: list[tuple[Communities, Layout]] = []

    def describe() -> Iterator[Communities]:
        # Lazy, so that the workers start on one ensemble while the next is described.
        for labels in ensembles:
            described.append(distinct_communities(labels))
            yield described[-1][0]

    sums = sum_overlaps(describe(), workers)
    return [_from_sums(*one, overlaps) for one, overlaps in zip(described, sums, strict=True)]


def _check_gpu(labels: np.ndarray, workers: Workers) -> None:
    found = [distinct_communities(labels)[0]]
    (on_gpu,), (on_cpu,) = (sum_overlaps(found, w) for w in (workers, replace(workers, gpu=None)))
    if not all(map(np.array_equal, on_gpu, on_cpu)):
        raise disagreement(workers.label, "values of PaI and MeI")


def _from_sums(found: Communities, layout: Layout, overlaps: Overlaps) -> Inconsistency:
    """Adds each community's overlap with itself, which is whole."""
    repeats, runs = found.repeats.astype(np.int64), len(layout.run_start)
    similarity = overlaps.similarity + repeats * found.size * ONE
    per_run = np.add.reduceat(similarity[layout.community], layout.run_start)
    per_run = per_run / (ONE * len(layout.block))
    alike = np.add.reduceat(repeats[found.holders] ** 2, found.holder_start[:-1])
    mei = runs**2 * ONE / (2 * overlaps.jaccard + alike * ONE)
    pai = float(runs / per_run.mean())
    return Inconsistency(pai, _jackknife(per_run), mei[layout.block], int(per_run.argmax()))


def _jackknife(per_run: np.ndarray) -> float:
    """PaI's standard error, from each run's summed similarity to all runs."""
    runs = len(per_run)
    if runs == 1:
        return float("nan")
    without_each = (runs - 1) ** 2 / (per_run.sum() - 2 * per_run + 1)
    return float(np.sqrt((runs - 1) * without_each.var()))
