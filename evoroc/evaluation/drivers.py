"""Which columns move the score most, and which way."""

import math
from collections.abc import Collection

import numpy as np

from evoroc.evaluation.structure import Driver
from evoroc.models.base import Fitted
from evoroc.tables.table import Table
from evoroc.tables.written import written

DRIVER_ROWS = 2_500
BANDS = 10


def drivers(model: Fitted, table: Table, dates: Collection[str] = ()) -> list[Driver]:
    """Columns by the spread of their part of the score, strongest first."""
    sample = table.take(np.arange(0, len(table), math.ceil(len(table) / DRIVER_ROWS)))
    parts = model.basis.contributions(sample, model.weights)
    spreads = {column: float(own.std()) for column, own in parts.items()}
    return [
        {
            "column": column,
            "share": spreads[column] / (sum(spreads.values()) or 1),
            "raised_by": _raised_by(sample, column, parts[column], column in dates),
        }
        for column in sorted(spreads, key=lambda column: -spreads[column])
    ]


def _raised_by(table: Table, column: str, parts: np.ndarray, is_date: bool) -> str:
    if not np.ptp(parts):
        return "nothing: it has no effect"
    if not isinstance(table.values[column], np.ndarray):
        cells = table.categories(column)
        counts = np.bincount(cells.codes + 1)
        means = np.bincount(cells.codes + 1, parts) / np.maximum(counts, 1)
        common = np.flatnonzero(counts >= min(10, counts.max()))
        best = common[means[common].argmax()]
        return f"'{cells.names[best - 1]}'" if best else "a missing value"
    numbers = table.numbers(column)
    known = ~np.isnan(numbers)
    if not known.all() and (not known.any() or parts[known].std() < parts.std() / 2):
        raises = parts[~known].mean() > parts.mean()
        return "a missing value" if raises else "a value that is filled in"
    ranks = np.sort(numbers[known]).searchsorted(numbers[known])
    agreement = (
        np.corrcoef(ranks, parts[known])[0, 1] if ranks.any() and np.ptp(parts[known]) else 0
    )
    if abs(agreement) < 0.3:
        return _peak(numbers[known], parts[known], is_date)
    if np.isin(numbers[known], (0, 1)).all():
        return "yes (1)" if agreement > 0 else "no (0)"
    if is_date:
        return "later dates" if agreement > 0 else "earlier dates"
    return "higher values" if agreement > 0 else "lower values"


def _peak(numbers: np.ndarray, parts: np.ndarray, is_date: bool) -> str:
    """Where a curve that does not go one way is highest."""
    bands = np.array_split(np.argsort(numbers, kind="stable"), min(BANDS, len(numbers)))
    heights = np.array([parts[band].mean() for band in bands])
    high, top = heights > heights.mean() + np.ptp(heights) / 10, int(heights.argmax())
    ends = ("early", "late", "dates") if is_date else ("low", "high", "values")
    if top in (0, len(bands) - 1):
        which = f"both {ends[0]} and {ends[1]}" if high[0] and high[-1] else f"very {ends[top > 0]}"
        return f"{which} {ends[2]}"
    middle = float(numbers[bands[top][len(bands[top]) // 2]])
    return f"{ends[2]} near {written(middle // 1 if is_date else float(f'{middle:.3g}'), is_date)}"
