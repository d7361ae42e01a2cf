"""Each contestant of the toolkit's benchmark, set up as its own manual does it."""

import random
import time
from typing import Any

import cma
import numpy as np
from deap import algorithms, base, creator, tools
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.core.problem import Problem as PymooProblem
from pymoo.operators.crossover.ox import OrderCrossover
from pymoo.operators.crossover.pntx import TwoPointCrossover
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.mutation.inversion import InversionMutation
from pymoo.operators.mutation.pm import PM
from pymoo.operators.repair.rounding import RoundingRepair
from pymoo.operators.sampling import rnd
from pymoo.optimize import minimize
from toolkit_problems import Problem

import evoroc

creator.create("Lowest", base.Fitness, weights=(-1.0,))
creator.create("Member", list, fitness=creator.Lowest)


class Solved(Exception):
    """Ends a search that has reached its problem's goal."""


class Meter:
    """A problem's function, which keeps each value and the CPU time that they took."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self.seconds = problem, 0.0
        self.batches: list[np.ndarray] = []

    def __call__(self, candidates: Any) -> np.ndarray:
        began = time.thread_time()
        self.batches.append(self._problem.function(np.asarray(candidates)))
        self.seconds += time.thread_time() - began
        if self._problem.goal is not None and self.batches[-1].min() <= self._problem.goal:
            raise Solved
        return self.batches[-1]

    @property
    def values(self) -> np.ndarray:
        """Those within the budget."""
        return np.concatenate(self.batches)[: self._problem.budget]


def with_evoroc(problem: Problem, meter: Meter, seed: int) -> np.ndarray | None:
    """Here and below, the objectives of the front that was found, where there are several."""
    genome: evoroc.Genome
    if problem.kind in ("bits", "permutation"):
        genome = (evoroc.Bits if problem.kind == "bits" else evoroc.Permutation)(len(problem.low))
    else:
        genome = (evoroc.Reals if problem.kind == "reals" else evoroc.Integers)(
            problem.low, problem.high
        )
    return evoroc.evolve(meter, genome=genome, evaluations=problem.budget, seed=seed).objectives


def _pymoo_operators(kind: str) -> dict[str, Any]:
    rounded = {"prob": 1.0, "eta": 3.0, "vtype": float, "repair": RoundingRepair()}
    parts = {
        "reals": (),
        "integers": (rnd.IntegerRandomSampling(), SBX(**rounded), PM(**rounded)),
        "bits": (rnd.BinaryRandomSampling(), TwoPointCrossover(), BitflipMutation()),
        "permutation": (rnd.PermutationRandomSampling(), OrderCrossover(), InversionMutation()),
    }
    return dict(zip(("sampling", "crossover", "mutation"), parts[kind], strict=False))


def with_pymoo(problem: Problem, meter: Meter, seed: int) -> np.ndarray | None:
    class Posed(PymooProblem):
        def _evaluate(self, x: np.ndarray, out: dict[str, Any], *_: Any, **__: Any) -> None:
            out["F"] = meter(x).astype(float)

    objectives = 1 if problem.front is None else problem.front.shape[1]
    posed = Posed(n_var=len(problem.low), n_obj=objectives, xl=problem.low, xu=problem.high)
    algorithm = (GA if objectives == 1 else NSGA2)(**_pymoo_operators(problem.kind))
    return minimize(posed, algorithm, ("n_eval", problem.budget), seed=seed).F


def with_pycma(problem: Problem, meter: Meter, seed: int) -> None:
    """With restarts, or it would leave most of the budget unspent."""
    rng = np.random.default_rng(seed)
    options = {"bounds": [problem.low, problem.high], "maxfevals": problem.budget, "verbose": -9}
    cma.fmin2(
        None,
        lambda: rng.uniform(problem.low, problem.high),
        (problem.high - problem.low).mean() / 4,
        options | {"seed": seed + 1},
        restarts=9,
        parallel_objective=lambda candidates: meter(candidates).tolist(),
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
