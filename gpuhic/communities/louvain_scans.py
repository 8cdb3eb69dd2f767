"""The first sweeps of a Louvain run under a random move rule, which needs every community's pull.

Most bins move, so summed rows would change at nearly every visit, and none are kept. Instead the
rows of the next eight bins to be visited are added up by community, side by side in one vector.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.np.unsafe import ndarray

from gpuhic.backends.jit import compiled, compiled_in_place
from gpuhic.communities.louvain_choice import close_gaps, draw, link, pick, shuffle
from gpuhic.communities.tiles import SIDE, add_to, load, minus, store, transposed

_IN_ORDER = tuple(range(SIDE))
_first_few: Any = ndarray.to_fixed_tuple


class _Scans(NamedTuple):
    """A partition, and room to weigh the next eight bins. A row's padding is in community 0."""

    stacked: np.ndarray
    label: np.ndarray  # Each bin's community.
    pulls: np.ndarray  # For each of the eight, every community's pull on it.
    by_community: np.ndarray  # The same, transposed, while it is being added up.
    linked: np.ndarray


@compiled
def open_by_scans(stacked: np.ndarray, rule: int, streams: np.ndarray, labels: np.ndarray) -> None:
    """For each run, sweep the bins, each alone at first, while most of them move."""
    size, width = len(stacked) - 1, stacked.shape[1]
    scans = _Scans(
        stacked,
        label=np.zeros(width, np.int32),
        pulls=np.empty((SIDE, width), np.int32),
        by_community=np.zeros((width, SIDE), np.int32),
        linked=np.empty(size + 1, np.bool_),
    )
    label, order = scans.label[:size], np.zeros(width, np.uint32)
    for run in range(len(streams)):
        for node in range(size):
            label[node] = node
        moves = size
        while moves > size // 2:
            key = draw(streams[run], -1)
            shuffle(order[:size], key)
            count, moves = close_gaps(label), 0
            for start in range(0, size, SIDE):
                _weigh(scans, order[start:], count)
                moves += _visit(scans, order[start : min(start + SIDE, size)], count, rule, key)
            # A sweep that moves nothing is left for `settle` to repeat, which ends the level.
            if moves > 0:
                streams[run] = key
        for node in range(size):
            labels[run, node] = label[node]


@compiled_in_place
def _weigh(scans: _Scans, nodes: np.ndarray, count: int) -> None:
    """Find the pulls on the first eight of `nodes`. Only `count` communities are numbered."""
    stacked, label, pulls, by_community, _ = scans
    rows = _first_few(nodes, SIDE)
    for column in range(0, len(label), SIDE):
        links = minus(load(stacked[1:], rows, column), load(stacked, rows, column))
        add_to(by_community, _first_few(label[np.uint64(column) :], SIDE), 0, transposed(links))
    for first in range(0, count, SIDE):
        sums = load(by_community[np.uint64(first) :], _IN_ORDER, 0)
        store(pulls, _IN_ORDER, first, transposed(sums))
        store(by_community[np.uint64(first) :], _IN_ORDER, 0, minus(sums, sums))


@compiled_in_place
def _visit(scans: _Scans, nodes: np.ndarray, count: int, rule: int, key: np.uint64) -> int:
    """Move each of the weighed bins that gains by it, and say how many did."""
    stacked, label, pulls, _, linked = scans
    size, moves = len(stacked) - 1, 0
    for turn in range(len(nodes)):
        node, luck = nodes[turn], draw(key, size + nodes[turn])
        home = label[node]
        target = label[node] = pick(stacked, node, label, pulls[turn, :count], linked, rule, luck)
        if target != home:
            moves += 1
            for later in range(turn + 1, len(nodes)):
                between = link(stacked, node, nodes[later])
                pulls[later, np.uint32(home)] -= between
                pulls[later, np.uint32(target)] += between
    return moves
