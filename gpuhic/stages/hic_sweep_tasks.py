"""What a sweep does with one region, in this process or on a Dask worker. It writes nothing."""

from pathlib import Path

import numpy as np

from gpuhic.backends.host import Room
from gpuhic.backends.workers import Workers
from gpuhic.communities.balance import NoUsableBinsError, TooSparseError
from gpuhic.communities.ensemble import Advance, Ensemble, Louvain
from gpuhic.communities.gamma_range import gamma_range
from gpuhic.communities.loci import Loci, SweptRegion
from gpuhic.communities.louvain_cugraph import CugraphLouvain, require_cugraph
from gpuhic.communities.network import build_network
from gpuhic.communities.sweep import Plan, complete
from gpuhic.genome.regions import Region
from gpuhic.io import sweep_store
from gpuhic.options.hic import MOST_ADDED_RUNS, MapOptions, SweepOptions
from gpuhic.stages import hic_resample
from gpuhic.stages.hic_input import MapInput
from gpuhic.stages.hic_room import MapJob

# Every region is read before any is swept, to find bad input early. This much is not read again.
KEPT_BYTES = 500_000_000
USUAL_GAMMAS, USUAL_RUNS = 25, 600


def memory_needed(options: MapOptions, bins: int, cores: int) -> int:
    # Observed, expected and two gammas' matrices, and each core's rows for a third of the bins.
    runs = len(options.gamma or range(40)) * (options.runs or MOST_ADDED_RUNS // 4)
    return 1 + int(4 * bins**2 * (4 + cores / 3) + 4 * bins * runs)


def sweep_size(options: SweepOptions, source: MapInput, cores: int) -> MapJob:
    def memory(bins: int) -> int:
        resampling = hic_resample.memory_needed(bins, cores) if options.resample else 0
        return max(memory_needed(options, bins, cores), resampling)

    gammas, runs = len(options.gamma or range(USUAL_GAMMAS)), options.runs or USUAL_RUNS
    return MapJob("Sweeping", [source], memory, gammas * (70 + runs / 10) + 400)


class RegionTasks:
    """`stored` has the file of each region that an earlier run swept."""

    def __init__(self, options: SweepOptions, source: MapInput, stored: dict[str, Path]) -> None:
        self._options, self._source, self._stored = options, source, stored
        self._kept: dict[str, tuple[Loci, np.ndarray]] = {}

    def check(self, region: Region, workers: Workers, advance: Advance) -> str | None:
        """Why the region cannot be swept, or None if it can."""
        if self._options.scheduler is not None:  # Or else this machine was checked at the start.
            sweep_size(self._options, self._source, workers.cores).require([region], Room.now())
            if self._options.engine == "cugraph":
                require_cugraph()
        try:
            loci, contacts = self._source.read(region)
        except (NoUsableBinsError, TooSparseError) as error:
            return str(error)
        finally:
            advance(1)
        kept = sum(contacts.nbytes for _, contacts in list(self._kept.values()))
        if len(self._source.regions) == 1 or kept + contacts.nbytes <= KEPT_BYTES:
            self._kept[region.name] = loci, contacts
        return None

    def sweep(
        self, region: Region, workers: Workers, advance: Advance
    ) -> tuple[SweptRegion, dict[float, Ensemble]]:
        options = self._options
        loci, contacts = (
            self._kept.pop(region.name) if region.name in self._kept else self._source.read(region)
        )
        network = build_network(contacts, loci.positions, options.null, options.alpha)
        del contacts
        earlier, made = SweptRegion(loci, {}, None), {}
        if path := self._stored.get(region.name):
            earlier = sweep_store.read_region(path)
            made = {gamma: sweep_store.read_ensemble(path, gamma) for gamma in earlier.scales}
        default_gammas = earlier.default_gammas
        if not (default_gammas or options.gamma):
            default_gammas = gamma_range(network, options.move, workers)
        louvain = (
            CugraphLouvain(network, options.null, workers)
            if options.engine == "cugraph"
            else Louvain(network, options.move, workers)
        )
        is_alone = options.update or not made
        plan = self._plan(region, default_gammas)
        scales, ensembles = complete(
            plan, earlier.scales, made, louvain, workers, advance, alone=is_alone
        )
        request = self._request if is_alone else None
        return SweptRegion(loci, scales, default_gammas, request), ensembles

    def is_complete(self, swept: SweptRegion) -> bool:
        if self._options.update:
            return swept.request == self._request
        plan = self._plan(swept.loci.region, swept.default_gammas)
        return bool(plan.gammas) and not plan.missing_runs(swept.scales)

    @property
    def _request(self) -> str:
        return f"gamma {self._options.gamma}, runs {self._options.runs}"

    def _plan(self, region: Region, default_gammas: tuple[float, ...] | None) -> Plan:
        options = self._options
        gammas = options.gamma or default_gammas or ()
        return Plan(gammas, options.runs, options.seed, self._source.stream(region))
