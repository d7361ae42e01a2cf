"""A smooth additive model on the fine bins. Its probabilities smooth a scorecard's labels."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from evoroc.models.scorecard.fine_bins import FineBins
from evoroc.runtime.compiled import kernel
from evoroc.runtime.deadline import overdue

LINE_SHARE = 0.15  # of the linear model in the smooth log odds
# A row's outcome is mixed with its probability, which counts as much at this many positives.
SMOOTHING_POSITIVES = 700
SWEEPS, DAMPING = 4, 0.6
# Prior variances of a column's whole rise, in squared log odds. A category's effect has less.
VARIANCES = np.geomspace(1e-3, 30, 8)
CATEGORY_PRECISION = 8.0
APART_PRECISION = 2.0  # of the effect of a gap or a code
LONGEST_STEP = 2.0  # in log odds, since Newton's method overshoots in a small bin


class Smooth(NamedTuple):
    effects: np.ndarray  # of each fine bin
    log_odds: np.ndarray  # of each row
    labels: np.ndarray  # each row's outcome, mixed with its probability
    trust: float  # the outcome's share in that mix


def smooth_fit(
    bins: FineBins, positive: np.ndarray, weight: np.ndarray, line: np.ndarray
) -> Smooth:
    """By backfitting, and mixed with the linear model's log odds, which are `line`."""
    mergeable = np.array([column.mergeable for column in bins.columns])
    unordered = np.array([column.is_category for column in bins.columns])
    effects = np.zeros(bins.first[-1])
    log_odds = np.full(len(positive), logit(np.average(positive, weights=weight)))
    for _ in range(SWEEPS):
        probabilities = expit(log_odds)
        errors = weight * (positive - probabilities)
        curvatures = weight * np.maximum(probabilities * (1 - probabilities), 1e-6)
        arguments = bins.first, mergeable, unordered, VARIANCES, DAMPING
        backfit(bins.codes, errors, curvatures, effects, log_odds, *arguments)
        if overdue():
            break
    log_odds += LINE_SHARE * (line - log_odds)
    rarer = min(np.count_nonzero(positive), np.count_nonzero(~positive))
    probabilities, trust = expit(log_odds), float(rarer / (rarer + SMOOTHING_POSITIVES))
    return Smooth(effects, log_odds, probabilities + trust * (positive - probabilities), trust)


@kernel
def backfit(
    codes: np.ndarray,
    errors: np.ndarray,
    curvatures: np.ndarray,
    effects: np.ndarray,
    log_odds: np.ndarray,
    first: np.ndarray,
    mergeable: np.ndarray,
    unordered: np.ndarray,
    variances: np.ndarray,
    damping: float,
) -> None:
    """One damped Newton step in each column in turn. It updates `effects` and `log_odds`."""
    for column in range(len(codes)):
        own, bins, ranges = (
            effects[first[column] : first[column + 1]],
            codes[column],
            mergeable[column],
        )
        sums, masses, steps = np.zeros(len(own)), np.zeros(len(own)), np.zeros(len(own))
        for row in range(len(bins)):
            sums[bins[row]] += errors[row]
            masses[bins[row]] += curvatures[row]
        total = mass = 0.0
        for bin in range(len(own)):
            sums[bin] += masses[bin] * own[bin]
            total, mass = total + sums[bin], mass + masses[bin]
        for bin in range(len(own)):
            sums[bin] -= masses[bin] * total / mass
        means = posterior_means(sums[:ranges], masses[:ranges], unordered[column], variances)
        for bin in range(len(own)):
            aim = means[bin] if bin < ranges else sums[bin] / (masses[bin] + APART_PRECISION)
            move = min(max(damping * (aim - own[bin]), -LONGEST_STEP), LONGEST_STEP)
            own[bin] += move
            steps[bin] = move + damping * total / mass
        for row in range(len(bins)):
            log_odds[row] += steps[bins[row]]
            errors[row] -= curvatures[row] * steps[bins[row]]


@kernel
def posterior_means(
    sums: np.ndarray, masses: np.ndarray, unordered: bool, variances: np.ndarray
) -> np.ndarray:
    """Of effects that were measured as sums / masses, with variances of 1 / masses.

    Ordered effects are a random walk, and others are independent. The result is the mean over
    the prior `variances`, each weighted by its marginal likelihood.
    """
    size = len(sums)
    mean, pivots, solved = np.zeros(size), np.empty(size), np.empty(size)
    likeliest, total = -math.inf, 0.0
    for variance in variances:
        link = 0.0 if unordered else size / variance
        ridge = CATEGORY_PRECISION / variance if unordered else 1e-6
        evidence = size * math.log(ridge) if unordered else (size - 1) * math.log(link)
        for bin in range(size):  # the precision is tridiagonal
            pivots[bin] = masses[bin] + ridge + link * ((bin > 0) + (bin < size - 1))
            solved[bin] = sums[bin]
            if bin:
                pivots[bin] -= link * link / pivots[bin - 1]
                solved[bin] += link * solved[bin - 1] / pivots[bin - 1]
            evidence += solved[bin] ** 2 / pivots[bin] - math.log(pivots[bin])
        fading = math.exp(min(likeliest - evidence, 0) / 2)
        likeliest = max(likeliest, evidence)
        weight, following = math.exp((evidence - likeliest) / 2), 0.0
        total = total * fading + weight
        for bin in range(size - 1, -1, -1):
            following = (solved[bin] + link * following) / pivots[bin]
            mean[bin] = mean[bin] * fading + weight * following
    for bin in range(size):
        mean[bin] /= total
    return mean
