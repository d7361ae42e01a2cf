"""Tables already in memory: frames, arrays and lists of rows."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.tables.sources.raw import RawRows, RawTable, Wanted
from evoroc.tables.words import fold

_CATEGORICAL = ("category", "dictionary<", "Categorical", "Enum")  # in pandas, and in Polars
_ANY_ZONE = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"


class FrameTable(RawTable):
    def __init__(self, name: str, header: Sequence[str], columns: list[Any]) -> None:
        super().__init__(name)
        self._columns = columns
        self.name_columns(header)
        types = {name: str(columns[at].dtype) for name, at in self.columns.items()}
        self.coded = {name for name in types if types[name].startswith(_CATEGORICAL)}

    def batches(self, wanted: Wanted) -> Iterator[RawRows]:
        columns = {name: self._columns[self.columns[name]] for name in wanted}
        yield RawRows(columns, np.arange(len(self._columns[0])))


def comes_from(value: object, library: str, class_name: str) -> bool:
    """Without importing the library: a caller who holds such a value has done so already."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, getattr(module, class_name))


@contextmanager
def any_time_zone() -> Iterator[None]:
    """Polars knows no zone such as +05:30. Arrow's times are in UTC, so none is needed."""
    unset = _ANY_ZONE not in os.environ
    os.environ.setdefault(_ANY_ZONE, "1")
    try:
        yield
    finally:
        if unset:
            os.environ.pop(_ANY_ZONE, None)


def open_frame(X: Any, stored_names: Sequence[str] | None = None) -> RawTable:
    """X as a table. An array takes `stored_names` by position, or else is named x0, x1…"""
    if comes_from(X, "pyarrow", "Table") or comes_from(X, "pyarrow", "RecordBatch"):
        return _open_arrow(X, _header(X.column_names, stored_names))
    if comes_from(X, "polars", "LazyFrame"):
        X = X.collect()
    if comes_from(X, "polars", "DataFrame"):
        return FrameTable("X", _header(X.columns, stored_names), X.get_columns())
    if comes_from(X, "pandas", "DataFrame"):
        header = _header([str(name) for name in X.columns], stored_names)
        return FrameTable("X", header, [column for _, column in X.items()])
    matrix = _as_array(X, "X")
    if matrix.ndim != 2 or not (width := matrix.shape[1]):
        raise InputError(
            "X must be a frame or a 2-D array, with equally long rows and at least one column, "
            f"but this {type(X).__name__} has the shape {matrix.shape}."
        )
    if stored_names is not None and width != len(stored_names):
        raise InputError(
            f"X has {width} columns, but the model was trained on {len(stored_names)}. "
            "Pass the same columns in the same order, or a frame with their names."
        )
    return FrameTable("X", stored_names or _array_names(width), list(matrix.T))


def open_outcomes(y: Any) -> tuple[str, RawTable]:
    """The name of y, and a table whose one column, "y", holds its values."""
    name = getattr(y, "name", None)
    column = y if comes_from(y, "pandas", "Series") else _as_array(y, "y")
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.ndim != 1:
        raise InputError(f"y must hold one value for each row, but has the shape {column.shape}.")
    return name if isinstance(name, str) and name.strip() else "y", FrameTable("y", ["y"], [column])


def index_warnings(X: Any, y: Any) -> list[str]:
    """pandas would pair rows by their index, and evoroc pairs them by position."""
    labelled = comes_from(y, "pandas", "Series") or comes_from(y, "pandas", "DataFrame")
    if not labelled or not comes_from(X, "pandas", "DataFrame") or X.index.equals(y.index):
        return []
    if not X.index.isin(y.index).all():
        return []  # one of them was numbered afresh
    return [
        "X and y have the same index in another order, and their rows were paired by position. "
        "If they belong together by index, pass y.loc[X.index]."
    ]


def _open_arrow(X: Any, header: Sequence[str]) -> RawTable:
    import polars as pl

    with any_time_zone():
        table = FrameTable("X", header, [pl.Series(column) for column in X.columns])
    types = list(map(str, X.schema.types))  # Polars unpacks a dictionary of numbers
    table.coded = {name for name, at in table.columns.items() if types[at].startswith(_CATEGORICAL)}
    return table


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
        if values.dtype.kind == "f":  # a float32 must stay one
            return np.asarray(values.filled(np.nan))
        return np.where(np.ma.getmaskarray(values), None, values.data)  # type: ignore[call-overload]
    try:
        array = np.asarray(values)
        # NumPy turns the numbers in a mixed list into text.
        mixed = array.dtype.kind in "US" and not isinstance(values, np.ndarray)
        return np.asarray(values, object) if mixed else array
    except ValueError as error:
        raise InputError(f"The rows of {what} differ in length. Make them equal.") from error
