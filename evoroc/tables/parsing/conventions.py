"""Settles cells that read two ways: 1,234 and 05/06/2024."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from evoroc.errors import InputError
from evoroc.tables.options import Roles
from evoroc.tables.parsing.cells import RawTable
from evoroc.tables.parsing.readings import Readings
from evoroc.tables.schema import Column
from evoroc.wording import quoted

_MANY_VALUES = 20


@dataclass(frozen=True)
class _Doubt:
    """A column's ambiguous cells, by one example."""

    place: int
    text: str
    signs: frozenset[str]  # the points and commas among them
    look_grouped: bool


class Conventions:
    """Evidence of a file's decimal mark and date order, gathered batch by batch.

    A column follows its own clear cells; else the user's flag; else other columns that differ
    from training; else what training showed; else the other columns.
    """

    def __init__(self, table: RawTable, roles: Roles) -> None:
        self._table = table
        self._flags = {"number": roles.decimal, "date": roles.dates}
        self._by_column: dict[str, set[str]] = defaultdict(set)
        self._by_kind: dict[str, set[str]] = defaultdict(set)
        self._changed: dict[str, set[str]] = defaultdict(set)
        self._doubts: dict[str, _Doubt] = {}
        self._chosen: dict[str, str] = {}
        self.warnings: dict[str, str] = {}

    def observe(self, column: Column, readings: Readings, places: np.ndarray) -> None:
        self._by_column[column.name] |= readings.shown
        self._by_kind[column.kind] |= readings.shown
        self._changed[column.kind] |= readings.shown - {column.decimal, column.order}
        if readings.ambiguous.any():
            cells = readings.cells
            row, text = cells.first_row(readings.ambiguous)
            joined = "".join(cells.texts_where(readings.ambiguous))
            # Decimals would not all have three digits where whole numbers have none.
            first, second = readings.values.T
            whole = ((first == second) & (first != 0)).any() or cells.ready_count > 0
            grouped = whole and readings.ambiguous.sum() >= _MANY_VALUES
            signs = frozenset(sign for sign in ".," if sign in joined)
            self._doubts[column.name] = _Doubt(int(places[row]), text, signs, bool(grouped))

    def settle(self, column: Column) -> str | None:
        """The column's convention; None where no cell shows or needs one."""
        own = self._by_column[column.name]
        doubt = self._doubts.get(column.name)
        if doubt is None:
            return next(iter(own)) if len(own) == 1 else None
        choice = self._choose(column, doubt)
        if choice is None or self._chosen.setdefault(column.name, choice) != choice:
            cause = "its column is written both ways" if len(own) > 1 else "nothing settles which"
            raise self._refusal(column, doubt, cause)
        if column.order not in (None, choice) and not self._flags["date"]:
            cause = f"training had {column.order} dates, while this file has {choice} ones"
            raise self._refusal(column, doubt, cause)
        return choice

    def _choose(self, column: Column, doubt: _Doubt) -> str | None:
        own = self._by_column[column.name]
        if len(own) == 1:
            return next(iter(own))
        if (flag := self._flags[column.kind]) or own:
            return flag
        for evidence in (
            self._changed[column.kind],
            _from_training(column, doubt),
            self._by_kind[column.kind],
        ):
            if evidence:
                return next(iter(evidence)) if len(evidence) == 1 else None
        return self._custom(column, doubt)

    def _custom(self, column: Column, doubt: _Doubt) -> str | None:
        """With no evidence at all: the reading that is customary, if one is."""
        if column.kind == "date":
            return "dmy" if "." in doubt.text.split()[0] else None
        if self._table.semicolons or column.decimal or len(doubt.signs) > 1:
            return None
        if "." in doubt.signs:
            return None if doubt.look_grouped else "point"
        if not doubt.look_grouped:
            self.warnings[column.name] = (
                f"{self._where(column, doubt)} was read with a thousands separator. "
                "If that is a decimal comma, pass --decimal comma."
            )
        return "point"

    def _where(self, column: Column, doubt: _Doubt) -> str:
        return (
            f"{self._table.name}, {self._table.unit} {doubt.place}: "
            f"{quoted(doubt.text)} in column {quoted(column.name)}"
        )

    def _refusal(self, column: Column, doubt: _Doubt, cause: str) -> InputError:
        if column.kind == "date":
            meanings, flags = "the day or the month first", "--dates dmy or --dates mdy"
        else:
            meanings = "a decimal mark or a thousands separator"
            flags = "--decimal point or --decimal comma"
        return InputError(
            f"{self._where(column, doubt)} may have {meanings}, and {cause}. Pass {flags}."
        )


def _from_training(column: Column, doubt: _Doubt) -> set[str]:
    if column.order:
        return {column.order}
    # A column that never had thousands separators says nothing about a new sign.
    familiar = column.thousands or doubt.signs == {"." if column.decimal == "point" else ","}
    return {column.decimal} if column.decimal and familiar else set()
