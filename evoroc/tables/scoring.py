"""New rows to score, read by the types that the model stores."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from evoroc.errors import InputError, warn_of
from evoroc.settings import Roles, Source
from evoroc.tables.conversion import Converter, adopt_schema
from evoroc.tables.parsing.cells import CellBlock
from evoroc.tables.parsing.gathering import gather, joined, to_block
from evoroc.tables.schema import Schema
from evoroc.tables.sources.frames import open_frame
from evoroc.tables.sources.raw import RawTable, Wanted
from evoroc.tables.sources.stacked import StackedTable
from evoroc.tables.table import Table
from evoroc.wording import counted, option, quoted

if TYPE_CHECKING:
    import polars as pl

Warn = Callable[[str], None]
FEWEST_CELLS = 2_000_000  # in a batch of several files: as many as one block of text can hold


@dataclass(frozen=True)
class Batch:
    table: Table
    ids: "pl.Series | None"  # text exactly as typed, under the id column's name


def _python_warning(message: str) -> None:
    warn_of([message], depth=2)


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
    # These bring in Polars, which arrays do without.
    from evoroc.tables.parsing.series import texts_as_series
    from evoroc.tables.sources.files import open_file

    table = open_file(source)
    converter = Converter(table, Roles(decimal=decimal, dates=dates))
    needed = adopt_schema(table, schema)
    wanted = {name: column.kind for name, column in needed.items()}
    if id is not None:
        id = table.find(id, option("id"))
    elif schema.id is not None and not (id := table.look_up(schema.id)):
        warn(
            f"{table.name} has no id column {quoted(schema.id)}. Name another with {option('id')}."
        )
    size = 0
    for block, id_block in _blocks(table, wanted, {id: "category"} if id else {}):
        size += len(block)
        ids = texts_as_series(id, id_block.cells[id]) if id else None
        yield Batch(converter.apply(needed, block), ids)
    if not size:
        raise InputError(f"{table.name} has no rows of data, only a header.")
    for message in (*dict.fromkeys(table.warnings), *converter.warnings()):
        warn(message)
    if table.empty_rows and id is None:
        warn(
            f"{table.name}: left out {counted(table.empty_rows, 'empty row')}, so the scores do "
            f"not line up with the file's rows. Name an id column with {option('id')}."
        )


def _blocks(table: RawTable, *groups: Wanted) -> Iterator[list[CellBlock]]:
    """Each batch, as a block for each group of columns.

    Short files share a batch, so that a clear date in one settles 05/06/2024 in the one before.
    """
    wanted = {name: kind for group in groups for name, kind in group.items()}
    held: list[list[CellBlock]] = []

    def release() -> list[CellBlock]:
        pieces, held[:] = held[:], []
        if len(pieces) == 1:
            return pieces[0]
        return [joined(table, own, own[0].cells) for own in zip(*pieces, strict=True)]

    fewest = FEWEST_CELLS if isinstance(table, StackedTable) else 0
    for rows in table.batches(wanted):
        if len(rows.places):
            held.append([to_block(table, rows, group) for group in groups])
            if sum(len(own[0]) for own in held) * len(table.columns) >= fewest:
                yield release()
    if held:
        yield release()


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
    needed = adopt_schema(table, schema)
    typed = converter.apply(needed, gather(table, {name: c.kind for name, c in needed.items()}))
    for message in converter.warnings():
        warn(message)
    return typed
