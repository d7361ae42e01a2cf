"""One whole search: the loop, with its random state and its fitness's threads around it."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from deap import tools

from evoroc.genetic.evaluation import evaluator
from evoroc.genetic.genomes.genome import Genome
from evoroc.genetic.loop import Genitor, run
from evoroc.genetic.population import Individual
from evoroc.genetic.stopping import Record, Stop
from evoroc.genetic.toolbox import seeded_global_random


@dataclass(frozen=True)
class Evolution:
    """The best genome found, the last population (best first), and a record for each batch."""

    weights: np.ndarray
    population: list[Individual]
    logbook: tools.Logbook


@dataclass(frozen=True, kw_only=True)
class Plan:
    budget: int
    patience: float
    population: int
    bias: float
    batch: int
    seed: int
    threads: int
    toolbox: Any = None


def evolution(
    genome: Genome,
    fitness: Callable[[np.ndarray], Any],
    starts: np.ndarray,
    plan: Plan,
    watch: Callable[[Record, np.ndarray], bool],
) -> Evolution:
    """`watch` gets each record with the best genome so far, and returns true to stop."""
    rng = np.random.default_rng(plan.seed)
    search = Genitor(
        genome, starts, size=plan.population, bias=plan.bias, rng=rng, operators=plan.toolbox
    )
    stop = Stop(plan.budget, plan.patience, lambda record: watch(record, search.fame[0]))
    stock_random = nullcontext() if plan.toolbox is None else seeded_global_random(plan.seed)
    with stock_random, evaluator(fitness, search.population, plan.threads) as evaluate:
        logbook = run(search, evaluate, stop, plan.batch)
    return Evolution(np.array(search.fame[0]), search.population.individuals(), logbook)
