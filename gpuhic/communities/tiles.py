"""Tiles of 8 x 8 int32 for compiled code, as Numba's vectoriser cannot turn one over.

A tile is a tuple of LLVM's vectors, which it fits to any processor. No bounds are checked, and the
entries of a matrix's row must be next to each other.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

SIDE = 8
_intrinsic: Any = intrinsic  # Its annotation does not know that callers leave out `typing`.
_VECTOR = ir.VectorType(ir.IntType(32), SIDE)
# Three rounds interleave single entries, pairs and halves. For each: how far apart its two rows
# are, and the entries of both that go into the first result and into the second.
_ROUNDS = (
    (1, (0, 8, 2, 10, 4, 12, 6, 14), (1, 9, 3, 11, 5, 13, 7, 15)),
    (2, (0, 1, 8, 9, 4, 5, 12, 13), (2, 3, 10, 11, 6, 7, 14, 15)),
    (4, (0, 1, 2, 3, 8, 9, 10, 11), (4, 5, 6, 7, 12, 13, 14, 15)),
)


class _Line(types.Type):
    """One row of a tile."""


@register_model(_Line)
class _LineModel(models.PrimitiveModel):
    def __init__(self, manager: Any, line: _Line) -> None:
        super().__init__(manager, line, _VECTOR)


_TILE = types.UniTuple(_Line("line"), SIDE)


def _addresses(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """Where a tile's lines are, from a call that starts with a matrix, its rows and a column."""
    matrix_type, rows_type, column_type = signature.args[:3]
    matrix = context.make_array(matrix_type)(context, builder, arguments[0])
    column = context.cast(builder, arguments[2], column_type, types.intp)
    addresses = []
    for row in cgutils.unpack_tuple(builder, arguments[1]):
        index = [context.cast(builder, row, rows_type.dtype, types.intp), column]
        entry = cgutils.get_item_pointer(context, builder, matrix_type, matrix, index)
        addresses.append(builder.bitcast(entry, _VECTOR.as_pointer()))
    return addresses


@_intrinsic
def load(typing: Any, matrix: Any, rows: Any, column: Any) -> Any:
    """The tile that starts at `column` in each of a tuple of rows."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        addresses = _addresses(context, builder, signature, arguments)
        return context.make_tuple(builder, _TILE, [builder.load(a, align=4) for a in addresses])

    return _TILE(matrix, rows, column), emit


@_intrinsic
def store(typing: Any, matrix: Any, rows: Any, column: Any, tile: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        addresses = _addresses(context, builder, signature, arguments)
        for at, line in zip(addresses, cgutils.unpack_tuple(builder, arguments[3]), strict=True):
            builder.store(line, at, align=4)

    return types.void(matrix, rows, column, tile), emit


@_intrinsic
def add_to(typing: Any, matrix: Any, rows: Any, column: Any, tile: Any) -> Any:
    """Add a tile to those rows. A row that is named twice gets both lines."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        addresses = _addresses(context, builder, signature, arguments)
        for at, line in zip(addresses, cgutils.unpack_tuple(builder, arguments[3]), strict=True):
            builder.store(builder.add(builder.load(at, align=4), line), at, align=4)

    return types.void(matrix, rows, column, tile), emit


@_intrinsic
def minus(typing: Any, first: Any, second: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lines = (cgutils.unpack_tuple(builder, tile) for tile in arguments)
        return context.make_tuple(builder, _TILE, list(map(builder.sub, *lines)))

    return _TILE(first, second), emit


@_intrinsic
def transposed(typing: Any, tile: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lines = cgutils.unpack_tuple(builder, arguments[0])
        for apart, *picks in _ROUNDS:
            for first in (line for line in range(SIDE) if not line & apart):
                pair = lines[first], lines[first + apart]
                lines[first], lines[first + apart] = (
                    builder.shuffle_vector(*pair, ir.Constant(_VECTOR, pick)) for pick in picks
                )
        return context.make_tuple(builder, _TILE, lines)

    return _TILE(tile), emit
