"""Default scorecards on public tables: beside OptBinning, at the stored threshold, and large."""

import argparse
import tempfile
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from cards_deployed import TARGETS, deploy, figures
from held_out import SEED, Fold, across_ties, by_table, folds, timed
from joblib import Parallel, delayed
from markdown_tables import markdown
from public_tables import EVERY_TABLE, TABLES, load
from scorecards_peers import fit_optbinning, optbinning_cuts, optbinning_scores
from sklearn.metrics import roc_auc_score
from speed_timing import python
from threadpoolctl import threadpool_limits

import evoroc

PARTS = ("peers", "deployed", "large")
DEPLOYED_SEEDS = 5
LARGE_ROWS, LARGE_COLUMNS = 1_000_000, 50
CARDS = ("OptBinning", "stepwise", "GA")
FIGURES = {
    "point": ("The point, %", ".1f"),
    "gini": ("Gini, %", ".1f"),
    "cuts": ("Cuts", ".0f"),
    "seconds": ("CPU seconds", ".2f"),
}


def run_table(table: str, seed: int) -> list[dict[str, Any]]:
    warnings.simplefilter("ignore")
    fit = partial(evoroc.fit, model="scorecard", holdout=0, seed=seed, threads=1)
    for first in (fit, fit_optbinning):  # loads their compiled code
        first(*load("telco", 500))

    def run_fold(fold: Fold) -> dict[str, Any]:
        theirs, seconds = timed(partial(fit_optbinning, fold.X, fold.y))
        results = [(optbinning_scores(theirs, fold.X_new), optbinning_cuts(theirs), seconds)]
        for method in ("logistic", "ga"):
            run, seconds = timed(partial(fit, fold.X, fold.y, method=method))
            cuts = dict[str, Any](run.summary)["scorecard"]["cuts"]
            results.append((run.model.scores(fold.X_new), cuts, seconds))
        row: dict[str, Any] = {"table": table}
        for name, (scores, cuts, seconds) in zip(CARDS, results, strict=True):
            gini = 200 * roc_auc_score(fold.y_new, scores) - 100
            found = across_ties(scores, fold.y_new), gini, cuts, seconds
            row |= {f"{name} {own}": figure for own, figure in zip(FIGURES, found, strict=True)}
        return row

    with threadpool_limits(1):
        return list(map(run_fold, folds(table, seed)))


def print_peers(tables: list[str], seed: int, jobs: int) -> None:
    results = Parallel(jobs)(delayed(run_table)(table, seed) for table in tables)
    rows = pd.DataFrame([row for table in results for row in table])
    for figure, (title, form) in FIGURES.items():
        print(f"{title}\n\n{by_table(rows, {own: f'{own} {figure}' for own in CARDS}, form)}\n")
    for other in CARDS[:2]:
        lead = rows["GA point"] - rows[f"{other} point"]
        print(f"The GA's lead over {other}: {lead.mean():+.2f}, standard error {lead.sem():.2f}")
    for figure in ("cuts", "seconds"):
        share = rows[f"GA {figure}"].mean() / rows[f"OptBinning {figure}"].mean()
        print(f"Its {figure} over OptBinning's: {share:.3f}")


def print_deployed(tables: list[str], seed: int, jobs: int) -> None:
    seeds = range(seed, seed + DEPLOYED_SEEDS)
    tasks = (delayed(deploy)(table, own, ("scorecard",)) for table in tables for own in seeds)
    runs = pd.DataFrame([run for own in Parallel(jobs)(tasks) for run in own])
    parts = {str(own): runs[runs["target"] == str(own)] for own in TARGETS} | {"**all**": runs}
    table = pd.DataFrame({name: figures(own) for name, own in parts.items() if len(own)})
    print(f"\nAt the stored threshold\n\n{markdown(table.T)}\n")


def print_large() -> None:
    """The whole command, on a synthetic Parquet file of float64 numbers."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(LARGE_COLUMNS, LARGE_ROWS))
    log_odds = np.geomspace(0.8, 0.02, LARGE_COLUMNS) @ X + abs(X[1]) - 4
    table = pd.DataFrame(X.T, copy=False).add_prefix("x")
    table["label"] = log_odds + rng.logistic(size=LARGE_ROWS) > 0
    with tempfile.TemporaryDirectory() as folder:
        table.to_parquet(data := Path(folder, "synthetic.parquet"))
        flags = "--data", data, "--model", "scorecard", "--out", Path(folder, "run")
        seconds, peak = python("-m", "evoroc", "evolve", *flags)
    print(f"{LARGE_ROWS:,} rows of {LARGE_COLUMNS} columns: {seconds:.0f} s, and {peak:,.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", default=PARTS, choices=PARTS)
    parser.add_argument("--tables", nargs="+", default=list(TABLES), choices=EVERY_TABLE)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--seed", type=int, default=SEED)
    options = parser.parse_args()
    for part, measure in (("peers", print_peers), ("deployed", print_deployed)):
        if part in options.parts:
            measure(options.tables, options.seed, options.jobs)
    if "large" in options.parts:
        print_large()


if __name__ == "__main__":
    main()
