"""A Gaussian that learns the shape of its best samples: Hansen's CMA-ES, with the active update.

It works in the unit box, which is folded at its walls, so no sample is ever out of bounds.
"""

import math

import numpy as np

from evoroc.runtime.compiled import kernel

WIDE, NARROW = 0.25, 0.003  # first steps of a fresh descent, and of one from the best member
# Within this share of the range from a wall, the fold is a parabola that just touches the wall.
MARGIN = 0.05
CELLS = 10_000  # of the covariance. Past 100 genes, it has blocks along its diagonal.


class Covariance:
    """Descends again and again. A descent needs many samples before it can beat other moves, so
    it has a `claim` on that share of each batch, which shrinks whenever they beat it even so.
    """

    def __init__(self, low: np.ndarray, high: np.ndarray, claim: float, started: bool) -> None:
        """Where the user `started` the search, the first descent is from the best member."""
        self._low, self._high, self._started = low, high, started
        self._least = 4 + int(3 * math.log(len(low)))
        self.generation = self._least  # the fewest samples to learn from
        self.descents, self.claim = 0, claim  # those from anywhere are counted
        self.polished = math.inf  # the best value that a descent has ended on, or begun from
        self._begin(np.zeros(len(low)), 0.0)

    def _begin(self, mean: np.ndarray, step: float) -> None:
        genes = len(mean)
        width = min(genes, max(1, CELLS // genes))
        self.mean, self.step, self.paths = mean, step, np.zeros((2, genes))
        # Row i holds gene i's entries in its block: of the covariance, and of its Cholesky factor.
        self.shape = np.zeros((2, genes, width))
        self.shape[:, np.arange(genes), np.arange(genes) % width] = 1
        self.normals, self.values = np.empty((0, genes)), np.empty(0)
        self.best, self.stale = math.inf, 0

    def sample(
        self, out: np.ndarray, best: np.ndarray, value: float, rng: np.random.Generator
    ) -> None:
        """Fills `out`. `best` and `value` are the population's, which a new descent may polish."""
        if not self.step:
            self._descend_anew(best, value, rng)
        normals = rng.standard_normal(out.shape)
        whole = out.dtype.kind == "i"
        place(out, normals, self.mean, self.step, self.shape[1], self._low, self._high, whole)
        self.normals = np.concatenate((self.normals, normals)) if len(self.normals) else normals

    def learn(self, values: np.ndarray, record: float, violations: np.ndarray | None) -> None:
        """`values` are those of the last samples, and `record` is the population's best."""
        self.values = np.concatenate((self.values, values)) if len(self.values) else values
        if len(self.values) < self.generation:
            return
        order = self.values.argsort(kind="stable")  # with NaN last
        if violations is not None and len(violations) == len(order):
            order = np.lexsort((self.values, violations))
        self.step = update(self.normals, order, self.mean, self.step, self.paths, self.shape)
        best = self.values.item(order[0])
        spread = self.values.item(order[3 * len(order) // 4]) - best
        self.stale = 0 if best < self.best else self.stale + 1
        self.best = min(self.best, best)
        self.normals, self.values = self.normals[:0], self.values[:0]
        settled = spread <= 1e-12 * abs(best) or spread < 1e-4 * (best - record)
        if settled or self.stale > 50 + 3 * len(self.mean):
            self.step = 0.0

    def _descend_anew(self, best: np.ndarray, value: float, rng: np.random.Generator) -> None:
        """From the best member if other moves found it, else from anywhere, with more samples."""
        self.polished = min(self.polished, self.best)
        if (self.descents or self._started) and value < self.polished - 1e-9 * abs(value):
            self.polished, self.generation = value, self._least
            self.claim /= 4 if self.descents else 1
            span = self._high - self._low
            self._begin(unfolded((best - self._low) / np.where(span > 0, span, 1)), NARROW)
        else:
            self.generation = self._least << min(2 * self.descents, 2 + self.descents, 9)
            self.descents += 1
            self._begin(rng.uniform(0.25, 0.75, len(best)), WIDE)


def unfolded(unit: np.ndarray) -> np.ndarray:
    """The mean that `place` takes to this point of the unit box."""
    gap = np.minimum(unit, 1 - unit)
    gap = np.where(gap < MARGIN, 2 * np.sqrt(MARGIN * gap) - MARGIN, gap)
    return np.where(unit < 0.5, gap, 1 - gap)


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
def place(
    out: np.ndarray,
    normals: np.ndarray,
    mean: np.ndarray,
    step: float,
    factor: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    whole: bool,
) -> None:
    """mean + step · factor · normal, folded into the unit box and stretched to the bounds."""
    steps, period = _shaped(normals, factor), 2 * (1 + 2 * MARGIN)
    for row in range(len(out)):
        for gene in range(len(mean)):
            unit = mean[gene] + step * steps[row, gene]
            if not MARGIN <= unit <= 1 - MARGIN:
                folded = (unit + MARGIN) % period
                folded = min(folded, period - folded)
                gap = min(folded, period / 2 - folded)  # to the nearer fold
                gap = gap - MARGIN if gap > 2 * MARGIN else gap**2 / (4 * MARGIN)
                unit = gap if folded < period / 4 else 1 - gap
            value = low[gene] + unit * (high[gene] - low[gene])
            out[row, gene] = min(max(np.rint(value) if whole else value, low[gene]), high[gene])


@kernel
def update(
    normals: np.ndarray,
    order: np.ndarray,
    mean: np.ndarray,
    step: float,
    paths: np.ndarray,
    shape: np.ndarray,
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
    one = 2 / ((genes + 1.3) * (width + 1.3) + row_weight)
    many = min(
        1 - one, 2 * (row_weight - 1.75 + 1 / row_weight) / ((genes + 2) * (width + 2) + row_weight)
    )
    against = min(
        1 + one / many,
        1 + 2 * bad**2 / bad_squares / (row_weight + 2),
        (1 - one - many) / (width * many),
    )

    steps, length = _shaped(normals, factor), 0.0
    for gene in range(genes):
        moved = drawn = 0.0
        for row in range(count):
            moved += max(weights[row], 0) / good * steps[row, gene]
            drawn += max(weights[row], 0) / good * normals[row, gene]
        mean[gene] += step * moved
        paths[0, gene] += math.sqrt(for_step * (2 - for_step) * row_weight) * drawn
        paths[1, gene] += math.sqrt(for_path * (2 - for_path) * row_weight) * moved
        length += paths[0, gene] ** 2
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
            if peer == gene and not total > 0:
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
    return step * min(1, 0.5 / reach) if reach > 1e-15 else 0.0
