"""Orders, whole numbers and fronts. Each function scores a batch, and lower is better."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from pymoo.problems import get_problem
from pymoo.util.ref_dirs import get_reference_directions

Function = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Problem:
    name: str
    kind: str  # reals, integers, mixed, bits or permutation
    function: Function
    low: np.ndarray
    high: np.ndarray
    budget: int = 20_000
    front: np.ndarray | None = None  # the true one, where there are several objectives
    goal: float | None = None  # a value that ends the search
    integers: int = 0  # of a mixed problem's genes, the first
    constraints: Function | None = None  # (candidates, constraints), each met at 0 or less


def _boxed(
    name: str, kind: str, function: Function, genes: int, low: float, high: float
) -> Problem:
    return Problem(name, kind, function, np.full(genes, low), np.full(genes, high))


def _tour(cities: int) -> Problem:
    places = np.random.default_rng(cities).random((cities, 2))
    between = np.linalg.norm(places[:, None] - places, axis=2)

    def length(orders: np.ndarray) -> np.ndarray:
        return between[orders, np.roll(orders, 1, axis=1)].sum(1)

    return _boxed(f"{cities} cities", "permutation", length, cities, 0, cities - 1)


def _assignment(places: int) -> Problem:
    rng = np.random.default_rng(places)
    flow, between = rng.integers(0, 10, (2, places, places)) ** 2

    def cost(orders: np.ndarray) -> np.ndarray:
        return (flow * between[orders[:, :, None], orders[:, None, :]]).sum((1, 2)) / 1000

    return _boxed(f"quadratic assignment of {places}", "permutation", cost, places, 0, places - 1)


def orders() -> list[Problem]:
    return [_tour(30), _tour(60), _tour(100), _assignment(25)]


def _knapsack(items: int) -> Problem:
    """The value short of the optimum, which dynamic programming finds. Overloads rank last."""
    worth, weight = np.random.default_rng(items).integers(1, 100, (2, items))
    room = weight.sum() // 3
    most = np.zeros(room + 1)
    for gain, load in zip(worth, weight, strict=True):
        most[load:] = np.maximum(most[load:], most[:-load] + gain)

    def shortfall(packed: np.ndarray) -> np.ndarray:
        excess = packed @ weight - room
        return most[-1] - np.where(excess > 0, -excess, packed @ worth)

    return _boxed(f"knapsack of {items}", "bits", shortfall, items, 0, 1)


def _clauses(bits: int) -> Problem:
    """Clauses of three bits that are not met. A hidden string meets them all."""
    rng = np.random.default_rng(bits)
    asked, wanted = rng.integers(0, bits, (4 * bits, 3)), rng.random((4 * bits, 3)) < 0.5
    met = ((rng.random(bits) < 0.5)[asked] == wanted).any(1)
    asked, wanted = asked[met], wanted[met]

    def unmet(x: np.ndarray) -> np.ndarray:
        return (x[:, asked] != wanted).all(2).sum(1)

    return _boxed(f"3-SAT of {bits} bits", "bits", unmet, bits, 0, 1)


def whole_numbers() -> list[Problem]:
    """The optimum of each is 0."""
    rng = np.random.default_rng(150)
    bits, point, text = rng.random(150) < 0.5, rng.integers(-50, 51, 30), rng.integers(0, 26, 30)
    found = [
        _boxed("hidden string of 150 bits", "bits", lambda x: (x != bits).sum(1), 150, 0, 1),
        _knapsack(50),
        _knapsack(100),
        _clauses(100),
        _boxed("distance, 30 integers", "integers", lambda x: abs(x - point).sum(1), 30, -50, 50),
        _boxed("hidden text of 30 letters", "integers", lambda x: (x != text).sum(1), 30, 0, 25),
    ]
    return [replace(problem, goal=0) for problem in found]


def fronts() -> list[Problem]:
    found = []
    for name in ("zdt1", "zdt2", "zdt3", "zdt4", "zdt6", "dtlz2", "dtlz1"):
        theirs = get_problem(name)
        if theirs.n_obj == 2:
            front = theirs.pareto_front(1000)
        else:
            front = theirs.pareto_front(get_reference_directions("das-dennis", 3, n_partitions=40))
        found.append(
            Problem(name.upper(), "reals", theirs.evaluate, theirs.xl, theirs.xu, front=front)
        )
    return found


def free() -> list[Problem]:
    """Fitnesses that cost next to nothing. The budget is the default of `evolve`."""
    sphere = _boxed("sphere, 10 reals", "reals", lambda x: (x**2).sum(1), 10, -5.12, 5.12)
    chosen = [sphere, *whole_numbers()[::4], _tour(60)]
    return [replace(problem, budget=5000, goal=None) for problem in chosen]
