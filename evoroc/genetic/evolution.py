"""One whole search: the loop, with its random state, threads and checkpoint around it."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import numpy as np
from deap import tools

from evoroc.genetic.checkpoint import digest_of
from evoroc.genetic.evaluation import Scorer, evaluator
from evoroc.genetic.gaussian import WithGaussian
from evoroc.genetic.genomes.genome import Genome
from evoroc.genetic.genomes.joined import BUILT_IN, Joined
from evoroc.genetic.genomes.multi_operator import MultiOperatorGenome
from evoroc.genetic.genomes.numbers import Numbers, Reals
from evoroc.genetic.genomes.unbounded import Unbounded
from evoroc.genetic.loop import Breeding, Genitor, run
from evoroc.genetic.memory import Memory
from evoroc.genetic.operator_selection import OperatorSelection
from evoroc.genetic.packed import PackedPopulation
from evoroc.genetic.pareto import ParetoPopulation
from evoroc.genetic.population import Individual, Population
from evoroc.genetic.resuming import Resumable
from evoroc.genetic.stopping import Record, Stop
from evoroc.genetic.toolbox import Breeder, seeded_global_random, user_operators
from evoroc.runtime.display import Bold, View, Viewable
from evoroc.wording import counted, listed


@dataclass(frozen=True)
class Evolution(Viewable):
    """What `evolve` found. Print it, or end a cell with it.

    Attributes
    ----------
    weights : ndarray
        The best genome; of a `Mixed`, a record. For several objectives, the first of `front`.
    population : list of ndarray
        The best members, best first, each with its `fitness`.
    logbook : deap.tools.Logbook
        A record for each batch.
    front : ndarray or None
        For several objectives, the genomes that none beats, in the order of their `objectives`.
    objectives : ndarray or None
        A row for each member of `front`.
    violation : float
        The sum of the best genome's constraints that are above 0. A front's members share it.
    """

    weights: np.ndarray
    population: list[Individual] = field(repr=False)
    logbook: tools.Logbook = field(repr=False)
    front: np.ndarray | None = None
    objectives: np.ndarray | None = None
    violation: float = 0.0

    @property
    def feasible(self) -> bool:
        """Whether `weights`, and every member of a front, meets all the constraints."""
        return self.violation == 0

    def __view__(self) -> View:
        spent = f"after {counted(self.logbook[-1]['evaluations'], 'evaluation')}"
        if not self.feasible:
            yield Bold(f"Nothing feasible was found. The least violation is {self.violation:.6g}.")
        if self.objectives is None:
            yield Bold(f"The best fitness is {self.population[0].fitness.values[0]:,.6g}, {spent}.")
            yield f"Its genome: {_shown(self.weights)}"
        else:
            yield Bold(f"A front of {counted(len(self.objectives), 'genome')}, {spent}.")
            ranges = np.column_stack([self.objectives.min(axis=0), self.objectives.max(axis=0)])
            rows = ([str(n), *map("{:,.6g}".format, own)] for n, own in enumerate(ranges, start=1))
            yield [["Objective", "Lowest", "Highest"], *rows]


def _shown(genes: Any) -> str:
    if isinstance(genes, np.void):
        fields = ((name, genes[name]) for name in genes.dtype.names or ())
        return "; ".join(f"{name} = {_shown(own)}" for name, own in fields)
    if isinstance(genes, np.ndarray):
        genes = genes.astype(int) if genes.dtype == bool else genes.ravel()
        return listed([_shown(gene) for gene in genes], 20)
    return f"{genes:.4g}" if isinstance(genes, float | np.floating) else str(genes)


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
    front: int = 0  # the population for several objectives; with 0, the fitness must give one
    checkpoint: Path | None = None
    remember: bool = False  # scores, so that no candidate is scored twice
    noisy: bool | None = None  # the fitness; None where that is still to be found out


def evolution(
    genome: Genome,
    fitness: Callable[[np.ndarray], Any],
    starts: np.ndarray,
    plan: Plan,
    watch: Callable[[Record, np.ndarray], bool],
    constraints: Callable[[np.ndarray], Any] | None = None,
) -> Evolution:
    """`watch` gets each record with the best genome so far, and returns true to stop."""
    rng = np.random.default_rng(plan.seed)
    built_in = genome.built_in if isinstance(genome, Joined) else type(genome) in BUILT_IN
    packed = built_in and constraints is None
    population = (PackedPopulation if packed else Population)(plan.population, genome.key)
    breeder = _breeder(genome, plan, rng, started=len(starts) > 0)
    memory = None
    if plan.remember:
        memory = Memory(genome, not built_in, rng, trusted=plan.noisy is False)
    search = Genitor(genome, starts, population, breeder, front=plan.front, rng=rng)

    def watch_and_save(record: Record) -> bool:
        stopped = watch(record, search.fame.best)
        if saved and saved.checkpoint.due:
            saved.save()
        return stopped

    stop, logbook = Stop(plan.budget, plan.patience, watch_and_save), tools.Logbook()
    # A restart's sample must be scored in full, however good the population that it replaces, and
    # a remembered value must be exact.
    screened = genome.restart_after == math.inf and not memory
    with (
        nullcontext() if plan.toolbox is None else seeded_global_random(plan.seed),
        evaluator(
            fitness, population if screened else Population(1), plan.threads, plan.front > 0
        ) as evaluate,
    ):
        score, saved = Scorer(evaluate, constraints), None
        if plan.checkpoint:
            parts = search, score, stop, logbook, memory
            saved = Resumable(plan.checkpoint, _settings(plan, starts), plan.toolbox, *parts)
            saved.resume()
        resumed_at = search.spent
        run(search, score, stop, plan.batch, logbook, memory)
        if saved and search.spent > resumed_at:
            saved.save()
    logbook.header = list(logbook[0])
    return _result(search, logbook)


def _breeder(genome: Genome, plan: Plan, rng: np.random.Generator, started: bool) -> Breeding:
    operators = user_operators(plan.toolbox)
    if operators or type(genome) not in (*BUILT_IN, Joined):
        plain = Breeder(genome, plan.bias, rng, operators)
        if operators or not isinstance(genome, Unbounded):
            return plain
        return WithGaussian(
            plain, genome.axes, Reals.RESERVED, rng, started=False, needed=lambda: genome.outgrown
        )
    moves = OperatorSelection(cast(MultiOperatorGenome, genome), plan.bias, rng)
    if isinstance(genome, Numbers | Joined) and len(genome.axes.columns):
        return WithGaussian(moves, genome.axes, genome.RESERVED, rng, started=started)
    return moves


def _settings(plan: Plan, starts: np.ndarray) -> dict[str, Any]:
    return {
        "evaluations": [plan.budget, plan.patience],
        "population": [plan.population, plan.front],
        "bias": plan.bias,
        "batch": plan.batch,
        "seed": str(plan.seed),  # which may pass 64 bits
        "start": digest_of(starts),
        "noisy": plan.noisy,
    }


def _result(search: Genitor, logbook: tools.Logbook) -> Evolution:
    population = search.population
    if not isinstance(population, ParetoPopulation):
        search.fame.bring_back(population)
        return Evolution(
            search.fame.best, population.individuals(), logbook, violation=search.violation
        )
    order = np.lexsort(population.values[: population.front].T[::-1])
    front, objectives = population.genomes[order], population.values[order]
    return Evolution(
        front[0].copy(), population.individuals(), logbook, front, objectives, search.violation
    )
