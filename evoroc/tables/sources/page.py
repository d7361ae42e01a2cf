"""What CSV files and worksheets share: a header to find, and rows that hold no data."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from evoroc.tables.parsing.numbers import is_number
from evoroc.tables.sources.columnar import BatchedTable, Rows
from evoroc.tables.sources.layout import Row, filled, find_header
from evoroc.tables.sources.names import name_columns
from evoroc.wording import counted, quoted


class PageTable(BatchedTable):
    header: Row
    used_width: int  # up to the last column that most rows fill, named or not

    def take_header(self, top: Sequence[Row]) -> int:
        """Name the columns from the top rows, and return the header's index among them."""
        index = find_header(self.name, top)
        self.header = top[index]
        data = [row[: len(self.header)] for row in top[index + 1 :] if filled(row)]
        fills = Counter(at for row in data for at, cell in enumerate(row) if cell.strip())
        self.used_width = max((at + 1 for at in fills if 2 * fills[at] > len(data)), default=0)
        name_columns(self, self.header, empty=set(range(len(self.header))) - fills.keys())
        if titles := sum(bool(filled(row)) for row in top[:index]):
            self.notes["titles"] = f"{self.name}: skipped {counted(titles, 'title row')}."
        return index

    def note_footer(self, footer: Sequence[Row]) -> None:
        if starts := [quoted(cells[0].strip()) for cells in map(filled, footer) if cells]:
            self.warnings["footer"] = (
                f"{self.name}: left out {counted(len(starts), 'row')} of totals or notes at the "
                f"end ({', '.join(starts)})."
            )

    @staticmethod
    def empty_mask(frame: pl.DataFrame) -> np.ndarray:
        return _rows_equal_to([""] * frame.width, frame.get_columns())

    def data_rows(self, frame: pl.DataFrame, places: np.ndarray, names: Sequence[str]) -> Rows:
        """Without empty rows, and without the header's copies in files that were joined."""
        columns = frame.get_columns()
        empty = self.empty_mask(frame)
        repeats = _rows_equal_to(self.header, columns)
        if repeats.any() and sum(not is_number(name) for name in self.columns) < 2:
            repeats[:] = False  # a header such as 0, 1, 2 can equal a real row
        self.empty_rows += int(empty.sum())
        if repeats.any():
            self.warnings.setdefault(
                "repeats",
                f"{self.name}: left out copies of the header, "
                f"first on {self.unit} {places[repeats][0]}.",
            )
        if not (keep := ~(empty | repeats)).all():
            columns, places = frame.filter(keep).get_columns(), places[keep]
        return Rows({name: columns[self.columns[name]] for name in names}, places)


def _rows_equal_to(texts: Row, columns: list[pl.Series]) -> np.ndarray:
    equal = np.ones(len(columns[0]), bool)
    # Columns of numbers go first: they are quick to test, and one nearly always decides.
    pairs = sorted(zip(texts, columns, strict=False), key=lambda pair: pair[1].dtype == pl.String)
    for text, column in pairs:
        if column.dtype == pl.String:
            equal &= (column.fill_null("").str.strip_chars() == text.strip()).to_numpy()
        else:
            equal &= column.is_null().to_numpy() & (not text.strip())
        if not equal.any():
            break
    return equal
