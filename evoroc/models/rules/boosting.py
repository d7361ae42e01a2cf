"""Probabilities that smooth the labels: a few boosted trees on the bins, after the linear model.

Rules are for columns that act together, which the linear model alone would smooth away.
"""

import numpy as np
from scipy.special import expit

from evoroc.models.rules.bins import RuleBins
from evoroc.roc.sample import Sample, mean_one
from evoroc.runtime.compiled import kernel
from evoroc.runtime.deadline import overdue

DEPTH, RATE, RIDGE = 3, 0.2, 10.0
MOST_TREES, PATIENCE = 80, 8
TREE_ROWS = 2_000  # of each class, that one tree is grown on


def boosted(
    bins: RuleBins, sample: Sample, log_odds: np.ndarray, seen: np.ndarray, unseen: np.ndarray
) -> np.ndarray:
    """The log odds of all rows. Trees are grown on the `seen` rows, while the `unseen` gain."""
    rng, positive, weight = np.random.default_rng(0), sample.positive, mean_one(sample.weight)
    weight = np.ones(len(sample)) if weight is None else weight.astype(float)
    classes = [rng.permutation(seen[own[seen]]) for own in sample.classes.values()]
    stands_for = weight * np.where(positive, *(max(1, len(own) / TREE_ROWS) for own in classes))
    signs, counts = np.where(positive[unseen], -1, 1), weight[unseen]
    best, least, since = log_odds, np.inf, 0
    for tree in range(MOST_TREES + 1):
        if (loss := np.log1p(np.exp((signs * log_odds[unseen]).clip(max=50))) @ counts) < least:
            best, least, since = log_odds, loss, 0
        if (since := since + 1) > PATIENCE or overdue():
            break
        turn = tree * TREE_ROWS + np.arange(TREE_ROWS)
        rows = np.concatenate([own.take(turn[: len(own)], mode="wrap") for own in classes])
        p = expit(log_odds[rows])
        terms = np.column_stack([positive[rows] - p, p * (1 - p)]) * stands_for[rows, None]
        steps = tree_steps(
            bins.codes, bins.places, bins.first, bins.unordered, rows, terms, DEPTH, RIDGE
        )
        log_odds = log_odds + RATE * steps
    return best


@kernel
def tree_steps(
    codes: np.ndarray,
    places: np.ndarray,
    first: np.ndarray,
    unordered: np.ndarray,
    rows: np.ndarray,
    terms: np.ndarray,
    depth: int,
    ridge: float,
) -> np.ndarray:
    """Every row's Newton step, by a tree that is grown on the gradients and Hessians of `rows`."""
    node_of = np.zeros(codes.shape[1], np.uint8)
    for level in range(depth):
        sums = np.zeros((1 << level, first[-1], 2))
        for drawn, row in enumerate(rows):
            node, gradient, hessian = node_of[row], terms[drawn, 0], terms[drawn, 1]
            for column in range(places.shape[1]):
                sums[node, places[row, column], 0] += gradient
                sums[node, places[row, column], 1] += hessian
        splits = np.zeros((len(sums), 3), np.uintp)  # a column, and the bins from and to
        for node in range(len(sums)):
            gradient = hessian = most = 0.0
            for place in range(first[1]):
                gradient, hessian = gradient + sums[node, place, 0], hessian + sums[node, place, 1]
            for column in range(len(unordered)):
                g = h = 0.0
                for code in range(first[column + 1] - first[column]):
                    if unordered[column]:
                        g = h = 0.0
                    g, h = (
                        g + sums[node, first[column] + code, 0],
                        h + sums[node, first[column] + code, 1],
                    )
                    gain = g**2 / (h + ridge) + (gradient - g) ** 2 / (hessian - h + ridge)
                    if gain > most:
                        most, splits[node, 0] = gain, column
                        splits[node, 1], splits[node, 2] = code * unordered[column], code
        for row in range(len(node_of)):
            node = node_of[row]
            code = codes[splits[node, 0], row]
            node_of[row] = 2 * node + ((splits[node, 1] <= code) & (code <= splits[node, 2]))
    leaves = np.zeros((1 << depth, 2))
    for drawn, row in enumerate(rows):
        leaves[node_of[row], 0] += terms[drawn, 0]
        leaves[node_of[row], 1] += terms[drawn, 1]
    steps = np.empty(len(node_of))
    for row in range(len(node_of)):
        steps[row] = leaves[node_of[row], 0] / (leaves[node_of[row], 1] + ridge)
    return steps
