"""The peers of the speed benchmark. Every fitness here is the balanced gap at CA .5, CR .9."""

import random
import time
from collections.abc import Callable
from typing import Any

import cma
import numpy as np
from deap import algorithms, base, tools
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.core.problem import Problem
from pymoo.optimize import minimize as pymoo_minimize
from scipy.optimize import minimize
from scipy.special import expit

BATCH, POPULATION = 32, 64
Gaps = Callable[[np.ndarray], np.ndarray]


class PlainNumpy:
    """A float64 product and two quantiles for each candidate."""

    def __init__(self, matrix: np.ndarray, y: np.ndarray) -> None:
        self.classes = [np.ascontiguousarray(matrix[rows], np.float64) for rows in (y, ~y)]

    def __call__(self, W: np.ndarray) -> np.ndarray:
        return np.array([self.gap(w) for w in W])

    def gap(self, w: np.ndarray) -> float:
        return gap_of(*(rows @ w for rows in self.classes))


def gap_of(positives: np.ndarray, negatives: np.ndarray) -> float:
    theta_ca, theta_cr = np.quantile(positives, 0.5), np.quantile(negatives, 0.9)
    return float(np.mean(negatives >= theta_ca) - 0.1 + 0.5 - np.mean(positives > theta_cr))


class BatchedNumpy:
    """One float32 product into a reused buffer, a partition in place, and two counts."""

    def __init__(self, matrix: np.ndarray, y: np.ndarray) -> None:
        self.columns = np.ascontiguousarray(np.vstack([matrix[y], matrix[~y]]).T, np.float32)
        self.buffer = np.empty((POPULATION, len(y)), np.float32)
        self.positives, self.negatives = int(y.sum()), int((~y).sum())

    def product(self, W: np.ndarray) -> np.ndarray:
        return np.matmul(np.asarray(W, np.float32), self.columns, out=self.buffer[: len(W)])

    def __call__(self, W: np.ndarray) -> np.ndarray:
        P, N = self.positives, self.negatives
        k, m = (P + 1) // 2, N // 10
        gaps = np.empty(len(W))
        for place, scores in enumerate(self.product(W)):
            positives, negatives = scores[:P], scores[P:]
            positives.partition(P - k)
            negatives.partition(N - m - 1)
            alarms = np.count_nonzero(negatives >= positives[P - k])
            caught = np.count_nonzero(positives > negatives[N - m - 1])
            gaps[place] = (alarms - m) / N + (k - caught) / P
        return gaps


class Stopwatch:
    """A fitness that notes when each batch ended, and the best gap by then."""

    def __init__(self, fitness: Gaps) -> None:
        self.fitness, self.began = fitness, time.process_time()
        self.spent, self.best = 0, np.inf
        self.curve: list[tuple[float, float]] = []

    def __call__(self, W: np.ndarray) -> np.ndarray:
        gaps = self.fitness(W)
        self.note(self.spent + len(W), gaps.min())
        return gaps

    def note(self, spent: int, gap: float) -> None:
        self.spent, self.best = spent, min(self.best, gap)
        self.curve.append((time.process_time() - self.began, self.best))

    def seconds_to(self, gap: float) -> float:
        return next((seconds for seconds, best in self.curve if best <= gap + 1e-12), np.inf)


def around(start: np.ndarray, seed: int) -> np.ndarray:
    """A first population as evoroc makes it: the start, and moves a tenth of its length."""
    step = 0.1 * np.linalg.norm(start) / len(start) ** 0.5
    moves = np.random.default_rng(seed).normal(0, step, (POPULATION - 1, len(start)))
    return np.vstack([start, start + moves])


def run_deap(fitness: Gaps, start: np.ndarray, evaluations: int) -> Stopwatch:
    class Gap(base.Fitness):
        weights = (-1.0,)

    class Genome(list[float]):
        def __init__(self, genes: Any = ()) -> None:
            super().__init__(genes)
            self.fitness = Gap()

    random.seed(0)
    watch, toolbox = Stopwatch(fitness), base.Toolbox()
    toolbox.register("evaluate", lambda genome: tuple(watch(np.array([genome]))))
    toolbox.register("select", tools.selBest)
    toolbox.register("mate", tools.cxBlend, alpha=0.5)
    toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=0.05, indpb=0.1)
    population = [Genome(genes) for genes in around(start, 0).tolist()]
    generations = evaluations // BATCH
    algorithms.eaMuPlusLambda(
        population, toolbox, POPULATION, BATCH, 0.5, 0.5, generations, verbose=False
    )
    return watch


def run_pymoo(
    fitness: Gaps, start: np.ndarray, evaluations: int, seed: int = 0, reach: float = 0.3
) -> Stopwatch:
    """Its mutation scales with the bounds, which lie `reach` start lengths to either side."""
    watch, width = Stopwatch(fitness), reach * np.linalg.norm(start)

    class Search(Problem):
        def _evaluate(self, W: np.ndarray, out: dict[str, Any], *_: Any, **__: Any) -> None:
            out["F"] = watch(W)

    first = around(start, seed).clip(start - width, start + width)
    algorithm = GA(POPULATION, sampling=first, n_offsprings=BATCH, eliminate_duplicates=False)
    problem = Search(n_var=len(start), n_obj=1, xl=start - width, xu=start + width)
    pymoo_minimize(problem, algorithm, ("n_eval", evaluations), seed=seed, copy_algorithm=False)
    return watch


def run_pycma(
    fitness: Gaps, start: np.ndarray, evaluations: int, seed: int = 0, goal: float = -np.inf
) -> Stopwatch:
    watch, step = Stopwatch(fitness), 0.1 * np.linalg.norm(start) / len(start) ** 0.5
    strategy = cma.CMAEvolutionStrategy(
        start, step, {"popsize": BATCH, "seed": seed + 1, "verbose": -9}
    )
    while watch.spent < evaluations and watch.best > goal + 1e-12:
        candidates = strategy.ask()
        strategy.tell(candidates, watch(np.array(candidates)).tolist())
    return watch


def cold_weighted_fit(
    matrix: np.ndarray, y: np.ndarray, emphasis: np.ndarray, ridge: float
) -> None:
    """Weighted squared error from zero weights, by SciPy's L-BFGS with the analytic gradient."""
    shares = emphasis / emphasis.sum()

    def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        w = parameters[:-1]
        chances = expit(matrix @ w + parameters[-1])
        errors = shares * (chances - y)
        slopes = 2 * errors * chances * (1 - chances)
        value = errors @ (chances - y) + ridge / 2 * w @ w
        return value, np.append(slopes @ matrix + ridge * w, slopes.sum())

    minimize(objective, np.zeros(matrix.shape[1] + 1), jac=True, method="L-BFGS-B")


TUNED_THRESHOLD_SCRIPT = """
import sys
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer, recall_score
from sklearn.model_selection import TunedThresholdClassifierCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

def caught_at_cr(y, flags):
    y = y.to_numpy() == 1
    return flags[y].mean() if flags[~y].mean() <= 0.1 else -1

X = pd.read_csv(sys.argv[1])
y = X.pop("churn")
X, X_new, y, y_new = train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
logistic = make_pipeline(StandardScaler(), LogisticRegression())
model = TunedThresholdClassifierCV(logistic, scoring=make_scorer(caught_at_cr)).fit(X, y)
print(recall_score(y_new, model.predict(X_new), average=None))
"""
