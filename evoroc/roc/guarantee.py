"""What a count of rows proves about a rate: order statistics and Beta intervals."""

import math
from bisect import bisect_left

import numpy as np
from scipy.special import betainc, betaincinv

from evoroc.errors import InputError
from evoroc.roc.sample import Sample
from evoroc.wording import percent


def certifying_rank(rows: int, rate: float, confidence: float) -> int:
    """The smallest k with Pr[Binomial(rows, rate) >= k] <= 1 - confidence, or rows + 1.

    This is the rule of Tong, Feng and Li (2018). The slack admits exact equality in floats.
    """
    risk = (1 - confidence) * (1 + 1e-12)
    ranks = range(1, rows + 1)
    return 1 + bisect_left(ranks, True, key=lambda k: betainc(k, rows - k + 1, rate) <= risk)


def certified_rank(
    rows: int, kind: str, rate: float, promise: str, confidence: float, tests: int = 1
) -> int:
    """`certifying_rank`, or a refusal that names the promise and the kind of rows it lacks."""
    if rate == 1:
        raise InputError(f"No number of rows can guarantee {promise}. Ask for less.")
    rank = certifying_rank(rows, rate, confidence if tests == 1 else 1 - (1 - confidence) / tests)
    if rank > rows:
        needed = math.ceil(math.log((1 - confidence) / tests) / math.log(rate) - 1e-9)
        raise InputError(
            f"To guarantee {promise} with {percent(confidence)} confidence takes "
            f"{needed} {kind} that training never saw, and there are {rows}. "
            "Give it more (when training, by a larger holdout), or lower the confidence."
        )
    return rank


def upper_bound(hits: np.ndarray | float, rows: float, risk: float) -> np.ndarray:
    """The Beta (Clopper-Pearson) bound that a rate exceeds with probability `risk` at most."""
    misses = rows - np.asarray(hits, dtype=float)
    return np.where(misses > 0, betaincinv(hits + 1, np.maximum(misses, 1e-9), 1 - risk), 1.0)


def share_of(sample: Sample, rows: np.ndarray, hits: np.ndarray) -> float:
    """The share of these rows' weight that `hits` marks."""
    weighted_value = rows * (1 if sample.weighted_value is None else sample.weighted_value)
    return min(1.0, float((weighted_value * hits).sum() / (weighted_value.sum() or 1)))


def share_interval(
    sample: Sample, rows: np.ndarray, hits: np.ndarray, level: float
) -> tuple[float, float]:
    """For `share_of` these rows."""
    return beta_interval(share_of(sample, rows, hits), sample.effective_units(rows, hits), level)


def beta_interval(rate: float, rows: float, level: float) -> tuple[float, float]:
    """For a rate at a fixed threshold, and for one whose threshold is an order statistic."""
    risk = (1 - level) / 2
    return (
        1 - float(upper_bound((1 - rate) * rows, rows, risk)),
        float(upper_bound(rate * rows, rows, risk)),
    )
