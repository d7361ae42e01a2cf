"""Gathers one column's batches from Polars into cells."""

import numpy as np
import polars as pl

from evoroc.tables.parsing.cells import Cells, narrowed

_FEW_TEXTS = 50  # fewer than this are parsed sooner in Python than by a dozen calls to Polars
_BARE_NUMBER = r"^[-+]?[0-9]+(?:[.,][0-9]+)?$"
_EITHER_MARK = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"


def _encode(column: pl.Series) -> tuple[pl.Series, np.ndarray]:
    """The distinct texts of a column with no nulls, and each row's index into them."""
    distinct = column.unique(maintain_order=True)
    codes = np.arange(len(distinct), dtype=np.int32)
    if len(distinct) == len(column):
        return distinct, codes
    if len(distinct) <= _FEW_TEXTS:  # an Enum is quicker to apply, but slow to build
        return distinct, column.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.int32)
    return distinct, column.replace_strict(distinct, pl.Series(codes)).to_numpy()


def _bare_numbers(texts: pl.Series) -> tuple[np.ndarray, set[str]]:
    """The value of each undressed number whose meaning is clear, and the marks they use.

    A shortcut that agrees with `read_number`, for columns with too many values for Python.
    """
    bare = texts.str.contains(_BARE_NUMBER).to_numpy()
    if not bare.any():
        return np.full(len(texts), np.nan), set()
    unclear = texts.str.contains(_EITHER_MARK).to_numpy()
    has = {
        "point": texts.str.contains(".", literal=True).to_numpy(),
        "comma": texts.str.contains(",", literal=True).to_numpy(),
    }
    marks = {mark for mark in has if (bare & ~unclear & has[mark]).any()}
    settled = len(marks) == 1 and not any(has[mark].any() for mark in has.keys() - marks)
    values = texts.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).to_numpy()
    return np.where(bare if settled else bare & ~unclear, values, np.nan), marks


class CellsBuilder:
    """One column's cells, batch by batch, in little more memory than the result takes."""

    def __init__(self, as_text: bool, float_marks: frozenset[str], room: int) -> None:
        self._as_text, self._float_marks = as_text, float_marks
        self._size = 0
        self._room = room
        self._numbers = np.empty(0, np.float32)
        self._written = 0
        self._marks: set[str] = set()
        self._texts: list[tuple[pl.Series, np.ndarray, np.ndarray]] = []  # distinct, rows, codes

    def add(self, column: pl.Series) -> None:
        if column.dtype == pl.String:
            self._add_texts(column)
        else:
            self._add_numbers(column.cast(pl.Float64).to_numpy())
            if column.dtype.is_float():
                self._marks |= self._float_marks
        self._size += len(column)

    def _add_texts(self, column: pl.Series) -> None:
        rows = np.flatnonzero(column.is_not_null().to_numpy()).astype(np.int32)
        distinct, codes = _encode(column.drop_nulls())
        if not self._as_text and len(distinct) > _FEW_TEXTS:
            values, marks = _bare_numbers(distinct)
            if not (wordy := np.isnan(values)).all():
                numbers = np.full(len(column), np.nan)
                numbers[rows] = values[codes]
                self._add_numbers(numbers)
                self._marks |= marks
                left = wordy[codes]
                renumbered = np.cumsum(wordy, dtype=np.int32) - 1
                distinct, rows, codes = distinct.filter(wordy), rows[left], renumbered[codes[left]]
        if len(rows):
            self._texts.append((distinct, rows + self._size, codes))

    def _add_numbers(self, numbers: np.ndarray) -> None:
        if self._numbers.dtype == np.float32:
            numbers = narrowed(numbers)
        end = self._size + len(numbers)
        # Room that is never written takes no memory, while a list of pieces would need it twice.
        if end > len(self._numbers):
            self._room = max(self._room, 2 * end if self._written else end)
        if end > len(self._numbers) or numbers.dtype != self._numbers.dtype:
            old, self._numbers = self._numbers, np.empty(self._room, numbers.dtype)
            self._numbers[: self._written] = old[: self._written]
        self._numbers[self._written : self._size] = np.nan
        self._numbers[self._size : end] = numbers
        self._written = end

    def finish(self) -> Cells:
        numbers = None
        if self._written:
            numbers = self._numbers
            numbers.resize(self._size, refcheck=False)
            numbers[self._written :] = np.nan
        marks = frozenset(self._marks)
        if not self._texts:
            return Cells(self._size, numbers, marks=marks)
        distincts, rows, codes = zip(*self._texts, strict=True)
        texts, merged = _encode(pl.concat(distincts))
        starts = np.cumsum([0, *map(len, distincts[:-1])])
        recoded = [merged[start + batch] for start, batch in zip(starts, codes, strict=True)]
        return Cells(
            self._size,
            numbers,
            texts.to_list(),
            np.concatenate(rows),
            np.concatenate(recoded),
            marks,
        )
