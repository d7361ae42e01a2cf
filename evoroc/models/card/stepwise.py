"""Stepwise logistic regression on yes/no questions, and rounding its weights to points."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from evoroc.models.card.genome import lawful_signs
from evoroc.models.card.options import MOST_POINTS
from evoroc.models.questions.kernel import sums_by_bin

RIDGE = 1.0
PRIOR_ROWS = 20  # at the overall rate, added to each category before they are put in order
# What the largest weight may become before it is clipped and rounded.
SCALES = np.linspace(0.6, 1.8, 49) * MOST_POINTS


@dataclass(frozen=True)
class Step:
    """The fit to the questions so far. Questions are rows of (column, set of bins as bits)."""

    questions: np.ndarray
    weights: np.ndarray
    curvature: np.ndarray  # of the log loss in the weights, with the bias free

    def rounded(self) -> np.ndarray:
        """The card whose points lose the least likelihood, to second order."""
        points = roundings(self.weights)
        bent = points @ self.curvature
        kept = (bent @ self.weights) ** 2 / (bent * points).sum(axis=1)
        return np.column_stack([self.questions, points[kept.argmax()]])


@dataclass(frozen=True)
class Stepwise:
    steps: list[Step]
    log_odds: np.ndarray  # of each row, after the last step
    order: np.ndarray  # (columns, 64): each column's bins, a category's by their share of positives
    candidates: np.ndarray  # rows of (column, set of bins, the sign of its effect)
    promise: np.ndarray  # each candidate's share of the score statistics, over all steps


def roundings(weights: np.ndarray) -> np.ndarray:
    """Whole points in about these proportions, one row for each scale. None is all zeros."""
    shares = weights / np.abs(weights).max() if weights.any() else np.ones(len(weights))
    return np.rint(SCALES[:, None] * shares).clip(-MOST_POINTS, MOST_POINTS).astype(np.int64)


def stepwise(
    codes: np.ndarray,
    sizes: np.ndarray,
    unordered: np.ndarray,
    positive: np.ndarray,
    most: int,
    counts: np.ndarray | None = None,
    signs: np.ndarray | None = None,
    required: tuple[int, ...] = (),
) -> Stepwise:
    """Add the question with the largest score statistic, refit, and repeat `most` times.

    `codes` is (columns, rows) of bins. A question takes a run of a column's ordered bins from
    either end, and never bin 0. Rows count by `counts`, and no question enters against its
    column's entry in `signs`. The first questions are about the `required` columns.
    """
    first = np.r_[0, sizes.cumsum()]
    order, candidates, runs, flat = _candidates(codes, first, unordered, positive, counts)
    lawful = 0 if signs is None else lawful_signs(candidates, sizes, signs)
    # Rows with the same outcome and answers are one pattern: (outcome, 1, answers...).
    pattern_of, patterns = positive.astype(np.intp), np.array([[0.0, 1], [1, 1]])
    parameters = np.array([math.log(positive.mean() / (1 - positive.mean()))])
    steps: list[Step] = []
    chosen: list[int] = []
    promise, leaning = np.zeros((2, len(candidates)))
    while True:
        rows = np.bincount(pattern_of, counts, len(patterns))
        outcomes, answers = patterns[:, 0], patterns[:, 1:]
        parameters, curvature = _newton(answers, outcomes, rows, parameters)
        if chosen:
            free = curvature - np.outer(curvature[0], curvature[0]) / curvature[0, 0]
            steps.append(Step(candidates[chosen], parameters[1:], free[1:, 1:]))
        if len(chosen) == min(most, len(candidates)):
            break
        probabilities = expit(answers @ parameters)
        terms = np.column_stack(
            [outcomes - probabilities, answers * (probabilities * (1 - probabilities))[:, None]]
        )
        running = np.zeros((first[-1] + 1, terms.shape[1]))
        sums_by_bin(codes, first, pattern_of, terms, counts)[flat].cumsum(axis=0, out=running[1:])
        sums = running[runs[1]] - running[runs[0]]
        effects, overlaps = sums[:, 0] * (sums[:, 0] * lawful >= 0), sums[:, 1:]
        explained = np.einsum("qi,qi->q", overlaps @ np.linalg.inv(curvature), overlaps)
        strengths = effects**2 / (overlaps[:, 0] - explained + RIDGE) + 1e-12
        promise += strengths / strengths.sum()
        leaning += np.sign(effects) * strengths / strengths.sum()
        strengths[chosen] = 0
        if waiting := list(set(required) - set(candidates[chosen, 0].tolist())):
            strengths *= np.isin(candidates[:, 0], waiting)
        chosen.append(int(strengths.argmax()))
        column, bins = candidates[chosen[-1]]
        pattern_of, patterns = _split(pattern_of, patterns, bins >> codes[column] & 1)
        parameters = np.append(parameters, 0)
    signed = np.column_stack([candidates, np.where(np.where(lawful, lawful, leaning) < 0, -1, 1)])
    return Stepwise(steps, (answers @ parameters)[pattern_of], order, signed, promise)


def _candidates(
    codes: np.ndarray,
    first: np.ndarray,
    unordered: np.ndarray,
    positive: np.ndarray,
    counts: np.ndarray | None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The order of the bins, the questions, and where each one's run lies among all bins."""
    rows, found = sums_by_bin(codes, first, positive.astype(np.intp), np.tri(2), counts).T
    shares = (found + PRIOR_ROWS * np.average(positive, weights=counts)) / (rows + PRIOR_ROWS)
    order = np.tile(np.arange(64), (len(codes), 1))
    questions, flat = [], []
    for column, (start, end) in enumerate(itertools.pairwise(first)):
        size, places = end - start, np.arange(start + 1, end)
        if unordered[column]:
            order[column, 1:size] = 1 + shares[places].argsort(kind="stable")
        flat.append(start + order[column, :size])
        above = (1 << order[column, size - 1 : 0 : -1]).cumsum()[::-1]
        low, high = places, np.full(size - 1, end)
        if rows[start]:  # or else a run from below is the opposite of one from above
            above = np.r_[above, above[0] - above[1:]]
            low, high = np.r_[low, np.full(size - 2, start + 1)], np.r_[high, places[1:]]
        own = np.column_stack([np.full(len(low), column), above, low, high])
        questions.append(own if rows[start] or size == 2 else own[1:])
    joined = np.concatenate(questions)
    return order, joined[:, :2], joined[:, 2:].T, np.concatenate(flat)


def _split(
    pattern_of: np.ndarray, patterns: np.ndarray, yes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    finer = 2 * pattern_of + yes
    present = np.bincount(finer) > 0
    kept = np.flatnonzero(present)
    return (present.cumsum() - 1)[finer], np.column_stack([patterns[kept // 2], kept % 2])


def _newton(
    answers: np.ndarray, outcomes: np.ndarray, rows: np.ndarray, parameters: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The bias and the weights of the ridge logistic fit, and its curvature."""
    ridge = np.r_[1e-9, np.full(len(parameters) - 1, RIDGE)]
    for _ in range(40):
        probabilities = expit(answers @ parameters)
        curvature = (answers.T * (rows * probabilities * (1 - probabilities))) @ answers + np.diag(
            ridge
        )
        slope = answers.T @ (rows * (outcomes - probabilities)) - ridge * parameters
        step = np.linalg.solve(curvature, slope)
        parameters = parameters + step / max(1, longest := np.abs(step).max())
        if longest < 1e-3:
            break
    return parameters, curvature
