"""What differs between engines. sqlglot spells names, texts, types and functions."""

import csv
import math
import re
import sys
from collections.abc import Sequence
from typing import Any

import sqlglot
from sqlglot import exp

from evoroc.errors import InputError
from evoroc.tables.words import INVISIBLE
from evoroc.wording import on_command_line, option, quoted

LARGEST = sys.float_info.max
NEGLIGIBLE = 1e-50  # in a score. Three larger factors cannot underflow.
SPACES = " \t-\r\xa0\u2000-\u200a\u202f\u3000"  # as a class of a regular expression
COMMON_SPACES = "\t\n\r\xa0\u3000"
_EXACT_DIGITS = 12  # a decimal this short becomes the same double everywhere
_NOT_SQL = {"", "dax", "prql", "solr", "tableau"}
_ALIASES = {"postgresql": "postgres"}


class Dialect:
    """An untested engine, which is assumed to raise on overflow. Methods take and give SQL."""

    raises_out_of_range = True
    fence = ""  # ends a step, so that its expressions are not copied into each place of use
    most_columns: float = math.inf

    def __init__(self, name: str) -> None:
        self.name = name
        self._generator = sqlglot.Dialect.get_or_raise(name).generator()

    def _written(self, node: Any) -> str:
        return self._generator.generate(node)

    def _translated(self, template: str, column: str) -> str:
        """DuckDB's SQL about :x, in this dialect."""
        tree = sqlglot.parse_one(template, read="duckdb")
        return self._written(exp.replace_placeholders(tree, x=exp.Var(this=column)))

    def identifier(self, name: str) -> str:
        return self._written(exp.to_identifier(name, quoted=True))

    def text(self, text: str) -> str:
        return self._written(exp.Literal.string(text))

    def comment(self, text: str) -> str:
        return f"/* {self._generator.sanitize_comment(' '.join(text.split())).strip()} */"

    def number(self, number: float) -> str:
        """To compare with a double, or to work on one."""
        return repr(float(number) + 0.0).removesuffix(".0")

    def real(self, number: float) -> str:
        """A part of a score: never an integer, whose arithmetic differs."""
        text = repr(float(number)) if abs(number) > NEGLIGIBLE else "0.0"
        return text if "e" in text else f"{text}e0"

    def double(self, value: str) -> str:
        return f"CAST({value} AS {self._written(exp.DataType.build('DOUBLE'))})"

    def lowered(self, column: str) -> str:
        return f"LOWER(TRIM({self._as_text(column)}))"

    def folded(self, column: str) -> str:
        """In lower case, with single spaces between words and none around them."""
        return f"LOWER(TRIM({self._single_spaced(self._as_text(column))}))"

    def unpadded(self, text: str) -> str:
        """Without leading zeros."""
        return self._translated("LTRIM(:x, '0')", text)

    def _as_text(self, column: str) -> str:
        return self._translated("CAST(:x AS TEXT)", column)

    def _single_spaced(self, text: str) -> str:
        """Where there may be no regular expressions."""
        for space in COMMON_SPACES:
            text = f"REPLACE({text}, {self._character(space)}, ' ')"
        # Each space gets a mark, and a marked space that follows a mark goes.
        mark = self._character("\1")
        marked = self._translated("' ' || CHR(1)", "")
        twice = self._translated("CHR(1) || ' '", "")
        return f"REPLACE(REPLACE(REPLACE({text}, ' ', {marked}), {twice}, ''), {mark}, '')"

    def _character(self, one: str) -> str:
        return self._translated(f"CHR({ord(one)})", "") if one.isascii() else self.text(one)

    def finite(self, value: str) -> str:
        return f"CASE WHEN ABS({value}) <= {LARGEST!r} THEN {value} END"

    def log_size(self, value: str) -> str:
        return self._translated("LN(ABS(:x))", value)

    def number_in(self, column: str) -> str:
        return self.double(column)

    def number_in_text(self, text: str) -> str:
        return self.finite(self._translated("TRY_CAST(:x AS DOUBLE)", text))

    def days_in(self, column: str) -> str:
        """Since 1970. More dialects have a difference of dates than have an epoch."""
        days = self._translated("DATE_DIFF('day', DATE '1970-01-01', CAST(:x AS DATE))", column)
        hour, minute, second = (
            self._translated(f"EXTRACT({unit} FROM CAST(:x AS TIMESTAMP))", column)
            for unit in ("HOUR", "MINUTE", "SECOND")
        )
        return f"{days} + {self.double(f'3600 * {hour} + 60 * {minute} + {second}')} / 86400"

    def table(self, parts: Sequence[str]) -> str:
        return ".".join(map(self.identifier, parts))


class _Sqlite(Dialect):
    raises_out_of_range = False
    fence = "LIMIT -1 OFFSET 0"
    most_columns = 2000

    def real(self, number: float) -> str:
        return super().real(number).removesuffix("e0")

    def number_in(self, column: str) -> str:
        # Any column can hold text, which a bare CAST would make 0.
        return f"CASE WHEN {column} = CAST({column} AS NUMERIC) THEN {self.double(column)} END"

    def number_in_text(self, text: str) -> str:
        return self.finite(self.number_in(text))

    def finite(self, value: str) -> str:
        return f"CASE WHEN ABS({value}) < 1e999 THEN {value} END"

    def _character(self, one: str) -> str:
        return f"CHAR({ord(one)})"

    def _single_spaced(self, text: str) -> str:
        marks = ", ".join(str(ord(mark)) for mark in f" {INVISIBLE}")
        return f"TRIM({super()._single_spaced(text)}, CHAR({marks}))"

    def days_in(self, column: str) -> str:
        # A Julian day is whole milliseconds, blurred by rounding.
        return f"ROUND((JULIANDAY({column}) - 2440587.5) * 86400000) / 86400000"


class _DuckDb(Dialect):
    raises_out_of_range = False

    def number(self, number: float) -> str:
        """Without an exponent it is a DECIMAL, whose last digits can change in a cast."""
        text = super().number(number)
        return text if "e" in text or len(text) <= _EXACT_DIGITS else f"{text}e0"

    def _single_spaced(self, text: str) -> str:
        return _single_spaced_by_pattern(text, r"\x{{{:X}}}")

    def days_in(self, column: str) -> str:
        return f"EPOCH({column}) / 86400"


class _Postgres(Dialect):
    fence = "OFFSET 0"
    most_columns = 1600

    def real(self, number: float) -> str:
        return super().real(number).removesuffix("e0")

    def _single_spaced(self, text: str) -> str:
        return _single_spaced_by_pattern(text, r"\u{:04X}")

    def number_in_text(self, text: str) -> str:
        numeral = "^[-+]?[0-9]{1,99}([.][0-9]{0,99})?(e[-+]?[0-9]{1,2})?$"
        return f"CASE WHEN {text} ~ '{numeral}' THEN {self.double(text)} END"

    def days_in(self, column: str) -> str:
        return f"{self.double(f'EXTRACT(EPOCH FROM {column})')} / 86400"


def _single_spaced_by_pattern(text: str, escape: str) -> str:
    """`escape` spells a code point in the engine's regular expressions."""
    marks, spaces = (
        re.sub(r"[^ -~]", lambda found: escape.format(ord(found[0])), characters)
        for characters in (INVISIBLE, SPACES)
    )
    visible = f"REGEXP_REPLACE({text}, '[{marks}]', '', 'g')"
    return f"REGEXP_REPLACE({visible}, '[{spaces}]+', ' ', 'g')"


TESTED = {"duckdb": _DuckDb, "postgres": _Postgres, "sqlite": _Sqlite}
UNTESTED = sorted({dialect.value for dialect in sqlglot.Dialects} - _NOT_SQL - set(TESTED))


def dialect_named(typed: str) -> Dialect:
    name = str(typed).strip().lower()
    name = _ALIASES.get(name, name)
    if name not in (*TESTED, *UNTESTED):
        raise InputError(
            f"{option('sql' if on_command_line.get() else 'dialect')} must be one of "
            f"{', '.join(TESTED)}, not {quoted(str(typed))}. These are offered too, but untested: "
            f"{', '.join(UNTESTED)}."
        )
    return TESTED.get(name, Dialect)(name)


def table_parts(typed: str) -> list[str]:
    """Dots part a database, a schema and a table, except within double quotes."""
    try:
        parts = next(csv.reader([typed.strip()], delimiter=".", strict=True))
    except (csv.Error, AttributeError):
        parts = []
    if not 1 <= len(parts) <= 3 or not all(parts):
        raise InputError(
            f"{option('table')} takes a name such as customers or sales.customers, not "
            f"{quoted(str(typed))}. Put double quotes around a part that holds a dot."
        )
    return parts
