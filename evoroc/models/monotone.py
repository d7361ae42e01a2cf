"""Saying so where the data point against a monotone constraint."""

from collections.abc import Iterator
from typing import cast

import numpy as np
from scipy.special import expit

from evoroc.gradient.residuals import Residuals
from evoroc.models.gam.model import Gam
from evoroc.models.gam.terms import LinearSpline
from evoroc.models.training_set import TrainingSet
from evoroc.wording import option, quoted

SURELY = 2.5  # standard errors


def against_monotone_constraints(training: TrainingSet) -> Iterator[str]:
    """By a score test of each column's line, in the logistic fit that keeps the constraints."""
    if not any(column.sign for column in training.columns.values()):
        return
    basis, sample = cast(Gam, training.line.fitted.basis), training.sample
    errors, variances, _ = Residuals.of(
        sample.positive, expit(training.line.log_odds), sample.weight
    )
    for term in basis.terms:
        if (
            isinstance(term, LinearSpline)
            and (column := training.columns.get(term.column))
            and column.sign
        ):
            line = next(term.features(training.table))
            line = line - np.average(line, weights=variances)
            pulls = np.bincount(sample.units, line * errors)
            if -column.sign * pulls.sum() > SURELY * np.linalg.norm(pulls):
                yield (
                    f"The data point against {option(str(column.direction), column.name)}: with "
                    f"the other columns alike, higher values of {quoted(column.name)} are "
                    f"{'less' if column.sign > 0 else 'more'} often positive. The direction holds "
                    "all the same, so the model makes little use of that column."
                )
