"""The impact ratio: the lowest group's share with the favourable outcome over the highest's.

The favourable outcome is to be "flagged" or "unflagged". Shares count rows by their weights and
the base rate, and never by their value.
"""

import numpy as np

from evoroc.roc.sample import Sample


def group_shares(hits: np.ndarray, groups: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Of each group's weight, that of its `hits`. NaN for a group with no row; -1 is no group."""
    totals, found = (np.bincount(groups + 1, own)[1:] for own in (weight, weight * hits))
    return found / np.where(totals > 0, totals, np.nan)


def favourable_shares(flags: np.ndarray, sample: Sample, favourable: str) -> list[np.ndarray]:
    """Those of each protected column's groups."""
    assert sample.protected is not None
    hits, weight = flags == (favourable == "flagged"), sample.population_weight
    return [group_shares(hits, groups, weight) for groups in sample.protected.T]


def ratio_of(shares: np.ndarray) -> float:
    """1 where no group is favoured: there is only one, or nobody has the outcome."""
    known = shares[~np.isnan(shares)]
    return float(known.min() / known.max()) if known.any() else 1.0


def impact_ratios(flags: np.ndarray, sample: Sample, favourable: str) -> np.ndarray:
    """One for each protected column."""
    return np.array([ratio_of(own) for own in favourable_shares(flags, sample, favourable)])
