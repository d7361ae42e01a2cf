"""Which curves a table gets where it has too few rows, or too little room, for all of them."""

import numpy as np
from scipy.special import chdtrc

from evoroc.models.additive.interactions import Unexplained
from evoroc.models.gam.terms import LinearSpline
from evoroc.tables.table import Table

FALSE_CURVES = 0.2  # the share of the sure ones that may be chance
RISK = 0.05  # of taking all the others where none bends


def surest_first(
    curves: list[LinearSpline], table: Table, left: Unexplained
) -> tuple[list[LinearSpline], int]:
    """By how the residuals differ between spans; and how many Benjamini and Hochberg would take."""

    def p_value(curve: LinearSpline) -> float:
        numbers = np.nan_to_num(table.numbers(curve.column), nan=curve.fill)
        spans = np.searchsorted([low for low, _ in curve.spans[1:]], numbers)
        effects, noise = (
            np.bincount(spans, own) for own in (left.residuals.errors, left.residuals.noise)
        )
        return float(chdtrc(curve.width - 1, (effects**2 / (noise + 1e-3)).sum()))

    p_values = np.array(list(map(p_value, curves)))
    order = p_values.argsort(kind="stable")
    passing = p_values[order] <= FALSE_CURVES * np.arange(1, len(order) + 1) / len(order)
    return [curves[place] for place in order], int(np.flatnonzero(passing).max(initial=-1)) + 1


def bend_together(curves: list[LinearSpline], table: Table, left: Unexplained) -> bool:
    """Whether a parabola in each column explains more, in sum, than chance would."""

    def chi_square(curve: LinearSpline) -> float:
        whole = LinearSpline(curve.column, ((curve.spans[0][0], curve.spans[-1][1]),), curve.fill)
        powers = np.vander(next(whole.features(table)), 3).T
        moments = powers[1:] * left.residuals.variances @ powers.T
        straight = np.linalg.lstsq(moments[:, 1:], moments[:, 0])[0] @ powers[1:]
        pulls = (powers[0] - straight) * left.residuals.errors
        return float(pulls.sum() ** 2 / (pulls @ pulls + 1e-30))

    return bool(chdtrc(len(curves), sum(map(chi_square, curves))) < RISK)
