"""What a column's texts can mean, before the file's decimal mark or date order is known."""

import re
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress, filterfalse
from math import inf, nan

import numpy as np

from evoroc.settings import DATE_ORDERS, DECIMAL_MARKS
from evoroc.tables.parsing.cells import Cells
from evoroc.tables.parsing.dates import read_date, read_iso_dates, years_of
from evoroc.tables.parsing.numbers import currencies_in, read_amount, read_number
from evoroc.tables.schema import Column
from evoroc.tables.words import TRUTH, category_key, is_missing

_GLANCE = 10
CONVENTIONS = {"number": DECIMAL_MARKS, "date": DATE_ORDERS}
_BARE_NUMBER = r" *[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)? *"
_TRUTH_WORD = rf" *(?i:{'|'.join(TRUTH)}|true|false) *"
_ISO_TIME = r"[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:\d\d)?"
_PLAIN = {
    "number": re.compile(_BARE_NUMBER, re.ASCII),
    "truth": re.compile(f"{_BARE_NUMBER}|{_TRUTH_WORD}", re.ASCII),
    "date": re.compile(rf"\d{{4}}-\d\d-\d\d(?:{_ISO_TIME})?", re.ASCII),
}


@dataclass(frozen=True)
class Readings:
    cells: Cells
    column: Column  # by whose rules they were read
    values: np.ndarray  # (texts, 2): under each of the kind's two conventions, NaN if unreadable
    words: np.ndarray  # by text: neither readable nor missing

    @cached_property
    def ambiguous(self) -> np.ndarray:
        """By text: readable both ways, with different results."""
        first, second = self.values[:, 0], self.values[:, 1]
        return (first != second) & ~np.isnan(self.values).any(axis=1)

    @cached_property
    def shown(self) -> set[str]:
        """The conventions that some cell can only be read by."""
        readable = ~np.isnan(self.values)
        alone = (readable & ~readable[:, ::-1]).any(axis=0)
        return set(compress(CONVENTIONS[self.column.kind], alone)) | self.cells.marks

    @cached_property
    def percent(self) -> np.ndarray:
        """By text: a number with a percent sign."""
        return np.array(["%" in text for text in self.cells.texts], bool) & ~self.words

    @property
    def percent_rows(self) -> np.ndarray:
        shown = self.cells.signs_are("%")
        return shown | self.cells.spread(self.percent, False) if self.percent.any() else shown

    @cached_property
    def currencies(self) -> list[str]:
        if self.column.kind != "number":
            return []
        signs = [] if self.cells.signs is None else np.unique(self.cells.signs).tolist()
        return currencies_in(" ".join([*signs, *self.cells.texts_where(~self.words)]))

    def short_years(self, since: int = 0) -> np.ndarray:
        """By text: a date with a two-digit year, read as this year or later."""
        years = years_of(self.by_text(None))
        short = years >= since
        pairs = zip(years[short].astype(int).tolist(), self.cells.texts_where(short), strict=True)
        short[short.copy()] = [str(year) not in text for year, text in pairs]
        return short

    def formatted(self) -> str | None:
        """A text that has a value, and is neither a bare number nor an ISO date."""
        plain = _PLAIN["truth" if self.column.unit == "truth" else self.column.kind]
        read = compress(self.cells.texts, np.isfinite(self.values).any(axis=1).tolist())
        return min(filterfalse(plain.fullmatch, read), default=None)

    def by_text(self, convention: str | None) -> np.ndarray:
        """Each text's value. The convention decides only the ambiguous ones."""
        second = convention == CONVENTIONS[self.column.kind][1]
        preferred, other = self.values[:, int(second)], self.values[:, int(not second)]
        return np.where(np.isnan(preferred), other, preferred)


def read_texts(cells: Cells, column: Column, enough: tuple[float, float] = (inf, inf)) -> Readings:
    """Parse each distinct text, or stop after more than `enough` distinct words and their rows."""
    parse = partial(_read_cell, column)
    values = np.full((len(cells.texts), 2), nan)
    words = np.zeros(len(cells.texts), bool)
    distinct = rows = 0
    if column.kind == "date" and not np.isnan(read_iso_dates(cells.texts[:_GLANCE])).all():
        values[:] = read_iso_dates(cells.texts)[:, None]
    for index in map(int, np.flatnonzero(np.isnan(values[:, 0]))):
        text = cells.texts[index]
        first, second = parse(text)
        if first == first or second == second:
            values[index] = first, second
        elif not is_missing(text):
            words[index] = True
            distinct, rows = distinct + 1, rows + int(cells.counts[index])
            if distinct > enough[0] and rows > enough[1]:
                break
    return Readings(cells, column, values, words)


def _read_cell(column: Column, text: str) -> tuple[float, float]:
    if column.kind == "date":
        return read_date(text, column.first_year)
    if column.unit == "truth" and (truth := TRUTH.get(category_key(text) or "")) is not None:
        return float(truth), float(truth)
    return read_amount(text) if column.edition > 1 else read_number(text)
