"""Holdouts and folds. Rows of one group always stay together."""

import numpy as np

from evoroc.errors import InputError
from evoroc.roc.sample import Sample
from evoroc.wording import option


def _places(sample: Sample, seed: int | list[int]) -> np.ndarray:
    """A random place in (0, 1) for each row, evenly spread within each class.

    A group has one place, and counts as positive if any of its rows is.
    """
    units = sample.units
    positives, sizes = np.bincount(units, sample.positive), np.bincount(units)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    places = np.empty(len(sizes))
    for stratum, weights in ((positives > 0, positives), (positives == 0, sizes)):
        members = shuffled[stratum[shuffled]]
        places[members] = (weights[members].cumsum() - weights[members] / 2) / weights[
            members
        ].sum()
    return places[units]


def random_holdout(sample: Sample, share: float, seed: int) -> np.ndarray:
    """A mask over `share` of each class."""
    return _places(sample, [seed, 0]) < share


def latest_holdout(
    sample: Sample, share: float, times: np.ndarray, tie_seed: int | None = None
) -> np.ndarray:
    """A mask over about the latest `share` of rows. Equal times stay together.

    A group's time is that of its first row, so every held-out row is from after the cut.
    With `tie_seed`, groups that begin together, as in monthly snapshots, are parted at random
    where the holdout would otherwise miss `share` by more than half.
    """
    starts = times
    if (groups := sample.groups) is not None:
        first = np.full(groups.max() + 1, np.inf)
        np.minimum.at(first, groups, times)
        starts = first[groups]
    held_out = _latest(starts, share)
    may_part = groups is not None and tie_seed is not None and times.min() < times.max()
    if may_part and abs(held_out.mean() - share) > share / 2:
        ranks = np.unique(starts, return_inverse=True)[1]
        held_out = _latest(ranks - _places(sample, [tie_seed or 0, 0]), share)
    if not held_out.any():
        what = "row has" if groups is None else "group begins at"
        raise InputError(
            f"Every {what} the same time, so none is the latest. "
            f"Leave out {option('time')} or {option('ordered')}."
        )
    return held_out


def _latest(times: np.ndarray, share: float) -> np.ndarray:
    distinct, counts = np.unique(times, return_counts=True)
    later = len(times) - counts.cumsum()[: max(1, len(distinct) - 1)]
    return times > distinct[np.abs(later - share * len(times)).argmin()]


def stratified_folds(sample: Sample, folds: int, seed: int) -> np.ndarray:
    """Each row's fold, from 0."""
    return (_places(sample, [seed, 1]) * folds).astype(np.intp)


def every_fold_has_both(sample: Sample, fold_of: np.ndarray, folds: int) -> bool:
    return all(len(np.unique(fold_of[members])) == folds for members in sample.classes.values())
