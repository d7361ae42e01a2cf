"""`evoroc.evolve` against pymoo, pycma and DEAP: equal evaluations, the median of five seeds."""

import argparse
import gc
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

# A pinned BLAS kernel would slow the peers, and must go before NumPy loads.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import numpy as np
import pandas as pd
import toolkit_problems as problems
from markdown_tables import markdown
from pymoo.indicators.igd import IGD
from threadpoolctl import threadpool_limits
from toolkit_peers import Meter, Solved, with_deap, with_evoroc, with_pycma, with_pymoo
from toolkit_problems import Problem

SEEDS = 5
COMPARED = {"evoroc": with_evoroc, "pymoo": with_pymoo, "pycma": with_pycma, "DEAP": with_deap}
Row = tuple[str, dict[str, str]]


class Outcome(NamedTuple):
    best: float  # the lowest value, or for several objectives the IGD
    solved_at: float  # evaluations until a value was 0
    microseconds: float  # of CPU time a child, without the fitness's own


def outcome(name: str, problem: Problem, seed: int) -> Outcome:
    gc.collect()  # so that none pays for another's garbage
    meter, began = Meter(problem), time.thread_time()
    with suppress(Solved):
        front = COMPARED[name](problem, meter, seed)
    own = 1e6 * (time.thread_time() - began - meter.seconds) / sum(map(len, meter.batches))
    if problem.front is not None:
        return Outcome(IGD(problem.front)(front), np.inf, own)
    return Outcome(meter.values.min(), min([*(np.flatnonzero(meter.values == 0) + 1), np.inf]), own)


def medians(problem: Problem, *names: str) -> dict[str, Outcome]:
    """The contestants take turns, so that a busy moment slows them alike."""
    runs = [[outcome(name, problem, seed) for name in names] for seed in range(SEEDS)]
    return {name: Outcome(*row) for name, row in zip(names, np.median(runs, axis=0), strict=True)}


def _bests(chosen: list[Problem], *names: str) -> Iterator[Row]:
    for problem in chosen:
        yield problem.name, {n: f"{o.best:.3g}" for n, o in medians(problem, *names).items()}


def whole() -> Iterator[Row]:
    for problem in problems.whole_numbers():
        found = medians(problem, "evoroc", "pymoo").items()
        yield (
            problem.name,
            {n: f"{o.best:g} short" if o.best else f"{o.solved_at:,.0f}" for n, o in found},
        )


def speed() -> Iterator[Row]:
    for problem in problems.free():
        found = medians(problem, "evoroc", "pymoo", "DEAP")
        ours = found.pop("evoroc").microseconds
        theirs = {
            n: f"{o.microseconds:.0f} ({o.microseconds / ours:.1f}×)" for n, o in found.items()
        }
        yield problem.name, {"evoroc": f"{ours:.1f}", **theirs}


PARTS: dict[str, tuple[str, Callable[[], Iterator[Row]]]] = {
    "reals": ("The best value", lambda: _bests(problems.reals(), "evoroc", "pymoo", "pycma")),
    "harder": (
        "The best value",
        lambda: _bests(problems.harder_reals(), "evoroc", "pymoo", "pycma"),
    ),
    "orders": ("The best value", lambda: _bests(problems.orders(), "evoroc", "pymoo")),
    "whole": ("Evaluations until the optimum", whole),
    "fronts": ("IGD", lambda: _bests(problems.fronts(), "evoroc", "pymoo")),
    "speed": ("The loop's own microseconds a child", speed),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parts = parser.parse_args().parts
    with threadpool_limits(1):
        for part in parts or PARTS:
            title, rows = PARTS[part]
            table = pd.DataFrame.from_dict(dict(rows()), orient="index")
            print(f"{title}\n\n{markdown(table)}\n", flush=True)


if __name__ == "__main__":
    main()
