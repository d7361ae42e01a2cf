"""Cards of six questions on the public tables: at the stored threshold, and beside peers."""

import argparse
import inspect
import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from cards_deployed import deploy, deployed_table
from fasterrisk import rounding
from held_out import SEED, Fold, across_ties, by_table, folds, timed
from joblib import Parallel, delayed
from public_tables import TABLES, load
from threadpoolctl import threadpool_limits

import evoroc

PARTS = ("deployed", "peers")
QUESTIONS, QUANTILES, DEPLOYED_SEEDS = 6, 13, 5
CARDS = ("stepwise", "FasterRisk, first", "FasterRisk, pool's best", "GA")


def answers(X: pd.DataFrame, X_new: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """FasterRisk's questions: above one of 13 quantiles, equal to one category, or missing."""
    both, columns = pd.concat([X, X_new]), []
    for name, column in both.items():
        if pd.api.types.is_numeric_dtype(column):
            cuts = X[name].quantile(np.linspace(0, 1, QUANTILES + 2)[1:-1], "lower").unique()
            columns += [column > cut for cut in cuts]
        else:
            columns += [column == value for value in X[name].dropna().unique()]
        columns.append(column.isna())
    matrix = np.column_stack(columns).astype(float)
    matrix = matrix[:, matrix[: len(X)].std(axis=0) > 0]
    return matrix[: len(X)], matrix[len(X) :]


def faster_risk(matrix: np.ndarray, y: pd.Series) -> np.ndarray:
    """Its pool of cards, best first by its own loss."""
    from fasterrisk.fasterrisk import RiskScoreOptimizer

    optimiser = RiskScoreOptimizer(X=matrix, y=np.where(y, 1.0, -1.0), k=QUESTIONS)
    optimiser.optimize()
    return np.asarray(optimiser.get_models()[2])


def run_table(table: str, seed: int) -> list[dict[str, Any]]:
    warnings.simplefilter("ignore")
    # FasterRisk 0.1.10 calls a method that NumPy has since renamed.
    exec(inspect.getsource(rounding).replace(".tostring()", ".tobytes()"), vars(rounding))
    fit = partial(evoroc.fit, model="points", questions=QUESTIONS, holdout=0, seed=seed, threads=1)
    fit(*load(table, 500))  # loads the kernels

    def run_fold(fold: Fold) -> dict[str, Any]:
        matrix, new = answers(fold.X, fold.X_new)
        pool, their_seconds = timed(partial(faster_risk, matrix, fold.y))
        best = max(pool, key=lambda points: across_ties(matrix @ points, fold.y))
        run, seconds = timed(partial(fit, fold.X, fold.y))
        stepwise = fit(fold.X, fold.y, method="logistic").model.scores(fold.X_new)
        scores = stepwise, new @ pool[0], new @ best, run.model.scores(fold.X_new)
        row = {"table": table, "seconds": seconds, "their seconds": their_seconds}
        return row | {
            name: across_ties(own, fold.y_new) for name, own in zip(CARDS, scores, strict=True)
        }

    with threadpool_limits(1):
        return list(map(run_fold, folds(table, seed)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", default=list(TABLES), choices=TABLES)
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--parts", nargs="+", default=PARTS, choices=PARTS)
    options = parser.parse_args()
    if "deployed" in options.parts:
        seeds = range(options.seed, options.seed + DEPLOYED_SEEDS)
        jobs = (
            delayed(deploy)(t, seed, ("points", "linear")) for t in options.tables for seed in seeds
        )
        runs = pd.DataFrame([run for own in Parallel(options.jobs)(jobs) for run in own])
        print("At the stored threshold\n\n" + deployed_table(runs), end="\n\n", flush=True)
    if "peers" not in options.parts:
        return
    results = Parallel(options.jobs)(delayed(run_table)(t, options.seed) for t in options.tables)
    rows = pd.DataFrame([row for table in results for row in table])
    print("Across ties\n\n" + by_table(rows, {name: name for name in CARDS}))
    print("\nCPU seconds\n")
    print(by_table(rows, {"FasterRisk": "their seconds", "evoroc": "seconds"}, ".2f"))


if __name__ == "__main__":
    main()
