"""The scorecard: a curve for each number, and the few pairs that the data insists on."""

import itertools
import math
from collections.abc import Mapping

import numpy as np
from scipy.special import chdtrc, expit

from evoroc.bases.linear import MOST_FEATURES, centred, differ, fit_linear, known_numbers, quantile
from evoroc.bases.pairs import PairScreen, Unexplained
from evoroc.bases.scorecard import Scorecard
from evoroc.bases.terms import Pair, Ramps
from evoroc.gradient.descent import Rows
from evoroc.gradient.logistic import fit_logistic
from evoroc.roc.sample import Sample
from evoroc.runtime.deadline import overdue
from evoroc.tables.schema import Column
from evoroc.tables.table import Table

# The outer knots lie beyond the linear model's clipping, since tails often carry the signal.
KNOTS = (0.002, 0.03, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 0.95, 0.998)
PAIR_ROUNDS = 6
RIDGE = 10.0  # of the fits that are tested against
TEST_ROWS = 100_000
# A table is crowded with more curves than this, and fewer rows for each than this.
FEW_CURVES, ROWS_A_CURVE = 100, 20
FALSE_CURVES = 0.2  # the share of a crowded table's curves that may be chance


def fit_curves(table: Table) -> Scorecard:
    """The linear basis, then ramps."""
    linear = fit_linear(table)
    return _with_curves(linear, _curves(linear, table), table)


def fit_additive(table: Table, sample: Sample, columns: Mapping[str, Column]) -> Scorecard:
    """Curves, then pairs. The positives come first."""
    linear = fit_linear(table)
    curves, room = _curves(linear, table), (MOST_FEATURES - linear.width) // (len(KNOTS) - 1)
    crowded = len(curves) > min(room, max(FEW_CURVES, len(table) / ROWS_A_CURVE))
    rows = np.arange(0, len(table), math.ceil(len(table) / TEST_ROWS))
    tested, sample = table.take(rows), sample.take(rows)

    def unexplained(basis: Scorecard) -> Unexplained:
        rows = Rows.of(basis.tiled(tested), sample, basis.signs(columns))
        # A weak ridge would let so many columns learn the rows by heart, and leave nothing.
        fit = fit_logistic(rows, max(RIDGE, crowded * linear.width / 2), tolerance=2e-4)
        return Unexplained(basis, rows, fit.weights, expit(rows.scores(fit.parameters)))

    if crowded:
        curves = _evident(curves, tested, unexplained(linear))[:room]
    basis, screen = _with_curves(linear, curves, table), None
    for _ in itertools.takewhile(lambda _: not overdue(), range(PAIR_ROUNDS)):
        left = unexplained(basis)
        # No pair takes a column that has a direction, which it could undo.
        screen = screen or PairScreen(left, {name for name in columns if columns[name].sign})
        known = {term.factors for term in basis.terms if isinstance(term, Pair)}
        if not (pairs := [pair for pair in screen.strongest(left) if pair.factors not in known]):
            break
        basis = basis.with_terms(centred(tested, pairs, standardise=True))
    return basis


def _curves(linear: Scorecard, table: Table) -> list[Ramps]:
    lines = (term for term in linear.terms if isinstance(term, Ramps))
    return [ramps for line in lines if (ramps := _ramps(table, line))]


def _with_curves(linear: Scorecard, curves: list[Ramps], table: Table) -> Scorecard:
    # A ramp's weight is a departure from the straight line, so the ridge keeps curves smooth.
    return linear.with_terms(centred(table, curves, standardise=False)) if curves else linear


def _ramps(table: Table, line: Ramps) -> Ramps | None:
    known = known_numbers(table, line.column)
    knots = sorted({quantile(known, share) for share in KNOTS})
    spans = tuple(span for span in itertools.pairwise(knots) if differ(*span))
    return Ramps(line.column, spans, line.fill) if len(spans) > 1 else None


def _evident(curves: list[Ramps], table: Table, left: Unexplained) -> list[Ramps]:
    """The surest first: those that show alone, and the others too if together they show a bend."""
    chances, bends = np.array([_tests(curve, table, left) for curve in curves]).T
    order = chances.argsort(kind="stable")
    # The rule of Benjamini and Hochberg.
    passing = chances[order] <= FALSE_CURVES * np.arange(1, len(order) + 1) / len(order)
    sure, others = np.split(order, [np.flatnonzero(passing).max(initial=-1) + 1])
    all_bend = chdtrc(len(others), bends[others].sum()) < FALSE_CURVES
    return [curves[place] for place in (order if all_bend else sure)]


def _tests(curve: Ramps, table: Table, left: Unexplained) -> tuple[float, float]:
    """The chance of residuals that differ so by span, and the chi-square of a parabola in them."""
    numbers = np.nan_to_num(table.numbers(curve.column), nan=curve.fill)
    spans = np.searchsorted([low for low, _ in curve.spans[1:]], numbers)
    effects, noise = (np.bincount(spans, own) for own in (left.residuals, left.noise))
    by_span = chdtrc(curve.width - 1, (effects**2 / (noise + 1e-3)).sum())
    line = next(
        Ramps(curve.column, ((curve.spans[0][0], curve.spans[-1][1]),), curve.fill).features(table)
    )
    powers = np.array([np.ones(len(line)), line])
    fitted = np.linalg.lstsq(
        powers * left.variances @ powers.T, powers @ (left.variances * line**2)
    )[0]
    pulls = (line**2 - fitted @ powers) * left.residuals
    return float(by_span), float(pulls.sum() ** 2 / (pulls @ pulls + 1e-30))
