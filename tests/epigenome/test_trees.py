import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score, silhouette_score

from gpuhic.epigenome.agreement import adjusted_rand_index
from gpuhic.epigenome.cuts import choose_cut, silhouettes
from gpuhic.epigenome.linkage import flat_clusters
from gpuhic.epigenome.trees import CUTS, complete_linkage


def random_distances(tracks, seed):
    return squareform(pdist(np.random.default_rng(seed).normal(size=(tracks, 6)), "correlation"))


@pytest.mark.parametrize("seed", range(4))
def test_order_and_clusters_equal_scipys_also_with_tied_distances(seed):
    distances = np.round(random_distances(40, seed), 1 + seed)
    linkage = hierarchy.linkage(squareform(distances), "complete")
    tree = complete_linkage(distances)
    assert tree.order.tolist() == hierarchy.leaves_list(linkage).tolist()
    for cut, count in zip(CUTS, tree.cluster_counts(CUTS), strict=True):
        expected = hierarchy.fcluster(linkage, cut, "distance")
        assert adjusted_rand_score(tree.clusters(cut), expected) == 1
        assert adjusted_rand_score(flat_clusters(distances, np.arange(40), cut), expected) == 1
        assert count == expected.max() == len(tree.bounds(cut)) - 1


@pytest.mark.parametrize("decimals", [0, 1, 2, 7])
def test_the_linkage_of_any_subset_is_scipys_to_the_last_tie(decimals):
    distances = np.round(random_distances(500, decimals), decimals).astype(np.float32)
    tracks = np.random.default_rng(0).permutation(500)[:400]
    expected = hierarchy.linkage(squareform(distances[np.ix_(tracks, tracks)]), "complete")
    np.testing.assert_array_equal(complete_linkage(distances, tracks).linkage, expected)


def test_the_fewest_tracks_are_left_out_to_complete_the_distances():
    distances = random_distances(7, 0)
    distances[1] = distances[:, 1] = np.nan
    distances[4, [0, 2]] = distances[[0, 2], 4] = np.nan
    assert complete_linkage(distances).clusters(2).tolist() == [1, 0, 1, 1, 0, 1, 1]


@pytest.mark.parametrize("seed", range(3))
def test_silhouettes_equal_scikit_learns(seed):
    distances, cuts = random_distances(50, seed), np.array([0.15, 0.3, 0.301, 0.9, 1.4])
    tree = complete_linkage(distances)
    expected = [silhouette_score(distances, tree.clusters(c), metric="precomputed") for c in cuts]
    np.testing.assert_allclose(silhouettes(tree, distances, cuts), expected)


def nested(*levels):
    """24 tracks, at the given distance within each run of the given length."""
    distances = np.ones((24, 24))
    for length, distance in levels:
        group = np.arange(24) // length
        distances[group[:, None] == group] = distance
    np.fill_diagonal(distances, 0)
    return complete_linkage(distances), distances


@pytest.mark.parametrize("within", [0.02, 0.3, 0.85])
def test_the_default_cut_finds_planted_groups_however_tight(within):
    tree, distances = nested((6, within))
    assert np.diff(tree.bounds(choose_cut([(tree, distances)], 4))).tolist() == [6] * 4


def test_the_default_cut_looks_past_pairs_of_replicates():
    tree, distances = nested((6, 0.6), (2, 0.01))
    assert 0.6 < choose_cut([(tree, distances)], 4) < 1
    assert choose_cut([(tree, distances)], 2) < 0.6


@pytest.mark.parametrize("kinds", [1, 2, 5, 30, 1_000])
def test_the_rand_index_equals_scikit_learns_over_the_tracks_in_both(kinds):
    rng = np.random.default_rng(kinds)
    first = rng.integers(1, kinds + 1, 30)
    second = np.where(rng.random(30) < 0.3, rng.integers(1, kinds + 1, 30), first)
    first[:2] = second[2:5] = 0
    expected = adjusted_rand_score(first[5:], second[5:])
    assert adjusted_rand_index(first, second) == pytest.approx(expected)
