"""Which curves a table gets where it has too few rows, or too little room, for all of them."""

import numpy as np
from scipy.special import chdtrc

from evoroc.bases.pairs import Unexplained
from evoroc.bases.terms import Ramps
from evoroc.tables.table import Table

FALSE_CURVES = 0.2  # the share of the sure ones that may be chance
RISK = 0.05  # of taking all the others where none bends


def surest_first(curves: list[Ramps], table: Table, left: Unexplained) -> tuple[list[Ramps], int]:
    """By how the residuals differ between spans; and how many Benjamini and Hochberg would take."""

    def chance(curve: Ramps) -> float:
        numbers = np.nan_to_num(table.numbers(curve.column), nan=curve.fill)
        spans = np.searchsorted([low for low, _ in curve.spans[1:]], numbers)
        effects, noise = (np.bincount(spans, own) for own in (left.residuals, left.noise))
        return float(chdtrc(curve.width - 1, (effects**2 / (noise + 1e-3)).sum()))

    chances = np.array(list(map(chance, curves)))
    order = chances.argsort(kind="stable")
    passing = chances[order] <= FALSE_CURVES * np.arange(1, len(order) + 1) / len(order)
    return [curves[place] for place in order], int(np.flatnonzero(passing).max(initial=-1)) + 1


def bend_together(curves: list[Ramps], table: Table, left: Unexplained) -> bool:
    """Whether a parabola in each column explains more, in sum, than chance would."""

    def chi_square(curve: Ramps) -> float:
        whole = Ramps(curve.column, ((curve.spans[0][0], curve.spans[-1][1]),), curve.fill)
        powers = np.vander(next(whole.features(table)), 3).T
        moments = powers[1:] * left.variances @ powers.T
        straight = np.linalg.lstsq(moments[:, 1:], moments[:, 0])[0] @ powers[1:]
        pulls = (powers[0] - straight) * left.residuals
        return float(pulls.sum() ** 2 / (pulls @ pulls + 1e-30))

    return bool(chdtrc(len(curves), sum(map(chi_square, curves))) < RISK)
