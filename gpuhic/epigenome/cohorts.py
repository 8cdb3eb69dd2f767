"""Whether two cohorts with the same make-up of labels differ in co-occurrence."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, stdtr

from gpuhic.epigenome.cooccurrence import cooccurrence
from gpuhic.epigenome.linkage import flat_clusters
from gpuhic.stats.corrections import benjamini_hochberg
from gpuhic.stats.resampling import Replicates

HALF_SAMPLES = 200
Map = Callable[..., Iterable[np.ndarray]]  # Like `map`. It may use threads, or show progress.


@dataclass(frozen=True, eq=False)
class Cohort:
    """Tracks that all have a label, with their distances on one or more chromosomes."""

    distances: Sequence[np.ndarray]
    codes: np.ndarray
    labels: int
    cut: float
    min_size: int

    def cooccurrence(self, tracks: np.ndarray | None = None) -> np.ndarray:
        """Cluster these tracks anew. A share of the tracks needs that share of `min_size`."""
        tracks = np.arange(len(self.codes)) if tracks is None else tracks
        min_size = max(2, round(self.min_size * len(tracks) / len(self.codes)))
        total = np.zeros((self.labels, self.labels))
        for distances in self.distances:
            clusters = flat_clusters(distances, tracks, self.cut)
            total += cooccurrence(clusters, self.codes[tracks], self.labels, min_size)
        return np.nan_to_num(total) / len(self.distances)

    def replicates(self, subsets: Iterable[np.ndarray], each: Map) -> Replicates:
        return Replicates.of(each(self.cooccurrence, subsets))


@dataclass(frozen=True, eq=False)
class Difference:
    """Labels x labels: the first cohort's mean replicate less the second's, and its test."""

    estimate: np.ndarray
    se: np.ndarray
    p: np.ndarray

    def q(self, tested: np.ndarray) -> np.ndarray:
        """Benjamini-Hochberg over the `tested` pairs, each once. Only the upper half is filled."""
        return benjamini_hochberg(np.where(np.triu(tested), self.p, np.nan))


def half_sample_test(
    first: Cohort, second: Cohort, rng: np.random.Generator, each: Map = map
) -> Difference:
    """Compare the mean co-occurrence over random halves of each label's tracks.

    One tree's cut can jump when one track changes, but this mean is smooth. By Hoeffding's
    bound for U-statistics, its variance is on average no more than that among the halves.
    """
    a, b = (c.replicates(_half_samples(c.codes, rng), each) for c in (first, second))
    counts = np.bincount(first.codes, minlength=first.labels)
    # Halves that all agree do not show that another sample would: allow half a track of doubt.
    doubt = 0.5**2 / np.outer(counts, counts)
    se = np.sqrt(a.variance + b.variance + 2 * doubt)
    freedom = 2 * (np.minimum.outer(counts, counts) - 1)
    p = 2 * stdtr(np.where(freedom > 0, freedom, np.nan), -np.abs(a.mean - b.mean) / se)
    return Difference(a.mean - b.mean, se, p)


def _half_samples(codes: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    counts = np.bincount(codes)
    rank = np.arange(len(codes)) - np.repeat(np.cumsum(counts) - counts, counts)
    taken = rank < np.repeat(np.maximum(counts // 2, 1), counts)
    for _ in range(HALF_SAMPLES):
        yield np.sort(np.lexsort([rng.random(len(codes)), codes])[taken])


def jackknife_replicates(cohort: Cohort, each: Map = map) -> Replicates:
    tracks = np.arange(len(cohort.codes))
    return cohort.replicates((np.delete(tracks, track) for track in tracks), each)


def jackknife_test(a: Replicates, b: Replicates) -> Difference:
    """The paper's z-test, with the jackknife's own variance. With no variance, p is 1."""
    se = np.sqrt(a.jackknife_variance + b.jackknife_variance)
    z = np.divide(a.mean - b.mean, se, out=np.zeros_like(se), where=se > 0)
    return Difference(a.mean - b.mean, se, 2 * ndtr(-np.abs(z)))
