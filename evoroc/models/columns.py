"""What every kind of model asks of a column: its known numbers, or its common categories."""

from collections.abc import Sequence

import numpy as np

from evoroc.errors import InputError
from evoroc.tables.special import Codes
from evoroc.tables.table import Categories, Table
from evoroc.tables.words import MISSING_KEY, category_key

COMMON_ROWS = 10


def check_keys(keys: Sequence[str], names: Sequence[str]) -> None:
    """Cells are matched by their keys, so one in any other spelling would never score."""
    if not keys or len(keys) != len(names):
        raise ValueError("each category needs a key and a name")
    for key, name in zip(keys, names, strict=True):
        if key != (right := category_key(key) or MISSING_KEY) and key != category_key(name):
            raise ValueError(f"no cell can match the key {key!r}: write it as {right!r}")


def refuse_no_columns(usable: Sequence[object]) -> None:
    if not usable:
        raise InputError(
            "No column can be learned from: each is constant or empty in the training rows, "
            "or holds only rare values. Add columns that describe the rows."
        )


def known_numbers(table: Table, column: str) -> np.ndarray:
    """In rising order."""
    numbers = table.numbers(column)
    return np.sort(numbers[~np.isnan(numbers)])


def quantile(rising: np.ndarray, share: float) -> float:
    return float(rising[round(share * (len(rising) - 1))])


def common_categories(
    cells: Categories, most: int
) -> tuple[tuple[str, ...], tuple[str, ...], bool]:
    """Their keys and names, the commonest first, and whether any row has another."""
    keys, names = (MISSING_KEY, *cells.keys), ("(missing)", *cells.names)
    counts = np.bincount(cells.codes + 1, minlength=len(keys))
    least = 1 if isinstance(cells, Codes) else min(COMMON_ROWS, max(2, len(cells.codes) // 20))
    common = sorted(np.flatnonzero(counts >= least), key=lambda c: (-counts[c], keys[c]))[:most]
    pooled = bool(counts[common].sum() < counts.sum())
    return tuple(keys[c] for c in common), tuple(names[c] for c in common), pooled
