"""Timings inside one process: the fitness, the search, the race and emphasis."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np
import speed_peers as peers
from public_tables import load
from speed_tables import SETS
from speed_timing import CPU, Timing, medians

import evoroc
from evoroc.genetic.genomes.weights import MovingWeights
from evoroc.gradient import reweighting
from evoroc.gradient.squared_error import fit_std, std_ridge
from evoroc.models.linear.fit import fit_linear
from evoroc.models.training_set import TrainingSet
from evoroc.models.weight_space import WeightSpace
from evoroc.roc.sample import Sample
from evoroc.settings import Roles
from evoroc.tables.examples import frame_examples
from evoroc.tables.synthetic import stand_in
from evoroc.target import DEFAULT_TARGET

EVALUATIONS = 5000


@cache
def prepared(name: str) -> WeightSpace:
    """The linear basis's matrix and the logistic fit, for a stand-in or a public table."""
    X, y = (stand_in(name), None) if name in SETS else load(name, 40_000)
    examples = frame_examples(X, y, Roles())
    training = TrainingSet.of(examples, Sample(examples.positive), np.ones(len(X), bool), 0, 1)
    basis = fit_linear(training.table)
    return WeightSpace(basis, basis.matrix(training.table), training, None)


def fitness() -> Iterator[Timing]:
    for name in SETS:
        matrix, y = prepared(name).rows.matrix, prepared(name).rows.positive
        W = peers.around(prepared(name).logistic.weights, 0)[: peers.BATCH]
        ours, batched = evoroc.Fitness(matrix, y, DEFAULT_TARGET), peers.BatchedNumpy(matrix, y)
        np.testing.assert_allclose(ours(W), batched(W), atol=1e-3)
        calls: dict[str, Callable[[np.ndarray], Any]] = {
            "ours": ours.rates,
            "plain NumPy": peers.PlainNumpy(matrix, y),
            "batched NumPy": batched,
            "the bare product": batched.product,
        }
        variants = {
            "CR alone": (y, evoroc.Target(cr=0.9)),
            "CA alone": (y, evoroc.Target(ca=0.5)),
            "a contact share": (y, evoroc.Target(contact=0.1)),
            "mostly positives": (~y, DEFAULT_TARGET),
        }
        calls |= {
            label: evoroc.Fitness(matrix, *variant).rates for label, variant in variants.items()
        }
        seconds = medians(
            {label: partial(_thrice, call, W) for label, call in calls.items()}, 15, CPU
        )
        each = {label: 1e6 * total / (3 * len(W)) for label, total in seconds.items()}
        for peer in list(calls)[1:4]:
            yield Timing("fitness", name, peer, each[peer], each["ours"], "µs")
        for label in variants:
            yield Timing(f"fitness, {label}", name, "both rates", each["ours"], each[label], "µs")


def _thrice(call: Callable[[np.ndarray], Any], W: np.ndarray) -> None:
    """Each contestant gets its data back into the cache, as it would be in a search."""
    for _ in range(3):
        call(W)


def run_ours(
    data: WeightSpace, evaluations: int, seed: int = 0, goal: float = -np.inf
) -> peers.Stopwatch:
    fitness = evoroc.Fitness(data.rows.matrix, data.rows.positive, DEFAULT_TARGET)
    watch = peers.Stopwatch(fitness)

    def note(record: dict[str, Any]) -> bool:
        watch.note(record["evaluations"], record["best"])
        return bool(record["best"] <= goal)

    start = data.logistic.weights
    as_in_fit: dict[str, Any] = {"genome": MovingWeights(start[None]), "seed": seed, "threads": 1}
    evoroc.evolve(fitness, start, evaluations=evaluations, callback=note, **as_in_fit)
    return watch


def search() -> Iterator[Timing]:
    for name in SETS:
        data = prepared(name)
        rows, start = data.rows, data.logistic.weights
        plain = peers.PlainNumpy(rows.matrix, rows.positive)
        batched = peers.BatchedNumpy(rows.matrix, rows.positive)
        runs = {
            "ours": partial(run_ours, data, EVALUATIONS),
            "stock DEAP": partial(peers.run_deap, plain, start, 600),
            "pymoo": partial(peers.run_pymoo, batched, start, EVALUATIONS),
            "pycma": partial(peers.run_pycma, batched, start, EVALUATIONS),
            "the bare product": partial(_products, batched, peers.around(start, 0)[: peers.BATCH]),
        }
        watches = [{label: run() for label, run in runs.items()} for _ in range(3)]
        each = {
            label: 1e6 * float(np.median([w[label].curve[-1][0] / w[label].spent for w in watches]))
            for label in runs
        }
        for peer in list(runs)[1:]:
            yield Timing("search", name, peer, each[peer], each["ours"], "µs")


def _products(batched: peers.BatchedNumpy, W: np.ndarray) -> peers.Stopwatch:
    watch = peers.Stopwatch(lambda W: batched.product(W)[:, 0])
    for _ in range(50):
        watch(W)
    return watch


def race(names: list[str]) -> Iterator[Timing]:
    """Time to the fitness at which pymoo ends, with the best of three bounds for each table."""
    for name in names:
        data = prepared(name)
        batched, start = (
            peers.BatchedNumpy(data.rows.matrix, data.rows.positive),
            data.logistic.weights,
        )
        by_reach = [
            [peers.run_pymoo(batched, start, EVALUATIONS, seed, reach) for seed in range(3)]
            for reach in (0.1, 0.3, 1)
        ]
        times = []
        for seed, pymoo in enumerate(min(by_reach, key=lambda runs: sum(run.best for run in runs))):
            pycma = peers.run_pycma(batched, start, 4 * EVALUATIONS, seed, pymoo.best)
            ours = run_ours(data, 10 * EVALUATIONS, seed, goal=pymoo.best)
            times.append([1e3 * run.seconds_to(pymoo.best) for run in (pymoo, pycma, ours)])
        pymoo_ms, pycma_ms, our_ms = np.median(times, axis=0)
        yield Timing("race", name, "pymoo", pymoo_ms, our_ms, "ms")
        yield Timing("race", name, "pycma", pycma_ms, our_ms, "ms")


def emphasis() -> Iterator[Timing]:
    """The cold fits get the very weights that our rounds used."""
    data = prepared("set1")
    rows, ridge = data.rows, std_ridge(data.rows, data.logistic)

    def ours(choose: reweighting.Choice = reweighting.in_the_gap) -> None:
        start = fit_std(rows, data.logistic)
        rounds = reweighting.reweighting_rounds(rows, DEFAULT_TARGET, start, ridge, choose, 1.3)
        assert len(list(islice(rounds, 100))) == 100

    weightings = [np.ones(len(rows))]

    def noted(*arguments: Any) -> np.ndarray:
        chosen = reweighting.in_the_gap(*arguments)
        weightings.append(reweighting.reweight(weightings[-1], chosen, 1.3))
        return chosen

    ours(noted)
    matrix = rows.matrix.astype(np.float64)

    def cold() -> None:
        for weights in weightings[1:]:
            peers.cold_weighted_fit(matrix, rows.positive, weights, ridge)

    seconds = medians({"ours": ours, "cold": cold}, 2, CPU)
    yield Timing("emphasis", "set1", "cold SciPy fits", seconds["cold"], seconds["ours"], "s")
