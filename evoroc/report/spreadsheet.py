"""Users' text on its way into a CSV file that a spreadsheet may open."""

import csv
import re
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from evoroc.models.edited import joined

if TYPE_CHECKING:
    import polars as pl

_FORMULA_START = r"^(?:[\t\r\n]|\s*[-+=@＝＋－＠])"
_SIGNED_NUMBER = r"^ *[-+](?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+]?[0-9]+)? *$"


def spreadsheet_safe(series: "pl.Series") -> "pl.Series":
    """A leading apostrophe on each text that a spreadsheet would run as a formula."""
    import polars as pl  # slow, and a run folder does without it

    if series.dtype != pl.String:
        return series
    runs = series.str.contains(_FORMULA_START) & ~series.str.contains(_SIGNED_NUMBER)
    return ("'" + series).zip_with(runs.fill_null(False), series).alias(series.name)


def as_csv(lines: list[dict[str, Any]]) -> bytes:
    """With a byte order mark, without which Excel garbles a sign such as ≤."""
    names, records = list({name: 0 for line in lines for name in line}), list[str]()
    writer = csv.writer(SimpleNamespace(write=records.append))  # it quotes either line end
    writer.writerows([names, *([_safe(line.get(name)) for name in names] for line in lines)])
    return "".join(record.removesuffix("\r\n") + "\n" for record in records).encode("utf-8-sig")


def _safe(cell: Any) -> Any:
    cell = joined(cell) if isinstance(cell, list) else cell
    runs = isinstance(cell, str) and re.match(_FORMULA_START, cell)
    return f"'{cell}" if runs and not re.fullmatch(_SIGNED_NUMBER, cell) else cell
