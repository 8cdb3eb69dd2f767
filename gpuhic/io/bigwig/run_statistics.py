"""Each bin's exact median, mean or maximum, from runs weighted by their length.

The value of rank r is the smallest that has at least r of the weight at or below it. For a median,
sixteen candidates are weighed at once, with no branch that depends on them. Numba does not
vectorise a loop this short, so it is written in LLVM's portable vector types.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from gpuhic.backends.jit import compiled_in_place

MEDIAN, MEAN, MAX = range(3)
STATISTICS = {"median": MEDIAN, "mean": MEAN, "max": MAX}
LANES = 16

_FLOATS, _INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)
# Comparing all pairs of a bin's runs beats selection up to about here.
_FEW_RUNS = 12 * LANES
_signed: Any = np.int64


@compiled_in_place
def fill_bins(
    ends: np.ndarray,
    values: np.ndarray,
    count: int,
    stretches: np.ndarray,
    waiting: int,
    bin_size: int,
    chrom_size: int,
    statistic: int,
    out: np.ndarray,
    weights: np.ndarray,
    spare: np.ndarray,
) -> tuple[int, int]:
    """Fill in the bins from `waiting` on that runs 1 to `count` cover whole.

    `out` holds the stretches' bins end to end, and starts as zeros. Returns the first bin that
    still waits, and the first run that it may need. `values` has room for LANES more than `count`;
    `weights` and `spare` are scratch of the same length.
    """
    reach, one = ends[count - 1], np.uint64(1)
    run = one  # Unsigned, which spares Numba's test for negative indices.
    dropped = stop = 0
    for stretch in range(len(stretches)):
        dropped += stretches[stretch, 0] - stop
        waiting, stop = max(waiting, stretches[stretch, 0]), stretches[stretch, 1]
        while waiting < stop:
            start, place = waiting * bin_size, np.uint64(waiting - dropped)
            end = min(start + bin_size, chrom_size)
            if start >= reach:
                return waiting, count
            while ends[run] <= start:
                run += one
            if end > reach:
                return waiting, _signed(run)
            if ends[run] >= end:
                # A gap in a sparse track covers many bins.
                bins = max(1, min(stop, ends[run] // bin_size) - waiting)
                if values[run] != 0:
                    for later in range(bins):
                        out[place + np.uint64(later)] = values[run]
                waiting += bins
                continue
            first, at = run, start
            while ends[run] < end:
                weights[run - first] = ends[run] - at
                at = ends[run]
                run += one
            weights[run - first] = end - at
            runs = _signed(run - first) + 1
            if statistic != MEDIAN:
                out[place] = _mean_or_max(values[first:], weights, runs, end - start, statistic)
            elif runs <= _FEW_RUNS:
                out[place] = _median_of_few(values, weights, _signed(first), runs, end - start)
            else:
                out[place] = _median_of_many(values[first:], weights, runs, end - start, spare)
            run, waiting = run + np.uint64(ends[run] == end), waiting + 1
    return waiting, count


@compiled_in_place
def _mean_or_max(
    values: np.ndarray, weights: np.ndarray, runs: int, bases: int, statistic: int
) -> float:
    total, most = 0.0, values[0]
    for i in range(runs):
        total += np.float64(values[i]) * weights[i]
        most = max(most, values[i])
    return total / bases if statistic == MEAN else most


@compiled_in_place
def _median_of_few(
    values: np.ndarray, weights: np.ndarray, first: int, runs: int, bases: int
) -> float:
    lower = upper = np.float32(np.inf)
    for tried in range(first, first + runs, LANES):
        low, high = _smallest_of_ranks(
            values, weights, first, runs, tried, (bases + 1) // 2, bases // 2 + 1
        )
        lower, upper = min(lower, low), min(upper, high)
    return (np.float64(lower) + upper) / 2


@compiled_in_place
def _median_of_many(
    values: np.ndarray, weights: np.ndarray, runs: int, bases: int, spare: np.ndarray
) -> float:
    """Quickselect, which narrows `weights` and a copy of the values in place."""
    for i in range(runs):
        spare[i] = values[i]
    rank, left, draw = (bases + 1) // 2, runs, 1
    while True:
        draw = draw * 48271 % 2147483647
        pivot = spare[draw % left]
        below = through = 0
        for i in range(left):
            below += weights[i] * (spare[i] < pivot)
            through += weights[i] * (spare[i] <= pivot)
        if below < rank <= through:
            break
        go_down, kept = rank <= below, np.uint64(0)
        for i in range(left):
            value = spare[i]
            spare[kept], weights[kept] = value, weights[i]
            kept += np.uint64(value < pivot if go_down else value > pivot)
        rank, left = rank if go_down else rank - through, _signed(kept)
    if bases % 2 or rank < through:
        return pivot
    upper = np.float32(np.inf)
    for i in range(runs):
        upper = min(upper, values[i] if values[i] > pivot else upper)
    return (np.float64(pivot) + upper) / 2


def _signature(
    typing: Any, values: Any, weights: Any, first: Any, count: Any, tried: Any, low: Any, high: Any
) -> Any:
    """For ranks `low` and `high`, the smallest of `values[tried:][:LANES]` that reaches each.

    The ranks are among `values[first:][:count]`, with `weights[:count]`. A candidate from outside
    them does no harm: none below the true answer reaches the rank. Infinity means that none did.
    """
    arguments = (values, weights, *[types.int64] * 3, types.int32, types.int32)
    return types.UniTuple(types.float32, 2)(*arguments), _generate


_smallest_of_ranks: Any = intrinsic(_signature)


def _generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    values, weights = (
        context.make_array(kind)(context, builder, array).data
        for kind, array in zip(signature.args[:2], arguments, strict=False)
    )
    first, count, tried, *ranks = arguments[2:]
    address = builder.bitcast(builder.gep(values, [tried]), _FLOATS.as_pointer())
    candidates = builder.load(address, align=4)
    at_or_below = cgutils.alloca_once_value(builder, _INTEGERS(None))
    with cgutils.for_range(builder, count) as loop:
        value = builder.load(builder.gep(values, [builder.add(first, loop.index)]))
        weight = builder.load(builder.gep(weights, [loop.index]))
        counts = builder.fcmp_ordered("<=", _spread(builder, value), candidates)
        added = builder.select(counts, _spread(builder, weight), _INTEGERS(None))
        builder.store(builder.add(builder.load(at_or_below), added), at_or_below)
    smallest = []
    for rank in ranks:
        reaches = builder.icmp_signed(">=", builder.load(at_or_below), _spread(builder, rank))
        infinity = _FLOATS([float("inf")] * LANES)
        smallest.append(_minimum(builder, builder.select(reaches, candidates, infinity)))
    return context.make_tuple(builder, signature.return_type, smallest)


def _spread(builder: Any, scalar: Any) -> Any:
    empty = ir.VectorType(scalar.type, LANES)(ir.Undefined)
    one_lane = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(one_lane, empty, _INTEGERS(None))


def _minimum(builder: Any, vector: Any) -> Any:
    kind = ir.FunctionType(ir.FloatType(), [_FLOATS])
    name = f"llvm.vector.reduce.fmin.v{LANES}f32"
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, [vector], fastmath=("nnan",))
