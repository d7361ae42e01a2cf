"""A scikit-learn scorer for a target."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.point import checked_rows
from evoroc.roc.curve import Curve
from evoroc.tables.arrays import checked_numbers, checked_outcomes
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


@dataclass(unsafe_hash=True)
class _Scorer:
    target: Target
    positive: Any
    value: str | None = None
    weight_request: bool | str | None = None

    def set_score_request(self, *, sample_weight: bool | str | None) -> "_Scorer":
        """For scikit-learn's metadata routing, as on its own scorers."""
        self.weight_request = sample_weight
        return self

    def _accept_sample_weight(self) -> bool:
        """A search with several scorers asks each."""
        return True

    def get_metadata_routing(self) -> Any:
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner="evoroc.scorer")
        request.score.add_request(param="sample_weight", alias=self.weight_request)
        return request

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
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
        rows = checked_rows(
            sign * scores, positive, sample_weight, self._values(X), "sample_weight"
        )
        return float(np.nanmean(self.target.kind.rates(Curve.of(*rows))))

    def _values(self, X: Any) -> np.ndarray | None:
        if self.value is None:
            return None
        if self.value not in getattr(X, "columns", ()):
            raise InputError(f"The scorer's {option('value', self.value)} is no column of X.")
        return checked_numbers(f"The column {self.value!r}", X[self.value], dimensions=1).clip(0)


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


def scorer(
    target: Target | None = None, *, positive: Any = None, value: str | None = None
) -> _Scorer:
    """For `scoring=`: the mean of the target's rates (CA at CR, CR at CA); higher is better.

    The positive class is `positive`; else that of an `EvoROCClassifier`, alone or wrapped; else
    1, true or yes; else the rarer one. It takes `sample_weight`. With `value`, a column of X, CA
    is the share of the positives' value that is reached.
    """
    return _Scorer(checked_target(target), positive, value)
