"""Emphasis and deemphasis: retrain std, round by round, on reweighted examples."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from evoroc.gradient.descent import Round, Rows
from evoroc.gradient.squared_error import fit_weighted
from evoroc.target import Target

# A one-sided target borrows its other threshold from an aim this share of the way from the
# free rate's present value to 1.
BAND = 0.2
# No weight falls below this share of the largest, where float32 would turn slow and then zero.
LIGHTEST = 1e-20

# (scores, positives, theta_CA, theta_CR) -> which examples to reweight
Choice = Callable[[np.ndarray, int, float, float], np.ndarray]


def thresholds(scores: np.ndarray, positives: int, target: Target) -> tuple[float, float]:
    """theta_CA and theta_CR of scores whose first `positives` are the positives'."""
    of_positives, of_negatives = scores[:positives], scores[positives:]
    kind = target.kind
    allowed = kind.flags_allowed(positives, len(of_negatives))
    if "cr_at_ca" not in kind.measures:
        rivals = scores[kind.first_rival(positives) :]
        theta_cr = _just_above(_highest(rivals, allowed + 1))
        caught = np.count_nonzero(of_positives >= theta_cr)
        aim = int(np.ceil(caught + BAND * (positives - caught)))
        return _highest(of_positives, aim), theta_cr
    theta_ca = _highest(of_positives, kind.positives_needed(positives))
    if "ca_at_cr" not in kind.measures:
        allowed = int((1 - BAND) * np.count_nonzero(of_negatives >= theta_ca))
    return theta_ca, _just_above(_highest(of_negatives, allowed + 1))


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
    parameters, emphasis = start, np.ones(len(rows), rows.matrix.dtype)
    while True:
        scores = rows.scores(parameters)
        chosen = choose(scores, rows.positives, *thresholds(scores, rows.positives, target))
        if not chosen.any():
            note = "The rounds ended early: the target is met on the training rows."
            yield Round(parameters[:-1], note)
            return
        emphasis = reweight(emphasis, chosen, kappa)
        parameters = fit_weighted(rows, emphasis, parameters, ridge, tolerance=1e-4)
        yield Round(parameters[:-1])


def _highest(scores: np.ndarray, k: int) -> Any:
    return np.partition(scores, len(scores) - k)[len(scores) - k]


def _just_above(score: Any) -> Any:
    return np.nextafter(score, score.dtype.type(np.inf))
