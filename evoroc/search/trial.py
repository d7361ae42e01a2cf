"""One run of one method on one set of rows: its fitness, its best so far, and its history."""

import math
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.fitness.gap import Fitness
from evoroc.genetic.evaluation import gaps_of
from evoroc.genetic.search import Record, check_callback
from evoroc.gradient.descent import Round, Rows
from evoroc.gradient.logistic import Logistic, as_log_odds
from evoroc.gradient.squared_error import fit_std
from evoroc.settings import Settings


@dataclass
class Oversight:
    """The ways in which a caller follows a fit, and ends it early."""

    callback: Callable[[Record], Any] | None = None
    progress: Callable[[float], None] | None = None  # gets the share that is done
    stop: threading.Event = field(default_factory=threading.Event)

    def __post_init__(self) -> None:
        check_callback(self.callback)


class Trial:
    def __init__(
        self,
        rows: Rows,
        logistic: Logistic,
        settings: Settings,
        start: np.ndarray | None = None,
        oversight: Oversight | None = None,
    ) -> None:
        """`start` holds a saved run's weights. The time limit counts from here."""
        self.rows, self.logistic, self.settings, self.start = rows, logistic, settings, start
        self.oversight = oversight or Oversight()
        self._began = time.monotonic()
        kind = settings.fitness if isinstance(settings.fitness, str) else "balanced"
        self._exact = Fitness(rows.matrix, rows.positive, settings.target, kind=kind)
        self._exact._one_search = True  # spares a copy of the matrix when its rows are reordered
        self.fitness = own_fitness(rows, settings) or self._exact
        self.best = logistic.weights if start is None else start
        self.best_gap = math.inf
        self.spent = 0
        self.called_off = False  # by the callback
        self.out_of_time = False
        self.notes: list[str] = []
        self.milestones: dict[str, np.ndarray] = {}  # each seed, and the end of each phase
        self._records: list[tuple[Record, np.ndarray]] = []

    @cached_property
    def origin(self) -> np.ndarray:
        """Where the paper's methods begin: the weights and bias of std, or of the saved run."""
        if self.start is None:
            return fit_std(self.rows, self.logistic)
        return as_log_odds(self.rows, self.start)

    def should_stop(self, share_of_time: float = 1.0) -> bool:
        limit = self.settings.time_limit
        late = limit is not None and time.monotonic() - self._began >= share_of_time * limit
        self.out_of_time |= late
        return late or self.called_off or self.oversight.stop.is_set()

    def gap(self, weights: np.ndarray) -> float:
        return float(gaps_of(self.fitness, weights[None])[0])

    def keep_if_better(self, weights: np.ndarray, gap: float) -> None:
        if gap < self.best_gap:
            self.best, self.best_gap = weights, gap

    def record(self, phase: str, weights: np.ndarray, median: float, worst: float) -> None:
        """`weights` are those whose rates the history shows."""
        record = {"phase": phase, "evaluations": self.spent, "best": self.best_gap}
        record |= {"median": median, "worst": worst}
        self._records.append((record, weights))
        if self.oversight.callback and not self.called_off:
            self.called_off = bool(self.oversight.callback(dict(record)))

    def follow(self, phase: str, rounds: Iterable[Round], share_of_time: float = 1.0) -> None:
        """Record a gradient method's rounds, and keep the best by the exact fitness."""
        for weights, note in rounds:
            gap = self.gap(weights)
            self.spent += 1
            self.keep_if_better(weights, gap)
            self.record(phase, weights, gap, gap)
            if note:
                self.notes.append(note)
            if self.should_stop(share_of_time):
                break

    def report_progress(self, share: float) -> None:
        if self.oversight.progress:
            self.oversight.progress(share)

    def history(self) -> list[Record]:
        """The records, with the rates and the count in the gap; None where undefined."""
        distinct = {id(weights): weights for _, weights in self._records}
        figures = dict(zip(distinct, self._figures(list(distinct.values())), strict=True))
        return [record | figures[id(weights)] for record, weights in self._records]

    def stages(self) -> dict[str, dict[str, Any]]:
        """What each milestone scored on these rows."""
        if not (weights := list(self.milestones.values())):
            return {}
        scored = zip(self.milestones, weights, self._figures(weights), strict=True)
        return {name: {"fitness": _plain(self.gap(w)), **figures} for name, w, figures in scored}

    def _figures(self, weights: list[np.ndarray]) -> list[dict[str, Any]]:
        return [
            {"in_gap": int(rows), "ca_at_cr": _plain(ca), "cr_at_ca": _plain(cr)}
            for ca, cr, rows in self._exact._describe(np.array(weights))
        ]


def own_fitness(rows: Rows, settings: Settings) -> Callable[[np.ndarray], Any] | None:
    """The user's fitness for these rows, if they brought one."""
    if isinstance(settings.fitness, str):
        return None
    make = settings.fitness
    fitness = (
        None if isinstance(make, Fitness) else make(rows.matrix, rows.positive, settings.target)
    )
    if not callable(fitness):
        raise InputError("fit's fitness must take (matrix, y, target), and return a function of W.")
    return fitness


def _plain(number: float) -> float | None:
    return float(number) if math.isfinite(number) else None
