"""Moving the nodes of one matrix between communities, as `louvain_level.cuh` does on the GPU.

Three things make that fast, and none changes a move:
- Each community keeps the sum of its members' rows. Its pull on any node is then one number.
- Each node keeps a bound on the pull of the other communities. While its own pulls at least as
  hard, no move gains, and the visit ends there. Nine visits in ten do.
- The bound names the community that set it. If that still pulls as hard, it is the best move, and
  the other communities' rows are not read.

Indices are cast to unsigned in the hot loops, which spares Numba's test for negative ones.
"""

from typing import Any, NamedTuple

import numpy as np

from gpuhic.backends.jit import compiled, compiled_in_place, compiled_inline
from gpuhic.communities.louvain_choice import (
    BEST,
    choose,
    close_gaps,
    draw,
    largest,
    link,
    mark_linked,
    needs_link,
    shuffle,
)

_UNKNOWN = -1


class Level(NamedTuple):
    """A partition of the nodes of one matrix: the bins, or merged communities of them."""

    stacked: np.ndarray  # Of a symmetric matrix with a zero diagonal. Zeros may pad its rows.
    rows: np.ndarray  # Each community's summed row.
    label: np.ndarray  # Each node's community.
    members: np.ndarray  # Each community's size.
    living: np.ndarray  # The communities that have members, in order.
    alive: np.ndarray  # One number: how many do.
    rival: np.ndarray  # No other community pulls the node harder than this.
    rival_name: np.ndarray  # The only community that has reached that bound, or -1.
    order: np.ndarray  # The nodes, in the order of this sweep.
    pulls: np.ndarray  # The pull of each of `living` on the node being visited.
    linked: np.ndarray
    # Below any pull. As a constant it would turn the bound's update into a masked store, which
    # halves the speed of a run on AMD's AVX2 processors.
    none: Any


@compiled
def start_level(stacked: np.ndarray, rows: np.ndarray, names: np.ndarray) -> Level:
    """Each node is in the community that `names` gives, whose gaps are closed."""
    size, width = len(names), stacked.shape[1]
    count = close_gaps(names)
    level = Level(
        stacked,
        rows,
        label=np.zeros(width, np.int32),
        members=np.zeros(count, np.int32),
        living=np.empty(count, np.int32),
        alive=np.empty(1, np.int32),
        rival=np.empty(width, stacked.dtype),
        rival_name=np.empty(width, np.int32),
        order=np.empty(size, np.int32),
        pulls=np.empty(count, stacked.dtype),
        linked=np.empty(count + 1, np.bool_),
        none=stacked.dtype.type(-1 << (8 * stacked.itemsize - 1)),
    )
    start = 0
    for node in range(size):
        level.label[node] = community = names[node]
        if node + 1 < size and names[node + 1] == names[node]:
            continue
        row, before, after = rows[community], stacked[start], stacked[node + 1]
        if level.members[community] == 0:
            for other in range(width):
                row[other] = after[other] - before[other]
        else:
            for other in range(width):
                row[other] += after[other] - before[other]
        level.members[community] += node + 1 - start
        start = node + 1
    _take_stock(level)
    return level


@compiled_in_place
def regroup(level: Level, group: np.ndarray, leaders: np.ndarray) -> None:
    """Join whole communities into the groups. Each group goes into its leader's community."""
    rows, label = level.rows, level.label
    for node in range(len(group)):
        community, target = label[node], label[leaders[group[node]]]
        if community != target and level.members[community] > 0:
            for other in range(rows.shape[1]):
                rows[target, other] += rows[community, other]
            level.members[target] += level.members[community]
            level.members[community] = 0
        label[node] = target
    _take_stock(level)


@compiled_in_place
def _take_stock(level: Level) -> None:
    """List the living communities, and make every bound exact."""
    label, rival, rival_name, none = level.label, level.rival, level.rival_name, level.none
    for node in range(len(rival)):
        rival[node], rival_name[node] = none, _UNKNOWN
    level.alive[0] = 0
    for community in range(len(level.members)):
        if level.members[community] > 0:
            level.living[level.alive[0]] = name = np.int32(community)
            level.alive[0] += 1
            row = level.rows[community]
            for node in range(len(rival)):
                pull = row[node]
                pull = none if label[node] == name else pull
                rival[node], rival_name[node] = _raised(rival[node], rival_name[node], pull, name)


@compiled_in_place
def settle(level: Level, rule: int, stream: np.ndarray) -> bool:
    """Sweep the nodes, in a new order each time, until none moves. Say whether any did."""
    order, label, rows = level.order, level.label, level.rows
    changed = False
    while True:
        key = stream[0] = draw(stream[0], -1)
        shuffle(order, key)
        moves = 0
        for position in range(len(order)):
            node = np.uint32(order[position])
            own = rows[np.uint32(label[node]), node]
            if own < level.rival[node]:
                target = _visit(level, node, own, rule, draw(key, len(order) + node))
                if target != label[node]:
                    _move(level, node, target)
                    moves += 1
        if moves == 0:
            return changed
        changed = True


@compiled_inline
def _visit(level: Level, node: Any, own: Any, rule: int, luck: np.uint64) -> int:
    """The community that `node` should be in, given its own community's pull."""
    column, home, none = level.rows[:, node], level.label[node], level.none
    bound, name = level.rival[node], level.rival_name[node]
    level.rival_name[node] = _UNKNOWN
    is_named = rule == BEST and bound > 0 and name != _UNKNOWN
    if is_named and level.members[name] > 0 and column[name] == bound:
        return name
    living, pulls = level.living[: level.alive[0]], level.pulls[: level.alive[0]]
    # A branch here would hold up the reads, which mostly miss the cache.
    column[home] = none
    for index in range(len(living)):
        pulls[index] = column[np.uint32(living[index])]
    column[home] = own
    strongest = level.rival[node] = largest(pulls, none)
    is_repelled = strongest > own and needs_link(own, strongest, rule)
    if is_repelled:
        mark_linked(level.stacked, node, level.label, level.linked)
        for index in range(len(living)):
            pull = pulls[index]
            pulls[index] = pull if level.linked[np.uint32(living[index])] else none
        strongest = largest(pulls, none)
    if strongest <= own:
        return home
    index = choose(pulls, own, strongest, rule, luck)
    if not is_repelled and pulls[index] == strongest:
        pulls[index] = none
        level.rival[node] = largest(pulls, none)
    return living[index]


@compiled_inline
def _move(level: Level, node: Any, target: int) -> None:
    """Change both communities' pulls, and raise the bound of each node outside them to match."""
    home = level.label[node]
    level.label[node] = target
    level.members[home] -= 1
    level.members[target] += 1
    stacked, label, rival, rival_name = level.stacked, level.label, level.rival, level.rival_name
    left, joined, number, none = level.rows[home], level.rows[target], rival.dtype.type, level.none
    old, new = np.int32(home), np.int32(target)
    if level.members[home] == 0:
        _dissolve(level, home)
        for other in range(len(label)):
            more = joined[other] = number(joined[other] + link(stacked, node, other))
            more = none if label[other] == new else more
            rival[other], rival_name[other] = _raised(rival[other], rival_name[other], more, new)
        return
    for other in range(len(label)):
        moved = link(stacked, node, other)
        its, bound, name = label[other], rival[other], rival_name[other]
        less, more = number(left[other] - moved), number(joined[other] + moved)
        left[other], joined[other] = less, more
        bound, name = _raised(bound, name, none if its == old else less, old)
        rival[other], rival_name[other] = _raised(bound, name, none if its == new else more, new)


@compiled_inline
def _raised(bound: Any, name: np.int32, pull: Any, its_name: np.int32) -> tuple[Any, np.int32]:
    """A node's bound and the name that goes with it, given a community's new pull."""
    name = np.int32(_UNKNOWN) if pull == bound else name
    return max(bound, pull), its_name if pull > bound else name


@compiled_inline
def _dissolve(level: Level, community: int) -> None:
    level.alive[0] -= 1
    living = level.living
    for index in range(level.alive[0]):
        this, following = living[index], living[index + 1]
        living[index] = this if this < community else following
