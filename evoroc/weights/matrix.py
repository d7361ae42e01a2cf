"""The one form of the training matrix, which the fits and the gap both read."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evoroc.weights import matrix_kernel as compiled
from evoroc.weights.matrix_kernel import LANES, TILE

CACHE_LINE = 64
PIECE = 32  # tiles whose features are written out at once


class Coded(NamedTuple):
    """Features that are each 1 for one code, less a centre. Code len(centres) is none of them."""

    codes: np.ndarray
    centres: np.ndarray


@dataclass(frozen=True)
class Layout:
    """Where each feature is held: among the columns of numbers, or as a slot that codes name."""

    places: np.ndarray  # of each feature, in the numbers followed by the slots
    sources: np.ndarray  # of each feature; those that share one are much alike
    centres: np.ndarray  # of each slot
    edges: np.ndarray  # the first slot of each column of codes, then the number of slots

    @cached_property
    def column_of_slot(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.edges) - 1), np.diff(self.edges))


@dataclass(frozen=True)
class Matrix:
    """Rows by features, in tiles of TILE rows. A category is one column of codes."""

    numbers: np.ndarray  # (tiles, columns, TILE); finite also past the last row
    codes: np.ndarray  # uint16, likewise
    rows: int
    layout: Layout

    @classmethod
    def of(cls, cells: "Matrix | np.ndarray", dtype: Any = None) -> "Matrix":
        if isinstance(cells, Matrix):
            return cells
        rows, width = cells.shape
        return cls.built(cells.T, rows, width, 0, range(width), dtype or cells.dtype)

    @classmethod
    def built(
        cls,
        parts: Iterable[np.ndarray | Coded],
        rows: int,
        plain: int,
        coded: int,
        sources: Sequence[int],
        dtype: Any = np.float32,
    ) -> "Matrix":
        """From `plain` features and `coded` categories, which come one at a time in any order."""
        tiles = math.ceil(rows / TILE)
        numbers = aligned((tiles, plain, TILE), dtype)
        codes = np.empty((tiles, coded, TILE), np.uint16)
        places, centres, edges, column = list[int](), list[float](), [0], 0
        for part in parts:
            if isinstance(part, Coded):
                codes[:, len(edges) - 1] = in_tiles(part.codes + edges[-1])
                places += range(plain + edges[-1], plain + edges[-1] + len(part.centres))
                centres += [*part.centres, 0]
                edges.append(len(centres))
            else:
                numbers[:, column] = in_tiles(part)
                places.append(column)
                column += 1
        return cls(numbers, codes, rows, Layout(*map(np.array, (places, sources, centres, edges))))

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrived, (self.numbers, self.codes, self.rows, self.layout)

    def __len__(self) -> int:
        return self.rows

    @property
    def features(self) -> int:
        return len(self.layout.places)

    @property
    def dtype(self) -> np.dtype:
        return self.numbers.dtype

    @property
    def plain(self) -> int:
        """The columns of numbers."""
        return int(self.numbers.shape[1])

    def arranged(self, weights: np.ndarray) -> np.ndarray:
        """Weights, on the last axis, as the kernels take them: by number, then by slot."""
        layout = self.layout
        if not len(layout.centres):
            return weights
        arranged = np.zeros((*weights.shape[:-1], self.plain + len(layout.centres)))
        arranged[..., layout.places] = weights
        slots = arranged[..., self.plain :]
        # Each row has one code of the first category, so its slots can carry all the centres.
        slots[..., : layout.edges[1]] -= (slots * layout.centres).sum(axis=-1, keepdims=True)
        return arranged

    def scores(self, weights: np.ndarray) -> np.ndarray:
        """matrix @ weights. Identical rows tie exactly."""
        cast = self.arranged(weights).astype(self.dtype)
        scores = np.empty((len(self.numbers), TILE), self.dtype)
        compiled.score_numbers(self.numbers, cast, scores)
        if self.codes.size:
            compiled.score_codes(self.codes, cast[self.plain :], scores)
        return scores.reshape(-1)[: self.rows]

    def exact_scores(self, weights: np.ndarray) -> np.ndarray:
        """As `scores`, but summed in float64."""
        arranged, scores = self.arranged(weights), np.zeros((len(self.numbers), TILE))
        for column in range(self.plain):
            scores += arranged[column : column + 1] * self.numbers[:, column]
        for column in range(self.codes.shape[1]):
            scores += arranged[self.plain :][self.codes[:, column]]
        return scores.reshape(-1)[: self.rows]

    def sums(self, amounts: np.ndarray) -> np.ndarray:
        """amounts @ matrix, in float64."""
        tiled, lanes = in_tiles(amounts, self.dtype), np.zeros((self.plain, LANES), self.dtype)
        compiled.sum_numbers(self.numbers, tiled, lanes)
        sums, layout = lanes.sum(axis=1, dtype=np.float64), self.layout
        if not self.codes.size:
            return sums
        slots = np.zeros(len(layout.centres))
        compiled.sum_codes(self.codes, tiled, slots)
        slots -= layout.centres * slots[: layout.edges[1]].sum()
        return np.concatenate([sums, slots])[layout.places]

    def take(self, rows: np.ndarray) -> "Matrix":
        tiled = in_tiles(rows, np.uint64)
        numbers = aligned((len(tiled), self.plain, TILE), self.dtype)
        codes = np.empty((len(tiled), *self.codes.shape[1:]), np.uint16)
        for source, taken in ((self.numbers, numbers), (self.codes, codes)):
            if taken.size:
                compiled.take_rows(source, tiled, taken)
        return replace(self, numbers=numbers, codes=codes, rows=len(rows))

    def reorder(self, order: np.ndarray) -> "Matrix":
        """As `take` of every row, but in place: a column at a time."""
        tiled = in_tiles(order)
        for tiles in (self.numbers, self.codes):
            for column in range(tiles.shape[1]):
                tiles[:, column] = tiles[:, column].flatten().take(tiled, mode="wrap")
        return self

    def beside(self, columns: np.ndarray) -> "Matrix":
        """With these further features, of shape (features, rows), which share one source."""
        layout, added = self.layout, len(columns)
        numbers = aligned((len(self.numbers), self.plain + added, TILE), self.dtype)
        np.concatenate([self.numbers, Matrix.of(columns.T).numbers], axis=1, out=numbers)
        places = layout.places + added * (layout.places >= self.plain)
        places = np.append(places, self.plain + np.arange(added))
        sources = np.append(layout.sources, [layout.sources.max() + 1] * added)
        return replace(
            self, numbers=numbers, layout=replace(layout, places=places, sources=sources)
        )

    def pieces(self) -> Iterator[tuple[slice, "Matrix"]]:
        """A few rows at a time, uncopied."""
        for start in range(0, len(self.numbers), PIECE):
            own, rows = slice(start, start + PIECE), slice(start * TILE, (start + PIECE) * TILE)
            count = min(rows.stop, self.rows) - rows.start
            yield rows, Matrix(self.numbers[own], self.codes[own], count, self.layout)

    def columns(self, features: np.ndarray | slice = slice(None)) -> np.ndarray:
        """These features written out, as a new array of shape (features, rows)."""
        layout, places = self.layout, self.layout.places[features]
        if not self.codes.size:
            columns = self.numbers.swapaxes(0, 1)[places]
            return columns.reshape(len(places), len(self.numbers) * TILE)[:, : self.rows]
        columns = np.empty((len(places), len(self.numbers), TILE), self.dtype)
        plain, slots = places < self.plain, places[places >= self.plain] - self.plain
        columns[plain] = self.numbers.swapaxes(0, 1)[places[plain]]
        codes = self.codes.swapaxes(0, 1)[layout.column_of_slot[slots]]
        one_hot = codes == slots.astype(np.uint16)[:, None, None]
        columns[~plain] = one_hot - layout.centres[slots, None, None].astype(self.dtype)
        return columns.reshape(len(places), len(self.numbers) * TILE)[:, : self.rows]


def _arrived(numbers: np.ndarray, codes: np.ndarray, rows: int, layout: Layout) -> Matrix:
    """From another process, whose arrays may be read-only or out of line."""
    own = aligned(numbers.shape, numbers.dtype)
    own[:] = numbers
    return Matrix(own, np.array(codes), rows, layout)


def in_tiles(by_row: np.ndarray, dtype: Any = None) -> np.ndarray:
    """(tiles, TILE), padded with zeros."""
    tiled = np.empty(len(by_row) + -len(by_row) % TILE, dtype or by_row.dtype)
    tiled[: len(by_row)], tiled[len(by_row) :] = by_row, 0
    return tiled.reshape(-1, TILE)


def aligned(shape: tuple[int, ...], dtype: Any = np.float32) -> np.ndarray:
    """Empty, and starting on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    spare = np.empty(size + CACHE_LINE, np.uint8)
    start = -spare.ctypes.data % CACHE_LINE
    return spare[start : start + size].view(dtype).reshape(shape)
