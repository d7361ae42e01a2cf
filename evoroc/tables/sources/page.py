"""What CSV files and sheets share: titles above the table, totals and footnotes below it."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from evoroc.errors import InputError
from evoroc.tables.parsing.numbers import is_number, read_amount
from evoroc.tables.sources.raw import RawTable
from evoroc.tables.words import fold, is_missing
from evoroc.wording import counted, listed, quoted

Row = Sequence[str]

EDGE_ROWS = 100  # how many rows at each end are looked at
_TOTAL = re.compile(
    r"(?:grand |overall )?(?:totals?|sum|summe|gesamt(?:summe|ergebnis)?|totaal|totale?|somme"
    r"|average|mean)(?: général| general)? ?:?(?: ?\(.*\))?"
)
_FOOTNOTE = re.compile(r"#.*|\(?\d[\d,.]* (?:rows?|records?)\b.*|[^\W\d]+: .*|\S+(?: \S+){2,}")


class PageTable(RawTable):
    header: Row
    used_width: int  # up to the last column that most rows fill, named or not
    _header_repeats = False

    def take_header(self, top: Sequence[Row], index: int) -> None:
        """Name the columns by this one of the top rows."""
        self.header = top[index]
        data = [row[: len(self.header)] for row in top[index + 1 :] if filled(row)]
        fills = Counter(at for row in data for at, cell in enumerate(row) if cell.strip())
        self.used_width = max((at + 1 for at in fills if 2 * fills[at] > len(data)), default=0)
        self.name_columns(self.header, empty=set(range(len(self.header))) - fills.keys())
        if titles := sum(bool(filled(row)) for row in top[:index]):
            self.notes.append(f"{self.name}: skipped {counted(titles, 'title row')}.")

    def take_footer(self, above: Sequence[Row], bottom: Sequence[Row]) -> int:
        """How many of the `bottom` rows are totals, footnotes or empty."""
        end = len(bottom)
        while end and _is_footer(bottom[end - 1], [self.header, *above, *bottom[: end - 1]]):
            end -= 1
        if starts := [quoted(cells[0].strip()) for cells in map(filled, bottom[end:]) if cells]:
            self.warnings.append(
                f"{self.name}: left out {counted(len(starts), 'row')} of totals or notes at the "
                f"end ({', '.join(starts)})."
            )
        return len(bottom) - end

    def data_rows(self, empty: np.ndarray, repeats: np.ndarray, places: np.ndarray) -> np.ndarray:
        """The rows that are neither empty nor the header's copies in files that were joined."""
        self.empty_rows += int(empty.sum())
        # A header such as 0, 1, 2 can equal a real row.
        if not repeats.any() or sum(not is_number(name) for name in self.columns) < 2:
            return ~empty
        if not self._header_repeats:
            self._header_repeats = True
            self.warnings.append(
                f"{self.name}: left out copies of the header, "
                f"first on {self.unit} {places[repeats][0]}."
            )
        return ~(empty | repeats)


def filled(row: Row) -> list[str]:
    return [cell for cell in row if cell.strip()]


def _has_numbers(row: Row) -> bool:
    return any(map(is_number, row))


def find_header(source: str, rows: Sequence[Row]) -> int:
    """The first row that fills more than half of the table's width.

    It yields to a fuller row of distinct words just below, as a long title does to the header.
    """
    widths = [0 if _is_comment(row) else len(filled(row)) for row in rows]
    if not any(widths):
        raise InputError(f"{source} is empty. It needs a header row, and rows of data below it.")
    widest = max(widths)
    header = next(index for index, width in enumerate(widths) if 2 * width > widest)
    fuller = next((i for i in range(header, len(rows)) if widths[i] > widths[header]), None)
    if fuller is not None and fuller - header <= 10:
        names = filled(rows[fuller])
        wordy = not _has_numbers(names) and not any(map(is_missing, names))
        below = [row for row in rows[fuller + 1 :] if filled(row)][:5]
        if wordy and len(set(names)) == len(names) and below and all(map(_has_numbers, below)):
            header = fuller
    _refuse_data_as_header(source, filled(rows[header]))
    return header


def _is_comment(row: Row) -> bool:
    """'# Exported on 5 June, 2024' is one, but '#' and '# of calls' begin headers."""
    return bool(row) and row[0].startswith("# ") and any(cell[:1] == " " for cell in row[1:])


def _refuse_data_as_header(source: str, names: list[str]) -> None:
    numbers = [name.strip() for name in names if is_number(name)]
    # Years, or a frame's 0, 1, 2, are real names: whole numbers that rise.
    whole = [int(name) for name in numbers if name.isdecimal()]
    if 2 * len(numbers) > len(names) and (whole != sorted(set(whole)) or len(whole) < len(numbers)):
        raise InputError(
            f"{source} seems to have no header: its first row is "
            f"{listed([quoted(name) for name in names])}. Add a row of column names."
        )


def _is_footer(row: Row, above: Sequence[Row]) -> bool:
    cells = filled(row)
    if not cells:
        return True
    position = list(row).index(cells[0])
    word = fold(cells[0])
    column = [fold(other[position]) for other in above if len(other) > position and filled(other)]
    if len(column) < 2 or word in column:
        return False  # the only row, or a category that happens to be called "Total"
    if _TOTAL.fullmatch(word):
        return all(not np.isnan(read_amount(cell)).all() or is_missing(cell) for cell in cells[1:])
    # An id may have several words too, so a footnote must also stand apart from the rows.
    apart = not filled(above[-1]) or len(row) == 1 or not any(" " in cell for cell in column[1:])
    alone = len(cells) == 1 and any(len(filled(other)) > 1 for other in above)
    return alone and position == 0 and apart and bool(_FOOTNOTE.fullmatch(word))
