"""Counting a card's totals on bitsets: 64 rows a word."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from evoroc.runtime.compiled import kernel

WORD = 64
ALL = np.uint64(2**WORD - 1)
SPAN = 128  # words at a time, so that the sets of all totals stay in the nearest cache


def _population_count(_: Any, word: Any) -> Any:
    return types.uint64(types.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


_count_ones: Any = intrinsic(_population_count)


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
def count_totals(
    bitsets: np.ndarray,
    first: np.ndarray,
    row_weights: np.ndarray | None,
    labels: np.ndarray,
    cards: np.ndarray,
    totals: int,
) -> np.ndarray:
    """(cards, 2, totals): the rows at each total above a card's lowest, and their labels' sum.

    `cards` is (cards, questions, 3). Each row of a word has that word's `labels`, a uint32,
    and counts as many times as its entry in `row_weights` says.
    A question moves the rows that answer yes from the set of each total to a higher one.
    """
    counts = np.zeros((len(cards), 2, totals), np.uint64)
    sets, yes = np.empty((totals, SPAN), np.uint64), np.empty(SPAN, np.uint64)
    reached = np.empty(totals, np.bool_)  # the sets of other totals hold nothing meaningful
    for start in range(0, bitsets.shape[1], SPAN):
        everyone, span_labels = (
            bitsets[0, start : start + SPAN],
            labels[start : start + SPAN],
        )
        words = len(everyone)
        for card in range(len(cards)):
            for word in range(words):
                sets[0, word] = everyone[word]
            reached[:] = False
            highest, reached[0] = 0, True
            for question in range(cards.shape[1]):
                column, bins = cards[card, question, 0], cards[card, question, 1]
                points = abs(cards[card, question, 2])
                if points == 0:
                    continue
                if cards[card, question, 2] < 0:
                    bins = ~bins
                # A set of bins is the exclusive or of the bitsets at which it starts or stops.
                edges = (bins ^ bins << 1) & ~(-1 << first[column + 1] - first[column])
                yes[:] = 0
                while edges:
                    place = np.int64(_count_ones(np.uint64(~edges & edges - 1)))
                    bitset = bitsets[first[column] + place, start : start + SPAN]
                    for word in range(words):
                        yes[word] ^= bitset[word]
                    edges &= edges - 1
                for total in range(highest, -1, -1):
                    if not reached[total]:
                        continue
                    staying, raised = sets[total], sets[total + points]
                    kept = ALL if reached[total + points] else np.uint64(0)
                    for word in range(words):
                        moving = staying[word] & yes[word]
                        raised[word] = raised[word] & kept | moving
                        staying[word] ^= moving
                    reached[total + points] = True
                highest += points
            for total in range(highest + 1):
                if not reached[total]:
                    continue
                members, rows, summed = sets[total], np.uint64(0), np.uint64(0)
                for word in range(words):
                    ones = _count_ones(members[word])
                    rows += (
                        ones
                        if row_weights is None
                        else ones * np.uint64(row_weights[np.uintp(start + word)])
                    )
                    summed += ones * np.uint64(span_labels[word])
                counts[card, 0, total] += rows
                counts[card, 1, total] += summed
    return counts


@kernel
def read_rates(
    counts: np.ndarray, one: int, ca: float, budget_share: float, budget_a_catch: float
) -> np.ndarray:
    """(cards, 2): CA at the budget's share and CR at `ca`, across ties.

    `counts` is that of `count_totals`, where a positive is worth `one`. CA counts its last line,
    so a third may hold the positives' value. A caught positive counts as `budget_a_catch`
    budgeted rows: 1 for a contact share, and for a precision minus the alarms that it allows.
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
