"""CSV and TSV files, streamed.

Polars reads each block of lines. It pads short rows and names no lines, so a block that it cannot
be shown to have read exactly goes through the standard library's reader instead.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from evoroc.errors import InputError
from evoroc.settings import Source
from evoroc.tables.limits import LONGEST_CELL, LONGEST_LINE
from evoroc.tables.sources import text
from evoroc.tables.sources.dialect import excel_hint, find_dialect
from evoroc.tables.sources.page import EDGE_ROWS, PageTable, Row, filled, find_header
from evoroc.tables.sources.raw import RawRows, Wanted
from evoroc.wording import counted, option, places

_EDGE = 2**18  # characters at each end, for the header and the footer
_NAMED = 12  # broken rows
_WHOLE = re.compile(r"|-?[0-9]{1,18}")
_POINTED = re.compile(r"|-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_CLEARLY_POINTED = re.compile(r"(?!-?[1-9][0-9]{0,2}\.[0-9]{3}$).*\.")
_BROKEN_QUOTES = (
    f"has a quote out of place, or a cell longer than the limit of {LONGEST_CELL:,} characters"
)


@dataclass(frozen=True)
class _Parsed:
    frame: pl.DataFrame
    offsets: np.ndarray  # each row's line within the block
    line_count: int
    unfinished: str = ""  # a last record that the next block completes
    broken: Sequence[tuple[int, Row | None]] = ()  # a line within the block, and its cells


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
        index = find_header(self.name, rows)
        data: list[Row] = [row for row in rows[index + 1 :] if filled(row)]
        if _have_row_names(rows[index], data):
            rows[index] = ["", *rows[index]]
            # Outside R's own form, a bare decimal comma in every row would look the same.
            if self._dialect.separator == "," and not lines[records[index].start].startswith('"'):
                self.warnings.append(
                    f"{self.name}: each row has one cell more than the header, so the first was "
                    "taken for the row's name. If it is not, mend the header or the rows."
                )
        self.take_header(rows, index)
        if records[index].cells is None:
            line = records[index].start + 1
            raise InputError(f"{self.name}: line {line} {_BROKEN_QUOTES}. Mend the header.")
        self._header_lines = records[index].end
        # A row must reach the last named column, and have nothing past the last one in use.
        self._named_width = max(self.columns.values()) + 1
        self._width = max(self._named_width, self.used_width)
        usual = Counter(map(len, data)).most_common(1)
        self._usual_width = max(usual[0][0] if usual else 0, self._width)
        self._first_rows = [row for row in data if len(row) == self._usual_width]

    def batches(self, wanted: Wanted) -> Iterator[RawRows]:
        numeric = [self.columns[name] for name in wanted if wanted[name] in (None, "number")]
        types = {str(at): _plain_type([row[at] for row in self._first_rows]) for at in numeric}
        line, unfinished, skipping = self._header_lines + 1, "", self._source.skip_bad_rows
        broken: list[tuple[int, Row | None]] = []
        broken_count = 0
        for block, last in self._data_blocks():
            if not (block := unfinished + block):
                continue
            parsed = self._parse_quickly(block, types) or self._parse_exactly(block, last)
            broken += [(line + at, cells) for at, cells in parsed.broken[: _NAMED - len(broken)]]
            broken_count += len(parsed.broken)
            if skipping or not broken:
                yield self._rows(parsed.frame, line + parsed.offsets, wanted)
            elif broken_count > _NAMED:
                break
            line, unfinished = line + parsed.line_count, parsed.unfinished
        lines = [line for line, _ in broken]
        if broken and not skipping:
            raise self._refusal(lines, broken[0][1], more=broken_count > _NAMED)
        if broken:
            self.warnings.append(
                f"{self.name}: skipped {counted(broken_count, 'broken row')}, on "
                f"{places('line', lines, broken_count)}."
            )

    def _rows(self, frame: pl.DataFrame, lines: np.ndarray, wanted: Wanted) -> RawRows:
        empty, repeats = _equal_to([""] * frame.width, frame), _equal_to(self.header, frame)
        if not (keep := self.data_rows(empty, repeats, lines)).all():
            frame, lines = frame.filter(keep), lines[keep]
        return RawRows({name: frame.to_series(self.columns[name]) for name in wanted}, lines)

    def _refusal(self, lines: list[int], first: Row | None, more: bool) -> InputError:
        fault = _BROKEN_QUOTES
        if first is not None:
            fault = f"has {counted(len(first), 'cell')} where the header has {self._width}"
        message = f"{self.name}: line {lines[0]} {fault}."
        if lines[1:]:
            message += f" Also broken: {places('line', lines[1:])}{' and more' if more else ''}."
        message += f" Mend the file, or leave such rows out with {option('skip_bad_rows', True)}."
        if more:
            separator = self._dialect.separator
            message += (
                f" If {separator!r} is not the separator, name it with {option('separator')}."
            )
        return InputError(message)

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
        yield held if self.by_hand else self._without_footer(held), True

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
        length = self.take_footer(self._first_rows[:1] if start else [], rows)
        return "\n".join([*lines[: len(lines) - length], ""])

    def _parse_quickly(self, block: str, types: dict[str, Any]) -> _Parsed | None:
        """None wherever there is doubt. Once a cell breaks the `types`, all columns are text."""
        separator, quote = self._dialect.separator, self._dialect.quote
        quoted = quote in block
        if self._dialect.padded or (quoted and self._dialect.has_stray_quote(block)):
            return None
        # Our own header keeps Polars from taking the first bytes for a packed file's signature.
        schema = dict.fromkeys(map(str, range(self._usual_width)), pl.String) | types
        content = f"{separator.join(schema)}\n{block}".encode(errors="replace")
        try:
            frame = pl.read_csv(content, schema=schema, separator=separator, quote_char=quote)
        except pl.exceptions.PolarsError:
            if not types:
                return None
            types.clear()
            return self._parse_quickly(block, types)
        if frame.to_series(-1).has_nulls():  # some rows may have been padded
            inside = _count_in_rows(separator, frame).sum() if quoted else 0
            if block.count(separator) - inside != frame.height * (frame.width - 1):
                return None
        if any(column.str.len_bytes().sum() for column in frame.get_columns()[self._width :]):
            return None
        spans = np.ones(frame.height, np.int64)
        if quoted and block.count("\n") != frame.height:
            spans += _count_in_rows("\n", frame)
        return _Parsed(frame, np.cumsum(spans) - spans, int(spans.sum()))

    def _parse_exactly(self, block: str, last: bool) -> _Parsed:
        lines = block.split("\n")[:-1]
        rows, offsets, broken, used, unfinished = [], [], [], len(lines), ""
        for record in self._dialect.records(lines):
            cells = record.cells
            if self.by_hand and cells and len(cells) == 1:
                cells = [*cells, *[""] * (self._width - 1)]
            if record.open_ended and not last:
                rest = "\n".join([*lines[record.start :], ""])
                if len(rest) < LONGEST_LINE:
                    used, unfinished = record.start, rest
                    break
            if cells is not None and len(cells) < self._named_width and not filled(cells):
                self.empty_rows += self._width == 1  # elsewhere a blank line is no row at all
            elif cells is None or len(cells) < self._named_width or filled(cells[self._width :]):
                broken.append((record.start, cells))
            else:
                rows.append(cells[: self._width] + [""] * (self._width - len(cells)))
                offsets.append(record.start)
        columns = zip(*rows, strict=True) if rows else [()] * self._width
        frame = pl.DataFrame([pl.Series(str(at), c, pl.String) for at, c in enumerate(columns)])
        return _Parsed(frame, np.array(offsets, np.int64), used, unfinished, broken)


def _have_row_names(header: Row, data: list[Row]) -> bool:
    """As R writes them: a first cell that differs in every row, and has no header."""
    longer = [row for row in data if len(row) == len(header) + 1]
    mostly = 10 * len(longer) >= 9 * len(data) and 2 * len(filled([r[-1] for r in longer])) > len(
        data
    )
    return mostly and len({row[0] for row in longer}) == len(longer)


def _plain_type(cells: Row) -> Any:
    """What a column that begins so may be read as: numbers are far quicker than text."""
    if all(map(_WHOLE.fullmatch, cells)):
        return pl.Int64
    pointed = all(map(_POINTED.fullmatch, cells)) and any(map(_CLEARLY_POINTED.match, cells))
    return pl.Float64 if pointed else pl.String


def _count_in_rows(character: str, frame: pl.DataFrame) -> np.ndarray:
    counts = frame.select(pl.col(pl.String).str.count_matches(character, literal=True).fill_null(0))
    return sum((column.to_numpy() for column in counts), np.zeros(frame.height, np.int64))


def _equal_to(texts: Row, frame: pl.DataFrame) -> np.ndarray:
    equal = np.ones(frame.height, bool)
    for cell, column in zip(map(str.strip, texts), frame, strict=False):
        if equal.any() and column.dtype == pl.String:
            equal &= (column.str.strip_chars().fill_null("") == cell).to_numpy()
        elif equal.any():
            equal &= column.is_null().to_numpy() & (not cell)
    return equal
