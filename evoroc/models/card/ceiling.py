"""What the additive model delivers on inner folds: the ceiling for a card."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from evoroc.models.additive.fit import fit_additive
from evoroc.models.training_set import TrainingSet, tuned_logistic
from evoroc.runtime.threads import single_threaded_blas
from evoroc.search.expected import curve_of
from evoroc.search.guard import merit
from evoroc.target import Target

MOST_ROWS = 30_000
MOST_COLUMNS = 100


def ceiling(training: TrainingSet, target: Target) -> Callable[[], float | None]:
    """It keeps a copy of few enough rows and columns, and fits them only when called."""
    rows = np.arange(0, len(training.sample), math.ceil(len(training.sample) / MOST_ROWS))
    return partial(additive_rate, training.take(rows).narrowed(MOST_COLUMNS), target)


def additive_rate(training: TrainingSet, target: Target) -> float | None:
    """The mean of the target's rates over the inner folds; None where there are none."""
    if (folds := training.inner_folds()) is None:
        return None
    with single_threaded_blas():
        basis = fit_additive(training.table, training.sample, training.columns)
        rows = training.rows(basis)
        fits = tuned_logistic(rows, folds, training.threads)[1]
    unseen = (folds.unseen_rows(fold) for fold in range(len(fits)))
    curves = (
        curve_of(rows.take(own).scores(fit.parameters), training.sample.take(own))
        for own, fit in zip(unseen, fits, strict=True)
    )
    return float(np.mean([merit(curve, target) for curve in curves]))
