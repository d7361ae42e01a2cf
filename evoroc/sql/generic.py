"""SQL that most engines take. sqlglot spells names, texts, types and functions."""

import math
import re
import sys
from collections.abc import Sequence
from typing import Any

import sqlglot
from sqlglot import exp

from evoroc.errors import InputError
from evoroc.wording import quoted

LARGEST = sys.float_info.max
NEGLIGIBLE = 1e-50  # in a score. Three larger factors cannot underflow.
COMMON_SPACES = "\t\n\r\xa0\u3000"


class Dialect:
    """An untested engine, which is assumed to raise on overflow. Methods take and give SQL."""

    raises_out_of_range = True
    refuses_text = False  # in arithmetic, where other engines take a word for 0
    has_booleans = False  # as values, and not only as conditions
    fence = ""  # ends a step, so that its expressions are not copied into each place of use
    most_columns: float = math.inf
    most_bytes: float = math.inf
    _barred_in_names: str | None = None  # a regular expression

    def __init__(self, name: str) -> None:
        self.name = name
        # sqlglot would otherwise log that a dialect has no TRY_CAST: see `number_in_text`.
        quietly = sqlglot.ErrorLevel.IGNORE
        self._generator = sqlglot.Dialect.get_or_raise(name).generator(unsupported_level=quietly)

    def _written(self, node: Any) -> str:
        return self._generator.generate(node)

    def _translated(self, template: str, column: str) -> str:
        """DuckDB's SQL about :x, in this dialect."""
        tree = sqlglot.parse_one(template, read="duckdb")
        return self._written(exp.replace_placeholders(tree, x=exp.Var(this=column)))

    def identifier(self, name: str) -> str:
        if self._barred_in_names and (found := re.search(self._barred_in_names, name)):
            raise InputError(
                f"The name {quoted(name)} holds the character {found[0]!r}, which {self.name} "
                "allows in no name. Rename it, and train again if the model reads that column."
            )
        return self._written(exp.to_identifier(name, quoted=True))

    def unqualified(self, name: str) -> str:
        """A column of a table that goes unnamed."""
        return self.identifier(name)

    def is_true(self, condition: str) -> str:
        """False in place of NULL, so that NOT gives all other rows."""
        if self.has_booleans:
            return f"COALESCE({condition}, FALSE)"
        return f"CASE WHEN {condition} THEN 1 ELSE 0 END = 1"

    def greatest(self, values: Sequence[str]) -> str:
        """Of two or more, none NULL."""
        return f"GREATEST({', '.join(values)})"

    def joined(self, texts: Sequence[str], skipped: int) -> str:
        """One after another, less the first characters."""
        whole: Any = exp.Var(this=texts[0])
        for text in texts[1:]:
            whole = exp.DPipe(this=whole, expression=exp.Var(this=text))
        return self._translated(f"SUBSTRING(:x, {skipped + 1}, 4000)", self._written(whole))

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

    def left_trimmed(self, text: str, character: str) -> str:
        return self._translated(f"LTRIM(:x, '{character}')", text)

    def right_trimmed(self, text: str, character: str) -> str:
        return self._translated(f"RTRIM(:x, '{character}')", text)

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

    def number_in(self, column: str, by_digits: bool) -> str:
        """A double. With `by_digits`, a float32 0.7 should be 0.7, and not its binary value."""
        return self.double(column)

    def _float32_digits(self, double: str, float32: str) -> list[tuple[str, str]]:
        """Branches that find the shortest decimal of a float32 that is not 0, without printing it.

        `float32` names the engine's type.
        """
        exponent = self._translated("FLOOR(LOG10(ABS(:x)))", double)
        rounded = (f"ROUND({double}, {digits - 1} - {exponent})" for digits in range(6, 10))
        return [(f"CAST({own} AS {float32}) = {double}", own) for own in rounded]

    def number_in_text(self, text: str) -> str:
        """NULL for a word, also where sqlglot has only a CAST to put for TRY_CAST."""
        digits = ", ".join(f"'{digit}'" for digit in range(10))
        numeral = self._translated(f"SUBSTRING(:x, LENGTH(:x), 1) IN ({digits})", text)
        return f"CASE WHEN {numeral} THEN {self._translated('TRY_CAST(:x AS DOUBLE)', text)} END"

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
