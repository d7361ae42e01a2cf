"""Straight lines between knots, as a CASE: a column's spline, and the calibration."""

import itertools
import math
from collections.abc import Sequence

from evoroc.sql.generic import NEGLIGIBLE, Dialect
from evoroc.sql.layout import case

NEAR = 1e-30  # a value this share of the way from a knot counts as at the knot


def curve(
    dialect: Dialect,
    x: str,
    knots: Sequence[float],
    values: Sequence[float],
    first: Sequence[tuple[str, float]] = (),
) -> str:
    """Flat beyond the knots. `first` has conditions that come before the curve, with values."""
    number, real = dialect.number, dialect.real
    below = [(knots[0], real(values[0]))]
    for (low, start), (high, end) in itertools.pairwise(zip(knots, values, strict=True)):
        line, rise = real(start), end - start
        if low < high and abs(rise) > NEGLIGIBLE:
            if dialect.raises_out_of_range and (near := low + NEAR * (high - low)) > low:
                below.append((near, line))  # the division could underflow
            beyond = f"({x} {_signed(-low)} {number(abs(low))})" if low else x
            line += f" {_signed(rise)} {beyond} / {number(high - low)} * {real(abs(rise))}"
        below.append((high, line))
    last = real(values[-1])
    changes = itertools.pairwise([*below, (math.inf, last)])
    branches = [(condition, real(value)) for condition, value in first]
    branches += [(f"{x} < {number(end)}", own) for (end, own), (_, next) in changes if own != next]
    return case(branches, last)


def _signed(number: float) -> str:
    return "-" if number < 0 else "+"
