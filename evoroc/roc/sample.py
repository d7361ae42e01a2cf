"""Who counts: what every rate, split and resample needs to know of its rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Sample:
    positive: np.ndarray  # bool, one a row
    groups: np.ndarray | None = None  # whole numbers; rows that share one are not independent
    base_rate: float | None = None  # the population's share of positives, if these rows' differs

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

    @property
    def units(self) -> np.ndarray:
        """Each row's independent unit, numbered from 0: its group, or else the row itself."""
        if self.groups is None:
            return np.arange(len(self))
        return np.unique(self.groups, return_inverse=True)[1]

    def count_units(self, rows: np.ndarray | slice = slice(None)) -> int:
        return len(self.positive[rows] if self.groups is None else np.unique(self.groups[rows]))

    def effective_units(self, rows: np.ndarray | slice = slice(None)) -> float:
        """Kish's (Σn)² / Σn² over groups' sizes: as many equal groups would prove as much."""
        if self.groups is None:
            return len(self.positive[rows])
        sizes = np.unique(self.groups[rows], return_counts=True)[1]
        return float(sizes.sum() ** 2 / (sizes**2).sum())

    def take(self, rows: np.ndarray) -> "Sample":
        """`rows` is a mask, or row numbers."""
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, positive=self.positive[rows], groups=groups)

    def independent_rows(self, by_class: bool) -> np.ndarray:
        """One random row of each group, or of each class in it: those that a guarantee counts."""
        if self.groups is None:
            return np.arange(len(self))
        shuffled = np.random.default_rng(0).permutation(len(self))
        units = 2 * self.groups.astype(np.int64) + (self.positive & by_class)
        return shuffled[np.unique(units[shuffled], return_index=True)[1]]
