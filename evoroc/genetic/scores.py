"""What a search knows of a batch: each candidate's value, and how far it is from feasible."""

from typing import Any, NamedTuple, Self

import numpy as np


class Scores(NamedTuple):
    """Without constraints there are only values."""

    values: np.ndarray  # (candidates,) or (candidates, objectives)
    constraints: Any = None  # (candidates, constraints)
    violations: Any = None  # the sum of a candidate's constraints that are above 0

    @classmethod
    def of(cls, values: np.ndarray, constraints: np.ndarray) -> Self:
        """A dropped candidate has NaN as both its value and its violation.

        A fitness need not be defined outside the constraints: there, NaN counts as infinite.
        """
        violations = np.maximum(constraints, 0).sum(axis=1)
        undefined = np.isnan(values).reshape(len(values), -1).any(axis=1)
        violations[undefined & (violations == 0)] = np.nan
        values = np.where(np.isnan(values), np.inf, values)
        values[np.isnan(violations)] = np.nan
        return cls(values, constraints, violations)

    def better_than(self, violation: float, value: float) -> np.ndarray:
        if self.violations is None:
            return self.values < value
        level = self.violations == violation
        return (self.violations < violation) | (level & (self.values < value))

    def rows(self, chosen: Any) -> Self:
        if self.violations is None:
            return type(self)(self.values[chosen])
        return type(self)(*(part[chosen] for part in self))
