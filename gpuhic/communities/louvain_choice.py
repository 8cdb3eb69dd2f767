"""What every sweep shares: its random order, and each move rule's choice among the pulls."""

from typing import Any

import numpy as np

from gpuhic.backends.jit import compiled, compiled_in_place, compiled_inline

BEST, RANDOM, WEIGHTED = range(3)
_NO_PULL = np.int32(np.iinfo(np.int32).min)
_HALF = np.uint64(32)
_RAFFLE_STRIDE = 32


@compiled_in_place
def draw(key: np.uint64, counter: Any) -> np.uint64:
    """SplitMix64. A draw depends on its key and counter alone, so any device gets the same."""
    bits = key + np.uint64(counter + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@compiled_in_place
def shuffle(order: np.ndarray, key: np.uint64) -> None:
    for position in range(len(order)):
        other = ((draw(key, position) >> _HALF) * np.uint64(position + 1)) >> _HALF
        order[position] = order[other]
        order[other] = position


@compiled
def close_gaps(label: np.ndarray) -> int:
    """Number the communities from 0, in their present order, and say how many they are."""
    number = np.zeros(len(label), np.int32)
    for node in range(len(label)):
        number[label[node]] = 1
    count = 0
    for name in range(len(label)):
        number[name], count = count, count + number[name]
    for node in range(len(label)):
        label[node] = number[label[node]]
    return count


@compiled_inline
def link(stacked: np.ndarray, node: Any, other: Any) -> Any:
    """An entry of the matrix, from its stacked rows."""
    row = np.uint64(node)
    return stacked.dtype.type(stacked[row + np.uint64(1), other] - stacked[row, other])


@compiled_in_place
def needs_link(own: Any, strongest: Any, rule: int) -> bool:
    """A node joins only a community in which some member attracts it.

    A positive pull implies such a link, so only a repelled node can be short of one.
    """
    return bool(own < 0 and (rule != BEST or strongest <= 0))


@compiled_in_place
def mark_linked(stacked: np.ndarray, node: Any, label: np.ndarray, linked: np.ndarray) -> None:
    """Mark the communities that hold a positive link. The last mark stands for no community."""
    nowhere = np.int32(len(linked) - 1)
    for community in range(len(linked)):
        linked[community] = False
    for other in range(len(label)):
        community = label[other]
        linked[np.uint32(community if link(stacked, node, other) > 0 else nowhere)] = True


@compiled_inline
def pick(
    stacked: np.ndarray,
    node: Any,
    label: np.ndarray,
    pulls: np.ndarray,
    linked: np.ndarray,
    rule: int,
    luck: np.uint64,
) -> int:
    """The community that a bin should be in, given every one's pull. An empty one's is 0."""
    home = label[node]
    own, strongest = pulls[np.uint32(home)], largest(pulls, _NO_PULL)
    if strongest > own and needs_link(own, strongest, rule):
        mark_linked(stacked, node, label, linked)
        for community in range(len(pulls)):
            pull = pulls[community]
            pulls[community] = pull if linked[community] else _NO_PULL
        strongest = largest(pulls, _NO_PULL)
    return choose(pulls, own, strongest, rule, luck) if strongest > own else home


@compiled_in_place
def choose(pulls: np.ndarray, own: Any, strongest: Any, rule: int, luck: np.uint64) -> int:
    """The index of the pull to follow, given that the strongest is above the node's own."""
    if rule == BEST:
        return _first(pulls, strongest)
    ticket = np.int64(luck % np.uint64(_tickets(pulls, own, rule)))
    start = 0
    for stride in (_RAFFLE_STRIDE, 1):
        while True:
            held = _tickets(pulls[start : start + stride], own, rule)
            if ticket < held:
                break
            ticket -= held
            start += stride
    return start


@compiled_in_place
def largest(values: np.ndarray, at_least: Any) -> Any:
    found = at_least
    for index in range(len(values)):
        found = max(found, values[index])
    return found


@compiled_in_place
def _first(values: np.ndarray, wanted: Any) -> int:
    # With no early exit the loop is vectorised, which is faster.
    first = absent = np.int32(len(values))
    for index in range(absent):
        first = min(first, np.int32(index) if values[index] == wanted else absent)
    return int(first)


@compiled_in_place
def _tickets(pulls: np.ndarray, own: Any, rule: int) -> np.int64:
    """Each community that gains holds one ticket, or as many as it gains."""
    # The gains may overflow 32 bits in all, but the pulls on one node do not.
    gaining, total = np.int32(0), pulls.dtype.type(0)
    for index in range(len(pulls)):
        pull = pulls[index]
        gaining = np.int32(gaining + (pull > own))
        total = pulls.dtype.type(total + (pull if pull > own else pulls.dtype.type(0)))
    return np.int64(gaining) if rule == RANDOM else np.int64(total) - np.int64(own) * gaining
