"""Choosing the length of a card or a rule set, on rows that its search did not see."""

import math

import numpy as np

TIE = 0.002  # a shorter model ties if, less a standard error, it is behind by no more than this
LOST_CUT_OFF = 0.03  # of the target's budget
SURELY = 3.0  # standard errors


def model_to_keep(
    rates: np.ndarray, areas: np.ndarray, allowed: np.ndarray | bool = True
) -> tuple[int, int]:
    """From (folds, 2, lengths): whether to keep the unsearched model, and how much shorter.

    One fold's rate is too noisy to choose by alone. The search's model is cut short as far as it
    ties, both at the target and over the whole curve; the unsearched one must be surely better.
    `allowed` is (2, lengths), and bars those that would lose a floor.
    """

    def lead(figures: np.ndarray, over: np.ndarray, errors: float) -> np.ndarray:
        gains = figures - over
        return np.asarray(gains.mean(0) + errors * gains.std(0, ddof=1) / math.sqrt(len(gains)))

    allowed = np.broadcast_to(allowed, rates.shape[1:])
    ties = allowed[0].copy()
    for figures in (rates[:, 0], areas[:, 0]):
        ties &= lead(figures, figures[:, :1], -1) >= -TIE
    dropped = int(np.flatnonzero(ties)[-1])
    is_better = lead(rates[:, 1, dropped], rates[:, 0, dropped], -SURELY) > 0
    return int(is_better and allowed[1, dropped]), dropped
