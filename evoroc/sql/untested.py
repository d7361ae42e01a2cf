"""Dialects that no engine has run, mended where their vendors' documentation calls for it."""

from evoroc.sql.generic import NEGLIGIBLE, Dialect
from evoroc.sql.layout import case


class BigQuery(Dialect):
    most_bytes = 2**20

    def days_in(self, column: str) -> str:
        return f"UNIX_MICROS(CAST({column} AS TIMESTAMP)) / 86400e6"


class Snowflake(Dialect):
    def number_in_text(self, text: str) -> str:
        return self.finite(f"TRY_TO_DOUBLE({text})")

    def days_in(self, column: str) -> str:
        return f"{self.double(f'DATE_PART(EPOCH_SECOND, {column})')} / 86400"


class SqlServer(Dialect):
    most_columns = 4096

    def text(self, text: str) -> str:
        """Without the N, a letter outside the database's code page becomes a question mark."""
        return ("" if text.isascii() else "N") + super().text(text)

    def _as_text(self, column: str) -> str:
        """A database's own collation may ignore accents."""
        return f"CAST({column} AS NVARCHAR(4000)) COLLATE Latin1_General_100_BIN2"

    def left_trimmed(self, text: str, character: str) -> str:
        """LTRIM takes a character only from SQL Server 2022 on."""
        return f"SUBSTRING({text}, PATINDEX('%[^{character}]%', {text} + 'x'), 4000)"

    def right_trimmed(self, text: str, character: str) -> str:
        return f"REVERSE({self.left_trimmed(f'REVERSE({text})', character)})"

    def number_in(self, column: str, by_digits: bool) -> str:
        double = self.double(column)
        exact = f"DATALENGTH({column}) <> 4 OR {double} = FLOOR({double})", double
        return case([exact, *self._float32_digits(double, "REAL")] * by_digits, double)

    def days_in(self, column: str) -> str:
        epoch, time = (f"CAST({own} AS DATETIMEOFFSET)" for own in ("'19700101'", column))
        return f"DATEDIFF_BIG(MICROSECOND, {epoch}, {time}) / 86400e6"


class Oracle(Dialect):
    """Its DOUBLE PRECISION and its literals are NUMBERs, which lie from 1e-130 to below 1e126."""

    raises_out_of_range = False
    most_columns = 1000
    _barred_in_names = '"'

    def number(self, number: float) -> str:
        if number == 0 or 1e-100 < abs(number) < 1e125:
            return super().number(number)
        digits, exponent = f"{number:.16e}".split("e")  # with no point, which sessions differ on
        return self.double(f"'{digits.replace('.', '')}e{int(exponent) - 16}'")

    def real(self, number: float) -> str:
        return self.number(number if abs(number) > NEGLIGIBLE else 0)

    def double(self, value: str) -> str:
        return f"TO_BINARY_DOUBLE({value})"

    def _as_text(self, column: str) -> str:
        return f"TO_CHAR({column})"

    def finite(self, value: str) -> str:
        return f"CASE WHEN ABS({value}) < BINARY_DOUBLE_INFINITY THEN {value} END"

    def number_in(self, column: str, by_digits: bool) -> str:
        double = self.double(column)
        exact = f"DUMP({column}) NOT LIKE 'Typ=100 %' OR {double} = FLOOR({double})", double
        return case([exact, *self._float32_digits(double, "BINARY_FLOAT")] * by_digits, double)

    def number_in_text(self, text: str) -> str:
        return self.finite(f"CAST({text} AS BINARY_DOUBLE DEFAULT NULL ON CONVERSION ERROR)")

    def days_in(self, column: str) -> str:
        return self.double(f"CAST({column} AS DATE) - DATE '1970-01-01'")
