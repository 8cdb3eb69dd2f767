"""Iterated Louvain on a dense integer matrix, in Numba. `louvain.cu` is its twin on the GPU.

The matrix is kept stacked: row i holds the sum of all its rows before the i-th. Neighbouring bins
mostly share a community, and the rows of any stretch of them then sum to a difference of two.
"""

from typing import NamedTuple

import numpy as np

from gpuhic.backends.jit import compiled, compiled_in_place
from gpuhic.communities.louvain_choice import BEST
from gpuhic.communities.louvain_level import Level, regroup, settle, start_level
from gpuhic.communities.louvain_scans import open_by_scans
from gpuhic.communities.louvain_shortlists import Shortlists, open_by_shortlists, shortlist
from gpuhic.communities.network import Network, padded_matrix


class Objective(NamedTuple):
    """What all runs at one gamma share."""

    stacked: np.ndarray
    shortlists: Shortlists


def prepare(network: Network, gamma: float) -> Objective:
    stacked = padded_matrix(network.size, spare_rows=1)
    shortlists = shortlist(network.modularity_matrix(gamma, out=stacked[1:]))
    _stack(stacked)
    return Objective(stacked, shortlists)


def run_louvain(
    objective: Objective,
    rows: np.ndarray,
    rule: int,
    keys: np.ndarray,
    labels: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Make one run for each key, and write its labels and the sum of the matrix inside them."""
    (stacked, shortlists), streams = objective, keys.copy()
    # Chosen here, so that the first sweep after an install compiles only the opening that it needs.
    if rule == BEST:
        open_by_shortlists(stacked, shortlists, rows, streams, labels)
    else:
        open_by_scans(stacked, rule, streams, labels)
    _finish(stacked, rows, rule, streams, labels, scores)


@compiled
def _finish(
    stacked: np.ndarray,
    rows: np.ndarray,
    rule: int,
    streams: np.ndarray,
    labels: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Go on from each run's labels and random stream as its opening left them."""
    size = len(rows)
    for run in range(len(streams)):
        stream, opened = streams[run : run + 1], np.empty(size, np.int32)
        for node in range(size):
            opened[node] = labels[run, node]
        bins = start_level(stacked, rows, opened)
        changed = settle(bins, rule, stream) or bins.alive[0] < size
        while changed:
            merged, group = _merge(bins)
            while True:
                alone = np.empty(len(merged) - 1, np.int32)
                for node in range(len(alone)):
                    alone[node] = node
                level = start_level(merged, np.empty_like(merged), alone)
                if not settle(level, rule, stream):
                    break
                merged, parent = _merge(level)
                for node in range(size):
                    group[node] = parent[group[node]]
            group, leaders = _number_by_first_node(group)
            regroup(bins, group, leaders)
            changed = settle(bins, rule, stream)
        group, _ = _number_by_first_node(bins.label[:size])
        scores[run] = 0
        for node in range(size):
            labels[run, node] = group[node]
            scores[run] += rows[bins.label[node], node]


@compiled_in_place
def _stack(matrix: np.ndarray) -> None:
    """The matrix stands below one spare row. No sum overflows, as a column is also a row."""
    for column in range(matrix.shape[1]):
        matrix[0, column] = 0
    for row in range(len(matrix) - 1):
        above, below = matrix[row], matrix[row + 1]
        for column in range(len(below)):
            below[column] += above[column]


@compiled
def _number_by_first_node(label: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each node's community, numbered by first appearance; and each community's first node."""
    number = np.full(len(label), -1, np.int32)
    group, leaders = np.empty(len(label), np.int32), np.empty(len(label), np.int32)
    count = 0
    for node in range(len(label)):
        if number[label[node]] < 0:
            number[label[node]], leaders[count] = count, node
            count += 1
        group[node] = number[label[node]]
    return group, leaders[:count]


@compiled
def _merge(level: Level) -> tuple[np.ndarray, np.ndarray]:
    """The stacked matrix with one node per community, and each old node's number in it."""
    size = len(level.order)
    group, leaders = _number_by_first_node(level.label[:size])
    merged = np.zeros((len(leaders) + 1, len(leaders)), np.int64)
    running, ends, count = np.empty(size, np.int64), np.empty(size, np.uint32), 0
    for node in range(size):
        if node + 1 == size or group[node + 1] != group[node]:
            ends[count] = node
            count += 1
    start = 0
    for first, leader in enumerate(leaders):
        # Only the upper triangle is summed, and no later community starts before this one.
        while ends[start] < leader:
            start += 1
        pulls, links, total = level.rows[level.label[leader]], merged[first + 1], 0
        for node in range(np.uint32(leader), np.uint32(size)):
            total += pulls[node]
            running[node] = total
        total = 0
        for end in ends[start:count]:
            links[np.uint32(group[end])] += running[end] - total
            total = running[end]
        links[first] = 0
        for second in range(first):
            links[second] = merged[second + 1, first]
    _stack(merged)
    return merged, group
