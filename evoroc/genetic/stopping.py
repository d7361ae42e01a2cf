"""When a search ends."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

Record = dict[str, Any]


@dataclass
class Stop:
    """At the budget, after `patience` evaluations without progress, or when `watch` says so."""

    budget: int
    patience: float
    watch: Callable[[Record], bool]  # gets each record
    _improved: int = 0

    def __call__(self, logbook: Sequence[Record]) -> bool:
        if not logbook:
            return False
        record, spent = logbook[-1], logbook[-1]["evaluations"]
        if len(logbook) == 1 or any(record[key] < logbook[-2][key] for key in ("best", "median")):
            self._improved = spent
        out_of_patience = spent - self._improved >= self.patience
        return self.watch(dict(record)) or out_of_patience or spent >= self.budget
