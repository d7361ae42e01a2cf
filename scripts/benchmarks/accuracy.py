"""Held-out accuracy on the public tables: evoroc with and without its search, and its peers.

Every method gets the same folds and its defaults. The peers' scores are kept in data/peers/,
since EBM takes far longer than all the rest; delete that folder to fit them again.
"""

import argparse
import warnings
from typing import Any

import numpy as np
import pandas as pd
from accuracy_peers import PEERS
from joblib import Parallel, delayed
from markdown_tables import markdown
from public_tables import FOLDER, TABLES, load
from sklearn.model_selection import StratifiedKFold

import evoroc

MOST_ROWS, FOLDS = 40_000, 5
STRICT = evoroc.Target(cr=0.98)
OURS: dict[str, dict[str, Any]] = {
    "linear, no search": {"method": "logistic"},
    "linear": {},
    "no guard": {"guard": False},
    "GA alone": {"init": "logistic"},
    "seeds alone": {"evaluations": 1},
    "refined": {"refine": True},
    "strict, no search": {"method": "logistic", "target": STRICT},
    "strict": {"target": STRICT},
    "additive, no search": {"model": "additive", "method": "logistic"},
    "additive": {"model": "additive"},
    "blend, no search": {"model": "blend", "method": "logistic"},
    "blend": {"model": "blend"},
}
MODELS = ("linear", "additive", "blend")


def points(scores: np.ndarray, y: pd.Series, target: evoroc.Target | None) -> float:
    """The mean of CA at CR = .9 and CR at CA = .5, or else the target's CA; in percent."""
    ca = evoroc.operating_point(scores, y, target or evoroc.Target(cr=0.9)).ca
    cr = evoroc.operating_point(scores, y, evoroc.Target(ca=0.5)).cr
    return 100 * (ca if target else (ca + cr) / 2)


def run_fold(table: str, seed: int, fold: int, methods: list[str]) -> dict[str, Any]:
    warnings.simplefilter("ignore")
    X, y = load(table, MOST_ROWS)
    seen, unseen = list(StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(X, y))[fold]
    X_new, y_new, X, y = X.iloc[unseen], y.iloc[unseen], X.iloc[seen], y.iloc[seen]
    row: dict[str, Any] = {"table": table, "seed": seed}
    for name in methods:
        if name in PEERS:
            kept = FOLDER / "peers" / f"{name}-{table}-{seed}-{fold}.npy"
            if not kept.exists():
                kept.parent.mkdir(exist_ok=True)
                np.save(kept, PEERS[name](X, y, X_new))
            row[name] = points(np.load(kept), y_new, None)
            continue
        model = evoroc.fit(X, y, holdout=0, seed=seed, threads=1, **OURS[name]).model
        scores = model.scores(X_new)
        row[name] = points(scores, y_new, OURS[name].get("target"))
        top = np.argsort(-scores, kind="stable")[: len(scores) // 10]
        chances = model.probabilities(X_new)[top]
        row[f"{name} expected"], row[f"{name} found"] = chances.sum(), y_new.iloc[top].sum()
        row[f"{name} variance"] = (chances * (1 - chances)).sum()
    return row


def gains(folds: pd.DataFrame, pairs: dict[str, tuple[str, str]]) -> str:
    """For each heading, one method's points less another's."""
    columns = {h: folds[a] - folds[b] for h, (a, b) in pairs.items() if {a, b} <= set(folds)}
    if not columns:
        return ""
    by_fold = pd.DataFrame(columns)
    table = by_fold.groupby(folds["table"], sort=False).mean()
    table.loc["**mean**"] = table.mean()
    by_seed = by_fold.groupby(folds["seed"]).mean()
    table.loc["lowest seed"], table.loc["highest seed"] = by_seed.min(), by_seed.max()
    return markdown(table.map(lambda gain: f"{round(gain, 1) + 0:+.1f}"))


def calibration(folds: pd.DataFrame) -> str:
    """Positives expected and found in the held-out top tenths, over one pass of each table."""
    sums = folds.groupby(["table", "seed"], sort=False).sum().groupby("table", sort=False).mean()
    cells = {
        model: [
            f"{expected:.0f} / {found:.0f} ({(found - expected) / variance**0.5:+.1f})"
            for expected, found, variance in sums[
                [f"{model} {part}" for part in ("expected", "found", "variance")]
            ].to_numpy()
        ]
        for model in MODELS
        if model in folds
    }
    return markdown(pd.DataFrame(cells, index=sums.index))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3, help="shuffles of the folds")
    parser.add_argument("--tables", nargs="+", default=list(TABLES), choices=TABLES)
    usual = [name for name in (*OURS, *PEERS) if name != "EBM, pairs"]  # that one takes hours
    parser.add_argument("--methods", nargs="+", default=usual, choices=[*OURS, *PEERS])
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    for table in options.tables:
        load(table)  # written once, before the workers race for it
    folds = pd.DataFrame(
        Parallel(options.jobs)(
            delayed(run_fold)(table, seed, fold, options.methods)
            for seed in range(options.seeds)
            for table in options.tables
            for fold in range(FOLDS)
        )
    )
    folds.to_csv(FOLDER / "accuracy-folds.csv", index=False)
    searches = ("linear", "no guard", "GA alone", "seeds alone", "refined")
    print("What the search adds, over our logistic fit of the same model\n")
    pairs = {name: (name, "linear, no search") for name in searches}
    print(gains(folds, pairs | {m: (m, f"{m}, no search") for m in ("strict", *MODELS[1:])}))
    print("\nWhat the model adds, over stock logistic regression\n")
    ours = [name for model in MODELS for name in (f"{model}, no search", model)]
    print(gains(folds, {name: (name, "stock logistic") for name in [*ours, *list(PEERS)[1:]]}))
    print("\nPositives in the held-out top tenth: expected / found (standard errors apart)\n")
    print(calibration(folds))


if __name__ == "__main__":
    main()
