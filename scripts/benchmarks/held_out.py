"""The folds and the figure that the benchmarks of cards and formulas share."""

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
from markdown_tables import markdown
from public_tables import load
from sklearn.model_selection import StratifiedKFold

import evoroc
from evoroc.point import checked_curve

MOST_ROWS, FOLDS, SEED = 15_000, 5, 7
AIM = evoroc.Target(ca=0.5, cr=0.9).kind

Result = TypeVar("Result")


class Fold(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    X_new: pd.DataFrame
    y_new: pd.Series


def folds(table: str, seed: int = SEED, most_rows: int | None = MOST_ROWS) -> Iterator[Fold]:
    X, y = load(table, most_rows)
    for seen, unseen in StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(X, y):
        yield Fold(X.iloc[seen], y.iloc[seen], X.iloc[unseen], y.iloc[unseen])


def across_ties(scores: np.ndarray, y: pd.Series) -> float:
    """The mean of CA at CR 90% and CR at CA 50%, in percent, with tied blocks split at random."""
    return 50 * sum(AIM.rates_across_ties(checked_curve(scores, y)))


def timed(task: Callable[[], Result]) -> tuple[Result, float]:
    """With its CPU seconds, and those of the processes that it starts."""
    began = sum(os.times()[:4])
    return task(), sum(os.times()[:4]) - began


def by_table(rows: pd.DataFrame, columns: dict[str, str], form: str = ".1f") -> str:
    """The mean over folds of each column, under its heading."""
    table = rows.groupby("table", sort=False)[list(columns.values())].mean()
    table.loc["**mean**"] = table.mean()
    return markdown(table.set_axis(list(columns), axis=1).map(lambda x: format(x, form)))
