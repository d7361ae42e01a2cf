"""Rule sets on the public tables: beside peers of equal size, as they are stored, and timed."""

import argparse
import warnings
from functools import partial
from typing import Any

import pandas as pd
from cards_deployed import TARGETS as DEPLOYED_TARGETS
from cards_deployed import deploy, figures
from held_out import SEED, Fold, by_table, folds, timed
from joblib import Memory, Parallel, delayed
from markdown_tables import markdown
from public_tables import EVERY_TABLE, TABLES, load
from rules_kernel import kernel_table
from rules_peers import PEERS, Scores, Size, nearest_threshold
from threadpoolctl import threadpool_limits

import evoroc
from evoroc.point import checked_curve

PARTS = ("peers", "deployed", "kernel")
MOST_ROWS, DEPLOYED_SEEDS = 20_000, 2
SIZES = ((3, 6), (5, 12))
TARGETS = [evoroc.Target(cr=0.95), evoroc.Target(cr=0.9)]
LEARNERS = (*PEERS, "card", "greedy", "GA")


def ours(
    name: str, fold: Fold, size: Size, targets: list[evoroc.Target], seed: int
) -> list[Scores]:
    options: dict[str, Any] = {"model": "rules", "rules": size[0], "conditions": size[1]}
    if name == "card":
        options = {"model": "points", "questions": size[1]}
    options |= {"method": "logistic" if name == "greedy" else "ga", "holdout": 0, "seed": seed}
    fit, found = partial(evoroc.fit, fold.X, fold.y, threads=1, **options), []
    for target in targets:
        run, seconds = timed(partial(fit, target=target))
        model = run.model
        found.append(
            Scores(model.scores(fold.X), model.scores(fold.X_new), seconds, model.threshold)
        )
    return found


def measure(name: str, table: str, size: Size, seed: int) -> list[dict[str, Any]]:
    """A row for each fold and target."""
    warnings.simplefilter("ignore")
    learn, rows = PEERS.get(name) or partial(ours, name), []
    with threadpool_limits(1):
        X, y = load(table, 1000)
        learn(Fold(X, y, X, y), size, TARGETS[:1], seed)  # imports it, and loads any kernels
        for number, fold in enumerate(folds(table, seed, MOST_ROWS)):
            for target, own in zip(TARGETS, learn(fold, size, TARGETS, seed), strict=True):
                curve, threshold = checked_curve(own.new, fold.y_new), own.threshold
                if threshold is None:
                    threshold = nearest_threshold(own.seen, fold.y, target)
                cut = curve.cut_at(threshold)
                row = {"learner": name, "table": table, "size": size, "run": (number, str(target))}
                rows.append(
                    row
                    | {
                        "recall": 100 * target.kind.rates_across_ties(curve)[0],
                        "caught": 100 * curve.ca(cut),
                        "used": 100 * (1 - curve.cr(cut)) / target.kind.budget_share,
                        "seconds": own.seconds,
                    }
                )
    return rows


def report(runs: pd.DataFrame) -> str:
    """For one size."""
    recalls = runs.pivot(index=["table", "run"], columns="learner", values="recall")
    recalls = recalls.loc[runs["table"].unique()]
    lines = {}
    for name, own in runs.groupby("learner", sort=False):
        leads = (recalls["GA"] - recalls[name]).groupby("table").mean()
        lines[name] = {
            "The GA's lead": f"{leads.mean():+.1f} ± {leads.sem():.1f}" * (name != "GA"),
            "Recall as stored": f"{own['caught'].mean():.1f}",
            "Budget used, %": f"{own['used'].mean():.0f}",
            "Mean miss, % of the budget": f"{(own['used'] - 100).abs().mean():.1f}",
            "CPU s": f"{own['seconds'].mean():.2f}",
        }
    across_ties = by_table(recalls.reset_index(), {name: name for name in lines})
    return f"{across_ties}\n\n{markdown(pd.DataFrame(lines).T)}"


def deployed_table(runs: pd.DataFrame) -> str:
    rules = runs[runs["model"] == "rules"]
    parts = {str(own): rules[rules["target"] == str(own)] for own in DEPLOYED_TARGETS}
    parts |= {"**all rule sets**": rules, "cards": runs[runs["model"] == "points"]}
    return markdown(pd.DataFrame({n: figures(own) for n, own in parts.items() if len(own)}).T)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", default=list(TABLES), choices=EVERY_TABLE)
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--parts", nargs="+", default=PARTS, choices=PARTS)
    parser.add_argument("--cache", help="A folder that keeps each learner's results for next time.")
    options = parser.parse_args()
    remembered, parallel = Memory(options.cache, verbose=0).cache, Parallel(options.jobs)
    for size in SIZES if "peers" in options.parts else ():
        job = delayed(remembered(measure))
        found = parallel(job(n, t, size, options.seed) for t in options.tables for n in LEARNERS)
        print(f"{size[0]} rules, {size[1]} conditions: recall at 5% and 10% false positives\n")
        print(report(pd.DataFrame([row for own in found for row in own])), end="\n\n", flush=True)
    if "deployed" in options.parts:
        job, seeds = delayed(remembered(deploy)), range(options.seed, options.seed + DEPLOYED_SEEDS)
        found = parallel(job(t, s, ("rules", "points")) for t in options.tables for s in seeds)
        runs = pd.DataFrame([row for own in found for row in own])
        print("At the stored threshold\n\n" + deployed_table(runs), end="\n\n", flush=True)
    if "kernel" in options.parts:
        print(kernel_table(options.tables, MOST_ROWS))


if __name__ == "__main__":
    main()
