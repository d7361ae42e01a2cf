"""Passes over the rows: sums for each pair of cuts, and histograms of candidates' totals."""

import numpy as np

from evoroc.runtime.compiled import kernel

SPAN = 4096  # rows at a time, so that they stay in the nearest caches


@kernel
def sums_above(ranks: np.ndarray, first: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """Entry (j, k): the sum of `amounts` over the rows that are above both cut j and cut k.

    A row is above cut first[c] + b if ranks[c, row] ≥ b.
    """
    sums = np.zeros((first[-1], first[-1]))
    for one in range(len(ranks)):
        for other in range(one + 1):
            height, width = first[one + 1] - first[one], first[other + 1] - first[other]
            cells, down, across = np.zeros((height + 1, width)), ranks[one], ranks[other]
            for row in range(len(amounts)):
                cells[down[row], across[row]] += amounts[row]
            for j in range(height - 1, -1, -1):
                running = 0.0
                for k in range(width - 1, -1, -1):
                    running += cells[j, k]
                    cells[j, k] = running + cells[j + 1, k]
                    sums[first[one] + j, first[other] + k] = cells[j, k]
                    sums[first[other] + k, first[one] + j] = cells[j, k]
    return sums


@kernel
def count_cells(
    ranks: np.ndarray,
    columns: np.ndarray,
    levels: np.ndarray,
    jumps: np.ndarray,
    starts: np.ndarray,
    cell_of: np.ndarray,
    shifts: np.ndarray | None,
    amounts: np.ndarray,
    cells: int,
) -> np.ndarray:
    """(cards, cells): the sum of the rows' `amounts` in each cell. A complex one holds two sums.

    A row's total is starts[card], plus jumps[card, k] wherever its rank in columns[card, k] is at
    least levels[card, k]. Its cell is the nearest entry of `cell_of`, plus its entry in `shifts`.
    """
    counts, totals = np.zeros((len(jumps), cells), amounts.dtype), np.empty(SPAN, np.int32)
    last = np.int32(len(cell_of) - 1)
    for begin in range(0, len(amounts), SPAN):
        own = amounts[begin : begin + SPAN]
        for card in range(len(jumps)):
            for row in range(len(own)):
                totals[row] = starts[card]
            for cut in range(jumps.shape[1]):
                jump = jumps[card, cut]
                if jump:
                    column, level = (
                        ranks[columns[card, cut], begin : begin + SPAN],
                        levels[card, cut],
                    )
                    for row in range(len(own)):
                        totals[row] += jump if column[row] >= level else np.int32(0)
            for row in range(len(own)):
                totals[row] = min(max(totals[row], np.int32(0)), last)
            sums = counts[card]
            for row in range(len(own)):
                cell = cell_of[np.uint32(totals[row])]
                sums[
                    np.uintp(cell if shifts is None else cell + shifts[np.uintp(begin + row)])
                ] += own[row]
    return counts
