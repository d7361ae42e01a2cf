"""What a default card delivers on new rows at its stored threshold, beside a model with no ties."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from markdown_tables import markdown
from public_tables import load
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

import evoroc
from evoroc.point import checked_curve

MOST_ROWS = 30_000
LEAST_BUDGET = 150  # new rows; a smaller budget is missed by chance alone
TARGETS = [evoroc.Target(contact=share) for share in (0.02, 0.05, 0.1)]
TARGETS += [evoroc.Target(cr=0.9), evoroc.Target(cr=0.98)]


def deploy(table: str, seed: int, models: tuple[str, ...]) -> list[dict[str, Any]]:
    """Train on half of the rows, and flag the other half."""
    warnings.simplefilter("ignore")
    X, y = load(table, MOST_ROWS)
    X, X_new, y, y_new = train_test_split(X, y, test_size=0.5, stratify=y, random_state=seed)
    positive, runs = y_new.to_numpy(), []
    for target in TARGETS:
        counted = np.ones_like(positive) if target.contact else ~positive
        share = target.kind.budget_share
        if share * counted.sum() < LEAST_BUDGET:
            continue
        for name in models:
            with threadpool_limits(1):
                model = evoroc.fit(X, y, target=target, model=name, seed=seed, threads=1).model
            scores = model.scores(X_new)
            flags = scores >= model.threshold
            runs.append(
                {
                    "table": table,
                    "target": str(target),
                    "model": name,
                    "used": 100 * flags[counted].mean() / share,
                    "caught": 100 * flags[positive].mean(),
                    "across ties": 100
                    * target.kind.rates_across_ties(checked_curve(scores, positive))[0],
                }
            )
    return runs


def figures(runs: pd.DataFrame) -> dict[str, str]:
    used = runs["used"]
    return {
        "Runs": str(len(runs)),
        "Budget used, %": f"{used.mean():.1f}",
        "Mean miss, % of the budget": f"{(used - 100).abs().mean():.1f}",
        "Runs within 75% to 125%": str(used.between(75, 125).sum()),
        "Positives found, %": f"{runs['caught'].mean():.1f}",
        "The same across ties": f"{runs['across ties'].mean():.1f}",
        "Their ratio, %": f"{100 * (runs['caught'] / runs['across ties']).mean():.1f}",
    }


def deployed_table(runs: pd.DataFrame) -> str:
    cards = runs[runs["model"] == "points"]
    parts = {str(target): cards[cards["target"] == str(target)] for target in TARGETS}
    parts |= {"**all cards**": cards, "linear model": runs[runs["model"] == "linear"]}
    return markdown(pd.DataFrame({n: figures(own) for n, own in parts.items() if len(own)}).T)
