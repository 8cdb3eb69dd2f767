import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pyBigWig
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

from gpuhic import hic
from gpuhic.backends import workers
from gpuhic.communities.ensemble import Louvain
from gpuhic.errors import InputError
from gpuhic.io.sweep_store import open_sweep
from gpuhic.simulate.contacts import plant_map
from gpuhic.stages import hic_sweep_tasks
from tests.communities import plain
from tests.stages.hic_maps import GENOME, PLANTED, QUICK, contents, write_map


@pytest.fixture(scope="module")
def matrix(tmp_path_factory):
    return write_map(tmp_path_factory.mktemp("input"))


@pytest.fixture(scope="module")
def default(matrix, tmp_path_factory):
    return hic.sweep(matrix, tmp_path_factory.mktemp("sweep"), quiet=True)


def read(path):
    return pd.read_csv(path, sep="\t")


def test_the_default_range_runs_from_one_community_to_many(default):
    for region, scales in default.scales.groupby("region"):
        assert scales["largest_share"].iloc[0] >= 0.95
        assert scales["communities"].iloc[-1] >= 0.8 * np.sqrt(len(GENOME[region]))
        assert len(scales) <= 40


def test_a_stable_scale_holds_the_planted_communities(default):
    for chrom, planted in PLANTED.items():
        known, scores = planted.community >= 0, []
        for gamma in default.stable_scales.query(f"region == {chrom!r}")["gamma"]:
            found = default.bins.query(f"chrom == {chrom!r} and gamma == {gamma}")["community"]
            scores.append(adjusted_rand_score(planted.community[known], found[known].to_numpy(int)))
        assert max(scores) == 1


def test_a_map_with_no_communities_has_no_stable_scale(tmp_path):
    genome = {
        f"chr{d}": plant_map(200, communities=1, bridges=0, depth=d).counts for d in (20, 900)
    }
    result = hic.sweep(write_map(tmp_path, genome), tmp_path / "out", quiet=True, no_plots=True)
    assert not result.scales["stable"].any()
    assert result.summary().count("none between gamma") == 2


def test_runs_are_added_only_at_some_gammas_and_within_the_limit(default):
    runs = default.scales["runs"]
    assert runs.min() == 100 < runs.max() <= 1_600


def test_the_tables_describe_the_stored_ensembles(default):
    stored = open_sweep(default.path)
    scales, bins = read(default.path / "scales.tsv"), read(default.path / "bins.tsv")
    for row in scales.iloc[5::11].itertuples():
        labels = stored.ensemble(row.region, row.gamma).labels
        measured = hic.inconsistency(labels)
        rows = bins[(bins["chrom"] == row.region) & (bins["gamma"] == row.gamma)].dropna()
        assert (row.runs, row.pai) == (len(labels), pytest.approx(measured.pai))
        assert row.communities == pytest.approx(np.mean([len(set(run)) for run in labels]))
        assert_allclose(rows["mei"], measured.mei, rtol=1e-7)
        assert_array_equal(rows["community"], labels[measured.representative])
        assert_array_equal(rows["domain"].diff()[1:], rows["community"].diff()[1:] != 0)


def test_masked_bins_keep_their_rows_with_empty_cells(default):
    rows = read(default.path / "bins.tsv").query("chrom == 'chr1' and gamma == 0.6")
    assert_array_equal(rows["start"], np.arange(160) * 100_000)
    assert rows["end"].iloc[-1] == 160 * 100_000 - 1234
    for column in ("mei", "community", "domain"):
        assert_array_equal(rows[column].isna(), GENOME["chr1"].sum(axis=1) == 0)


def test_masked_bins_keep_their_genomic_distance(default):
    found = plain.balanced(GENOME["chr1"])
    matrix = plain.modularity_matrix(found.contacts, found.positions, 0.6)
    ensemble = open_sweep(default.path).ensemble("chr1", 0.6)
    labels = ensemble.labels[0]
    assert ensemble.modularity[0] == pytest.approx(matrix[labels[:, None] == labels].sum(), 1e-6)


def test_the_tracks_say_what_the_tables_do(default):
    rows = default.bins.query("chrom == 'chr2' and gamma == 0.6").dropna()
    with pyBigWig.open(str(default.path / "tracks" / "mei_gamma0.6.bw")) as track:
        assert_allclose(track.intervals("chr2"), rows[["start", "end", "mei"]], rtol=1e-6)
    communities, domains = (
        pd.read_csv(
            default.path / "tracks" / f"{kind}_gamma0.6.bed", sep="\t", header=None, skiprows=1
        )
        for kind in ("communities", "domains")
    )
    assert communities.shape[1] == domains.shape[1] == 9
    painted = communities[communities[0] == "chr2"]
    assert (painted[2] - painted[1]).sum() == (rows["end"] - rows["start"]).sum()
    inside = painted.iloc[np.searchsorted(painted[1], rows["start"], side="right") - 1]
    assert inside[3].tolist() == [f"community_{number}" for number in rows["community"]]
    assert inside.groupby(3)[8].nunique().max() == inside.groupby(8)[3].nunique().max() == 1
    table = default.domains.query("gamma == 0.6")
    assert_array_equal(domains[[0, 1, 2]], table[["chrom", "start", "end"]])


def test_each_region_and_stable_scale_has_its_figures(default):
    stems = {"scales", "scales_chr1", "scales_chr2", "mei_chr1", "mei_chr2"}
    stems |= {f"map_{r.region}_gamma{r.gamma:g}" for r in default.stable_scales.itertuples()}
    drawn = {path.name for path in (default.path / "figures").iterdir()}
    assert drawn == {f"{stem}.{suffix}" for stem in stems for suffix in ("png", "pdf")}


def test_the_record_says_how_the_results_were_made(default):
    record = json.loads((default.path / "run.json").read_text())
    assert (record["format_version"], record["seed"], record["engine"]) == (1, 0, "native")
    assert record["device"] == default.device
    assert default.device in default.summary()
    assert record["regions"]["chr2"]["usable_bins"] == 92


def test_results_do_not_depend_on_cores_or_on_what_is_kept_in_memory(matrix, tmp_path, monkeypatch):
    hic.sweep(matrix, tmp_path / "one", nproc=1, **QUICK)
    monkeypatch.setattr(hic_sweep_tasks, "KEPT_BYTES", 0)
    hic.sweep(matrix, tmp_path / "many", nproc=12, **QUICK)
    assert contents(tmp_path / "one") == contents(tmp_path / "many")


def test_a_sweep_on_the_gpu_writes_the_cpus_files(matrix, tmp_path, monkeypatch, gpu):
    options = QUICK | {"runs": 3, "nproc": 2}  # The regions then take turns on the GPU.
    hic.sweep(matrix, tmp_path / "cpu", device="cpu", **options)
    monkeypatch.setattr(workers, "choose_gpu", lambda device: gpu)
    assert gpu.name in hic.sweep(matrix, tmp_path / "gpu", **options).summary()
    assert contents(tmp_path / "gpu") == contents(tmp_path / "cpu")


def test_a_sweep_extended_in_steps_equals_one_made_at_once(matrix, tmp_path):
    hic.sweep(matrix, tmp_path / "once", **QUICK)
    for step in ({"chroms": "2", "runs": 4}, {"chroms": "1", "gamma": 0.6}, {}, {"runs": 2}):
        hic.sweep(matrix, tmp_path / "steps", **QUICK | step)
    assert contents(tmp_path / "steps") == contents(tmp_path / "once")


def test_after_an_interruption_only_the_unfinished_regions_are_run(matrix, tmp_path, monkeypatch):
    run, sizes = Louvain.run, []

    def interrupted_once(self, *arguments):
        sizes.append(self.network.size)
        if sizes == [156, 92]:
            raise KeyboardInterrupt
        return run(self, *arguments)

    hic.sweep(matrix, tmp_path / "unbroken", **QUICK)
    monkeypatch.setattr(Louvain, "run", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        hic.sweep(matrix, tmp_path / "out", nproc=1, **QUICK)
    with pytest.raises(InputError, match="unfinished"):
        open_sweep(tmp_path / "out")
    hic.sweep(matrix, tmp_path / "out", **QUICK)
    assert sizes == [156, 92, 92]
    assert contents(tmp_path / "out") == contents(tmp_path / "unbroken")


def test_a_finished_default_sweep_is_not_run_again(matrix, default, monkeypatch):
    monkeypatch.delattr(Louvain, "run")
    again = hic.sweep(matrix, default.path, quiet=True, no_plots=True)
    assert (default.path / "figures" / "scales.png").exists()
    pd.testing.assert_frame_equal(again.scales, default.scales)


def test_other_options_are_refused_in_a_used_directory_until_forced(matrix, tmp_path):
    hic.sweep(matrix, tmp_path, **QUICK)
    before = contents(tmp_path)
    with pytest.raises(InputError, match="--seed 0"):
        hic.sweep(matrix, tmp_path, seed=1, **QUICK)
    assert contents(tmp_path) == before
    forced = hic.sweep(matrix, tmp_path, seed=1, force=True, **QUICK | {"gamma": 0.7})
    assert set(forced.scales["gamma"]) == {0.7}
    assert not (tmp_path / "tracks" / "mei_gamma0.5.bw").exists()


def test_a_damaged_ensemble_is_named_and_the_cure_works(matrix, tmp_path):
    hic.sweep(matrix, tmp_path, **QUICK)
    before, stored = contents(tmp_path), tmp_path / "ensembles" / "chr2.npz"
    stored.write_bytes(stored.read_bytes()[:500])
    with pytest.raises(InputError, match=r"chr2\.npz is missing or damaged\. Delete it"):
        hic.sweep(matrix, tmp_path, **QUICK)
    stored.unlink()
    hic.sweep(matrix, tmp_path, **QUICK)
    assert contents(tmp_path) == before


def test_a_second_sweep_loads_none_of_the_slow_libraries(matrix, tmp_path):
    """One `.sum()` or `np.iinfo` in compiled code would have Numba import SciPy's BLAS."""
    command = [sys.executable, "-X", "importtime", "-m", "gpuhic", "hic", "sweep", matrix]
    command += ["-o", tmp_path, "--runs", "2", "--device", "cpu", "--no-plots", "--force"]
    for _ in range(2):
        log = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert imported & {"numba", "scipy.linalg", "matplotlib", "cooler"} == {"numba"}
