"""One sheet of an Excel workbook. A sheet is small enough to be read whole."""

import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from evoroc.errors import InputError, import_extra
from evoroc.tables.limits import MOST_SHEET_CELLS, check_cells, check_unpacked
from evoroc.tables.sources.columnar import Rows
from evoroc.tables.sources.layout import EDGE_ROWS, Row, footer_length
from evoroc.tables.sources.page import PageTable
from evoroc.tables.words import fold
from evoroc.wording import listed, quoted

_LAST_CELL = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')


class WorkbookTable(PageTable):
    def __init__(self, path: Path, sheet: str | None) -> None:
        super().__init__(path.name)
        fastexcel = import_extra("fastexcel", "excel", f"Reading {path.name}")
        try:
            _check_size(path)
            self._load(fastexcel.read_excel(path.read_bytes()), sheet)
        except (
            fastexcel.FastExcelError,
            *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeError),
        ) as error:
            cause = str(error).partition("\n")[0][:200]
            raise InputError(
                f"{self.name} is not an Excel workbook that can be read ({cause}). "
                "Save it again without a password; if it is a zip archive, unpack it."
            ) from error

    def _load(self, book: Any, wanted: str | None) -> None:
        sheet, page = self._choose_sheet(book, wanted)
        start = self.take_header(_texts(page.head(EDGE_ROWS))) + 1
        bottom = _texts(page[start:].tail(EDGE_ROWS))
        footer = footer_length([self.header, *bottom])
        self.note_footer(bottom[len(bottom) - footer :])
        self._page = page[start : page.height - footer]
        self._places = start + 1 + np.arange(self._page.height)
        self._numbers: dict[int, pl.Series] = {}
        if self._page.height:
            rows = {"skip_rows": start, "n_rows": self._page.height}
            self._restore_numbers(partial(book.load_sheet, sheet, header_row=None, **rows))

    def _restore_numbers(self, load: Callable[..., Any]) -> None:
        """As text a number is cut to nine decimals, and 1.234 could be taken for thousands."""
        floats = load(dtypes="float").to_polars()
        positions = [at for at, column in enumerate(floats) if column.count()]
        if not positions:
            return
        typed = load(use_columns=positions, schema_sample_rows=None).to_polars()
        for at, column in zip(positions, typed, strict=True):
            text, exact = self._page.to_series(at), floats.to_series(at)
            if column.dtype.is_numeric() and column.null_count() == text.null_count():
                self._numbers[at] = column.alias(text.name)
            cut = (text.cast(pl.Float64, strict=False) != exact).fill_null(False)
            self._page.replace_column(at, text.zip_with(~cut, exact.cast(pl.String)))

    def _choose_sheet(self, book: Any, wanted: str | None) -> tuple[str, pl.DataFrame]:
        """The sheet of that name or number; without one, the only sheet that holds a table."""
        names: list[str] = book.sheet_names
        sheets = listed([quoted(name) for name in names], 20)
        if wanted is not None:
            numbered = {str(number): name for number, name in enumerate(names, 1)}
            name = (numbered | {fold(name): name for name in names}).get(fold(wanted))
            if name is None:
                raise InputError(f"{self.name} has no sheet {quoted(wanted)}. It has {sheets}.")
            names = [name]
        loaded = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in names
        ]
        shown = [sheet for sheet in loaded if sheet.visible == "visible" and sheet.height]
        tables = [sheet for sheet in shown if min(sheet.height, sheet.width) > 1] or shown or loaded
        if not any(sheet.height for sheet in tables):
            raise InputError(f"{self.name} is empty. It needs a header row, and rows of data.")
        if len(tables) > 1:
            raise InputError(f"{self.name} has several sheets: {sheets}. Choose one with --sheet.")
        if len(names) > 1:
            self.notes["sheet"] = f"{self.name}: read the sheet {quoted(tables[0].name)}."
        return tables[0].name, tables[0].to_polars()

    def batches(self, names: Sequence[str], as_text: Collection[str]) -> Iterator[Rows]:
        self.empty_rows = 0
        frame = self._page.clone()
        for at in self._numbers.keys() - {self.columns[name] for name in as_text}:
            frame.replace_column(at, self._numbers[at])
        yield self.data_rows(frame, self._places, names)


def _texts(frame: pl.DataFrame) -> list[Row]:
    return [[cell or "" for cell in row] for row in frame.rows()]


def _check_size(path: Path) -> None:
    """The reader unpacks a sheet whole, and makes room for every cell up to the last one."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        check_unpacked(path.name, sum(part.file_size for part in parts), path.stat().st_size)
        for part in parts:
            if part.filename.startswith("xl/worksheets/"):
                with archive.open(part) as stream:
                    corner = _LAST_CELL.search(stream.read(4096))
                if corner:
                    width = sum((c - 64) * 26**i for i, c in enumerate(reversed(corner[1])))
                    check_cells(path.name, width * int(corner[2]), MOST_SHEET_CELLS)
