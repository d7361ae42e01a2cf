"""Each loss's work on the rows, in one compiled call.

As NumPy expressions they take dozens of short steps, and threads then spend their time handing
the GIL to and fro. Scores have their positives first. Sums are in float64. `counts` are the
rows' weights, with a mean of 1, or None.
"""

import math
from typing import Any

import numpy as np

from evoroc.runtime.compiled import count_of, inlined, summing_callee, summing_kernel

_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(11, -1, -1))
_ATANH_SERIES = tuple(1 / power for power in range(23, 0, -2))


@summing_callee
def _decay(value: float) -> float:
    """exp(-|value|), and no less than exp(-40). By a series, since a call would not vectorise."""
    small, result = -min(abs(value), 40.0) / 128, 0.0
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
    return max(value, 0.0) + 2 * ratio * series


@summing_kernel
def steepness(scores: np.ndarray) -> np.ndarray:
    """The sigmoid's slope at each score."""
    slopes = np.empty_like(scores)
    for row in range(len(scores)):
        chance = _sigmoid(np.float64(scores[row]))
        slopes[row] = chance * (1 - chance)
    return slopes


@summing_kernel
def log_loss(
    scores: np.ndarray, positives: int, counts: np.ndarray | None
) -> tuple[float, np.ndarray]:
    """The mean, and its slope in each score."""
    total, share, slopes = 0.0, 1 / len(scores), np.empty_like(scores)
    for row in range(len(scores)):
        score, label = np.float64(scores[row]), 1.0 if row < positives else 0.0
        total += count_of(counts, row) * (_softplus(score) - label * score)
        slopes[row] = share * count_of(counts, row) * (_sigmoid(score) - label)
    return share * total, slopes


@summing_kernel
def squared_error(
    scores: np.ndarray, positives: int, shares: np.ndarray
) -> tuple[float, np.ndarray]:
    """The sum of shares * (sigmoid(score) - label)^2, and its slope in each score."""
    total, slopes = 0.0, np.empty_like(scores)
    for row in range(len(scores)):
        chance = _sigmoid(np.float64(scores[row]))
        error = chance - (1.0 if row < positives else 0.0)
        total += shares[row] * error * error
        slopes[row] = _tidy(2 * shares[row] * error * chance * (1 - chance))
    return total, slopes


@summing_callee
def _tidy(slope: float) -> float:
    """0 in place of what float32 would hold as a subnormal, on which some processors crawl."""
    return slope if abs(slope) > 1e-30 else 0.0


@summing_kernel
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


@inlined
def _soft_count(
    scores: np.ndarray, t: float, width: float, pulls: np.ndarray, counts: Any, first: int
) -> tuple[float, float]:
    """The sum of sigmoid((score - t) / width), and that of the slopes, which go in `pulls`."""
    count, pull, scale = 1e-30, 1e-30, 1 / width
    for row in range(len(scores)):
        flag = _sigmoid((scores[row] - t) * scale)
        counted = flag * count_of(counts, first + row)
        count += counted
        pull += counted * (1 - flag)
        pulls[row] = counted * (1 - flag)
    return count, pull


@inlined
def _add(values: np.ndarray, factor: float, sums: np.ndarray) -> None:
    for row in range(len(values)):
        sums[row] += factor * values[row]


@summing_kernel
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
    setting, counting = scores[setters[0] : setters[1]], scores[counted[0] : counted[1]]
    pulls, direct = np.empty_like(setting), np.empty_like(counting)
    precision = 1e-3 if scores.itemsize == 4 else 1e-8
    for _ in range(50):
        count, pull = _soft_count(setting, t, width, pulls, counts, setters[0])
        # Newton's step for the log of the count, which is nearly linear in the tail.
        step = math.log(count / wanted) * count / pull
        t += width * min(max(step, -2.0), 2.0)
        if abs(step) < precision:
            break
    count, push = _soft_count(counting, t, width, direct, counts, counted[0])
    _add(direct, factor / width, slopes[counted[0] : counted[1]])
    _add(pulls, -factor / width * push / pull, slopes[setters[0] : setters[1]])
    return float(factor * count)


@summing_kernel
def mean_and_spread(scores: np.ndarray) -> tuple[float, float]:
    mean = squares = 0.0
    for row in range(len(scores)):
        mean += scores[row]
    mean /= len(scores)
    for row in range(len(scores)):
        squares += (scores[row] - mean) ** 2
    return mean, math.sqrt(squares / len(scores))


@summing_kernel
def ignore_scale(scores: np.ndarray, mean: float, spread: float, slopes: np.ndarray) -> None:
    """Correct `slopes` for a loss whose width follows the scores' spread."""
    along = 0.0
    for row in range(len(scores)):
        along += slopes[row] * (scores[row] - mean)
    along /= len(scores) * spread**2
    for row in range(len(scores)):
        slopes[row] -= along * (scores[row] - mean)
