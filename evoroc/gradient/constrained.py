"""The constrained method: raise one smooth rate while a multiplier holds the other."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from evoroc.gradient.descent import Loss, Rows, minimise, whiten
from evoroc.gradient.kernels import smooth_share, steepness
from evoroc.roc.sample import mean_one
from evoroc.target import Target
from evoroc.targets.kind import TargetKind

# Multiples of std's ridge. The result is sensitive to it, so each is tried.
RIDGE_FACTORS = (100.0, 10.0, 1.0)
SETTLED = 0.002  # nu has settled once the smooth constraint is met this closely
SLOW = 0.9  # a round that leaves more than this share of the excess doubles mu


@dataclass(frozen=True)
class Lagrangian:
    """objective + nu * c - mu / 2 * c^2, where c is the held rate's excess over its target.

    The rates are smooth: a row is flagged to the degree sigmoid(beta * (sigmoid(score) - t)).
    """

    rows: Rows
    target: Target
    beta: float
    mu: float

    def excess(self, scores: np.ndarray, t: float) -> float:
        ca, alarms, _, _ = self._flagged(scores, t)
        return self._terms(ca, 1 - alarms)[1]

    def loss(self, nu: float) -> Loss:
        """The negated Lagrangian. Its one extra parameter is t."""

        def loss(scores: np.ndarray, extras: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
            ca, alarms, slopes, in_t = self._flagged(scores, float(extras[0]))
            objective, excess, objective_slopes, excess_slopes = self._terms(ca, 1 - alarms)
            in_ca, in_cr = objective_slopes + (nu - self.mu * excess) * excess_slopes
            slopes[: self.rows.positives] *= float(-in_ca)
            slopes[self.rows.positives :] *= float(in_cr)
            value = objective + nu * excess - self.mu / 2 * excess**2
            return -value, slopes, np.array([in_cr * in_t[1] - in_ca * in_t[0]])

        return loss

    def _flagged(
        self, scores: np.ndarray, t: float
    ) -> tuple[float, float, np.ndarray, tuple[float, ...]]:
        """The smooth share flagged of each class, then their slopes in the scores and in t."""
        slopes, positives = np.empty_like(scores), self.rows.positives
        (ca, ca_in_t), (alarms, alarms_in_t) = (
            smooth_share(scores[own], float(self.beta), t, slopes[own], counts)
            for own, counts in zip(
                (slice(positives), slice(positives, None)), self._counts, strict=True
            )
        )
        return ca, alarms, slopes, (ca_in_t, alarms_in_t)

    def _terms(self, ca: float, cr: float) -> tuple[float, float, np.ndarray, np.ndarray]:
        return self._kind.smooth_terms(ca, cr, self.rows.classes[0] / len(self.rows))

    @cached_property
    def _counts(self) -> list[np.ndarray | None]:
        """Within each class."""
        if (weight := self.rows.weight) is None:
            return [None, None]
        return list(map(mean_one, np.split(weight, [self.rows.positives])))

    @cached_property
    def _kind(self) -> TargetKind:
        return self.target.kind


def multiplier_rounds(
    lagrangian: Lagrangian, start: np.ndarray, ridge: float, nu: float, steps: int = 50
) -> Iterator[tuple[np.ndarray, float]]:
    """(weights, bias and t; the excess) after each update of nu, until nu settles."""
    rows, target = lagrangian.rows, lagrangian.target
    # Near the end of its range a rate hardly moves, and neither would nu. At .5 this is 1.
    rate = target.ca or target.held[1]
    room = max(min(rate, 1 - rate), 0.005) / 0.5
    lagrangian = replace(lagrangian, mu=lagrangian.mu / room**2)
    scores = rows.scores(start)
    parameters = np.append(start, _first_threshold(lagrangian, scores))
    earlier = math.inf
    balance = rows.counted(1 / np.where(rows.positive, *rows.classes)).astype(scores.dtype)
    while True:
        whitening = whiten(rows, balance * steepness(scores), ridge, (lagrangian.beta,))
        parameters = minimise(
            rows,
            lagrangian.loss(nu),
            parameters,
            ridge=ridge,
            whitening=whitening,
            tolerance=1e-4,
            steps=steps,
        )
        scores = rows.scores(parameters)
        excess = lagrangian.excess(scores, parameters[-1])
        yield parameters, excess
        if abs(excess) <= SETTLED:
            return
        # The paper prints a plus here and before mu. With those, nu grows without end.
        nu -= lagrangian.mu * excess
        if abs(excess) > SLOW * earlier:
            lagrangian = replace(lagrangian, mu=min(2 * lagrangian.mu, 1e6))
        earlier = abs(excess)


def _first_threshold(lagrangian: Lagrangian, scores: np.ndarray) -> float:
    """The t that meets the constraint at the start, or comes nearest to it."""
    excess = partial(lagrangian.excess, scores)
    ends = (-5 / lagrangian.beta, 1 + 5 / lagrangian.beta)
    if (first := excess(ends[0])) * excess(ends[1]) >= 0:
        return min(ends, key=lambda t: abs(excess(t)))
    steps = np.linspace(*ends, 2047).tolist()
    return float(steps[bisect_left(steps, True, key=lambda t: excess(t) * first <= 0)])
