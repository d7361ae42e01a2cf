"""Emphasis and deemphasis: retrain std, round by round, on reweighted examples."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoroc.gradient.descent import Round, Rows
from evoroc.gradient.squared_error import fit_weighted
from evoroc.roc.sample import integer_weights
from evoroc.target import Target

# A one-sided target borrows its other threshold from an aim this share of the way from the
# free rate's present value to 1.
BAND = 0.2
# No weight falls below this share of the largest, where float32 would turn slow and then zero.
LIGHTEST = 1e-20

# (scores, positives, theta_CA, theta_CR) -> which examples to reweight
Choice = Callable[[np.ndarray, int, float, float], np.ndarray]


def thresholds(
    scores: np.ndarray, positives: int, target: Target, row_weights: np.ndarray | None = None
) -> tuple[float, float]:
    """theta_CA and theta_CR of scores whose first `positives` are the positives'."""
    kind = target.kind
    of_positives, of_negatives, budgeted = (
        _Scores(scores[own], None if row_weights is None else row_weights[own])
        for own in (np.s_[:positives], np.s_[positives:], np.s_[kind.first_budgeted(positives) :])
    )
    total = of_positives.count()
    allowed = target.flags_allowed(total, of_negatives.count())
    if "cr_at_ca" not in kind.measures:
        theta_cr = _just_above(budgeted.highest(allowed + 1))
        caught = of_positives.count(theta_cr)
        return of_positives.highest(int(np.ceil(caught + BAND * (total - caught)))), theta_cr
    theta_ca = of_positives.highest(target.positives_needed(total))
    if "ca_at_cr" not in kind.measures:
        allowed = int((1 - BAND) * of_negatives.count(theta_ca))
    return theta_ca, _just_above(of_negatives.highest(allowed + 1))


def in_the_gap(scores: np.ndarray, _: int, theta_ca: float, theta_cr: float) -> np.ndarray:
    """What emphasis weights up."""
    return (scores >= theta_ca) & (scores < theta_cr)


def not_needed(scores: np.ndarray, positives: int, theta_ca: float, theta_cr: float) -> np.ndarray:
    """What deemphasis weights down: the errors that the target allows."""
    return np.concatenate([scores[:positives] < theta_ca, scores[positives:] >= theta_cr])


def reweight(emphasis: np.ndarray, chosen: np.ndarray, kappa: float) -> np.ndarray:
    emphasis = np.where(chosen, emphasis * kappa, emphasis)
    return np.maximum(emphasis / emphasis.max(), LIGHTEST)


def reweighting_rounds(
    rows: Rows, target: Target, start: np.ndarray, ridge: float, choose: Choice, kappa: float
) -> Iterator[Round]:
    """Endless, unless no example is left to reweight. Each round starts from the last."""
    parameters, emphasis = start, np.ones(len(rows), rows.cells.dtype)
    row_weights = None if rows.weight is None else integer_weights(rows.weight)
    while True:
        scores = rows.scores(parameters)
        chosen = choose(
            scores, rows.positives, *thresholds(scores, rows.positives, target, row_weights)
        )
        if not chosen.any():
            note = "The rounds ended early: the target is met on the training rows."
            yield Round(parameters[:-1], note)
            return
        emphasis = reweight(emphasis, chosen, kappa)
        parameters = fit_weighted(rows, emphasis, parameters, ridge, tolerance=1e-4)
        yield Round(parameters[:-1])


@dataclass(frozen=True)
class _Scores:
    scores: np.ndarray
    row_weights: np.ndarray | None  # whole numbers: how often each counts

    def count(self, threshold: float = -np.inf) -> int:
        flags = self.scores >= threshold
        return int(
            np.count_nonzero(flags) if self.row_weights is None else self.row_weights[flags].sum()
        )

    def highest(self, k: int) -> Any:
        if self.row_weights is None:
            return np.partition(self.scores, len(self.scores) - k)[len(self.scores) - k]
        order = np.argsort(-self.scores)
        return self.scores[order[self.row_weights[order].cumsum().searchsorted(k)]]


def _just_above(score: Any) -> Any:
    return np.nextafter(score, score.dtype.type(np.inf))
