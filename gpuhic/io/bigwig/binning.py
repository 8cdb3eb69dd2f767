"""One value per bin from a bigWig, read in batches of blocks so that memory stays small."""

from pathlib import Path

import numpy as np

from gpuhic.errors import InputError
from gpuhic.genome.names import select_chroms
from gpuhic.io.bigwig.blocks import append_runs, first_batch, most_runs
from gpuhic.io.bigwig.index import BigWig, open_bigwig
from gpuhic.io.bigwig.run_statistics import LANES, STATISTICS, fill_bins
from gpuhic.options.chip_bin import BinTrackOptions, StatisticName

_BATCH_BYTES = 1 << 20


def bin_track(
    path: Path | str, chrom: str, *, bin_size: int = 200, statistic: StatisticName = "median"
) -> np.ndarray:
    """The exact median, mean or max of the bases in each bin of a chromosome, as float32.

    A base with no value counts as 0. The last bin may be shorter. Zoom levels are never used.
    """
    options = BinTrackOptions.parse(bin_size=bin_size, statistic=statistic)
    with open_bigwig(Path(path)) as file:
        (chrom,) = select_chroms([chrom], file.chrom_sizes, str(path))
        whole = np.array([[0, -(-file.chrom_sizes[chrom] // options.bin_size)]])
        return Binner(file, options.bin_size, options.statistic).bins(chrom, whole)


class Binner:
    """Bins one file's chromosomes in turn, with one set of buffers."""

    def __init__(self, file: BigWig, bin_size: int, statistic: StatisticName) -> None:
        self._file, self._bin_size, self._statistic = file, bin_size, STATISTICS[statistic]
        self._ends, self._values = np.zeros(1, np.int64), np.zeros(1, np.float32)
        self._count = 1

    def bins(self, chrom: str, stretches: np.ndarray) -> np.ndarray:
        """The values of these bins, end to end. Rows give a first and a stop bin, and ascend."""
        file, size = self._file, self._file.chrom_sizes[chrom]
        out = np.zeros(sum(stop - first for first, stop in stretches.tolist()), np.float32)
        if chrom not in file.blocks or len(out) == 0:
            return out
        self._ends[0], self._count, waiting = 0, 1, 0
        is_whole = len(out) * self._bin_size >= size
        blocks = file.blocks[chrom] if is_whole else self._needed(file.blocks[chrom], stretches)
        while len(blocks):
            blocks = blocks[self._append(chrom, blocks) :]
            if len(blocks) == 0 and self._ends[self._count - 1] < size:
                self._ends[self._count], self._values[self._count] = size, 0
                self._count += 1
            waiting = self._fill(stretches, waiting, size, out)
        return out

    def _needed(self, blocks: np.ndarray, stretches: np.ndarray) -> np.ndarray:
        """The blocks that the bins touch, and their neighbours.

        The index has no checksum. A wrong start in it moves the limit between two blocks, so
        reading both shows it.
        """
        limits = blocks["start"][1:].astype(np.int64) // self._bin_size
        ended = np.searchsorted(stretches[:, 1], np.r_[0, limits], side="right")
        begun = np.r_[np.searchsorted(stretches[:, 0], limits, side="right"), len(stretches)]
        return blocks[np.convolve(begun > ended, [True] * 3)[1:-1]]

    def _append(self, chrom: str, blocks: np.ndarray) -> int:
        """Add the runs of a batch of the first blocks, and say how many those were."""
        file = self._file
        taken, offset, size = first_batch(blocks, _BATCH_BYTES // max(file.block_bytes, 1024))
        self._reserve(taken * most_runs(file.block_bytes))
        raw = np.frombuffer(file.read(offset, size), np.uint8)
        runs = self._ends, self._values, self._count
        self._count, sound = append_runs(
            raw, blocks[:taken], file.is_compressed, file.block_bytes, *runs
        )
        if sound < taken:
            raise self._unsound(chrom, int(blocks["start"][sound]))
        return taken

    def _unsound(self, chrom: str, start: int) -> InputError:
        return self._file.damaged(
            f"its block at {chrom}:{start:,} is corrupt, or has intervals that overlap"
        )

    def _reserve(self, runs: int) -> None:
        needed, count = self._count + runs + LANES + 1, self._count
        if needed > len(self._ends):
            ends, values = np.empty(2 * needed, np.int64), np.zeros(2 * needed, np.float32)
            ends[:count], values[:count] = self._ends[:count], self._values[:count]
            self._ends, self._values = ends, values
            self._scratch = np.empty(2 * needed, np.int32), np.empty(2 * needed, np.float32)

    def _fill(self, stretches: np.ndarray, waiting: int, size: int, out: np.ndarray) -> int:
        """Fill the bins that are complete, and keep only the runs of the bin that is not."""
        runs = self._ends, self._values, self._count
        waiting, first = fill_bins(
            *runs, stretches, waiting, self._bin_size, size, self._statistic, out, *self._scratch
        )
        if first > 1:
            kept = slice(first - 1, self._count)
            self._count -= first - 1
            self._ends[: self._count] = self._ends[kept]
            self._values[: self._count] = self._values[kept]
        return waiting
