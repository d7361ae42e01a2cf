"""A model's table, as a person edited it. Each kind turns its lines back into a model."""

import csv
import difflib
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace

from evoroc.errors import InputError
from evoroc.roc.sample import Sample
from evoroc.tables.parsing.dates import read_date
from evoroc.tables.parsing.numbers import read_number
from evoroc.tables.schema import Column
from evoroc.tables.table import Table
from evoroc.tables.words import MISSING_KEY, TRUTH, category_key, fold
from evoroc.wording import listed, quoted

_GUARDED = re.compile(r"^'(?=\s*[-+=@＝＋－＠])")  # the mark that keeps a text from being run


def joined(names: Sequence[str]) -> str:
    """A list in one cell, as in 'May; June'. A name that holds a semicolon is in quotes."""
    records: list[str] = []
    writer = csv.writer(SimpleNamespace(write=records.append), delimiter=";")
    writer.writerows([name] for name in names)
    return "; ".join(record.removesuffix("\r\n") for record in records)


@dataclass(frozen=True)
class EditedLine:
    """Every method that reads a cell raises an error that names this line."""

    source: str
    place: str  # such as 'line 4'
    cells: Mapping[str, str]  # by the fields of `Basis.lines`; '' where empty
    decimal_comma: bool = False

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.source}, {self.place}: {problem}")

    def text(self, field: str) -> str:
        return _GUARDED.sub("", self.cells.get(field, "").strip())

    def names(self, field: str) -> list[str]:
        """The reverse of `joined`."""
        text = " ".join(self.text(field).splitlines())
        [names] = csv.reader([text], delimiter=";", skipinitialspace=True)
        return [name.strip() for name in names if name.strip()]

    def truth(self, field: str) -> bool:
        """An empty cell is no."""
        if not (text := self.text(field)):
            return False
        if (truth := TRUTH.get(category_key(text) or "")) is None:
            raise self.error(f"{field} is {quoted(text)}. Write yes or no.")
        return truth

    def whole(self, field: str) -> int:
        text = self.text(field)
        if not (number := _settled(read_number(text), self.decimal_comma)).is_integer():
            raise self.error(
                f"{field} is {quoted(text) if text else 'empty'}. Give a whole number."
            )
        return int(number)

    def cut(self, field: str, column: Column) -> float | None:
        """A value of this column; None where the cell is empty."""
        text = self.text(field)
        return self.value(text, column, self.decimal_comma) if text else None

    def value(self, text: str, column: Column, decimal_comma: bool = False) -> float:
        """A number, or a date as days since 1970."""
        if column.kind != "date":
            value = _settled(read_number(text), decimal_comma)
        elif len({own for own in read_date(text) if own == own}) > 1:
            raise self.error(
                f"the date {quoted(text)} could have its day or its month first. Write it as in "
                "2024-06-30, or save the table as an Excel workbook."
            )
        else:
            value = _settled(read_date(text), False)
        if not math.isfinite(value):
            kind = "date, as in 2024-06-30" if column.kind == "date" else "number"
            raise self.error(f"{quoted(text)} is no value of {quoted(column.name)}. Give a {kind}.")
        return value


@dataclass(frozen=True)
class EditedTable:
    source: str
    fields: Sequence[str]  # of its header
    lines: Sequence[EditedLine]  # at least one
    # All that the model may read: also its formulas, and the columns of special codes.
    columns: Mapping[str, Column]
    keys_of: Callable[[str], set[str]]  # a column's categories, in the new rows or in training
    warn: Callable[[str], None]
    rows: Table  # that the edit is measured on, with their formulas
    sample: Sample

    def need(self, *fields: str) -> None:
        if missing := [quoted(field) for field in fields if field not in self.fields]:
            raise InputError(
                f"{self.source} has no column {listed(missing)}. Edit a copy of this run's own "
                "points.csv, and keep its header."
            )

    def column(self, name: str, line: EditedLine) -> Column:
        by_key = {fold(own): column for own, column in self.columns.items()}
        if column := by_key.get(fold(name)):
            return column
        close = difflib.get_close_matches(fold(name), by_key, n=1)
        raise line.error(
            f"the model can read no column {quoted(name)}. "
            + "".join(f"Did you mean {quoted(by_key[key].name)}? " for key in close)
            + f"It can read {listed([quoted(own) for own in self.columns], 20)}."
        )

    def key(self, name: str, column: Column, line: EditedLine) -> str:
        """A category's, with a warning where it is most likely mistyped."""
        key = category_key(name) or MISSING_KEY
        if key != MISSING_KEY and key not in self.keys_of(column.name):
            problem = f"no row has {quoted(name)} in {quoted(column.name)}. Check its spelling."
            self.warn(str(line.error(problem)))
        return key


def _settled(readings: tuple[float, float], second: bool) -> float:
    """The preferred one of a text's two readings, or else the other."""
    preferred, other = readings[::-1] if second else readings
    return other if math.isnan(preferred) else preferred
