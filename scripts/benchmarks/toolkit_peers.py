"""Each contestant of the toolkit's benchmark, set up as its own manual does it."""

import random
import time
from itertools import count
from typing import Any

import cma
import cmaes
import numpy as np
from deap import algorithms, base, creator, tools
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.algorithms.soo.nonconvex.isres import ISRES
from pymoo.core.mixed import MixedVariableGA
from pymoo.core.problem import Problem as PymooProblem
from pymoo.core.variable import Integer, Real
from pymoo.operators.crossover.ox import OrderCrossover
from pymoo.operators.crossover.pntx import TwoPointCrossover
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.mutation.inversion import InversionMutation
from pymoo.operators.mutation.pm import PM
from pymoo.operators.repair.rounding import RoundingRepair
from pymoo.operators.sampling import rnd
from pymoo.optimize import minimize
from scipy.optimize import Bounds, NonlinearConstraint, differential_evolution
from toolkit_problems import Problem

import evoroc

creator.create("Lowest", base.Fitness, weights=(-1.0,))
creator.create("Member", list, fitness=creator.Lowest)


class Finished(Exception):
    """Ends a search that has reached its problem's goal, or has gone past its budget."""


class Meter:
    """A problem's function. It keeps the values, infinite where infeasible, and their CPU time."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self.seconds, self.spent = problem, 0.0, 0
        self.batches: list[np.ndarray] = []

    def __call__(self, candidates: Any) -> np.ndarray:
        problem, began, candidates = self._problem, time.thread_time(), np.asarray(candidates)
        if self.spent >= problem.budget and problem.front is None:
            raise Finished
        values = counted = problem.function(candidates)
        if problem.constraints:
            feasible = (problem.constraints(candidates) <= 0).all(axis=1)
            feasible &= ((problem.low <= candidates) & (candidates <= problem.high)).all(axis=1)
            counted = np.where(feasible & ~np.isnan(values), values, np.inf)
        self.batches.append(counted)
        self.spent += len(values)
        self.seconds += time.thread_time() - began
        if problem.goal is not None and counted.min() <= problem.goal:
            raise Finished
        return values

    @property
    def values(self) -> np.ndarray:
        """Those within the budget."""
        return np.concatenate(self.batches)[: self._problem.budget]


def with_evoroc(problem: Problem, meter: Meter, seed: int) -> np.ndarray | None:
    """Here and below, the objectives of the front that was found, where there are several."""
    low, high, whole = problem.low, problem.high, problem.integers
    genome: Any = {
        "bits": lambda: evoroc.Bits(len(low)),
        "permutation": lambda: evoroc.Permutation(len(low)),
        "reals": lambda: evoroc.Reals(low, high),
        "integers": lambda: evoroc.Integers(low, high),
        "mixed": lambda: evoroc.Mixed(
            whole=evoroc.Integers(low[:whole], high[:whole]),
            real=evoroc.Reals(low[whole:], high[whole:]),
        ),
    }[problem.kind]()
    return evoroc.evolve(
        (lambda W: meter(np.hstack([W["whole"], W["real"]]))) if whole else meter,
        genome=genome,
        constraints=problem.constraints,
        evaluations=problem.budget,
        seed=seed,
    ).objectives


def _pymoo_operators(kind: str) -> dict[str, Any]:
    rounded = {"prob": 1.0, "eta": 3.0, "vtype": float, "repair": RoundingRepair()}
    parts = {
        "reals": (),
        "integers": (rnd.IntegerRandomSampling(), SBX(**rounded), PM(**rounded)),
        "bits": (rnd.BinaryRandomSampling(), TwoPointCrossover(), BitflipMutation()),
        "permutation": (rnd.PermutationRandomSampling(), OrderCrossover(), InversionMutation()),
    }
    return dict(zip(("sampling", "crossover", "mutation"), parts[kind], strict=False))


def with_pymoo(problem: Problem, meter: Meter, seed: int, algorithm: Any = None) -> Any:
    """Its GA, its mixed-variable GA or NSGA-II, unless another algorithm is given."""

    class Posed(PymooProblem):
        def _evaluate(self, x: Any, out: dict[str, Any], *_: Any, **__: Any) -> None:
            x = [[row[name] for name in self.vars] for row in x] if problem.integers else x
            out["F"] = meter(x).astype(float)
            if problem.constraints:
                out["G"] = problem.constraints(x)

    objectives = 1 if problem.front is None else problem.front.shape[1]
    if problem.integers:
        kinds = [Integer] * problem.integers + [Real] * (len(problem.low) - problem.integers)
        bounded = enumerate(zip(kinds, problem.low, problem.high, strict=True))
        posed = Posed(vars={f"x{n}": kind(bounds=(lo, hi)) for n, (kind, lo, hi) in bounded})
        algorithm = MixedVariableGA()
    else:
        limits = problem.constraints(problem.high[None]).shape[1] if problem.constraints else 0
        shape = {"n_var": len(problem.low), "n_obj": objectives, "n_ieq_constr": limits}
        posed = Posed(**shape, xl=problem.low, xu=problem.high)
    algorithm = algorithm or (GA if objectives == 1 else NSGA2)(**_pymoo_operators(problem.kind))
    return minimize(posed, algorithm, ("n_eval", problem.budget), seed=seed).F


def with_isres(problem: Problem, meter: Meter, seed: int) -> None:
    """pymoo's evolution strategy for constraints, which was designed on G1 to G11."""
    with_pymoo(problem, meter, seed, ISRES())


def _first_mean(problem: Problem, rng: np.random.Generator) -> np.ndarray:
    """In the middle 80% of the box, and the first step is a fifth of it: COCO's usual setting."""
    return problem.low + rng.uniform(0.1, 0.9, len(problem.low)) * (problem.high - problem.low)


def with_pycma(problem: Problem, meter: Meter, seed: int) -> None:
    """Restarts with a doubled population (IPOP), and an augmented Lagrangian for constraints.

    BBOB is defined outside its box too, and there pycma is quicker without bounds.
    """
    rng, span = np.random.default_rng(seed), problem.high - problem.low
    options: dict[str, Any] = {"verbose": -9}
    if problem.integers or problem.constraints:
        options |= {"bounds": [problem.low, problem.high], "CMA_stds": span / span.max()}
        options |= {"integer_variables": list(range(problem.integers))}
    for restart in count():
        size = (4 + int(3 * np.log(len(span)))) << restart
        more = {"popsize": size, "seed": rng.integers(1, 2**31)}
        search = cma.CMAEvolutionStrategy(_first_mean(problem, rng), span.max() / 5, options | more)
        known: dict[bytes, Any] = {}  # so that the functions are called once a generation
        lagrangian = cma.ConstrainedFitnessAL(
            lambda x, known=known: known[x.tobytes()][0],
            lambda x, known=known: known[x.tobytes()][1:],
            logging=0,
        )
        while not search.stop():
            asked = search.ask()
            values = meter(asked)
            if problem.constraints:
                rows = np.column_stack([values, problem.constraints(np.array(asked))])
                mean = search.result.xfavorite[None]  # which the Lagrangian may ask for, for free
                known.clear()
                known |= {x.tobytes(): row for x, row in zip(asked, rows, strict=True)}
                known[mean.tobytes()] = np.append(problem.function(mean), problem.constraints(mean))
                values = np.array([lagrangian(x) for x in asked])
            search.tell(asked, values.tolist())
            if problem.constraints:
                lagrangian.update(search)


def with_cmaes(problem: Problem, meter: Meter, seed: int) -> None:
    """IPOP as its manual writes it, and for integers its CMA-ES with margin."""
    rng, bounds = np.random.default_rng(seed), np.column_stack([problem.low, problem.high])
    span = problem.high - problem.low
    for restart in count():
        size = (4 + int(3 * np.log(len(span)))) << restart
        more = {"population_size": size, "seed": rng.integers(2**31)}
        first = _first_mean(problem, rng), span.max() / 5
        if problem.integers:
            steps = 1.0 * (np.arange(len(span)) < problem.integers)
            search = cmaes.CMAwM(*first, bounds, steps, cov=np.diag(span / span.max()) ** 2, **more)
        else:
            search = cmaes.CMA(*first, **more)
        while not search.should_stop():
            asked = [search.ask() for _ in range(size)]
            scored, told = zip(*asked, strict=True) if problem.integers else (asked, asked)
            search.tell(list(zip(told, meter(scored), strict=True)))


def with_scipy(problem: Problem, meter: Meter, seed: int) -> None:
    """Differential evolution with its default strategy. It starts again once it has converged."""
    rng, limits = np.random.default_rng(seed), problem.constraints

    def metered_limits(x: np.ndarray) -> np.ndarray:
        """It scores only the feasible, so its evaluations are counted here."""
        assert limits
        meter(rows := np.atleast_2d(x.T))
        return limits(rows).T if x.ndim > 1 else limits(rows)[0]

    while True:
        differential_evolution(
            lambda x: (problem.function if limits else meter)(x.T) if x.size else np.empty(0),
            Bounds(problem.low, problem.high),
            constraints=NonlinearConstraint(metered_limits, -np.inf, 0) if limits else (),
            integrality=np.arange(len(problem.low)) < problem.integers,
            maxiter=problem.budget,
            tol=1e-12,
            polish=False,
            vectorized=True,
            updating="deferred",
            rng=rng,
        )


def with_deap(problem: Problem, meter: Meter, seed: int) -> None:
    random.seed(seed)
    rng, genes, size = np.random.default_rng(seed), len(problem.low), 100
    low, high, toolbox = problem.low[0].item(), problem.high[0].item(), base.Toolbox()
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", tools.cxTwoPoint)
    first: np.ndarray = rng.integers(int(low), int(high), (size, genes), endpoint=True)
    if problem.kind == "reals":
        first = rng.uniform(low, high, (size, genes))
        toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=high / 10, indpb=1 / genes)
    elif problem.kind == "integers":
        toolbox.register("mutate", tools.mutUniformInt, low=low, up=high, indpb=1 / genes)
    elif problem.kind == "bits":
        toolbox.register("mutate", tools.mutFlipBit, indpb=1 / genes)
    else:
        first = rng.random((size, genes)).argsort()
        toolbox.register("mate", tools.cxOrdered)
        toolbox.register("mutate", tools.mutInversion)
    # A batch at a time, like the others. Every child is bred, so none is a clone left unscored.
    toolbox.register("evaluate", meter)
    toolbox.register("map", lambda score, members: score(members)[:, None].tolist())
    members = [creator.Member(row) for row in first.tolist()]
    algorithms.eaSimple(members, toolbox, 1.0, 0.2, problem.budget // size - 1, verbose=False)
