"""Which of a model's columns stand in for a protected one."""

import math

import numpy as np
from scipy.special import chdtrc

from evoroc.evaluation.structure import Proxy
from evoroc.roc.sample import Sample
from evoroc.scoring.drift import drawn
from evoroc.scoring.file import StoredModel
from evoroc.scoring.stability import Histogram
from evoroc.tables.table import Table

MOST_ROWS, MOST_PROXIES = 20_000, 5
LEAST_ASSOCIATION, RISK = 0.1, 0.01


def proxies(stored: StoredModel, table: Table, groups: np.ndarray, sample: Sample) -> list[Proxy]:
    """The strongest first. A row of group -1 does not count."""
    if groups.max() < 1:
        return []
    weight = sample.population_weight * (groups >= 0)
    rows, _ = drawn(weight, min(MOST_ROWS, int((groups >= 0).sum())))
    units = min(len(rows), sample.population.effective_units(groups >= 0))
    table, found = stored.extended(table.take(rows)), list[Proxy]()
    read = [name for name, _ in stored.basis.uses()]
    columns = dict.fromkeys([*read, *([stored.value.column] if stored.value else ())])
    for column in columns:
        values = table.column(column)
        strength = association(
            Histogram.of(values).bins(values), groups[rows], units, RISK / len(columns)
        )
        if strength >= LEAST_ASSOCIATION:
            found.append({"column": column, "association": strength})
    return sorted(found, key=lambda proxy: -proxy["association"])[:MOST_PROXIES]


def association(bins: np.ndarray, groups: np.ndarray, units: float, risk: float) -> float:
    """Cramér's V, less what so few independent `units` give by chance. 0 if that may be all."""
    bins, groups = (np.unique(own, return_inverse=True)[1] for own in (bins, groups))
    shares = np.zeros((bins.max() + 1, groups.max() + 1))
    np.add.at(shares, (bins, groups), 1 / len(bins))
    expected = np.outer(shares.sum(axis=1), shares.sum(axis=0))
    square = float(((shares - expected) ** 2 / expected).sum())
    freedom = math.prod(size - 1 for size in shares.shape)
    if not freedom or chdtrc(freedom, units * square) > risk:
        return 0.0
    return math.sqrt((square - freedom / units) / (min(shares.shape) - 1))
