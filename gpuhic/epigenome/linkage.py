"""Complete linkage by chains of nearest neighbours (Müllner 2011), equal to SciPy's, ties included.

SciPy's walks down the columns of a float64 copy. This one reads and writes only along rows: a row
learns of the joins that it has missed when it is next needed.
"""

import numpy as np

from gpuhic.backends.jit import compiled_in_place
from gpuhic.epigenome.squares import submatrix

_STRETCH = 128


def link(distances: np.ndarray, tracks: np.ndarray) -> np.ndarray:
    """SciPy's linkage matrix for these tracks of a square matrix. No distance may be missing."""
    count = len(tracks)
    if count < 2:
        return np.empty((0, 4))
    pairs, heights = _joins(distances, tracks)
    order = np.argsort(heights, kind="stable")
    linkage = np.empty((count - 1, 4))
    linkage[:, 2] = heights[order]
    _name_nodes(pairs[order], np.arange(count), np.ones(count), linkage)
    return linkage


def flat_clusters(distances: np.ndarray, tracks: np.ndarray, cut: float) -> np.ndarray:
    """The clusters of that tree at `cut`, each numbered as one of its tracks is, from 1."""
    pairs, heights = _joins(distances, tracks)
    clusters = np.arange(1, len(tracks) + 1)
    _pass_down(pairs[heights <= cut], clusters)
    return clusters


def _joins(distances: np.ndarray, tracks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that are joined and their heights, in the order in which they are found."""
    working, joins = submatrix(distances, tracks), max(0, len(tracks) - 1)
    np.fill_diagonal(working, np.inf)
    pairs, heights = np.empty((joins, 2), np.uint32), np.empty(joins)
    _join_all(working, pairs, heights, *np.zeros((3, len(tracks)), np.int64))
    return pairs, heights


@compiled_in_place
def _pass_down(pairs: np.ndarray, clusters: np.ndarray) -> None:
    for join in range(len(pairs) - 1, -1, -1):
        clusters[pairs[join, 0]] = clusters[pairs[join, 1]]


@compiled_in_place
def _join_all(
    distances: np.ndarray,
    pairs: np.ndarray,
    heights: np.ndarray,
    chain: np.ndarray,
    joins_known: np.ndarray,
    is_gone: np.ndarray,
) -> None:
    """Of each pair that is joined, the second row goes on to stand for both."""
    length = first = 0
    for join in range(len(pairs)):
        while is_gone[first]:
            first += 1
        if length == 0:
            chain[0], length = first, 1
        while True:
            last = chain[length - 1]
            _catch_up(distances[last], pairs, joins_known[last], join)
            joins_known[last] = join
            nearest = _nearest(distances[last], chain[length - 2] if length > 1 else last)
            if length > 1 and nearest == chain[length - 2]:
                break
            chain[length], length = nearest, length + 1
        _catch_up(distances[nearest], pairs, joins_known[nearest], join)
        gone, kept = min(last, nearest), max(last, nearest)
        pairs[join, 0], pairs[join, 1], heights[join] = gone, kept, distances[gone, kept]
        ours, theirs = distances[kept], distances[gone]
        for other in range(len(ours)):
            ours[other] = max(ours[other], theirs[other])
        is_gone[gone], joins_known[kept], length = 1, join + 1, length - 2


@compiled_in_place
def _catch_up(row: np.ndarray, pairs: np.ndarray, known: int, joins: int) -> None:
    for join in range(np.uint64(known), np.uint64(joins)):
        gone, kept = pairs[join, 0], pairs[join, 1]
        row[kept], row[gone] = max(row[kept], row[gone]), np.inf


@compiled_in_place
def _nearest(row: np.ndarray, best: int) -> int:
    """The first of the smallest, or `best` if none is smaller."""
    least = row[best]
    for start in range(0, len(row), _STRETCH):
        # Asking if any is smaller takes vector instructions, which finding the smallest does not.
        stretch, any_smaller = row[start : start + _STRETCH], False
        for place in range(len(stretch)):
            any_smaller |= stretch[place] < least
        if any_smaller:
            for place in range(len(stretch)):
                if stretch[place] < least:
                    best, least = start + place, stretch[place]
    return best


@compiled_in_place
def _name_nodes(
    pairs: np.ndarray, nodes: np.ndarray, sizes: np.ndarray, linkage: np.ndarray
) -> None:
    """From the rows that were joined to the nodes that they stood for then."""
    for join in range(len(pairs)):
        gone, kept = pairs[join, 0], pairs[join, 1]
        sizes[kept] += sizes[gone]
        linkage[join, 0] = min(nodes[gone], nodes[kept])
        linkage[join, 1] = max(nodes[gone], nodes[kept])
        linkage[join, 3], nodes[kept] = sizes[kept], len(nodes) + join
