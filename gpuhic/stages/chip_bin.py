"""`gpuhic chip bin`: bigWigs into a store."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gpuhic.backends.host import Needs, Room, allowed_cores
from gpuhic.backends.tasks import start_tasks
from gpuhic.backends.workers import Workers
from gpuhic.errors import InputError
from gpuhic.genome.regions import format_length
from gpuhic.genome.track_bins import TrackBins
from gpuhic.io import track_store
from gpuhic.io.bigwig.index import open_bigwig
from gpuhic.io.results import ResultDirectory, scratch_file
from gpuhic.io.track_store import TrackStore, open_store, stored_offsets, track_file
from gpuhic.options.chip_bin import BinOptions, StatisticName
from gpuhic.stages.chip_bin_plan import Plan, Track, plan_store, refuse
from gpuhic.stages.progress import Progress
from gpuhic.stages.room import BinJob
from gpuhic.wording import counted

_HEADER_BYTES = 4_096
_SHORTEST_SHARED = 1_000_000  # Bases. Handing out a shorter chromosome costs more than it saves.


@dataclass(frozen=True)
class BinResult:
    """The store, the names of the tracks that this run binned, and what was skipped or missing."""

    store: TrackStore
    binned: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def samples(self) -> pd.DataFrame:
        return self.store.samples

    def summary(self) -> str:
        store, bins, tracks = self.store, self.store.bins, len(self.samples)
        lines = [
            f"{store.path} holds {counted(tracks, 'track')} in {counted(bins.count(), 'bin')} of "
            f"{format_length(bins.bin_size)} ({store.statistic}) on "
            f"{counted(len(bins.chroms), 'chromosome')}"
            + (f" of {store.assembly}." if store.assembly else "."),
            f"Labels: {', '.join(self.samples.columns[1:]) or 'none'}.",
        ]
        if len(self.binned) < tracks:
            lines.append(f"Binned {len(self.binned):,}; the others were there already.")
        return "\n".join([*lines, *self.notes])


def bin(sheet: Path | str, output: Path | str, **options: Any) -> BinResult:
    """Bin the bigWigs of a sheet into the store `output`. Takes the command's options."""
    chosen = BinOptions.parse(sheet=sheet, output=output, **options)
    progress, cores = Progress(chosen.quiet), allowed_cores(chosen.nproc)
    directory = ResultDirectory(
        chosen.output,
        track_store.STAGE,
        parameters=chosen.model_dump(include={"bin_size", "statistic", "chroms"}),
        inputs={"view": chosen.view, "blacklist": chosen.blacklist},
        outputs=track_store.OUTPUTS,
        force=chosen.force,
        update=chosen.update,
        reusable=("tracks/",),
    )
    with directory, start_tasks(chosen.scheduler, "cpu", cores) as (tasks, workers):
        plan = plan_store(chosen, workers.pool, progress)
        # Copies of one file share a fingerprint, and are binned once.
        waiting = {
            track.fingerprint: track
            for track in plan.tracks
            if not directory.earlier or stored_offsets(chosen.output, track.fingerprint) is None
        }
        replaced = () if directory.earlier else chosen.output.glob(track_file("*"))
        room = Room.now(chosen.output, sum(file.stat().st_size for file in replaced))
        binning_size(plan, waiting.values(), cores).require(room)
        problems = []

        def keep(track: Track, binned: Path | str) -> None:
            if isinstance(binned, str):
                problems.append((track.line, binned))
                return
            with directory.writing(track_file(track.fingerprint)) as path:
                binned.replace(path)

        directory.note()  # The tasks write into it, so it must be there and be ours.
        threads = 1 if chosen.scheduler else max(1, cores // max(1, len(waiting)))
        task = _Binning(chosen.output, plan.bins, chosen.statistic, threads)
        with progress.items("Binning", dict.fromkeys(waiting.values(), 1)) as advance:
            tasks.run(task, list(waiting.values()), keep, advance)
        refuse(chosen.sheet, problems, "The other tracks are stored, and will not be binned again.")
        directory.keep_only(track_file(track.fingerprint) for track in plan.tracks)
        sources, notes = _retire_old_tracks(directory, plan, chosen.update)
        track_store.finish_store(
            directory,
            plan.samples,
            plan.bins,
            [track.fingerprint for track in plan.tracks],
            [track.spelling for track in plan.tracks],
            assembly=plan.assembly,
            sheet=str(chosen.sheet.resolve()),
            sources=sources,
            notes=plan.notes,
            cores=cores,
            timings=progress.timings(),
        )
    binned = [plan.samples["name"][t.line] for t in plan.tracks if t.fingerprint in waiting]
    return BinResult(open_store(chosen.output), tuple(binned), (*plan.notes, *notes))


def binning_size(plan: Plan, waiting: Collection[Track], cores: int) -> BinJob:
    bins = plan.bins
    return BinJob(
        f"Binning {counted(len(waiting), 'track')} into {bins.count():,} bins",
        _needs(bins, waiting, cores, bins.bin_size),
        partial(_needs, bins, plan.tracks, cores),  # At another size, no track is there already.
        bins.bin_size,
        "Use a larger --bin-size, or fewer chromosomes.",
    )


def _needs(bins: TrackBins, tracks: Collection[Track], cores: int, bin_size: int) -> Needs:
    """At the size of `bins`, or roughly at a larger one."""
    counts = {c: -(-bins.count(c) * bins.bin_size // bin_size) for c in bins.chroms}
    per_thread = 8 * max(counts.values()) + (32 << 20)
    memory = min(cores, len(tracks)) * per_thread
    values = sum(counts[chrom] for track in tracks for chrom in track.spelling)
    return Needs(memory, 4 * values + _HEADER_BYTES * len(tracks))


@dataclass(frozen=True)
class _Binning:
    """One track's task. It fills a file of its own, so that a second attempt cannot clash."""

    store: Path
    bins: TrackBins
    statistic: StatisticName
    threads: int  # For each track. More than one where there are cores to spare.

    def __call__(
        self, track: Track, workers: Workers, advance: Callable[[float], None]
    ) -> Path | str:
        """The file, or what is wrong with the track. One bad file does not stop the others."""
        path = scratch_file(self.store)
        try:
            track_store.write_track(path, self._values(track, workers))
        except BaseException as error:
            path.unlink(missing_ok=True)
            if isinstance(error, InputError):
                return str(error)
            raise
        finally:
            advance(1)
        return path

    def _values(self, track: Track, workers: Workers) -> Iterator[tuple[str, np.ndarray]]:
        from gpuhic.io.bigwig.binning import Binner  # Numba loads only if there is a track to bin.

        with open_bigwig(track.path) as file:
            binners = [
                Binner(file, self.bins.bin_size, self.statistic) for _ in range(self.threads)
            ]
            for chrom, name in track.spelling.items():
                if self.threads == 1 or self.bins.chrom_sizes[chrom] < _SHORTEST_SHARED:
                    values = binners[0].bins(name, self.bins.stretches[chrom])
                else:
                    parts = self.bins.split(chrom, self.threads)
                    binned = workers.pool.map(Binner.bins, binners, repeat(name), parts)
                    values = np.concatenate(list(binned))
                if not np.isfinite(values).all():
                    start = self.bins.coordinates(chrom)[0][np.isfinite(values).argmin()]
                    raise InputError(
                        f"{track.path} is infinite at {name}:{start:,}, so it has no correlation. "
                        "Cap its values, or leave the place out with --blacklist."
                    )
                yield name, values


def _retire_old_tracks(
    directory: ResultDirectory, plan: Plan, update: bool
) -> tuple[dict[str, str], list[str]]:
    """Delete the bins of files that have changed. Those of files that left the sheet are kept."""
    earlier: dict[str, str] = {} if update else (directory.earlier or {}).get("sources", {})
    current = {str(track.path.resolve()): track.fingerprint for track in plan.tracks}
    in_use = set(current.values())
    sources = {path: key for path, key in earlier.items() if key not in in_use} | current
    for outdated in set(earlier.values()) - set(sources.values()):
        directory.discard(track_file(outdated))
    if left := len(sources) - len(current):
        return sources, [
            f"Left out {counted(left, 'track')} that the sheet no longer lists. "
            "The bins stay on disk until a run with --force."
        ]
    return sources, []
