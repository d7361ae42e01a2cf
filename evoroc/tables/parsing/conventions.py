"""Settles cells that read two ways: 1,234 and 05/06/2024."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.settings import Roles
from evoroc.tables.parsing.readings import CONVENTIONS, Readings
from evoroc.tables.schema import Column
from evoroc.tables.sources.raw import RawTable
from evoroc.wording import option, quoted

_MANY_VALUES = 20
_QUESTIONS = {
    "number": ("decimal", "a decimal mark or a thousands separator"),
    "date": ("dates", "the day or the month first"),
}


@dataclass(frozen=True)
class _Ambiguity:
    """A column's ambiguous cells, by one example."""

    text: str
    where: str
    signs: set[str]  # the points and commas among them
    look_grouped: bool


class Conventions:
    """Evidence of a file's decimal mark and date order, gathered batch by batch.

    A column follows its own clear cells; else the user's flag; else other columns that differ
    from training; else what training showed; else the other columns.
    """

    def __init__(self, table: RawTable, roles: Roles) -> None:
        self._table = table
        self._flags = {"number": roles.decimal, "date": roles.dates}
        self._shown: dict[Column, set[str]] = defaultdict(set)
        self._ambiguities: dict[Column, _Ambiguity] = {}
        self._chosen: dict[Column, str] = {}
        self.warnings: dict[Column, str] = {}

    def settle(self, batch: Mapping[Column, Readings], places: np.ndarray) -> dict[Column, Any]:
        """Each column's convention; None where no cell shows or needs one."""
        for column, readings in batch.items():  # all first: one column can settle another
            self._shown[column] |= readings.shown
            if readings.ambiguous.any():
                self._ambiguities[column] = self._ambiguity(column, readings, places)
        return {column: self._settle(column) for column in batch}

    def _ambiguity(self, column: Column, readings: Readings, places: np.ndarray) -> _Ambiguity:
        cells, table = readings.cells, self._table
        row, text = cells.first_row(readings.ambiguous)
        where = f"{table.name}, {table.cite([places[row]])}: "
        where += f"{quoted(text)} in column {quoted(column.name)}"
        signs = set("".join(cells.texts_where(readings.ambiguous))) & set(".,")
        # Decimals would not all have three digits where whole numbers have none.
        first, second = readings.values.T
        whole = ((first == second) & (first != 0)).any() or cells.ready_count > 0
        return _Ambiguity(text, where, signs, whole and readings.ambiguous.sum() >= _MANY_VALUES)

    def _settle(self, column: Column) -> str | None:
        own = self._shown[column]
        if (ambiguity := self._ambiguities.get(column)) is None:
            return _only(own)
        choice = self._choose(column, ambiguity)
        if choice is None or self._chosen.setdefault(column, choice) != choice:
            cause = "its column is written both ways" if len(own) > 1 else "nothing settles which"
        elif column.order not in (None, choice) and not self._flags["date"]:
            cause = f"training had {column.order} dates, while this file has {choice} ones"
        else:
            return choice
        name, meanings = _QUESTIONS[column.kind]
        flags = " or ".join(option(name, answer) for answer in CONVENTIONS[column.kind])
        raise InputError(f"{ambiguity.where} may have {meanings}, and {cause}. Pass {flags}.")

    def _choose(self, column: Column, ambiguity: _Ambiguity) -> str | None:
        own, flag = self._shown[column], self._flags[column.kind]
        if own or flag:
            return _only(own) or flag
        alike = [other for other in self._shown if other.kind == column.kind]
        others = [(other, way) for other in alike for way in self._shown[other]]
        changed = {way for other, way in others if way not in (other.decimal, other.order)}
        evidence = changed or _from_training(column, ambiguity) or {way for _, way in others}
        return _only(evidence) if evidence else self._custom(column, ambiguity)

    def _custom(self, column: Column, ambiguity: _Ambiguity) -> str | None:
        """With no evidence at all: the reading that is customary, if one is."""
        if column.kind == "date":
            return "dmy" if "." in ambiguity.text.split()[0] else None
        if self._table.semicolons or column.decimal or len(ambiguity.signs) > 1:
            return None
        if "." in ambiguity.signs:
            return None if ambiguity.look_grouped else "point"
        if not ambiguity.look_grouped:
            self.warnings[column] = (
                f"{ambiguity.where} was read with a thousands separator. "
                f"If that is a decimal comma, pass {option('decimal', 'comma')}."
            )
        return "point"


def _only(ways: set[str]) -> str | None:
    return next(iter(ways)) if len(ways) == 1 else None


def _from_training(column: Column, ambiguity: _Ambiguity) -> set[str]:
    if column.order:
        return {column.order}
    # A column that never had thousands separators says nothing about a new sign.
    familiar = column.thousands or ambiguity.signs == {"." if column.decimal == "point" else ","}
    return {column.decimal} if column.decimal and familiar else set()
