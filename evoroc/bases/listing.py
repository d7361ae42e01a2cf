"""A linear or additive model as a table: each column's ranges or categories, then its pairs."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from evoroc.bases.basis import Line, Tally
from evoroc.bases.round_cuts import date_cuts, number_cuts, rounded_cut
from evoroc.bases.terms import Levels, Missing, Pair, Ramps, Single, Term
from evoroc.bases.written import written
from evoroc.roc.sample import Sample
from evoroc.tables.schema import Column
from evoroc.tables.table import Table

if TYPE_CHECKING:
    from evoroc.bases.scorecard import Scorecard

MOST_RANGES = 10
SAMPLE_ROWS = 20_000  # that place the ranges; all rows are counted

# A term, with the contribution of a unit of each of its features, and of all of them at zero.
Weighted = tuple[Term, np.ndarray, float]


def parts(scorecard: "Scorecard", weights: np.ndarray) -> list[list[Weighted]]:
    """The terms of each column, then each pair by itself."""
    slopes, start = weights * scorecard.scales, 0
    grouped: dict[object, list[Weighted]] = {}
    for term in scorecard.terms:
        own = slice(start, start := start + term.width)
        weighted = term, slopes[own], -float(slopes[own] @ scorecard.centres[own])
        grouped.setdefault(term if isinstance(term, Pair) else term.column, []).append(weighted)
    return list(grouped.values())


def curve(part: list[Weighted], numbers: np.ndarray) -> np.ndarray:
    """What a column of numbers contributes at these values."""
    table = Table({part[0][0].columns[0]: numbers}, len(numbers))
    return np.sum([slopes @ list(term.features(table)) + base for term, slopes, base in part], 0)


def tally(term: Term, table: Table, rows: Sample, columns: Mapping[str, Column]) -> Tally:
    """`term` is the first of its part."""
    if isinstance(term, Pair):
        first, second = (next(factor.features(table)) > 0.5 for factor in term.factors)
        return Tally.of(2 * first + second, 4, rows)
    if isinstance(term, Levels):
        return Tally.of(term.places(table), len(term.keys) + 1, rows)
    numbers, is_date = table.numbers(term.column), _is_date(term.column, columns)
    sample = numbers[:: math.ceil(len(numbers) / SAMPLE_ROWS)]
    known = np.sort(sample[~np.isnan(sample)])
    cuts = (date_cuts if is_date else number_cuts)(known, MOST_RANGES - 1, tails=())
    ranges = np.split(known, known.searchsorted(cuts, "left" if is_date else "right"))
    past = numbers >= cuts[:, None] if is_date else numbers > cuts[:, None]  # quicker than a search
    codes = np.where(np.isnan(numbers), len(cuts) + 1, past.sum(axis=0, dtype=np.uint8))
    typical = tuple(float(own[len(own) // 2]) for own in ranges if len(own))
    return replace(Tally.of(codes, len(cuts) + 2, rows), cuts=tuple(cuts.tolist()), typical=typical)


def lines(part: list[Weighted], counted: Tally, columns: Mapping[str, Column]) -> Iterator[Line]:
    term, slopes, base = part[0]
    rows: Sequence[tuple[str, float, str | None]]  # the values, their contribution, and where
    if isinstance(term, Pair):
        sides = [_sides(factor, columns) for factor in term.factors]
        corners = itertools.product(*(np.arange(2) - centre for centre in term.centres))
        named = zip(itertools.product(*sides), corners, strict=True)
        rows = [
            (f"{a[0]}, and {b[0]}", slopes[0] * x * y + base, "; ".join(filter(None, (a[1], b[1]))))
            for (a, b), (x, y) in named
        ]
    elif isinstance(term, Levels):
        amounts = np.append(slopes, [] if term.pooled else 0) + base
        rows = [(n, a, None) for n, a in zip((*term.names, "(others)"), amounts, strict=True)]
    else:
        rows = _ranges(part, counted, _is_date(term.column, columns))
    for place, (values, amount, at) in enumerate(rows):
        yield {
            "column": " & ".join(term.columns),
            "values": values,
            **counted.figures(place),
            "contribution": float(amount),
            "at": at or None,
        }


def _ranges(part: list[Weighted], counted: Tally, is_date: bool) -> list[tuple[str, float, str]]:
    """Where the model file holds no ranges, the knots serve."""
    cuts, typical = counted.cuts, counted.typical
    if not typical:
        spans = (span for term, _, _ in part if isinstance(term, Ramps) for span in term.spans)
        typical = tuple(sorted({knot for span in spans for knot in span}) or [0.0])
        cuts = tuple(rounded_cut(*pair, is_date) for pair in itertools.pairwise(typical))
    ends = [None, *(written(cut, is_date) for cut in cuts), None]
    above, upto = ("from", "before") if is_date else ("above", "up to")
    names = [
        ", ".join([f"{above} {low}"] * bool(low) + [f"{upto} {high}"] * bool(high)) or "any value"
        for low, high in itertools.pairwise(ends)
    ]
    *amounts, missing = curve(part, np.array([*typical, np.nan]))
    places = (_brief(value, is_date) for value in typical)
    return [*zip(names, amounts, places, strict=True), ("(missing)", missing, "")]


def _sides(factor: Single, columns: Mapping[str, Column]) -> list[tuple[str, str]]:
    """Where a pair's factor is nearer 0, then 1, each with the value at which it gets there."""
    name = factor.column
    if not isinstance(factor, Ramps):
        value = "missing" if isinstance(factor, Missing) else factor.names[0]
        return [(f"{name} is not {value}", ""), (f"{name} is {value}", "")]
    if name in columns and columns[name].unit == "truth":
        return [(f"{name} is no", ""), (f"{name} is yes", "")]
    (low, high), is_date = factor.spans[0], _is_date(name, columns)
    low_end, middle, high_end = (_brief(v, is_date) for v in (low, low / 2 + high / 2, high))
    return [(f"{name} ≤ {middle}", f"≤ {low_end}"), (f"{name} > {middle}", f"≥ {high_end}")]


def _brief(value: float, is_date: bool) -> str:
    return written(value if is_date else float(f"{value:.7g}"), is_date)


def _is_date(name: str, columns: Mapping[str, Column]) -> bool:
    return name in columns and columns[name].kind == "date"
