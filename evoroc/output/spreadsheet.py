"""Users' text on its way into a CSV file that a spreadsheet may open."""

from typing import Any

import polars as pl

_FORMULA_START = r"^(?:[\t\r\n]|\s*[-+=@＝＋－＠])"
_SIGNED_NUMBER = r"^ *[-+](?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+]?[0-9]+)? *$"


def spreadsheet_safe(series: pl.Series) -> pl.Series:
    """A leading apostrophe on each text that a spreadsheet would run as a formula."""
    if series.dtype != pl.String:
        return series
    runs = series.str.contains(_FORMULA_START) & ~series.str.contains(_SIGNED_NUMBER)
    return ("'" + series).zip_with(runs.fill_null(False), series).alias(series.name)


def as_csv(lines: list[dict[str, Any]]) -> bytes:
    """With a byte order mark, without which Excel garbles a sign such as ≤."""
    frame = pl.DataFrame(lines, infer_schema_length=None)
    return pl.DataFrame(list(map(spreadsheet_safe, frame))).write_csv(include_bom=True).encode()
