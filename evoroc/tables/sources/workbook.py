"""One sheet of an Excel workbook. A sheet is small enough to be read whole."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from evoroc.errors import InputError, import_extra
from evoroc.tables.limits import MOST_SHEET_CELLS, check_cells, check_unpacked
from evoroc.tables.sources.cell_formats import as_shown, formatted_cells
from evoroc.tables.sources.page import EDGE_ROWS, PageTable, Row, find_header
from evoroc.tables.sources.raw import RawRows, Shown, Wanted
from evoroc.tables.words import fold
from evoroc.wording import listed, option, quoted

_LAST_CELL = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>\s*<[vif]')
_UNCALCULATED = re.compile(rb'fullCalcOnLoad="(?:1|true)"')
_DAY_ZERO = datetime(1899, 12, 31)


class WorkbookTable(PageTable):
    def __init__(self, path: Path, sheet: str | None) -> None:
        super().__init__(path.name)
        calamine = import_extra("python_calamine", "excel", f"Reading {path.name}")
        with self._refusing_damage():
            self._content = path.read_bytes()
            self._settings = _checked_settings(self.name, self._content)
            chosen = self._choose_sheet(calamine.load_workbook(io.BytesIO(self._content)), sheet)
            page = chosen.to_python(skip_empty_area=False)
            self._sheet, self._merges = chosen.name, chosen.merged_cell_ranges or []
        top = self._texts(page[:EDGE_ROWS])
        self.take_header(top, start := find_header(self.name, top))
        start += 1
        end = len(page) - self.take_footer([], self._texts(page[start:][-EDGE_ROWS:]))
        rows, places = page[start:end], np.arange(start, end) + 1
        empty = self._equal_to([""] * len(self.header), rows)
        self._places = places[self.data_rows(empty, self._equal_to(self.header, rows), places)]
        self._cells, self._start = np.array(page[:end], object), start
        self._formulas: dict[int, set[object]] = defaultdict(set)  # their values, by column

    def batches(self, wanted: Wanted) -> Iterator[RawRows]:
        cells = self._cells if self.edition == 1 else self._as_seen
        for name in wanted:
            self._check_formulas(name)
        columns = {name: cells[self._places - 1, self.columns[name]] for name in wanted}
        yield RawRows({name: self._timed(columns[name]) for name in wanted}, self._places)

    @cached_property
    def _as_seen(self) -> np.ndarray:
        """The cells with their formats, and with each merged value in all of its range."""
        cells = self._cells
        if self._settings:
            self._apply_formats(cells)
        for (top, left), (bottom, right) in self._merges:
            banner = right > left and 2 * (right - left + 1) > len(self.columns)
            if self._start <= top < len(cells) and left < cells.shape[1] and not banner:
                cells[top : bottom + 1, left : right + 1].fill(cells[top, left])
        return cells

    def _apply_formats(self, cells: np.ndarray) -> None:
        first_numbers = np.vectorize(lambda cell: isinstance(cell, float))(cells).argmax(axis=0)
        top = max(self._start, int(first_numbers.max())) + EDGE_ROWS
        for row, column, is_formula, number_format in self._formats(top, len(cells)):
            inside = row < len(cells) and column < cells.shape[1]
            if is_formula and row >= self._start:
                self._formulas[column].add(cells[row, column] if inside else "")
            if inside:
                cells[row, column] = as_shown(cells[row, column], number_format)

    def _formats(self, top: int, rows: int) -> list[tuple[int, int, bool, str]]:
        """All or none: their reader refuses some workbooks whose values can be read."""
        try:
            return [
                (cell.row - 1, cell.column - 1, cell.data_type == "f", cell.number_format)
                for cell in formatted_cells(self._content, self._sheet, top, rows)
            ]
        except (InputError, MemoryError):
            raise
        except Exception:  # zip, XML and openpyxl each have kinds of their own
            self.warnings.append(
                f"{self.name}: its values were read, but its formats could not be, so 12% is 0.12 "
                "and a code has no leading zeros. If that matters, save it as an ordinary Excel "
                "workbook, not as Strict Open XML."
            )
            return []

    def _check_formulas(self, name: str) -> None:
        """Programs that write formulas leave them blank or 0, and ask Excel to work them out."""
        values = self._formulas[self.columns[name]]
        message = (
            f"{self.name}: the formulas in column {quoted(name)} were saved with no values. "
            "Open the file in Excel or LibreOffice, have it recalculate, and save it."
        )
        if values and values <= {"", 0} and _UNCALCULATED.search(self._settings):
            raise InputError(message)
        if values == {""}:
            self.warnings.append(message)

    def _timed(self, cells: np.ndarray) -> np.ndarray:
        """A time of day is a duration. In edition 1, both are moments after day zero."""
        if {time, timedelta} & set(map(type, cells)):
            for row, cell in enumerate(cells):
                if isinstance(cell, time):
                    cells[row] = cell = datetime.combine(_DAY_ZERO, cell) - _DAY_ZERO
                if isinstance(cell, timedelta) and self.edition == 1:
                    cells[row] = _DAY_ZERO + cell - timedelta(cell.days >= 60)  # 29 February 1900
        return cells

    @contextmanager
    def _refusing_damage(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # zip, XML and the reader each have kinds of their own
            cause = str(error).partition("\n")[0][:200]
            raise InputError(
                f"{self.name} is not an Excel workbook that can be read ({cause}). "
                "Save it again without a password; if it is a zip archive, unpack it."
            ) from error

    def spell(self, value: object) -> str:
        if isinstance(value, Shown):
            return value.text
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


def _checked_settings(name: str, content: bytes) -> bytes:
    """An xlsx file's workbook part, and nothing for other formats. Too large a file is refused.

    The reader unpacks a sheet whole, and makes room for every cell up to the last filled one.
    """
    if not content.startswith(b"PK"):
        return b""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_unpacked(name, sum(part.file_size for part in archive.infolist()), len(content))
        parts = archive.namelist()
        for part in (part for part in parts if part.startswith("xl/worksheets/")):
            with archive.open(part) as stream:
                stated = _area(_LAST_CELL.findall(stream.read(4096)))
            if stated > MOST_SHEET_CELLS:  # which counts blank cells too, if they have a format
                check_cells(name, _area(_FILLED_CELL.findall(archive.read(part))), MOST_SHEET_CELLS)
        return archive.read("xl/workbook.xml") if "xl/workbook.xml" in parts else b""


def _area(cells: list[tuple[bytes, bytes]]) -> int:
    """From A1 to the furthest row and column of these cells."""
    letters = max((column.rjust(3, b"@") for column, _ in cells), default=b"")
    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
    return width * max((int(row) for _, row in cells), default=0)
