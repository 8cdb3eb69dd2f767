from collections import Counter

import numpy as np
import pytest

from gpuhic.communities.distinct import distinct_communities


@pytest.mark.parametrize("seed", range(20))
def test_each_set_of_bins_is_listed_once_with_its_runs(seed):
    rng = np.random.default_rng(seed)
    runs, bins = rng.integers(1, 30), rng.integers(1, 9)
    # Some bins are doubled, and some runs leave a number unused.
    labels = rng.integers(4, size=(runs, bins), dtype=np.uint16)[:, rng.integers(bins, size=12)]
    sets = [frozenset(np.flatnonzero(run == c)) for run in labels for c in range(run.max() + 1)]

    found, layout = distinct_communities(labels)

    blocks = np.split(found.blocks, found.block_start[1:-1])
    listed = [frozenset(np.flatnonzero(np.isin(layout.block, some))) for some in blocks]
    assert [listed[number] for number in layout.community] == sets
    assert list(zip(listed, found.repeats, strict=True)) == [(s, Counter(sets)[s]) for s in listed]
    assert len(listed) == len(set(sets))
    assert found.size.tolist() == list(map(len, listed))
    for block, holders in enumerate(np.split(found.holders, found.holder_start[1:-1])):
        assert holders.tolist() == [number for number, some in enumerate(blocks) if block in some]
