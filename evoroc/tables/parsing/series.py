"""A Polars column as cells.

Undressed numbers in text are parsed here, in bulk and just as `read_number` would: a long file
has too many of them for Python.
"""

import re
from uuid import UUID

import numpy as np
import polars as pl

from evoroc.errors import InputError
from evoroc.tables.limits import LONGEST_CELL, check_cell_length
from evoroc.tables.parsing.cells import Cells, narrowed
from evoroc.tables.parsing.dates import days_of_stamps
from evoroc.tables.parsing.floats import as_printed
from evoroc.tables.sources.raw import RawRows, RawTable
from evoroc.wording import option

_FEW_TEXTS = 50  # fewer than this are parsed sooner in Python than by a dozen calls to Polars
_BARE_NUMBER = r"^[-+]?[0-9]+(?:[.,][0-9]+)?$"
_EITHER_MARK = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_NO_TEXT = re.compile(r"[\x00-\x08\ufffd]")
_FARTHEST_DAY = 95_000_000  # no calendar in Polars goes further from 1970


def series_cells(table: RawTable, name: str, rows: RawRows, kind: str | None) -> Cells:
    column, subject = rows.columns[name], f"{table.name}: column '{name}'"
    if isinstance(column.dtype, pl.BaseExtension):
        column = column.ext.storage()
    if column.dtype.is_nested() or column.dtype == pl.Object:
        raise InputError(
            f"{subject} holds {column.dtype} values, not numbers, dates or text. "
            f"Leave it out with {option('drop')}."
        )
    if column.dtype == pl.Binary:
        column = column.map_elements(_spell_bytes, pl.String)
    if column.dtype == pl.Datetime and kind != "category":
        column = column.cast(pl.Int64).cast(pl.Datetime(column.dtype.time_unit))  # as UTC
    if column.dtype == pl.Duration:
        column = column.dt.total_microseconds() / 86_400e6
    if column.dtype in (pl.Date, pl.Datetime):
        days = days_of_stamps(column.to_numpy())
        if (np.abs(days) > _FARTHEST_DAY).any():
            raise InputError(
                f"{subject} holds a {column.dtype} value that cannot be read (it is out of range). "
                f"Export it again, or leave the column out with {option('drop')}."
            )
        if kind in (None, "date"):
            return Cells(len(days), narrowed(days), kind="date")
    numeric = kind in (None, "number")
    if name not in table.binary and column.dtype in (pl.Float16, pl.Float32):
        column = pl.Series(as_printed(column.to_numpy()))
    if numeric and (column.dtype.is_numeric() or column.dtype == pl.Boolean):
        marks = table.float_marks if column.dtype.is_float() else frozenset()
        return Cells(len(column), narrowed(column.cast(pl.Float64).to_numpy()), marks=marks)
    column = column.cast(pl.String)
    if (column.str.len_bytes() > LONGEST_CELL).any():
        lengths = column.str.len_chars()
        row = lengths.arg_max() or 0
        check_cell_length(f"{table.name}, {table.cite([rows.places[row]])}", name, lengths[row])
    return _text_cells(column, numeric)


def texts_as_series(name: str, cells: Cells) -> pl.Series:
    codes = cells.spread(np.arange(len(cells.texts)), len(cells.texts))
    return pl.Series(name, [*cells.texts, None], pl.String).gather(codes).replace("", None)


def _spell_bytes(value: bytes) -> str:
    """Parquet keeps UUIDs as 16 bytes, and some writers keep text as bytes too."""
    if not _NO_TEXT.search(text := value.decode(errors="replace")):
        return text
    return str(UUID(bytes=value)) if len(value) == 16 else value.hex()


def _text_cells(column: pl.Series, numeric: bool) -> Cells:
    texts, numbers, marks = column.unique(maintain_order=True).drop_nulls(), None, frozenset[str]()
    codes = _codes(column, texts)
    if numeric and len(texts) > _FEW_TEXTS:
        values, marks = _bare_numbers(texts)
        if not (wordy := np.isnan(values)).all():
            numbers, texts = narrowed(np.append(values, np.nan)[codes]), texts.filter(wordy)
            codes = _codes(column, texts)
    return Cells(len(column), numbers, texts.to_list(), codes, marks=marks)


def _codes(column: pl.Series, texts: pl.Series) -> np.ndarray:
    """Each row's index into these distinct texts, or -1."""
    indices = pl.Series(np.arange(len(texts), dtype=np.int32))
    if len(texts) <= _FEW_TEXTS:  # an Enum is quicker to apply, but slow to build
        indices = column.cast(pl.Enum(texts), strict=False).to_physical().cast(pl.Int32)
    elif len(texts) < len(column):
        indices = column.replace_strict(texts, indices, default=None)
    return indices.fill_null(-1).to_numpy()


def _bare_numbers(texts: pl.Series) -> tuple[np.ndarray, frozenset[str]]:
    """The value of each undressed number whose meaning is clear, and the marks they use."""
    bare = texts.str.contains(_BARE_NUMBER).to_numpy()
    unclear = texts.str.contains(_EITHER_MARK).to_numpy()
    has = {
        "point": texts.str.contains(".", literal=True).to_numpy(),
        "comma": texts.str.contains(",", literal=True).to_numpy(),
    }
    marks = frozenset(mark for mark in has if (bare & ~unclear & has[mark]).any())
    settled = len(marks) == 1 and not any(has[mark].any() for mark in has.keys() - marks)
    values = texts.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).to_numpy()
    return np.where(bare if settled else bare & ~unclear, values, np.nan), marks
