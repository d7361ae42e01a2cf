"""A float32 stands for the digits that it prints, as it does in a CSV file: 0.7, not 0.69999999."""

import numpy as np

_WHOLE = 2**24  # a float32 holds every whole number below this


def is_narrow(dtype: np.dtype) -> bool:
    return dtype.kind == "f" and dtype.itemsize < 8


def as_printed(numbers: np.ndarray) -> np.ndarray:
    """float16 or float32 as float64: each the shortest decimal that gives it back."""
    if numbers.itemsize < 4:
        return numbers.astype(str).astype(np.float64)
    numbers = np.ascontiguousarray(numbers, np.float32)
    with np.errstate(invalid="ignore"):
        if not ((numbers > np.floor(numbers)) | (np.abs(numbers) > _WHOLE)).any():
            return numbers.astype(np.float64)
    import polars as pl  # it prints many times faster than NumPy

    return pl.Series(numbers).cast(pl.String).cast(pl.Float64).to_numpy()


def came_from_float32(numbers: np.ndarray) -> bool:
    """Whether one of these doubles is a float32's binary value and not its digits: 0.69999999."""
    with np.errstate(over="ignore"):
        narrow = numbers.astype(np.float32)
    narrow = narrow[narrow == numbers]
    return bool((narrow.astype(str).astype(np.float64) != narrow).any())
