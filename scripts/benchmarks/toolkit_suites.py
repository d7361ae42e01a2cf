"""Public suites: COCO's BBOB and its mixed-integer form, and the constrained G1 to G11."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir
from functools import partial
from itertools import product
from typing import Any

import cocoex
import ioh
import numpy as np
from pymoo.problems import get_problem
from toolkit_problems import Problem

GROUPS = {
    "separable": range(1, 6),
    "mildly conditioned": range(6, 10),
    "ill-conditioned": range(10, 15),
    "multimodal": range(15, 20),
    "weak structure": range(20, 25),
}
TARGETS = np.logspace(2, -8, 51)  # above the optimum
BBOB_BUDGET, MIXED_BUDGET = 2000, 500  # evaluations a gene
EQUAL_WITHIN = 1e-4  # the suite's own tolerance for an equality, which pymoo uses too


def _above(function: Callable[..., Any], optimum: float, x: np.ndarray) -> np.ndarray:
    return np.array(function(x), ndmin=1) - optimum


def _row_by_row(function: Callable[..., float], x: np.ndarray) -> list[float]:
    return [function(row) for row in x]


def bbob(group: str, genes: int, instances: Sequence[int]) -> Iterator[Problem]:
    for number, instance in product(GROUPS[group], instances):
        theirs = ioh.get_problem(number, instance, genes)
        yield Problem(
            f"BBOB f{number}, instance {instance}, {genes} genes",
            "reals",
            partial(_above, theirs, theirs.optimum.y),
            theirs.bounds.lb,
            theirs.bounds.ub,
            budget=BBOB_BUDGET * genes,
            goal=TARGETS[-1],
        )


def mixed(group: str, genes: int, instances: Sequence[int]) -> Iterator[Problem]:
    """Four fifths of the genes are integers, with 2, 4, 8 or 16 values."""
    for number, instance in product(GROUPS[group], instances):
        suite = cocoex.Suite("bbob-mixint", f"instances:{instance}", f"dimensions:{genes}")
        theirs = suite.get_problem_by_function_dimension_instance(number, genes, instance)
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            theirs._best_parameter("print")  # COCO gives the optimum only in this file
            optimum = theirs(np.loadtxt("._bbob_problem_best_parameter.txt"))
        yield Problem(
            f"bbob-mixint f{number}, instance {instance}, {genes} genes",
            "mixed",
            partial(_above, partial(_row_by_row, theirs), optimum),
            np.array(theirs.lower_bounds),
            np.array(theirs.upper_bounds),
            budget=MIXED_BUDGET * genes,
            goal=TARGETS[-1],
            integers=theirs.number_of_integer_variables,
        )


def _constrained(name: str) -> Problem:
    """Its value is the gap to the known optimum, as a share of that optimum."""
    theirs = get_problem(name)
    optimum = theirs.pareto_front().item()

    def gap(x: np.ndarray) -> np.ndarray:
        return (theirs.evaluate(x, return_values_of=["F"])[:, 0] - optimum) / abs(optimum)

    def constraints(x: np.ndarray) -> np.ndarray:
        at_most, equal = theirs.evaluate(x, return_values_of=["G", "H"])
        return np.column_stack([at_most, abs(equal) - EQUAL_WITHIN])

    low, high = theirs.xl.astype(float), theirs.xu.astype(float)
    return Problem(name.upper(), "reals", gap, low, high, goal=1e-8, constraints=constraints)


def constrained() -> list[Problem]:
    return [_constrained(f"g{number}") for number in range(1, 12)]
