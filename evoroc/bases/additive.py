"""The scorecard: a curve for each number, and the few pairs that the data insists on."""

import itertools
import math
from collections.abc import Mapping

import numpy as np
from scipy.special import chdtri, expit

from evoroc.bases.linear import (
    centred,
    differ,
    fit_linear,
    known_numbers,
    quantile,
    refuse_too_wide,
)
from evoroc.bases.scorecard import Scorecard
from evoroc.bases.terms import Levels, Pair, Ramps, Single
from evoroc.gradient.descent import Rows
from evoroc.gradient.logistic import fit_logistic
from evoroc.roc.sample import Sample
from evoroc.tables.schema import Column
from evoroc.tables.table import Table

# The outer knots lie beyond the linear model's clipping, since tails often carry the signal.
KNOTS = (0.002, 0.03, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 0.95, 0.998)
PAIR_ROUNDS = 6
PAIRS_A_ROUND = 5
PAIR_RISK = 0.01  # of finding a pair in a table that has none
PAIR_RIDGE = 10.0
PAIR_ROWS = 100_000


def fit_curves(table: Table) -> Scorecard:
    """The linear basis, then ramps."""
    linear = fit_linear(table)
    lines = (term for term in linear.terms if isinstance(term, Ramps))
    curves = [ramps for line in lines if (ramps := _ramps(table, line))]
    refuse_too_wide([*linear.terms, *curves])
    # A ramp's weight is a departure from the straight line, so the ridge keeps curves smooth.
    return linear.with_terms(centred(table, curves, standardise=False)) if curves else linear


def fit_additive(table: Table, sample: Sample, columns: Mapping[str, Column]) -> Scorecard:
    """Curves, then pairs. The positives come first."""
    rows = np.arange(0, len(table), math.ceil(len(table) / PAIR_ROWS))
    return _with_pairs(fit_curves(table), table.take(rows), sample.take(rows), columns)


def _with_pairs(
    basis: Scorecard, table: Table, sample: Sample, columns: Mapping[str, Column]
) -> Scorecard:
    """No pair takes a column that has a direction, which it could undo."""
    ruled = {name for name, column in columns.items() if column.sign}
    factors = [
        term.single(feature)
        for term in basis.terms
        if not isinstance(term, Pair) and term.column not in ruled
        for feature in range(len(term.keys) if isinstance(term, Levels) else term.width)
    ]
    values = np.array([next(factor.features(table)) for factor in factors], np.float32)
    for _ in range(PAIR_ROUNDS if factors else 0):
        rows = Rows.of(basis.matrix(table), sample, basis.signs(columns))
        chances = expit(rows.scores(fit_logistic(rows, PAIR_RIDGE, tolerance=2e-4).parameters))
        pairs = _strongest_pairs(factors, values, rows, chances)
        pairs = [pair for pair in pairs if pair.factors not in _paired(basis)]
        if not pairs:
            break
        basis = basis.with_terms(centred(table, pairs, standardise=True))
    return basis


def _paired(basis: Scorecard) -> set[tuple[Single, Single]]:
    return {term.factors for term in basis.terms if isinstance(term, Pair)}


def _ramps(table: Table, line: Ramps) -> Ramps | None:
    known = known_numbers(table, line.column)
    knots = sorted({quantile(known, share) for share in KNOTS})
    spans = tuple(span for span in itertools.pairwise(knots) if differ(*span))
    return Ramps(line.column, spans, line.fill) if len(spans) > 1 else None


def _strongest_pairs(
    factors: list[Single], values: np.ndarray, rows: Rows, chances: np.ndarray
) -> list[Pair]:
    """Products that pass a score test against the residuals, allowing for how many are tried."""
    residuals, variances = (
        rows.counted(rows.positive - chances),
        rows.counted(chances * (1 - chances)),
    )
    centres = values @ variances / variances.sum()
    centred = values - centres[:, None]
    effects = (centred * residuals) @ centred.T
    centred **= 2
    # Half the observed variance, so that a few odd rows in a rare cell prove nothing.
    noise = (centred * ((rows.counted(variances) + residuals**2) / 2)) @ centred.T
    strengths = np.triu(effects**2 / (noise + 1e-3), 1)
    columns = np.unique([factor.column for factor in factors], return_inverse=True)[1]
    strengths[columns[:, None] == columns] = 0
    bar = chdtri(1, PAIR_RISK / max(1, int(np.count_nonzero(strengths))))
    pairs: list[Pair] = []
    while len(pairs) < PAIRS_A_ROUND and strengths.max() > bar:
        a, b = np.unravel_index(strengths.argmax(), strengths.shape)
        pairs.append(Pair((factors[a], factors[b]), (float(centres[a]), float(centres[b]))))
        # Other products of the same two columns are near copies until the next fit.
        both = (columns == columns[a]) | (columns == columns[b])
        strengths[np.ix_(both, both)] = 0
    return pairs
