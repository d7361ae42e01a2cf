"""One column of a scorecard, as it is stored: which values fall into which bin."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Literal, Self

import msgspec
import numpy as np
from msgspec.structs import replace

from evoroc.models.base import Line
from evoroc.models.columns import check_keys
from evoroc.tables.schema import Column
from evoroc.tables.table import Table
from evoroc.tables.words import MISSING_KEY
from evoroc.tables.written import category_text, either, written

ANY_OTHER = "any other"

Holds = Literal["number", "date", "truth"]


class _Binned(msgspec.Struct, frozen=True, tag_field="bins", forbid_unknown_fields=True):
    """Bins are numbered from 0."""

    column: str
    missing: int  # the bin of a missing value
    keys: tuple[str, ...]  # of categories, or of a number's special codes
    key_bins: tuple[int, ...]

    def _check(self, further: Sequence[int]) -> None:
        bins = {self.missing, *self.key_bins, *further}
        if not len(set(self.keys)) == len(self.keys) == len(self.key_bins):
            raise ValueError("each category or code needs one bin")
        if bins != set(range(len(bins))):
            raise ValueError("a column's bins are numbered from 0, and none is left out")

    def _by_key(self, table: Table, column: str, other: int) -> np.ndarray:
        cells, bin_of = table.categories(column), dict(zip(self.keys, self.key_bins, strict=True))
        bins = np.array([*(bin_of.get(key, other) for key in cells.keys), self.missing])
        return bins[cells.codes]

    def places_in(self, bin: int) -> list[int]:
        """Those of its keys."""
        return [place for place, own in enumerate(self.key_bins) if own == bin]

    def _merged(self, bin_of: Sequence[int], **changes: Any) -> Self:
        key_bins = tuple(bin_of[own] for own in self.key_bins)
        return replace(self, missing=bin_of[self.missing], key_bins=key_bins, **changes)


class Ranges(_Binned, frozen=True, tag="ranges"):
    """A number or a date. Its first bins are the ranges, each with low < x ≤ high.

    A missing value or a special code falls into one of those, or into a bin after them.
    """

    cuts: tuple[float, ...]
    holds: Holds = "number"  # dates are days since 1970

    def __post_init__(self) -> None:
        if any(low >= high for low, high in pairwise(self.cuts)):
            raise ValueError("a column's cuts must rise")
        self._check(range(len(self.cuts) + 1))

    @property
    def size(self) -> int:
        return 1 + max(len(self.cuts), self.missing, *self.key_bins)

    @property
    def codes_column(self) -> str:
        return Column(self.column, "number").codes_name

    def uses(self) -> list[tuple[str, bool]]:
        return [(self.column, False)] + [(self.codes_column, True)] * bool(self.keys)

    def bins(self, table: Table) -> np.ndarray:
        numbers = table.numbers(self.column)
        apart = self._by_key(table, self.codes_column, self.missing) if self.keys else self.missing
        return np.where(np.isnan(numbers), apart, np.searchsorted(self.cuts, numbers))

    def merged(self, bin_of: Sequence[int]) -> Self:
        """With each bin put into its entry of `bin_of`."""
        cuts = tuple(cut for b, cut in enumerate(self.cuts) if bin_of[b] != bin_of[b + 1])
        return self._merged(bin_of, cuts=cuts)

    def limits(self, bin: int) -> tuple[float | None, float | None]:
        edges = (None, *self.cuts, None)
        return (edges[bin], edges[bin + 1]) if bin <= len(self.cuts) else (None, None)

    def line(self, bin: int) -> Line:
        codes, limits = [self.keys[place] for place in self.places_in(bin)], self.limits(bin)
        parts = [self._range_text(*limits)] * (bin <= len(self.cuts))
        parts += [f"code {code}" for code in codes] + ["missing"] * (bin == self.missing)
        low, high = (
            written(own, True) if self.holds == "date" and own is not None else own
            for own in limits
        )
        return {
            "column": self.column,
            "bin": either(parts),
            "low": low,
            "high": high,
            "categories": codes,
            "missing": bin == self.missing,
            "other": not self.cuts and bin == 0,  # or it would look like no range at all
        }

    def _range_text(self, low: float | None, high: float | None) -> str:
        if self.holds == "truth" and self.cuts == (0,):
            return "no" if low is None else "yes"
        is_date = self.holds == "date"
        words = ("after", "up to") if is_date else (">", "≤")
        sides = zip(words, (low, high), strict=True)
        texts = [f"{word} {written(cut, is_date)}" for word, cut in sides if cut is not None]
        return " and ".join(texts) or f"any {'date' if is_date else 'amount'}"


class Groups(_Binned, frozen=True, tag="groups"):
    """A category, with its values in groups."""

    names: tuple[str, ...]
    other: int  # the bin of every value that is not listed

    def __post_init__(self) -> None:
        if self.keys or self.names:
            check_keys(self.keys, self.names)
        if MISSING_KEY in self.keys:
            raise ValueError("a missing value is not listed among the categories")
        self._check([self.other])

    @property
    def size(self) -> int:
        return 1 + max(self.other, self.missing, *self.key_bins)

    def uses(self) -> list[tuple[str, bool]]:
        return [(self.column, True)]

    def bins(self, table: Table) -> np.ndarray:
        return self._by_key(table, self.column, self.other)

    def merged(self, bin_of: Sequence[int]) -> Self:
        return self._merged(bin_of, other=bin_of[self.other])

    def line(self, bin: int) -> Line:
        places = self.places_in(bin)
        parts = [category_text(self.keys[place], self.names[place]) for place in places]
        parts += ["missing"] * (bin == self.missing) + [ANY_OTHER] * (bin == self.other)
        return {
            "column": self.column,
            "bin": either(parts),
            "low": None,
            "high": None,
            "categories": [self.names[place] for place in places],
            "missing": bin == self.missing,
            "other": bin == self.other,
        }


Binned = Ranges | Groups


def holding(column: Column) -> Holds:
    return "date" if column.kind == "date" else "truth" if column.unit == "truth" else "number"
