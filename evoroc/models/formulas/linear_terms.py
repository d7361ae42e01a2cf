"""Further formulas for a model that cannot bend: those whose straight line adds most to it."""

from collections.abc import Callable, Iterator

import numpy as np

from evoroc.gradient.descent import Rows
from evoroc.gradient.logistic import UNTUNED_RIDGE, fit_logistic
from evoroc.models.additive.interactions import Unexplained
from evoroc.models.formulas.model import Formula, extended
from evoroc.models.linear.fit import fit_linear
from evoroc.models.training_set import TrainingSet
from evoroc.tables.table import Categories

CLIPPED = (0.01, 0.5, 0.99)  # the quantiles at which the linear model clips, and fills a gap


def straightest(
    rows: TrainingSet,
    admitted: list[Formula],
    pool: list[Formula],
    bar: float,
    late: Callable[[], bool],
) -> Iterator[Formula]:
    """From the pool, for as long as the best line's score test passes the bar, a chi-square."""
    chosen = list(admitted)
    lines = np.array([_line(formula.values(rows.table)) for formula in pool])
    while pool and not late():
        table = extended(rows.table, chosen)
        basis = fit_linear(table)
        fitted = Rows.of(basis.tiled(table), rows.sample)
        fit = fit_logistic(fitted, UNTUNED_RIDGE, tolerance=2e-4)
        left = Unexplained.of(basis, fitted, fit)
        numbers = (n for n, own in table.values.items() if not isinstance(own, Categories))
        known = np.array([np.ones(len(table)), *(_line(table.numbers(n)) for n in numbers)])
        weighted = known * left.residuals.variances
        overlaps = weighted.astype(np.float32) @ lines.T
        slopes = np.linalg.lstsq(weighted @ known.T, overlaps, rcond=1e-6)[0]
        new = lines - slopes.T.astype(np.float32) @ known.astype(np.float32)
        strengths = (new @ np.float32(left.residuals.errors)) ** 2 / (
            new**2 @ np.float32(left.residuals.noise) + 1
        )
        if strengths.max() <= bar:
            return
        chosen.append(pool[best := int(strengths.argmax())])
        lines[best] = 0
        yield chosen[-1]


def _line(values: np.ndarray) -> np.ndarray:
    """Clipped, filled and standardised, in float32."""
    if np.isnan(values).all():
        return np.zeros(len(values), np.float32)
    low, middle, high = np.nanquantile(values, CLIPPED, method="lower")
    line = np.nan_to_num(values, nan=middle).clip(low, high) / (max(abs(low), abs(high)) or 1)
    return np.asarray((line - line.mean()) / (line.std() or 1), np.float32)
