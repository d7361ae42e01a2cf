"""The speed benchmark's synthetic tables."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from public_tables import FOLDER

from evoroc.tables.synthetic import stand_in

SETS = ("set1", "set2")
LABEL = "churn"


def wide(columns: int, rows: int = 2000) -> pl.DataFrame:
    """Numbers with a common factor. Ten carry lines, two a curve each, and two a product."""
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(columns, rows)) + 0.4 * rng.normal(size=rows)).round(3)
    odds = 0.3 * X[:10].sum(axis=0) + np.abs(X[10]) - 0.4 * X[11] ** 2 + 0.7 * X[12] * X[13]
    outcome = {LABEL: (odds + rng.logistic(size=rows) > 2).astype(int)}
    return pl.DataFrame({f"x{place}": column for place, column in enumerate(X)} | outcome)


def categorical(rows: int = 100_000, columns: int = 10, levels: int = 100) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    codes = rng.integers(levels, size=(columns, rows))
    odds = np.take_along_axis(rng.normal(0, 0.4, (columns, levels)), codes, 1).sum(axis=0)
    names = np.array([f"kind {level}" for level in range(levels)])
    outcome = {LABEL: (odds + rng.logistic(size=rows) > 2).astype(int)}
    return pl.DataFrame({f"c{place}": names[own] for place, own in enumerate(codes)} | outcome)


def as_file(name: str, make: Callable[[], pl.DataFrame]) -> Path:
    """Written on first use."""
    path = FOLDER / f"synthetic-{name}.csv"
    if not path.exists():
        FOLDER.mkdir(exist_ok=True)
        make().write_csv(unfinished := path.with_suffix(".part"))
        unfinished.replace(path)
    return path


def sample_file(name: str, times: int = 1) -> Path:
    return as_file(f"{name}-x{times}", lambda: stand_in(name, rows=times * len(stand_in(name))))
