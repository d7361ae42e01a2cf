"""Decides what kind of column some cells make. Only training does this."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evoroc.tables.limits import MOST_CATEGORIES
from evoroc.tables.parsing.cells import Cells
from evoroc.tables.parsing.readings import Readings, read_texts, read_truth
from evoroc.tables.schema import Column
from evoroc.tables.sources.names import is_id_name
from evoroc.tables.words import are_truth_values, category_key, fold, is_missing

_STRAY_SHARE = 0.05  # of the filled cells may be any words
_FEW_WORDS = 3  # placeholders such as "unknown", which may fill more cells than that:
_PLACEHOLDER_SHARE = 0.25  # this share,
_MANY_NUMBERS = 20  # or any share beside this many distinct values
_COMMON = 5  # rows
_FEWEST_RUNNING_ROWS = 20
_FRACTION = re.compile(r"\s*-?\d*[.,]\d*[1-9]\d*\s*")
_TRUTH_SPELLINGS = 100
_FEW_TEXTS = 1000


@dataclass(frozen=True)
class Guess:
    column: Column
    readings: Readings | None = None


def guess_column(name: str, cells: Cells) -> Guess:
    if is_id_name(name) and _mostly_differ(cells):
        return Guess(Column(name, "ignored", reason="id"))
    return guess_values(name, cells)


def guess_values(name: str, cells: Cells) -> Guess:
    """By the cells alone, whatever the name suggests."""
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


def _distinct_count(cells: Cells) -> int:
    if cells.numbers is None or not cells.ready_count:
        return len(cells.texts)
    ordered = np.sort(cells.numbers)[: cells.ready_count]
    # Past 2^53 a float cannot tell neighbouring ids apart.
    steps = (ordered[1:] != ordered[:-1]) | (ordered[1:] >= 2**53)
    return len(cells.texts) + 1 + int(steps.sum())


def _all_differ(cells: Cells) -> bool:
    repeated = cells.texts_where(cells.counts > 1)
    if not all(map(is_missing, repeated)):
        return False
    # In a short table, stray spaces and capitals alone can make every row differ.
    if len(cells.texts) <= _FEW_TEXTS:
        words = [fold(text) for text in cells.texts if not is_missing(text)]
        if len(set(words)) < len(words):
            return False
    filled = len(cells.texts) + cells.ready_count
    return _distinct_count(cells) == filled and 2 * (filled - len(repeated)) > cells.size


def _mostly_differ(cells: Cells) -> bool:
    """And not as measurements do, by their fractions."""
    fractions = sum(bool(_FRACTION.fullmatch(text)) for text in cells.texts[:_FEW_TEXTS])
    if cells.numbers is not None:
        fractions += int((cells.numbers > np.floor(cells.numbers)).sum())
    sampled = min(len(cells.texts), _FEW_TEXTS) + cells.ready_count
    return 2 * fractions <= sampled and 2 * _distinct_count(cells) > cells.size


def is_running_number(numbers: np.ndarray) -> bool:
    """Whole numbers with few gaps and no repeats, in any order."""
    return (
        len(numbers) >= _FEWEST_RUNNING_ROWS
        and all(
            (part == np.floor(part)).all() and (np.diff(np.sort(part)) > 0).all()
            for part in (numbers[:1000], numbers)
        )
        and float(numbers.max()) - float(numbers.min()) < 2 * len(numbers)
    )
