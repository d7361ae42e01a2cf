"""The dialects that `make sql` runs on real engines."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence

from evoroc.sql.generic import Dialect
from evoroc.sql.layout import case
from evoroc.tables.words import INVISIBLE

SPACES = " \t-\r\xa0\u2000-\u200a\u202f\u3000"  # as a class of a regular expression
_EXACT_DIGITS = 12  # a decimal this short becomes the same double everywhere
_NUMERAL = "^ *[-+]?([0-9]{1,99}([.][0-9]{0,99})?|[.][0-9]{1,99})([eE][-+]?[0-9]{1,2})? *$"
_ISO_DATE = "^[0-9]{4}-[0-9]{2}-"
_ZONED = f"{_ISO_DATE}.*:.*[-+A-Z]"


class Sqlite(Dialect):
    raises_out_of_range = False
    fence = "LIMIT -1 OFFSET 0"
    has_booleans = True
    most_columns = 2000

    def unqualified(self, name: str) -> str:
        """It would read a name in double quotes that it cannot find as text."""
        return f"`{name.replace('`', '``')}`"

    def greatest(self, values: Sequence[str]) -> str:
        """A function takes at most 127 arguments."""
        rest = [self.greatest(values[100:])] if len(values) > 101 else values[100:]
        return f"MAX({', '.join([*values[:100], *rest])})"

    def real(self, number: float) -> str:
        return super().real(number).removesuffix("e0")

    def number_in(self, column: str, by_digits: bool) -> str:
        # Any column can hold text, which a bare CAST would make 0. There is no float32.
        return f"CASE WHEN {column} = CAST({column} AS NUMERIC) THEN {self.double(column)} END"

    def number_in_text(self, text: str) -> str:
        return self.finite(self.number_in(text, by_digits=False))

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


class _WithPatterns(Dialect):
    """An engine that has regular expressions."""

    has_booleans = True
    _code_point = r"\x{{{:X}}}"
    _match: str  # of a text and a pattern
    _replace_all: str  # of a text, a pattern and the replacement

    def _matches(self, text: str, pattern: str) -> str:
        return self._match.format(text, self.text(pattern))

    def _single_spaced(self, text: str) -> str:
        for pattern, replacement in ((f"[{INVISIBLE}]", "''"), (f"[{SPACES}]+", "' '")):
            escaped = re.sub("[^ -~]", lambda one: self._code_point.format(ord(one[0])), pattern)
            text = self._replace_all.format(text, self.text(escaped), replacement)
        return text

    def number_in_text(self, text: str) -> str:
        return case([(self._matches(text, _NUMERAL), self.double(text))])


class _WithTypes(_WithPatterns, ABC):
    """An engine that says what type a column has, and prints a float32's shortest decimal.

    Text with no digit is missing, as in Python. Other text that it cannot read is its error.
    """

    refuses_text = True
    _type_of = "TYPEOF({})"
    _exact: tuple[str, ...]  # the common types that need not go through their text
    _float32: str
    _texts: tuple[str, ...]
    _instant: str  # a time with a zone

    @abstractmethod
    def _days(self, time: str, zoned: bool) -> str: ...

    def _is(self, column: str, types: Sequence[str]) -> str:
        return f"{self._type_of.format(column)} IN ({', '.join(map(self.text, types))})"

    def number_in(self, column: str, by_digits: bool) -> str:
        exact, text = self._exact + (self._float32,) * (not by_digits), self._as_text(column)
        printed = self._matches(text, "[0-9]"), self.double(text)
        return case([(self._is(column, exact), self.double(column)), printed])

    def days_in(self, column: str) -> str:
        """A time with no zone is in UTC, whatever the session's zone is."""
        is_text, text = self._is(column, self._texts), self._as_text(column)
        zoned = f"{self._is(column, [self._instant])} OR {is_text} AND "
        # The engine's error then says why, and it never guesses the order of day and month.
        refused = f"'not an ISO date: ' || {text}"
        return case(
            [
                (zoned + self._matches(text, _ZONED), self._days(column, True)),
                (f"NOT {is_text} OR {self._matches(text, _ISO_DATE)}", self._days(column, False)),
                (self._matches(text, "[0-9]"), self._days(refused, False)),
            ]
        )


class DuckDb(_WithTypes):
    raises_out_of_range = False
    _match, _replace_all = "REGEXP_MATCHES({}, {})", "REGEXP_REPLACE({}, {}, {}, 'g')"
    _exact, _float32 = ("DOUBLE", "BIGINT", "INTEGER", "BOOLEAN"), "FLOAT"
    _texts, _instant = ("VARCHAR",), "TIMESTAMP WITH TIME ZONE"

    def number(self, number: float) -> str:
        """Without an exponent it is a DECIMAL, whose last digits can change in a cast."""
        text = super().number(number)
        return text if "e" in text or len(text) <= _EXACT_DIGITS else f"{text}e0"

    def finite(self, value: str) -> str:
        return f"CASE WHEN ISFINITE({value}) THEN {value} END"

    def _days(self, time: str, zoned: bool) -> str:
        return f"EPOCH(CAST({time} AS TIMESTAMP{'TZ' * zoned})) / 86400"


class Postgres(_WithTypes):
    fence = "OFFSET 0"
    most_columns = 1600
    _code_point = r"\u{:04X}"
    _match, _replace_all = "{} ~ {}", "REGEXP_REPLACE({}, {}, {}, 'g')"
    _exact, _float32 = ("float8", "int8", "int4", "numeric"), "float4"
    _texts, _instant = ("text", "varchar", "bpchar"), "timestamptz"

    def real(self, number: float) -> str:
        return super().real(number).removesuffix("e0")

    def _is(self, column: str, types: Sequence[str]) -> str:
        return f"PG_TYPEOF({column}) = ANY ('{{{', '.join(types)}}}'::REGTYPE[])"

    def _days(self, time: str, zoned: bool) -> str:
        seconds = f"EXTRACT(EPOCH FROM CAST({time} AS TIMESTAMP{'TZ' * zoned}))"
        return f"{self.double(seconds)} / 86400"


class Spark(_WithTypes):
    raises_out_of_range = False
    _match, _replace_all = "{} RLIKE {}", "REGEXP_REPLACE({}, {}, {})"
    _exact, _float32 = ("double", "bigint", "int", "boolean"), "float"
    _texts, _instant = ("string",), "timestamp"

    def text(self, text: str) -> str:
        """Spark would take ${name} for a variable, even within quotes."""
        return super().text(text).replace("${", r"$\u007B")

    def _days(self, time: str, zoned: bool) -> str:
        if zoned:
            return f"UNIX_MICROS(CAST({time} AS TIMESTAMP)) / 86400e6"
        since = f"TIMESTAMP_NTZ '1970-01-01', CAST({time} AS TIMESTAMP_NTZ)"
        return f"TIMESTAMPDIFF(MICROSECOND, {since}) / 86400e6"


class MySql(_WithPatterns):
    fence = "LIMIT 18446744073709551615"
    most_columns = 1017  # of a step that outgrows memory, and becomes an InnoDB table
    _barred_in_names = "[\U00010000-\U0010ffff]"
    _match, _replace_all = "{} REGEXP {}", "REGEXP_REPLACE({}, {}, {})"

    def text(self, text: str) -> str:
        """Whatever the connection's character set."""
        return ("" if text.isascii() else "_utf8mb4") + super().text(text)

    def _as_text(self, column: str) -> str:
        """The default collation ignores accents."""
        return f"CONVERT({column} USING utf8mb4) COLLATE utf8mb4_0900_bin"

    def number_in(self, column: str, by_digits: bool) -> str:
        """A bare CAST would make any word 0."""
        text, double = self._as_text(column), self.double(column)
        branches = [(f"NOT {self._matches(text, _NUMERAL.replace('{1,2}', '+'))}", "NULL")]
        if by_digits:  # only a FLOAT differs from its text, which has just six digits
            branches += [(f"{self.double(text)} = {double} OR ABS({double}) > 3e38", double)]
            branches += self._float32_digits(double, "FLOAT")
        return case(branches, double)

    def days_in(self, column: str) -> str:
        text = self._as_text(column)
        days = f"TIMESTAMPDIFF(MICROSECOND, '1970-01-01', REPLACE({text}, 'Z', '+00:00')) / 86400e6"
        return case([(self._matches(text, _ISO_DATE), days)])


class ClickHouse(_WithPatterns):
    raises_out_of_range = False
    _match, _replace_all = "match({}, {})", "replaceRegexpAll({}, {}, {})"

    def number(self, number: float) -> str:
        """A large integer and a double have no type in common."""
        return repr(float(number) + 0.0)

    def number_in(self, column: str, by_digits: bool) -> str:
        return self.double(f"TRIM({self._as_text(column)})" if by_digits else column)

    def days_in(self, column: str) -> str:
        """Its DATE starts in 1970."""
        time = f"CAST({column} AS Nullable(DateTime64(6, 'UTC')))"
        days = f"toUnixTimestamp64Micro({time}) / 86400e6"
        return case([(self._matches(self._as_text(column), _ISO_DATE), days)])
