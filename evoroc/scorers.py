"""A scikit-learn scorer for a target."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.point import checked_curve
from evoroc.target import Target, checked_target


@dataclass(frozen=True)
class _Scorer:
    target: Target

    def __call__(self, estimator: Any, X: Any, y: Any) -> float:
        if len(classes := estimator.classes_) != 2:
            raise InputError(f"The scorer needs two classes, and the estimator has {len(classes)}.")
        if hasattr(estimator, "decision_function"):
            scores = estimator.decision_function(X)
        else:
            scores = estimator.predict_proba(X)[:, 1]
        return float(
            np.nanmean(checked_curve(scores, np.ravel(y) == classes[1]).rates(self.target))
        )


def scorer(target: Target | None = None) -> _Scorer:
    """For `scoring=`: the mean of the target's rates (CA at CR, CR at CA); higher is better.

    As everywhere in scikit-learn, the positive class is the estimator's `classes_[1]`.
    """
    return _Scorer(checked_target(target))
