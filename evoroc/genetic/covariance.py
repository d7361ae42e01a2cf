"""A Gaussian that learns the shape of its best samples: Hansen's CMA-ES, with the active update.

Its samples come in mirrored pairs along orthogonal directions, which wastes few of a batch.
"""

import math
from typing import NamedTuple

import numpy as np

from evoroc.genetic.scores import Scores
from evoroc.runtime.compiled import kernel

CELLS = 10_000  # of the covariance. Past 100 genes, it has blocks along its diagonal.
# This share of a generation, the least violating, is ranked by value as if it were feasible. So
# the Gaussian can slide along a constraint, even one that almost no sample meets.
TOLERATED = 0.25
STALE = 20
UNHURRIED = 8  # genes, up to which the usual rates are fast enough
AMPLE = 3  # samples for each gene. More mean fewer generations, so each must teach more.
FEW = 4  # genes, up to which faster rates than the usual ones make the covariance collapse

Standing = tuple[float, float]  # a violation and a value, which compare in that order
WORST = math.inf, math.inf


class Pace(NamedTuple):
    haste: float  # times the usual rates at which the covariance learns
    # Mirrored pairs partly cancel, which shrinks the step even where selection is blind. That
    # suits a rugged landscape, but stalls on a ridge. This share of it is undone.
    unbiased: float
    hopeless: float  # it ends when its values spread over less than this share of their lag


class Descent:
    """One run of the Gaussian, which has ended once its `step` is 0.

    No gene's standard deviation falls below its `grain`, so that whole numbers can still change.
    None grows beyond `widest`.
    """

    def __init__(self, grain: np.ndarray, widest: float) -> None:
        self._grain, self._widest, genes = grain, widest, len(grain)
        width = min(genes, max(1, CELLS // genes))
        self._diagonal = np.arange(genes), np.arange(genes) % width
        # Row i holds gene i's entries in its block: of the covariance, and of its Cholesky factor.
        self.round = np.zeros((2, genes, width))
        self.round[:, *self._diagonal] = 1
        self.begin(np.zeros(genes), 0.0, self.round, 0)

    def begin(self, mean: np.ndarray, step: float, shape: np.ndarray, generation: int) -> None:
        """`step` is that of the widest gene. A `generation` is the fewest samples to learn from."""
        variance = shape[0][self._diagonal].max()
        self.shape = np.array([shape[0] / variance, shape[1] / math.sqrt(variance)])
        self.mean, self.step, self.paths = mean, step, np.zeros((2, len(mean)))
        self.generation, self.best, self.stale, self.tried = generation, WORST, 0, 0
        self._forget()

    def _forget(self) -> None:
        self.normals = np.empty((0, len(self.mean)))
        self.values = self.violations = np.empty(0)

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        half = rng.standard_normal(((count + 1) // 2, len(self.mean)))
        normals = mirrored(half, count)
        self.normals, self.tried = _appended(self.normals, normals), self.tried + count
        return points(normals, self.mean, self.step, self.shape, self._grain)

    def learn(self, scores: Scores, record: Standing, pace: Pace) -> None:
        """`scores` are those of the last samples, and `record` is the population's best."""
        self.values = values = _appended(self.values, scores.values)
        if scores.violations is not None:
            self.violations = _appended(self.violations, scores.violations)
        if len(values) < self.generation:
            return
        if scores.violations is None:
            order = tolerant = values.argsort(kind="stable")  # with NaN last
            violation = 0.0
        else:
            order = np.lexsort((values, self.violations))
            violation, tolerated = self.violations[order[[0, int(TOLERATED * len(order))]]].tolist()
            tolerant = np.lexsort((values, np.maximum(self.violations, np.nan_to_num(tolerated))))
        genes = len(self.mean)
        ample = len(values) / (AMPLE * genes) if genes > FEW else 0.0
        haste = min(pace.haste, max(1.0, genes / UNHURRIED, ample))
        state = self.mean, self.step, self.paths, self.shape, self._grain, self._widest
        self.step = update(self.normals, tolerant, *state, haste, pace.unbiased)
        best = violation, values.item(order[0])
        self.stale = 0 if best < self.best else self.stale + 1
        self.best = min(self.best, best)
        measure, lowest, goal = values, best[1], record[1]
        if violation:
            measure, lowest, goal = self.violations, violation, record[0]
        spread = abs(measure.item(order[len(order) // 2]) - lowest)
        settled = spread <= 1e-14 * abs(lowest) or spread < pace.hopeless * (lowest - goal)
        if settled or self.stale > STALE * (1 + 1.5 * genes / len(order)):
            self.step = 0.0
        self._forget()


def _appended(earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    return np.concatenate((earlier, later)) if len(earlier) else later


@kernel
def mirrored(half: np.ndarray, count: int) -> np.ndarray:
    """The rows, made orthogonal by Gram-Schmidt as far as they can be, then their negatives.

    Each keeps its length, and so is still a standard normal vector.
    """
    normals, genes = np.empty((count, half.shape[1])), half.shape[1]
    squares = np.empty(len(half))
    for row in range(len(half)):
        squares[row] = _dot(half[row], half[row])
        for earlier in range(row - row % min(genes, 32), row):
            shared = _dot(half[row], normals[earlier]) / squares[earlier]
            for gene in range(genes):
                half[row, gene] -= shared * normals[earlier, gene]
        stretch = math.sqrt(squares[row] / _dot(half[row], half[row]))
        for gene in range(genes):
            normals[row, gene] = stretch * half[row, gene]
            if len(half) + row < count:
                normals[len(half) + row, gene] = -normals[row, gene]
    return normals


@kernel
def _dot(one: np.ndarray, other: np.ndarray) -> float:
    total = 0.0
    for gene in range(len(one)):
        total += one[gene] * other[gene]
    return total


@kernel
def _shaped(normals: np.ndarray, factor: np.ndarray) -> np.ndarray:
    steps, width = np.empty_like(normals), factor.shape[1]
    for gene in range(normals.shape[1]):
        start = gene - gene % width
        for row in range(len(normals)):
            total = 0.0
            for column in range(gene - start + 1):
                total += factor[gene, column] * normals[row, start + column]
            steps[row, gene] = total
    return steps


@kernel
def _own_step(gene: int, step: float, covariance: np.ndarray, grain: np.ndarray) -> float:
    return max(step, grain[gene] / math.sqrt(covariance[gene, gene % covariance.shape[1]]))


@kernel
def points(
    normals: np.ndarray, mean: np.ndarray, step: float, shape: np.ndarray, grain: np.ndarray
) -> np.ndarray:
    """mean + step · factor · normal, where a gene's step is at least that of its grain."""
    found = _shaped(normals, shape[1])
    for gene in range(len(mean)):
        own = _own_step(gene, step, shape[0], grain)
        for row in range(len(found)):
            found[row, gene] = mean[gene] + own * found[row, gene]
    return found


@kernel
def update(
    normals: np.ndarray,
    order: np.ndarray,
    mean: np.ndarray,
    step: float,
    paths: np.ndarray,
    shape: np.ndarray,
    grain: np.ndarray,
    most: float,
    haste: float,
    unbiased: float,
) -> float:
    """Moves the mean, the paths and the shape, given the samples' `order`, best first.

    Gives the new step, which is 0 once there is nothing left to resolve.
    """
    (count, genes), width = normals.shape, shape.shape[2]
    covariance, factor = shape[0], shape[1]
    weights = np.empty(count)
    good = good_squares = bad = bad_squares = 0.0
    for rank in range(count):
        weight = weights[order[rank]] = math.log((count + 1) / 2 / (rank + 1))
        good, good_squares = good + max(weight, 0), good_squares + max(weight, 0) ** 2
        bad, bad_squares = bad - min(weight, 0), bad_squares + min(weight, 0) ** 2
    # In Hansen's symbols: mu_eff, c_sigma, c_c, c_1, c_mu, and the sum of the negative weights.
    row_weight = good**2 / good_squares
    for_step = (row_weight + 2) / (genes + row_weight + 3)
    for_path = (4 + row_weight / genes) / (genes + 4 + 2 * row_weight / genes)
    one = 2 / ((genes + 1.3) * (width + 1.3) / haste + row_weight)
    many = 2 * (row_weight - 1.75 + 1 / row_weight)
    many = min(1 - one, many / ((genes + 2) * (width + 2) / haste + row_weight))
    uncancelled = 1 - unbiased * (row_weight - 1) / (count - 1)  # of the mean's variance
    against = min(
        1 + one / many,
        1 + 2 * bad**2 / bad_squares / (row_weight + 2),
        (1 - one - many) / (width * many),
    )

    steps, length, farthest = _shaped(normals, factor), 0.0, 0.0
    for gene in range(genes):
        moved = drawn = 0.0
        for row in range(count):
            moved += max(weights[row], 0) / good * steps[row, gene]
            drawn += max(weights[row], 0) / good * normals[row, gene]
        mean[gene] += _own_step(gene, step, covariance, grain) * moved
        paths[0, gene] += math.sqrt(for_step * (2 - for_step) * row_weight / uncancelled) * drawn
        paths[1, gene] += math.sqrt(for_path * (2 - for_path) * row_weight) * moved
        length, farthest = length + paths[0, gene] ** 2, max(farthest, abs(mean[gene]))
    for row in range(count):
        squares = 0.0
        for gene in range(genes):
            squares += normals[row, gene] ** 2
        weights[row] *= many * (1 / good if weights[row] > 0 else against / bad * genes / squares)

    kept, widest = 1 - one - many * (1 - against), 0.0
    for gene in range(genes):
        start = gene - gene % width
        for column in range(gene - start + 1):
            peer = start + column
            total = kept * covariance[gene, column] + one * paths[1, gene] * paths[1, peer]
            for row in range(count):
                total += weights[row] * steps[row, gene] * steps[row, peer]
            covariance[gene, column] = total
            for earlier in range(column):
                total -= factor[gene, earlier] * factor[peer, earlier]
            if peer == gene and not 0 < total < math.inf:
                shape[:] = 0  # a later descent may begin from it, so it becomes round again
                for own in range(genes):
                    shape[:, own, own % width] = 1
                return 0.0
            factor[gene, column] = (
                math.sqrt(total) if peer == gene else total / factor[peer, column]
            )
        widest = max(widest, covariance[gene, gene - start])
    for gene in range(genes):
        paths[0, gene] *= 1 - for_step
        paths[1, gene] *= 1 - for_path

    damping = 1 + 2 * max(0, math.sqrt((row_weight - 1) / (genes + 1)) - 1) + for_step
    expected = math.sqrt(genes) * (1 - 1 / (4 * genes) + 1 / (21 * genes**2))
    step *= math.exp(min(1, for_step / damping * (math.sqrt(length) / expected - 1)))
    reach = step * math.sqrt(widest)
    return step * min(1, most / reach) if reach > 1e-15 * min(farthest, 1) + 1e-150 else 0.0
