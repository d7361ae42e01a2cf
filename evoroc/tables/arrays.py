"""Checks at the door for arrays that users hand to the toolkit."""

from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.settings import Roles
from evoroc.tables.labels import given_outcomes
from evoroc.tables.weights import refuse_bad_weights, refuse_weightless_class, weight_array
from evoroc.wording import places


def checked_numbers(
    name: str,
    values: Any,
    *,
    dimensions: int,
    one_row: bool = False,
    largest: float | None = float(np.finfo(float).max),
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
        raise InputError(
            f"{name} has NaN, infinite or enormous values in {_rows(~fine)}. Replace them."
        )
    return array


def checked_outcomes(y: Any, rows: int, positive: Any = None) -> np.ndarray:
    """Which rows are positive, by the rule that `fit` uses."""
    is_mask = isinstance(y, np.ndarray) and y.dtype == bool and y.shape == (rows,)
    if is_mask and positive is None and 0 < y.sum() < rows:
        return y
    values = given_outcomes(y, rows, Roles(positive=positive), None).values
    if (values < 0).any():
        raise InputError(f"y is missing in {_rows(values < 0)}. Remove those rows.")
    return np.asarray(values == 1)


def checked_weight(name: str, weight: Any, positive: np.ndarray) -> np.ndarray | None:
    """One for each row, 0 or more, and above 0 somewhere in each class."""
    if weight is None:
        return None
    weight = weight_array(name, weight, len(positive))
    refuse_bad_weights(name, weight, _rows)
    refuse_weightless_class(name, weight, positive)
    return weight


def _rows(mask: np.ndarray) -> str:
    return f"{places('row', np.flatnonzero(mask).tolist())} (counted from 0)"
