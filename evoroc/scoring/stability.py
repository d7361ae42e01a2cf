"""The population stability index: PSI = Σ (now − then) · ln(now / then), over bins' shares."""

import math
import zlib
from collections.abc import Sequence
from typing import Annotated, Any, Literal, cast

import msgspec
import numpy as np
from msgspec.structs import replace

from evoroc.tables.table import Categories

BINS = 10
MOST_CATEGORIES, LEAST_CATEGORY = 20, 0.01
FEWEST_HASHED, MOST_HASHED, ROWS_A_BIN = 16, 256, 20  # for a column of rare categories alone
COMMON_SHARE, MOST_UNCOMMON = 0.2, 0.6
LEAST_ROWS = 20  # fewer say nothing of a distribution
LEAST_SHARE = 1e-4
UNSTABLE = 0.25

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Histogram(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The share of rows up to each of `cuts`, or in each of `keys`; then the rest; then gaps.

    The rest of the categories lie in `hashed` bins, by the CRC-32 of their keys.
    """

    rows: Annotated[int, msgspec.Meta(ge=1, le=10**15)]
    shares: tuple[Share, ...]
    cuts: tuple[float, ...] = ()
    keys: tuple[str, ...] = ()
    hashed: Literal[1, 2, 4, 8, 16, 32, 64, 128, 256] = 1

    def __post_init__(self) -> None:
        bins = len(self.cuts or self.keys) + self.hashed + 1
        if len(self.shares) != bins or (self.cuts and (self.keys or self.hashed > 1)):
            raise ValueError("a histogram's shares do not fit its bins")

    @classmethod
    def of(cls, values: np.ndarray | Categories, counts_as: float = 1) -> "Histogram":
        """Numbers are cut at their deciles. Each row counts as `counts_as` independent ones."""
        cuts, keys = tuple[float, ...](), tuple[str, ...]()
        if isinstance(values, Categories):
            keys, hashed = _common_keys(values), MOST_HASHED
        else:
            cuts, hashed = _deciles(values), 1
        finest = cls(1, (0,) * (len(cuts or keys) + hashed + 1), cuts, keys, cast(Any, hashed))
        counts = finest.counts(values)
        rows, shares = max(1, round(counts.sum() * counts_as)), counts / counts.sum()
        hashed = replace(finest, shares=tuple(shares))._hashed_for(rows)
        kept = finest._pooled(counts, hashed) / counts.sum()
        return cls(rows, tuple(kept.tolist()), cuts, keys, cast(Any, hashed))

    def counts(self, values: np.ndarray | Categories) -> np.ndarray:
        return np.bincount(self.bins(values), minlength=len(self.shares))

    def bins(self, values: np.ndarray | Categories) -> np.ndarray:
        gaps = len(self.shares) - 1
        if isinstance(values, Categories):
            known = {key: place for place, key in enumerate(self.keys)}
            places = (
                known[key] if key in known else gaps - self.hashed + _hash(key) % self.hashed
                for key in values.keys
            )
            return np.asarray(np.array([*places, gaps])[values.codes])
        return np.where(np.isnan(values), gaps, np.searchsorted(self.cuts, values))

    def psi(self, counts: np.ndarray) -> float:
        """An empty bin counts as half a row, so that it is not infinitely surprising."""
        least = max(LEAST_SHARE, 0.5 / min(self.rows, counts.sum()))
        then, now = np.maximum(self._compared(counts), least)
        return float(((now - then) * np.log(now / then)).sum())

    def psi_interval(self, counts: np.ndarray, units: float, level: float) -> list[float]:
        """PSI over (1 / rows then + 1 / units now) is about a noncentral chi-square.

        Chance only ever adds to a PSI, so the interval is stretched to hold the estimate.
        """
        from scipy.special import chdtr, chndtrinc

        psi, scale = self.psi(counts), 1 / self.rows + 1 / units
        freedom = max(1, np.count_nonzero(sum(self._compared(counts))) - 1)
        low, high = (
            scale * float(chndtrinc(psi / scale, freedom, below))
            if chdtr(freedom, psi / scale) > below
            else 0.0
            for below in ((1 + level) / 2, (1 - level) / 2)
        )
        return [low, max(high, psi)]

    def is_unstable(self, counts: np.ndarray) -> bool:
        """Above 0.25, and above what so few rows give by chance: a multiple of a chi-square."""
        freedom = len(self._compared(counts)[0]) - 1
        chance = (1 / self.rows + 1 / counts.sum()) * (freedom + 6 * math.sqrt(2 * freedom))
        return bool(self.psi(counts) > max(UNSTABLE, chance))

    def _compared(self, counts: np.ndarray) -> list[np.ndarray]:
        """The shares then and now, in as many bins as the rows of both can fill."""
        hashed = self._hashed_for(1 / (1 / self.rows + 1 / counts.sum()))
        return [self._pooled(own, hashed) for own in (np.array(self.shares), counts / counts.sum())]

    def _hashed_for(self, rows: float) -> int:
        wanted = sum(self.shares[-1 - self.hashed : -1]) * max(FEWEST_HASHED, rows / ROWS_A_BIN)
        return min(self.hashed, 1 << round(math.log2(max(wanted, 1))))

    def _pooled(self, amounts: np.ndarray, hashed: int) -> np.ndarray:
        own, rest, gaps = np.split(amounts, [-1 - self.hashed, -1])
        return np.concatenate([own, rest.reshape(-1, hashed).sum(axis=0), gaps])


class Uncommon(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A column's values apart from its gaps and its `common` ones, which would hide their drift."""

    common: tuple[float | str, ...]
    histogram: Histogram

    @classmethod
    def of(cls, values: np.ndarray | Categories, counts_as: float) -> "Uncommon | None":
        """None where they are most of the column, too few, or all alike."""
        cells = values.codes if isinstance(values, Categories) else values
        distinct, rows = np.unique(_without(values, ()), return_counts=True)
        common = distinct[rows >= COMMON_SHARE * len(cells)].tolist()
        if isinstance(values, Categories):
            common = [values.keys[code] for code in common]
        left = _without(values, common)
        is_few = len(left) * counts_as < LEAST_ROWS or len(distinct) - len(common) < 2
        if is_few or len(left) > MOST_UNCOMMON * len(cells):
            return None
        return cls(tuple(common), Histogram.of(_like(values, left), counts_as))

    def counts(self, values: np.ndarray | Categories) -> np.ndarray:
        return self.histogram.counts(_like(values, _without(values, self.common)))


def _without(values: np.ndarray | Categories, common: Sequence[float | str]) -> np.ndarray:
    """The numbers or the codes that are neither missing nor common."""
    if isinstance(values, Categories):
        return values.codes[
            np.array([*(k not in common for k in values.keys), False])[values.codes]
        ]
    return values[~np.isnan(values) & ~np.isin(values, common)]


def _like(values: np.ndarray | Categories, left: np.ndarray) -> np.ndarray | Categories:
    return Categories(left, values.keys, values.names) if isinstance(values, Categories) else left


def _hash(key: str) -> int:
    return zlib.crc32(key.encode(errors="replace"))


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
