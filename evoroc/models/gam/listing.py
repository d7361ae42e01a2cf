"""A `Gam` as a table: each column's ranges or categories, then its interactions."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from msgspec.structs import replace

from evoroc.models.base import Line, Tally
from evoroc.models.gam.terms import Interaction, LinearSpline, Missing, OneHot, Single, Term
from evoroc.roc.sample import Sample
from evoroc.tables.round_cuts import date_cuts, number_cuts, rounded_cut
from evoroc.tables.schema import Column
from evoroc.tables.special import NO_CODE, code_columns, code_key
from evoroc.tables.table import Table
from evoroc.tables.written import bracketed, category_text, written

MOST_RANGES = 10
SAMPLE_ROWS = 20_000  # that place the ranges; all rows are counted

# A term, with the contribution of a unit of each of its features, and of all of them at zero.
Weighted = tuple[Term, np.ndarray, float]
Reach = np.ndarray  # the contributions at the corners of a line's values, less the line's own
EXACT = np.zeros(1)


class _Side(NamedTuple):
    text: str
    at: str  # the values at which the factor is 0 or 1
    ends: np.ndarray  # of the factor on this side, that one first


def curve(part: list[Weighted], numbers: np.ndarray) -> np.ndarray:
    """What a column of numbers contributes at these values."""
    table = Table({part[0][0].columns[0]: numbers}, len(numbers))
    return np.sum([slopes @ list(term.features(table)) + base for term, slopes, base in part], 0)


def tally(part: list[Weighted], table: Table, rows: Sample, columns: Mapping[str, Column]) -> Tally:
    term = part[0][0]
    if isinstance(term, Interaction):
        first, second = (next(factor.features(table)) > 0.5 for factor in term.factors)
        return Tally.of(2 * first + second, 4, rows)
    if isinstance(term, OneHot):
        return Tally.of(term.places(table), len(term.keys) + 1, rows)
    numbers, is_date = table.numbers(term.column), _is_date(term.column, columns)
    sample = numbers[:: math.ceil(len(numbers) / SAMPLE_ROWS)]
    cuts, typical = _sampled(np.sort(sample[~np.isnan(sample)]), _knots(part), is_date)
    past = numbers >= cuts[:, None] if is_date else numbers > cuts[:, None]  # quicker than a search
    codes = np.where(np.isnan(numbers), len(cuts) + 1, past.sum(axis=0, dtype=np.uint16))
    return replace(Tally.of(codes, len(cuts) + 2, rows), cuts=tuple(cuts.tolist()), typical=typical)


def _sampled(
    rising: np.ndarray, knots: np.ndarray, is_date: bool
) -> tuple[np.ndarray, tuple[float, ...]]:
    """Cuts, and a value for each range: its knot, or else its median.

    Every knot has a range of its own, so the curve is straight from each value to the next.
    """
    cut_at = date_cuts if is_date else number_cuts
    side: Literal["left", "right"] = "left" if is_date else "right"
    cuts, values = cut_at(rising, MOST_RANGES - 1, tails=()), np.union1d(rising, knots)
    if len(knots) and (spare := MOST_RANGES - 1 - len(cuts)):  # ties have taken several deciles
        cuts = np.union1d(cuts, cut_at(np.unique(values.clip(*knots[[0, -1]])), spare, tails=()))
    for low, high in itertools.pairwise(knots.tolist()):
        if not np.ptp(cuts.searchsorted([low, high], "right" if is_date else "left")):
            cuts = np.union1d(cuts, [rounded_cut(low, high, is_date)])
    cuts = cuts[np.unique(values.searchsorted(cuts, side), return_index=True)[1]]
    by_range = (np.split(own, own.searchsorted(cuts, side)) for own in (knots, rising))
    ranges = (knot if len(knot) else known for knot, known in zip(*by_range, strict=True))
    return cuts, tuple(float(own[len(own) // 2]) for own in ranges if len(own))


def _knots(part: list[Weighted]) -> np.ndarray:
    return np.unique(
        [span for term, _, _ in part if isinstance(term, LinearSpline) for span in term.spans]
    )


def lines(part: list[Weighted], counted: Tally, columns: Mapping[str, Column]) -> Iterator[Line]:
    """A line's `note` is still a `Reach`: see `with_note`."""
    term, slopes, base = part[0]
    rows: Sequence[tuple[str, float, str | None, Reach]]  # the values, their contribution, where
    if isinstance(term, Interaction):
        sides = [_sides(factor, columns) for factor in term.factors]
        rows = []
        for a, b in itertools.product(*sides):
            ends = np.outer(a.ends - term.centres[0], b.ends - term.centres[1])
            amounts = slopes[0] * ends + base
            at = "; ".join(filter(None, (a.at, b.at)))
            rows.append((f"{a.text}, and {b.text}", amounts[0, 0], at, amounts - amounts[0, 0]))
    elif isinstance(term, OneHot):
        amounts = np.append(slopes, [] if term.pooled else 0) + base
        rows = [(n, a, None, EXACT) for n, a in zip(term.labels, amounts, strict=True)]
    else:
        rows = _ranges(part, counted, columns.get(term.column))
    names = [bracketed(c) if len(term.columns) > 1 and "&" in c else c for c in term.columns]
    for place, (values, amount, where, reach) in enumerate(rows):
        yield {
            "column": " & ".join(names),
            "values": values,
            **counted.figures(place),
            "contribution": float(amount),
            "at": where or None,
            "note": reach,
        }


def with_note(line: Line) -> Line:
    """Says where a line is only a sample. It comes last, since special codes shift the lines."""
    low, high = (f"{line['contribution'] + end(line['note']):.3g}" for end in (np.min, np.max))
    sample = f"a sample of a curve, which runs from {low} to {high} over these values"
    return line | {"note": sample if low != high else None}


def _ranges(
    part: list[Weighted], counted: Tally, column: Column | None
) -> list[tuple[str, float, str, Reach]]:
    """Where the model file holds no ranges, the knots serve."""
    cuts, typical, knots = counted.cuts, counted.typical, _knots(part)
    is_date, is_truth = bool(column and column.kind == "date"), column and column.unit == "truth"
    if not typical:
        typical = tuple(knots.tolist() or [0.0])
        cuts = tuple(rounded_cut(*pair, is_date) for pair in itertools.pairwise(typical))
    ends = [None, *(written(cut, is_date) for cut in cuts), None]
    above, upto = ("from", "before") if is_date else ("above", "up to")
    names = [
        ", ".join([f"{above} {low}"] * bool(low) + [f"{upto} {high}"] * bool(high)) or "any value"
        for low, high in itertools.pairwise(ends)
    ]
    *amounts, missing = curve(part, np.array([*typical, np.nan]))
    places = (_brief(value, is_date) for value in typical)
    corners = np.union1d(knots, [*cuts, *typical])
    heights, edges = curve(part, corners), [0, *corners.searchsorted(cuts), len(corners)]
    reaches = (
        EXACT if is_truth else heights[low : high + 1] - amount
        for (low, high), amount in zip(itertools.pairwise(edges), amounts, strict=True)
    )
    return [*zip(names, amounts, places, reaches, strict=True), ("(missing)", missing, "", EXACT)]


def _sides(factor: Single, columns: Mapping[str, Column]) -> list[_Side]:
    """Where an interaction's factor is nearer 0, then 1."""
    name, (no, yes) = factor.column, np.array([[0.0], [1.0]])
    if not isinstance(factor, LinearSpline):
        value = (
            "missing"
            if isinstance(factor, Missing)
            else category_text(factor.keys[0], factor.names[0])
        )
        return [_Side(f"{name} is not {value}", "", no), _Side(f"{name} is {value}", "", yes)]
    if name in columns and columns[name].unit == "truth":
        return [_Side(f"{name} is no", "", no), _Side(f"{name} is yes", "", yes)]
    (low, high), is_date = factor.spans[0], _is_date(name, columns)
    low_end, middle, high_end = (_brief(v, is_date) for v in (low, low / 2 + high / 2, high))
    return [
        _Side(f"{name} ≤ {middle}", f"≤ {low_end}", np.append(no, 0.5)),
        _Side(f"{name} > {middle}", f"≥ {high_end}", np.append(yes, 0.5)),
    ]


def _brief(value: float, is_date: bool) -> str:
    return written(value if is_date else float(f"{value:.7g}"), is_date)


def _is_date(name: str, columns: Mapping[str, Column]) -> bool:
    return name in columns and columns[name].kind == "date"


def with_code_lines(lines: list[Line], columns: Mapping[str, Column]) -> list[Line]:
    """These lines, with each code as one more line of its column, and all that it adds."""
    for name, column in code_columns(columns.values()).items():
        codes = {line["values"]: line for line in lines if line["column"] == name}
        own = [line for line in lines if line["column"] == column.name]
        if not codes or not own:
            continue
        missing, plain = own[-1], codes.get(NO_CODE, codes["(others)"])["contribution"]
        added: list[Line] = []
        for key in map(code_key, column.special):
            coded = codes.get(key, codes["(others)"])
            amount = coded["contribution"] + missing["contribution"]
            added.append(coded | {"column": column.name, "values": f"code {key}"})
            added[-1]["contribution"] = amount
        for line in own:
            line["contribution"] += plain
        if missing["rows"]:
            found = [(line["rows"] * (line["positive_share"] or 0)) for line in (missing, *added)]
            # Rounded, so that sums of weights leave no dust where every missing value is a code.
            digits = 10 - math.ceil(math.log10(missing["rows"]))
            left = round(missing["rows"] - sum(line["rows"] for line in added), digits)
            positives = abs(round(found[0] - sum(found[1:]), digits))
            missing |= {"rows": left, "positive_share": positives / left if left else None}
        lines = [line for line in lines if line["column"] != name]
        after = lines.index(missing) + 1
        lines[after:after] = added
    return lines
