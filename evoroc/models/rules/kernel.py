"""Counting the rows that rule sets flag, and those that each further condition would keep."""

import numpy as np

from evoroc.models.questions.kernel import count_ones
from evoroc.runtime.compiled import frugal_kernel, inlined, kernel

SPAN = 256  # words at a time, which stay in the nearest cache
LONGEST_LIST = 8  # of categories in a condition that the greedy search tries


@inlined
def _two_bitsets(
    bitsets: np.ndarray,
    first: np.ndarray,
    condition: np.ndarray,
    start: int,
    none: np.ndarray,
    spare: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Whose exclusive or holds the rows that meet a condition. All rows meet an empty one.

    Each bitset holds a bin and all higher ones, so a set of bins flips at each of its borders.
    """
    column, bins, end = condition[0], condition[1], start + len(none)
    borders = (bins ^ bins << 1) & ~(-1 << first[column + 1] - first[column]) if bins else 1
    one, other, found = none, none, 0
    while borders:
        if found >= 2:
            for word in range(len(none)):
                spare[word] = one[word] ^ other[word]
            one = spare
        lowest = np.int64(count_ones(np.uint64(~borders & borders - 1)))
        one, other = (one if found >= 2 else other), bitsets[first[column] + lowest][start:end]
        borders, found = borders & borders - 1, found + 1
    return one, other


@frugal_kernel
def count_flagged(
    bitsets: np.ndarray,
    first: np.ndarray,
    worth: np.ndarray,
    sets: np.ndarray,
    zeros: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add to sums[s, k] the rows that set s flags, each times worth[k] of its word, a uint32.

    `sets` is (sets, rules, 3, 2), and `zeros` is (5, SPAN) words to work in.
    """
    for start in range(0, bitsets.shape[1], SPAN):
        words = min(SPAN, bitsets.shape[1] - start)
        none, flagged = zeros[0][:words], zeros[1][:words]
        one_worth, other_worth = worth[0][start : start + words], worth[1][start : start + words]
        for own in range(len(sets)):
            for place in range(sets.shape[1]):
                rule = sets[own, place]
                if rule[0, 1] == 0:
                    continue
                a, b = _two_bitsets(bitsets, first, rule[0], start, none, zeros[2])
                c, d = _two_bitsets(bitsets, first, rule[1], start, none, zeros[3])
                e, f = _two_bitsets(bitsets, first, rule[2], start, none, zeros[4])
                for w in range(words):
                    flagged[w] |= (a[w] ^ b[w]) & (c[w] ^ d[w]) & (e[w] ^ f[w])
            one = other = np.uint64(0)
            for w in range(words):
                rows, flagged[w] = count_ones(flagged[w]), 0
                one += rows * np.uint64(one_worth[w])
                other += rows * np.uint64(other_worth[w])
            sums[own, 0] += one
            sums[own, 1] += other


@kernel
def histogram(places: np.ndarray, rows: np.ndarray, terms: np.ndarray, bins: int) -> np.ndarray:
    """(bins, 2): the sums of these rows' two terms. places[r] lists row r's bin of each column."""
    sums = np.zeros((bins, 2))
    for row in rows:
        one, other = terms[row, 0], terms[row, 1]
        for place in places[row]:
            sums[place, 0] += one
            sums[place, 1] += other
    return sums


@kernel
def every_condition(
    sums: np.ndarray,
    first: np.ndarray,
    unordered: np.ndarray,
    closed: np.ndarray,
    directions: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Those that may be asked, as (column, bins), and the sums of the rows that meet each.

    `sums` holds each bin's rows and positives. Categories join in order of their precision.
    """
    conditions, kept = np.empty((4 * first[-1], 2), np.int64), np.empty((4 * first[-1], 2))
    found = 0
    for column in range(len(unordered)):
        own, size = sums[first[column] : first[column + 1]], first[column + 1] - first[column]
        for with_gaps in range(1 if unordered[column] or closed[column] else 2):
            for upward in range(1 if unordered[column] else 2):
                bins, rows, positives = with_gaps, with_gaps * own[0, 0], with_gaps * own[0, 1]
                steps = size - 2
                if unordered[column]:
                    steps = min(LONGEST_LIST, size - 1 - closed[column])
                elif directions[column] == (-1 if upward else 1):
                    steps = 0
                for step in range(-(with_gaps & upward), steps):  # step -1 is "is missing"
                    if step >= 0:
                        joining = size - 1 - step if upward else 1 + step
                        if unordered[column]:
                            joining, highest = 0, -1.0
                            for other in range(1, size):
                                if (
                                    not bins >> other & 1
                                    and own[other, 1] > highest * own[other, 0]
                                ):
                                    joining, highest = other, own[other, 1] / own[other, 0]
                            if joining == 0:
                                break
                        bins |= 1 << joining
                        rows, positives = rows + own[joining, 0], positives + own[joining, 1]
                    if rows > 0:
                        conditions[found, 0], conditions[found, 1] = column, bins
                        kept[found, 0], kept[found, 1] = rows, positives
                        found += 1
    return conditions[:found], kept[:found]
