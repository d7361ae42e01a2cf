"""A scorecard from its table, as a person edited it."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from evoroc.models.base import Fitted
from evoroc.models.edited import EditedLine, EditedTable
from evoroc.models.scorecard.bins import Binned, Groups, Ranges, holding
from evoroc.models.scorecard.model import Scale, Scorecard
from evoroc.models.scorecard.options import MOST_POINTS
from evoroc.tables.schema import Column
from evoroc.tables.special import code_columns, code_key
from evoroc.tables.words import MISSING_KEY, category_key, tidy
from evoroc.tables.written import written
from evoroc.wording import listed, quoted

LIMITS = ("low", "high", "categories", "missing", "other")
NOTICEABLE_SHIFT = 0.25  # of the points that double the odds
SPREADSHEET_DIGITS = 1e-14  # it keeps 15 of them
_AT_MOST = re.compile("<=|[≤=?]")  # as a person types it, and as an old encoding garbles it


class _Range(NamedTuple):
    low: float
    high: float
    line: EditedLine


def edited(saved: Scorecard, saved_weights: np.ndarray, table: EditedTable) -> Fitted:
    """The lines of a column may stand anywhere, and in any order."""
    table.need("column", *LIMITS, "points")
    by_column: dict[Column, list[EditedLine]] = {}
    for line in table.lines:
        column = table.column(line.text("column"), line)
        if coded := code_columns(table.columns.values()).get(column.name):
            raise line.error(
                f"list special codes under categories, in a line of {quoted(coded.name)}."
            )
        by_column.setdefault(column, []).append(line)
    before = {binned.column: binned for binned in saved.columns}
    columns, weights = [], list[float]()
    for column, lines in by_column.items():
        read: Any = _groups if column.kind == "category" else _ranges
        binned, lines = read(column, lines, before.get(column.name), table)
        _refuse_edited_texts(binned, lines, before.get(column.name))
        columns.append(binned)
        weights += (-_points(line) for line in lines)
    card = Fitted(Scorecard(tuple(columns), saved.scale), np.array(weights, np.float64))
    _warn_of_a_shift(Fitted(saved, saved_weights), card, saved.scale, table)
    return card


def _warn_of_a_shift(old: Fitted, new: Fitted, scale: Scale, table: EditedTable) -> None:
    """Each column holds a part of the constant, so dropping one moves every credit score."""
    before, after = (own.basis.scores(table.rows, own.weights).mean() for own in (old, new))
    if abs(shift := round(before - after)) > NOTICEABLE_SHIFT * scale.pdo:
        table.warn(
            f"The edit moves the mean credit score by {shift:+,} points, so {scale.base_score:,g} "
            f"no longer means odds of {scale.base_odds:,g} to 1. To restore the scale, add "
            f"{-shift:+,} to every bin of one column."
        )


def _points(line: EditedLine) -> int:
    if abs(points := line.whole("points")) > MOST_POINTS:
        raise line.error(f"a bin is worth at most {MOST_POINTS:,} points, above or below 0.")
    return points


def _groups(
    column: Column, lines: list[EditedLine], before: Groups | None, table: EditedTable
) -> tuple[Groups, list[EditedLine]]:
    """With the line of each bin."""
    known = dict(zip(before.names, before.keys, strict=True)) if before else {}
    names, bin_of = dict[str, str](), dict[str, int]()
    for bin, line in enumerate(lines):
        if line.text("low") or line.text("high"):
            raise line.error(
                f"{quoted(column.name)} holds categories, so leave low and high empty."
            )
        own = {
            known.get(name) or table.key(name, column, line): name
            for name in line.names("categories")
        }
        own |= {MISSING_KEY: "missing"} if line.truth("missing") else {}
        if not own and not line.truth("other"):
            raise line.error("nothing falls into this bin. List its categories, or drop the line.")
        for key, name in own.items():
            _claim(bin_of, key, bin, lines, quoted(name) if key else "a missing value")
        names |= own
    if (other := _marked("other", lines, "any other category")) is None:
        raise _unmarked("other", column, lines, "a category that none lists")
    lost = [quoted(name) for name, key in known.items() if key not in bin_of]
    if lost := lost + ["a missing value"] * (MISSING_KEY not in bin_of):
        _warn(table, lines[other], f"no line lists {listed(lost, 10)}, so this bin takes that too.")
    missing = bin_of.pop(MISSING_KEY, other)
    keys, bins = tuple(bin_of), tuple(bin_of.values())
    return Groups(
        column.name, missing, keys, bins, tuple(map(names.__getitem__, keys)), other
    ), lines


def _ranges(
    column: Column, lines: list[EditedLine], before: Ranges | None, table: EditedTable
) -> tuple[Ranges, list[EditedLine]]:
    """With the line of each bin."""
    ranges = sorted(
        (_range(column, line, before.cuts if before else ()) for line in lines if _is_range(line)),
        key=lambda own: (own.low, own.high),
    )
    _check_cover(column, ranges, lines[0])
    cuts = tuple(own.high for own in ranges[:-1])
    lines = [own.line for own in ranges] + [line for line in lines if not _is_range(line)]
    if cuts and (marked := _marked("other", lines, "any other value")) is not None:
        raise lines[marked].error("other must be no, since every value lies in one of the ranges.")
    bin_of: dict[str, int] = {}
    for bin, line in enumerate(lines):
        for text in line.names("categories"):
            if re.search(r"\d,? +-?\d", text):
                raise line.error(f"put a semicolon between the codes of {quoted(text)}.")
            if (code := line.value(text, column, line.decimal_comma)) not in column.special:
                raise line.error(
                    f"{quoted(text)} is no special code of {quoted(column.name)}. Give amounts by "
                    "low and high; to declare a new code, train again."
                )
            _claim(bin_of, code_key(code), bin, lines, f"the code {text}")
    if (missing := _marked("missing", lines, "a missing value")) is None:
        if before is None or before.missing > len(before.cuts):
            raise _unmarked("missing", column, lines, "a missing value")
        missing = int(np.searchsorted(cuts, (*before.cuts, math.inf)[before.missing]))
        _warn(table, lines[missing], "no line has yes under missing, so this bin takes those rows.")
    if lost := [key for key in map(code_key, column.special) if key not in bin_of]:
        _warn(
            table,
            lines[missing],
            f"no line lists the code {listed(lost)}, so it counts as missing.",
        )
    bin_of |= dict.fromkeys(lost, missing)
    keys, bins = tuple(bin_of), tuple(bin_of.values())
    return Ranges(column.name, missing, keys, bins, cuts, holding(column)), lines


def _is_range(line: EditedLine) -> bool:
    if line.text("low") or line.text("high") or line.truth("other"):
        return True
    return not line.names("categories") and not line.truth("missing")


def _range(column: Column, line: EditedLine, saved: Sequence[float]) -> _Range:
    def limit(field: str, open_end: float) -> float:
        if (cut := line.cut(field, column)) is None:
            return open_end
        nearest = min(saved, key=lambda own: abs(own - cut), default=cut)
        return nearest if math.isclose(nearest, cut, rel_tol=SPREADSHEET_DIGITS) else cut

    if (low := limit("low", -math.inf)) >= (high := limit("high", math.inf)):
        raise line.error(
            "low must be below high, since a bin holds the values with low < x ≤ high."
        )
    return _Range(low, high, line)


def _check_cover(column: Column, ranges: list[_Range], first: EditedLine) -> None:
    """Every value must lie in just one range."""
    name = quoted(column.name)

    def text(cut: float) -> str:
        return written(cut, column.kind == "date")

    if not ranges:
        raise first.error(f"{name} has no range left. Add one, or drop all of its lines.")
    for lower, upper in pairwise(ranges):
        fix = "Make one's high the other's low."
        if upper.low < lower.high:
            raise upper.line.error(f"this bin of {name} overlaps that of {lower.line.place}. {fix}")
        if upper.low > lower.high:
            raise upper.line.error(
                f"{name} has a gap from {text(lower.high)} to {text(upper.low)}, between "
                f"{lower.line.place} and this bin. {fix}"
            )
    for field, side, end in (("low", "up to", ranges[0]), ("high", "above", ranges[-1])):
        if math.isfinite(cut := getattr(end, field)):
            raise end.line.error(
                f"{name} has a gap: no bin takes values {side} {text(cut)}. Leave this bin's "
                f"{field} empty, or add a line."
            )


def _claim(bin_of: dict[str, int], key: str, bin: int, lines: list[EditedLine], what: str) -> None:
    if (earlier := bin_of.setdefault(key, bin)) != bin:
        raise lines[bin].error(
            f"this bin overlaps that of {lines[earlier].place}: both take {what}. Keep it in one."
        )


def _marked(field: str, lines: list[EditedLine], what: str) -> int | None:
    """The one bin that has yes in this field."""
    found: dict[str, int] = {}
    for bin, line in enumerate(lines):
        if line.truth(field):
            _claim(found, field, bin, lines, what)
    return found.get(field)


def _unmarked(field: str, column: Column, lines: list[EditedLine], what: str) -> Exception:
    return lines[-1].error(
        f"{quoted(column.name)} has a gap: no bin takes {what}. Write yes under {field} in one of "
        "its lines."
    )


def _refuse_edited_texts(binned: Binned, lines: list[EditedLine], before: Binned | None) -> None:
    """A bin's text only describes it, so a new text on the same bin would change nothing."""
    unchanged = [before.line(bin) for bin in range(before.size)] if before else []
    for bin, line in enumerate(lines):
        own, text = binned.line(bin), line.text("bin")
        if text and own in unchanged and _plain(text) != _plain(own["bin"]):
            raise line.error(
                f"bin says {quoted(text)}, but the line still holds {quoted(own['bin'])}. That "
                f"text is only a label: make the change in {listed(LIMITS)}, or put it back."
            )


def _plain(text: str) -> str | None:
    return category_key(_AT_MOST.sub("≤", tidy(text)).replace(" ", ""))


def _warn(table: EditedTable, line: EditedLine, problem: str) -> None:
    table.warn(str(line.error(problem)))
