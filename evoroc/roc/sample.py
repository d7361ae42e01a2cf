"""Who counts: what every rate, split and resample needs to know of its rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

ALL = slice(None)
ARRAYS = ("positive", "groups", "weight", "value", "protected")


@dataclass(frozen=True)
class Sample:
    positive: np.ndarray  # bool, one a row
    groups: np.ndarray | None = None  # whole numbers; rows that share one are not independent
    base_rate: float | None = None  # the population's share of positives, if these rows' differs
    weight: np.ndarray | None = None  # above 0: how many of the population each row stands for
    value: np.ndarray | None = None  # 0 or more; CA is then a share of the positives' value
    # int16 (rows, protected columns): each row's group from 0, or -1 if that is too small to judge
    protected: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.positive)

    @cached_property
    def positives(self) -> int:
        return int(self.positive.sum())

    @property
    def negatives(self) -> int:
        return len(self) - self.positives

    @property
    def classes(self) -> dict[str, np.ndarray]:
        return {"positives": self.positive, "negatives": ~self.positive}

    @cached_property
    def weighted_value(self) -> np.ndarray | None:
        """What each row counts for in the rate of its class. None: all count alike."""
        if self.value is None:
            return self.weight
        return np.where(self.positive, self.value, 1) * (1 if self.weight is None else self.weight)

    @property
    def prior_odds(self) -> float:
        """The factor that turns a row's odds among these rows into its odds in the population."""
        if self.base_rate is None:
            return 1.0
        share = float(np.average(self.positive, weights=self.weight))
        return self.base_rate / (1 - self.base_rate) * (1 - share) / share

    @cached_property
    def population_weight(self) -> np.ndarray:
        """What each row counts for in a share of all rows, by its weight and the base rate."""
        odds = np.where(self.positive, self.prior_odds, 1.0)
        return odds if self.weight is None else odds * self.weight

    @property
    def rebased(self) -> "Sample":
        """With the base rate in the weights, so that any part of it stands for the population."""
        if self.base_rate is None:
            return self
        return replace(self, base_rate=None, weight=self.population_weight)

    @property
    def population(self) -> "Sample":
        """For a share of rows of both classes."""
        return self.rebased.by_heads

    @property
    def by_heads(self) -> "Sample":
        """For a share of rows, in which value plays no part."""
        return self if self.value is None else replace(self, value=None)

    @property
    def units(self) -> np.ndarray:
        """Each row's independent unit, numbered from 0: its group, or else the row itself."""
        if self.groups is None:
            return np.arange(len(self))
        return np.unique(self.groups, return_inverse=True)[1]

    def count_units(self, rows: np.ndarray | slice = ALL) -> int:
        return len(self.positive[rows] if self.groups is None else np.unique(self.groups[rows]))

    def effective_units(
        self, rows: np.ndarray | slice = ALL, hits: np.ndarray | None = None
    ) -> float:
        """Kish's (Σn)² / Σn² over the units' weights: as many equal units would prove as much.

        For the share of these rows that `hits` marks it may be fewer, since heavy rows can gather
        on its rare side. It is then as many as give the share's variance (Korn and Graubard).
        """
        if self.groups is None and self.weighted_value is None:
            return len(self.positive[rows])
        units, weighted_value = (
            self.units[rows],
            None if self.weighted_value is None else self.weighted_value[rows],
        )
        sizes = np.bincount(units, weighted_value)
        if not (total := sizes.sum()):
            return 0.0
        squares = (sizes**2).sum()
        if weighted_value is not None and hits is not None:
            found = np.bincount(units, weighted_value * hits[rows])
            if 0 < (share := found.sum() / total) < 1:
                squares = max(squares, ((found - share * sizes) ** 2).sum() / (share - share**2))
        return float(total**2 / squares)

    def take(self, rows: np.ndarray) -> "Sample":
        """`rows` is a mask, or row numbers."""
        arrays = {name: vars(self)[name] for name in ARRAYS}
        taken: dict[str, Any] = {name: own[rows] for name, own in arrays.items() if own is not None}
        return replace(self, **taken)

    @classmethod
    def joined(cls, parts: Sequence["Sample"]) -> "Sample":
        """Parts of one sample, one after another."""
        names = (name for name in ARRAYS if vars(parts[0])[name] is not None)
        joined: dict[str, Any] = {n: np.concatenate([vars(p)[n] for p in parts]) for n in names}
        return replace(parts[0], **joined)

    def independent_rows(self, by_class: bool) -> np.ndarray:
        """One random row of each group, or of each class in it."""
        if self.groups is None:
            return np.arange(len(self))
        shuffled = np.random.default_rng(0).permutation(len(self))
        units = 2 * self.groups.astype(np.int64) + (self.positive & by_class)
        return shuffled[np.unique(units[shuffled], return_index=True)[1]]

    def plain_draw(self, by_class: bool) -> tuple[np.ndarray, "Sample"]:
        """Rows that are a plain random sample of the population, or of each class, as a guarantee
        needs: independent ones, each kept with a probability of its weight over the largest.
        """
        rows = self.independent_rows(by_class)
        if (weighted_value := self.weighted_value) is not None:
            largest = np.where(
                self.positive, *(weighted_value[own].max() for own in self.classes.values())
            )
            probabilities = weighted_value / (largest if by_class else weighted_value.max())
            rows = rows[np.random.default_rng(1).random(len(rows)) < probabilities[rows]]
        return rows, Sample(self.positive[rows], base_rate=self.base_rate)


def mean_one(weight: np.ndarray | None) -> np.ndarray | None:
    """For a fit, whose ridge and tests must not depend on the weights' unit."""
    return None if weight is None else (weight / weight.mean()).astype(np.float32)


def integer_weights(weight: np.ndarray, total: float | None = None) -> np.ndarray:
    """int32 in proportion, so that sums are exact in any order. Whole weights lose nothing."""
    doublings = 30 - math.frexp(weight.sum() if total is None else total)[1]
    return np.rint(np.ldexp(weight, doublings)).clip(1).astype(np.int32)
