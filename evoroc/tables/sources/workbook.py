"""One sheet of an Excel workbook. A sheet is small enough to be read whole."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from evoroc.errors import InputError, import_extra
from evoroc.tables.limits import MOST_SHEET_CELLS, check_cells, check_unpacked
from evoroc.tables.sources.page import EDGE_ROWS, PageTable, Row
from evoroc.tables.sources.raw import Rows, Wanted
from evoroc.tables.words import fold
from evoroc.wording import listed, option, quoted

_LAST_CELL = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_DAY_ZERO = datetime(1899, 12, 31)


class WorkbookTable(PageTable):
    def __init__(self, path: Path, sheet: str | None) -> None:
        super().__init__(path.name)
        calamine = import_extra("python_calamine", "excel", f"Reading {path.name}")
        try:
            _check_size(path)
            book = calamine.load_workbook(io.BytesIO(path.read_bytes()))
            page = self._choose_sheet(book, sheet).to_python(skip_empty_area=False)
        except (
            calamine.CalamineError,
            *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeError),
        ) as error:
            cause = str(error).partition("\n")[0][:200]
            raise InputError(
                f"{self.name} is not an Excel workbook that can be read ({cause}). "
                "Save it again without a password; if it is a zip archive, unpack it."
            ) from error
        start = self.take_header(self._texts(page[:EDGE_ROWS])) + 1
        end = len(page) - self.take_footer([], self._texts(page[start:][-EDGE_ROWS:]))
        rows, places = page[start:end], np.arange(start, end) + 1
        empty = self._equal_to([""] * len(self.header), rows)
        keep = self.data_rows(empty, self._equal_to(self.header, rows), places)
        self._cells = np.array(rows, object).reshape(-1, len(self.header))[keep]
        self._places = places[keep]

    def batches(self, wanted: Wanted) -> Iterator[Rows]:
        columns = {name: _on_dates(self._cells[:, self.columns[name]]) for name in wanted}
        yield Rows(columns, self._places)

    def spell(self, value: object) -> str:
        if isinstance(value, float) and value.is_integer():
            return str(int(value))
        if isinstance(value, bool):
            return str(value).lower()
        return f"{value} 00:00:00" if type(value) is date else str(value)

    def _texts(self, rows: list[list[object]]) -> list[Row]:
        return [list(map(self.spell, row)) for row in rows]

    def _equal_to(self, texts: Row, rows: list[list[object]]) -> np.ndarray:
        def equal(cell: object, text: str) -> bool:
            return self.spell(cell).strip() == text.strip()

        return np.array([all(map(equal, row, texts)) for row in rows], bool)

    def _choose_sheet(self, book: Any, wanted: str | None) -> Any:
        """The sheet of that name or number; without one, the only sheet that holds a table."""
        names: list[str] = book.sheet_names
        sheets = listed([quoted(name) for name in names], 20)
        if wanted is not None:
            numbered = {str(number): name for number, name in enumerate(names, 1)}
            name = (numbered | {fold(name): name for name in names}).get(fold(wanted))
            if name is None:
                raise InputError(f"{self.name} has no sheet {quoted(wanted)}. It has {sheets}.")
            names = [name]
        loaded = [book.get_sheet_by_name(name) for name in names]
        visible = {s.name for s in book.sheets_metadata if s.visible == type(s.visible).Visible}
        shown = [sheet for sheet in loaded if sheet.name in visible and sheet.height]
        tables = [sheet for sheet in shown if min(sheet.height, sheet.width) > 1] or shown or loaded
        if not any(sheet.height for sheet in tables):
            raise InputError(f"{self.name} is empty. It needs a header row, and rows of data.")
        if len(tables) > 1:
            raise InputError(
                f"{self.name} has several sheets: {sheets}. Choose one with {option('sheet')}."
            )
        if len(names) > 1:
            self.notes.append(f"{self.name}: read the sheet {quoted(tables[0].name)}.")
        return tables[0]


def _on_dates(cells: np.ndarray) -> np.ndarray:
    """To a sheet, a time of day or a duration is a moment soon after its day zero."""
    if {time, timedelta} & set(map(type, cells)):
        for row, cell in enumerate(cells):
            if isinstance(cell, time):
                cells[row] = datetime.combine(_DAY_ZERO, cell)
            elif isinstance(cell, timedelta):
                cells[row] = _DAY_ZERO + cell - timedelta(cell.days >= 60)  # its 29 February 1900
    return cells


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
