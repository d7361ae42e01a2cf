"""Compiled passes over a matrix's tiles, of shape (tiles, columns, TILE)."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from evoroc.runtime.compiled import frugal_kernel, intrinsic, keep_small

TILE = 64  # as in gap_kernel.py; a cached kernel would not notice a change there
LANES = 16  # partial sums of each column
PREFETCH = 4096  # bytes; a processor's own prefetching stops at the end of each page
WORD = ir.IntType(32)


class _Pass:
    """LLVM code for a pass over the tiles, with an array by column and one by row."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        tiles, by_column, by_row = (
            context.make_array(kind)(context, builder, own)
            for kind, own in zip(signature.args, arguments, strict=True)
        )
        self._builder, self.by_column = builder, by_column.data
        self.vector = ir.VectorType(tiles.data.type.pointee, TILE)
        self._cells, self.by_row = (
            builder.bitcast(own.data, self.vector.as_pointer()) for own in (tiles, by_row)
        )
        self.tiles, self.columns, _ = cgutils.unpack_tuple(builder, tiles.shape)

    def column(self, tile: Any, place: Any) -> Any:
        """Its values. Meanwhile, what will be read soon is fetched."""
        builder, pointer = self._builder, ir.FloatType().as_pointer()
        signature = ir.FunctionType(ir.VoidType(), [pointer, WORD, WORD, WORD])
        prefetch = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        start = builder.gep(self._cells, [builder.add(builder.mul(tile, self.columns), place)])
        for offset in range(PREFETCH, PREFETCH + 4 * TILE, 64):
            line = cgutils.pointer_add(builder, start, offset, pointer)
            builder.call(prefetch, [line, WORD(0), WORD(3), WORD(1)])
        return builder.load(start, align=4)


@intrinsic
def _score_tiles(_: Any, tiles: Any, weights: Any, scores: Any) -> Any:
    """scores[t] = weights @ tiles[t]. Numba's own loop would not keep the sums in registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        own = _Pass(context, builder, signature, arguments)
        with cgutils.for_range(builder, own.tiles) as tile:
            total = cgutils.alloca_once_value(builder, own.vector(None))
            with cgutils.for_range(builder, own.columns) as loop:
                weight = builder.load(builder.gep(own.by_column, [loop.index]))
                spread = builder.insert_element(own.vector(None), weight, WORD(0))
                spread = builder.shuffle_vector(spread, spread, ir.VectorType(WORD, TILE)(None))
                product = builder.fmul(spread, own.column(tile.index, loop.index))
                builder.store(builder.fadd(builder.load(total), product), total)
            builder.store(builder.load(total), builder.gep(own.by_row, [tile.index]), align=4)

    return types.void(tiles, weights, scores), generate


@intrinsic
def _sum_tiles(_: Any, tiles: Any, sums: Any, amounts: Any) -> Any:
    """sums[column] += tiles[t, column] * amounts[t], folded into LANES."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        own = _Pass(context, builder, signature, arguments)
        part = ir.VectorType(own.vector.element, LANES)
        sums = builder.bitcast(own.by_column, part.as_pointer())
        with cgutils.for_range(builder, own.tiles) as tile:
            factors = builder.load(builder.gep(own.by_row, [tile.index]), align=4)
            with cgutils.for_range(builder, own.columns) as loop:
                products = builder.fmul(own.column(tile.index, loop.index), factors)
                place = builder.gep(sums, [loop.index])
                total = builder.load(place, align=4)
                for first in range(0, TILE, LANES):
                    lanes = ir.VectorType(WORD, LANES)(list(range(first, first + LANES)))
                    total = builder.fadd(total, builder.shuffle_vector(products, products, lanes))
                builder.store(total, place, align=4)

    return types.void(tiles, sums, amounts), generate


@frugal_kernel
def score_numbers(tiles: np.ndarray, weights: np.ndarray, scores: np.ndarray) -> None:
    """Fill `scores`, (tiles, TILE)."""
    keep_small()
    _score_tiles(tiles, weights, scores)


@frugal_kernel
def sum_numbers(tiles: np.ndarray, amounts: np.ndarray, sums: np.ndarray) -> None:
    """Add to `sums`, (columns, LANES). `amounts` is (tiles, TILE)."""
    keep_small()
    _sum_tiles(tiles, sums, amounts)


@frugal_kernel
def score_codes(codes: np.ndarray, by_code: np.ndarray, scores: np.ndarray) -> None:
    tiles, columns, _ = codes.shape
    for tile in range(tiles):
        for column in range(columns):
            for row in range(TILE):
                scores[tile, row] += by_code[codes[tile, column, row]]


@frugal_kernel
def sum_codes(codes: np.ndarray, amounts: np.ndarray, by_code: np.ndarray) -> None:
    tiles, columns, _ = codes.shape
    for tile in range(tiles):
        for row in range(TILE):  # across columns, so that no sum waits for the one before
            for column in range(columns):
                by_code[codes[tile, column, row]] += amounts[tile, row]


@frugal_kernel
def take_rows(tiles: np.ndarray, rows: np.ndarray, taken: np.ndarray) -> None:
    """`rows` is (tiles of `taken`, TILE), unsigned."""
    size, (_, columns, _) = np.uint64(TILE), tiles.shape
    for tile in range(len(taken)):
        for column in range(columns):
            for place in range(TILE):
                row = rows[tile, place]
                taken[tile, column, place] = tiles[row // size, column, row % size]
