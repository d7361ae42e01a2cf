"""The scorecard: a curve for each number, and the few pairs that the data insists on."""

import itertools
import math
from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from evoroc.bases.crowding import bend_together, surest_first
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


def fit_curves(table: Table) -> Scorecard:
    """The linear basis, then ramps."""
    linear = fit_linear(table)
    return _with_curves(linear, _curves(linear, table), table)


def fit_additive(
    table: Table, sample: Sample, columns: Mapping[str, Column], interactions: bool = True
) -> Scorecard:
    """Curves, then pairs if `interactions` allows. The positives come first."""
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

    doubtful: list[Ramps] = []
    if crowded:
        ranked, sure = surest_first(curves, tested, unexplained(linear))
        curves, doubtful = ranked[: min(sure, room)], ranked[sure:]
    basis, screen = _with_curves(linear, curves, table), None
    for _ in range(PAIR_ROUNDS):
        if overdue():
            return basis
        left = unexplained(basis)
        if not interactions:
            break
        screen = screen or PairScreen(left)
        known = {term.factors for term in basis.terms if isinstance(term, Pair)}
        if not (pairs := [pair for pair in screen.strongest(left) if pair.factors not in known]):
            break
        basis = basis.with_terms(centred(tested, pairs, standardise=True))
    # Asked last, since what the sure curves and the pairs explain may echo in many columns.
    if doubtful and bend_together(doubtful, tested, left):
        return _with_curves(basis, doubtful[: room - len(curves)], table)
    return basis


def _curves(linear: Scorecard, table: Table) -> list[Ramps]:
    lines = (term for term in linear.terms if isinstance(term, Ramps))
    return [ramps for line in lines if (ramps := _ramps(table, line))]


def _with_curves(basis: Scorecard, curves: list[Ramps], table: Table) -> Scorecard:
    # A ramp's weight is a departure from the straight line, so the ridge keeps curves smooth.
    return basis.with_terms(centred(table, curves, standardise=False)) if curves else basis


def _ramps(table: Table, line: Ramps) -> Ramps | None:
    known = known_numbers(table, line.column)
    knots = sorted({quantile(known, share) for share in KNOTS})
    spans = tuple(span for span in itertools.pairwise(knots) if differ(*span))
    return Ramps(line.column, spans, line.fill) if len(spans) > 1 else None
