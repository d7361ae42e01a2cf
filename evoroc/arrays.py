"""Checks at the door for arrays that users hand to the toolkit."""

from typing import Any

import numpy as np

from evoroc.errors import InputError


def checked_numbers(
    name: str, values: Any, *, dimensions: int, one_row: bool = False, largest: float | None = float(np.finfo(float).max)
) -> np.ndarray:
    """Floats of this many dimensions, none NaN or beyond `largest` unless that is None."""
    try:
        array = np.asarray(values)
        if array.dtype != np.float32:
            array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold only numbers, in rows of one length: {error}") from None
    if one_row and array.ndim == 1:
        array = array[None]
    if array.ndim != dimensions or array.shape[-1] == 0:
        raise InputError(f"{name} must be {dimensions}-dimensional and not empty: {array.shape}.")
    if largest and array.size and not max(-float(array.min()), float(array.max())) <= largest:
        fine = (np.abs(array) <= np.float64(largest)).reshape(len(array), -1).all(axis=1)
        rows = np.flatnonzero(~fine)
        listed = ", ".join(map(str, rows[:10])) + (", ..." if len(rows) > 10 else "")
        raise InputError(
            f"{name} has NaN, infinite or enormous values in rows {listed} (counted from 0). "
            "Remove or replace them."
        )
    return array


def checked_outcomes(y: Any, rows: int) -> np.ndarray:
    """Which rows are positive, by the rule that `fit` uses."""
    positive = np.asarray(y)
    if len(positive) != rows:
        raise InputError(f"y has {len(positive)} values for {rows} rows. Give one a row.")
    return positive.astype(bool)
