"""Many Louvain runs of one network, on CPU threads or on the GPU, with the same result."""

import hashlib
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import get_args

import numpy as np

from gpuhic.backends.gpu import disagreement
from gpuhic.backends.workers import Workers
from gpuhic.communities.louvain_cpu import Objective, prepare, run_louvain
from gpuhic.communities.louvain_gpu import GpuLouvain
from gpuhic.communities.network import Network, padded_matrix
from gpuhic.options.hic import MoveName

# About 10 ms of work: short enough to share out evenly, and for Ctrl-C to act at once.
_ENTRIES_PER_TASK = 15_000_000

# Called with each share of a job that is done.
Advance = Callable[[float], None]


def ignore_progress(share: float) -> None:
    pass


@dataclass(frozen=True)
class Ensemble:
    labels: np.ndarray  # One row per run. Communities are numbered by first appearance.
    modularity: np.ndarray

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def communities(self) -> np.ndarray:
        """How many each run found."""
        return self.labels.max(axis=1).astype(np.int64) + 1

    def first(self, runs: int) -> "Ensemble":
        return Ensemble(self.labels[:runs], self.modularity[:runs])

    def __add__(self, more: "Ensemble") -> "Ensemble":
        return Ensemble(np.r_[self.labels, more.labels], np.r_[self.modularity, more.modularity])


def numbered(run: np.ndarray) -> np.ndarray:
    """Communities by first appearance, so that runs with one partition become equal rows."""
    _, first, community = np.unique(run, return_index=True, return_inverse=True)
    return first.argsort().argsort().astype(np.uint16)[community]


def run_keys(seed: int, region: str, gamma: float, runs: range) -> np.ndarray:
    """All the randomness of each run. It does not depend on which other runs are made."""
    stream = hashlib.shake_128(f"{seed} {region} {gamma:.5f}".encode()).digest(8 * runs.stop)
    return np.frombuffer(stream, "<u8")[runs.start :].astype(np.uint64)


class Louvain:
    """Makes the runs of one network. On a GPU, the network is uploaded once."""

    def __init__(self, network: Network, move: MoveName, workers: Workers) -> None:
        self.network, self._workers = network, workers
        self._rule = get_args(MoveName).index(move)
        self._gpu = GpuLouvain(workers.gpu, network, self._rule) if workers.gpu else None
        self._gpu_is_checked = False
        self._per_thread = threading.local()

    def run(
        self, keys: Mapping[float, np.ndarray], advance: Advance = ignore_progress
    ) -> dict[float, Ensemble]:
        """At each gamma, one run for each of its keys."""
        if self._gpu is None:
            found = self._run_on_cpu(keys, advance)
        else:
            found = self._gpu.run(keys)
            if keys and not self._gpu_is_checked:
                self._repeat_one_on_cpu(keys, found)
            advance(1)
        return {
            gamma: Ensemble(labels, self.network.modularity(gamma, scores))
            for gamma, (labels, scores) in found.items()
        }

    def _run_on_cpu(
        self, keys: Mapping[float, np.ndarray], advance: Advance = ignore_progress
    ) -> dict[float, tuple[np.ndarray, np.ndarray]]:
        size, pool = self.network.size, self._workers.pool
        even_share = sum(map(len, keys.values())) // (4 * self._workers.cores)
        step = max(1, min(even_share, _ENTRIES_PER_TASK // size**2))
        found, tasks = {}, []
        for gamma, its_keys in keys.items():
            labels = np.empty((len(its_keys), size), np.uint16)
            scores = np.empty(len(its_keys), np.int64)
            found[gamma] = labels, scores
            # The pool takes tasks in order, so a matrix lives only while its runs are made.
            matrix = pool.submit(prepare, self.network, gamma)
            for start in range(0, len(its_keys), step):
                part = slice(start, start + step)
                tasks.append(
                    pool.submit(self._run_some, matrix, its_keys[part], labels[part], scores[part])
                )
        for task in tasks:
            task.result()
            advance(1 / len(tasks))
        return found

    def _run_some(
        self, matrix: Future[Objective], keys: np.ndarray, labels: np.ndarray, scores: np.ndarray
    ) -> None:
        if not hasattr(self._per_thread, "rows"):
            self._per_thread.rows = padded_matrix(self.network.size)
        run_louvain(matrix.result(), self._per_thread.rows, self._rule, keys, labels, scores)

    def _repeat_one_on_cpu(
        self,
        keys: Mapping[float, np.ndarray],
        found: Mapping[float, tuple[np.ndarray, np.ndarray]],
    ) -> None:
        # The run with the most communities is the least likely to agree by chance.
        gamma = max(found, key=lambda gamma: found[gamma][0][-1].max())
        on_cpu = self._run_on_cpu({gamma: keys[gamma][-1:]})[gamma]
        if not all(map(np.array_equal, on_cpu, (part[-1:] for part in found[gamma]))):
            raise disagreement(self._workers.label, f"partitions at gamma {gamma:g}")
        self._gpu_is_checked = True
