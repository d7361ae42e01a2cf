"""How a CSV file separates and quotes its cells, and its records by those rules."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from evoroc.errors import InputError
from evoroc.tables.parsing.numbers import is_number
from evoroc.wording import option

_SEPARATORS = (",", ";", "\t", "|")
_SAMPLE = 16_000  # characters
_QUOTED = re.compile(r'"[^"]*"')
_OTHER_SEPARATOR = re.compile(r"[;\t|]|(?<!\d),|,(?!\d)")  # but not a number's comma
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\1*\n', re.IGNORECASE)


@dataclass(frozen=True)
class Record:
    start: int  # the index of its first line
    end: int
    cells: list[str] | None  # None where its quotes are broken
    open_ended: bool = False  # the lines ran out inside its quotes


@dataclass(frozen=True)
class CsvDialect:
    separator: str
    quote: str = '"'
    padded: bool = False  # spaces stand between separators and quotes

    def records(self, lines: list[str]) -> Iterator[Record]:
        """Each record of these lines. One with broken quotes costs only its first line."""
        if self.padded:
            padding = re.compile(f"{self.quote} +(?={re.escape(self.separator)}|$)")
            lines = [padding.sub(self.quote, line) for line in lines]
        start = 0
        while start < len(lines):
            base = start
            reader = csv.reader(
                (lines[index] + "\n" for index in range(base, len(lines))),
                delimiter=self.separator,
                quotechar=self.quote,
                skipinitialspace=self.padded,
                strict=True,
            )
            try:
                for cells in reader:
                    yield Record(start, base + reader.line_num, cells)
                    start = base + reader.line_num
            except csv.Error as error:
                yield Record(start, start + 1, None, open_ended="end of data" in str(error))
                start += 1

    def has_stray_quote(self, block: str) -> bool:
        """Whether a quote is left open, or stands inside a bare cell, where readers disagree."""
        data = np.frombuffer(f"\n{block}".encode(errors="replace"), np.uint8)
        quotes = np.flatnonzero(data == ord(self.quote))
        borders = np.concatenate([data[quotes[::2] - 1], data[quotes[1::2] + 1]])
        allowed = [ord(self.separator), ord(self.quote), ord("\n")]
        return len(quotes) % 2 == 1 or not np.isin(borders, allowed).all()


def excel_hint(text: str) -> str | None:
    """The separator that a first line such as 'sep=;' declares."""
    hint = _EXCEL_HINT.match(text)
    return hint[1] if hint else None


def find_dialect(text: str, separator: str | None) -> CsvDialect:
    """From the file's first lines. A `separator` from the user or from Excel is taken as is."""
    sample = text[: text.rfind("\n", 0, _SAMPLE) + 1 or _SAMPLE]
    if separator in (" ", "space") or (separator is None and _is_spaced(sample)):
        return _spaced_dialect(sample)
    if separator is None and not any(other in sample for other in _SEPARATORS[1:]):
        separator = ","
    elif separator is None:
        import clevercsv

        found = clevercsv.Sniffer().sniff(sample, delimiters=_SEPARATORS)
        separator = (found and found.delimiter) or ","  # a lone column has none
    separator = {"tab": "\t", "\\t": "\t"}.get(separator, separator)
    if len(separator) != 1 or not separator.isascii() or separator in "\"'\r\n\0":
        raise InputError(
            f"{separator!r} cannot separate cells. "
            f"Give {option('separator')} one character, 'tab' or 'space'."
        )
    quote = "'" if sample.startswith("'") and f"'{separator}'" in sample else '"'
    padding = rf"{re.escape(separator)} +{quote}[^{quote}{re.escape(separator)}\n]"
    padding += rf"|[^{quote}{re.escape(separator)}\n]{quote} +(?:{re.escape(separator)}|\n)"
    return CsvDialect(separator, quote, padded=bool(re.search(padding, sample)))


def _spaced_dialect(sample: str) -> CsvDialect:
    """Single spaces, between which a cell may be empty, or runs of them that align the columns."""

    def agreement(dialect: CsvDialect) -> int:
        return max(Counter(map(len, _rows(sample, dialect))).values(), default=0)

    single, runs = CsvDialect(" "), CsvDialect(" ", padded=True)
    return max(runs, single, key=agreement) if re.search("(?m)^ |  ", sample) else single


def _is_spaced(sample: str) -> bool:
    """No other separator is there, and spaces split the rows as they do the header."""
    if not sample.strip() or _OTHER_SEPARATOR.search(_QUOTED.sub("", sample)):
        return False
    header, *rows = _rows(sample, _spaced_dialect(sample))
    even = sum(len(row) - len(header) in (0, 1) for row in rows) > 0.8 * len(rows)
    # A lone column of two-word texts is no table.
    return even and len(header) > (1 if any(map(is_number, chain(*rows))) else 2)


def _rows(sample: str, dialect: CsvDialect) -> list[list[str]]:
    lines = [line for line in sample.split("\n") if line.strip()]
    return [record.cells or [] for record in dialect.records(lines)]
