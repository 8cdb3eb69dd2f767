"""Juicer's `.hic` files, versions 6 to 9."""

import re
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import hictkpy
import numpy as np

from gpuhic.errors import InputError
from gpuhic.io.files import damaged
from gpuhic.io.matrices.base import ContactMap, choose_resolution
from gpuhic.io.matrices.hic_blocks import HicBlocks

_VERSIONS = range(6, 10)


class HicMap(ContactMap):
    """One resolution of a `.hic` file."""

    def __init__(self, path: Path, resolution: int | None) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._vectors: dict[str, np.ndarray] = {}
        with self._reading():
            self._check_version()
            self._blocks = HicBlocks(path)
            offered = hictkpy.MultiResFile(path).resolutions().tolist()
            if not offered:
                raise InputError(
                    f"{path} is binned only by restriction fragment. Bin it in base pairs."
                )
            self.bin_size = choose_resolution(path, offered, resolution)
            self.resolutions = offered
            self._file = hictkpy.File(path, self.bin_size)
            self.chrom_sizes = self._file.chromosomes()
            self._weight_names = self._file.avail_normalizations()
            self.assembly = _assembly(self._file.attributes()["assembly"])

    def _stored_counts(self, chrom: str, bins: range) -> np.ndarray:
        stored = self._stored(chrom, bins)
        with self._reading():
            pixels = self._blocks.pixels(chrom, self.bin_size, stored)
            matrix = self._from_pixels(chrom, stored, pixels)
        return np.pad(matrix, (0, len(bins) - len(stored))) if stored != bins else matrix

    def weight_names(self) -> list[str]:
        return list(self._weight_names)

    def _stored_weights(self, chrom: str, bins: range, name: str) -> np.ndarray:
        with self._reading(), self._lock:  # All of hictkpy's queries share one stream.
            if name not in self._vectors:
                # The vectors of a .hic file divide, so this asks for them as they are stored.
                self._vectors[name] = np.array(self._file.weights(name, divisive=True))
            first = self._file.bins().get_id(chrom, 0) + bins.start
        weights = np.full(len(bins), np.nan)
        stored = len(self._stored(chrom, bins))
        weights[:stored] = self._vectors[name][first : first + stored]
        return weights

    def _stored(self, chrom: str, bins: range) -> range:
        return range(bins.start, min(bins.stop, -(-self.chrom_sizes[chrom] // self.bin_size)))

    def _check_version(self) -> None:
        with self.path.open("rb") as file:
            (version,) = struct.unpack("<4xi", file.read(8))
        if version not in _VERSIONS:
            raise InputError(
                f"{self.path} is a .hic file of version {version}, and gpuhic reads versions "
                f"{_VERSIONS[0]} to {_VERSIONS[-1]}. Export its counts with Juicer's dump."
            )

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (OSError, RuntimeError, MemoryError, LookupError, ValueError, struct.error) as error:
            raise damaged(self.path, " ".join(str(error).split())) from None


def _assembly(genome_id: str) -> str | None:
    """Where Juicer was given a file of chromosome sizes, it stores that file's path."""
    if "/" in genome_id or genome_id.endswith("sizes"):
        named = re.match(r"[A-Za-z]+\d+(?=[._])", Path(genome_id).name)
        return named[0] if named else None
    return None if genome_id.lower() in ("", "unknown") else genome_id
