"""The penalised fit: the least change to a vector of weights that meets a floor.

It minimises the mean squared change of the log odds, plus a penalty on the square of each pair of
groups' shortfall. A group's share flagged is a step function of the weights, so each round takes
the exact shares as they stand, and their slopes from the rows round the threshold.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from evoroc.gradient.descent import Loss, Rows, minimise, whiten
from evoroc.gradient.kernels import steepness
from evoroc.gradient.logistic import as_log_odds
from evoroc.runtime.deadline import overdue
from evoroc.search.floor import Floor, threshold_at, violations

# Of the band round the threshold, in standard deviations of the scores. A narrower one follows the
# noise of its few rows, and catches less on new ones.
WIDTH = 1.0
FAR_ROWS = 0.1  # what a change counts for outside the band, beside 1 at the threshold
RIDGE_FACTOR = 3.0  # on the logistic fit's
PENALTY = 1000.0
LONGEST_STEP = 0.15  # of the ratio in one round, since the slopes hold only nearby
OVERSHOOT = 0.003  # so that the rounds cross the floor, and do not creep up to it
MOST_BOOST = 64
ROUNDS, HURRIED_ROUNDS, HALVINGS = 30, 10, 6
LEAST_VALUE = 1e-3  # of the mean, so that every value has a logarithm


class _Point(NamedTuple):
    parameters: np.ndarray  # the weights, then the bias
    scores: np.ndarray
    distances: np.ndarray  # of each row above the threshold, in widths of the band
    slopes: np.ndarray | float  # of those in the scores
    flagged: np.ndarray  # each group's share
    shortfall: float  # the largest
    violation: float


def fit_to_floor(rows: Rows, start: np.ndarray, ridge: float, floor: Floor) -> np.ndarray:
    """Weights that meet the floor, or else come nearest. `ridge` is that of the logistic fit."""
    origin = _point(rows, floor, as_log_odds(rows, start))
    if not origin.violation:
        return start
    counts = rows.counted(4 * steepness(origin.distances) + FAR_ROWS)
    counts, ridge = counts / float(counts.sum(dtype=float)), RIDGE_FACTOR * ridge / len(rows)
    whitening, anchor = whiten(rows, counts, ridge), origin.parameters[:-1]
    best = last = point = origin
    boost = 1.0  # on each step that is asked for, since in a tail the band overstates the slopes
    for done in range(ROUNDS):
        loss = _with_change(_penalty(point, floor, boost), origin.scores, counts)
        moved = minimise(
            rows,
            loss,
            point.parameters,
            ridge=ridge,
            whitening=whitening,
            anchor=anchor,
            tolerance=3e-3,
            steps=30,
        )
        # The penalty ignores the scale, so take its slopes at the scale that the change prefers.
        scale, shift = _line(rows.scores(moved), origin.scores, counts)
        if scale <= 0:  # nothing of the model is left
            break
        moved = np.append(scale * moved[:-1], scale * moved[-1] + shift)
        last, point = point, _point(rows, floor, moved)
        if point.violation > last.violation:
            point = _point(rows, floor, (last.parameters + point.parameters) / 2)
        best = min(best, point, key=lambda own: own.violation)
        if not best.violation or (done >= HURRIED_ROUNDS and overdue()):
            break
        gained = (last.shortfall - point.shortfall) / min(last.shortfall + OVERSHOOT, LONGEST_STEP)
        boost = min(2 * boost, MOST_BOOST) if 0 <= gained < 0.5 else max(boost / 2, 1)
    for _ in range(HALVINGS):  # a step that went too far gives catch away
        if best.shortfall > -OVERSHOOT:
            break
        middle = _point(rows, floor, (last.parameters + best.parameters) / 2)
        last, best = (middle, best) if middle.violation else (last, middle)
    return start if best is origin else best.parameters[:-1]


def _point(rows: Rows, floor: Floor, parameters: np.ndarray) -> _Point:
    slopes: np.ndarray | float = 1.0
    if rows.value is not None:  # the scale of the log odds then matters to the ranking
        parameters = as_log_odds(rows, parameters)
    scores = ranks = rows.scores(parameters)
    if rows.value is not None:
        probabilities = expit(scores + np.float64(rows.prior_shift)).clip(1e-30)
        ranks = np.log(probabilities * rows.value.clip(LEAST_VALUE * rows.value.mean()))
        slopes = 1 - probabilities
    threshold, width = (
        threshold_at(ranks, floor.sample, floor.cut_off),
        WIDTH * float(ranks.std()) or 1.0,
    )
    distances = ((ranks - threshold) / width).astype(scores.dtype)
    shortfalls = floor.of_shares(flagged := floor.shares(ranks >= np.float64(threshold)))
    worst, violation = float(shortfalls.max()), float(violations(shortfalls))
    return _Point(parameters, scores, distances, slopes / width, flagged, worst, violation)


def _line(x: np.ndarray, y: np.ndarray, shares: np.ndarray) -> tuple[float, float]:
    """The slope and intercept of weighted least squares; a slope of 0 where x is constant."""
    centred = x - (mean := float(shares @ x))
    slope = float(shares * centred @ y) / (float(shares @ centred**2) or np.inf)
    return slope, float(shares @ y) - slope * mean


def _with_change(penalty: Loss, origin: np.ndarray, counts: np.ndarray) -> Loss:
    def loss(scores: np.ndarray, extras: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        value, slopes, _ = penalty(scores, extras)
        changes = (scores - origin).astype(float)
        return value + float(counts * changes @ changes) / 2, slopes + counts * changes, extras

    return loss


def _penalty(point: _Point, floor: Floor, boost: float) -> Loss:
    """With each group's share taken as linear in the scores, about this point."""
    favoured, sign = floor.favoured(point.flagged), 1 if floor.favourable == "flagged" else -1
    columns = []  # each one's groups, the ratio that is asked of each pair, and the highest share
    for own, shortfalls in zip(floor.columns, floor.by_pairs(point.flagged), strict=True):
        if shortfalls.size:
            ratios = favoured[own, None] / favoured[own]
            steps = np.minimum(shortfalls + OVERSHOOT, ratios.min() + LONGEST_STEP - ratios)
            wanted = ratios + np.maximum(steps, boost * steps) * ~np.eye(len(steps), dtype=bool)
            columns.append((own, wanted, favoured[own].max()))
    near = steepness(point.distances).astype(float)
    # A shift or a stretch of all scores moves the threshold with them, and flags nobody else.
    idle = np.array([np.ones(len(near)), point.distances])
    weighted = idle * (near * floor.sample.population_weight)
    idle_part, idle_shares = np.linalg.pinv(weighted @ idle.T) @ weighted, floor.shares(near * idle)

    def loss(scores: np.ndarray, extras: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        moves = (scores - point.scores) * point.slopes
        shares = favoured + sign * (floor.shares(near * moves) - idle_part @ moves @ idle_shares)
        penalty, pulls, by_row = 0.0, np.zeros(len(shares)), np.zeros(len(scores))
        for own, wanted, highest in columns:
            short = (wanted * shares[own] - shares[own, None]).clip(0) / highest
            penalty += PENALTY / 2 * (short**2).sum()
            pulls[own] = sign * PENALTY / highest * ((wanted * short).sum(0) - short.sum(1))
        for group in np.flatnonzero(pulls):
            by_row[floor.members[group]] += pulls[group] * floor.parts[group]
        return penalty, (near * by_row - idle_shares @ pulls @ idle_part) * point.slopes, extras

    return loss
