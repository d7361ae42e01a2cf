"""Cuts that a person would write: 6 and 2,500, or the first of a month."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from evoroc.tables.written import SECONDS_A_DAY

TAILS = (0.002, 0.005, 0.01)  # shares of rows that the outermost cuts set apart


def number_cuts(rising: np.ndarray, most: int, tails: tuple[float, ...] = TAILS) -> np.ndarray:
    """Each cut parts the numbers above it from the rest. `rising` holds the known values."""
    return _cuts(rising, most, tails, _roundest_number)


def date_cuts(rising: np.ndarray, most: int, tails: tuple[float, ...] = TAILS) -> np.ndarray:
    """Each cut parts the dates before it from the rest. Dates are days since 1970."""
    return _cuts(rising, most, tails, _roundest_date)


def rounded_cut(low: float, high: float, is_date: bool) -> float:
    """The roundest cut that parts these two values."""
    return (_roundest_date if is_date else _roundest_number)(low, high)


def _cuts(
    rising: np.ndarray,
    most: int,
    tails: tuple[float, ...],
    roundest: Callable[[float, float], float],
) -> np.ndarray:
    """The roundest cut of each stretch of ranks. Every cut parts the rows in a way of its own."""
    distinct = rising[np.r_[True, rising[1:] != rising[:-1]][: len(rising)]]
    if len(distinct) <= most + 1:
        borders = distinct
    else:
        # A stretch of ranks gives one cut, so the borders lie half a stretch to each side of it.
        edge = 2 * tails[-1] if tails else 0.5 / (most + 1)
        middle = np.linspace(edge, 1 - edge, most + 1 - 2 * len(tails))
        shares = np.r_[tails, middle, 1 - np.array(tails[::-1])]
        ranked = rising[(shares * (len(rising) - 1)).astype(np.intp)]
        # A value that many rows share, such as 0, gets a cut on each side.
        shared = distinct.searchsorted(ranked[1:][ranked[1:] == ranked[:-1]])
        beside = distinct[np.r_[shared - 1, shared + 1].clip(0, len(distinct) - 1)]
        borders = np.unique(ranked)
        borders = np.union1d(borders, np.setdiff1d(beside, borders)[: most + 1 - len(borders)])
    return np.array(list(map(roundest, borders[:-1].tolist(), borders[1:].tolist())))


def _roundest_number(low: float, high: float) -> float:
    """In [low, high)."""
    return next((cut for cut in _round_numbers(low, high) if low <= cut < high), low)


def _round_numbers(low: float, high: float) -> Iterator[float]:
    yield 0.0
    finest = math.floor(math.log10(max(high / 2 - low / 2, 1e-300)))
    for exponent in range(min(finest + 3, 307), finest - 1, -1):
        for digit in (5, 1):
            unit = digit * 10.0**exponent
            above = math.floor(low / unit)
            if above + 1e-6 < low / unit and high / unit < above + 1 - 1e-6 and abs(above) < 1e9:
                continue  # surely neither lies between, and their texts are slow
            # Through its text, so that three tenths is 0.3.
            yield from (float(f"{digit * steps}e{exponent}") for steps in (above, above + 1))


def _roundest_date(low: float, high: float) -> float:
    """In (low, high]: the start of a year, or else of a month, a day, an hour and so on."""
    starts = map(partial(_start_of, high), "YMDhms")
    return next((start for start in starts if low < start <= high), high)


def _start_of(day: float, unit: str) -> float:
    moment = np.datetime64(round(day * SECONDS_A_DAY), "s").astype(f"datetime64[{unit}]")
    return int(moment.astype("datetime64[s]").astype(np.int64)) / SECONDS_A_DAY
