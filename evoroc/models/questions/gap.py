"""The signed gap at a target, for models whose rows are counted in a histogram of few scores."""

import numpy as np

from evoroc.models.questions.kernel import read_rates
from evoroc.roc.sample import Sample, mean_one
from evoroc.target import Target
from evoroc.targets.kind import SLACK


class HistogramGap:
    """Its methods take the `counts` of `read_rates`, in which a positive is worth `one`."""

    def __init__(self, target: Target, sample: Sample, kind: str, one: int) -> None:
        aim = target.kind
        budget_a_catch = float(aim.budgeted == "rows") - aim.alarms_a_catch * (1 + SLACK)
        self._aim = one, aim.promises.get("ca", 0.0), float(aim.budget_share), budget_a_catch
        self._measured = np.isin(["ca_at_cr", "cr_at_ca"], aim.measures)
        self._goals = np.array([aim.promises.get(rate, 1.0) for rate in ("ca", "cr")])
        self._classes = np.bincount(~sample.positive, mean_one(sample.weight)) * self._measured
        self._scales = self._classes if kind == "count" else self._measured * 1.0

    def __call__(self, counts: np.ndarray, charges: np.ndarray) -> np.ndarray:
        """Each candidate's charge counts as that much less of each rate."""
        shortfalls = self._goals - read_rates(counts, *self._aim) + charges[:, None]
        return np.asarray((shortfalls * self._scales).sum(axis=1))

    def describe(self, counts: np.ndarray) -> np.ndarray:
        """(candidates, 3): both rates across ties, and the gap in rows."""
        rates = read_rates(counts, *self._aim)
        rows = np.rint(((self._goals - rates) * self._classes).sum(axis=1))
        return np.column_stack([np.where(self._measured, rates, np.nan), rows])
