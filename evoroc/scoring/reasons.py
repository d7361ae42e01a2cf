"""Why a row scores as it does, in words that a caller can read out."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from evoroc.scoring.drift import PROFILE_ROWS, NumberProfile
from evoroc.scoring.file import StoredModel
from evoroc.tables.schema import Column
from evoroc.tables.special import code_columns
from evoroc.tables.table import Categories, Table
from evoroc.tables.words import MISSING_KEY
from evoroc.tables.written import category_text, written

REASONS = 3
FORMULA_DIGITS = 4
SEPARATOR = "; "  # between the columns of one reason, and between their values
ROUNDING = 1e-9  # of a row's largest part: a smaller one is no reason


@dataclass(frozen=True)
class Reasons:
    """Each row's first reason, or each row's second. Where it has none, NaN or None."""

    points: np.ndarray
    names: np.ndarray  # a column, a formula, a card's questions, or a rule
    columns: np.ndarray
    values: np.ndarray  # a float, a bool, or a category's or a date's text
    shown: np.ndarray  # the value as the text gives it
    texts: np.ndarray


def typical_values(table: Table, columns: Iterable[str]) -> dict[str, float | str]:
    """A number's median, and a category's commonest value, which is "" for a gap."""
    sample = table.take(np.arange(0, len(table), math.ceil(len(table) / PROFILE_ROWS)))
    typical: dict[str, float | str] = {}
    for name in columns:
        if isinstance(values := sample.column(name), Categories):
            counts = np.bincount(values.codes + 1)
            names = (MISSING_KEY, *values.names)
            typical[name] = min(names[code] for code in np.flatnonzero(counts == counts.max()))
        elif len(known := np.sort(values[~np.isnan(values)])):
            typical[name] = float(known[len(known) // 2])
    return typical


def strongest(stored: StoredModel, table: Table, most: int) -> Iterator[Reasons]:
    """The columns or rules that count against each row, the weightiest first."""
    coded = {name: column.name for name, column in code_columns(stored.columns).items()}
    basis, extended = stored.basis, stored.extended(table)
    as_typed = Table({**extended.values, **table.values}, table.size, table.selection)
    parts = basis.reasons(extended, np.array(stored.weights), coded)
    names, amounts = list(parts), np.array(list(parts.values()))
    amounts[amounts <= ROUNDING * np.abs(amounts).max(axis=0)] = np.nan
    amounts = np.vstack(
        [amounts, np.full((REASONS, len(table)), np.nan)]
    )  # for a call list's columns
    for which in np.argsort(-amounts, axis=0, kind="stable")[:most]:
        points = amounts[which, np.arange(len(table))]
        reasons = Reasons(points, *np.full((5, len(table)), None))
        for place in np.unique(which[~np.isnan(points)]):
            rows, name = np.flatnonzero((which == place) & ~np.isnan(points)), names[place]
            reasons.names[rows] = basis.reason_names(extended.take(rows), name, coded)
            read = list(dict.fromkeys(coded.get(own, own) for own in basis.reason_columns(name)))
            reasons.columns[rows] = SEPARATOR.join(read)
            said = [_said(stored, column, as_typed.take(rows).column(column)) for column in read]
            reasons.values[rows], reasons.shown[rows], reasons.texts[rows] = _together(said)
        yield reasons


def _together(said: list[np.ndarray]) -> np.ndarray:
    """What `_said` gives for each column of one reason. Several values become one text."""
    if len(said) == 1:
        return said[0]
    shown = (np.where(np.equal(own[1], None), "missing", own[1]) for own in said)  # type: ignore[call-overload]
    values = reduce(lambda some, more: some + SEPARATOR + more, shown)
    texts = reduce(lambda some, more: some + " and " + more, (own[2] for own in said))
    return np.array([values, values, texts])


def _said(stored: StoredModel, name: str, cells: np.ndarray | Categories) -> np.ndarray:
    """(3, rows): each value, that value as text, and its sentence."""
    column = next((column for column in stored.columns if column.name == name), None)
    values: list[float | str | None]
    if isinstance(cells, Categories):
        codes, places = np.unique(cells.codes, return_inverse=True)
        values = [cells.names[code] if code >= 0 else None for code in codes]
    else:
        numbers, places = np.unique(cells, return_inverse=True)
        values = [None if math.isnan(number) else number for number in numbers.tolist()]
    typical, before = stored.evidence.typical.get(name), stored.evidence.profiles.get(name)
    if stored.format < 3 and typical == "missing":  # as those formats wrote a gap
        typical = MISSING_KEY
    usual, aside = None if typical is None else _text(typical, column), ""
    if usual is not None:
        aside = f" (typical: {usual})"
    elif isinstance(before, NumberProfile) and column and column.unit != "truth":
        aside = f" (usual range: {_text(before.low, column)} to {_text(before.high, column)})"
    said = np.full((3, len(values)), None)
    for place, value in enumerate(values):
        text = "missing" if value is None else _text(value, column)
        if value is not None:
            said[:2, place] = _typed(value, text, column), value if isinstance(value, str) else text
        is_code = column and value in column.special
        said[2, place] = f"{name} is {text}" + (
            " (a special code)" if is_code else aside * (text != usual)
        )
    return said[:, places]


def _text(value: float | str, column: Column | None) -> str:
    """A formula has no column."""
    if isinstance(value, str):
        return category_text(value, value)
    if column is None:
        return written(float(f"{value:.{FORMULA_DIGITS}g}"))
    if column.unit == "truth" and value in (0, 1):
        return "yes" if value else "no"
    if column.kind == "date":
        return written(value, is_date=True)
    brief = round(value, 2) if abs(value) >= 1000 else float(f"{value:.6g}")
    return written(brief) + "%" * (column.unit == "percent")


def _typed(value: float | str, text: str, column: Column | None) -> object:
    if column and column.unit == "truth":
        return bool(value)
    return text if column and column.kind == "date" else value
