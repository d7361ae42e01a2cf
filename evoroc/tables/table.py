"""Typed rows, as every later step sees them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from evoroc.tables.schema import Column, Schema


@dataclass(frozen=True)
class Categories:
    """A text column. A code indexes `keys` and `names`; -1 is missing."""

    codes: np.ndarray
    keys: tuple[str, ...]  # free of case and stray spaces: what two files are matched on
    names: tuple[str, ...]  # as the user wrote them: what reports show


@dataclass(frozen=True)
class Table:
    """Feature columns by their stored names. Ignored columns are absent."""

    values: Mapping[str, np.ndarray | Categories]
    size: int
    selection: np.ndarray | None = None

    def __len__(self) -> int:
        return self.size

    def take(self, rows: np.ndarray) -> "Table":
        """These row numbers, without a copy of the cells."""
        chosen = rows if self.selection is None else self.selection[rows]
        return Table(self.values, len(rows), chosen)

    def part(self, rows: np.ndarray | slice) -> "Table":
        """As `take`, but also by a mask or a slice."""
        return self.take(np.arange(self.size)[rows])

    def numbers(self, name: str) -> np.ndarray:
        """float64, NaN where missing. Dates are days since 1970."""
        column = self.values[name]
        assert isinstance(column, np.ndarray)
        return self._selected(column).astype(np.float64, copy=False)

    def categories(self, name: str) -> Categories:
        column = self.values[name]
        assert isinstance(column, Categories)
        return replace(column, codes=self._selected(column.codes))

    def column(self, name: str) -> np.ndarray | Categories:
        is_text = isinstance(self.values[name], Categories)
        return self.categories(name) if is_text else self.numbers(name)

    def _selected(self, column: np.ndarray) -> np.ndarray:
        return column if self.selection is None else column[self.selection]


@dataclass(frozen=True)
class RoleColumn:
    """A column that an option names, read for that purpose."""

    column: Column  # how it was read
    values: np.ndarray | Categories  # float64 with NaN, unless it holds text
    places: np.ndarray  # for messages: of each row that has a gap, its number in its file
    unit: str  # of the places: "line" or "row"


@dataclass(frozen=True)
class Examples:
    """A table with its outcomes, and what its reader has to tell the user."""

    table: Table
    positive: np.ndarray  # bool, one a row
    schema: Schema
    source: str  # for messages and titles: a file's name, or "X"
    synthetic: bool = False
    times: np.ndarray | None = None  # sortable numbers, none missing
    groups: np.ndarray | None = None  # whole numbers from 0
    notes: tuple[str, ...] = ()  # guesses and other things done as a matter of course
    warnings: tuple[str, ...] = ()
    ids: np.ndarray | None = None  # uint64 hashes, alike in every file; 0 where a row has none
    by_role: Mapping[str, RoleColumn] = field(default_factory=dict)
    by: tuple[RoleColumn, ...] = ()
    protected: tuple[RoleColumn, ...] = ()
    weight: np.ndarray | None = None  # as in a Sample
    value: np.ndarray | None = None
    counted_by: Mapping[str, str] = field(default_factory=dict)  # the column of each of those two
    labelled: bool = True  # or else no row has an outcome yet, and `positive` is all false
    all_rows: "Examples | None" = None  # for periods, where only some rows have outcomes yet
