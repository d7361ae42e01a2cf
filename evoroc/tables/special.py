"""Special codes: numbers that are no amounts, such as a bureau's 98 for "refused".

A code reads as missing in its own column, so it lies outside that column's scale, clipping and
monotone constraint, and outside every formula. A derived category column says which code a row has.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from evoroc.tables.schema import Column
from evoroc.tables.table import Categories, Table

NO_CODE = "none"


@dataclass(frozen=True)
class Codes(Categories):
    """Categories of which none is too rare for a term of its own."""


def code_key(code: float) -> str:
    return repr(code).removesuffix(".0")


def code_columns(columns: Iterable[Column]) -> dict[str, Column]:
    """The columns that have codes, by the names of the category columns that they give."""
    return {column.codes_name: column for column in columns if column.special}


def with_codes(table: Table, columns: Iterable[Column]) -> Table:
    values = dict(table.values)
    for name, column in code_columns(columns).items():
        numbers = values[column.name]
        assert isinstance(numbers, np.ndarray)
        which = np.zeros(len(numbers), np.int32)
        for place, code in enumerate(column.special, start=1):
            which[numbers == np.float64(code)] = place
        keys = (NO_CODE, *map(code_key, column.special))
        values[column.name] = np.where(which > 0, np.nan, numbers)
        values[name] = Codes(which, keys, keys)
    return Table(values, table.size, table.selection)
