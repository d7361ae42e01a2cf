"""The scikit-learn adapter."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from evoroc.errors import InputError, InputWarning, import_extra
from evoroc.model import Model
from evoroc.search.monitor import Monitor
from evoroc.settings import Settings
from evoroc.tables.arrays import checked_outcomes, checked_weight
from evoroc.tables.examples import frame_examples
from evoroc.tables.sources.frames import index_warnings
from evoroc.target import Target
from evoroc.training.pipeline import train
from evoroc.training.request import Request
from evoroc.wording import option

import_extra("sklearn", "sklearn", "EvoROCClassifier")

from sklearn.base import BaseEstimator, ClassifierMixin  # noqa: E402
from sklearn.utils import assert_all_finite  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets, type_of_target  # noqa: E402
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data  # noqa: E402


class EvoROCClassifier(ClassifierMixin, BaseEstimator):
    """`evoroc.fit` as an estimator, with the same parameters.

    `predict` applies the target's threshold, while `predict_proba` is calibrated, so the two
    disagree wherever that threshold is not at a probability of one half. After `fit`, `model_`
    is the evoroc model, `summary_` the run's summary and `positive_` the class that is flagged.
    """

    # For pickles from before these were parameters.
    questions: int | None = None
    formulas: int | None = None
    special: Any = None
    value: str | None = None
    increasing: Any = None
    decreasing: Any = None
    interactions: bool = True

    def __init__(
        self,
        target: Target | None = None,
        *,
        holdout: float = 0,
        positive: Any = None,
        method: str = Settings.method,
        model: str = Settings.model,
        refine: bool = Settings.refine,
        fitness: Any = Settings.fitness,
        evaluations: int | None = None,
        guard: bool = Settings.guard,
        confidence: float | None = None,
        seed: int = Settings.seed,
        threads: int | None = None,
        questions: int | None = None,
        formulas: int | None = None,
        special: Any = None,
        value: str | None = None,
        increasing: Any = None,
        decreasing: Any = None,
        interactions: bool = True,
    ) -> None:
        self.target = target
        self.holdout = holdout
        self.positive = positive
        self.method = method
        self.model = model
        self.refine = refine
        self.fitness = fitness
        self.evaluations = evaluations
        self.guard = guard
        self.confidence = confidence
        self.seed = seed
        self.threads = threads
        self.questions = questions
        self.formulas = formulas
        self.special = special
        self.value = value
        self.increasing = increasing
        self.decreasing = decreasing
        self.interactions = interactions

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "EvoROCClassifier":
        request = Request.of(self.get_params(deep=False))
        unpaired = index_warnings(X, y)
        X = self._checked(X, reset=True)
        y = column_or_1d(y, warn=True)
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
        if (kind := type_of_target(y, input_name="y")) != "binary":
            raise InputError(f"Only binary classification is supported, and y is {kind}.")
        recoding = _recoding_warnings(y, self.positive)
        weight = checked_weight(
            "sample_weight", sample_weight, checked_outcomes(y, len(y), self.positive)
        )
        request = replace(request, roles=replace(request.roles, weight=weight))
        findings = train(
            frame_examples(X, y, request.roles), request, Monitor(), folds_optional=True
        )
        for message in (*unpaired, *recoding, *findings.summary["warnings"]):
            warnings.warn(message, InputWarning, stacklevel=2)
        self.classes_, self.positive_ = (
            np.unique(y),
            y[checked_outcomes(y, len(y), self.positive)][0],
        )
        self.model_, self.summary_ = Model(findings.stored), findings.summary
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The score less the threshold, signed so that above 0 means `classes_[1]`."""
        check_is_fitted(self, "model_")
        margins = self.model_.scores(self._checked(X, reset=False)) - self.model_.threshold
        margins[margins == 0] = np.finfo(float).tiny  # a row on the threshold is flagged
        return margins if self.positive_ == self.classes_[1] else -margins

    def predict(self, X: Any) -> np.ndarray:
        is_second = self.decision_function(X) > 0
        return np.asarray(self.classes_[is_second.astype(np.intp)])

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "model_")
        probabilities = self.model_.probabilities(self._checked(X, reset=False))
        return np.where(
            self.classes_ == self.positive_, probabilities[:, None], 1 - probabilities[:, None]
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def _checked(self, X: Any, *, reset: bool) -> Any:
        """Frames go through as they are, with their text and their gaps."""
        is_frame = hasattr(X, "columns")
        return validate_data(
            self, X, reset=reset, skip_check_array=is_frame, dtype=None, ensure_all_finite=False
        )


def _recoding_warnings(y: np.ndarray, positive: Any) -> list[str]:
    """A wrapper hands over labels as 0 and 1, so the user's own may not mean what they did."""
    if y.dtype.kind not in "iuf" or np.unique(y).tolist() != [0, 1]:
        return []
    recoding = (
        "Wrappers such as VotingClassifier and cross_val_predict recode the labels as 0 and 1, "
        f"in sorted order. Give {option('positive', 0)} for the first, or "
        f"{option('positive', 1)} for the second."
    )
    if positive is None:
        message = f"Took 1 for the positive class, though it is the commoner one. {recoding}"
        return [message] if y.mean() > 0.5 else []
    try:
        checked_outcomes(y, len(y), positive)
    except InputError:
        raise InputError(f"y holds 0 and 1, but not {positive!r}. {recoding}") from None
    return []
