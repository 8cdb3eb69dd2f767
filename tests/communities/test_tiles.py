import numba
import numpy as np

from gpuhic.communities.tiles import add_to, load, minus, store, transposed


def test_tiles_move_and_add_as_numpy_does():
    @numba.njit
    def work(source, rows, copied, added):
        tile = transposed(minus(load(source, rows, 3), load(source, rows, 0)))
        store(copied, (0, 1, 2, 3, 4, 5, 6, 7), 1, tile)
        add_to(added, rows, 0, tile)

    source = np.random.default_rng(0).integers(-(2**31), 2**31, (10, 11), np.int32)
    rows = [9, 0, 4, 4, 1, 7, 4, 2]
    copied, added = np.zeros((8, 10), np.int32), np.ones((10, 8), np.int32)
    tile, sums = (source[rows, 3:] - source[rows, :8]).T, added.copy()
    np.add.at(sums, rows, tile)
    work(source, tuple(rows), copied, added)
    np.testing.assert_array_equal(copied, np.pad(tile, ((0, 0), (1, 1))))
    np.testing.assert_array_equal(added, sums)
