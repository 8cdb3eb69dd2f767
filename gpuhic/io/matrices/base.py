"""What the sweep asks of a contact map, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from gpuhic.backends.host import require_memory
from gpuhic.backends.jit import compiled, compiled_inline
from gpuhic.errors import InputError
from gpuhic.genome.names import list_names, select_chroms

# Row, column and count, with bins numbered from the first of those asked for.
Pixels = tuple[np.ndarray, np.ndarray, np.ndarray]

FORMATS = (
    "Give a .cool, .mcool or .hic file, a list of contacts in three columns "
    "(Juicer or HiC-Pro), or a square matrix as text or .npy."
)

# The two triangles of a matrix that was scaled and then printed differ in their last digits.
_SYMMETRY_TOLERANCE = 1e-3
_TILE = 64


class ContactMap(ABC):
    """An open map with bins of one size. Its methods may be called from any thread."""

    path: Path
    bin_size: int
    resolutions: Collection[int] = ()  # Every bin size that the file holds.
    chrom_sizes: dict[str, int]
    # False where the file does not state them, and a chromosome ends with its last known bin.
    sizes_are_exact: bool = True
    assembly: str | None = None
    # The BED file that places the bins, given or found beside the matrix.
    bins_path: Path | None = None
    cudf_read: bool = False

    def own_name(self, chrom: str) -> str:
        """The map's spelling of `chrom`, such as `22` for `chr22`."""
        return select_chroms([chrom], self.chrom_sizes, str(self.path))[0]

    def counts(self, chrom: str, bins: range) -> np.ndarray:
        """The raw contacts among those bins of `chrom`, as a symmetric float32 matrix."""
        chrom = self.own_name(chrom)
        require_memory(
            4 * len(bins) ** 2,
            f"{chrom} of {self.path}, in {len(bins):,} bins,",
            "Use larger bins, or smaller regions with --view.",
        )
        matrix = self._stored_counts(chrom, bins)
        self._complete(chrom, bins, matrix)
        return matrix

    def weight_names(self) -> list[str]:
        """The names of the stored weights."""
        return []

    def weights(self, chrom: str, bins: range, name: str) -> np.ndarray | None:
        """The stored weights called `name`, in any letter case; None if those bins have none."""
        stored = self.weight_names()
        matches = [name] if name in stored else [n for n in stored if n.lower() == name.lower()]
        if not matches:
            return None
        weights = self._stored_weights(self.own_name(chrom), bins, matches[0])
        return weights if has_weight(weights).any() else None

    @abstractmethod
    def _stored_counts(self, chrom: str, bins: range) -> np.ndarray:
        """A new float32 matrix, with the values in whichever triangles the file has them."""

    def _stored_weights(self, chrom: str, bins: range, name: str) -> np.ndarray:
        """One float64 per bin, as stored. Formats that list weight names define this."""
        raise NotImplementedError

    def _from_pixels(
        self, chrom: str, bins: range, chunks: Iterable[Pixels], *, repeats_add: bool = False
    ) -> np.ndarray:
        """The matrix of those pixels. Pixels outside it are left out."""
        matrix = np.zeros((len(bins), len(bins)), np.float32)
        for rows, columns, counts in chunks:
            repeat = _add_pixels(matrix, rows, columns, counts.astype(np.float32, copy=False))
            if repeat >= 0 and not repeats_add:
                raise InputError(
                    f"{self.path} lists {self._pair(chrom, bins, rows[repeat], columns[repeat])} "
                    "more than once, as if several files were joined. List each pair of bins once."
                )
        return matrix

    def _complete(self, chrom: str, bins: range, matrix: np.ndarray) -> None:
        """Make symmetric a matrix that gives each pair of bins once, or twice alike."""
        for extreme in (np.fmin, np.fmax):
            if not 0 <= (value := extreme.reduce(matrix, axis=None, initial=0)) < np.inf:
                raise InputError(
                    f"{self.path} has a value of {value:g} on {chrom}. "
                    "Give contact counts, not a log, ratio or difference map."
                )
        row, column, upper, lower = _mirror(matrix, _SYMMETRY_TOLERANCE)
        if row >= 0:
            raise InputError(
                f"{self.path} is not symmetric: {self._pair(chrom, bins, row, column)} have "
                f"{upper:g} contacts one way and {lower:g} the other. Give one triangle, or a "
                "symmetric map, of a chromosome against itself."
            )

    def _pair(self, chrom: str, bins: range, row: int, column: int) -> str:
        first, second = (bins[index] * self.bin_size for index in (row, column))
        return f"{chrom}:{first:,} and {chrom}:{second:,}"


def has_weight(weights: np.ndarray) -> np.ndarray:
    """Tools mark a bin that they left out with NaN, zero or infinity."""
    return np.isfinite(weights) & (weights > 0)


def choose_resolution(path: Path, offered: Collection[int], resolution: int | None) -> int:
    """The one bin size, of those that the file offers, that `--resolution` leaves."""
    sizes = sorted(set(offered))
    listed = list_names(map(str, sizes))
    if resolution is None and len(sizes) > 1:
        raise InputError(
            f"{path} holds several resolutions. Give --resolution as one of: {listed}."
        )
    if resolution is None or resolution in sizes:
        return resolution or sizes[0]
    if len(sizes) > 1:
        raise InputError(
            f"{path} has no bins of {resolution} bp. Give --resolution as one of: {listed}."
        )
    raise InputError(
        f"{path} has bins of {listed} bp, not {resolution}. "
        "Leave out --resolution, or give a file with those bins."
    )


def unequal_bins(path: Path) -> InputError:
    return InputError(
        f"{path} has bins of different sizes, or off a regular grid, and the null model needs "
        "equal ones. Bin the contacts at a fixed size, such as with cooler cload."
    )


@compiled
def _add_pixels(
    matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray, counts: np.ndarray
) -> int:
    """Returns a pixel whose cell already had contacts, or -1."""
    size, repeat = np.uint64(len(matrix)), -1
    for pixel in range(len(counts)):
        # Unsigned, a place before the matrix is past it too, and no index is checked for a sign.
        row, column = np.uint64(rows[pixel]), np.uint64(columns[pixel])
        if row < size and column < size and abs(counts[pixel]) > 0:
            if matrix[row, column] != 0:
                repeat = pixel
            matrix[row, column] += counts[pixel]
    return repeat


@compiled
def _mirror(matrix: np.ndarray, tolerance: float) -> tuple[Any, ...]:
    """Give both cells of each pair its count, NaN as zero, in tiles that stay in the cache.

    Where both triangles are in use and disagree, returns one such pair and its two values.
    """
    size, diagonal = len(matrix), np.empty(len(matrix), np.float32)
    for index in range(size):
        diagonal[index], matrix[index, index] = _count(matrix[index, index]), 0
    none: tuple[Any, ...] = (-1, -1, np.float32(0), np.float32(0))
    disagreement, uses_both, turned = none, False, np.empty((_TILE, _TILE), np.float32)
    for top in range(0, size, _TILE):
        for left in range(top, size, _TILE):
            tile = matrix[top : top + _TILE, left : left + _TILE]
            opposite = matrix[left : left + _TILE, top : top + _TILE]
            _transpose(opposite, turned)
            for row in range(len(tile)):
                uppers, lowers = matrix[top + row, left : left + _TILE], turned[row]
                for column in range(len(uppers) if disagreement[0] < 0 else 0):
                    upper, lower = _count(uppers[column]), _count(lowers[column])
                    if abs(upper - lower) > tolerance * max(upper, lower):
                        disagreement = (top + row, left + column, upper, lower)
                        break
                for column in range(len(uppers)):
                    upper, lower = _count(uppers[column]), _count(lowers[column])
                    uses_both |= bool((upper > 0) & (lower > 0))
                    uppers[column] = max(upper, lower)
            if left > top:
                _transpose(tile, opposite)
    for index in range(size):
        matrix[index, index] = diagonal[index]
    return disagreement if uses_both else none


@compiled_inline
def _count(value: Any) -> Any:
    return value if value > 0 else np.float32(0)


@compiled_inline
def _transpose(source: np.ndarray, target: np.ndarray) -> None:
    for row in range(source.shape[0]):
        for column in range(source.shape[1]):
            target[column, row] = source[row, column]
