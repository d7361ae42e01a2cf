"""Turns cells into typed values by their columns' types, and keeps count of what would not go."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from evoroc.errors import InputError
from evoroc.settings import Roles
from evoroc.tables.parsing.cells import Block, narrowed
from evoroc.tables.parsing.conventions import Conventions
from evoroc.tables.parsing.readings import Readings, read_texts
from evoroc.tables.schema import Column, Schema
from evoroc.tables.sources.raw import RawTable
from evoroc.tables.table import Categories, Table
from evoroc.wording import counted, listed, quoted

_EXAMPLES = 4
_DOUBTS = {
    "word": (
        "cell",
        "holds {kind}s, but also {cells} of other text ({examples}), first on {place}. "
        "Read as missing.",
    ),
    "infinite": ("infinite value", "has {cells}, first on {place}. Read as missing."),
    "unsigned": (
        "cell",
        "holds percentages, but {cells} had no % sign. There 12 was read as 12%, and "
        "0.12 as 0.12%.",
    ),
}


@dataclass
class _Tally:
    """One column's doubtful cells, over all batches."""

    counts: Counter[str] = field(default_factory=Counter)  # by kind of cell
    first: dict[str, int] = field(default_factory=dict)  # the place of each kind
    words: list[str] = field(default_factory=list)  # a few examples

    def add(self, kind: str, places: np.ndarray) -> None:
        if len(places):
            self.counts[kind] += len(places)
            self.first.setdefault(kind, places[0])


def needed_columns(table: RawTable, schema: Schema) -> dict[str, Column]:
    """The columns that a model reads, by this table's spelling of their names."""
    columns = [column for column in schema.columns if column.kind != "ignored"]
    spelling = table.match([column.name for column in columns])
    return {spelling[column.name]: column for column in columns}


class Converter:
    """Converts one table's columns, whole or batch by batch."""

    def __init__(self, table: RawTable, roles: Roles) -> None:
        self._table = table
        self.conventions = Conventions(table, roles)
        self._tallies: dict[Column, _Tally] = defaultdict(_Tally)

    def apply(self, needed: Mapping[str, Column], block: Block) -> Table:
        """New rows, by the types that training stored."""
        batch = {
            column: read_texts(block.cells[name], column.kind, column.unit == "truth")
            for name, column in needed.items()
            if column.kind in ("number", "date")
        }
        conventions = self.conventions.settle(batch, block.places)
        values: dict[str, np.ndarray | Categories] = {
            column.name: self.values(column, batch[column], conventions[column], block.places)
            if column in batch
            else block.cells[name].categories()
            for name, column in needed.items()
        }
        return Table(values, len(block))

    def values(
        self, column: Column, readings: Readings, convention: str | None, places: np.ndarray
    ) -> np.ndarray:
        cells, tally = readings.cells, self._tallies[column]
        ready = cells.ready(column.kind)
        values = np.full(cells.size, np.nan, np.float32) if ready is None else ready
        if cells.texts:
            by_text, percent = readings.by_text(convention), readings.percent
            if column.unit == "share":
                # Through the decimal digits, so that 12.3% is the very float that 0.123 is.
                by_text[percent] = [float(f"{value / 100:.15g}") for value in by_text[percent]]
            values = narrowed(np.where(cells.codes < 0, values, cells.spread(by_text, np.nan)))
            tally.add("word", places[cells.spread(readings.words, False)])
            words = map(str.strip, cells.texts_where(readings.words))
            tally.words = sorted({*words, *tally.words})[:_EXAMPLES]
        if (infinite := np.isinf(values)).any():
            tally.add("infinite", places[infinite])
            values = narrowed(np.where(infinite, np.nan, values))
        if column.unit == "percent":
            tally.add(
                "unsigned", places[(abs(values) > 0) & ~cells.spread(readings.percent, False)]
            )
        tally.counts["readable"] += cells.size - int(np.isnan(values).sum())
        return values

    def warnings(self) -> Iterator[str]:
        """One for each column and kind of doubt. Call it once the last batch is converted."""
        yield from self.conventions.warnings.values()
        for column, tally in self._tallies.items():
            subject = f"{self._table.name}: column {quoted(column.name)}"
            examples = listed([quoted(text) for text in tally.words])
            with_digits = sum(any(map(str.isdigit, text)) for text in tally.words)
            if not tally.counts["readable"] and with_digits == _EXAMPLES:
                raise InputError(
                    f"{subject} held {column.kind}s in training, but none of its cells reads as "
                    f"one now: {examples}. Export it as it was for training."
                )
            for doubt, place in tally.first.items():
                noun, message = _DOUBTS[doubt]
                yield f"{subject} " + message.format(
                    kind=column.kind,
                    cells=counted(tally.counts[doubt], noun),
                    examples=examples,
                    place=f"{self._table.unit} {place}",
                )
