"""The steady-state, rank-based search, after Whitley's GENITOR."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from deap import tools

from evoroc.errors import InputError
from evoroc.genetic.fame import Fame
from evoroc.genetic.genomes.genome import Genome
from evoroc.genetic.memory import Memory
from evoroc.genetic.pareto import ParetoPopulation
from evoroc.genetic.population import Population
from evoroc.genetic.scores import Scores
from evoroc.genetic.stopping import Record, Stop

NOTHING_VALID = (
    "The fitness{} is NaN at the start and all around it. Check it, give a start where it is "
    "defined, or return a penalty in place of NaN."
)


def run(
    search: "Genitor",
    score: Callable[[np.ndarray], Scores],
    stop: Stop,
    batch: int,
    logbook: tools.Logbook,
    memory: Memory | None,
) -> None:
    while not stop(logbook):
        children = search.ask(batch, most=stop.budget - search.spent)
        if memory is None:
            search.tell(children, score(children), len(children))
        elif scored := memory.scored(children, score, search.breeder.mutate):
            search.tell(*scored)
        else:
            stop.exhausted = True
            return
        logbook.append(search.statistics())


class Breeding(Protocol):
    def breed(self, population: Population, count: int) -> np.ndarray: ...
    def mutate(self, children: np.ndarray) -> np.ndarray: ...
    def restart(self) -> None: ...
    def learn(self, scores: Scores, entered: int) -> int:
        """Gives how many of these children had members as their parents."""


class Genitor:
    """Lower fitness is better. For several objectives, the population has `front` members."""

    def __init__(
        self,
        genome: Genome,
        starts: np.ndarray,
        population: Population,
        breeder: Breeding,
        *,
        front: int,
        rng: np.random.Generator,
    ) -> None:
        self.genome, self.breeder, self.rng, self.front = genome, breeder, rng, front
        self.population, self.fame = population, Fame()
        self._starts = list({genome.key(start): start for start in starts}.values())
        self.spent, self._survival, self._collapsed, self._bred = 0, 0.0, False, 0

    def ask(self, count: int, most: int) -> np.ndarray:
        """Children: select by rank, mate, mutate. At first and after a collapse, a sample."""
        self._collapsed = self.fame.stale >= self.genome.restart_after
        if self.spent and not self._collapsed:
            self._bred = min(count, most)
            return self.breeder.breed(self.population, self._bred)
        starts = [] if self.spent else self._starts
        room = max(0, min(self.population.size, most) - len(starts))
        return self.genome.repair(np.array([*starts, *self.genome.sample(room, self.rng)]))

    def tell(self, children: np.ndarray, scores: Scores, cost: int) -> None:
        """Each child enters by rank, or not at all. Others may follow those that were asked for."""
        values, tried = scores.values, len(children)
        if not self.spent and values.ndim > 1:
            self.population = ParetoPopulation(self.front, self.genome.key, values.shape[1])
        if self._collapsed and not np.isnan(values).all():
            self.fame.retire(self.population)
            self.breeder.restart()
        entered = self.population.offer(children, values, scores.violations)
        if not self.population:
            raise InputError(
                NOTHING_VALID.format("" if scores.violations is None else " or a constraint")
            )
        if self.spent and not self._collapsed:
            bred = scores if len(children) == self._bred else scores.rows(slice(self._bred))
            tried = self.breeder.learn(bred, entered * self._bred // len(children))
        if values.ndim == 1:
            self.fame.note(children, scores, self.population, tried)
        self.spent, self._survival = self.spent + cost, entered / len(children)

    @property
    def violation(self) -> float:
        """The least so far."""
        return self.fame.violation if self.fame.best.size else self.population.violation

    def statistics(self) -> Record:
        record = {"phase": "evolution", "evaluations": self.spent, **self.population.figures()}
        if self.fame.retired.size:
            record["best"] = self.fame.value
        if (violations := self.population.violations) is not None:
            record["feasible"] = float(np.mean(violations == 0))
            record["violation"] = self.violation
        diversity = self.genome.distance(*self.population.pairs())
        return record | {"diversity": diversity, "survival": self._survival}
