"""CSV and TSV files, streamed.

Polars reads each block of lines. It pads short rows and names no lines, so a block that it cannot
be shown to have read exactly goes through the standard library's reader, which does neither.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing

import numpy as np
import polars as pl

from evoroc.errors import InputError
from evoroc.tables import text
from evoroc.tables.columnar import Rows
from evoroc.tables.dialect import excel_hint, find_dialect
from evoroc.tables.layout import EDGE_ROWS, Row, footer_length
from evoroc.tables.limits import LONGEST_CELL, LONGEST_LINE
from evoroc.tables.options import Source
from evoroc.tables.page import PageTable
from evoroc.tables.wording import counted, places
from evoroc.tables.words import is_missing

_TOP = 2**18  # characters that are searched for the header
_NAMED_BAD_ROWS = 12
_WHOLE = re.compile(r"-?[0-9]{1,18}")
_POINTED = re.compile(r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_CLEARLY_POINTED = re.compile(r"(?!-?[1-9][0-9]{0,2}\.[0-9]{3}$).*\.")


class DelimitedTable(PageTable):
    unit = "line"
    float_marks = frozenset({"point"})

    def __init__(self, source: Source) -> None:
        super().__init__(source.path.name)
        self._source = source
        self._encoding = source.encoding or text.detect_encoding(source.path)
        with closing(text.read_blocks(source.path, self._encoding, _TOP)) as blocks:
            top = next(blocks, "") + next(blocks, "")
        hint = excel_hint(top)
        if hint:
            top = top[top.index("\n") :]
        self._dialect = find_dialect(top, source.separator or hint)
        self.semicolons = self._dialect.separator == ";"
        lines = top.split("\n", 10 * EDGE_ROWS)[:-1]
        records = [
            record
            for record, _ in zip(self._dialect.records(lines), range(EDGE_ROWS), strict=False)
        ]
        rows = [record.cells or [] for record in records]
        if lines and records[0].cells is None and not any(rows):
            raise self._refusal([1], 1, self._fault(None))
        index = self.take_header(rows)
        if index and records[index - 1].cells is None and len(rows[index]) > 1:
            self._refuse_broken_header(lines[records[index - 1].start], index)
        self._header_lines = records[index].end
        self._measure([row for row in rows[index + 1 :] if any(map(str.strip, row))])

    def _refuse_broken_header(self, line: str, number: int) -> None:
        if line.count(self._dialect.separator) >= len(self.header) - 1:
            raise InputError(f"{self.name}: line {number} {self._fault(None)}. Mend the header.")

    def _measure(self, rows: list[Row]) -> None:
        """Learn from the first rows how many cells a row has, and which are plain numbers."""
        self._needed = max(self.columns.values()) + 1
        # Past the last name, a column that is mostly empty comes from a trailing separator.
        self._width = self._needed
        for position in range(self._needed, len(self.header)):
            if 2 * sum(bool("".join(row[position : position + 1]).strip()) for row in rows) > len(
                rows
            ):
                self._width = position + 1
        if self._width == self._needed and len(self.columns) == self._needed:
            self.warnings.pop("unnamed", None)
        usual = Counter(map(len, rows)).most_common(1)
        self._usual_width = max(usual[0][0] if usual else 0, self._width)
        self._samples = [row for row in rows if len(row) == self._usual_width]

    def batches(self, names: Sequence[str], as_text: Collection[str]) -> Iterator[Rows]:
        self.empty_rows = 0
        self._bad_lines: list[int] = []
        self._bad_count = 0
        self._types, self._nulls = self._plain_types(set(names) - set(as_text))
        line, unfinished = self._header_lines + 1, ""
        for block, last in self._data_blocks():
            block = unfinished + block
            unfinished = ""
            if not block:
                continue
            parsed = self._parse_quickly(block)
            if parsed is None:
                parsed, unfinished = self._parse_exactly(block, line, last)
            frame, offsets, line_count = parsed
            if self._source.skip_bad_rows or not self._bad_count:
                yield self.data_rows(frame, line + offsets, names)
            elif self._bad_count > _NAMED_BAD_ROWS:
                break
            line += line_count
        self._report_bad_rows()

    def _data_blocks(self) -> Iterator[tuple[str, bool]]:
        """The text between the header and the footer, and whether each block is the last."""
        blocks = text.read_blocks(self._source.path, self._encoding, text.BLOCK)
        held = ""
        for block in blocks:
            held += block
            if len(pieces := held.split("\n", self._header_lines)) > self._header_lines:
                held = pieces[-1]
                break
        whole_file = True
        for block in blocks:
            # A short last block joins the one before, so that the footer lies in one piece.
            if len(block) < min(text.BLOCK, _TOP):
                held += block
            else:
                yield held, False
                held, whole_file = block, False
        yield self._without_footer(held, whole_file), True

    def _without_footer(self, block: str, whole_file: bool) -> str:
        lines = block.rstrip("\n\x1a").rsplit("\n", EDGE_ROWS)
        start = max(len(lines) - EDGE_ROWS, 0)
        # A line with an odd quote may end a cell of several lines: nothing above it is a footer.
        odd = [i for i in range(start, len(lines)) if lines[i].count(self._dialect.quote) % 2]
        start = odd[-1] + 1 if odd else start
        rows = [next(self._dialect.records([line])).cells or [line, line] for line in lines[start:]]
        context = [self.header, self.header] if start or not whole_file else [self.header]
        length = min(footer_length([*context, *rows]), len(rows))
        self.note_footer(rows[len(rows) - length :])
        body = "\n".join(lines[: len(lines) - length])
        return body + "\n" if body else ""

    def _plain_types(self, wanted: set[str]) -> tuple[dict[str, type[pl.DataType]], dict[str, str]]:
        """Types for the columns that begin as plain numbers, and their spellings of missing."""
        types: dict[str, type[pl.DataType]] = {
            str(at): pl.String for at in range(self._usual_width)
        }
        nulls = {}
        for name in wanted:
            position = self.columns[name]
            cells = {row[position] for row in self._samples} - {""}
            words = [cell for cell in cells if not _POINTED.fullmatch(cell)]
            cells = cells.difference(words)
            if not cells or len(words) > 1 or not all(map(is_missing, words)):
                continue
            if all(map(_WHOLE.fullmatch, cells)):
                types[str(position)] = pl.Int64
            elif any(map(_CLEARLY_POINTED.match, cells)):
                types[str(position)] = pl.Float64
            if words:
                nulls[str(position)] = words[0]
        return types, nulls

    def _parse_quickly(self, block: str) -> tuple[pl.DataFrame, np.ndarray, int] | None:
        """The rows, their lines within the block and its line count; None if there is doubt."""
        separator, quote = self._dialect.separator, self._dialect.quote
        quoted = quote in block
        if self._dialect.padded or (quoted and block.count(quote) % 2):
            return None
        frame = self._read(block)
        if frame is None:
            return None
        texts = [column for column in frame.get_columns() if column.dtype == pl.String]
        if frame.to_series(-1).has_nulls():
            inside = sum(c.str.count_matches(separator, literal=True).sum() for c in texts)
            if block.count(separator) - inside != frame.height * (frame.width - 1):
                return None
        if any(column.str.len_bytes().sum() for column in frame.get_columns()[self._width :]):
            return None
        if not quoted:
            return frame, np.arange(frame.height), frame.height
        spans = np.ones(frame.height, np.int64)
        if (line_count := block.count("\n")) != frame.height:
            for column in texts:
                spans += column.str.count_matches("\n", literal=True).fill_null(0).to_numpy()
        # Polars and the standard library differ over a quote in the middle of a bare cell.
        if spans.sum() != line_count or _stray_quote(block, separator, quote):
            return None
        return frame, np.cumsum(spans) - spans, line_count

    def _read(self, block: str) -> pl.DataFrame | None:
        # Our own header keeps Polars from taking the first bytes for a packed file's signature.
        data = (self._dialect.separator.join(self._types) + "\n" + block).encode(errors="replace")
        for types in (self._types, dict.fromkeys(self._types, pl.String)):
            try:
                return pl.read_csv(
                    data,
                    schema=types,
                    separator=self._dialect.separator,
                    quote_char=self._dialect.quote,
                    null_values=self._nulls or None,
                )
            except pl.exceptions.PolarsError:
                continue
        return None

    def _parse_exactly(
        self, block: str, first_line: int, last: bool
    ) -> tuple[tuple[pl.DataFrame, np.ndarray, int], str]:
        """As `_parse_quickly`, and the text of a last record that the next block finishes."""
        lines = block.split("\n")[:-1]
        rows, offsets, used, unfinished = [], [], len(lines), ""
        for record in self._dialect.records(lines):
            cells = record.cells
            if record.open_ended and not last:
                rest = "\n".join(lines[record.start :]) + "\n"
                if len(rest) < LONGEST_LINE:
                    used, unfinished = record.start, rest
                    break
            if cells is not None and len(cells) < 2 <= self._needed and not "".join(cells).strip():
                continue
            if cells is None or not self._fits(cells):
                self._note_bad_row(first_line + record.start, cells)
                continue
            rows.append(cells[: self._width] + [""] * (self._width - len(cells)))
            offsets.append(record.start)
        columns = zip(*rows, strict=True) if rows else [()] * self._width
        frame = pl.DataFrame(
            [pl.Series(str(at), column, pl.String) for at, column in enumerate(columns)]
        )
        return (frame, np.array(offsets, np.int64), used), unfinished

    def _fits(self, cells: list[str]) -> bool:
        if len(cells) < self._needed:
            return not "".join(cells).strip()
        return not "".join(cells[self._width :]).strip()

    def _note_bad_row(self, line: int, cells: list[str] | None) -> None:
        if not self._bad_count:
            self._first_fault = self._fault(cells)
        self._bad_count += 1
        if len(self._bad_lines) < _NAMED_BAD_ROWS:
            self._bad_lines.append(line)

    def _fault(self, cells: list[str] | None) -> str:
        if cells is None:
            return (
                "has a quote out of place, or a cell longer than the limit of "
                f"{LONGEST_CELL:,} characters"
            )
        return f"has {counted(len(cells), 'cell')} where the header has {self._width}"

    def _report_bad_rows(self) -> None:
        if not self._bad_count:
            return
        if not self._source.skip_bad_rows:
            raise self._refusal(self._bad_lines, self._bad_count, self._first_fault)
        self.warnings["bad rows"] = (
            f"{self.name}: skipped {counted(self._bad_count, 'broken row')}, on "
            f"{places('line', self._bad_lines, self._bad_count)}."
        )

    def _refusal(self, lines: list[int], count: int, fault: str) -> InputError:
        more = " and more" if count > len(lines) else ""
        others = f" Also broken: {places('line', lines[1:])}{more}." if lines[1:] else ""
        separator = (
            f" If {self._dialect.separator!r} is not the separator, name it with --separator."
        )
        return InputError(
            f"{self.name}: line {lines[0]} {fault}.{others} Mend the file, or leave such rows out "
            f"with --skip-bad-rows.{separator if more else ''}"
        )


def _stray_quote(block: str, separator: str, quote: str) -> bool:
    """Whether a quoted stretch begins or ends in the middle of a cell."""
    data = np.frombuffer(f"\n{block}".encode(errors="replace"), np.uint8)
    quotes = np.flatnonzero(data == ord(quote))
    borders = np.concatenate([data[quotes[::2] - 1], data[quotes[1::2] + 1]])
    return not np.isin(borders, [ord(separator), ord(quote), ord("\n")]).all()
