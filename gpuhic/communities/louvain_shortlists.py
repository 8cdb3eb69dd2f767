"""The first sweeps of a Louvain run under the default move rule, while communities are small.

A small community's pull is summed from its members. One that pulls a bin hard must hold one of the
bin's strongest links, so a shortlist of those mostly finds the best move, and proves it, without
reading the bin's row.
"""

from typing import Any, NamedTuple

import numpy as np

from gpuhic.backends.jit import compiled, compiled_in_place, compiled_inline
from gpuhic.communities.louvain_choice import BEST, draw, link, pick, shuffle

_SMALL = 14  # The most members of a community that has no summed row.
_LISTED = 32
_NO_ROW = _UNPROVEN = -1
_NAME_BITS = 16
_FIRST_NAME = (1 << _NAME_BITS) - 1


class Shortlists(NamedTuple):
    """Each bin's strongest links, strongest first. All runs of one matrix share them."""

    partners: np.ndarray
    reach: np.ndarray  # The hardest pull of a small community that holds no earlier partner.


class _Opening(NamedTuple):
    """A partition in which each community is named after a bin."""

    stacked: np.ndarray
    rows: np.ndarray  # The summed rows of the communities that have outgrown `roster`.
    label: np.ndarray  # Each bin's community.
    members: np.ndarray  # Each community's size.
    roster: np.ndarray  # Each small community's bins.
    row_of: np.ndarray  # Each community's place in `rows`.
    owner: np.ndarray  # The community that has each place.
    used: np.ndarray  # One number: how many places are taken.
    pulls: np.ndarray  # Each community's pull on the bin being visited.
    linked: np.ndarray
    weighed_for: np.ndarray  # The last bin of this sweep on which each one's pull was summed.


@compiled
def shortlist(matrix: np.ndarray) -> Shortlists:
    size, length = len(matrix), _LISTED + _SMALL
    found = Shortlists(np.empty((size, _LISTED), np.uint16), np.empty((size, _LISTED), np.int32))
    partners, links = np.empty(length, np.uint16), np.empty(length, np.int32)
    for node in range(size):
        for rank in range(length):
            partners[rank], links[rank] = node, 0
        # Links weaken away from the diagonal, so going outwards leaves little to insert.
        row, weakest = matrix[node], np.int32(0)
        for start, stop, step in ((node + 1, size, 1), (node - 1, -1, -1)):
            for other in range(start, stop, step):
                strength = row[np.uint32(other)]
                if strength > weakest:
                    rank = length - 1
                    while rank > 0 and strength > links[rank - 1]:
                        partners[rank], links[rank] = partners[rank - 1], links[rank - 1]
                        rank -= 1
                    partners[rank], links[rank] = other, strength
                    weakest = links[length - 1]
        for rank in range(_LISTED):
            found.partners[node, rank], found.reach[node, rank] = partners[rank], 0
            for strength in links[rank : rank + _SMALL]:
                found.reach[node, rank] += strength
    return found


@compiled
def open_by_shortlists(
    stacked: np.ndarray,
    shortlists: Shortlists,
    rows: np.ndarray,
    streams: np.ndarray,
    labels: np.ndarray,
) -> None:
    """For each run, sweep the bins, each alone at first, while this is the quicker way."""
    size = len(stacked) - 1
    opening = _Opening(
        stacked,
        rows,
        label=np.empty(size, np.int32),
        members=np.empty(size, np.int32),
        roster=np.empty((size, _SMALL), np.uint16),
        row_of=np.empty(size, np.int32),
        owner=np.empty(size, np.int32),
        used=np.empty(1, np.int32),
        pulls=np.empty(size, np.int32),
        linked=np.empty(size + 1, np.bool_),
        weighed_for=np.empty(size, np.int32),
    )
    order = np.empty(size, np.int32)
    for run in range(len(streams)):
        opening.used[0] = 0
        for node in range(size):
            opening.label[node], opening.roster[node, 0] = node, node
            opening.members[node], opening.row_of[node] = 1, _NO_ROW
        while True:
            key = draw(streams[run], -1)
            shuffle(order, key)
            moves, scans = _sweep(opening, shortlists, order)
            # A sweep that moves nothing is left for `settle` to repeat, which ends the level.
            if moves > 0:
                streams[run] = key
            # A quarter as many bins will move next time. With summed rows, each costs as one scan
            # does here, or as ten searches.
            if moves / 4 <= scans + size / 10:
                break
        for node in range(size):
            labels[run, node] = opening.label[node]


@compiled_in_place
def _sweep(opening: _Opening, shortlists: Shortlists, order: np.ndarray) -> tuple[int, int]:
    """How many bins moved, and how many had their whole row read."""
    moves = scans = 0
    for community in range(len(order)):
        opening.weighed_for[community] = -1
    for position in range(len(order)):
        node = np.uint32(order[position])
        target = _search(opening, shortlists, node)
        if target == _UNPROVEN:
            target = _scan(opening, node)
            scans += 1
        if target != opening.label[node]:
            _leave(opening, node)
            _join(opening, node, target)
            moves += 1
    return moves, scans


@compiled_inline
def _search(opening: _Opening, shortlists: Shortlists, node: Any) -> int:
    """The community that pulls hardest, if the shortlist proves it."""
    home = opening.label[node]
    best = staying = _claim(_pull(opening, home, node), 0)
    for place in range(opening.used[0]):
        community = opening.owner[place]
        if opening.members[np.uint32(community)] > 0:
            best = max(best, _claim(opening.rows[place, node], community))
    for rank in range(_LISTED):
        if _claim(shortlists.reach[node, rank], 0) <= best:
            return home if best == staying else _FIRST_NAME - int(best & _FIRST_NAME)
        community = np.uint32(opening.label[shortlists.partners[node, rank]])
        if opening.weighed_for[community] != node:
            opening.weighed_for[community] = node
            best = max(best, _claim(_pull(opening, community, node), community))
    return _UNPROVEN


@compiled_inline
def _claim(pull: Any, community: Any) -> np.int64:
    """A number that orders communities by their pull. Of equals, the first comes highest."""
    return (np.int64(pull) << _NAME_BITS) + (_FIRST_NAME - community)


@compiled_inline
def _pull(opening: _Opening, community: Any, node: Any) -> Any:
    community = np.uint32(community)
    if opening.row_of[community] != _NO_ROW:
        return opening.rows[np.uint32(opening.row_of[community]), node]
    pull = 0
    for index in range(opening.members[community]):
        pull += link(opening.stacked, node, opening.roster[community, index])
    return pull


@compiled_inline
def _scan(opening: _Opening, node: Any) -> int:
    """The community that pulls hardest, from the bin's whole row."""
    stacked, label, pulls = opening.stacked, opening.label, opening.pulls
    for community in range(len(pulls)):
        pulls[community] = 0
    for other in range(len(label)):
        pulls[np.uint32(label[other])] += link(stacked, node, other)
    return pick(stacked, node, label, pulls, opening.linked, BEST, np.uint64(0))


@compiled_inline
def _leave(opening: _Opening, node: Any) -> None:
    home = opening.label[node]
    roster, place = opening.roster[home], opening.row_of[home]
    opening.members[home] -= 1
    if place == _NO_ROW:
        index = 0
        while roster[index] != node:
            index += 1
        roster[index] = roster[opening.members[home]]
    else:
        for other in range(opening.rows.shape[1]):
            opening.rows[place, other] -= link(opening.stacked, node, other)


@compiled_inline
def _join(opening: _Opening, node: Any, target: int) -> None:
    opening.label[node] = target
    opening.members[target] += 1
    if opening.row_of[target] == _NO_ROW:
        if opening.members[target] <= _SMALL:
            opening.roster[target, opening.members[target] - 1] = node
            return
        place = opening.row_of[target] = opening.used[0]
        opening.owner[place] = target
        opening.used[0] += 1
        for other in range(opening.rows.shape[1]):
            opening.rows[place, other] = 0
        for index in range(_SMALL):
            _add_links(opening.stacked, opening.roster[target, index], opening.rows[place])
    _add_links(opening.stacked, node, opening.rows[opening.row_of[target]])


@compiled_inline
def _add_links(stacked: np.ndarray, node: Any, row: np.ndarray) -> None:
    for other in range(len(row)):
        row[other] += link(stacked, node, other)
