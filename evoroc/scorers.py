"""A scikit-learn scorer for a target."""

from dataclasses import dataclass
from typing import Any, ClassVar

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

    # TunedThresholdClassifierCV never calls a scorer. It takes these and `_score_func` from it,
    # as from one of make_scorer's.
    _sign: ClassVar[int] = 1
    _kwargs: ClassVar[dict[str, Any]] = {}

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
        classes = estimator.classes_
        if len(classes) == 1 and type(estimator).__name__ == "_IdentityClassifier":
            raise InputError(
                "With cv=None, RidgeClassifierCV tells a scorer that all rows are of one class, "
                "so no rate can be measured. Give it folds, such as cv=5."
            )
        if len(classes) != 2:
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

    def _score_func(self, y: Any, predicted: Any, sample_weight: Any = None) -> float:
        """Of one threshold's predictions: the other rate if it keeps the held one, else minus the
        shortfall. So the best threshold is the target's.
        """
        if self.value is not None:
            raise InputError(
                "TunedThresholdClassifierCV does not show X to a scorer, so "
                f"{option('value', self.value)} cannot be read. Leave it out, or give it to "
                "EvoROCClassifier, which sets its own threshold."
            )
        positive = checked_outcomes(y, len(predicted), self.positive)
        flags = np.ravel(predicted) == np.ravel(y)[positive][0]
        curve = Curve.of(*checked_rows(flags, positive, sample_weight, name="sample_weight"))
        kind = self.target.kind
        # Flags have one cut. Where it misses the held rate, the other rate is 0.
        rate = next(rate for rate in kind.rates(curve) if not np.isnan(rate))
        held, aim = (
            kind.held_rates(*curve.counts)[curve.cut_at(1)],
            next(iter(kind.promises.values())),
        )
        return float(rate or -abs(held - aim))

    def _values(self, X: Any) -> np.ndarray | None:
        if self.value is None:
            return None
        if not hasattr(X, "columns"):
            raise InputError(
                f"The scorer's {option('value', self.value)} is no column of X, which reached it "
                "as an array. Pass a frame, and search with GridSearchCV, which keeps it one."
            )
        if self.value not in X.columns:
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
    """Make a scikit-learn scorer, for `scoring=`, that measures a classifier at a target.

    The score is the mean of the target's rates (CA at CR, CR at CA), so higher is better.

    In `TunedThresholdClassifierCV` it scores each threshold instead. One that keeps the target's
    held rate scores the other rate, and one that misses it scores minus the shortfall. So the
    chosen threshold usually keeps the rate in every fold. `RidgeClassifierCV` needs folds, such
    as `cv=5`.

    Parameters
    ----------
    target : Target, optional
        The point of the ROC curve to measure at. By default, CA 50% and CR 90%.
    positive : label, optional
        The class to catch. By default it is that of an `EvoROCClassifier`, alone or wrapped
        (except in `TunedThresholdClassifierCV`); else 1, true or yes; else the rarer one.
    value : str, optional
        A column of X. CA is then the share of the positives' value that is reached. X must
        reach the scorer as a frame, as it does in `GridSearchCV` and `cross_val_score`.

    Returns
    -------
    callable
        `scorer(estimator, X, y, sample_weight=None)`, which gives a float. For metadata routing,
        it has `set_score_request`.

    Examples
    --------
    >>> import evoroc
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[1], [2], [3], [4], [5], [6], [7], [8]], [0, 0, 0, 1, 0, 1, 1, 1]
    >>> recall = evoroc.scorer(evoroc.Target(cr=0.9))  # at a false positive rate of 10% or less
    >>> recall(LogisticRegression().fit(X, y), X, y)
    0.75
    """
    return _Scorer(checked_target(target), positive, value)
