"""One run of one method on one set of rows: its fitness, its best so far, and its history."""

import math
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from evoroc.genetic.evaluation import values_of
from evoroc.genetic.evolution import evolution
from evoroc.genetic.genomes.genome import Genome
from evoroc.genetic.stopping import Record
from evoroc.options import function
from evoroc.runtime.deadline import overdue
from evoroc.search.plan import plan_of
from evoroc.settings import Settings

SEEDING_SHARE = 0.3  # of a trial's progress
SEEDING_ENDS = 0.4  # as a share of a time limit


@dataclass
class Oversight:
    """The ways in which a caller follows a fit, and ends it early."""

    callback: Callable[[Record], Any] | None = None
    progress: Callable[[float], None] | None = None  # gets the share that is done
    stop: threading.Event = field(default_factory=threading.Event)
    announce: Callable[[str], None] | None = None  # gets the name of each stage
    began: float = field(default_factory=time.monotonic)  # a time limit counts from here

    def __post_init__(self) -> None:
        if self.callback is not None:
            function("callback", self.callback)

    def report(self, share: float) -> None:
        if self.progress:
            self.progress(share)

    def stage(self, name: str, start: float, end: float) -> "Oversight":
        """Begin a stage that is this part of the work."""
        if self.announce:
            self.announce(name)
        self.report(start)
        return replace(self, progress=lambda share: self.report(start + (end - start) * share))

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy on a cluster can only report progress."""
        return Oversight, (None, self.progress)


class Trial:
    def __init__(
        self,
        fitness: Callable[[np.ndarray], Any],
        describe: Callable[[np.ndarray], np.ndarray],
        best: np.ndarray,
        settings: Settings,
        oversight: Oversight,
    ) -> None:
        """`describe` gives each genome's two rates and its gap in rows. Time counts from here."""
        self.fitness, self._describe, self.best = fitness, describe, best
        self.settings, self.oversight = settings, oversight
        self._began = time.monotonic()
        self.best_gap = math.inf
        self.spent = 0
        self.called_off = False  # by the callback
        self.out_of_time = False
        self.notes: list[str] = []
        self.milestones: dict[str, np.ndarray] = {}  # each seed, and the end of each phase
        self._records: list[tuple[Record, np.ndarray]] = []

    def should_stop(self, share_of_time: float = 1.0) -> bool:
        limit = self.settings.time_limit
        late = limit is not None and time.monotonic() - self._began >= share_of_time * limit
        late = late or overdue()
        self.out_of_time |= late
        return late or self.called_off or self.oversight.stop.is_set()

    def gap(self, genome: np.ndarray) -> float:
        return float(values_of(self.fitness, genome[None])[0])

    def keep_if_better(self, genome: np.ndarray, gap: float) -> None:
        if gap < self.best_gap:
            self.best, self.best_gap = genome, gap

    def record(
        self, phase: str, genome: np.ndarray, median: float, worst: float, **more: float
    ) -> None:
        """`genome` is the one whose rates the history shows."""
        record = {"phase": phase, "evaluations": self.spent, "best": self.best_gap}
        record |= {"median": median, "worst": worst, "diversity": None, "survival": None} | more
        self._records.append((record, genome))
        if self.oversight.callback and not self.called_off:
            self.called_off = bool(self.oversight.callback(dict(record)))

    def follow(
        self, phase: str, rounds: Iterable[tuple[np.ndarray, str]], share_of_time: float = 1.0
    ) -> None:
        """Record a gradient method's rounds, and keep the best by the exact fitness."""
        for genome, note in rounds:
            gap = self.gap(genome)
            self.spent += 1
            self.keep_if_better(genome, gap)
            self.record(phase, genome, gap, gap)
            if note:
                self.notes.append(note)
            if self.should_stop(share_of_time):
                break

    def seed(self, seeds: Iterable[tuple[str, np.ndarray]]) -> np.ndarray:
        """Record the GA's starts by their names, for as long as there is time."""
        found: list[float] = []
        for name, genome in seeds:
            self.milestones[name] = genome
            found.append(gap if (gap := self.gap(genome)) < math.inf else math.inf)
            self.keep_if_better(genome, found[-1])
            self.spent += 1
            self.record("seeding", self.best, float(np.median(found)), max(found))
            self.report_progress(SEEDING_SHARE * len(found) / len(self.settings.seeds))
            if self.should_stop(SEEDING_ENDS):
                break
        # The first population scores the seeds again, and the budget counts them once.
        self.spent = 0
        return np.array(list(self.milestones.values()))

    def evolve(self, genome: Genome, starts: np.ndarray, share_of_time: float = 1.0) -> None:
        """Run the GA, and record each batch."""
        plan = plan_of(self.settings)

        def watch(record: Record, best: np.ndarray) -> bool:
            self.spent = record["evaluations"]
            self.keep_if_better(np.array(best), record["best"])
            figures = {name: record[name] for name in ("median", "worst", "diversity", "survival")}
            self.record("evolution", self.best, **figures)
            self.report_progress(SEEDING_SHARE + (1 - SEEDING_SHARE) * self.spent / plan.budget)
            return self.should_stop(share_of_time)

        if not self.called_off:
            evolution(genome, self.fitness, starts, plan, watch)

    def report_progress(self, share: float) -> None:
        self.oversight.report(share)

    def history(self) -> list[Record]:
        """The records, with the rates and the count in the gap; None where undefined."""
        distinct = {id(genome): genome for _, genome in self._records}
        figures = dict(zip(distinct, self._figures(list(distinct.values())), strict=True))
        return [record | figures[id(genome)] for record, genome in self._records]

    def stages(self) -> dict[str, dict[str, Any]]:
        """What each milestone scored on these rows."""
        if not (genomes := list(self.milestones.values())):
            return {}
        scored = zip(self.milestones, genomes, self._figures(genomes), strict=True)
        return {name: {"fitness": _plain(self.gap(g)), **figures} for name, g, figures in scored}

    def _figures(self, genomes: list[np.ndarray]) -> list[dict[str, Any]]:
        return [
            {"in_gap": int(rows), "ca_at_cr": _plain(ca), "cr_at_ca": _plain(cr)}
            for ca, cr, rows in self._describe(np.array(genomes))
        ]


def _plain(number: float) -> float | None:
    return float(number) if math.isfinite(number) else None
