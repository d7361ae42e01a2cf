"""Tables that arrive as batches of Polars columns."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from evoroc.errors import InputError
from evoroc.tables.limits import LONGEST_CELL, MOST_CELLS, check_cell_length, check_cells
from evoroc.tables.parsing.cells import Block, RawTable
from evoroc.tables.parsing.gathering import CellsBuilder
from evoroc.tables.sources.names import name_columns


@dataclass(frozen=True)
class Rows:
    """A batch of rows, with columns by name."""

    columns: dict[str, pl.Series]
    places: np.ndarray


class BatchedTable(RawTable):
    float_marks: frozenset[str] = frozenset()  # what a float column says of the file's decimals
    expected_rows = 0  # a rough guess, to reserve memory by
    empty_rows = 0  # left out from among the data, so far

    @abstractmethod
    def batches(self, names: Sequence[str], as_text: Collection[str]) -> Iterator[Rows]:
        """These columns, a bounded number of rows at a time."""

    def gather(self, names: Sequence[str], as_text: Collection[str]) -> Block:
        room = min(self.expected_rows * 5 // 4, MOST_CELLS // max(len(names), 1))
        return self.to_block(self.batches(names, as_text), names, as_text, room)

    def to_block(
        self, batches: Iterable[Rows], names: Sequence[str], as_text: Collection[str], room: int = 0
    ) -> Block:
        builders = {name: CellsBuilder(name in as_text, self.float_marks, room) for name in names}
        places = [np.empty(0, np.int64)]
        size = 0
        for rows in batches:
            size += len(rows.places)
            check_cells(self.name, size * len(names), MOST_CELLS)
            places.append(rows.places)
            for name, builder in builders.items():
                builder.add(self.flat_column(rows, name, name in as_text))
        cells = {name: builders.pop(name).finish() for name in list(builders)}
        return Block(cells, np.concatenate(places))

    def flat_column(self, rows: Rows, name: str, as_text: bool) -> pl.Series:
        """The column as integers, floats or text."""
        column = rows.columns[name]
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object):
            raise InputError(
                f"{self.name}: column '{name}' holds {column.dtype} values, not numbers, dates "
                "or text. Leave it out with --drop."
            )
        if column.dtype == pl.Duration:
            column = column.dt.total_microseconds() / 86_400e6
        if not as_text and (column.dtype.is_integer() or column.dtype.is_float()):
            return column
        try:
            column = column.cast(pl.String)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise InputError(
                f"{self.name}: column '{name}' holds a {column.dtype} value that cannot be read "
                f"({error}). Export it again, or leave the column out with --drop."
            ) from error
        if (column.str.len_bytes() > LONGEST_CELL).any():
            lengths = column.str.len_chars()
            row = lengths.arg_max() or 0
            check_cell_length(f"{self.name}, {self.unit} {rows.places[row]}", name, lengths[row])
        return column


class PolarsTable(BatchedTable):
    """A Polars frame in memory."""

    def __init__(self, name: str, frame: pl.DataFrame, header: Sequence[str]) -> None:
        super().__init__(name)
        self._frame = frame
        name_columns(self, header)

    def batches(self, names: Sequence[str], as_text: Collection[str]) -> Iterator[Rows]:
        columns = {name: self._frame.to_series(self.columns[name]) for name in names}
        yield Rows(columns, np.arange(self._frame.height))
