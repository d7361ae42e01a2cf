"""Which of a CSV file's columns Polars may parse as numbers, which is far quicker than as text."""

import re
from collections.abc import Collection, Sequence

import polars as pl

from evoroc.tables.sources.layout import Row
from evoroc.tables.words import is_missing

_WHOLE = re.compile(r"-?[0-9]{1,18}")
_POINTED = re.compile(r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_CLEARLY_POINTED = re.compile(r"(?!-?[1-9][0-9]{0,2}\.[0-9]{3}$).*\.")
_SAMPLE = 100


class PlainNumbers:
    """Polars types and spellings of missing, by position, for the cells seen so far.

    They are only a shortcut: a cell that does not fit fails the parse, and is never coerced.
    """

    def __init__(self, width: int, positions: Collection[int], rows: Sequence[Row]) -> None:
        self.as_text = {str(position): pl.String for position in range(width)}
        self.types: dict[str, type[pl.DataType]] = dict(self.as_text)
        self.nulls: dict[str, str] = {}
        self._seen = {str(at): {row[at] for row in rows} for at in positions}
        for key in self._seen:
            self._choose(key)

    def revise(self, texts: pl.DataFrame) -> None:
        """Take in the cells that did not fit, from a block read as text."""
        for key, seen in self._seen.items():
            if self.types[key] != pl.String:
                column = texts[key].drop_nulls()
                misfits = column.filter(column.cast(self.types[key], strict=False).is_null())
                seen.update(misfits.unique(maintain_order=True).head(_SAMPLE))
                self._choose(key)

    def _choose(self, key: str) -> None:
        cells = self._seen[key] - {""}
        words = [cell for cell in cells if not _POINTED.fullmatch(cell)]
        numbers = cells.difference(words)
        self.types[key] = pl.String
        self.nulls.pop(key, None)
        if len(words) > 1 or not all(map(is_missing, words)):
            return
        if all(map(_WHOLE.fullmatch, numbers)):
            self.types[key] = pl.Int64
        elif any(map(_CLEARLY_POINTED.match, numbers)):
            self.types[key] = pl.Float64
        if words:
            self.nulls[key] = words[0]
