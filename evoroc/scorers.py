"""A scikit-learn scorer for a target."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.point import checked_curve
from evoroc.tables.arrays import checked_outcomes
from evoroc.target import Target, checked_target


@dataclass(frozen=True)
class _Scorer:
    target: Target
    positive: Any

    def __call__(self, estimator: Any, X: Any, y: Any) -> float:
        if len(classes := estimator.classes_) != 2:
            raise InputError(f"The scorer needs two classes, and the estimator has {len(classes)}.")
        if hasattr(estimator, "decision_function"):
            scores = estimator.decision_function(X)
        else:
            scores = estimator.predict_proba(X)[:, 1]
        positive = checked_outcomes(y, len(scores), self.positive)
        # scikit-learn's scores speak of the second class, whichever that is.
        sign = 1 if np.ravel(y)[positive][0] == classes[1] else -1
        return float(np.nanmean(self.target.kind.rates(checked_curve(sign * scores, positive))))


def scorer(target: Target | None = None, *, positive: Any = None) -> _Scorer:
    """For `scoring=`: the mean of the target's rates (CA at CR, CR at CA); higher is better.

    The positive class is `positive`, else 1, true or yes, else the rarer one.
    """
    return _Scorer(checked_target(target), positive)
