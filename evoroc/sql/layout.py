"""SQL as a person would lay it out: a chain of named steps, with a column or a branch a line."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from evoroc.errors import InputError
from evoroc.sql.generic import Dialect
from evoroc.wording import option

# A line break of our own, which `Query` indents. Those within a user's names must stay as they are.
BREAK = "\ud800"
INDENT = "  "
WIDTH = 80
NAME_BYTES = 48  # PostgreSQL cuts a name at 63
TERMS_A_BRACKET = 40  # SQLite and DuckDB nest an expression at most 1,000 deep


class Part(NamedTuple):
    """Of the score, which is their sum."""

    name: str
    value: str
    comment: str = ""


class Reason(NamedTuple):
    """Two expressions. It is a row's reason where its amount is above 0."""

    name: str
    amount: str


def indented(sql: str) -> str:
    return sql.replace(BREAK, BREAK + INDENT)


def bracketed(sql: str) -> str:
    return indented(f"({BREAK}{sql}") + f"{BREAK})"


def case(branches: Sequence[tuple[str, str]], otherwise: str | None = None) -> str:
    if not branches:
        return otherwise or "NULL"
    lines = [f"WHEN {condition} THEN {value}" for condition, value in branches]
    lines += [] if otherwise is None else [f"ELSE {otherwise}"]
    if len(branches) == 1 or sum(map(len, lines)) < WIDTH:
        return f"CASE {' '.join(lines)} END"
    return indented(BREAK.join(["CASE", *lines])) + f"{BREAK}END"


def among(value: str, choices: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(choices))
    return f"{value} IN ({', '.join(distinct)})" if distinct[1:] else f"{value} = {distinct[0]}"


def _plain(name: str) -> str:
    """Without case or accents."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def total(terms: Sequence[str]) -> str:
    if len(terms) <= TERMS_A_BRACKET:
        return (" + " if sum(map(len, terms)) < WIDTH else f"{BREAK}+ ").join(terms)
    starts = range(0, len(terms), TERMS_A_BRACKET)
    return total([f"({indented(total(terms[at : at + TERMS_A_BRACKET]))})" for at in starts])


class Query:
    """Each step reads the one before it, and the first reads the user's table."""

    def __init__(self, dialect: Dialect, table: Sequence[str]) -> None:
        self.dialect = dialect
        # Named through an alias, since SQLite reads a bare "name" that it cannot find as text.
        self._source = f"{dialect.table(table)} t"
        self._taken = {_plain(name) for name in (*table, "score", "probability", "flag")}
        self._steps: list[str] = []
        self._width = 0

    def column(self, name: str) -> str:
        """Of the user's table."""
        return f"t.{self.dialect.identifier(name)}"

    def new_name(self, like: str) -> str:
        """Quoted, short, and unlike every other even to an engine that ignores case and accents."""
        stem = re.sub(r"\W+", "_", like).strip("_").encode()[:NAME_BYTES].decode(errors="ignore")
        name, copy = stem or "column", 1
        while _plain(name) in self._taken:
            copy += 1
            name = f"{stem}_{copy}"
        self._taken.add(_plain(name))
        return self.dialect.identifier(name)

    def step(self, name: str, columns: Sequence[str], *, keep: bool = False) -> None:
        """With `keep`, the columns of the step before come along."""
        self._width = self._width * keep + len(columns)
        if self._width > self.dialect.most_columns:
            raise InputError(
                f"This model's SQL needs {self._width:,} columns in one step, and "
                f"{self.dialect.name} allows {self.dialect.most_columns:,}. Export it for duckdb, "
                f"or train with fewer columns ({option('drop')})."
            )
        select = self._select([f"{self._source}.*"] * keep + list(columns), self.dialect.fence)
        self._source = self.new_name(name)
        self._steps.append(indented(f"{self._source} AS ({BREAK}{select}") + f"{BREAK})")

    def finish(self, comments: Iterable[str], columns: Sequence[str]) -> str:
        steps = "WITH " + f",{BREAK}".join(self._steps)
        lines = [*map(self.dialect.comment, comments), steps, self._select(columns), ""]
        return BREAK.join(lines).replace(BREAK, "\n")

    def _select(self, columns: Sequence[str], end: str = "") -> str:
        listed = indented(f"SELECT{BREAK}" + f",{BREAK}".join(columns))
        return BREAK.join(filter(None, (listed, f"FROM {self._source}", end)))
