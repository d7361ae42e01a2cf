"""CSV and TSV files, streamed.

Polars reads each block of lines. It pads short rows and names no lines, so a block that it cannot
be shown to have read exactly goes through the standard library's reader instead.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl

from evoroc.errors import InputError
from evoroc.tables.limits import LONGEST_LINE
from evoroc.tables.options import Source
from evoroc.tables.sources import text
from evoroc.tables.sources.bad_rows import BROKEN_QUOTES, BadRows
from evoroc.tables.sources.columnar import Rows
from evoroc.tables.sources.dialect import excel_hint, find_dialect
from evoroc.tables.sources.layout import EDGE_ROWS, Row, filled, footer_length
from evoroc.tables.sources.page import PageTable
from evoroc.tables.sources.plain_numbers import PlainNumbers

_EDGE = 2**18  # characters at each end, for the header and the footer


@dataclass(frozen=True)
class _Parsed:
    frame: pl.DataFrame
    offsets: np.ndarray  # each row's line within the block
    line_count: int
    unfinished: str = ""  # a last record that the next block completes


class DelimitedTable(PageTable):
    unit = "line"
    float_marks = frozenset({"point"})

    def __init__(self, source: Source) -> None:
        super().__init__(source.path.name)
        self._source = source
        self._encoding = source.encoding or text.detect_encoding(source.path)
        with closing(text.read_blocks(source.path, self._encoding, _EDGE)) as blocks:
            top = "".join(islice(blocks, 2))
        if hint := excel_hint(top):
            top = top[top.index("\n") :]
        self._dialect = find_dialect(top, source.separator or hint)
        self.semicolons = self._dialect.separator == ";"
        self._read_top(top.split("\n")[:-1])
        self.expected_rows = source.path.stat().st_size * top.count("\n") // len(top)

    def _read_top(self, lines: list[str]) -> None:
        records = list(islice(self._dialect.records(lines), EDGE_ROWS))
        # A header with broken quotes must not pass for a title, nor the row below it for a header.
        rows = [r.cells or lines[r.start].split(self._dialect.separator) for r in records]
        index = self.take_header(rows)
        if records[index].cells is None:
            line = records[index].start + 1
            raise InputError(f"{self.name}: line {line} {BROKEN_QUOTES}. Mend the header.")
        self._header_lines = records[index].end
        data: list[Row] = [row for row in rows[index + 1 :] if filled(row)]
        # A row must reach the last named column, and have nothing past the last one in use.
        self._named_width = max(self.columns.values()) + 1
        self._width = max(self._named_width, self.used_width)
        usual = Counter(map(len, data)).most_common(1)
        self._usual_width = max(usual[0][0] if usual else 0, self._width)
        self._first_rows = [row for row in data if len(row) == self._usual_width]

    def batches(self, names: Sequence[str], as_text: Collection[str]) -> Iterator[Rows]:
        self.empty_rows = 0
        bad = BadRows(self.name, self._width, self._dialect.separator)
        numeric = [self.columns[name] for name in names if name not in as_text]
        plain = PlainNumbers(self._usual_width, numeric, self._first_rows)
        line, unfinished = self._header_lines + 1, ""
        for block, last in self._data_blocks():
            if not (block := unfinished + block):
                continue
            parsed = self._parse_quickly(block, plain) or self._parse_exactly(
                block, line, last, bad
            )
            if self._source.skip_bad_rows or not bad.count:
                yield self.data_rows(parsed.frame, line + parsed.offsets, names)
            elif bad.too_many_to_name:
                break
            line, unfinished = line + parsed.line_count, parsed.unfinished
        if bad.count and not self._source.skip_bad_rows:
            raise bad.refusal()
        if bad.count:
            self.warnings["bad rows"] = bad.warning()

    def _data_blocks(self) -> Iterator[tuple[str, bool]]:
        """The text between the header and the footer, and whether each block is the last."""
        blocks = text.read_blocks(self._source.path, self._encoding, text.BLOCK)
        held = ""
        for block in blocks:
            held += block
            if len(pieces := held.split("\n", self._header_lines)) > self._header_lines:
                held = pieces[-1]
                break
        for block in blocks:
            # A short last block joins the one before, so that the footer lies in one piece.
            if len(block) < min(text.BLOCK, _EDGE):
                held += block
            else:
                yield held, False
                held = block
        yield self._without_footer(held), True

    def _without_footer(self, block: str) -> str:
        if not (end := len(block.rstrip(f"\n \x1a{self._dialect.separator}"))):
            return ""
        lines = block[: block.index("\n", end)].rsplit("\n", EDGE_ROWS)
        start = max(len(lines) - EDGE_ROWS, 0)
        # A line with an odd quote may end a cell of several lines: only below it is a line a row.
        odd = [at for at in range(start, len(lines)) if lines[at].count(self._dialect.quote) % 2]
        start = odd[-1] + 1 if odd else start
        records = (next(self._dialect.records([line])) for line in lines[start:])
        rows = [self.header if record.cells is None else record.cells for record in records]
        above = [self.header, *self._first_rows[: 1 if start else 0]]
        length = min(footer_length([*above, *rows]), len(rows))
        self.note_footer(rows[len(rows) - length :])
        return "\n".join([*lines[: len(lines) - length], ""])

    def _parse_quickly(self, block: str, plain: PlainNumbers) -> _Parsed | None:
        """None wherever there is doubt."""
        separator, quoted = self._dialect.separator, self._dialect.quote in block
        if self._dialect.padded or (quoted and self._dialect.has_stray_quote(block)):
            return None
        frame = self._read(block, plain.types, plain.nulls)
        if frame is None:
            if (frame := self._read(block, plain.as_text, plain.nulls)) is None:
                return None
            plain.revise(frame)
            if (typed := self._read(block, plain.types, plain.nulls)) is not None:
                frame = typed
        columns = frame.get_columns()
        texts = [column for column in columns if column.dtype == pl.String]
        if columns[-1].has_nulls():  # some rows may have been padded
            inside = sum(int(c.str.count_matches(separator, literal=True).sum()) for c in texts)
            if block.count(separator) - inside != frame.height * (frame.width - 1):
                return None
        if any(column.str.len_bytes().sum() for column in columns[self._width :]):
            return None
        if plain.nulls and self.empty_mask(frame).any():  # a row of NA is not an empty row
            return None
        spans = np.ones(frame.height, np.int64)
        if quoted and block.count("\n") != frame.height:
            for column in texts:
                spans += column.str.count_matches("\n", literal=True).fill_null(0).to_numpy()
        return _Parsed(frame, np.cumsum(spans) - spans, int(spans.sum()))

    def _read(
        self, block: str, types: Mapping[str, type[pl.DataType]], nulls: dict[str, str]
    ) -> pl.DataFrame | None:
        # Our own header keeps Polars from taking the first bytes for a packed file's signature.
        header = self._dialect.separator.join(types)
        try:
            return pl.read_csv(
                f"{header}\n{block}".encode(errors="replace"),
                schema=types,
                separator=self._dialect.separator,
                quote_char=self._dialect.quote,
                null_values=nulls or None,
            )
        except pl.exceptions.PolarsError:
            return None

    def _parse_exactly(self, block: str, first_line: int, last: bool, bad: BadRows) -> _Parsed:
        lines = block.split("\n")[:-1]
        rows, offsets, used, unfinished = [], [], len(lines), ""
        for record in self._dialect.records(lines):
            cells = record.cells
            if record.open_ended and not last:
                rest = "\n".join([*lines[record.start :], ""])
                if len(rest) < LONGEST_LINE:
                    used, unfinished = record.start, rest
                    break
            if cells is not None and len(cells) < self._named_width and not filled(cells):
                self.empty_rows += self._width == 1  # elsewhere a blank line is no row at all
            elif cells is None or len(cells) < self._named_width or filled(cells[self._width :]):
                bad.add(first_line + record.start, cells)
            else:
                rows.append(cells[: self._width] + [""] * (self._width - len(cells)))
                offsets.append(record.start)
        columns = zip(*rows, strict=True) if rows else [()] * self._width
        frame = pl.DataFrame([pl.Series(str(at), c, pl.String) for at, c in enumerate(columns)])
        return _Parsed(frame, np.array(offsets, np.int64), used, unfinished)
