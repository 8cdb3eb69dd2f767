"""Which bins of a genome a collection of tracks keeps."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from gpuhic.genome.regions import Region


@dataclass(frozen=True, eq=False)
class TrackBins:
    """Bins on each chromosome's own grid: all of them, or those that a view and a blacklist leave.

    `stretches[chrom]` has a row of first and stop grid index for each run of kept bins. Arrays of
    signal hold the kept bins alone, end to end.
    """

    bin_size: int
    chrom_sizes: Mapping[str, int]
    stretches: Mapping[str, np.ndarray]

    @classmethod
    def of_regions(
        cls, regions: Iterable[Region], bin_size: int, chrom_sizes: Mapping[str, int]
    ) -> Self:
        """The bins that lie wholly inside regions, which are in order and do not overlap."""
        rows: dict[str, list[tuple[int, int]]] = {}
        for region in regions:
            if bins := region.bins(bin_size, chrom_sizes[region.chrom]):
                rows.setdefault(region.chrom, []).append((bins.start, bins.stop))
        return cls(bin_size, chrom_sizes, {c: np.array(r, np.int64) for c, r in rows.items()})

    def without(self, chrom: np.ndarray, start: np.ndarray, end: np.ndarray) -> Self:
        """Drop every bin that one of these intervals touches."""
        stretches = {}
        for name, kept in self.stretches.items():
            here = (chrom == name) & (end > start)
            keep = np.zeros(kept[-1, 1], bool)
            keep[self.grid(name)] = True
            for first, last in zip(start[here], end[here] - 1, strict=True):
                keep[first // self.bin_size : last // self.bin_size + 1] = False
            if keep.any():
                stretches[name] = np.flatnonzero(np.diff(np.r_[False, keep, False])).reshape(-1, 2)
        return type(self)(self.bin_size, self.chrom_sizes, stretches)

    @property
    def chroms(self) -> list[str]:
        """The chromosomes that have a kept bin."""
        return list(self.stretches)

    def count(self, chrom: str | None = None) -> int:
        """The number of kept bins, on one chromosome or on all."""
        chroms = self.chroms if chrom is None else [chrom]
        return sum(int(np.diff(self.stretches[name]).sum()) for name in chroms)

    def grid(self, chrom: str) -> np.ndarray:
        """Each kept bin's index on the chromosome's grid."""
        return np.concatenate([np.arange(first, stop) for first, stop in self.stretches[chrom]])

    def split(self, chrom: str, parts: int) -> list[np.ndarray]:
        """The chromosome's stretches, cut into so many parts with about as many bins in each."""
        kept = self.stretches[chrom]
        ends = np.diff(kept).cumsum()
        shares = ends[-1] * np.arange(parts + 1) // parts
        stretch = np.searchsorted(ends, shares)
        cuts = kept[stretch, 1] - (ends[stretch] - shares)
        clipped = (kept.clip(*limits) for limits in pairwise(cuts))
        return [part[part[:, 0] < part[:, 1]] for part in clipped]

    def coordinates(self, chrom: str) -> tuple[np.ndarray, np.ndarray]:
        """Each kept bin's start and end."""
        starts = self.grid(chrom) * self.bin_size
        return starts, np.minimum(starts + self.bin_size, self.chrom_sizes[chrom])
