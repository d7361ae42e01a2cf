"""The peers of the fairness benchmark. Each yields linear models, from unconstrained to fairest."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from fairlearn.reductions import DemographicParity, ErrorRate, ExponentiatedGradient
from sklearn.linear_model import LogisticRegression

CR = 0.9
BOUNDS = (0.7, 0.55, 0.4, 0.2, 0.02)  # for fairlearn, as shares of logistic regression's disparity
MOST_DROPPED = 8


class Encoded(NamedTuple):
    matrix: np.ndarray
    new: np.ndarray
    columns: np.ndarray  # of the table, for each feature


def encoded(X: pd.DataFrame, X_new: pd.DataFrame) -> Encoded:
    """Numbers are clipped, as evoroc clips them: outliers would cost the peers much on gmsc."""
    both, parts = pd.concat([X, X_new]), {}
    for name, cells in both.items():
        if pd.api.types.is_numeric_dtype(cells):
            low, middle, high = X[name].quantile([0.01, 0.5, 0.99])
            filled = cells.fillna(middle).clip(low, high)
            scaled = (filled - middle) / (filled.iloc[: len(X)].std() or 1)
            parts[name] = np.column_stack([scaled, cells.isna()] if cells.hasnans else [scaled])
        else:
            parts[name] = pd.get_dummies(cells).to_numpy(float)
    matrix = np.hstack(list(parts.values()))
    columns = np.repeat(list(parts), [part.shape[1] for part in parts.values()])
    return Encoded(matrix[: len(X)], matrix[len(X) :], columns)


def threshold(scores: np.ndarray, y: np.ndarray) -> float:
    """Rows above it are flagged."""
    return float(np.quantile(scores[~y], CR, method="higher"))


def _logistic() -> LogisticRegression:
    return LogisticRegression(max_iter=1000)


def exponentiated_gradient(rows: Encoded, y: np.ndarray, group: np.ndarray) -> Iterator[np.ndarray]:
    """With the costs that put its decisions near the target. One threshold needs one score, so
    each model is the mean of its classifiers' weights.
    """
    plain = _logistic().fit(rows.matrix, y)
    yield plain.coef_[0]
    probabilities = plain.predict_proba(rows.matrix)[:, 1]
    flags = probabilities > (cost := threshold(probabilities, y))
    disparity = max(abs(flags[own].mean() - flags.mean()) for own in (group, ~group))
    for bound in BOUNDS:
        found = ExponentiatedGradient(
            _logistic(),
            DemographicParity(difference_bound=bound * disparity),
            objective=ErrorRate(costs={"fp": cost, "fn": 1 - cost}),
        ).fit(rows.matrix, y.astype(int), sensitive_features=group)
        members = found.predictors_.items()  # a constant one has no weights
        parts = [found.weights_[n] * own.coef_[0] for n, own in members if hasattr(own, "coef_")]
        yield np.sum(parts, axis=0)


def dropping_columns(rows: Encoded, y: np.ndarray, group: np.ndarray) -> Iterator[np.ndarray]:
    """Each step drops the column without which the ratio is highest, and refits."""
    kept = np.ones(len(rows.columns), bool)

    def ratio_without(name: str) -> float:
        scores = rows.matrix @ (weights * (rows.columns != name))
        unflagged = scores <= threshold(scores, y)
        low, high = sorted(unflagged[own].mean() for own in (group, ~group))
        return float(low / high)

    for _ in range(MOST_DROPPED + 1):
        weights = np.zeros(len(kept))
        weights[kept] = _logistic().fit(rows.matrix[:, kept], y).coef_[0]
        yield weights
        kept &= rows.columns != max(np.unique(rows.columns[kept]), key=ratio_without)


PEERS: dict[str, Callable[[Encoded, np.ndarray, np.ndarray], Iterator[np.ndarray]]] = {
    "fairlearn": exponentiated_gradient,
    "dropping columns": dropping_columns,
}
