"""What a column's texts can mean, before the file's decimal mark or date order is known."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import nan

import numpy as np

from evoroc.tables.options import DATE_ORDERS, DECIMAL_MARKS
from evoroc.tables.parsing.cells import Cells
from evoroc.tables.parsing.dates import read_date, read_iso_dates
from evoroc.tables.parsing.numbers import read_number
from evoroc.tables.words import TRUTH, category_key, is_missing

Parser = Callable[[str], tuple[float, float]]

_GLANCE = 10
CONVENTIONS = {"number": DECIMAL_MARKS, "date": DATE_ORDERS}
PARSERS: dict[str, Parser] = {"number": read_number, "date": read_date}


def read_truth(text: str) -> tuple[float, float]:
    truth = TRUTH.get(category_key(text) or "")
    return read_number(text) if truth is None else (float(truth), float(truth))


@dataclass(frozen=True)
class Readings:
    cells: Cells
    kind: str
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
        return {c for c, seen in zip(CONVENTIONS[self.kind], alone, strict=True) if seen} | (
            set(self.cells.marks) if self.kind == "number" else set()
        )

    def by_text(self, convention: str | None) -> np.ndarray:
        """Each text's value. The convention decides only the ambiguous ones."""
        second = convention == CONVENTIONS[self.kind][1]
        preferred, other = self.values[:, int(second)], self.values[:, int(not second)]
        return np.where(np.isnan(preferred), other, preferred)


def read_texts(
    cells: Cells,
    kind: str,
    parser: Parser | None = None,
    hopeless: Callable[[int, int], bool] = lambda distinct, rows: False,
) -> Readings | None:
    """Parse each distinct text; None as soon as the words met so far are `hopeless`."""
    parser = parser or PARSERS[kind]
    values = np.full((len(cells.texts), 2), nan)
    words = np.zeros(len(cells.texts), bool)
    distinct = rows = 0
    if kind == "date" and not np.isnan(read_iso_dates(cells.texts[:_GLANCE])).all():
        values[:] = read_iso_dates(cells.texts)[:, None]
    for index in map(int, np.flatnonzero(np.isnan(values[:, 0]))):
        text = cells.texts[index]
        first, second = parser(text)
        if first == first or second == second:
            values[index] = first, second
        elif not is_missing(text):
            words[index] = True
            distinct, rows = distinct + 1, rows + int(cells.counts[index])
            if hopeless(distinct, rows):
                return None
    return Readings(cells, kind, values, words)
