"""Louvain runs on real chromosomes beside NetworKit and igraph, and PaI beside CluSim."""

from functools import partial
from pathlib import Path

import igraph
import networkit
import numpy as np
from clusim.clustering import Clustering
from clusim.sim import element_sim

from benchmarks.timing import median_seconds, on_cores, print_table, take_turns, with_version
from gpuhic import hic
from gpuhic.backends.host import allowed_cores
from gpuhic.options.hic import SweepOptions
from gpuhic.stages.hic_input import MapInput

MAPS = (("GM12878", "chr10"), ("GM12878", "chr3"), ("IMR90", "chr7"), ("IMR90", "chr19"))
RUNS = 100


def run(data: Path) -> None:
    maps = {f"{cells} {chrom}": _balanced(data, cells, chrom) for cells, chrom in MAPS}
    with on_cores(1):
        networkit.setNumberOfThreads(1)
        print_table(
            "One Louvain run on one core, with the Newman-Girvan null: ms (modularity)",
            [
                "map",
                "bins",
                "gpuhic",
                with_version("networkit"),
                "ratio",
                with_version("igraph"),
                "ratio",
            ],
            [[name, *_beside_peers(contacts)] for name, (contacts, _) in maps.items()],
        )
    contacts, positions = maps["GM12878 chr10"]
    ensemble = partial(hic.ensemble, contacts, positions=positions, gamma=0.75, device="cpu")
    with on_cores(1):
        rules = {m: partial(ensemble, move=m, runs=RUNS) for m in ("best", "random", "weighted")}
        seconds = median_seconds(rules, repeats=3)
        print_table(
            "The move rules on GM12878 chr10 at gamma 0.75, one core",
            ["rule", "ms a run", "against best"],
            [
                [m, f"{1e3 * s / RUNS:.2f}", f"{s / seconds['best']:.1f}"]
                for m, s in seconds.items()
            ],
        )
        _inconsistency(ensemble)
    _scaling(ensemble)


def _scaling(ensemble: partial) -> None:
    """A shared machine's speed drifts within seconds, so each turn is set beside its neighbour."""
    counts = sorted({1, 2, allowed_cores()})
    times = take_turns({str(n): partial(ensemble, runs=1_000, nproc=n) for n in counts}, 40)
    rows = []
    for cores, seconds in times.items():
        low, middle, high = np.quantile(np.divide(times["1"], seconds), [0.25, 0.5, 0.75])
        rows.append(
            [cores, f"{np.median(seconds):.2f}", f"{middle:.2f}", f"{low:.2f} to {high:.2f}"]
        )
    header = ["cores", "seconds", "speed-up", "its quartiles"]
    print_table("1,000 runs on GM12878 chr10 at gamma 0.75, 40 times", header, rows)


def _balanced(data: Path, cells: str, chrom: str) -> tuple[np.ndarray, np.ndarray]:
    matrix = data / "hic" / f"{cells}.hg19.100kb.cis.cool"
    source = MapInput(SweepOptions.parse(matrix=matrix, output=".", chroms=chrom))
    loci, contacts = source.read(source.regions[0])
    return contacts, loci.positions


def _beside_peers(contacts: np.ndarray) -> list[str]:
    """Our time includes building the network; the peers get their graphs for free."""
    rows, columns = np.nonzero(np.triu(contacts))
    # Both peers count a loop twice in a node's strength.
    weights = contacts[rows, columns].astype(float) / np.where(rows == columns, 2, 1)
    ends = rows.astype(np.uint64), columns.astype(np.uint64)
    kit = networkit.GraphFromCoo((weights, ends), n=len(contacts), weighted=True)
    graph = igraph.Graph(np.c_[rows, columns], edge_attrs={"weight": weights})
    found: dict[str, list] = {"ours": [], "networkit": [], "igraph": []}
    seconds = median_seconds(
        {
            "ours": lambda: found["ours"].extend(
                hic.ensemble(contacts, gamma=1, runs=RUNS, null="newman-girvan", device="cpu")
            ),
            "networkit": lambda: found["networkit"].append(
                networkit.community.PLM(kit).run().getPartition().getVector()
            ),
            "igraph": lambda: found["igraph"].append(
                graph.community_multilevel("weight").membership
            ),
        }
    )
    seconds["ours"] /= RUNS
    cells = [f"{len(contacts):,}"]
    for name, partitions in found.items():
        modularity = np.mean([graph.modularity(list(p), "weight") for p in partitions[:20]])
        cells.append(f"{1e3 * seconds[name]:.3g} ({modularity:.4f})")
        cells += [] if name == "ours" else [f"{seconds[name] / seconds['ours']:.0f}"]
    return cells


def _inconsistency(ensemble: partial) -> None:
    rows = []
    for gamma in (0.6, 0.75, 0.9):
        labels = ensemble(gamma=gamma, runs=1_000)
        pair = [Clustering().from_membership_list(run.tolist()) for run in labels[:2]]
        seconds = median_seconds(
            {
                "runs": partial(ensemble, gamma=gamma, runs=1_000),
                "ours": partial(hic.inconsistency, labels, device="cpu"),
                "clusim": partial(element_sim, *pair),
            },
            repeats=1,
        )
        ratio = seconds["clusim"] / (seconds["ours"] / (1_000 * 999 / 2))
        rows.append([gamma, *(f"{s:.2g}" for s in seconds.values()), f"{ratio:,.0f}"])
    print_table(
        "PaI and MeI of 1,000 runs on GM12878 chr10, one core: seconds",
        ["gamma", "the runs", "PaI and MeI", f"{with_version('clusim')}, one pair", "ratio a pair"],
        rows,
    )
