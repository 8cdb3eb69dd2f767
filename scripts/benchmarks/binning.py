"""Binning bigWigs, and going from bigWigs to the correlation matrix.

epiGeEC and deepTools are timed if `epigeec` and `multiBigwigSummary` are on the PATH.
"""

import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import deflate
import numpy as np
import pyBigWig

from gpuhic import chip
from gpuhic.backends.host import allowed_cores
from gpuhic.io.bigwig.binning import Binner
from gpuhic.io.bigwig.index import open_bigwig

from .timing import median_seconds, on_cores, print_table, with_version

CHROM, LENGTH, STEP, BIN = "chr1", 28_000_000, 25, 200
TRACKS_TO_BIN = 10
PYBIGTOOLS = "pybigtools==0.3.0"
PYBIGTOOLS_MEANS = f"""
import pickle, sys, pybigtools
for line in sys.stdin:
    with pybigtools.open(line.strip()) as file:
        span = "{CHROM}", 0, {LENGTH}
        means = file.values(*span, {LENGTH // BIN}, "mean", exact=True, fillna=None)
    pickle.dump(means, sys.stdout.buffer)
    sys.stdout.flush()
"""
KINDS = {
    "sparse": ("Sparse: 2% of 960 Mb", 4, 240_000_000, 50, 0.02),
    "deep": ("Deep: a value every 2 bp of 16 Mb", 2, 8_000_000, 2, 1),
    "contigs": ("2,000 contigs of 20 kb", 2_000, 20_000, 50, 1),
}


def run(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        paths = dense_tracks(data / "chip" / "roadmap_pilot", folder)
        with on_cores(1), pybigtools() as pybigtools_means:
            time_binning(paths[:TRACKS_TO_BIN], pybigtools_means)
            time_kinds(folder)
        time_scaling({f"{len(paths)} dense tracks": paths, "One deep track": [folder / "deep.bw"]})
        with on_cores(1):
            time_matrix(paths, folder)


def dense_tracks(pilot: Path, folder: Path) -> list[Path]:
    """The Roadmap tracks, with their regions end to end as one chromosome."""
    paths = []
    for source in sorted(pilot.glob("*.npz")):
        values = np.sinh(np.load(source)["arr_0"][: LENGTH // STEP].astype(np.float64))
        runs = np.flatnonzero(np.r_[True, np.diff(values) != 0])
        starts = (runs * STEP).tolist()
        paths.append(folder / f"{source.name.partition('.pilot')[0]}.bigWig")
        with pyBigWig.open(str(paths[-1]), "w") as file:
            file.addHeader([(CHROM, LENGTH)])
            ends = [*starts[1:], LENGTH]
            file.addEntries([CHROM] * len(runs), starts, ends=ends, values=values[runs].tolist())
    return paths


def inflate_only(path: Path) -> None:
    with open_bigwig(path) as file:
        for blocks in file.blocks.values():
            for offset, size in blocks[["offset", "size"]].tolist():
                deflate.zlib_decompress(file.read(offset, size), file.block_bytes)


def pybigwig_medians(path: Path) -> np.ndarray:
    with pyBigWig.open(str(path)) as file:
        # The tracks have no gaps, so the peer is spared turning NaN into 0.
        return np.median(file.values(CHROM, 0, LENGTH, numpy=True).reshape(-1, BIN), axis=1)


@contextmanager
def pybigtools() -> Iterator[Callable[[Path], np.ndarray]]:
    """Gives a track's means, from a process in the last Python that has its wheel."""
    uv = [Path(__file__).parents[1] / "uv", "run", "--quiet", "--no-project", "--python=3.13"]
    command = [*uv, f"--with={PYBIGTOOLS},numpy", "python", "-c", PYBIGTOOLS_MEANS]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as peer:

        def means(path: Path) -> np.ndarray:
            peer.stdin.write(bytes(path) + b"\n")
            peer.stdin.flush()
            return pickle.load(peer.stdout)

        yield means


def time_binning(paths: list[Path], pybigtools_means: Callable[[Path], np.ndarray]) -> None:
    medians, means = (partial(chip.bin_track, chrom=CHROM, statistic=s) for s in ("median", "mean"))
    np.testing.assert_array_equal(medians(paths[0]), pybigwig_medians(paths[0]))
    np.testing.assert_allclose(means(paths[0]), pybigtools_means(paths[0]), rtol=1e-6)
    readers = {
        "gpuhic, medians": medians,
        "gpuhic, means": means,
        "Inflating the blocks, and nothing else": inflate_only,
        f"{PYBIGTOOLS.replace('==', ' ')}, exact means": pybigtools_means,
        f"{with_version('pyBigWig')} with NumPy, medians": pybigwig_medians,
    }
    jobs = {name: partial(lambda r: [r(p) for p in paths], r) for name, r in readers.items()}
    report(f"Binning {len(paths)} dense tracks of 28 Mb at 200 bp", median_seconds(jobs))


def simulated_track(path: Path, chroms: int, length: int, width: int, share: float) -> Path:
    """Intervals of `width` bases, which cover `share` of each chromosome."""
    rng, names = np.random.default_rng(0), [f"chr{number + 1}" for number in range(chroms)]
    with pyBigWig.open(str(path), "w") as file:
        file.addHeader([(name, length) for name in names], maxZooms=0)
        for name in names:
            starts = width * np.flatnonzero(rng.random(length // width) < share)
            values = rng.gamma(2, size=len(starts)).round(2).tolist()
            ends = (starts + width).tolist()
            file.addEntries([name] * len(starts), starts.tolist(), ends=ends, values=values)
    return path


def bin_all(path: Path) -> None:
    with open_bigwig(path) as file:
        binner = Binner(file, BIN, "median")
        for chrom, size in file.chrom_sizes.items():
            binner.bins(chrom, np.array([[0, size // BIN]]))


def into_store(paths: list[Path], cores: int) -> None:
    sheet = paths[0].with_suffix(".tsv")
    sheet.write_text("".join(f"{line}\n" for line in ["path", *paths]))
    chip.bin(sheet, sheet.with_suffix(".store"), force=True, quiet=True, nproc=cores)


def time_kinds(folder: Path) -> None:
    rows = []
    for name, (description, *shape) in KINDS.items():
        path = simulated_track(folder / f"{name}.bw", *shape)
        jobs = {"ours": bin_all, "floor": inflate_only, "store": lambda p: into_store([p], 1)}
        ours, floor, stored = median_seconds(
            {k: partial(j, path) for k, j in jobs.items()}
        ).values()
        rows.append([description, *(f"{s:.3f}" for s in (ours, floor, ours / floor, stored))])
    header = ["", "Binning", "Inflating alone", "Ratio", "`chip.bin`, into a store"]
    print_table("One simulated track, medians at 200 bp, seconds on one core", header, rows)


def time_scaling(collections: dict[str, list[Path]]) -> None:
    cores, rows = allowed_cores(), []
    for name, paths in collections.items():
        jobs = {"one": partial(into_store, paths, 1), "all": partial(into_store, paths, cores)}
        one, every = median_seconds(jobs).values()
        rows.append([name, f"{one:.2f}", f"{every:.2f}", f"{one / every:.2f}"])
    print_table("`chip.bin`, in seconds", ["", "One core", f"{cores} cores", "Ratio"], rows)


def time_matrix(paths: list[Path], folder: Path) -> None:
    (folder / "sheet.tsv").write_text("".join(f"{line}\n" for line in ["path", *paths]))
    (folder / "sizes").write_text(f"{CHROM}\t{LENGTH}\n")
    (folder / "list").write_text("".join(f"{path}.hdf5\n" for path in paths))
    store, clusters = folder / "store", folder / "clusters"

    def call(*words: object) -> None:
        subprocess.run(list(map(str, words)), cwd=folder, check=True, capture_output=True)

    def from_python() -> None:
        chip.bin(folder / "sheet.tsv", output=store, force=True, quiet=True)
        chip.cluster(store, output=clusters, force=True, no_plots=True, device="cpu", quiet=True)

    def as_commands() -> None:
        gpuhic = (sys.executable, "-m", "gpuhic", "chip")
        call(*gpuhic, "bin", "sheet.tsv", "-o", store, "--force")
        call(*gpuhic, "cluster", store, "-o", clusters, "--force", "--no-plots", "--device", "cpu")

    def epigeec() -> None:
        for path in paths:
            call("epigeec", "to_hdf5", "-bw", path, "sizes", BIN, f"{path}.hdf5")
        call("epigeec", "correlate", "list", "sizes", "epigeec.tsv")

    def deeptools() -> None:
        call("multiBigwigSummary", "bins", "-b", *paths, "-bs", BIN, "-p", 1, "-o", "bins.npz")
        matrix = ("--outFileCorMatrix", "deeptools.tsv")
        call("plotCorrelation", "-in", "bins.npz", "-c", "pearson", "-p", "heatmap", *matrix)

    seconds = median_seconds(
        {"gpuhic, as two commands": as_commands, "gpuhic, from Python": from_python}, repeats=3
    )
    for name, program, job in (
        ("epiGeEC", "epigeec", epigeec),
        ("deepTools", "multiBigwigSummary", deeptools),
    ):
        if shutil.which(program):
            seconds[f"{name}, means"] = once(job)
        else:
            print(f"\n{name} is not timed: {program} is not on the PATH.")
    report(f"From {len(paths)} such bigWigs to the matrix", seconds)


def once(job: Callable[[], None]) -> float:
    """For the peers that take minutes."""
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def report(title: str, seconds: dict[str, float]) -> None:
    ours = next(iter(seconds.values()))
    rows = [(name, f"{value:.2f}", f"{value / ours:.2f}") for name, value in seconds.items()]
    print_table(f"{title}, on one core", ["", "Seconds", "Against the first row"], rows)
