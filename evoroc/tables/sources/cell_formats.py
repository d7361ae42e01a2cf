"""What a sheet shows for a number: a percentage, an amount of money or a padded code."""

import io
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from evoroc.errors import import_extra
from evoroc.tables.parsing.numbers import currencies_in, shifted
from evoroc.tables.sources.raw import Shown

_LITERAL = re.compile(r'"([^"]*)"|\\(.)')
_CURRENCY_TAG = re.compile(r"\[\$([^-\]]*)[^\]]*\]")
_LAYOUT = re.compile(r"\[[^\]]*\]|[_*].")  # colours, conditions and spacing


def formatted_cells(content: bytes, sheet: str, top: int, rows: int) -> Iterator[Any]:
    """An xlsx sheet's formulas, and cells whose formats mean something, as openpyxl gives them.

    It is ten times slower than the reader of values, so it stops if the `top` rows have none.
    """
    openpyxl = import_extra("openpyxl", "excel", "Reading a workbook")
    with warnings.catch_warnings(action="ignore"):  # of features that it would not save
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, keep_links=False)
        page, found = book[sheet], False
        page.reset_dimensions()  # some writers state none, or a wrong one
        for number, row in enumerate(page.iter_rows(max_row=max(top, rows))):
            if number > top and not found:
                break
            for cell in row:
                if cell.value is not None and (
                    cell.data_type == "f" or any(_meaning(cell.number_format))
                ):
                    found = True
                    yield cell


def as_shown(value: object, number_format: str) -> object:
    sign, scaled, template = _meaning(number_format)
    if not isinstance(value, int | float) or isinstance(value, bool):
        return value
    if sign:
        number = shifted(value, 2) if scaled else value
        return Shown(number, f"{number:.15g}%" if sign == "%" else f"{number:.15g}", sign)
    if template and value >= 0 and value % 1 == 0:
        slots = template.count("{}")
        digits = f"{value:0{slots}.0f}"
        return Shown(value, template.format(digits[: 1 - slots], *digits[1 - slots :]))
    return value


@lru_cache
def _meaning(number_format: str) -> tuple[str, bool, str]:
    """A format's sign, whether it multiplies by 100, and a code's template, such as 'C{}{}{}'."""
    text = _LAYOUT.sub("", _CURRENCY_TAG.sub(r'"\1"', number_format)).partition(";")[0]
    bare = _LITERAL.sub("", text)
    if "%" in text:
        return "%", "%" in bare, ""
    if signs := currencies_in(text):
        return signs[0], False, ""
    if not re.fullmatch(r"[-/ ]*(?:0[-/ ]*){2,}", bare) or {*"{}"} & {*text}:
        return "", False, ""
    pieces = re.finditer(f"{_LITERAL.pattern}|.", text)
    return "", False, "".join("{}" if p[0] == "0" else p[p.lastindex or 0] for p in pieces).strip()
