"""Special codes: numbers that are no amounts, such as a bureau's 98 for "refused".

A code reads as missing in its own column, so it lies outside that column's scale, clipping and
direction, and outside every formula. A derived category column says which code a row has.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from evoroc.bases.basis import Line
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


def with_code_lines(lines: list[Line], columns: Mapping[str, Column]) -> list[Line]:
    """A scorecard's lines, with each code as one more line of its column, and all that it adds."""
    for name, column in code_columns(columns.values()).items():
        marks = {line["values"]: line for line in lines if line["column"] == name}
        own = [line for line in lines if line["column"] == column.name]
        if not marks or not own:
            continue
        missing, plain = own[-1], marks.get(NO_CODE, marks["(others)"])["contribution"]
        added: list[Line] = []
        for key in map(code_key, column.special):
            mark = marks.get(key, marks["(others)"])
            amount = mark["contribution"] + missing["contribution"]
            added.append(mark | {"column": column.name, "values": f"code {key}"})
            added[-1]["contribution"] = amount
        for line in own:
            line["contribution"] += plain
        if missing["rows"]:
            found = [(line["rows"] * (line["positive_share"] or 0)) for line in (missing, *added)]
            # Rounded, so that sums of weights leave no dust where every missing value is a code.
            digits = 10 - math.ceil(math.log10(missing["rows"]))
            left = round(missing["rows"] - sum(line["rows"] for line in added), digits)
            positives = abs(round(found[0] - sum(found[1:]), digits))
            missing |= {"rows": left, "positive_share": positives / left if left else None}
        lines = [line for line in lines if line["column"] != name]
        after = lines.index(missing) + 1
        lines[after:after] = added
    return lines
