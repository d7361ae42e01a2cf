"""The questions that may be asked: each column in a few bins, of which a question takes a set."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from evoroc.errors import InputError
from evoroc.models.columns import common_categories, known_numbers, refuse_no_columns
from evoroc.models.questions.model import Cut, IsMissing, OneOf, Question
from evoroc.models.questions.steering import Steering
from evoroc.tables.round_cuts import date_cuts, number_cuts
from evoroc.tables.schema import Column
from evoroc.tables.table import Categories, Table
from evoroc.tables.words import MISSING_KEY
from evoroc.wording import option, quoted

MOST_BINS = 63  # so that a set of them is one positive int64
FEW_MISSING = 10  # fewer missing values than this are taken for typical ones
SHORT_LIST = 4  # categories


@dataclass(frozen=True)
class Ranges:
    """A number or a date. Bin 0 is the missing values, and bins 1 onward are the ranges."""

    column: Column
    cuts: np.ndarray
    if_missing: int  # the bin of a missing value: 0, or the median's

    @property
    def size(self) -> int:
        return len(self.cuts) + 2

    @property
    def pooled(self) -> bool:
        return self.if_missing == 0

    def codes(self, table: Table) -> np.ndarray:
        numbers = table.numbers(self.column.name)
        ranges = self.cuts.searchsorted(numbers, "right" if self.column.kind == "date" else "left")
        return np.where(np.isnan(numbers), self.if_missing, 1 + ranges)

    def question(self, bins: set[int], points: int) -> tuple[Question, int]:
        """Turned so that yes earns points, unless it only asks for a missing value."""
        if len(bins) == self.size - 1:
            return IsMissing(self.column.name), -points
        yes = bins if points > 0 else set(range(self.size)) - bins
        cut = float(self.cuts[(max(bins) + 1 if 1 in bins else min(bins)) - 2])
        if self.column.kind == "date":
            comparison, holds = "<" if 1 in yes else ">=", "date"
        else:
            comparison = "<=" if 1 in yes else ">"
            holds = "truth" if self.column.unit == "truth" and cut == 0 else "number"
        asked = Cut(self.column.name, comparison, cut, self.if_missing in yes, holds)  # type: ignore[arg-type]
        return asked, abs(points)


@dataclass(frozen=True)
class Kinds:
    """A category. Bin 0 pools the rare and the unseen, and the common ones follow."""

    column: Column
    keys: tuple[str, ...]
    names: tuple[str, ...]
    pooled: bool

    @property
    def size(self) -> int:
        return len(self.keys) + 1

    def codes(self, table: Table) -> np.ndarray:
        cells = table.categories(self.column.name)
        bin_of = {key: place for place, key in enumerate(self.keys, start=1)}
        return np.array([bin_of.get(key, 0) for key in (*cells.keys, MISSING_KEY)])[cells.codes]

    def question(self, bins: set[int], points: int) -> tuple[Question, int]:
        """Turned so that yes earns points, unless that makes a long list."""
        others = set(range(1, self.size)) - bins
        earning, losing = (bins, others) if points > 0 else (others, bins)
        if not self.pooled:
            short = len(earning) <= max(SHORT_LIST, len(losing))
            bins, points = (earning, abs(points)) if short else (losing, -abs(points))
        listed = sorted((self.keys[b - 1], self.names[b - 1]) for b in bins)
        listed.sort(key=lambda pair: pair[0] == MISSING_KEY)
        names = ("missing" if key == MISSING_KEY else name for key, name in listed)
        return OneOf(self.column.name, tuple(key for key, _ in listed), tuple(names)), points


@dataclass(frozen=True)
class Bins:
    """The columns that part the rows, and each row's bin of each."""

    columns: tuple[Ranges | Kinds, ...]
    codes: np.ndarray  # uint8, (columns, rows)
    required: tuple[int, ...] = ()  # the columns that a model must ask about

    @classmethod
    def of(
        cls,
        table: Table,
        described: Mapping[str, Column],
        steering: Steering | None = None,
        most_cuts: int = MOST_BINS - 2,
    ) -> Self:
        """The outcomes play no part. `most_cuts` is for a number that has no cuts given."""
        steering = steering or Steering()
        columns: list[Ranges | Kinds] = []
        codes = np.empty((len(table.values), len(table)), np.uint8)
        for name in table.values:
            column = described.get(name) or Column(name, "number")
            binned = _binned(table, column, steering.cuts.get(name), most_cuts)
            codes[len(columns)] = binned.codes(table)
            if np.ptp(codes[len(columns)]):
                columns.append(binned)
        refuse_no_columns(columns)
        names = [binned.column.name for binned in columns]
        if flat := [name for name in steering.required if name not in names]:
            raise InputError(
                f"{option('require')} names {quoted(flat[0])}, which parts no training rows: it is "
                "constant, or holds only rare values. Require another column."
            )
        return cls(
            tuple(columns), codes[: len(columns)], tuple(map(names.index, steering.required))
        )

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.array([column.size for column in self.columns])

    @cached_property
    def unordered(self) -> np.ndarray:
        return np.array([isinstance(column, Kinds) for column in self.columns])

    @cached_property
    def closed(self) -> np.ndarray:
        """The columns whose bin 0 is empty."""
        return np.array([not column.pooled for column in self.columns])

    @cached_property
    def signs(self) -> np.ndarray | None:
        signs = np.array([binned.column.sign for binned in self.columns])
        return signs if signs.any() else None

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, codes=self.codes.take(rows, axis=1))


def _binned(table: Table, column: Column, cuts: np.ndarray | None, most: int) -> Ranges | Kinds:
    if isinstance(table.values[column.name], Categories):
        cells = table.categories(column.name)
        return Kinds(column, *common_categories(cells, MOST_BINS - 1))
    known = known_numbers(table, column.name)
    if cuts is None:
        cuts = (date_cuts if column.kind == "date" else number_cuts)(known, most)
    if len(table) - len(known) >= min(FEW_MISSING, len(table) / 2):
        return Ranges(column, cuts, 0)
    median = Table({column.name: known[len(known) // 2 :][:1]}, 1)
    return Ranges(column, cuts, int(Ranges(column, cuts, 0).codes(median)[0]))
