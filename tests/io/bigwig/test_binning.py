import numpy as np
import pyBigWig
import pytest

from gpuhic.chip import bin_track
from gpuhic.errors import InputError, UsageError
from gpuhic.genome.track_bins import TrackBins
from gpuhic.io.bigwig import binning
from gpuhic.io.bigwig.binning import Binner
from gpuhic.io.bigwig.index import open_bigwig

STATISTICS = ("median", "mean", "max")


def from_bases(bases, bin_size, statistic):
    bases = np.nan_to_num(bases).astype(np.float64)
    whole = len(bases) // bin_size * bin_size
    reduce = getattr(np, statistic)
    last = [reduce(bases[whole:])] if whole < len(bases) else []
    return np.r_[reduce(bases[:whole].reshape(-1, bin_size), axis=1), last].astype(np.float32)


def assert_same(ours, expected, statistic):
    if statistic == "mean":
        np.testing.assert_allclose(ours, expected, rtol=2e-7, atol=1e-9)
    else:
        np.testing.assert_array_equal(ours, expected)


def write_random(path, kind, seed, items=12_000):
    """Negative values, ties, gaps, and several blocks on each of two chromosomes."""
    rng = np.random.default_rng(seed)
    span = int(rng.choice([1, 7, 25]))
    lengths = rng.geometric(1 / span, items) if kind == "bedGraph" else np.full(items, span)
    gaps = rng.integers(0, 300, items) * (rng.random(items) < 0.03)
    if kind == "fixedStep":
        gaps[:] = seed % 3
    ends = 333 + np.cumsum(lengths + gaps)
    starts, size = (ends - lengths).tolist(), int(ends[-1] + rng.choice([0, 777]))
    with pyBigWig.open(str(path), "w") as file:
        file.addHeader([("chr1", size), ("chr2", size)], maxZooms=1)
        for chrom, digits in (("chr1", 5), ("chr2", 0)):
            values = rng.normal(0.5, 2, items).round(digits).tolist()
            if kind == "bedGraph":
                file.addEntries([chrom] * items, starts, ends=ends.tolist(), values=values)
            elif kind == "variableStep":
                file.addEntries(chrom, starts, values=values, span=span)
            else:
                file.addEntries(chrom, starts[0], values=values, span=span, step=span + seed % 3)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("kind", ["bedGraph", "variableStep", "fixedStep"])
def test_bins_equal_pybigwig_with_numpy(tmp_path, monkeypatch, kind, seed):
    monkeypatch.setattr(binning, "_BATCH_BYTES", 1 << (15 + seed))
    write_random(tmp_path / "a.bw", kind, seed)
    for chrom in ("chr1", "chr2"):
        with pyBigWig.open(str(tmp_path / "a.bw")) as file:
            bases = file.values(chrom, 0, -1, numpy=True)
        for bin_size in (1, 2, 51, 200, 2_001, 30_000, 10**7):
            for statistic in STATISTICS:
                ours = bin_track(tmp_path / "a.bw", chrom, bin_size=bin_size, statistic=statistic)
                assert_same(ours, from_bases(bases, bin_size, statistic), statistic)


@pytest.mark.parametrize("seed", range(4))
def test_chosen_bins_equal_those_of_the_whole_chromosome(tmp_path, seed):
    write_random(tmp_path / "a.bw", "bedGraph", seed, items=40_000)
    whole = bin_track(tmp_path / "a.bw", "chr1")
    rng = np.random.default_rng(seed)
    with open_bigwig(tmp_path / "a.bw") as file:
        binner = Binner(file, 200, "median")
        for count in (1, 2, 3, 5, 50, len(whole) // 3):
            limits = np.sort(rng.choice(len(whole) + 1, (count, 2), replace=False), axis=None)
            bins = TrackBins(200, file.chrom_sizes, {"chr1": limits.reshape(-1, 2)})
            for parts in (1, 3, 40):
                found = [binner.bins("chr1", part) for part in bins.split("chr1", parts)]
                np.testing.assert_array_equal(np.concatenate(found), whole[bins.grid("chr1")])
                assert np.ptp([len(part) for part in found]) <= 1


def test_files_of_every_writer_equal_pybigwig_with_numpy(real_data):
    paths = sorted((real_data / "chip" / "native_bigwig").glob("*.bw"))
    assert len(paths) == 13
    for path in paths:
        with pyBigWig.open(str(path)) as file:
            for chrom, size in list(file.chroms().items())[-2:]:
                # The 2 Mb from the first interval; expanding every base of all would take minutes.
                start = file.intervals(chrom)[0][0] // 200 * 200
                bases = file.values(chrom, start, min(start + 2_000_000, size), numpy=True)
                for statistic in STATISTICS:
                    expected = from_bases(bases, 200, statistic)
                    ours = bin_track(path, chrom, statistic=statistic)[start // 200 :]
                    assert_same(ours[: len(expected)], expected, statistic)


@pytest.fixture
def spike(tmp_path):
    with pyBigWig.open(str(tmp_path / "a.bw"), "w") as file:
        file.addHeader([("1", 450), ("2", 300)])
        values = [1.0, 3e38, float("nan"), 4.0]
        file.addEntries(["1"] * 4, [0, 150, 200, 425], ends=[150, 151, 400, 500], values=values)
    return tmp_path / "a.bw"


def test_a_spike_nan_and_an_overhang_leave_the_medians_right(spike):
    assert bin_track(spike, "chr1").tolist() == [1, 0, 2]


def test_a_listed_chromosome_with_no_interval_is_zero(spike):
    assert bin_track(spike, "2").tolist() == [0, 0]


def test_the_header_summary_is_not_used(spike):
    content = bytearray(spike.read_bytes())
    summary = int.from_bytes(content[44:52], "little")
    content[summary : summary + 40] = bytes(40)
    spike.write_bytes(content)
    assert bin_track(spike, "1").tolist() == [1, 0, 2]


def test_a_wrong_chromosome_or_option_is_named(spike):
    with pytest.raises(InputError, match=r"no chromosome chr9\. Choose from 1, 2"):
        bin_track(spike, "chr9")
    with pytest.raises(UsageError, match="statistic"):
        bin_track(spike, "1", statistic="mode")
