"""Formulas and `auto` on held-out rows, beside OpenFE, gplearn and tuned LightGBM."""

import argparse
import contextlib
import io
import tempfile
import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from accuracy_peers import tuned_lightgbm
from held_out import FOLDS, SEED, Fold, across_ties, by_table, folds, timed
from joblib import Parallel, delayed
from public_tables import EVERY_TABLE, MEASUREMENTS, load
from scipy import special  # whole: a bare ufunc may not unpickle in joblib's workers

import evoroc

MODELS = ("linear", "additive", "blend", "points")
FORMULAS, NULL_FITS = 6, 200
fit = partial(evoroc.fit, holdout=0, seed=SEED, threads=1)


def warm_up() -> None:
    """Loads the kernels, so that no timing includes that."""
    warnings.simplefilter("ignore")
    fit(*load("phoneme", 300), formulas=1, evaluations=100)


def models_row(table: str, number: int) -> dict[str, Any]:
    warm_up()
    X, y, X_new, y_new = list(folds(table))[number]
    row: dict[str, Any] = {"table": table}

    def rate(model: str, formulas: int) -> float:
        return across_ties(fit(X, y, model=model, formulas=formulas).model.scores(X_new), y_new)

    auto, row["seconds"] = timed(partial(fit, X, y, model="auto"))
    row["auto"] = across_ties(auto.model.scores(X_new), y_new)
    row["chosen"], row["admitted"] = auto.summary["chosen"], len(auto.summary["formulas"])
    for model in MODELS:
        # All but the linear model find what auto finds, and with none a model is unchanged.
        differs = row["admitted"] or model == "linear"
        row[f"{model} gain"] = rate(model, FORMULAS) - rate(model, 0) if differs else 0.0
    row["LightGBM"] = across_ties(tuned_lightgbm(X, y, X_new), y_new)
    return row


def _filled_numbers(fold: Fold) -> list[pd.DataFrame]:
    numbers = fold.X.select_dtypes("number")
    return [X[numbers.columns].fillna(numbers.median()) for X in (fold.X, fold.X_new)]


def gplearn_columns(fold: Fold) -> list[np.ndarray]:
    from gplearn.genetic import SymbolicTransformer

    seen, new = _filled_numbers(fold)
    search = SymbolicTransformer(n_components=FORMULAS, random_state=0).fit(seen, fold.y * 1.0)
    return [search.transform(X) for X in (seen, new)]


def openfe_columns(fold: Fold) -> list[np.ndarray]:
    from openfe import OpenFE, transform

    seen, new = (X.reset_index(drop=True) for X in _filled_numbers(fold))
    labels = pd.DataFrame({"y": fold.y.to_numpy(int)})
    with (
        tempfile.TemporaryDirectory() as scratch,
        contextlib.chdir(scratch),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
    ):
        found = OpenFE().fit(data=seen, label=labels, task="classification", n_jobs=1, seed=0)
        both = transform(seen, new, found[:FORMULAS], n_jobs=1)
    return [X.iloc[:, seen.shape[1] :].to_numpy(float) for X in both]


def peers_row(table: str, number: int) -> dict[str, Any]:
    """Each finder's columns feed the same linear and additive models."""
    warm_up()
    fold = list(folds(table))[number]
    row: dict[str, Any] = {"table": table}

    def gain(model: str, X: pd.DataFrame, X_new: pd.DataFrame, **options: Any) -> float:
        scores = fit(X, fold.y, model=model, **options).model.scores(X_new)
        return across_ties(scores, fold.y_new) - plain[model]

    plain = {"linear": 0.0, "additive": 0.0}
    plain = {model: gain(model, fold.X, fold.X_new) for model in plain}
    ours = partial(gain, X=fold.X, X_new=fold.X_new, formulas=FORMULAS)
    row["evoroc linear"], row["evoroc seconds"] = timed(partial(ours, "linear"))
    row["evoroc additive"] = ours("additive")
    for name, finder in {"OpenFE": openfe_columns, "gplearn": gplearn_columns}.items():
        columns, finding = timed(partial(finder, fold))
        X, X_new = (
            X.assign(
                **{f"new {n}": c for n, c in enumerate(np.where(np.isinf(own), np.nan, own).T)}
            )
            for X, own in zip((fold.X, fold.X_new), columns, strict=True)
        )
        row[f"{name} linear"], fitting = timed(partial(gain, "linear", X, X_new))
        row[f"{name} additive"], row[f"{name} seconds"] = (
            gain("additive", X, X_new),
            finding + fitting,
        )
    return row


def admits_on_synthetic(seed: int, slope: float) -> bool:
    """With noise for labels, or with log odds that are a straight line in the columns."""
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(seed)
    rows, columns = int(rng.choice([500, 2000, 8000])), int(rng.choice([4, 12, 30]))
    X = rng.normal(size=(rows, columns))
    X[:, ::2] = np.exp(X[:, ::2] / 2)
    line = (X - X.mean(axis=0)) @ rng.normal(size=columns)
    y = rng.random(rows) < special.expit(slope * line / line.std() - rng.uniform(0, 2.5))
    return bool(fit(X, y, formulas=FORMULAS, method="logistic").summary["formulas"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ("models", "peers", "synthetic")
    parser.add_argument("--parts", nargs="+", default=parts, choices=parts)
    parser.add_argument("--peer-folds", type=int, default=2, help="the peers are slow")
    parser.add_argument("--jobs", type=int, default=-1, help="for every part but the peers")
    options = parser.parse_args()
    parallel = Parallel(options.jobs)
    for table in EVERY_TABLE:
        load(table)  # written once, before the workers race for it
    if "models" in options.parts:
        jobs = (delayed(models_row)(t, n) for t in EVERY_TABLE for n in range(FOLDS))
        rows = pd.DataFrame(parallel(jobs))
        gains = {model: f"{model} gain" for model in MODELS}
        print("What formulas add\n\n" + by_table(rows, {"admitted": "admitted"} | gains, "+.1f"))
        names = ("auto", "LightGBM", "seconds")
        print("\nAuto, and tuned LightGBM\n\n" + by_table(rows, {n: n for n in names}))
        print("\n", pd.crosstab(rows["table"], rows["chosen"]), flush=True)
    if "peers" in options.parts:
        # Not in joblib's workers, where OpenFE's processes would start afresh and log aloud.
        tables = ("mlc", *MEASUREMENTS)
        rows = pd.DataFrame([peers_row(t, n) for t in tables for n in range(options.peer_folds)])
        print(
            "\nGains and CPU seconds\n\n" + by_table(rows, {n: n for n in sorted(rows.columns[1:])})
        )
    if "synthetic" in options.parts:
        for name, slope in {"noise": 0, "a straight line": 2}.items():
            admitted = parallel(
                delayed(admits_on_synthetic)(seed, slope) for seed in range(NULL_FITS)
            )
            print(f"\nAdmitted on {name}: {sum(admitted)} of {len(admitted)}")


if __name__ == "__main__":
    main()
