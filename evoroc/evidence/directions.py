"""Saying so where the data point against a direction that must hold."""

from collections.abc import Iterator
from typing import cast

import numpy as np
from scipy.special import expit

from evoroc.bases.scorecard import Scorecard
from evoroc.bases.terms import Ramps
from evoroc.search.folds import TrainingSet
from evoroc.wording import option, quoted

SURELY = 2.5  # standard errors


def against_directions(training: TrainingSet) -> Iterator[str]:
    """By a score test of each column's line, in the logistic fit that keeps the directions."""
    if not any(column.sign for column in training.columns.values()):
        return
    basis, sample = cast(Scorecard, training.line.fitted.basis), training.sample
    chances, weight = expit(training.line.log_odds), 1 if sample.weight is None else sample.weight
    residuals = weight * (sample.positive - chances)
    for term in basis.terms:
        if (
            isinstance(term, Ramps)
            and (column := training.columns.get(term.column))
            and column.sign
        ):
            line = next(term.features(training.table))
            line = line - np.average(line, weights=weight * chances * (1 - chances))
            pulls = np.bincount(sample.units, line * residuals)
            if -column.sign * pulls.sum() > SURELY * np.linalg.norm(pulls):
                yield (
                    f"The data point against {option(str(column.direction), column.name)}: with "
                    f"the other columns alike, higher values of {quoted(column.name)} are "
                    f"{'less' if column.sign > 0 else 'more'} often positive. The direction holds "
                    "all the same, so the model makes little use of that column."
                )
