"""`overlaps.cu` against the Numba sums: PaI and MeI are equal to the last bit."""

from dataclasses import astuple, replace

import numpy as np
import pytest

from gpuhic.backends.workers import start_workers
from gpuhic.communities.inconsistency import measure
from gpuhic.errors import DeviceError


def noisy_runs(runs, bins, communities):
    """Drawn with repeats, and with bins that are together in every run."""
    random = np.random.default_rng(runs)
    labels = random.integers(communities, size=(runs, bins))
    labels = labels[:, np.r_[:bins, : bins // 2]][np.r_[:runs, : runs // 3, 0]]
    return np.array([np.unique(run, return_inverse=True)[1] for run in labels], np.uint16)


def assert_same_as_cpu(gpu, ensembles):
    with start_workers("cpu", 1) as workers:
        on_cpu, on_gpu = measure(ensembles, workers), measure(ensembles, replace(workers, gpu=gpu))
    np.testing.assert_equal(list(map(astuple, on_gpu)), list(map(astuple, on_cpu)))


@pytest.mark.parametrize(
    "shape", [(1, 5, 2), (2, 3, 2), (5, 9, 1), (32, 20, 3), (33, 30, 30), (140, 12, 4)], ids=str
)
def test_pai_and_mei_equal_the_cpus(gpu, shape):
    assert_same_as_cpu(gpu, [noisy_runs(*shape)])


def test_the_most_bins_do_not_overflow(gpu):
    bins = np.arange(65_535)
    assert_same_as_cpu(gpu, [np.array([bins * 0, bins // 40_000, bins % 3], np.uint16)])


def test_the_kernel_has_no_race_and_stays_in_bounds(checked_gpu):
    assert_same_as_cpu(checked_gpu, [noisy_runs(37, 8, 3), noisy_runs(1, 4, 2)])


def test_a_gpu_that_differs_from_the_cpu_stops_the_job(gpu, monkeypatch):
    download = gpu.download
    monkeypatch.setattr(gpu, "download", lambda array: download(array) + 1)
    with pytest.raises(DeviceError, match=r"different values of PaI and MeI, .* --device cpu"):
        assert_same_as_cpu(gpu, [noisy_runs(5, 9, 3)])


def test_a_small_gpu_uses_fewer_blocks(emulate):
    assert_same_as_cpu(emulate(memory=40_000), [noisy_runs(40, 30, 20)])


@pytest.mark.gpu
@pytest.mark.parametrize("gpu", ["real"], indirect=True)
def test_a_full_gpu_gives_the_cpus_sums(gpu):
    assert_same_as_cpu(gpu, [noisy_runs(2_500, 100, 12), noisy_runs(200, 2_000, 300)])
