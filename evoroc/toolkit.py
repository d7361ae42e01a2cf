"""`evolve`: the search, for a fitness that the user brings."""

import copy
import math
import os
import pickle
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.genetic.evaluation import Spread, checked_constraints
from evoroc.genetic.evolution import Evolution, evolution
from evoroc.genetic.genomes.genome import Genome, checked_sample
from evoroc.genetic.genomes.joined import Joined
from evoroc.genetic.genomes.mixed import Mixed, Records
from evoroc.genetic.genomes.numbers import SHAPES, Numbers
from evoroc.genetic.genomes.unbounded import Unbounded
from evoroc.genetic.genomes.weights import Weights
from evoroc.genetic.population import Individual
from evoroc.genetic.stopping import Record
from evoroc.genetic.toolbox import user_operators, warn_of_unused
from evoroc.options import checked_path, count, function, switch
from evoroc.runtime.deadline import now
from evoroc.runtime.display import python_progress
from evoroc.search.plan import plan_of
from evoroc.settings import EVALUATIONS, Genetic, Resources, Training
from evoroc.tables.arrays import checked_numbers
from evoroc.wording import option, places

FRONT = 100  # the default population for several objectives, since it is all of the answer
MOST_CELLS = 100_000_000  # genes in a population, or in a batch


def evolve(
    fitness: Callable[[np.ndarray], Any],
    start: Any = None,
    *,
    genome: Genome | Mixed | None = None,
    constraints: Callable[[np.ndarray], Any] | None = None,
    noisy: bool | None = None,
    evaluations: int | None = EVALUATIONS,
    seed: int = Training.seed,
    threads: int | None = None,
    toolbox: Any = None,
    callback: Callable[[Record], Any] | None = None,
    population: int | None = None,
    bias: float = Genetic.bias,
    batch: int = Genetic.batch,
    time_limit: float | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    executor: Executor | None = None,
    progress: bool = False,
) -> Evolution:
    """Minimise a function of your own with the genetic algorithm.

    Parameters
    ----------
    fitness : callable
        Gets an array W of shape (candidates, genes), and returns one number for each candidate.
        Lower is better, and NaN drops a candidate. For several objectives, it returns shape
        (candidates, objectives). Wrap a function of one candidate as
        ``lambda W: [f(w) for w in W]``.
    start : array-like of shape (genes,) or (candidates, genes), optional
        One candidate or several to begin from, such as an earlier result's `population`. It is
        required if there is no `genome`.
    genome : Genome or Mixed, optional
        What a candidate is: `Reals`, `Integers`, `Bits`, `Permutation`, a `Genome` of your own, or
        a `Mixed` of named fields, for which W is a structured array of shape (candidates,).
        Without one, unbounded real vectors are searched around `start`.
    constraints : callable, optional
        Gets W, and returns shape (candidates,) or (candidates, constraints). A candidate is
        feasible where all are 0 or less. Feasible candidates rank first, and the others by their
        violation: the sum of the constraints that are above 0.
    noisy : bool, optional
        Whether a candidate's value varies from one call to the next. If it does not, no candidate
        of a discrete or `Mixed` genome is scored twice, and the search ends when none is left. By
        default, the first eight repeats are scored again to find out. False also remembers reals.
        Noise is not averaged, so the best value is a lucky one: score the `population` again.
    evaluations : int or None, default 5000
        How many candidates to score. The starts count too, and all of them are scored even if
        they exceed it. With None it is 5,000, or fewer if the search stops improving.
    seed : int, default 0
        The same seed gives the same result.
    progress : bool, default False
        Whether to show a progress bar.
    time_limit : float, optional
        Seconds after which the search stops. It finishes the batch that it is scoring.
    callback : callable, optional
        Gets each batch's logbook record, and returns true to stop the search. A record is a dict
        with keys such as "evaluations", "best" and "median".
    checkpoint : str or path-like, optional
        A file that the search is saved to as it runs. The same call resumes from it.
    population : int, optional
        How many candidates are kept to breed from, from 2 to 100,000. By default 64, and 100 for
        several objectives.
    batch : int, default 32
        How many children are bred and scored at a time, up to 100,000.
    bias : float, default 1.7
        How much selection favours the better members, from 1 (not at all) to 2.
    toolbox : deap.base.Toolbox, optional
        DEAP operators that replace any of `select`, `mate` and `mutate`.
    executor : concurrent.futures.Executor, optional
        Where a slow fitness runs. It gets one task for each candidate, or `threads` tasks a batch.
    threads : int, optional
        The threads that score an `evoroc.Fitness`. By default, the cores that this process may
        use. Any other fitness runs in parallel only on an `executor`.

    Returns
    -------
    Evolution
        `weights` is the best candidate, `population` the best members, best first, and `logbook`
        a record for each batch. For several objectives, `front` has the members that none beats,
        and `objectives` their values. `feasible` and `violation` say whether the constraints hold.

    Examples
    --------
    Find the point nearest to (1, 2):

    >>> import evoroc
    >>> def squared_distance(W):
    ...     return ((W - [1, 2]) ** 2).sum(axis=1)
    >>> box = evoroc.Reals([-5, -5], [5, 5])
    >>> result = evoroc.evolve(squared_distance, genome=box, evaluations=2000, seed=0)
    >>> result.weights.round(2).tolist()
    [1.0, 2.0]
    """
    size = Genetic.population if population is None else population
    settings = Genetic(
        evaluations=evaluations, toolbox=toolbox, population=size, bias=bias, batch=batch
    )
    resources, seed = Resources(threads=threads, time_limit=time_limit), Training(seed=seed).seed
    for name, given in (("callback", callback), ("constraints", constraints)):
        if given is not None:
            function(name, given)
    if not callable(fitness):
        raise InputError("fitness must be an evoroc.Fitness, or a function of W.")
    warn_of_unused(toolbox)
    noisy = None if noisy is None else switch(option("noisy"), noisy)
    if records := Records(genome) if isinstance(genome, Mixed) else None:
        _check_mixed(fitness, toolbox)
        genome, start = records.genome, None if start is None else records.encoded(start)
    genome, starts = _weights(start, fitness) if genome is None else _own_copy(genome, start)
    _check_sizes(settings, genes=starts.shape[1])
    if executor is not None:
        fitness = Spread(fitness, _checked_executor(executor, fitness), resources.threads)
        if constraints is not None and not _why_unsendable(constraints, executor):
            constraints = Spread(constraints, executor, resources.threads, checked_constraints)
    if records:
        fitness = _of_records(records, fitness)
        constraints = constraints and _of_records(records, constraints)
    repeats = bool(records) or starts.dtype.kind != "f"
    plan = replace(
        plan_of(settings, seed, resources.threads),
        front=FRONT if population is None else settings.population,
        checkpoint=None if checkpoint is None else _checkpoint_file(checkpoint),
        remember=repeats if noisy is None else not noisy,
        noisy=noisy,
    )
    # Not `within`, which a fit inside the user's fitness would inherit.
    began, limit = now(), resources.time_limit or math.inf

    def watch(record: Record, _: np.ndarray) -> bool:
        if bar:
            bar(max(record["evaluations"] / plan.budget, (now() - began) / limit))
        return bool(callback and callback(record)) or now() >= began + limit

    with python_progress("Evolving", progress) as bar:
        result = evolution(genome, fitness, starts, plan, watch, constraints)
    return _in_records(records, result) if records else result


def _weights(start: Any, fitness: Any) -> tuple[Genome, np.ndarray]:
    if start is None or isinstance(start, Genome | Mixed):
        raise InputError(
            f"Give evolve a starting vector, or a genome by name: {option('genome')}evoroc.Bits(9)."
        )
    starts = checked_numbers("start", start, dimensions=2, one_row=True).astype(np.float64)
    count(1)("The number of starting vectors", len(starts))
    # The gap does not change with the length of the weights, so its optimum is never far away.
    return (Weights if _is_gap(fitness) else Unbounded)(starts), starts


def _is_gap(fitness: Any) -> bool:
    return hasattr(type(fitness), "__screening__")


def _own_copy(genome: Any, start: Any) -> tuple[Genome, np.ndarray]:
    """The search gets a copy, so that what a genome adapts does not reach the next call."""
    if not isinstance(genome, Genome):
        raise InputError(
            f"{option('genome')} takes an instance of evoroc.Reals, Integers, Bits, Permutation or "
            f"Mixed, or of a subclass of evoroc.Genome, not {genome!r}."
        )
    if isinstance(genome, Numbers) and genome.single:
        raise InputError(SHAPES.format(type(genome).__name__))
    like = checked_sample(genome)
    return copy.deepcopy(genome), like[:0] if start is None else _starts(genome, start, like)


def _of_records(
    records: Records, function: Callable[[np.ndarray], Any]
) -> Callable[[np.ndarray], Any]:
    return lambda rows: function(records.decoded(rows))


def _in_records(records: Records, result: Evolution) -> Evolution:
    members = zip(records.decoded(np.array(result.population)), result.population, strict=True)
    return replace(
        result,
        weights=records.decoded(result.weights[None])[0],
        population=[
            Individual(record, own.fitness.values, record.dtype, own.fitness.violation)
            for record, own in members
        ],
        front=None if result.front is None else records.decoded(result.front),
    )


def _starts(genome: Genome, start: Any, like: np.ndarray) -> np.ndarray:
    given = checked_numbers("start", start, dimensions=2, one_row=True)
    if given.shape[1] != like.shape[1]:
        raise InputError(f"start has {given.shape[1]} genes, but the genome has {like.shape[1]}.")
    with np.errstate(invalid="ignore"):
        starts = given.astype(like.dtype)
    changed = genome.repair(starts.copy()) != (starts if like.dtype.kind == "f" else given)
    if rows := np.flatnonzero(changed.any(axis=1)).tolist():
        name = "Mixed" if isinstance(genome, Joined) else type(genome).__name__
        raise InputError(
            f"start does not fit this {name} in {places('row', rows)} "
            "(counted from 0). Give only valid candidates, or leave start out."
        )
    return starts


def _check_mixed(fitness: Any, toolbox: Any) -> None:
    if _is_gap(fitness):
        raise InputError(
            "An evoroc.Fitness takes a matrix of weights, and a Mixed gives records. Pass it the "
            'field that holds the weights, as in lambda W: fitness(W["weights"]).'
        )
    if user_operators(toolbox).keys() - {"select"}:
        raise InputError(
            "DEAP's mate and mutate work on genes of one kind, so with a Mixed the toolbox may "
            "only select. To breed a field in your own way, make it an evoroc.Genome of your own."
        )


def _check_sizes(settings: Genetic, genes: int) -> None:
    for name in ("population", "batch"):
        if (size := getattr(settings, name)) * genes > MOST_CELLS:
            raise InputError(
                f"{option(name, size)} is too large for {genes:,} genes: their product may be at "
                f"most {MOST_CELLS:,}. Lower it."
            )


def _checked_executor(executor: Any, fitness: Any) -> Executor:
    if isinstance(executor, type) or not hasattr(executor, "submit"):
        raise InputError(
            f"{option('executor')} takes a concurrent.futures executor, such as "
            f"ProcessPoolExecutor(), not {executor!r}."
        )
    if error := _why_unsendable(fitness, executor):
        raise InputError(
            f"The fitness cannot be sent to other processes ({error}). "
            "Define it with def, at the top level of a module."
        )
    return executor


def _why_unsendable(task: Any, executor: Executor) -> Exception | None:
    try:
        if isinstance(executor, ProcessPoolExecutor):
            pickle.dumps(task)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        return error
    return None


def _checkpoint_file(checkpoint: Any) -> Path:
    try:
        path = checked_path(checkpoint).absolute()
    except InputError:
        raise InputError(
            f"{option('checkpoint')} takes a file's name, not {checkpoint!r}."
        ) from None
    if os.path.exists(path) and not os.path.isfile(path):  # noqa: PTH110, PTH113  (never raise)
        raise InputError(f"{path} is not a plain file. Give {option('checkpoint')} a file's name.")
    return path
