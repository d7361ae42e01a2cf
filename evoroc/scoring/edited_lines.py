"""The lines of an edited table, from a file or from Python."""

import os
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from evoroc.errors import InputError
from evoroc.models.edited import EditedLine, joined
from evoroc.settings import Source
from evoroc.tables.parsing.gathering import gather
from evoroc.tables.parsing.numbers import read_number
from evoroc.tables.sources.files import open_file
from evoroc.tables.words import fold
from evoroc.wording import option

TEXT_FIELDS = ("column", "bin", "categories", "question", "rule")


class EditedLines(NamedTuple):
    source: str
    fields: list[str]
    lines: list[EditedLine]
    warnings: list[str]


def edited_lines(table: Any) -> EditedLines:
    """`table` is a file's path, a frame, or dictionaries as `Model.table` gives them."""
    found = _of_file(Path(table)) if isinstance(table, str | os.PathLike) else _of_rows(table)
    lines = [line for line in found.lines if any(map(str.strip, line.cells.values()))]
    if not lines:
        raise InputError(f"{found.source} has no lines. Edit a copy of the model's own table.")
    return found._replace(lines=lines)


def _of_file(path: Path) -> EditedLines:
    raw = open_file(Source(path))
    raw.by_hand = True
    block = gather(raw, dict.fromkeys(raw.columns, "category"))
    columns = {
        fold(name): cells.spread(np.array(cells.texts, object), "")  # type: ignore[arg-type]
        for name, cells in block.cells.items()
    }
    lines = [
        EditedLine(raw.name, raw.cite([place]), {name: own[row] for name, own in columns.items()})
        for row, place in enumerate(block.places)
    ]
    # A cut such as 1,250 reads two ways, and the table's other numbers say which is meant.
    texts = (text for name, own in columns.items() if name not in TEXT_FIELDS for text in own)
    points, commas = np.isfinite([(0.0, 0.0), *map(read_number, texts)]).sum(axis=0)
    comma = bool(commas > points or (commas == points and raw.semicolons))
    lines = [replace(line, decimal_comma=comma) for line in lines]
    return EditedLines(raw.name, list(columns), lines, raw.warnings)


def _of_rows(table: Any) -> EditedLines:
    source = option("table")
    if hasattr(table, "columns"):
        table = table.to_dicts() if hasattr(table, "to_dicts") else table.to_dict("records")
    if not isinstance(table, list | tuple) or not all(isinstance(row, Mapping) for row in table):
        raise InputError(
            f"{source} takes the rows of model.table() as a list or a frame, or the path of an "
            f"edited points.csv, not this {type(table).__name__}."
        )
    cells = [{fold(str(name)): _text(cell) for name, cell in row.items()} for row in table]
    lines = [EditedLine(source, f"row {place}", own) for place, own in enumerate(cells)]
    return EditedLines(source, list({name: 0 for own in cells for name in own}), lines, [])


def _text(cell: Any) -> str:
    if isinstance(cell, list | tuple | np.ndarray):
        return joined(list(map(str, cell)))
    if cell is None or (not isinstance(cell, str) and str(cell) in ("nan", "NaT", "<NA>")):
        return ""
    return cell.isoformat() if isinstance(cell, date) else str(cell)
