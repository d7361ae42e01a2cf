"""A scikit-learn scorer for a target."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.point import checked_curve
from evoroc.tables.arrays import checked_outcomes
from evoroc.target import Target, checked_target
from evoroc.wording import option

# Where scikit-learn's pipelines, searches, ensembles and calibrators keep their estimators.
_WRAPPED = (
    "steps",
    "best_estimator_",
    "estimator",
    "estimator_",
    "estimators_",
    "final_estimator_",
    "calibrated_classifiers_",
)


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
        chosen = self.positive
        if chosen is None and (places := _positive_places(estimator)):
            if len(places) > 1:
                raise InputError(
                    f"The estimator's parts flag different classes. Give the scorer "
                    f"{option('positive')}."
                )
            chosen = classes[places.pop()]
        positive = checked_outcomes(y, len(scores), chosen)
        # scikit-learn's scores speak of the second class, whichever that is.
        sign = 1 if np.ravel(y)[positive][0] == classes[1] else -1
        return float(np.nanmean(self.target.kind.rates(checked_curve(sign * scores, positive))))


def _positive_places(fitted: Any) -> set[int]:
    """Where in `classes_` the positive class is, for each evoroc estimator within this one.

    By place, since wrappers recode the labels but keep their order.
    """
    if isinstance(fitted, list | tuple):
        return set().union(*map(_positive_places, fitted))
    if hasattr(fitted, "positive_"):
        return {list(fitted.classes_).index(fitted.positive_)}
    inner = [getattr(fitted, name, None) for name in _WRAPPED]
    return _positive_places([part for part in inner if part is not None])


def scorer(target: Target | None = None, *, positive: Any = None) -> _Scorer:
    """For `scoring=`: the mean of the target's rates (CA at CR, CR at CA); higher is better.

    The positive class is `positive`; else that of an `EvoROCClassifier`, alone or wrapped; else
    1, true or yes; else the rarer one.
    """
    return _Scorer(checked_target(target), positive)
