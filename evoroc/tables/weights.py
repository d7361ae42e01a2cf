"""Row weights, from a column or an array, checked at the door."""

from collections.abc import Callable
from typing import Any

import numpy as np

from evoroc.errors import InputError

# Their squares, times those of values, stay well within a float.
LIGHTEST, HEAVIEST = 1e-50, 1e50


def weight_array(name: str, weight: Any, rows: int) -> np.ndarray:
    try:
        array = np.array(weight, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold only numbers, one a row: {error}") from None
    if array.shape != (rows,):
        raise InputError(
            f"{name} must have one number for each of the {rows:,} rows, not the shape "
            f"{array.shape}."
        )
    return array


def refuse_bad_weights(name: str, weight: np.ndarray, cite: Callable[[np.ndarray], str]) -> None:
    """`cite` names the rows of a mask, as the user counts them."""
    faults = {
        "negative": weight < 0,
        "missing, infinite or no number": ~np.isfinite(weight),
        f"outside {LIGHTEST:g} to {HEAVIEST:g}": (weight > HEAVIEST)
        | (weight > 0) & (weight < LIGHTEST),
    }
    for fault, mask in faults.items():
        if mask.any():
            raise InputError(
                f"{name} is {fault} on {cite(mask)}. "
                "Give each row a weight of 0 or more, or remove those rows."
            )


def refuse_weightless_class(name: str, weight: np.ndarray, positive: np.ndarray) -> None:
    for kind, members in (("positive", positive), ("negative", ~positive)):
        if not weight[members].any():
            raise InputError(
                f"{name} is zero for every {kind} row, which leaves only one class. Give some "
                "rows of each class a weight above zero."
            )
