"""Timing and reporting that every benchmark shares."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_limits


def median_seconds(jobs: Mapping[str, Callable[[], object]], repeats: int = 5) -> dict[str, float]:
    return {name: statistics.median(times) for name, times in take_turns(jobs, repeats).items()}


def take_turns(jobs: Mapping[str, Callable[[], object]], repeats: int) -> dict[str, list[float]]:
    """Each job's times, after a warm-up. They take turns, so drift hits all alike."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(repeats + 1):
        for name, job in jobs.items():
            started = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - started)
    return {name: seconds[1:] for name, seconds in times.items()}


def time_command(folder: Path, *words: str) -> tuple[float, int]:
    """A gpuhic command's seconds from start to exit, and its peak memory in bytes."""
    started = time.perf_counter()
    command = subprocess.Popen([sys.executable, "-m", "gpuhic", *words, "-q"], cwd=folder)
    _, failed, usage = os.wait4(command.pid, 0)
    if failed:
        raise RuntimeError(f"gpuhic {' '.join(words)} failed")
    return time.perf_counter() - started, 1024 * usage.ru_maxrss


def drawing_seconds(results: Path) -> float:
    """What the command that wrote `results` spent on its figures."""
    return json.loads((results / "run.json").read_text())["timings"].get("figures", 0)


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Hold this thread, what it starts, BLAS and OpenMP to `count` cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        with threadpool_limits(count):
            yield
    finally:
        os.sched_setaffinity(0, allowed)


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print Markdown, ready for docs/performance.md."""
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def with_version(package: str) -> str:
    return f"{package} {version(package)}"
