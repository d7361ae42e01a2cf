"""What every source is: named columns whose meaning nobody has decided yet."""

import difflib
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.tables.limits import LONGEST_CELL, MOST_COLUMNS
from evoroc.tables.schema import EDITION
from evoroc.tables.words import fold, tidy
from evoroc.wording import listed, places, quoted

# What pandas and R call a column that had no name when they read it.
_UNNAMED = re.compile(r"|Unnamed: \d+|\.\.\.\d+|__index_level_\d+__")

# Each column's kind, or None where that is still open. A typed value of another kind is a word,
# so a "category" holds only texts, however many of them are numbers.
Wanted = Mapping[str, str | None]


@dataclass(frozen=True)
class RawRows:
    columns: dict[str, Any]  # each a Polars or pandas series, or a NumPy array
    places: np.ndarray  # each row's line or row number, for messages


class Shown(float):
    """A number as a sheet shows it: 12 for 12%, with its sign, and 42 with the text 00042."""

    text: str
    sign: str

    def __new__(cls, number: float, text: str, sign: str = "") -> "Shown":
        shown = super().__new__(cls, number)
        shown.text, shown.sign = text, sign
        return shown


class RawTable(ABC):
    """A file or a frame with its header found. Every stage leaves its remarks here."""

    unit = "row"  # what `RawRows.places` counts
    semicolons = False  # the separator of places that write decimal commas
    float_marks: frozenset[str] = frozenset()  # what its typed floats were written with
    edition: int = EDITION  # of the rules to read by: a stored model's, or the latest
    binary: Collection[str] = ()  # the columns that a stored model does not read `by_digits`
    coded: Collection[str] = ()  # the columns whose type says that they are categories
    by_hand = False  # it has no footnotes, and a line may hold only its first cell
    expected_rows = 0  # a rough guess, to reserve memory by
    empty_rows = 0  # left out from among the data

    def __init__(self, name: str) -> None:
        self.name = name
        self.columns: dict[str, int] = {}  # the position of each named column
        self.notes: list[str] = []
        self.warnings: list[str] = []

    @abstractmethod
    def batches(self, wanted: Wanted) -> Iterator[RawRows]:
        """These columns, a bounded number of rows at a time if the table is a long file."""

    def spell(self, value: object) -> str:
        """A typed value as the name of a category."""
        return value.decode(errors="replace") if isinstance(value, bytes) else str(value)

    def numbered(self, places: np.ndarray) -> np.ndarray:
        """These places as the user counts them: 4, or among several files '4 of may.csv'."""
        return places

    def cite(self, rows: Sequence[int] | np.ndarray) -> str:
        """The rows at these places, for a message: such as 'lines 4, 9'."""
        return places(self.unit, self.numbered(np.asarray(rows[:12])).tolist(), len(rows))

    def name_columns(self, header: Sequence[str], empty: Collection[int] = ()) -> None:
        """Columns with no name are left out, silently if `empty`."""
        if len(header) > MOST_COLUMNS:
            raise InputError(
                f"{self.name} has {len(header):,} columns, and the limit is {MOST_COLUMNS:,}. "
                "Export fewer columns."
            )
        seen: dict[str, int] = {}
        for position, name in enumerate(map(tidy, header)):
            if _UNNAMED.fullmatch(name):
                continue
            if len(name) > LONGEST_CELL:
                raise InputError(
                    f"{self.name}: the name of column {position + 1} is too long. Shorten it."
                )
            if (first := seen.setdefault(fold(name), position)) != position:
                raise InputError(
                    f"{self.name}: columns {first + 1} and {position + 1} are both named "
                    f"{quoted(name)} (case and spaces do not count). Rename or remove the "
                    "duplicate."
                )
            self.columns[name] = position
        if not self.columns:
            raise InputError(f"{self.name} has no named columns. Give it a header row.")
        if unnamed := sorted(set(range(len(header))) - set(self.columns.values()) - set(empty)):
            # The first is nearly always the row index that pandas and R write.
            remarks = self.notes if unnamed == [0] else self.warnings
            numbers = places("column", [position + 1 for position in unnamed])
            remarks.append(f"{self.name}: left out {numbers}, for want of a name in the header.")

    def look_up(self, name: object) -> str | None:
        """The table's own spelling of this name, if it has such a column."""
        key = fold(str(name))
        return next((column for column in self.columns if fold(column) == key), None)

    def find(self, name: object, use: str) -> str:
        """The same, for a column that the option `use` names."""
        if isinstance(name, Sized) and not isinstance(name, str):
            raise InputError(f"{use} takes a column's name (x0, x1… in an array), not its values.")
        if found := self.look_up(name):
            return found
        raise InputError(
            f"{self.name} has no column {quoted(str(name))} for {use}. "
            + _alternatives(str(name), list(self.columns), "Its columns are")
        )

    def match(self, stored: Sequence[str]) -> dict[str, str]:
        """The table's own spelling of each column that a model needs."""
        spelling = {fold(column): column for column in self.columns}
        if missing := [name for name in stored if fold(name) not in spelling]:
            needed = set(map(fold, stored))
            spare = [column for key, column in spelling.items() if key not in needed]
            what, them = ("a column", "it") if len(missing) == 1 else ("columns", "them")
            raise InputError(
                f"{self.name} is missing {what} that the model needs: "
                f"{listed([quoted(name) for name in missing], 12)}. Add or rename {them}. "
                + _alternatives(missing[0], spare, "Its other columns are")
            )
        return {name: spelling[fold(name)] for name in stored}


def _alternatives(name: str, columns: list[str], lead: str) -> str:
    spelling = {fold(column): column for column in columns}
    close = difflib.get_close_matches(fold(name), spelling, n=3)
    hint = f"Did you mean {' or '.join(quoted(spelling[key]) for key in close)}? " if close else ""
    return f"{hint}{lead} {listed([quoted(column) for column in columns], 20)}." if columns else ""
