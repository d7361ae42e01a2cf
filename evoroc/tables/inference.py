"""Decides what kind of column some cells make. Only training does this."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from evoroc.tables.cells import Cells
from evoroc.tables.limits import MOST_CATEGORIES
from evoroc.tables.readings import Readings, read_texts, read_truth
from evoroc.tables.schema import Column
from evoroc.tables.words import are_truth_values, category_key, is_missing

_STRAY_SHARE = 0.05  # of the filled cells may be any words
_FEW_WORDS = 3  # placeholders such as "unknown", which may fill more cells than that:
_PLACEHOLDER_SHARE = 0.25  # this share,
_MANY_NUMBERS = 20  # or any share beside this many distinct values
_COMMON = 5  # rows
_FEWEST_RUNNING_ROWS = 20
_TRUTH_SPELLINGS = 100


@dataclass(frozen=True)
class Guess:
    column: Column
    readings: Readings | None = None


def guess_column(name: str, cells: Cells) -> Guess:
    if not cells.ready_count and all(map(is_missing, cells.texts)):
        return Guess(Column(name, "ignored", reason="empty"))
    if _spells_truth(cells):
        return Guess(Column(name, "number"), read_texts(cells, "number", read_truth))
    kinds: tuple[Literal["number", "date"], ...] = ("number", "date")
    for kind in kinds:
        if readings := _read_if_mostly(kind, cells):
            return Guess(Column(name, kind), readings)
    if _all_differ(cells):
        return Guess(Column(name, "ignored", reason="id"))
    if len(cells.texts) > MOST_CATEGORIES:
        return Guess(Column(name, "ignored", reason="too many values"))
    return Guess(Column(name, "category"))


def _spells_truth(cells: Cells) -> bool:
    if not 0 < len(cells.texts) <= _TRUTH_SPELLINGS:
        return False
    keys = {key for key in map(category_key, cells.texts) if key is not None}
    return are_truth_values(keys) and (cells.numbers is None or is_zero_or_one(cells.numbers))


def is_zero_or_one(numbers: np.ndarray) -> bool:
    return all(
        ((part == 0) | (part == 1) | (part != part)).all() for part in (numbers[:100], numbers)
    )


def _read_if_mostly(kind: str, cells: Cells) -> Readings | None:
    def hopeless(distinct: int, rows: int) -> bool:
        return distinct > _FEW_WORDS and rows > _STRAY_SHARE * cells.size

    readings = read_texts(cells, kind, hopeless=hopeless)
    if readings is None:
        return None
    readable = ~np.isnan(readings.values).all(axis=1)
    ready = cells.ready_count
    good = cells.counts[readable].sum() + (ready if kind == "number" else 0)
    bad = cells.counts[readings.words].sum() + (0 if kind == "number" else ready)
    # Such as ">4" or "3+": the open end of a short scale, which is no missing value.
    common = cells.texts_where(readings.words & (cells.counts >= _COMMON))
    open_ended = kind == "number" and any(map(str.isdigit, "".join(common)))
    if bad <= _STRAY_SHARE * (good + bad) and not open_ended:
        return readings
    if not good or (readings.words.sum() > _FEW_WORDS and bad > _STRAY_SHARE * (good + bad)):
        return None
    values = readings.by_text(None)
    if kind == "number" and cells.numbers is not None:
        values = np.concatenate([values, cells.numbers])
    varied = len(np.unique(values[~np.isnan(values)])) >= _MANY_NUMBERS
    placeholders = not open_ended and bad <= _PLACEHOLDER_SHARE * (good + bad)
    return readings if varied or placeholders else None


def _all_differ(cells: Cells) -> bool:
    repeated = cells.texts_where(cells.counts > 1)
    if not all(map(is_missing, repeated)):
        return False
    if cells.numbers is not None and not _distinct(cells.numbers[~np.isnan(cells.numbers)]):
        return False
    return 2 * (len(cells.texts) - len(repeated) + cells.ready_count) > cells.size


def _distinct(numbers: np.ndarray) -> bool:
    ordered = np.sort(numbers)
    # Past 2^53 a float cannot tell neighbouring ids apart.
    return bool(((ordered[1:] != ordered[:-1]) | (ordered[1:] >= 2**53)).all())


def are_serial_numbers(numbers: np.ndarray) -> bool:
    """Whole numbers, another in every row."""
    return all(
        (part == np.floor(part)).all() and _distinct(part) for part in (numbers[:1000], numbers)
    )


def is_running_number(numbers: np.ndarray) -> bool:
    """Serial numbers with few gaps, in any order."""
    return (
        len(numbers) >= _FEWEST_RUNNING_ROWS
        and are_serial_numbers(numbers)
        and float(numbers.max()) - float(numbers.min()) < 2 * len(numbers)
    )
