"""What a floor on the impact ratio costs on new rows, at the stored threshold, beside two peers.

Every method learns from the same rows, and sets its threshold for a CR of 90% on them.
"""

import argparse
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from fairness_peers import CR, PEERS, encoded, threshold
from held_out import FOLDS, Fold, folds, timed
from joblib import Parallel, delayed
from markdown_tables import markdown
from threadpoolctl import threadpool_limits

import evoroc

MOST_ROWS = 20_000
# Each table's protected column, which no method reads, and the bounds of the group in it.
GROUPS = {
    "gmsc": ("age", 0, 29),
    "pakdd": ("AGE", 0, 29),
    "telco": ("senior_citizen", 1, 1),
    "bank": ("age", 62, 200),
}
# The floors that are asked for, as shares of the way from the unconstrained model's ratio to 1.
ASKED = {"linear": (0.35, 0.5, 0.8), "additive": (0.5,)}
ASKED |= dict.fromkeys(("points", "scorecard", "rules"), (0.8,))

Flags = tuple[float, np.ndarray, float]  # a model's step or floor, its flags of new rows, its time


def ours(model: str, fold: Fold, group: np.ndarray) -> Iterator[Flags]:
    X = fold.X.assign(group=np.where(group, "in", "out"))
    fit = partial(
        evoroc.fit, X, fold.y, cr=CR, model=model, protected=["group"], holdout=0, threads=1
    )
    free, seconds = timed(fit)
    yield 0, free.model.flags(fold.X_new), seconds
    ratio = free.summary["impact"][0]["ratio"]
    assert ratio is not None
    for asked in ASKED[model]:
        run, seconds = timed(partial(fit, min_impact_ratio=ratio + asked * (1 - ratio)))
        yield asked, run.model.flags(fold.X_new), seconds


def theirs(peer: str, fold: Fold, group: np.ndarray) -> Iterator[Flags]:
    rows, y = encoded(fold.X, fold.X_new), fold.y.to_numpy()
    models, seconds = timed(lambda: list(PEERS[peer](rows, y, group)))
    for step, weights in enumerate(models):
        yield step, rows.new @ weights > threshold(rows.matrix @ weights, y), seconds


def measure(table: str, fold: Fold, method: str) -> list[dict[str, Any]]:
    warnings.simplefilter("ignore")
    column, low, high = GROUPS[table]
    group, new = (X[column].between(low, high).to_numpy() for X in (fold.X, fold.X_new))
    fold = fold._replace(X=fold.X.drop(columns=column), X_new=fold.X_new.drop(columns=column))
    with threadpool_limits(1):
        found = list((theirs if method in PEERS else ours)(method, fold, group))
    positive = fold.y_new.to_numpy()
    parts = {"in": new, "out": ~new, "recall": positive, "alarms": ~positive}
    return [
        {"table": table, "method": method, "step": step, "seconds": seconds}
        | {name: 100 * flags[rows].mean() for name, rows in parts.items()}
        for step, flags, seconds in found
    ]


def pooled(runs: pd.DataFrame) -> pd.DataFrame:
    """Over the folds, whose single ratios are noisy. `closed` is of the method's own shortfall."""
    means = runs.groupby(["method", "table", "step"], sort=False).mean()
    unflagged = 100 - means[["in", "out"]]
    means["ratio"] = unflagged.min(axis=1) / unflagged.max(axis=1)
    first = means.groupby(["method", "table"])["ratio"].transform("first")
    return means.assign(closed=100 * (means["ratio"] - first) / (1 - first))


def recall_at(front: pd.DataFrame, ratio: float) -> float:
    """Between the first two models that span this ratio; NaN where none reaches it."""
    rising = front[front["ratio"] >= front["ratio"].cummax()]
    return float(np.interp(ratio, rising["ratio"], rising["recall"], right=np.nan))


def as_asked(means: pd.DataFrame) -> str:
    def cell(row: pd.Series) -> str:
        closed = f" ({row.closed:.0f}%)" * (row.name[2] > 0)
        return f"{row.recall:.1f} at {row.ratio:.3f}{closed}"

    cells = means.apply(cell, axis=1)
    rows = {}
    for method, step in means.droplevel("table").index.unique():
        if method in ASKED:
            own = means.xs((method, step), level=("method", "step"))
            rows[f"{method}, {f'{step:.0%} asked' if step else 'no floor'}"] = {
                **cells.xs((method, step), level=("method", "step")),
                "False positives": f"{own['alarms'].mean():.1f}",
                "CPU s": f"{own['seconds'].mean():.1f}",
            }
    return markdown(pd.DataFrame(rows).T)


def at_equal_ratios(means: pd.DataFrame, share: float) -> str:
    """Of the linear models, with this share of logistic regression's shortfall closed."""
    plain = means.xs(("fairlearn", 0), level=("method", "step"))
    ratios = plain["ratio"] + share * (1 - plain["ratio"])
    rows = {"logistic regression, no floor": plain["recall"].to_dict()}
    for method, own in means.groupby("method", sort=False):
        if method in ("linear", *PEERS):
            rows[str(method)] = {
                t: recall_at(own.xs(t, level="table"), r) for t, r in ratios.items()
            }
    table = pd.DataFrame(rows).T.rename(columns=lambda name: f"{name}, {ratios[name]:.3f}")
    table["mean"] = table.mean(axis=1, skipna=False)
    return markdown(table.map(lambda x: "not reached" if np.isnan(x) else f"{x:.1f}"))


def report(runs: pd.DataFrame) -> None:
    means = pooled(runs)
    print("Recall at the ratio that is reached (and the share of the shortfall that is closed):")
    print(as_asked(means), end="\n\n")
    for share in (0.5, 0.75):
        print(f"Recall with {share:.0%} of logistic regression's shortfall closed:")
        print(at_equal_ratios(means, share), end="\n\n")
    for peer in PEERS:
        seconds = runs.loc[runs["method"] == peer, "seconds"].mean()
        print(f"CPU seconds for all the models of {peer}: {seconds:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=ASKED, default=list(ASKED))
    parser.add_argument("--folds", type=int, default=FOLDS, help="use only the first so many")
    parser.add_argument("--jobs", type=int, default=-1)
    given = parser.parse_args()
    tasks = (
        delayed(measure)(table, fold, method)
        for method in (*given.models, *PEERS)
        for table in GROUPS
        for fold in list(folds(table, most_rows=MOST_ROWS))[: given.folds]
    )
    report(pd.DataFrame([row for rows in Parallel(given.jobs)(tasks) for row in rows]))


if __name__ == "__main__":
    main()
