"""Value, precision and directions on the public tables; the cost and the coverage of weights."""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from held_out import MOST_ROWS, SEED, Fold, across_ties, by_table, folds, timed
from joblib import Parallel, delayed
from markdown_tables import markdown
from public_tables import TABLES, load
from scipy import special  # whole: a bare ufunc may not unpickle in joblib's workers
from threadpoolctl import threadpool_limits

import evoroc
from evoroc.evaluation.assessment import Scored
from evoroc.models.linear.fit import fit_linear
from evoroc.point import checked_curve
from evoroc.roc.curve import Curve
from evoroc.roc.sample import Sample
from evoroc.settings import Roles
from evoroc.tables.examples import frame_examples

TENTH = evoroc.Target(contact=0.1)
CHARGES = {"telco": "monthly_charges"}
LATE = [
    "NumberOfTime30-59DaysPastDueNotWorse",
    "NumberOfTime60-89DaysPastDueNotWorse",
    "NumberOfTimes90DaysLate",
]
CODES = [96, 98]
INCREASING = [*LATE, "RevolvingUtilizationOfUnsecuredLines", "NumberOfDependents"]
DECREASING = ["age", "MonthlyIncome"]
DRAWS = 20  # of the held-out rows' random values
CHILDREN, REPEATS = 5000, 3
SIMULATIONS, SIMULATED_ROWS = 400, 2000

Row = dict[str, Any]
fit = partial(evoroc.fit, holdout=0, threads=1)


def value(table: str, fold: Fold) -> Row:
    """Percent of the positives' value in the top tenth. A random value is no feature."""
    column, X, X_new = CHARGES.get(table, "worth"), fold.X, fold.X_new
    rng = np.random.default_rng(len(X))
    if table not in CHARGES:
        X, X_new = (own.assign(worth=rng.lognormal(4, 0.7, len(own))) for own in (X, X_new))
    options: dict[str, Any] = {"target": TENTH, "drop": [] if table in CHARGES else [column]}
    plain, valued = (fit(X, fold.y, value=own, **options).model for own in (None, column))
    scores, by_hand = plain.scores(X_new), plain.probabilities(X_new)
    chances = valued.probabilities(X_new)  # its score is this times the value
    draws = [X_new[column]] if table in CHARGES else rng.lognormal(4, 0.7, (DRAWS, len(X_new)))

    def reached(ranking: Callable[[np.ndarray], np.ndarray]) -> float:
        y = fold.y_new.to_numpy()
        curves = (Curve.of(ranking(own), Sample(y, value=own)) for own in np.asarray(draws))
        return 100 * float(np.mean([TENTH.kind.rates_across_ties(curve)[0] for curve in curves]))

    return {
        "probability": reached(lambda _: scores),
        "by hand": reached(lambda worth: by_hand * worth),
        "value": reached(lambda worth: chances * worth),
    }


def precision(table: str, fold: Fold) -> Row:
    """The precision asked for is the one at which a logistic fit catches 30% in training."""
    logistic = fit(fold.X, fold.y, method="logistic").model
    point = evoroc.operating_point(logistic.scores(fold.X), fold.y, evoroc.Target(ca=0.3))
    asked = round(fold.y.mean() * point.ca / point.flagged, 2)
    target, row = evoroc.Target(precision=asked), {"asked": 100 * asked}
    for name, model in (("logistic", logistic), ("GA", fit(fold.X, fold.y, target=target).model)):
        curve = checked_curve(model.scores(fold.X_new), fold.y_new)
        row[name] = 100 * target.kind.rates(curve)[0]
    return row


def optbinning_scores(fold: Fold) -> np.ndarray:
    """Its scorecard with the same directions and codes; other columns find their own trend."""
    from optbinning import BinningProcess, Scorecard
    from sklearn.linear_model import LogisticRegression

    rules: dict[str, Row] = {name: {"monotonic_trend": "ascending"} for name in INCREASING}
    rules |= {name: {"monotonic_trend": "descending"} for name in DECREASING}
    for name in LATE:
        # Its default smallest bin, 5% of the rows, would pool nearly all late payers.
        rules[name] |= {"special_codes": CODES, "min_prebin_size": 0.005}
    binning = BinningProcess(list(fold.X), binning_fit_params=rules)
    card = Scorecard(binning, LogisticRegression(max_iter=1000))
    card.fit(fold.X, fold.y.astype(int), metric_special="empirical", metric_missing="empirical")
    return np.asarray(card.predict_proba(fold.X_new)[:, 1])


def directions(table: str, fold: Fold) -> Row:
    additive = partial(fit, fold.X, fold.y, model="additive")
    rules = {"increasing": INCREASING, "decreasing": DECREASING}
    scores = {
        "OptBinning": optbinning_scores(fold),
        "ruled": additive(special=dict.fromkeys(LATE, CODES), **rules).model.scores(fold.X_new),
        "free": additive().model.scores(fold.X_new),
    }
    row = {f"{name} point": across_ties(own, fold.y_new) for name, own in scores.items()}
    areas = {name: checked_curve(own, fold.y_new).area for name, own in scores.items()}
    return row | {f"{name} Gini": 200 * area - 100 for name, area in areas.items()}


def child_times(table: str) -> Row:
    """CPU microseconds a child, the least of several searches that take turns."""
    examples = frame_examples(*load(table, 100_000), Roles())
    matrix, y = fit_linear(examples.table).matrix(examples.table), examples.positive
    start = np.linalg.lstsq(matrix, y - y.mean())[0]
    weight = np.random.default_rng(SEED).lognormal(size=len(y))

    def search(weight: np.ndarray | None) -> float:
        fitness = evoroc.Fitness(matrix, y, evoroc.Target(ca=0.5, cr=0.9), weight=weight)
        run = partial(evoroc.evolve, fitness, start, evaluations=CHILDREN, threads=1)
        return 1e6 * timed(run)[1] / CHILDREN

    plain, weighted = np.min([(search(None), search(weight)) for _ in range(REPEATS)], axis=0)
    return {"table": table, "plain": plain, "weighted": weighted, "ratio": weighted / plain}


def on_folds(
    measure: Callable[[str, Fold], Row],
    tables: list[str],
    jobs: int,
    most_rows: int | None = MOST_ROWS,
) -> pd.DataFrame:
    def run_table(table: str) -> list[Row]:
        warnings.simplefilter("ignore")
        with threadpool_limits(1):
            return [
                {"table": table, **measure(table, fold)} for fold in folds(table, SEED, most_rows)
            ]

    return pd.DataFrame(
        [row for own in Parallel(jobs)(map(delayed(run_table), tables)) for row in own]
    )


def show_value(tables: list[str], jobs: int) -> str:
    rows = on_folds(value, tables, jobs).groupby("table", sort=False).mean().reset_index()
    rows["ratio"] = 100 * rows["value"] / rows["by hand"]
    columns = {"Probability alone": "probability", "× value by hand": "by hand"}
    return by_table(rows, columns | {"`value=`": "value", "% of by hand": "ratio"})


def show_precision(tables: list[str], jobs: int) -> str:
    rows = on_folds(precision, tables, jobs).eval("gain = GA - logistic")
    return by_table(
        rows, {"Precision": "asked", "Logistic": "logistic", "GA": "GA", "Gain": "gain"}
    )


def show_directions(tables: list[str], jobs: int) -> str:
    names = {"OptBinning": "OptBinning", "additive, with the rules": "ruled", "additive": "free"}
    columns = {}
    for size, most in (("all rows", None), (f"{MOST_ROWS:,} rows", MOST_ROWS)):
        means = on_folds(directions, ["gmsc"], jobs, most).mean(numeric_only=True)
        for figure in ("Gini", "point"):
            columns[f"{figure}, {size}"] = [means[f"{name} {figure}"] for name in names.values()]
    return markdown(pd.DataFrame(columns, list(names)).map("{:.2f}".format))


def show_speed(tables: list[str], jobs: int) -> str:
    with threadpool_limits(1):
        rows = pd.DataFrame(map(child_times, tables))
    return by_table(
        rows, {"µs, plain": "plain", "µs, weighted": "weighted", "Ratio": "ratio"}, ".2f"
    )


def coverage(rng: np.random.Generator, spread: float) -> Row:
    """On synthetic rows with log-normal weights: whether each promise and interval held.

    Scores are N(0, 1), and N(2, 1) for the fifth that is positive. Higher scores weigh more, by
    exp(score / 4), which moves both classes of the population up by a quarter.
    """
    shift = 0.25 * bool(spread)
    y = rng.random(SIMULATED_ROWS) < special.expit(special.logit(0.2) - 2 * shift)
    scores = rng.normal(size=len(y)) + 2 * y
    weight = np.exp(rng.normal(shift * scores, spread)) if spread else None

    def truth(threshold: float) -> Row:
        ca, cr = special.ndtr(2 + shift - threshold), special.ndtr(threshold - shift)
        return {"ca": ca, "cr": cr, "precision": 0.2 * ca / (0.2 * ca + 0.8 * (1 - cr))}

    row = {}
    for target in (evoroc.Target(precision=0.6), evoroc.Target(cr=0.9)):
        try:
            point = evoroc.operating_point(scores, y, target, 0.95, weight=weight)
        except evoroc.InputError:  # too few rows are left, and nothing is promised
            continue
        if point.flagged:
            row[f"Guaranteed {target}"] = truth(point.threshold)[target.held[0]] >= target.held[1]
    rows = Scored({"model": scores}, Sample(y, weight=weight), evoroc.Target(cr=0.9))
    intervals = rows.block_with_intervals("model", 1.5)["intervals"]
    true = truth(1.5) | {"ca_at_cr": truth(shift + special.ndtri(0.9))["ca"]}
    return row | {name: intervals[name][0] <= true[name] <= intervals[name][1] for name in true}


def show_coverage(tables: list[str], jobs: int) -> str:
    rng, spreads = np.random.default_rng(SEED), {"none": 0, "σ = 0.5": 0.5, "σ = 1": 1}
    held = {
        name: pd.DataFrame([coverage(rng, spread) for _ in range(SIMULATIONS)], dtype=float).mean()
        for name, spread in spreads.items()
    }
    names = {"ca": "CA", "cr": "CR", "precision": "Precision", "ca_at_cr": "CA at CR 90%"}
    return markdown((100 * pd.DataFrame(held)).T.rename(columns=names).map("{:.1f}".format))


PARTS = {
    "value": show_value,
    "precision": show_precision,
    "directions": show_directions,
    "speed": show_speed,
    "coverage": show_coverage,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", default=list(PARTS), choices=PARTS)
    parser.add_argument("--tables", nargs="+", default=list(TABLES), choices=TABLES)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    for part in options.parts:
        print(f"{part}\n\n{PARTS[part](options.tables, options.jobs)}\n", flush=True)


if __name__ == "__main__":
    main()
