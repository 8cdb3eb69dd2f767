"""Reading every chromosome of a map into dense matrices, beside cooler, hictkpy and pandas."""

import tempfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cooler
import h5py
import hictkpy
import numpy as np
import pandas as pd

from benchmarks.timing import median_seconds, on_cores, print_table, with_version
from gpuhic.genome.regions import whole_chromosome
from gpuhic.io.matrices.formats import open_map

Reader = Callable[[Path], Iterator[np.ndarray]]

_BIN_SIZE = 100_000
_DUMP_BINS = 4472  # Whose upper triangle has 10 million cells.
_DENSE_BINS = 2500


def run(data: Path) -> None:
    cool = data / "hic" / "GM12878.hg19.100kb.cis.cool"
    hictk, pandas = with_version("hictkpy"), with_version("pandas")
    with tempfile.TemporaryDirectory() as scratch, on_cores(1):
        dump, dense = Path(scratch, "chr1.dump.txt"), Path(scratch, "chr1.dense.txt")
        _write_text(dump, dense)
        hic = _write_hic(Path(scratch, "genome.hic"), cool)
        rows = [
            *_compare(
                "GM12878, 21 chromosomes, .cool",
                cool,
                {with_version("cooler"): _cooler, hictk: _hictkpy},
                {"zlib, only inflating bin2_id and count": _inflating(cool)},
            ),
            *_compare("The same as .hic", hic, {hictk: _hictkpy}, {}),
            *_compare("Simulated dump of 10 million lines", dump, {pandas: _pandas_dump}, {}),
            *_compare("Simulated dense text, 2,500 bins", dense, {pandas: _pandas_dense}, {}),
        ]
    print_table("Reading, on one core", ["Input", "Reader", "Seconds", "Times gpuhic's"], rows)


def _compare(
    title: str, path: Path, peers: dict[str, Reader], floors: dict[str, Callable[[], object]]
) -> list[list[str]]:
    for name, peer in peers.items():
        if not all(np.array_equal(*pair) for pair in zip(_gpuhic(path), peer(path), strict=True)):
            raise SystemExit(f"gpuhic and {name} read different counts from {path}")
    readers = {"gpuhic": _gpuhic, **peers}
    jobs = {name: partial(_drain, reader, path) for name, reader in readers.items()}
    seconds = median_seconds(jobs | floors, repeats=3)
    return [
        [title, name, f"{time:.3f}", f"{time / seconds['gpuhic']:.1f}"]
        for name, time in seconds.items()
    ]


def _drain(reader: Reader, path: Path) -> None:
    for _ in reader(path):
        pass


def _gpuhic(path: Path) -> Iterator[np.ndarray]:
    contact_map = open_map(str(path), resolution=_BIN_SIZE)
    for chrom, size in contact_map.chrom_sizes.items():
        yield contact_map.counts(chrom, whole_chromosome(chrom, size).bins(_BIN_SIZE, size))


def _cooler(path: Path) -> Iterator[np.ndarray]:
    store = cooler.Cooler(str(path))
    return map(store.matrix(balance=False).fetch, store.chromnames)


def _hictkpy(path: Path) -> Iterator[np.ndarray]:
    file = hictkpy.File(path, _BIN_SIZE)
    return (file.fetch(chrom).to_numpy() for chrom in file.chromosomes())


def _pandas_dump(path: Path) -> Iterator[np.ndarray]:
    table = pd.read_csv(path, sep="\t", header=None)
    rows, columns = table[0].to_numpy() // _BIN_SIZE, table[1].to_numpy() // _BIN_SIZE
    matrix = np.zeros((columns.max() + 1,) * 2, np.float32)
    matrix[rows, columns] = matrix[columns, rows] = table[2].to_numpy()
    yield matrix


def _pandas_dense(path: Path) -> Iterator[np.ndarray]:
    yield pd.read_csv(path, sep="\t", header=None, dtype=np.float32).to_numpy()


def _inflating(path: Path) -> Callable[[], object]:
    """What HDF5 cannot avoid, with the chunks already in memory."""
    with h5py.File(path) as file:
        chunks = [
            column.id.read_direct_chunk((row,))[1]
            for column in (file["pixels/bin2_id"], file["pixels/count"])
            for row in range(0, len(column), column.chunks[0])
        ]
    return lambda: sum(len(zlib.decompress(chunk)) for chunk in chunks)


def _write_hic(path: Path, cool: Path) -> Path:
    store = cooler.Cooler(str(cool))
    sizes = store.chromsizes.astype(int).to_dict()
    writer = hictkpy.hic.FileWriter(path, sizes, _BIN_SIZE, tmpdir=path.parent, compression_lvl=6)
    for chrom in sizes:
        writer.add_pixels_from_dict(store.pixels().fetch(chrom).to_dict("list"))
    writer.finalize()
    return path


def _write_text(dump: Path, dense: Path) -> None:
    rows, columns = np.triu_indices(_DUMP_BINS)
    counts = 1.0 + np.random.default_rng(0).poisson(20_000 / (1 + columns - rows))
    table = pd.DataFrame({"row": rows * _BIN_SIZE, "column": columns * _BIN_SIZE, "count": counts})
    table.to_csv(dump, sep="\t", header=False, index=False)
    matrix = np.zeros((_DUMP_BINS, _DUMP_BINS))
    matrix[rows, columns] = matrix[columns, rows] = counts
    np.savetxt(dense, matrix[:_DENSE_BINS, :_DENSE_BINS], "%.1f", "\t")
