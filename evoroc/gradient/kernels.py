"""Each loss's work on the rows, in one compiled call.

As NumPy expressions they take dozens of short steps, and threads then spend their time handing
the GIL to and fro. Scores have their positives first. Sums are in float64. `counts` are the
rows' weights, with a mean of 1, or None.

A first run waits for these to compile. So they make no arrays, and do without `min` and `max`,
which Numba compiles as functions of their own.
"""

import math

import numpy as np

from evoroc.runtime.compiled import count_of, frugal_summing_kernel, summing_callee

_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(11, -1, -1))
_ATANH_SERIES = tuple(1 / power for power in range(23, 0, -2))


@summing_callee
def _decay(value: float) -> float:
    """exp(-|value|), and no less than exp(-40). By a series, since a call would not vectorise."""
    small, result = -(40.0 if abs(value) > 40 else abs(value)) / 128, 0.0
    for coefficient in _EXP_SERIES:
        result = result * small + coefficient
    for _ in range(7):
        result *= result
    return result


@summing_callee
def _sigmoid(value: float) -> float:
    decay = _decay(value)
    return (1.0 if value >= 0 else decay) / (1 + decay)


@summing_callee
def _softplus(value: float) -> float:
    """log(1 + exp(value)), through log(1 + x) = 2 atanh(x / (2 + x))."""
    decay, series = _decay(value), 0.0
    ratio = decay / (2 + decay)
    for coefficient in _ATANH_SERIES:
        series = series * (ratio * ratio) + coefficient
    return (0.0 if value < 0 else value) + 2 * ratio * series


def steepness(scores: np.ndarray) -> np.ndarray:
    """The sigmoid's slope at each score."""
    _steepness(scores, slopes := np.empty_like(scores))
    return slopes


@frugal_summing_kernel
def _steepness(scores: np.ndarray, slopes: np.ndarray) -> None:
    for row in range(len(scores)):
        chance = _sigmoid(np.float64(scores[row]))
        slopes[row] = chance * (1 - chance)


def log_loss(
    scores: np.ndarray, positives: int, counts: np.ndarray | None
) -> tuple[float, np.ndarray]:
    """The mean, and its slope in each score."""
    return _log_loss(scores, positives, counts, slopes := np.empty_like(scores)), slopes


@frugal_summing_kernel
def _log_loss(
    scores: np.ndarray, positives: int, counts: np.ndarray | None, slopes: np.ndarray
) -> float:
    total, share = 0.0, 1 / len(scores)
    for row in range(len(scores)):
        score, label = np.float64(scores[row]), 1.0 if row < positives else 0.0
        total += count_of(counts, row) * (_softplus(score) - label * score)
        slopes[row] = share * count_of(counts, row) * (_sigmoid(score) - label)
    return share * total


def squared_error(
    scores: np.ndarray, positives: int, shares: np.ndarray
) -> tuple[float, np.ndarray]:
    """The sum of shares * (sigmoid(score) - label)^2, and its slope in each score."""
    return _squared_error(scores, positives, shares, slopes := np.empty_like(scores)), slopes


@frugal_summing_kernel
def _squared_error(
    scores: np.ndarray, positives: int, shares: np.ndarray, slopes: np.ndarray
) -> float:
    total = 0.0
    for row in range(len(scores)):
        chance = _sigmoid(np.float64(scores[row]))
        error = chance - (1.0 if row < positives else 0.0)
        total += shares[row] * error * error
        slopes[row] = _tidy(2 * shares[row] * error * chance * (1 - chance))
    return total


@summing_callee
def _tidy(slope: float) -> float:
    """0 in place of what float32 would hold as a subnormal, on which some processors crawl."""
    return slope if abs(slope) > 1e-30 else 0.0


@frugal_summing_kernel
def smooth_share(
    scores: np.ndarray, beta: float, t: float, slopes: np.ndarray, counts: np.ndarray | None
) -> tuple[float, float]:
    """The mean of sigmoid(beta * (sigmoid(score) - t)), and its slope in t; fills in `slopes`."""
    total, in_t, share = 0.0, 0.0, 1 / len(scores)
    for row in range(len(scores)):
        chance = _sigmoid(np.float64(scores[row]))
        flag = _sigmoid(beta * (chance - t))
        steep = share * beta * flag * (1 - flag) * count_of(counts, row)
        total += flag * count_of(counts, row)
        in_t -= steep
        slopes[row] = _tidy(steep * chance * (1 - chance))
    return share * total, in_t


def add_soft_count(
    scores: np.ndarray,
    setters: tuple[int, int],
    wanted: float,
    t: float,
    counted: tuple[int, int],
    factor: float,
    width: float,
    slopes: np.ndarray,
    counts: np.ndarray | None,
) -> float:
    """factor * the soft count of a range of rows, at the t that `wanted` of another exceed.

    `t` comes as a first guess. Adds the slope in each score to `slopes`, t's own move included.
    """
    precision = 1e-3 if scores.itemsize == 4 else 1e-8
    ranges, pulls = np.array([setters, counted], np.uintp), np.empty((2, len(scores)), scores.dtype)
    settings = wanted, factor, width, precision
    return _add_soft_count(scores, ranges, float(t), *map(float, settings), slopes, counts, pulls)


@frugal_summing_kernel
def _add_soft_count(
    scores: np.ndarray,
    ranges: np.ndarray,
    t: float,
    wanted: float,
    factor: float,
    width: float,
    precision: float,
    slopes: np.ndarray,
    counts: np.ndarray | None,
    pulls: np.ndarray,
) -> float:
    """Side 0 is the setters, and side 1 the counted rows. One loop serves both."""
    side, scale, count, pull, push = 0, 1 / width, 0.0, 0.0, 0.0
    for done in range(1, 52):
        count = push = 1e-30
        for row in range(ranges[side, 0], ranges[side, 1]):
            flag = _sigmoid((scores[row] - t) * scale)
            counted = flag * count_of(counts, row)
            count += counted
            push += counted * (1 - flag)
            pulls[side, row] = counted * (1 - flag)
        if side:
            break
        # Newton's step for the log of the count, which is nearly linear in the tail.
        step, pull = math.log(count / wanted) * count / push, push
        t += width * (2.0 if step > 2 else -2.0 if step < -2 else step)
        if abs(step) < precision or done == 50:
            side = 1
    for side in range(1, -1, -1):
        times = factor / width if side else -factor / width * push / pull
        for row in range(ranges[side, 0], ranges[side, 1]):
            slopes[row] += times * pulls[side, row]
    return factor * count


@frugal_summing_kernel
def mean_and_spread(scores: np.ndarray) -> tuple[float, float]:
    mean = squares = 0.0
    for row in range(len(scores)):
        mean += scores[row]
    mean /= len(scores)
    for row in range(len(scores)):
        squares += (scores[row] - mean) ** 2
    return mean, math.sqrt(squares / len(scores))


@frugal_summing_kernel
def ignore_scale(scores: np.ndarray, mean: float, spread: float, slopes: np.ndarray) -> None:
    """Correct `slopes` for a loss whose width follows the scores' spread."""
    along = 0.0
    for row in range(len(scores)):
        along += slopes[row] * (scores[row] - mean)
    along /= len(scores) * spread**2
    for row in range(len(scores)):
        slopes[row] -= along * (scores[row] - mean)
