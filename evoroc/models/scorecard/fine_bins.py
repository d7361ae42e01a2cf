"""Fine classing: each column in many small bins, which a scorecard merges into a few."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from evoroc.errors import InputError
from evoroc.models.columns import common_categories, known_numbers, refuse_no_columns
from evoroc.models.questions.bins import FEW_MISSING
from evoroc.models.questions.steering import Steering
from evoroc.models.scorecard.bins import Binned, Groups, Ranges, holding
from evoroc.tables.round_cuts import date_cuts, number_cuts
from evoroc.tables.schema import Column
from evoroc.tables.special import code_columns
from evoroc.tables.table import Categories, Table
from evoroc.tables.words import MISSING_KEY
from evoroc.tables.written import SECONDS_A_DAY, written
from evoroc.wording import listed, option, percent, quoted

FINE_CUTS, TAILS = 31, (0.005, 0.01)
MOST_CATEGORIES = 100
MOST_CODES = 20  # of one column, with a bin each


@dataclass(frozen=True)
class FineColumn:
    """Its first bins may be merged. Those after them, of gaps and codes, stay apart."""

    binned: Binned
    mergeable: int
    shares: np.ndarray  # of the training rows in each bin, by weight
    sign: int  # of its monotone constraint
    required: bool

    @property
    def apart(self) -> int:
        return len(self.shares) - self.mergeable

    @property
    def is_category(self) -> bool:
        return isinstance(self.binned, Groups)

    def variance(self, amounts: np.ndarray) -> float:
        """Over the rows, of an amount for each bin."""
        return float(self.shares @ (amounts - self.shares @ amounts) ** 2)

    def open_cuts(self, min_bin: float, order: np.ndarray | None = None) -> np.ndarray:
        """Whether a cut after each of its bins, in this order, leaves enough rows on both sides."""
        shares = self.shares[: self.mergeable]
        if order is not None:
            shares = shares[order]
        elif self.is_category:
            shares = np.sort(shares)
        below = shares.cumsum()
        return np.asarray(np.minimum(below, below[-1] - below)[:-1] >= min_bin)

    def parts_rows(self, min_bin: float) -> bool:
        if self.apart:
            return bool(self.shares[: self.mergeable].sum() >= min_bin)
        return bool(self.open_cuts(min_bin).any())


@dataclass(frozen=True)
class FineBins:
    """The columns that a scorecard could use, and each row's bin of each."""

    columns: tuple[FineColumn, ...]
    codes: np.ndarray  # uint8, (columns, rows)
    max_cuts: int
    min_bin: float

    @classmethod
    def of(
        cls,
        table: Table,
        weight: np.ndarray | None,
        described: Mapping[str, Column],
        steering: Steering,
        max_cuts: int,
        min_bin: float,
    ) -> Self:
        """The outcomes play no part."""
        least = max(min_bin * (1 - 1e-9), 1e-12)  # no bin is empty, and rounding rules none out
        columns, codes = list[FineColumn](), np.empty((len(table.values), len(table)), np.uint8)
        coded, varying = code_columns(described.values()), list[str]()
        for name in (name for name in table.values if name not in coded):
            column = described.get(name) or Column(name, "number")
            binned, mergeable = _finest(table, column, steering.cuts.get(name))
            codes[len(columns)] = binned.bins(table)
            rows = np.bincount(codes[len(columns)], weight, binned.size)
            required = name in steering.required
            fine = FineColumn(binned, mergeable, rows / rows.sum(), column.sign, required)
            varying += [name] * bool(np.count_nonzero(rows) > 1)
            if fine.parts_rows(least):
                columns += [fine] * (required or fine.apart <= max_cuts)
            elif required or name in steering.cuts:
                raise _too_small(name, "cuts" if name in steering.cuts else "require", min_bin)
        refuse_no_columns(varying)
        _check_room(columns, max_cuts, min_bin)
        return cls(tuple(columns), codes[: len(columns)], max_cuts, least)

    @cached_property
    def first(self) -> np.ndarray:
        """Where each column's bins begin among those of all columns, and where they end."""
        return np.cumsum([0, *(len(column.shares) for column in self.columns)])

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, codes=self.codes.take(rows, axis=1))

    def by_column(self, amounts: np.ndarray) -> list[np.ndarray]:
        """From an amount for each bin of each column."""
        return [amounts[begin:end] for begin, end in pairwise(self.first.tolist())]

    def totals(self, amounts: np.ndarray) -> np.ndarray:
        """For each row, the sum of its bins' amounts."""
        totals = np.zeros(self.codes.shape[1])
        for column in np.flatnonzero(np.logical_or.reduceat(amounts, self.first[:-1])):
            totals += amounts[self.first[column] :].take(self.codes[column])
        return totals


def closed_cuts(
    table: Table, weight: np.ndarray | None, column: Column, cuts: np.ndarray, min_bin: float
) -> Iterator[str]:
    """A warning, if `min_bin` keeps a scorecard from using all of a person's cuts."""
    rows = np.bincount(
        np.searchsorted([*cuts, np.inf], table.numbers(column.name)), weight, len(cuts) + 2
    )
    small = rows[:-1] < min_bin * (1 - 1e-9) * rows.sum()
    if beside := cuts[small[:-1] | small[1:]].tolist():
        yield (
            f"A bin beside {listed([written(cut, column.kind == 'date') for cut in beside])} would "
            f"hold under {percent(min_bin)} of the rows, so the scorecard cannot use all the "
            f"{option('cuts')} of {quoted(column.name)}. Lower {option('min_bin')} to allow it."
        )


def rare_codes(table: Table, columns: Iterable[Column]) -> list[str]:
    """A warning, where a special code has too few rows for a bin of its own."""
    rare = [
        f"{key} in {quoted(column.name)}"
        for column in columns
        if column.special and column.codes_name in table.values
        for cells in [table.categories(column.codes_name)]
        for key, rows in zip(cells.keys[1:], np.bincount(cells.codes)[1:], strict=False)
        if 0 < rows < FEW_MISSING
    ]
    return [
        f"Under {FEW_MISSING} training rows have the code {listed(rare, 6)}. Such a code scores as "
        "a missing value, which may be in a safe bin: check the table, and edit it if need be."
    ] * bool(rare)


def _finest(table: Table, column: Column, cuts: np.ndarray | None) -> tuple[Binned, int]:
    """With the number of its bins that may be merged."""
    if isinstance(table.values[column.name], Categories):
        return _categories(column.name, table.categories(column.name))
    known, keys, rows = known_numbers(table, column.name), tuple[str, ...](), np.zeros(0, int)
    if cuts is None:
        is_date = column.kind == "date"
        cuts = _last_moments(known) if is_date else number_cuts(known, FINE_CUTS, TAILS)
    if column.special:
        cells = table.categories(column.codes_name)
        keys, rows = cells.keys[1:], np.bincount(cells.codes, minlength=len(cells.keys))[1:]
    apart = (rows >= FEW_MISSING) & ((-rows).argsort(kind="stable").argsort() < MOST_CODES)
    ranges = len(cuts) + 1
    missing = ranges + int(apart.sum())
    if len(known) and len(table) - len(known) - rows[apart].sum() < FEW_MISSING:
        missing = int(cuts.searchsorted(known[len(known) // 2]))
    key_bins = tuple(np.where(apart, ranges - 1 + apart.cumsum(), missing).tolist())
    return Ranges(
        column.name, missing, keys, key_bins, tuple(cuts.tolist()), holding(column)
    ), ranges


def _last_moments(known: np.ndarray) -> np.ndarray:
    """A bin includes its upper limit, so it ends on the day, or the second, before a round date."""
    step = 1 if (known % 1).any() else SECONDS_A_DAY
    seconds = np.rint(date_cuts(known, FINE_CUTS, TAILS) * SECONDS_A_DAY)
    return np.unique(seconds - step) / SECONDS_A_DAY


def _categories(name: str, cells: Categories) -> tuple[Groups, int]:
    """Bin 0 pools the rare and the unseen."""
    common = sorted(zip(*common_categories(cells, MOST_CATEGORIES)[:2], strict=True))
    names = {key: own for key, own in common if key != MISSING_KEY}
    bins = tuple(range(1, len(names) + 1))
    missing = len(names) + 1 if np.count_nonzero(cells.codes < 0) >= FEW_MISSING else 0
    return Groups(name, missing, tuple(names), bins, tuple(names.values()), 0), len(names) + 1


def _too_small(name: str, role: str, min_bin: float) -> InputError:
    return InputError(
        f"{option(role)} names {quoted(name)}, but no cut that it allows leaves "
        f"{percent(min_bin)} of the training rows on each side. Lower {option('min_bin')}, or "
        f"leave this {option(role)} out."
    )


def _check_room(columns: list[FineColumn], max_cuts: int, min_bin: float) -> None:
    if not columns:
        raise InputError(
            f"No column can be cut into bins of {percent(min_bin)} of the rows with "
            f"{option('max_cuts', max_cuts)}. Lower {option('min_bin')}, or allow more cuts."
        )
    if (needed := sum(max(1, own.apart) for own in columns if own.required)) > max_cuts:
        raise InputError(
            f"The columns in {option('require')} need {needed} cuts: one each, or one for each "
            f"bin of gaps or special codes. Raise {option('max_cuts')} from {max_cuts} to at "
            f"least {needed}, or require fewer."
        )
