"""What a column's texts can mean, before the file's decimal mark or date order is known."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from math import inf, nan
from typing import Literal

import numpy as np

from evoroc.settings import DATE_ORDERS, DECIMAL_MARKS
from evoroc.tables.parsing.cells import Cells
from evoroc.tables.parsing.dates import read_date, read_iso_dates
from evoroc.tables.parsing.numbers import read_number
from evoroc.tables.words import TRUTH, category_key, is_missing

Kind = Literal["number", "date"]

_GLANCE = 10
CONVENTIONS = {"number": DECIMAL_MARKS, "date": DATE_ORDERS}


def _read_truth(text: str) -> tuple[float, float]:
    truth = TRUTH.get(category_key(text) or "")
    return read_number(text) if truth is None else (float(truth), float(truth))


@dataclass(frozen=True)
class Readings:
    cells: Cells
    kind: Kind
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
        return set(compress(CONVENTIONS[self.kind], alone)) | self.cells.marks

    @cached_property
    def percent(self) -> np.ndarray:
        """By text: a number with a percent sign."""
        return np.array(["%" in text for text in self.cells.texts], bool) & ~self.words

    def by_text(self, convention: str | None) -> np.ndarray:
        """Each text's value. The convention decides only the ambiguous ones."""
        second = convention == CONVENTIONS[self.kind][1]
        preferred, other = self.values[:, int(second)], self.values[:, int(not second)]
        return np.where(np.isnan(preferred), other, preferred)


def read_texts(
    cells: Cells, kind: Kind, truth: bool = False, enough: tuple[float, float] = (inf, inf)
) -> Readings:
    """Parse each distinct text, or stop after more than `enough` distinct words and their rows."""
    parse = _read_truth if truth else read_date if kind == "date" else read_number
    values = np.full((len(cells.texts), 2), nan)
    words = np.zeros(len(cells.texts), bool)
    distinct = rows = 0
    if kind == "date" and not np.isnan(read_iso_dates(cells.texts[:_GLANCE])).all():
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
    return Readings(cells, kind, values, words)
