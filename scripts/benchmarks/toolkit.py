"""`evoroc.evolve` against pycma, cmaes, SciPy, pymoo and DEAP, at equal evaluations.

The slow peers take most of the time. Name a part, or some contestants, for a shorter run.
"""

import argparse
import gc
import os
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import NamedTuple

# A pinned BLAS kernel would slow the peers, and must go before NumPy loads.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import numpy as np
import pandas as pd
import toolkit_peers as peers
import toolkit_problems as problems
import toolkit_suites as suites
from joblib import Parallel, delayed, parallel_config
from markdown_tables import markdown
from pymoo.indicators.igd import IGD
from threadpoolctl import threadpool_limits
from toolkit_problems import Problem

SEEDS = 5
COMPARED = {
    "evoroc": peers.with_evoroc,
    "pycma": peers.with_pycma,
    "cmaes": peers.with_cmaes,
    "SciPy": peers.with_scipy,
    "pymoo": peers.with_pymoo,
    "ISRES": peers.with_isres,
    "DEAP": peers.with_deap,
}
Rows = Iterator[tuple[str, dict[str, str]]]


class Outcome(NamedTuple):
    best: float  # the lowest feasible value, or for several objectives the IGD
    solved_at: float  # evaluations until a value was 0
    seconds: float  # of CPU time
    microseconds: float  # of CPU time a child, without the fitness's own


def outcome(name: str, problem: Problem, seed: int) -> Outcome:
    gc.collect()  # so that none pays for another's garbage
    meter, began = peers.Meter(problem), time.thread_time()
    with suppress(peers.Finished), warnings.catch_warnings(action="ignore"):
        front = COMPARED[name](problem, meter, seed)
    seconds = time.thread_time() - began
    times = seconds, 1e6 * (seconds - meter.seconds) / meter.spent
    if problem.front is not None:
        return Outcome(IGD(problem.front)(front), np.inf, *times)
    solved_at = min([*(np.flatnonzero(meter.values == 0) + 1), np.inf])
    return Outcome(np.nanmin(meter.values), solved_at, *times)


def medians(problem: Problem, names: Sequence[str]) -> dict[str, Outcome]:
    """The contestants take turns, so that a busy moment slows them alike."""
    runs = [[outcome(name, problem, seed) for name in names] for seed in range(SEEDS)]
    return {name: Outcome(*row) for name, row in zip(names, np.median(runs, axis=0), strict=True)}


def targets(
    suite: Callable[..., Iterator[Problem]],
    usual_genes: Sequence[int],
    names: Sequence[str],
    chosen: argparse.Namespace,
) -> Rows:
    """One run of each instance of each function."""

    def run_group(group: str, genes: int) -> list[dict[str, object]]:
        outcome("evoroc", next(suite(group, 5, [1])), 0)  # so that no timing includes compiling
        return [
            {"group": group, "name": name, **outcome(name, problem, seed)._asdict()}
            for seed, problem in enumerate(suite(group, genes, chosen.instances))
            for name in names
        ]

    for genes in chosen.genes or usual_genes:
        groups = Parallel(chosen.jobs)(delayed(run_group)(own, genes) for own in suites.GROUPS)
        runs = pd.DataFrame(chain(*groups))
        runs["reached"] = [100 * np.mean(best <= suites.TARGETS) for best in runs.best]
        for group, own in [*runs.groupby("group", sort=False), ("**all**", runs)]:
            reached = own.groupby("name", sort=False).reached.mean()
            yield f"{genes} genes: {group}", reached.map("{:.1f}".format).to_dict()
        seconds = runs.groupby("name", sort=False).seconds.mean()
        yield f"{genes} genes: CPU seconds a run", seconds.map("{:.2g}".format).to_dict()


def bests(
    make: Callable[[], list[Problem]], names: Sequence[str], chosen: argparse.Namespace
) -> Rows:
    def shown(best: float, goal: float | None) -> str:
        solved = goal is not None and best <= goal
        return "solved" if solved else "infeasible" if best == np.inf else f"{best:.3g}"

    def row(number: int) -> tuple[str, dict[str, str]]:
        found = medians(problem := make()[number], names).items()
        return problem.name, {name: shown(own.best, problem.goal) for name, own in found}

    yield from Parallel(chosen.jobs)(map(delayed(row), range(len(make()))))


def whole(names: Sequence[str], _: argparse.Namespace) -> Rows:
    for problem in problems.whole_numbers():
        found = medians(problem, names).items()
        yield (
            problem.name,
            {n: f"{o.best:g} short" if o.best else f"{o.solved_at:,.0f}" for n, o in found},
        )


def speed(names: Sequence[str], _: argparse.Namespace) -> Rows:
    for problem in problems.free():
        found = {name: own.microseconds for name, own in medians(problem, names).items()}
        yield problem.name, {n: f"{t:.1f} ({t / found[names[0]]:.1f}×)" for n, t in found.items()}


REACHED, ON_COCO = "Targets reached, %", "pycma cmaes SciPy pymoo"
PARTS: dict[str, tuple[str, str, Callable[..., Rows]]] = {
    "bbob": (REACHED, ON_COCO, partial(targets, suites.bbob, (5, 10, 20))),
    "mixed": (REACHED, ON_COCO, partial(targets, suites.mixed, (5, 10))),
    "constrained": (
        "The gap to the optimum, as a share of it",
        "pycma SciPy pymoo ISRES",
        partial(bests, suites.constrained),
    ),
    "orders": ("The best value", "pymoo", partial(bests, problems.orders)),
    "whole": ("Evaluations until the optimum", "pymoo", whole),
    "fronts": ("IGD", "pymoo", partial(bests, problems.fronts)),
    "speed": ("The loop's own microseconds a child", "pymoo DEAP", speed),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--peers", nargs="*", choices=list(COMPARED)[1:], help="only these")
    parser.add_argument("--genes", nargs="+", type=int, help="other sizes of COCO's problems")
    parser.add_argument("--instances", nargs="+", type=int, default=[1, 2], help="of COCO's")
    parser.add_argument("--jobs", type=int, default=-1)
    chosen = parser.parse_args()
    with threadpool_limits(1), parallel_config("loky", inner_max_num_threads=1):
        for part in chosen.parts or PARTS:
            title, usual, rows = PARTS[part]
            names = [name for name in usual.split() if chosen.peers is None or name in chosen.peers]
            table = pd.DataFrame.from_dict(dict(rows(["evoroc", *names], chosen)), orient="index")
            print(f"{part}: {title}\n\n{markdown(table)}\n", flush=True)


if __name__ == "__main__":
    main()
