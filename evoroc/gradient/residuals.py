"""What a logistic fit leaves unexplained, for a score test to look in."""

from typing import NamedTuple

import numpy as np


class Residuals(NamedTuple):
    """For each row, counted by its weight."""

    errors: np.ndarray  # the outcome less its probability
    variances: np.ndarray  # of the outcome, by that probability
    noise: np.ndarray  # of the error; half of it is observed, so that a few odd rows prove nothing

    @classmethod
    def of(
        cls, positive: np.ndarray, probabilities: np.ndarray, counts: np.ndarray | None
    ) -> "Residuals":
        weight = 1 if counts is None else counts
        errors = (positive - probabilities) * weight
        variances = probabilities * (1 - probabilities) * weight
        return cls(errors, variances, (variances * weight + errors**2) / 2)
