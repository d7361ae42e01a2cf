"""Tables that arrive as batches of Polars columns, and how those become cells."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from evoroc.errors import InputError
from evoroc.tables.cells import Block, Cells, RawTable, narrowed
from evoroc.tables.limits import LONGEST_CELL, MOST_CELLS, check_cell_length, check_cells
from evoroc.tables.names import name_columns

_FEW_TEXTS = 50  # fewer than this are parsed sooner in Python than by a dozen calls to Polars
_BARE_NUMBER = r"^[-+]?[0-9]+(?:[.,][0-9]+)?$"
_EITHER_MARK = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"


@dataclass(frozen=True)
class Rows:
    """A batch of rows, with columns by name."""

    columns: dict[str, pl.Series]
    places: np.ndarray


class BatchedTable(RawTable):
    float_marks: frozenset[str] = frozenset()  # what a float column says of the file's decimals
    empty_rows = 0  # left out from among the data, so far

    @abstractmethod
    def batches(self, names: Sequence[str], as_text: Collection[str]) -> Iterator[Rows]:
        """These columns, a bounded number of rows at a time."""

    def gather(self, names: Sequence[str], as_text: Collection[str]) -> Block:
        return self.to_block(self.batches(names, as_text), names, as_text)

    def to_block(
        self, batches: Iterable[Rows], names: Sequence[str], as_text: Collection[str]
    ) -> Block:
        builders = {name: _CellsBuilder(name in as_text, self.float_marks) for name in names}
        places = [np.empty(0, np.int64)]
        size = 0
        for rows in batches:
            size += len(rows.places)
            check_cells(self.name, size * len(names), MOST_CELLS)
            places.append(rows.places)
            for name, builder in builders.items():
                builder.add(self.flat_column(rows, name, name in as_text))
        cells = {name: builders.pop(name).finish() for name in list(builders)}
        return Block(cells, np.concatenate(places))

    def flat_column(self, rows: Rows, name: str, as_text: bool) -> pl.Series:
        """The column as integers, floats or text."""
        column = rows.columns[name]
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object):
            raise InputError(
                f"{self.name}: column '{name}' holds {column.dtype} values, not numbers, dates "
                "or text. Leave it out with --drop."
            )
        if column.dtype == pl.Duration:
            column = column.dt.total_microseconds() / 86_400e6
        if not as_text and (column.dtype.is_integer() or column.dtype.is_float()):
            return column
        column = column.cast(pl.String)
        if (column.str.len_bytes() > LONGEST_CELL).any():
            lengths = column.str.len_chars()
            row = lengths.arg_max() or 0
            check_cell_length(f"{self.name}, {self.unit} {rows.places[row]}", name, lengths[row])
        return column


def _encode(column: pl.Series) -> tuple[pl.Series, np.ndarray]:
    """The distinct texts of a column with no nulls, and each row's index into them."""
    distinct = column.unique(maintain_order=True)
    codes = np.arange(len(distinct), dtype=np.int32)
    if len(distinct) == len(column):
        return distinct, codes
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


class _CellsBuilder:
    """One column's cells, batch by batch, in little more memory than the result takes."""

    def __init__(self, as_text: bool, float_marks: frozenset[str]) -> None:
        self._as_text, self._float_marks = as_text, float_marks
        self._size = 0
        self._numbers = np.empty(0, np.float32)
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
            self._numbers = self._numbers.astype(numbers.dtype, copy=False)
        self._grow(self._size + len(numbers))
        self._numbers[self._size :] = numbers

    def _grow(self, size: int) -> None:
        # In place: joining a list of pieces at the end would need the memory twice.
        known = len(self._numbers)
        self._numbers.resize(size, refcheck=False)
        self._numbers[known : self._size] = np.nan

    def finish(self) -> Cells:
        numbers = None
        if len(self._numbers):
            self._grow(self._size)
            numbers = self._numbers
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


class PolarsTable(BatchedTable):
    """A Polars frame in memory."""

    def __init__(self, name: str, frame: pl.DataFrame, header: Sequence[str]) -> None:
        super().__init__(name)
        self._frame = frame
        name_columns(self, header)

    def batches(self, names: Sequence[str], as_text: Collection[str]) -> Iterator[Rows]:
        columns = {name: self._frame.to_series(self.columns[name]) for name in names}
        yield Rows(columns, np.arange(self._frame.height))
