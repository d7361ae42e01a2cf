"""Standard problems for the toolkit's benchmark. Each function scores a batch, lower is better."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from pymoo.problems import get_problem
from pymoo.util.ref_dirs import get_reference_directions

Function = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Problem:
    name: str
    kind: str  # reals, integers, bits or permutation
    function: Function
    low: np.ndarray
    high: np.ndarray
    budget: int = 20_000
    front: np.ndarray | None = None  # the true one, where there are several objectives
    goal: float | None = None  # a value that ends the search


def _boxed(
    name: str, kind: str, function: Function, genes: int, low: float, high: float
) -> Problem:
    return Problem(name, kind, function, np.full(genes, low), np.full(genes, high))


def sphere(x: np.ndarray) -> np.ndarray:
    return (x**2).sum(1)


def rosenbrock(x: np.ndarray) -> np.ndarray:
    return (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(1)


def rastrigin(x: np.ndarray) -> np.ndarray:
    return (x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum(1)


def ackley(x: np.ndarray) -> np.ndarray:
    ripples = np.exp(np.cos(2 * np.pi * x).mean(1))
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt((x**2).mean(1))) - ripples


def griewank(x: np.ndarray) -> np.ndarray:
    return 1 + sphere(x) / 4000 - np.cos(x / np.sqrt(1 + np.arange(x.shape[1]))).prod(1)


def zakharov(x: np.ndarray) -> np.ndarray:
    slope = x @ (1 + np.arange(x.shape[1])) / 2
    return sphere(x) + slope**2 + slope**4


def ellipsoid(x: np.ndarray) -> np.ndarray:
    return x**2 @ np.logspace(0, 6, x.shape[1])


def schwefel(x: np.ndarray) -> np.ndarray:
    return (418.9828872724338 - x * np.sin(np.sqrt(np.abs(x)))).sum(1)


def levy(x: np.ndarray) -> np.ndarray:
    w = (x - 1) / 4
    middle = (w[:, :-1] ** 2 * (1 + 10 * np.sin(np.pi * (w[:, :-1] + 1) + 1) ** 2)).sum(1)
    last = w[:, -1] ** 2 * (1 + np.sin(2 * np.pi * w[:, -1]) ** 2)
    return np.sin(np.pi * w[:, 0]) ** 2 + middle + last


STANDARD = {
    "sphere": (sphere, -5.12, 5.12),
    "Rosenbrock": (rosenbrock, -2.048, 2.048),
    "Rastrigin": (rastrigin, -5.12, 5.12),
    "Ackley": (ackley, -32.768, 32.768),
    "Griewank": (griewank, -600, 600),
    "Zakharov": (zakharov, -5, 10),
}


def reals() -> list[Problem]:
    return [_boxed(name, "reals", f, 10, low, high) for name, (f, low, high) in STANDARD.items()]


def _moved(name: str, function: Function, genes: int, reach: float, turned: bool) -> Problem:
    """With the optimum away from the middle of the box, and perhaps the axes rotated."""
    rng = np.random.default_rng(genes)
    shift = rng.uniform(-0.6, 0.6, genes) * reach
    turn = np.linalg.qr(rng.normal(size=(genes, genes)))[0] if turned else np.eye(genes)
    title = f"{name}, {genes} genes, {'rotated' if turned else 'shifted'}"
    return _boxed(title, "reals", lambda x: function((x - shift) @ turn), genes, -reach, reach)


def harder_reals() -> list[Problem]:
    return [
        _boxed("Schwefel, 10 genes", "reals", schwefel, 10, -500, 500),
        _moved("Levy", levy, 20, 10, turned=False),
        _moved("Rosenbrock", rosenbrock, 20, 5, turned=False),
        _moved("Rastrigin", rastrigin, 30, 5.12, turned=False),
        _moved("ellipsoid", ellipsoid, 10, 5, turned=True),
        _moved("Rastrigin", rastrigin, 10, 5.12, turned=True),
        _moved("Ackley", ackley, 30, 32.768, turned=True),
    ]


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
    chosen = [reals()[0], *whole_numbers()[::4], _tour(60)]
    return [replace(problem, budget=5000, goal=None) for problem in chosen]
