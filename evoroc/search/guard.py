"""The guard: keep only as much of a search's move as holds up on rows that it never saw."""

import math
from collections.abc import Sequence

import numpy as np

from evoroc.genetic.evaluation import values_of
from evoroc.gradient.descent import Rows
from evoroc.gradient.logistic import Logistic
from evoroc.roc.curve import Curve
from evoroc.search.expected import exact_fitness
from evoroc.search.weight_trial import own_fitness
from evoroc.settings import SearchSettings
from evoroc.target import Target, rates_of

SHARES = (0.0, 0.25, 0.5, 1.0)
STANDARD_ERRORS = 0.5  # standard errors
# Neighbouring targets, as factors on the odds of each rate. A wider band reaches the places
# where a model that is trained for one point rightly gives ground.
BAND = tuple(math.exp(0.07 * step) for step in range(-3, 4))


def part_way(rows: Rows, start: np.ndarray, result: np.ndarray, share: float) -> np.ndarray:
    """start + share * (result - start), with both at one score spread."""
    if share in (0, 1):
        return result if share else start
    return (1 - share) * rows.unit_spread(start) + share * rows.unit_spread(result)


def unseen_merits(
    unseen: Rows, start: Logistic, candidates: np.ndarray, settings: SearchSettings
) -> np.ndarray:
    """Higher is better: the target's rates, averaged over a band, or else the user's fitness."""
    if fitness := own_fitness(unseen, settings):
        return -values_of(fitness, candidates)
    targets = [shifted(settings.target, factor) for factor in BAND]
    if unseen.value is None and _has_ties(unseen, start.weights, settings.target):
        # By whole blocks, a move would gain by packing them into the budget in any order.
        curves = (Curve.of(unseen.cells.exact_scores(own), unseen.sample) for own in candidates)
        return np.array([np.mean([merit(curve, own) for own in targets]) for curve in curves])
    exact = exact_fitness(unseen, start, settings.target)
    rates = [exact.aimed_at(target).describe(candidates)[:, :2] for target in targets]
    return np.asarray(np.nanmean(rates, axis=(0, 2)))


def _has_ties(rows: Rows, weights: np.ndarray, target: Target) -> bool:
    scores = rows.cells.exact_scores(weights)
    return target.kind.has_ties(scores, Curve.of(scores, rows.sample))


def merit(curve: Curve, target: Target) -> float:
    """The mean of the target's rates, read across ties."""
    return float(np.nanmean(target.kind.rates_across_ties(curve)))


def share_to_keep(merits: Sequence[np.ndarray], errors: float = STANDARD_ERRORS) -> float:
    """From each fold's merit for each of SHARES. On a tie, the smaller."""
    with np.errstate(invalid="ignore"):  # a user's fitness may be infinite at the start
        gains = np.array(merits) - np.array(merits)[:, :1]
        mean = gains.mean(axis=0)
        error = np.nan_to_num(gains.std(axis=0, ddof=1)) / math.sqrt(len(gains))
    return SHARES[int(np.nan_to_num(mean - errors * error, nan=-np.inf).argmax())]


def shifted(target: Target, factor: float) -> Target:
    rates = rates_of(target)
    return Target(**{name: min(1, r * factor / (1 - r + r * factor)) for name, r in rates.items()})
