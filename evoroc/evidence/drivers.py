"""Which columns move the score most, and which way."""

import math

import numpy as np

from evoroc.bases.basis import Fitted
from evoroc.evidence.structure import Driver
from evoroc.tables.table import Table

DRIVER_ROWS = 2_500


def drivers(model: Fitted, table: Table) -> list[Driver]:
    """Columns by the spread of their part of the score, strongest first."""
    sample = table.take(np.arange(0, len(table), math.ceil(len(table) / DRIVER_ROWS)))
    parts = model.basis.contributions(sample, model.weights)
    spreads = {column: float(own.std()) for column, own in parts.items()}
    return [
        {
            "column": column,
            "share": spreads[column] / (sum(spreads.values()) or 1),
            "raised_by": _raised_by(sample, column, parts[column]),
        }
        for column in sorted(spreads, key=lambda column: -spreads[column])
    ]


def _raised_by(table: Table, column: str, parts: np.ndarray) -> str:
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
        return "no one direction"
    if np.isin(numbers[known], (0, 1)).all():
        return "yes (1)" if agreement > 0 else "no (0)"
    return "higher values" if agreement > 0 else "lower values"
