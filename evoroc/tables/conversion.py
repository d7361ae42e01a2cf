"""Turns cells into typed values by their columns' types, and keeps count of what would not go."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from msgspec.structs import replace

from evoroc.errors import InputError
from evoroc.tables.inference import is_zero_or_one
from evoroc.tables.options import Roles
from evoroc.tables.parsing.cells import Block, Cells, RawTable, narrowed
from evoroc.tables.parsing.conventions import Conventions
from evoroc.tables.parsing.readings import Readings, read_texts, read_truth
from evoroc.tables.schema import Column, Schema
from evoroc.tables.sources.names import match_columns
from evoroc.tables.table import Categories, Table
from evoroc.wording import counted, listed, quoted

_EXAMPLES = 4


@dataclass
class _Tally:
    """One column's doubtful cells, over all batches."""

    readable: int = 0
    words: int = 0
    word_place: int = 0
    examples: list[str] = field(default_factory=list)
    infinite: int = 0
    infinite_place: int = 0
    percent: int = 0  # with the sign, zeros apart
    nonzero: int = 0  # all but zeros, with a percent sign or without


class Converter:
    """Converts one table's columns, whole or batch by batch."""

    def __init__(self, table: RawTable, roles: Roles) -> None:
        self._table = table
        self._conventions = Conventions(table, roles)
        self._tallies: dict[Column, _Tally] = defaultdict(_Tally)

    def observe(self, column: Column, readings: Readings, places: np.ndarray) -> None:
        """Show every column of a batch here first: one column's cells can settle another's."""
        self._conventions.observe(column, readings, places)

    def learn(
        self, column: Column, readings: Readings, places: np.ndarray
    ) -> tuple[Column, np.ndarray]:
        """The column with all that a new file will need to know, and its values."""
        convention: Any = self._conventions.settle(column)
        if column.kind == "date":
            column = replace(column, order=convention)
        else:
            column = _number_column(column, readings, convention)
        return column, self._values(column, readings, convention, places)

    def convert(self, column: Column, readings: Readings, places: np.ndarray) -> np.ndarray:
        return self._values(column, readings, self._conventions.settle(column), places)

    def _values(
        self, column: Column, readings: Readings, convention: str | None, places: np.ndarray
    ) -> np.ndarray:
        cells, tally = readings.cells, self._tallies[column]
        ready = cells.numbers if column.kind == "number" else None
        values = np.full(cells.size, np.nan, np.float32) if ready is None else ready
        if cells.texts:
            by_text, percent = readings.by_text(convention), _has_percent_sign(readings)
            tally.percent += int(cells.counts[percent & (by_text != 0)].sum())
            if column.unit == "share":
                # Through the decimal digits, so that 12.3% is the very float that 0.123 is.
                by_text[percent] = [float(f"{value / 100:.15g}") for value in by_text[percent]]
            values = values.astype(np.float64)
            values[cells.text_rows] = by_text[cells.text_codes]
            values = narrowed(values)
            _count_words(tally, readings, places)
        if (infinite := np.isinf(values)).any():
            tally.infinite_place = tally.infinite_place if tally.infinite else places[infinite][0]
            tally.infinite += int(infinite.sum())
            values = narrowed(np.where(infinite, np.nan, values))
        readable = cells.size - int(np.isnan(values).sum())
        tally.readable += readable
        if column.unit == "percent":
            tally.nonzero += readable - int((values == 0).sum())
        return values

    def warnings(self) -> list[str]:
        """One for each column and kind of doubt. Call it once the last batch is converted."""
        found = list(self._conventions.warnings.values())
        source, unit = self._table.name, self._table.unit
        for column, tally in self._tallies.items():
            subject = f"{source}: column {quoted(column.name)}"
            if tally.words:
                found.append(self._word_warning(subject, column, tally))
            if tally.infinite:
                found.append(
                    f"{subject} has {counted(tally.infinite, 'infinite value')}, first on {unit} "
                    f"{tally.infinite_place}. Read as missing."
                )
            if column.unit == "percent" and (unsigned := tally.nonzero - tally.percent) > 0:
                found.append(
                    f"{subject} holds percentages, but {counted(unsigned, 'cell')}"
                    " had no % sign. There 12 was read as 12%, and 0.12 as 0.12%."
                )
        return found

    def _word_warning(self, subject: str, column: Column, tally: _Tally) -> str:
        examples = listed([quoted(text) for text in tally.examples])
        digits = all(any(map(str.isdigit, text)) for text in tally.examples)
        if not tally.readable and digits and len(tally.examples) == _EXAMPLES:
            raise InputError(
                f"{subject} held {column.kind}s in training, but none of its cells reads as one "
                f"now: {examples}. Export it as it was for training."
            )
        return (
            f"{subject} holds {column.kind}s, but also {counted(tally.words, 'cell')} of other "
            f"text ({examples}), first on {self._table.unit} {tally.word_place}. Read as missing."
        )


def _count_words(tally: _Tally, readings: Readings, places: np.ndarray) -> None:
    if not readings.words.any():
        return
    cells = readings.cells
    if not tally.words:
        tally.word_place = places[cells.first_row(readings.words)[0]]
    tally.words += int(cells.counts[readings.words].sum())
    words = {text.strip() for text in cells.texts_where(readings.words)}
    tally.examples = sorted(words.union(tally.examples))[:_EXAMPLES]


def _has_percent_sign(readings: Readings) -> np.ndarray:
    signs = np.array(["%" in text for text in readings.cells.texts], bool)
    return signs & ~readings.words


def _number_column(column: Column, readings: Readings, mark: Any) -> Column:
    cells = readings.cells
    by_text, percent = readings.by_text(mark), _has_percent_sign(readings)
    bare = by_text[~percent] if cells.numbers is None else cells.numbers
    if cells.numbers is not None and cells.texts:
        bare = np.concatenate([bare, by_text[~percent]])
    unit: Any = "percent" if percent.any() else None
    if is_zero_or_one(bare):
        unit = unit or "truth"
    elif not (np.abs(bare) > 1).any() and (bare > np.floor(bare)).any():
        unit = "share"
    if mark is None and (bare > np.floor(bare)).any():
        mark = "point"
    separator = "." if mark == "comma" else ","
    readable = cells.texts_where(~np.isnan(by_text))
    thousands = mark is not None and any(separator in text for text in readable)
    return replace(column, decimal=mark, thousands=thousands, unit=unit)


class StoredColumns:
    """Reads a new table by the types that training stored."""

    def __init__(self, table: RawTable, schema: Schema, converter: Converter) -> None:
        self._columns = [column for column in schema.columns if column.kind != "ignored"]
        self._spelling = match_columns(table, [column.name for column in self._columns])
        self._converter = converter
        self.names = list(dict.fromkeys(self._spelling.values()))
        self.as_text = {self._spelling[c.name] for c in self._columns if c.kind != "number"}

    def read(self, block: Block) -> Table:
        cells = {column: block.cells[self._spelling[column.name]] for column in self._columns}
        readings = self._readings(cells, block.places)
        values: dict[str, np.ndarray | Categories] = {
            column.name: self._converter.convert(column, readings[column], block.places)
            if column in readings
            else cells[column].categories()
            for column in self._columns
        }
        return Table(values, len(block))

    def _readings(
        self, cells: Mapping[Column, Cells], places: np.ndarray
    ) -> dict[Column, Readings]:
        found = {}
        for column in cells:
            if column.kind != "category":
                parser = read_truth if column.unit == "truth" else None
                readings = read_texts(cells[column], column.kind, parser)
                assert readings is not None
                self._converter.observe(column, readings, places)
                found[column] = readings
        return found
