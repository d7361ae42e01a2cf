"""Tables already in memory. Arrays and pandas frames are read without Polars."""

import sys
from collections.abc import Collection, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.tables.limits import check_cell_length
from evoroc.tables.parsing.cells import Block, Cells, RawTable, narrowed
from evoroc.tables.sources.names import name_columns
from evoroc.tables.words import fold

_NUMBER = (float, int, Real, Decimal)


def _is(value: object, library: str, *classes: str) -> bool:
    """Without importing the library: a caller who holds such a value has done so already."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, c) for c in classes))


def open_frame(X: Any, stored_names: Sequence[str] | None = None) -> RawTable:
    """X as a table. An array takes `stored_names` by position, or else is named x0, x1…"""
    if _is(X, "polars", "LazyFrame"):
        X = X.collect()
    if _is(X, "polars", "DataFrame"):
        from evoroc.tables.sources.columnar import PolarsTable

        header = _header(X.columns, stored_names)
        return PolarsTable("X", X, header)
    if _is(X, "pandas", "DataFrame"):
        header = _header([str(name) for name in X.columns], stored_names)
        return ArrayTable(header, [column for _, column in X.items()], len(X))
    matrix = _as_array(X, "X")
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise InputError(
            "X must be a frame or a 2-D array, with equally long rows and at least one column, "
            f"but this {type(X).__name__} has the shape {matrix.shape}."
        )
    rows, width = matrix.shape
    if stored_names is not None and width != len(stored_names):
        raise InputError(
            f"X has {width} columns, but the model was trained on {len(stored_names)}. "
            "Pass the same columns in the same order, or a frame with their names."
        )
    return ArrayTable(stored_names or _array_names(width), list(matrix.T), rows)


def _array_names(width: int) -> list[str]:
    return [f"x{position}" for position in range(width)]


def _header(names: list[str], stored: Sequence[str] | None) -> Sequence[str]:
    """A model trained on an array knows no names, so it takes a frame by position."""
    nameless = stored is not None and list(stored) == _array_names(len(names))
    return stored if stored and nameless and not set(stored) & set(map(fold, names)) else names


def _as_array(values: Any, what: str) -> np.ndarray:
    if hasattr(values, "toarray"):
        raise InputError(f"{what} is sparse, which is not supported. Pass {what}.toarray().")
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), None, values.data)  # type: ignore[call-overload]
    try:
        array = np.asarray(values)
        # NumPy turns the numbers in a mixed list into text.
        mixed = array.dtype.kind in "US" and not isinstance(values, np.ndarray)
        return np.asarray(values, object) if mixed else array
    except ValueError as error:
        raise InputError(f"The rows of {what} differ in length. Make them equal.") from error


def outcome_cells(y: Any) -> tuple[str, Cells]:
    """The name of y, and its values as text."""
    name = getattr(y, "name", None)
    column = y if _is(y, "pandas", "Series") else _as_array(y, "y")
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.ndim != 1:
        raise InputError(f"y must hold one value for each row, but has the shape {column.shape}.")
    return name if isinstance(name, str) and name.strip() else "y", _cells(column, "y", True)


class ArrayTable(RawTable):
    """Columns that are NumPy arrays or pandas series."""

    def __init__(self, header: Sequence[str], arrays: list[Any], size: int) -> None:
        super().__init__("X")
        self._arrays, self._size = arrays, size
        name_columns(self, header)

    def gather(self, names: Sequence[str], as_text: Collection[str]) -> Block:
        cells = {n: _cells(self._arrays[self.columns[n]], n, n in as_text) for n in names}
        return Block(cells, np.arange(self._size))


def _cells(column: Any, name: str, as_text: bool) -> Cells:
    if not isinstance(column.dtype, np.dtype) and column.dtype.kind != "T":
        # One of pandas' own types: text, categories, or numbers and dates with gaps.
        if column.dtype.kind in "iuf" and not as_text:
            return _cells(column.to_numpy(np.float64, na_value=np.nan), name, as_text)
        codes, distinct = column.factorize()
        # A gap has the code -1, which picks the None at the end.
        return _object_cells([*distinct.tolist(), None], name, as_text).take(codes)
    array = np.asarray(column)
    kind = array.dtype.kind
    if kind in "cV":
        raise InputError(f"Column '{name}' holds {array.dtype} values, which are not supported.")
    if kind == "m":
        array, kind = array / np.timedelta64(1, "D"), "f"
    if kind in "biuf" and not as_text:
        # A copy, so that the table does not change when the caller's array does.
        return Cells(len(array), narrowed(np.array(array)))
    if kind in "OT":
        return _object_cells(array.tolist(), name, as_text)
    distinct, codes = np.unique(array, return_inverse=True)
    return _object_cells(list(distinct), name, as_text).take(codes)


def _object_cells(values: list[Any], name: str, as_text: bool) -> Cells:
    numbers = np.full(len(values), np.nan)
    codes = np.full(len(values), -1, np.int32)
    code_of: dict[str, int] = {}
    for row, value in enumerate(values):
        if not isinstance(value, str):
            if value is None:
                continue
            # True stays a word, as it is in a file, in case the column has other words.
            if not as_text and isinstance(value, _NUMBER) and not isinstance(value, bool):
                numbers[row] = float(value)
                continue
            value = _text_of(value, name, row)
        codes[row] = code_of.setdefault(str(value), len(code_of))
    check_cell_length("X", name, max(map(len, code_of), default=0))
    return Cells.from_codes(codes, list(code_of), None if as_text else narrowed(numbers))


def _text_of(value: object, name: str, row: int) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, Collection | complex):
        raise InputError(
            f"Column '{name}' holds a {type(value).__name__} in row {row}, where a number, a date "
            "or text must be. Leave the column out."
        )
    return str(value)
