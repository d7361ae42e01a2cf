"""One run of one method on one set of rows: its fitness, its best so far, and its history."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from evoroc.genetic.evaluation import values_of
from evoroc.genetic.evolution import evolution
from evoroc.genetic.genomes.genome import Genome
from evoroc.genetic.stopping import Record
from evoroc.runtime.deadline import overdue, seconds_left
from evoroc.search.floor import violations
from evoroc.search.monitor import Monitor
from evoroc.search.plan import plan_of
from evoroc.settings import SearchSettings

SEEDING_SHARE = 0.3  # of a trial's progress
SEEDING_ENDS, METHOD_ENDS_BEFORE_REFINEMENT = 0.4, 0.8  # as shares of its time
PhaseRates = dict[str, np.ndarray]  # by phase, (records, 2): `ca_at_cr` and `cr_at_ca`, or NaN


class Trial:
    def __init__(
        self,
        fitness: Callable[[np.ndarray], Any],
        describe: Callable[[np.ndarray], np.ndarray],
        best: np.ndarray,
        settings: SearchSettings,
        monitor: Monitor,
        constraints: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> None:
        """`describe` gives each genome's two rates and its gap in rows. Time counts from here.

        With `constraints`, of shape (genomes, any), genomes rank by their violation first.
        """
        self.constraints, self.best_violation = constraints, math.inf if constraints else 0.0
        self.fitness, self._describe, self.best = fitness, describe, best
        self.settings, self.monitor = settings, monitor
        self._seconds = seconds_left()
        self.plan, self.best_gap = plan_of(settings, settings.seed, settings.threads), math.inf
        self.spent = 0
        self.called_off = False  # by the callback
        self.out_of_time = False
        self.notes: list[str] = []
        self.milestones: dict[str, np.ndarray] = {}  # each seed, and the end of each phase
        self.population: np.ndarray | None = None  # the GA's last, best first
        self._records: list[tuple[Record, np.ndarray]] = []

    def run(
        self,
        method: Callable[[float], None],
        refinement: Callable[[], Iterable[tuple[np.ndarray, str]]],
    ) -> None:
        """The method, which gets its share of the time, and then any rounds of refinement."""
        refine = self.settings.refine
        method(METHOD_ENDS_BEFORE_REFINEMENT if refine else 1.0)
        self.milestones[self.settings.method] = self.best
        if refine and not self.should_stop():
            self.follow("refinement", refinement())
            self.milestones["refined"] = self.best
        self.report_progress(1.0)

    def should_stop(self, share_of_time: float = 1.0) -> bool:
        late = overdue(spare=(1 - share_of_time) * self._seconds if share_of_time < 1 else 0)
        self.out_of_time |= late
        return late or self.called_off or self.monitor.stop.is_set()

    def gap(self, genome: np.ndarray) -> float:
        return float(values_of(self.fitness, genome[None])[0])

    def violations(self, genomes: np.ndarray) -> np.ndarray:
        """0 for those that meet the constraints."""
        if self.constraints is None:
            return np.zeros(len(genomes))
        return violations(self.constraints(genomes))

    def fittest(self, genomes: np.ndarray) -> np.ndarray:
        """Among those with the least violation."""
        return np.asarray(genomes[np.lexsort((self.fitness(genomes), self.violations(genomes)))[0]])

    def keep_if_better(
        self, genome: np.ndarray, gap: float, violation: float | None = None
    ) -> None:
        if violation is None:
            violation = float(self.violations(genome[None])[0])
        if (violation, gap) < (self.best_violation, self.best_gap):
            self.best, self.best_gap, self.best_violation = genome, gap, violation

    def record(
        self, phase: str, genome: np.ndarray, median: float, worst: float, **more: float
    ) -> None:
        """`genome` is the one whose rates the history shows."""
        record = {"phase": phase, "evaluations": self.spent, "best": self.best_gap}
        record |= {"median": median, "worst": worst, "diversity": None, "survival": None} | more
        self._records.append((record, genome))
        if self.monitor.callback and not self.called_off:
            self.called_off = bool(self.monitor.callback(dict(record)))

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

        def watch(record: Record, best: np.ndarray) -> bool:
            self.spent = record["evaluations"]
            self.keep_if_better(np.array(best), record["best"], record.get("violation", 0.0))
            figures = {name: record[name] for name in ("median", "worst", "diversity", "survival")}
            self.record("evolution", self.best, **figures)
            self.report_progress(
                SEEDING_SHARE + (1 - SEEDING_SHARE) * self.spent / self.plan.budget
            )
            return self.should_stop(share_of_time)

        if not self.called_off:
            found = evolution(genome, self.fitness, starts, self.plan, watch, self.constraints)
            self.population = np.array(found.population)

    def report_progress(self, share: float) -> None:
        self.monitor.report(share)

    def history(self) -> list[Record]:
        """The records, with the rates and the count in the gap; None where undefined."""
        distinct = {id(genome): genome for _, genome in self._records}
        figures = dict(zip(distinct, self._figures(list(distinct.values())), strict=True))
        return [record | figures[id(genome)] for record, genome in self._records]

    def rates_by(self, describe: Callable[[np.ndarray], np.ndarray]) -> PhaseRates:
        """The history's two rates on other rows, which `describe` holds."""
        distinct = {id(genome): genome for _, genome in self._records}
        if not distinct:
            return {}
        rates = dict(zip(distinct, describe(np.array(list(distinct.values()))), strict=True))
        phases: dict[str, list[np.ndarray]] = {}
        for record, genome in self._records:
            phases.setdefault(record["phase"], []).append(rates[id(genome)][:2])
        return {phase: np.array(own) for phase, own in phases.items()}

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


def with_unseen_rates(history: list[Record], folds: list[PhaseRates]) -> list[Record]:
    """Each record gets the inner folds' mean rates after as many steps of the same phase.

    A fold that has ended keeps its last rates. Once all have ended, there are none.
    """
    means = {}
    for phase in folds[0] if folds else ():
        if all(phase in fold for fold in folds):
            steps = np.arange(max(len(fold[phase]) for fold in folds))
            held = [fold[phase].take(steps, axis=0, mode="clip") for fold in folds]
            means[phase] = iter(np.mean(held, axis=0).tolist())
    records, unknown = [], (math.nan, math.nan)
    for record in history:
        ca, cr = next(means[record["phase"]], unknown) if record["phase"] in means else unknown
        records.append(record | {"unseen_ca_at_cr": _plain(ca), "unseen_cr_at_ca": _plain(cr)})
    return records


def _plain(number: float) -> float | None:
    return float(number) if math.isfinite(number) else None
