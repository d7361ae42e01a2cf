"""Rows as bitsets, sums by bin, and the rates of a histogram of scores."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from evoroc.runtime.compiled import count_of, kernel

WORD = 64


def _population_count(_: Any, word: Any) -> Any:
    return types.uint64(types.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


count_ones: Any = intrinsic(_population_count)


@kernel
def pack(codes: np.ndarray, first: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Bitset first[c] + b holds the rows whose bin of column c is b or higher.

    Bit i stands for rows[i], or for none where that is -1.
    """
    bitsets = np.zeros((first[-1], len(rows) // WORD), np.uint64)
    for column in range(len(codes)):
        for place in range(len(rows)):
            if rows[place] >= 0:
                own = first[column] + codes[column, rows[place]]
                bitsets[own, place // WORD] |= np.uint64(1) << np.uint64(place % WORD)
        for own in range(first[column + 1] - 1, first[column], -1):
            for word in range(bitsets.shape[1]):
                bitsets[own - 1, word] |= bitsets[own, word]
    return bitsets


@kernel
def read_rates(
    counts: np.ndarray, one: int, ca: float, budget_share: float, budget_a_catch: float
) -> np.ndarray:
    """(cards, 2): CA at the budget's share and CR at `ca`, across ties.

    `counts` is (cards, 2, totals): the rows at each total, and their labels' sum, where a positive
    is worth `one`. CA counts its last line, so a third may hold the positives' value. A caught
    positive counts as `budget_a_catch` budgeted rows: 1 for a contact share, and for a precision
    minus the alarms that it allows.
    """
    rates = np.ones((len(counts), 2))
    for card in range(len(counts)):
        positives = negatives = value = 0.0
        for total in range(counts.shape[2]):
            positives += counts[card, 1, total] / one
            value += counts[card, -1, total] / one
            negatives += counts[card, 0, total] - counts[card, 1, total] / one
        needed = ca * value * (1 - 1e-12)
        allowed = budget_share * (negatives + budget_a_catch * positives) * (1 + 1e-12)
        caught = alarms = won = 0.0
        for total in range(counts.shape[2] - 1, -1, -1):
            hits, prize = counts[card, 1, total] / one, counts[card, -1, total] / one
            misses = counts[card, 0, total] - hits
            budgeted, more = alarms + budget_a_catch * caught, misses + budget_a_catch * hits
            if budgeted <= allowed < budgeted + more:
                rates[card, 0] = (won + prize * (allowed - budgeted) / more) / value
            elif budgeted + more <= allowed:  # a precision can come back
                rates[card, 0] = 1
            if won < needed <= won + prize:
                rates[card, 1] = 1 - (alarms + misses * (needed - won) / prize) / negatives
            caught, alarms, won = caught + hits, alarms + misses, won + prize
    return rates


@kernel
def sums_by_bin(
    codes: np.ndarray,
    first: np.ndarray,
    pattern_of: np.ndarray,
    terms: np.ndarray,
    counts: np.ndarray | None,
) -> np.ndarray:
    """Row first[c] + b: the sum of terms[pattern_of[r]] over the rows r with codes[c, r] = b."""
    width = terms.shape[1]
    sums = np.zeros((first[-1], width))
    for column in range(len(codes)):
        for row in range(len(pattern_of)):
            place, pattern = np.uintp(first[column] + codes[column, row]), np.uintp(pattern_of[row])
            for term in range(width):
                sums[place, term] += terms[pattern, term] * count_of(counts, row)
    return sums
