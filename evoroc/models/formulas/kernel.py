"""How much of a model's residuals a formula explains."""

import numpy as np

from evoroc.runtime.compiled import inlined, summing_kernel

# As in genetic/genomes/formula.py; a cached kernel would not notice a change there.
END, ADD, SUBTRACT, MULTIPLY, DIVIDE, LEAST, GREATEST = range(-1, -8, -1)
BINS = 12  # a multiple of four
EDGE_ROWS = 256  # the first rows, whose quantiles are the bins' edges
BLOCK = 1024  # rows at a time, so that a formula's steps stay in the nearest cache
FLOOR = 0.5  # added to a bin's noise, so that a few odd rows prove nothing


@summing_kernel
def chi_squares(
    inputs: np.ndarray, residuals: np.ndarray, noise: np.ndarray, formulas: np.ndarray
) -> np.ndarray:
    """(formulas, 2): the sum over bins of (summed residuals)² / summed noise; the share missing.

    `inputs` is float32 (inputs, rows), in random order. A formula's values fall into BINS
    quantile bins; its missing values fall into none.
    """
    results = np.zeros((len(formulas), 2))
    stack = np.empty((formulas.shape[1] // 2 + 1, BLOCK), np.float32)
    edges, above = np.empty(BINS, np.float32), np.empty((BINS + 1, 2))
    for formula in range(len(formulas)):
        above[:] = 0
        for start in range(0, len(residuals), BLOCK):
            own, own_noise = residuals[start : start + BLOCK], noise[start : start + BLOCK]
            values = _values(formulas[formula], inputs, start, stack)
            if start == 0:
                _place_edges(values[:EDGE_ROWS], edges)
            results[formula, 1] += _missing(values) / len(residuals)
            for edge in range(0, BINS, 4):
                _add_above(values, edges[edge:], own, own_noise, above[edge:])
        for edge in range(BINS):
            effect, spread = (
                above[edge, 0] - above[edge + 1, 0],
                above[edge, 1] - above[edge + 1, 1],
            )
            results[formula, 0] += effect * effect / (spread + FLOOR)
    return results


@inlined
def _values(genes: np.ndarray, inputs: np.ndarray, start: int, stack: np.ndarray) -> np.ndarray:
    depth, rows = 0, min(BLOCK, inputs.shape[1] - start)
    for gene in genes:
        if gene >= 0:
            column, top = inputs[gene, start : start + rows], stack[depth]
            for row in range(rows):
                top[row] = column[row]
            depth += 1
        elif gene != END:
            depth -= 1
            _operate(gene, stack[depth - 1, :rows], stack[depth, :rows])
    return stack[0, :rows]


@inlined
def _operate(operation: int, left: np.ndarray, right: np.ndarray) -> None:
    """A loop for each operation, so that each is vectorised."""
    if operation in (ADD, SUBTRACT):
        sign = np.float32(1 if operation == ADD else -1)
        for row in range(len(left)):
            left[row] = _finite(left[row] + sign * right[row])
    elif operation == MULTIPLY:
        for row in range(len(left)):
            left[row] = _finite(left[row] * right[row])
    elif operation == DIVIDE:
        for row in range(len(left)):
            left[row] = _finite(left[row] / right[row])
    else:
        sign = np.float32(1 if operation == LEAST else -1)
        for row in range(len(left)):
            a, b = left[row], right[row]
            left[row] = b if (sign * b < sign * a) | (b != b) else a


@inlined
def _finite(value: np.float32) -> np.float32:
    return value if abs(value) < np.float32(np.inf) else np.float32(np.nan)


@inlined
def _place_edges(values: np.ndarray, edges: np.ndarray) -> None:
    """Edge k is the highest value with fewer than k / BINS of the known ones below it."""
    known = len(values) - _missing(values)
    edges[:] = -np.inf
    for value in values:
        below = np.float32(0)
        for other in range(len(values)):  # counting, unlike sorting, has no branch to mispredict
            below += np.float32(1) if values[other] < value else np.float32(0)
        edge = 1 + int(below) * BINS // max(1, known)
        if value == value and edge < BINS:
            edges[edge] = max(edges[edge], value)
    for edge in range(1, BINS):
        edges[edge] = max(edges[edge], edges[edge - 1])


@inlined
def _missing(values: np.ndarray) -> int:
    missing = np.float32(0)
    for row in range(len(values)):
        missing += np.float32(0) if values[row] == values[row] else np.float32(1)
    return int(missing)


@inlined
def _add_above(
    values: np.ndarray, cuts: np.ndarray, residuals: np.ndarray, noise: np.ndarray, sums: np.ndarray
) -> None:
    """The residuals and the noise above each of four cuts, whose sums share the registers."""
    a, b, c, d = cuts[0], cuts[1], cuts[2], cuts[3]
    ra = rb = rc = rd = na = nb = nc = nd = np.float32(0)
    for row in range(len(values)):
        value, r, n = values[row], residuals[row], noise[row]
        xa, xb = _beyond(value, a), _beyond(value, b)
        xc, xd = _beyond(value, c), _beyond(value, d)
        ra, rb, rc, rd = ra + xa * r, rb + xb * r, rc + xc * r, rd + xd * r
        na, nb, nc, nd = na + xa * n, nb + xb * n, nc + xc * n, nd + xd * n
    for cut, (summed, summed_noise) in enumerate(((ra, na), (rb, nb), (rc, nc), (rd, nd))):
        sums[cut, 0] += summed
        sums[cut, 1] += summed_noise


@inlined
def _beyond(value: np.float32, cut: np.float32) -> np.float32:
    return np.float32(1) if value > cut else np.float32(0)
