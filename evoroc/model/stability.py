"""The population stability index: PSI = Σ (now − then) · ln(now / then), over bins' shares."""

import math
from typing import Annotated

import msgspec
import numpy as np

from evoroc.tables.table import Categories

BINS = 10
MOST_CATEGORIES, LEAST_CATEGORY = 20, 0.01
LEAST_SHARE = 1e-4
UNSTABLE = 0.25

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Histogram(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The share of rows up to each of `cuts`, or in each of `keys`; then the rest; then gaps."""

    rows: Annotated[int, msgspec.Meta(ge=1, le=10**15)]
    shares: tuple[Share, ...]
    cuts: tuple[float, ...] = ()
    keys: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if len(self.shares) != len(self.cuts or self.keys) + 2 or (self.cuts and self.keys):
            raise ValueError("a histogram's shares do not fit its bins")

    @classmethod
    def of(cls, values: np.ndarray | Categories) -> "Histogram":
        """Numbers are cut at their deciles, and rare categories are pooled."""
        cuts, keys = tuple[float, ...](), tuple[str, ...]()
        if isinstance(values, Categories):
            keys = _common_keys(values)
        else:
            cuts = _deciles(values)
        counts = cls(1, (0,) * (len(cuts or keys) + 2), cuts, keys).counts(values)
        return cls(int(counts.sum()), tuple((counts / counts.sum()).tolist()), cuts, keys)

    def counts(self, values: np.ndarray | Categories) -> np.ndarray:
        rest, gaps = len(self.shares) - 2, len(self.shares) - 1
        if isinstance(values, Categories):
            known = {key: place for place, key in enumerate(self.keys)}
            bins = np.array([*(known.get(key, rest) for key in values.keys), gaps])[values.codes]
        else:
            bins = np.where(np.isnan(values), gaps, np.searchsorted(self.cuts, values))
        return np.bincount(bins, minlength=len(self.shares))

    def psi(self, counts: np.ndarray) -> float:
        """An empty bin counts as half a row, so that it is not infinitely surprising."""
        least = max(LEAST_SHARE, 0.5 / min(self.rows, counts.sum()))
        then, now = np.maximum(self.shares, least), np.maximum(counts / counts.sum(), least)
        return float(((now - then) * np.log(now / then)).sum())

    def is_unstable(self, counts: np.ndarray) -> bool:
        """Above 0.25, and above what so few rows give by chance: a multiple of a chi-square."""
        freedom = len(self.shares) - 1
        chance = (1 / self.rows + 1 / counts.sum()) * (freedom + 6 * math.sqrt(2 * freedom))
        return bool(self.psi(counts) > max(UNSTABLE, chance))


def _deciles(numbers: np.ndarray) -> tuple[float, ...]:
    known = np.sort(numbers[~np.isnan(numbers)])
    if not len(known) or known[0] == known[-1]:
        return ()
    # A cut at the highest value would part nothing, so it goes to the one below.
    below_top = known[known.searchsorted(known[-1]) - 1]
    deciles = known[np.arange(1, BINS) * (len(known) - 1) // BINS]
    return tuple(np.unique(np.minimum(deciles, below_top)).tolist())


def _common_keys(cells: Categories) -> tuple[str, ...]:
    counts = np.bincount(cells.codes + 1, minlength=len(cells.keys) + 1)[1:]
    common = np.flatnonzero(counts >= LEAST_CATEGORY * len(cells.codes))
    ranked = sorted(common, key=lambda code: (-counts[code], cells.keys[code]))
    return tuple(cells.keys[code] for code in ranked[:MOST_CATEGORIES])
