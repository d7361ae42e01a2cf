"""Compiled passes over a matrix's tiles, of shape (tiles, columns, TILE)."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from evoroc.runtime.compiled import frugal_kernel

TILE = 64  # as in gap_kernel.py; a cached kernel would not notice a change there
LANES = 16  # partial sums of each column
PREFETCH = 4096  # bytes; a processor's own prefetching stops at the end of each page
WORD = ir.IntType(32)


class _Pass:
    """LLVM code for a pass over one tile, with an array by column and one by row."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        tile, by_column, by_row = (
            context.make_array(kind)(context, builder, own)
            for kind, own in zip(signature.args, arguments, strict=True)
        )
        self._builder, self.by_column = builder, by_column.data
        self.vector = ir.VectorType(tile.data.type.pointee, TILE)
        self._cells, self.by_row = (
            builder.bitcast(own.data, self.vector.as_pointer()) for own in (tile, by_row)
        )
        self.columns = builder.extract_value(tile.shape, 0)

    def column(self, place: Any) -> Any:
        """Its values. Meanwhile, what will be read soon is fetched."""
        builder, pointer = self._builder, ir.FloatType().as_pointer()
        signature = ir.FunctionType(ir.VoidType(), [pointer, WORD, WORD, WORD])
        prefetch = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        start = builder.gep(self._cells, [place])
        for offset in range(PREFETCH, PREFETCH + 4 * TILE, 64):
            line = cgutils.pointer_add(builder, start, offset, pointer)
            builder.call(prefetch, [line, WORD(0), WORD(3), WORD(1)])
        return builder.load(start, align=4)


@intrinsic
def _score_tile(_: Any, tile: Any, weights: Any, scores: Any) -> Any:
    """scores = weights @ tile. Numba's own loop would not keep the sums in registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        own = _Pass(context, builder, signature, arguments)
        total = cgutils.alloca_once_value(builder, own.vector(None))
        with cgutils.for_range(builder, own.columns) as loop:
            weight = builder.load(builder.gep(own.by_column, [loop.index]))
            spread = builder.insert_element(own.vector(None), weight, WORD(0))
            spread = builder.shuffle_vector(spread, spread, ir.VectorType(WORD, TILE)(None))
            product = builder.fmul(spread, own.column(loop.index))
            builder.store(builder.fadd(builder.load(total), product), total)
        builder.store(builder.load(total), own.by_row, align=4)

    return types.void(tile, weights, scores), generate


@intrinsic
def _sum_tile(_: Any, tile: Any, sums: Any, amounts: Any) -> Any:
    """sums[column] += tile[column] * amounts, folded into LANES."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        own = _Pass(context, builder, signature, arguments)
        factors, part = builder.load(own.by_row, align=4), ir.VectorType(own.vector.element, LANES)
        with cgutils.for_range(builder, own.columns) as loop:
            products = builder.fmul(own.column(loop.index), factors)
            place = builder.gep(builder.bitcast(own.by_column, part.as_pointer()), [loop.index])
            total = builder.load(place, align=4)
            for first in range(0, TILE, LANES):
                lanes = ir.VectorType(WORD, LANES)(list(range(first, first + LANES)))
                total = builder.fadd(total, builder.shuffle_vector(products, products, lanes))
            builder.store(total, place, align=4)

    return types.void(tile, sums, amounts), generate


@frugal_kernel
def score_numbers(tiles: np.ndarray, weights: np.ndarray, scores: np.ndarray) -> None:
    """Fill `scores`, (tiles, TILE)."""
    for tile in range(len(tiles)):
        _score_tile(tiles[tile], weights, scores[tile])  # type: ignore[call-arg]


@frugal_kernel
def sum_numbers(tiles: np.ndarray, amounts: np.ndarray, sums: np.ndarray) -> None:
    """Add to `sums`, (columns, LANES). `amounts` is (tiles, TILE)."""
    for tile in range(len(tiles)):
        _sum_tile(tiles[tile], sums, amounts[tile])  # type: ignore[call-arg]


@frugal_kernel
def score_codes(codes: np.ndarray, by_code: np.ndarray, scores: np.ndarray) -> None:
    for tile in range(len(codes)):
        for column in range(codes.shape[1]):
            for row in range(TILE):
                scores[tile, row] += by_code[codes[tile, column, row]]


@frugal_kernel
def sum_codes(codes: np.ndarray, amounts: np.ndarray, by_code: np.ndarray) -> None:
    for tile in range(len(codes)):
        for row in range(TILE):  # across columns, so that no sum waits for the one before
            for column in range(codes.shape[1]):
                by_code[codes[tile, column, row]] += amounts[tile, row]


@frugal_kernel
def take_rows(tiles: np.ndarray, rows: np.ndarray, taken: np.ndarray) -> None:
    """`rows` is (tiles of `taken`, TILE), unsigned."""
    size = np.uint64(TILE)
    for tile in range(len(taken)):
        for column in range(tiles.shape[1]):
            for place in range(TILE):
                row = rows[tile, place]
                taken[tile, column, place] = tiles[row // size, column, row % size]
