"""Counting a card's totals on bitsets: 64 rows a word."""

import numpy as np

from evoroc.models.questions.kernel import WORD, count_ones
from evoroc.runtime.compiled import kernel

ALL = np.uint64(2**WORD - 1)
SPAN = 128  # words at a time, so that the sets of all totals stay in the nearest cache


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
                    place = np.int64(count_ones(np.uint64(~edges & edges - 1)))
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
                    ones = count_ones(members[word])
                    rows += (
                        ones
                        if row_weights is None
                        else ones * np.uint64(row_weights[np.uintp(start + word)])
                    )
                    summed += ones * np.uint64(span_labels[word])
                counts[card, 0, total] += rows
                counts[card, 1, total] += summed
    return counts
