"""The steady-state, rank-based search, after Whitley's GENITOR."""

from collections.abc import Callable
from typing import Any

import numpy as np
from deap import tools

from evoroc.errors import InputError
from evoroc.genetic.genomes.genome import Genome
from evoroc.genetic.population import Individual, Population
from evoroc.genetic.stopping import Record, Stop
from evoroc.genetic.toolbox import build_toolbox


def run(
    search: "Genitor", fitness: Callable[[np.ndarray], np.ndarray], stop: Stop, batch: int
) -> tools.Logbook:
    logbook = tools.Logbook()
    logbook.header = ["phase", "evaluations", *search.statistics_of.fields]
    while not stop(logbook):
        children = search.ask(batch, most=stop.budget - search.spent)
        search.tell(children, fitness(children))
        logbook.record(**search.statistics())
    return logbook


class Genitor:
    """Lower fitness is better. `operators` may replace `select`, `mate` and `mutate`."""

    def __init__(
        self,
        genome: Genome,
        starts: np.ndarray,
        *,
        size: int,
        bias: float,
        rng: np.random.Generator,
        operators: Any = None,
    ) -> None:
        self.genome, self._starts, self._rng = genome, starts, rng
        self.population = Population(size, genome.key)
        self.toolbox = build_toolbox(genome, bias, rng, operators)
        self.fame = tools.HallOfFame(1, similar=np.array_equal)
        self.statistics_of = _statistics()
        self.spent = 0

    def ask(self, count: int, most: int) -> np.ndarray:
        """Children: select by rank, mate, mutate. At first, the starts and a sample."""
        if not self.spent:
            starts = list({self.genome.key(start): start for start in self._starts}.values())
            room = max(0, min(self.population.size, most) - len(starts))
            return np.array([*starts, *self.genome.sample(room, self._rng)])
        mothers, fathers = self.toolbox.select(self.population, min(count, most))
        return self.toolbox.mutate(self.toolbox.mate(mothers, fathers))

    def tell(self, children: np.ndarray, values: np.ndarray) -> None:
        """Each child enters by rank, or not at all."""
        ranked = self.population.values
        best = ranked[0] if ranked else None
        entered = self.population.offer(children, values.tolist())
        if not ranked:
            raise InputError("The fitness is NaN at the start and all around it.")
        if self.spent:
            self.genome.adapt(entered, len(children))
        self.spent += len(children)
        if best is None or ranked[0] < best:
            first = int(np.nanargmin(values))  # of equals, so that a start keeps its place
            self.fame.update([Individual(children[first], (values[first],), children.dtype)])

    def statistics(self) -> Record:
        figures = self.statistics_of.compile(self.population.values)
        return {"phase": "evolution", "evaluations": self.spent, **figures}


def _statistics() -> tools.Statistics:
    """Over a population's values, which are in order already."""
    statistics = tools.Statistics()
    statistics.register("best", lambda ranked: ranked[0])
    statistics.register("median", lambda r: (r[len(r) // 2] + r[~(len(r) // 2)]) / 2)
    statistics.register("worst", lambda ranked: ranked[-1])
    return statistics
