"""Decides what each column of a training table means, and how a new file's will be read."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from msgspec.structs import replace

from evoroc.tables.conversion import Converter
from evoroc.tables.limits import MOST_CATEGORIES
from evoroc.tables.parsing.cells import CellBlock, Cells, packed
from evoroc.tables.parsing.dates import FAR_YEAR, FIRST_YEAR, first_year_of
from evoroc.tables.parsing.gathering import as_texts
from evoroc.tables.parsing.numbers import CLOCK
from evoroc.tables.parsing.readings import Readings, read_texts
from evoroc.tables.schema import EDITION, Column
from evoroc.tables.sources.raw import RawTable
from evoroc.tables.table import Table
from evoroc.tables.words import (
    are_truth_values,
    category_key,
    fold,
    is_id_name,
    is_missing,
    is_person_id_name,
)
from evoroc.wording import option, quoted

_STRAY_SHARE = 0.05  # of the filled cells may be any words
_FEW_WORDS = 3  # placeholders such as "unknown", which may fill more cells than that:
_PLACEHOLDER_SHARE = 0.25  # this share,
_MANY_NUMBERS = 20  # or any share beside this many distinct values
_COMMON = 5  # rows
_FEWEST_RUNNING_ROWS = 20
_FRACTION = re.compile(r"\s*-?\d*[.,]\d*[1-9]\d*\s*")
_TRUTH_SPELLINGS = 100
_FEW_TEXTS = 1000
_MANY_PEOPLE = 50


def infer(
    table: RawTable, block: CellBlock, declared: Mapping[str, bool], converter: Converter
) -> tuple[dict[str, Column], Table]:
    """The columns in `declared`, which says of each whether the user called it a category."""
    guesses = dict(
        _guess(name, block.cells[name], declared[name], name in table.coded) for name in declared
    )
    block.cells.update(as_texts(table, block, [c.name for c in guesses if c.kind == "category"]))
    conventions = converter.conventions.settle(
        {column: readings for column, readings in guesses.items() if readings}, block.places
    )

    columns, values = {}, dict[str, Any]()
    for column in list(guesses):
        name = column.name
        if readings := guesses.pop(column):
            del block.cells[name]  # so that none is held twice
            convention = conventions[column]
            column = _with_convention(column, readings, convention)
            values[name] = packed(converter.values(column, readings, convention, block.places))
        elif column.kind == "category":
            values[name] = block.cells.pop(name).categories()
        columns[name] = column
        _remark(table, column, values.get(name))
    return columns, Table(values, len(block))


def _guess(name: str, cells: Cells, declared: bool, coded: bool) -> tuple[Column, Readings | None]:
    if not declared:
        if _is_id(name, cells):
            return Column(name, "ignored", reason="id"), None
        if not cells.ready_count and all(map(is_missing, cells.texts)):
            return Column(name, "ignored", reason="empty"), None
        if readings := numbers_or_dates(name, cells):
            if not coded or readings.column.kind == "date" or readings.column.unit == "truth":
                return readings.column, readings
        elif _all_differ(cells):
            return Column(name, "ignored", reason="id"), None
    if len(cells.texts) > MOST_CATEGORIES:
        return Column(name, "ignored", reason="too many values"), None
    return Column(name, "category", edition=EDITION), None


def numbers_or_dates(name: str, cells: Cells) -> Readings | None:
    number = Column(name, "number", edition=EDITION)
    if _spells_truth(cells):
        return read_texts(cells, replace(number, unit="truth"))
    if 0 < len(cells.texts) < _MANY_NUMBERS and _are_hours(cells):
        return None
    if readings := _read_if_mostly(number, cells):
        return readings
    readings = _read_if_mostly(replace(number, kind="date", first_year=FIRST_YEAR), cells)
    return readings and _in_their_century(readings)


def _are_hours(cells: Cells) -> bool:
    """A few times of day name slots, and are no durations."""
    return not cells.ready_count and all(CLOCK.fullmatch(t) or is_missing(t) for t in cells.texts)


def _in_their_century(readings: Readings) -> Readings:
    cells, days = readings.cells, readings.by_text(None)
    if (ready := cells.ready("date")) is not None:
        days = np.concatenate([days, ready])
    first_year = first_year_of(days, uncertain=bool(readings.short_years(FAR_YEAR).any()))
    column = replace(readings.column, first_year=first_year)
    if readings.short_years().any():
        return read_texts(cells, column)
    return Readings(cells, column, readings.values, readings.words)


def _with_convention(column: Column, readings: Readings, convention: Any) -> Column:
    """The column with all that a new file will need to know."""
    column = replace(column, formatted=readings.formatted())
    if column.kind == "date":
        return replace(column, order=convention)
    cells, by_text = readings.cells, readings.by_text(convention)
    bare = by_text[~readings.percent]
    if cells.numbers is not None:
        ready = cells.numbers if cells.signs is None else cells.numbers[~cells.signs_are("%")]
        bare = np.concatenate([ready, bare]) if len(bare) else ready
    has_fractions = any((part > np.floor(part)).any() for part in (bare[:100], bare))
    unit: Any = "percent" if readings.percent_rows.any() else None
    if _is_zero_or_one(bare):
        unit = unit or "truth"
    elif has_fractions and _are_shares(bare):
        unit = "share"
    mark = convention or ("point" if has_fractions else None)
    separator = "." if mark == "comma" else ","
    readable = cells.texts_where(~np.isnan(by_text))
    thousands = mark is not None and any(separator in text for text in readable)
    currency = next(iter(readings.currencies), None)
    return replace(column, decimal=mark, thousands=thousands, unit=unit, currency=currency)


def _are_shares(numbers: np.ndarray) -> bool:
    """Zeros apart, most lie between -1 and 1. Some may pass 100%, as a card's use can."""
    sizes = np.abs(numbers)
    return bool(np.count_nonzero(sizes > 1) < np.count_nonzero((sizes > 0) & (sizes < 1)))


def _remark(table: RawTable, column: Column, values: Any) -> None:
    subject = f"Column {quoted(column.name)}"
    if column.reason == "id":
        table.notes.append(f"{subject} only tells rows apart: set aside as an id.")
    elif column.reason == "too many values":
        table.warnings.append(
            f"{subject} has more than the limit of {MOST_CATEGORIES:,} categories: set aside."
        )
    elif column == Column(column.name, "number", edition=EDITION) and is_id_name(column.name):
        table.warnings.append(
            f"{subject} is named like an id, but has repeats and is used as a number. If it is a "
            f"code, pass it to {option('id')}, {option('group')}, {option('categorical')} or "
            f"{option('drop')}."
        )
    elif column.kind == "number" and _is_running_number(values):
        table.warnings.append(
            f"{subject} is a running number, which says nothing about new rows. "
            f"Pass it to {option('id')} or {option('drop')}."
        )


def _spells_truth(cells: Cells) -> bool:
    if not 0 < len(cells.texts) <= _TRUTH_SPELLINGS:
        return False
    keys = {key for key in map(category_key, cells.texts) if key is not None}
    return are_truth_values(keys) and (cells.numbers is None or _is_zero_or_one(cells.numbers))


def _is_zero_or_one(numbers: np.ndarray) -> bool:
    return all(
        ((part == 0) | (part == 1) | (part != part)).all() for part in (numbers[:100], numbers)
    )


def _read_if_mostly(column: Column, cells: Cells) -> Readings | None:
    kind = column.kind
    readings = read_texts(cells, column, enough=(_FEW_WORDS, _STRAY_SHARE * cells.size))
    readable = ~np.isnan(readings.values).all(axis=1)
    ready = cells.ready_count if kind == cells.kind else 0
    good = cells.counts[readable].sum() + ready
    bad = cells.counts[readings.words].sum() + cells.ready_count - ready
    few_strays = bad <= _STRAY_SHARE * (good + bad)
    if not good or (readings.words.sum() > _FEW_WORDS and not few_strays):
        return None
    # Such as ">4" or "3+": the open end of a short scale, which is no missing value.
    common = cells.texts_where(readings.words & (cells.counts >= _COMMON))
    open_ended = kind == "number" and any(map(str.isdigit, "".join(common)))
    if few_strays and not open_ended:
        return readings
    values = readings.by_text(None)
    if (numbers := cells.ready(kind)) is not None:
        values = np.concatenate([values, numbers])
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


def _is_id(name: str, cells: Cells) -> bool:
    """Named so, with values that mostly differ, and not as measurements do, by their fractions.

    A person's id may repeat, as it does in monthly rows.
    """
    if not is_id_name(name) and not is_person_id_name(name):
        return False
    fewest = min(cells.size // 2, _MANY_PEOPLE if is_person_id_name(name) else cells.size)
    fractions = sum(bool(_FRACTION.fullmatch(text)) for text in cells.texts[:_FEW_TEXTS])
    if (numbers := cells.ready("number")) is not None:
        fractions += int((numbers > np.floor(numbers)).sum())
    sampled = min(len(cells.texts), _FEW_TEXTS) + cells.ready_count
    return 2 * fractions <= sampled and _distinct_count(cells) > fewest


def _is_running_number(numbers: np.ndarray) -> bool:
    """Whole numbers with few gaps and no repeats, in any order."""
    return (
        len(numbers) >= _FEWEST_RUNNING_ROWS
        and all(
            (part == np.floor(part)).all() and (np.diff(np.sort(part)) > 0).all()
            for part in (numbers[:1000], numbers)
        )
        and float(numbers.max()) - float(numbers.min()) < 2 * len(numbers)
    )
