"""Turns cells into typed values by their columns' types."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from evoroc.settings import Roles
from evoroc.tables.parsing.cells import CellBlock, narrowed
from evoroc.tables.parsing.conventions import Conventions
from evoroc.tables.parsing.dates import FAR_YEAR, are_placeholders
from evoroc.tables.parsing.numbers import shifted
from evoroc.tables.parsing.readings import Readings, read_texts
from evoroc.tables.schema import Column, Schema
from evoroc.tables.sources.raw import RawTable
from evoroc.tables.table import Categories, Table
from evoroc.tables.warnings import ColumnWarnings
from evoroc.wording import quoted


def adopt_schema(table: RawTable, schema: Schema) -> dict[str, Column]:
    """Have the table read by a model's rules, and give its columns by this table's spelling."""
    table.edition = max((column.edition for column in schema.columns), default=1)
    columns = [column for column in schema.columns if column.kind != "ignored"]
    spelling = table.match([column.name for column in columns])
    table.binary = {spelling[column.name] for column in columns if not column.by_digits}
    return {spelling[column.name]: column for column in columns}


class Converter:
    """Converts one table's columns, whole or batch by batch."""

    def __init__(self, table: RawTable, roles: Roles) -> None:
        self._table = table
        self.conventions = Conventions(table, roles)
        self._warnings: dict[Column, ColumnWarnings] = defaultdict(ColumnWarnings)

    def apply(self, needed: Mapping[str, Column], block: CellBlock) -> Table:
        """New rows, by the types that training stored."""
        batch = {
            column: read_texts(block.cells[name], column)
            for name, column in needed.items()
            if column.kind != "category"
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
        cells, found, percent = readings.cells, self._warnings[column], readings.percent_rows
        ready = cells.ready(column.kind)
        values = np.full(cells.size, np.nan, np.float32) if ready is None else ready
        if cells.texts:
            parsed = cells.spread(readings.by_text(convention), np.nan)
            values = narrowed(np.where(cells.codes < 0, values, parsed))
        if ready is None and cells.numbers is not None:
            found.add("other type", places[~np.isnan(cells.numbers)], cells.kind)
        if column.unit == "share" and percent.any():
            distinct, at = np.unique(values[percent], return_inverse=True)
            values = values.astype(np.float64)
            values[percent] = np.array([shifted(value, -2) for value in distinct.tolist()])[at]
            values = narrowed(values)
        if (infinite := np.isinf(values)).any():
            found.add("infinite value", places[infinite])
            values = narrowed(np.where(infinite, np.nan, values))
        if column.unit == "percent":
            found.add("unsigned", places[(abs(values) > 0) & ~percent])
        elif column.unit is None and column.decimal:
            found.add("signed", places[percent])
        dated = column.kind == "date"
        if dated and column.edition > 1 and (stand_ins := are_placeholders(values)).any():
            example = np.datetime64(int(np.floor(values[stand_ins][0])), "D")
            found.add("placeholder date", places[stand_ins], example)
            values = narrowed(np.where(stand_ins, np.nan, values))
        if dated and (far := readings.short_years(FAR_YEAR)).any():
            rows = cells.spread(far, False)
            found.add("two-digit year", places[rows], quoted(cells.first_row(far)[1]))
        found.add_batch(readings, values, places)
        return values

    def warnings(self, schema: Schema | None = None) -> Iterator[str]:
        """Call it once the last batch is converted."""
        yield from self.conventions.warnings.values()
        coded = {c.name: c for c in (schema.columns if schema else ()) if c.special}
        for read, found in self._warnings.items():
            column = coded.get(read.name, read)
            yield from found.warnings(self._table, column)
