"""New rows to score, read by the types that the model stores."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from evoroc.errors import InputError, InputWarning
from evoroc.tables.conversion import Converter, StoredColumns
from evoroc.tables.options import Roles, Source
from evoroc.tables.schema import Schema
from evoroc.tables.sources.frames import open_frame
from evoroc.tables.sources.names import find_column, look_up
from evoroc.tables.table import Table
from evoroc.wording import counted, quoted

if TYPE_CHECKING:
    import polars as pl

Warn = Callable[[str], None]


@dataclass(frozen=True)
class Batch:
    table: Table
    ids: "pl.Series | None"  # text exactly as typed, under the id column's name


def _python_warning(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=3)


def read_batches(
    source: Source,
    schema: Schema,
    id: str | None = None,
    warn: Warn = _python_warning,
    *,
    decimal: str | None = None,
    dates: str | None = None,
) -> Iterator[Batch]:
    """The file's data rows in order, in batches of bounded size and never empty.

    Most warnings, and a refusal of late rows, come only as the iterator is run to its end.
    """
    from evoroc.tables.sources.files import open_table  # brings in Polars, which arrays do without

    table = open_table(source)
    converter = Converter(table, Roles(decimal=decimal, dates=dates))
    stored = StoredColumns(table, schema, converter)
    id_column = None
    if id is not None:
        id_column = find_column(table, id, "--id")
    elif schema.id is not None and not (id_column := look_up(table, schema.id)):
        warn(f"{table.name} has no id column {quoted(schema.id)}. Name another with --id.")
    ids = [] if id_column is None else [id_column]
    size = 0
    for rows in table.batches(list(dict.fromkeys(stored.names + ids)), {*stored.as_text, *ids}):
        if len(rows.places):
            size += len(rows.places)
            typed = stored.read(table.to_block([rows], stored.names, stored.as_text))
            texts = [table.flat_column(rows, name, True).alias(name) for name in ids]
            yield Batch(typed, texts[0].replace("", None) if texts else None)
    if not size:
        raise InputError(f"{table.name} has no rows of data, only a header.")
    for message in (*table.warnings.values(), *converter.warnings()):
        warn(message)
    if table.empty_rows and id_column is None:
        warn(
            f"{table.name}: left out {counted(table.empty_rows, 'empty row')}, so the scores do "
            "not line up with the file's rows. Name an id column with --id."
        )


def frame_table(
    X: Any,
    schema: Schema,
    warn: Warn = _python_warning,
    *,
    decimal: str | None = None,
    dates: str | None = None,
) -> Table:
    """A frame's columns by name, or an array's by position. Every row is kept."""
    table = open_frame(X, [column.name for column in schema.columns])
    converter = Converter(table, Roles(decimal=decimal, dates=dates))
    stored = StoredColumns(table, schema, converter)
    typed = stored.read(table.gather(stored.names, stored.as_text))
    for message in converter.warnings():
        warn(message)
    return typed
