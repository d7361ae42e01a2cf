"""Fitting the additive model: a curve for each number, and the interactions that pass a test."""

import itertools
import math
from collections.abc import Mapping

import numpy as np

from evoroc.gradient.descent import Rows
from evoroc.gradient.logistic import fit_logistic
from evoroc.models.additive.interactions import InteractionScreen, Unexplained
from evoroc.models.additive.screening import bend_together, surest_first
from evoroc.models.columns import known_numbers, quantile
from evoroc.models.gam.model import Gam
from evoroc.models.gam.terms import Interaction, LinearSpline
from evoroc.models.linear.fit import MOST_FEATURES, centred, differ, fit_linear
from evoroc.roc.sample import Sample
from evoroc.runtime.deadline import overdue
from evoroc.tables.schema import Column
from evoroc.tables.table import Table

# The outer knots lie beyond the linear model's clipping, since tails often carry the signal.
KNOTS = (0.002, 0.03, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 0.95, 0.998)
INTERACTION_ROUNDS = 6
RIDGE = 10.0  # of the fits that are tested against
TEST_ROWS = 100_000
# A table is too wide with more curves than this, and fewer rows for each than this.
FEW_CURVES, ROWS_A_CURVE = 100, 20


def fit_curves(table: Table) -> Gam:
    """The linear basis, then linear splines."""
    linear = fit_linear(table)
    return _with_curves(linear, _curves(linear, table), table)


def fit_additive(
    table: Table, sample: Sample, columns: Mapping[str, Column], interactions: bool = True
) -> Gam:
    """Curves, then interactions if `interactions` allows. The positives come first."""
    linear = fit_linear(table)
    curves, room = _curves(linear, table), (MOST_FEATURES - linear.width) // (len(KNOTS) - 1)
    too_many = len(curves) > min(room, max(FEW_CURVES, len(table) / ROWS_A_CURVE))
    rows = np.arange(0, len(table), math.ceil(len(table) / TEST_ROWS))
    tested, sample = table.take(rows), sample.take(rows)

    def unexplained(basis: Gam) -> Unexplained:
        rows = Rows.of(basis.tiled(tested), sample, basis.signs(columns))
        # A weak ridge would let so many columns learn the rows by heart, and leave nothing.
        fit = fit_logistic(rows, max(RIDGE, too_many * linear.width / 2), tolerance=2e-4)
        return Unexplained.of(basis, rows, fit)

    unproven: list[LinearSpline] = []
    if too_many:
        ranked, sure = surest_first(curves, tested, unexplained(linear))
        curves, unproven = ranked[: min(sure, room)], ranked[sure:]
    basis, screen = _with_curves(linear, curves, table), None
    for _ in range(INTERACTION_ROUNDS):
        if overdue():
            return basis
        left = unexplained(basis)
        if not interactions:
            break
        screen = screen or InteractionScreen(left)
        known = {term.factors for term in basis.terms if isinstance(term, Interaction)}
        if not (found := [term for term in screen.strongest(left) if term.factors not in known]):
            break
        basis = basis.with_terms(centred(tested, found, standardise=True))
    # Asked last, since what the sure curves and the interactions explain may echo in many columns.
    if unproven and bend_together(unproven, tested, left):
        return _with_curves(basis, unproven[: room - len(curves)], table)
    return basis


def _curves(linear: Gam, table: Table) -> list[LinearSpline]:
    lines = (term for term in linear.terms if isinstance(term, LinearSpline))
    return [splines for line in lines if (splines := _spline(table, line))]


def _with_curves(basis: Gam, curves: list[LinearSpline], table: Table) -> Gam:
    # A span's weight is a departure from the straight line, so the ridge keeps curves smooth.
    return basis.with_terms(centred(table, curves, standardise=False)) if curves else basis


def _spline(table: Table, line: LinearSpline) -> LinearSpline | None:
    known = known_numbers(table, line.column)
    knots = sorted({quantile(known, share) for share in KNOTS})
    spans = tuple(span for span in itertools.pairwise(knots) if differ(*span))
    return LinearSpline(line.column, spans, line.fill) if len(spans) > 1 else None
