"""Counting the rows that rule sets flag, and those that each further condition would keep."""

import numpy as np

from evoroc.models.questions.kernel import count_ones
from evoroc.runtime.compiled import kernel

SPAN = 256  # words at a time, which stay in the nearest cache
LONGEST_LIST = 8  # of categories in a condition that the greedy search tries


@kernel
def count_flagged(
    bitsets: np.ndarray, first: np.ndarray, sets: np.ndarray, among: np.ndarray, worth: np.ndarray
) -> np.ndarray:
    """(sets, sums): for each sum s, the flagged rows of bitset among[s], each times its word's
    worth[s], a uint32. `sets` is (sets, rules, conditions, 2), with a rule's empty places last.
    """
    sums = np.zeros((len(sets), len(among)), np.uint64)
    flagged, fires = np.empty(SPAN, np.uint64), np.empty(SPAN, np.uint64)
    holds = np.empty(SPAN, np.uint64)
    for start in range(0, bitsets.shape[1], SPAN):
        end = min(start + SPAN, bitsets.shape[1])
        words = end - start
        for own in range(len(sets)):
            flagged[:] = 0
            for rule in range(sets.shape[1]):
                if sets[own, rule, 0, 1] == 0:
                    continue
                fires[:] = ~np.uint64(0)
                for place in range(sets.shape[2]):
                    column, bins = sets[own, rule, place, 0], sets[own, rule, place, 1]
                    if bins == 0:
                        break
                    # Each bitset holds a bin and all higher ones, so a set flips at its borders.
                    borders = (bins ^ bins << 1) & ~(-1 << first[column + 1] - first[column])
                    holds[:] = 0
                    while borders:
                        lowest = np.int64(count_ones(np.uint64(~borders & borders - 1)))
                        bitset = bitsets[first[column] + lowest, start:end]
                        if borders := borders & borders - 1:
                            for word in range(words):
                                holds[word] ^= bitset[word]
                        else:
                            for word in range(words):
                                fires[word] &= holds[word] ^ bitset[word]
                for word in range(words):
                    flagged[word] |= fires[word]
            for which in range(len(among)):
                members, each = bitsets[among[which], start:end], worth[which, start:end]
                total = np.uint64(0)
                for word in range(words):
                    total += count_ones(flagged[word] & members[word]) * np.uint64(each[word])
                sums[own, which] += total
    return sums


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
