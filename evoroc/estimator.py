"""The scikit-learn adapter."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from evoroc.api.keywords import Columns, with_target
from evoroc.errors import InputError, import_extra, warn_of
from evoroc.evaluation.summary import Findings
from evoroc.genetic.toolbox import warn_of_unused
from evoroc.model import Model
from evoroc.runtime.display import python_progress
from evoroc.search.monitor import Monitor
from evoroc.settings import Settings
from evoroc.tables.arrays import checked_outcomes, checked_weight
from evoroc.tables.examples import frame_examples
from evoroc.tables.sources.frames import index_warnings, open_frame
from evoroc.tables.sources.raw import RawTable
from evoroc.tables.special import code_columns
from evoroc.target import Target
from evoroc.training.pipeline import train
from evoroc.training.request import Request
from evoroc.wording import option

import_extra("sklearn", "sklearn", "EvoROCClassifier")

from sklearn.base import BaseEstimator, ClassifierMixin  # noqa: E402
from sklearn.utils import assert_all_finite  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets, type_of_target  # noqa: E402
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data  # noqa: E402


# Not compared or shown as a dataclass, since scikit-learn has its own ways. The defaults are class
# attributes, so an old pickle has the parameters that came after it.
@dataclass(eq=False, repr=False)
class EvoROCClassifier(ClassifierMixin, BaseEstimator):
    """`evoroc.fit` as a scikit-learn estimator.

    It takes every keyword of `fit` but `like` and `start`, which belong to particular rows.
    `predict` applies the target's threshold, while `predict_proba` is calibrated, so the two
    disagree wherever that threshold is not at a probability of one half.

    Parameters
    ----------
    target : Target, optional
        Or give `ca`, `cr`, `contact` or `precision`. By default CA 50% and CR 90%.
    holdout : float, default 0
        Unlike `fit`, it trains on all rows by default, and leaves measuring to scikit-learn.
    ca, cr, contact, precision, model, questions, formulas, positive, id, drop, seed, progress
        The everyday keywords of `evoroc.fit`. Here and below, None stands for its default.
    champion, by, confidence, time, ordered, group, base_rate
        What is measured, and how sure it is.
    protected, min_impact_ratio, favourable
        The groups that the model must treat alike.
    weight, value, save_rate, contact_cost
        What rows count for. `weight` names a column, and stands in for `sample_weight`.
    categorical, special, increasing, decreasing, interactions, decimal, dates
        How columns are read and used.
    max_cuts, min_bin, base_score, base_odds, pdo, rules, conditions, cuts, require
        What steers a model that is read and applied by hand.
    time_limit, threads, scheduler
        Where the work runs, and for how long.
    method, refine, guard, evaluations, restarts, population, batch, bias, init, fitness
        The search.
    toolbox, callback
        Your own code in the search.
    rounds, kappa_e, kappa_d, beta, mu, nu
        The paper's constants.

    Attributes
    ----------
    model_ : Model
        To save, export and explain. It needs no scikit-learn.
    summary_ : dict
        The run's summary.
    classes_ : ndarray
        Both labels, in sorted order.
    positive_
        The label that is flagged.
    feature_importances_ : ndarray
        Each column's share of the spread of the score. A formula's goes equally to its columns.

    Examples
    --------
    >>> import evoroc, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(1000, 3))
    >>> y = X[:, 2] + rng.normal(size=1000) > 1
    >>> classifier = evoroc.EvoROCClassifier(contact=0.1, evaluations=200).fit(X, y)
    >>> int(classifier.feature_importances_.argmax())
    2
    """

    target: Target | None = None
    _: KW_ONLY
    ca: float | None = None
    cr: float | None = None
    contact: float | None = None
    precision: float | None = None
    model: str = Settings.model
    questions: int | None = None
    formulas: int | None = None
    positive: Any = None
    id: str | None = None
    drop: Columns | None = None
    seed: int = Settings.seed
    progress: bool = False
    champion: str | None = None
    by: Columns | None = None
    protected: Columns | None = None
    min_impact_ratio: float | None = None
    favourable: str = Settings.favourable
    holdout: float = 0
    confidence: float | None = None
    time: str | None = None
    ordered: bool = Settings.ordered
    group: str | None = None
    base_rate: float | None = None
    weight: str | None = None
    value: float | str | None = None
    save_rate: float | None = None
    contact_cost: float | None = None
    categorical: Columns | None = None
    special: Any = None
    increasing: Columns | None = None
    decreasing: Columns | None = None
    interactions: bool = True
    max_cuts: int | None = None
    min_bin: float | None = None
    base_score: float | None = None
    base_odds: float | None = None
    pdo: float | None = None
    rules: int | None = None
    conditions: int | None = None
    cuts: Any = None
    require: Columns | None = None
    decimal: str | None = None
    dates: str | None = None
    time_limit: float | None = None
    threads: int | None = None
    scheduler: str | None = None
    method: str = Settings.method
    refine: bool = Settings.refine
    guard: bool = Settings.guard
    evaluations: int | None = None
    restarts: int = Settings.restarts
    population: int | None = None
    batch: int | None = None
    bias: float = Settings.bias
    init: str | Sequence[str] | None = None
    fitness: Any = Settings.fitness
    toolbox: Any = None
    callback: Any = None
    rounds: int = Settings.rounds
    kappa_e: float = Settings.kappa_e
    kappa_d: float = Settings.kappa_d
    beta: float = Settings.beta
    mu: float = Settings.mu
    nu: float = Settings.nu

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "EvoROCClassifier":
        """Train, and set the threshold.

        Parameters
        ----------
        X : frame or array
        y : array
            The labels, with two values.
        sample_weight : array, optional
            How many customers each row stands for.

        Returns
        -------
        EvoROCClassifier
            Itself.
        """
        warn_of_unused(self.toolbox)
        request = Request.of(with_target(self.get_params(deep=False)))
        if self.weight is not None and sample_weight is not None:
            raise InputError(f"Give {option('weight')} or sample_weight, not both.")
        monitor = Monitor(self.callback)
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
        roles = request.roles if weight is None else replace(request.roles, weight=weight)
        examples, request = frame_examples(X, y, roles), replace(request, roles=roles)
        with python_progress("Training", self.progress) as monitor.progress:
            findings = train(examples, request, monitor, folds_optional=True)
        warn_of([*unpaired, *recoding, *findings.summary["warnings"]])
        self.classes_, self.positive_ = (
            np.unique(y),
            y[checked_outcomes(y, len(y), self.positive)][0],
        )
        self.model_, self.summary_ = Model(findings.stored), findings.summary
        self.feature_importances_ = _importances(findings, open_frame(X), self.n_features_in_)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Score each row against the threshold.

        Parameters
        ----------
        X : frame or array

        Returns
        -------
        ndarray
            The score less the threshold, signed so that above 0 means `classes_[1]`.
        """
        check_is_fitted(self, "model_")
        margins = self.model_.scores(self._checked(X, reset=False)) - self.model_.threshold
        margins[margins == 0] = np.finfo(float).tiny  # a row on the threshold is flagged
        return margins if self.positive_ == self.classes_[1] else -margins

    def predict(self, X: Any) -> np.ndarray:
        """Decide on each row, at the target's threshold.

        Parameters
        ----------
        X : frame or array

        Returns
        -------
        ndarray
            A label for each row.
        """
        is_second = self.decision_function(X) > 0
        return np.asarray(self.classes_[is_second.astype(np.intp)])

    def predict_proba(self, X: Any) -> np.ndarray:
        """Estimate each row's calibrated probabilities.

        Parameters
        ----------
        X : frame or array

        Returns
        -------
        ndarray
            A column for each of `classes_`.
        """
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


def _importances(findings: Findings, table: RawTable, width: int) -> np.ndarray:
    shares = np.zeros(width)
    formulas = {formula.name: formula.columns for formula in findings.stored.formulas}
    coded = {name: [own.name] for name, own in code_columns(findings.stored.columns).items()}
    for driver in findings.summary["drivers"]:
        name = driver["column"]
        columns = set(formulas.get(name) or coded.get(name) or [name])
        shares[[table.columns[column] for column in columns]] += driver["share"] / len(columns)
    return shares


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
