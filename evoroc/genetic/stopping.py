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
    improved: int = 0  # at this many evaluations
    watched: int = 0  # records, so that a resumed search shows none twice
    exhausted: bool = False  # every candidate has been scored

    def __call__(self, logbook: Sequence[Record]) -> bool:
        if not logbook:
            return False
        record, spent = logbook[-1], logbook[-1]["evaluations"]
        last = logbook[-2] if len(logbook) > 1 else None
        if not last or _progress(last, record):
            self.improved = spent
        out_of_patience = spent - self.improved >= self.patience
        unseen, self.watched = len(logbook) > self.watched, len(logbook)
        stopped = unseen and self.watch(dict(record))
        return stopped or out_of_patience or self.exhausted or spent >= self.budget


def _progress(last: Record, record: Record) -> bool:
    if record.get("violation") != last.get("violation"):  # which never rises
        return True
    return record["best"] < last["best"] or record["median"] < last["median"]
