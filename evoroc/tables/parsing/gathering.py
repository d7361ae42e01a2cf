"""A source's columns as cells. A typed number or date stays one, and text waits to be parsed."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.tables.limits import MOST_CELLS, check_cell_length, check_cells
from evoroc.tables.parsing.cells import CellBlock, Cells, narrowed
from evoroc.tables.parsing.dates import days_of, days_of_stamps
from evoroc.tables.parsing.floats import as_printed, is_narrow
from evoroc.tables.sources.frames import comes_from
from evoroc.tables.sources.raw import RawRows, RawTable, Shown, Wanted
from evoroc.tables.words import SHEET_ERROR
from evoroc.wording import quoted


def gather(table: RawTable, wanted: Wanted) -> CellBlock:
    """All rows of these columns."""
    room = min(table.expected_rows * 5 // 4, MOST_CELLS // max(len(wanted), 1))
    blocks = (to_block(table, rows, wanted) for rows in table.batches(wanted))
    return joined(table, blocks, wanted, room)


def joined(
    table: RawTable, blocks: Iterable[CellBlock], names: Collection[str], room: int = 0
) -> CellBlock:
    """These blocks, one below the other. `room` is a guess at their rows."""
    piles, places, size = {name: _Pile(room) for name in names}, [np.empty(0, np.int64)], 0
    for block in blocks:
        check_cells(table.name, (size + len(block)) * len(names), MOST_CELLS)
        for name, cells in block.cells.items():
            if cells.numbers is not None and piles[name].clashes_with(cells):
                first = block.places[~np.isnan(cells.numbers)][:1]
                raise InputError(
                    f"{table.name}: column {quoted(name)} has a {cells.kind} on "
                    f"{table.cite(first)}, but another type in an earlier file. Save it with one "
                    "type in all files."
                )
            piles[name].add(cells, size)
        places.append(block.places)
        size += len(block)
    return CellBlock({name: piles.pop(name).finish(size) for name in names}, np.concatenate(places))


def as_texts(table: RawTable, block: CellBlock, names: list[str]) -> dict[str, Cells]:
    """These columns as they were typed: codes such as 007 or 12E3 may have passed for numbers."""
    cells = {name: block.cells[name] for name in names if name in block.cells}
    if coded := [name for name in names if name not in cells or cells[name].ready_count]:
        again = gather(table, dict.fromkeys(coded, "category"))
        cells |= again.keep(np.isin(again.places, block.places)).cells
    return {name: cells[name] for name in names}


def to_block(table: RawTable, rows: RawRows, wanted: Wanted) -> CellBlock:
    cells = {}
    for name, kind in wanted.items():
        if comes_from(rows.columns[name], "polars", "Series"):
            from evoroc.tables.parsing.series import series_cells  # arrays do without Polars

            cells[name] = series_cells(table, name, rows, kind)
        else:
            cells[name] = _array_cells(table, name, rows.columns[name], kind)
        if table.edition > 1:
            texts = cells[name].texts
            texts = ["#N/A" if "#" in t and SHEET_ERROR.fullmatch(t) else t for t in texts]
            cells[name] = replace(cells[name], texts=texts)
    return CellBlock(cells, rows.places)


def _array_cells(table: RawTable, name: str, column: Any, kind: str | None) -> Cells:
    # With no rows, and so no gaps, each of pandas' own types shows the type that it holds.
    if name not in table.binary and is_narrow(held := np.asarray(column.take([])).dtype):
        column = as_printed(np.asarray(column, held))
    if not isinstance(column.dtype, np.dtype) and column.dtype.kind != "T":
        # One of pandas' own types: text, categories, or numbers and dates with gaps.
        if column.dtype.kind in "iuf" and kind in (None, "number"):
            return Cells(len(column), narrowed(column.to_numpy(float, True, na_value=np.nan)))
        codes, distinct = column.factorize()
        # A gap has the code -1, which picks the None at the end.
        return _object_cells(table, name, [*distinct.tolist(), None], kind).take(codes)
    array = np.asarray(column)
    if array.dtype.kind in "cV":
        raise InputError(f"Column '{name}' holds {array.dtype} values, which are not supported.")
    if array.dtype.kind == "m":
        array = array / np.timedelta64(1, "D")
    if array.dtype.kind in "biuf" and kind in (None, "number"):
        # A copy, so that the table does not change when the caller's array does.
        return Cells(len(array), narrowed(np.array(array)))
    if array.dtype.kind == "M" and kind in (None, "date"):
        return Cells(len(array), narrowed(days_of_stamps(array)), kind="date")
    if array.dtype.kind in "OT":
        return _object_cells(table, name, array.tolist(), kind)
    distinct, codes = np.unique(array, return_inverse=True)
    return _object_cells(table, name, list(distinct), kind).take(codes)


def _object_cells(table: RawTable, name: str, values: list[Any], kind: str | None) -> Cells:
    types = set(map(type, values))
    if (
        table.edition > 1
        and kind in (None, "number")
        and any(issubclass(t, timedelta) for t in types)
    ):
        values = [v / timedelta(1) if isinstance(v, timedelta) else v for v in values]
    if name not in table.binary and types & {np.float16, np.float32, Decimal}:
        values = [_by_digits(value, kind) for value in values]
    kinds = list(map(_kind_of, values))
    counts = Counter(filter(None, kinds))
    # Beside anything else True is a word, as it is in a file.
    if counts.keys() == {"truth"} and kind in (None, "number"):
        kinds, kind = [found and "number" for found in kinds], "number"
    kind = kind or max(("number", "date"), key=counts.__getitem__)
    ready = days_of if kind == "date" else float
    numbers, codes = np.full(len(values), np.nan), np.full(len(values), -1, np.int32)
    code_of: dict[str, int] = {}
    for row, (value, found) in enumerate(zip(values, kinds, strict=True)):
        if found == kind:
            numbers[row] = ready(value)
        elif found == "nested":
            raise InputError(
                f"Column '{name}' holds a {type(value).__name__} in row {row}, where a number, "
                "a date or text must be. Leave the column out."
            )
        elif found:
            codes[row] = code_of.setdefault(table.spell(value), len(code_of))
    check_cell_length(table.name, name, max(map(len, code_of), default=0))
    if kind not in kinds:
        return Cells(len(values), None, list(code_of), codes)
    signs = np.array([getattr(value, "sign", "") for value in values]) if Shown in types else None
    return Cells(len(values), narrowed(numbers), list(code_of), codes, kind, signs=signs)


def _by_digits(value: object, kind: str | None) -> object:
    if isinstance(value, Decimal) and kind == "category":
        return f"{value:f}"  # or a zero with many places would be 0E-10
    return float(str(value)) if isinstance(value, np.float16 | np.float32) else value


def _kind_of(value: object) -> str | None:
    """None for a gap."""
    if value is None or isinstance(value, (str, bytes)):
        return "text" if value else None
    if isinstance(value, bool | np.bool_):
        return "truth"
    if isinstance(value, (float, int, date, Decimal, Real)):
        return None if value != value else "date" if isinstance(value, date) else "number"
    return "nested" if isinstance(value, Collection | complex) else "text"


class _Pile:
    """One column's batches, in little more memory than the result takes."""

    def __init__(self, room: int) -> None:
        self._numbers, self._codes = _Buffer(room, np.nan), _Buffer(room, -1)
        self._code_of: dict[str, int] = {}
        self._kind: str | None = None  # of the ready values so far
        self._marks: frozenset[str] = frozenset()
        self._signs: dict[int, np.ndarray] = {}  # of each sheet, by its first row

    def clashes_with(self, cells: Cells) -> bool:
        """Typed dates below typed numbers, or the reverse."""
        return self._kind not in (None, cells.kind) and cells.ready_count > 0

    def add(self, cells: Cells, start: int) -> None:
        if cells.numbers is not None:
            self._numbers.write(start, cells.numbers)
            self._marks |= cells.marks
            # A column that is empty in one file says nothing of its kind.
            if self._kind is None and cells.ready_count:
                self._kind = cells.kind
            if cells.signs is not None:
                self._signs[start] = cells.signs
        if cells.texts:
            codes = [self._code_of.setdefault(text, len(self._code_of)) for text in cells.texts]
            self._codes.write(start, cells.spread(np.array(codes, np.int32), -1))

    def finish(self, size: int) -> Cells:
        signs = None
        if self._signs:
            signs = np.zeros(size, np.result_type(*self._signs.values()))
            for start, own in self._signs.items():
                signs[start : start + len(own)] = own
        numbers, kind = self._numbers.finish(size), self._kind or "number"
        cells = Cells(size, numbers, kind=kind, marks=self._marks, signs=signs)
        codes = self._codes.finish(size)
        return cells if codes is None else replace(cells, texts=list(self._code_of), codes=codes)


class _Buffer:
    """Room that is never written takes no memory, while a list of pieces would need it twice."""

    def __init__(self, room: int, gap: float) -> None:
        self._room, self._gap = room, gap
        self._values, self._end = np.empty(0, np.int8), 0

    def write(self, start: int, new: np.ndarray) -> None:
        end, old = start + len(new), self._values
        if not len(new):
            return
        if end > self._room:
            self._room = 2 * end if self._end else end
        if end > len(old) or new.itemsize > old.itemsize:
            self._values = np.empty(self._room, np.result_type(old, new))
            self._values[: self._end] = old[: self._end]
        self._values[self._end : start], self._values[start:end] = self._gap, new
        self._end = end

    def finish(self, size: int) -> np.ndarray | None:
        if not self._end:
            return None
        self._values.resize(size, refcheck=False)
        self._values[self._end :] = self._gap
        return self._values
