import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import evoroc

SAVED = Path(__file__).parents[1] / "saved/format-1"


def gaps_named(model, X):
    with warnings.catch_warnings(record=True, action="always") as caught:
        model.scores(X)
    return [str(w.message).split("'")[1] for w in caught if "is missing in" in str(w.message)]


@pytest.mark.parametrize(
    ("rows", "share", "named"),
    [(500, 1, ["plan"]), (500, 0.6, ["plan"]), (5, 1, ["plan"]), (500, 0.1, []), (1, 1, [])],
)
def test_a_category_column_that_has_gone_empty_is_named(rows, share, named, saved_run, xy):
    X, _ = xy(rows, seed=1)
    X["plan"] = X["plan"].where(np.arange(rows) >= share * rows)
    assert gaps_named(evoroc.load(saved_run.path), X) == named


@pytest.mark.parametrize("column", ["plan", "usage"])
def test_a_sparse_column_is_named_only_when_chance_cannot_have_emptied_it(column, xy):
    X, y = xy()
    X[column] = X[column].where(np.arange(len(X)) % 5 == 0)
    model, emptied = evoroc.fit(X, y, method="logistic").model, X.assign(**{column: None})
    assert gaps_named(model, X) == gaps_named(model, emptied[:10]) == []
    assert gaps_named(model, emptied) == [column]


def test_a_model_of_format_1_names_an_empty_category_column_too():
    model, X = evoroc.load(SAVED / "linear"), pd.read_csv(SAVED / "synthetic.csv")
    column = next(c.name for c in model._stored.columns if c.kind == "category")
    assert gaps_named(model, X.assign(**{column: ""})) == [column]


def population(seed, rows=30_000):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"debt": rng.normal(size=rows), "plan": rng.choice(["a", "b"], rows)})
    odds = 2 * frame["debt"] + (frame["plan"] == "a") - 5.5
    return frame.assign(churn=(odds + rng.logistic(size=rows) > 0).astype(int), n=1)


def sampled(frame, one_in=25):
    kept = frame[(frame["churn"] == 1) | (frame.index % one_in == 0)]
    return kept.assign(n=np.where(kept["churn"], 1, one_in))


@pytest.mark.parametrize("role", ["weight", "base_rate"])
def test_neither_the_population_nor_a_sample_of_it_is_drift(role, cli):
    rate = population(0)["churn"].mean()
    flags = ("--weight", "n") if role == "weight" else ("--base-rate", rate)
    files = {
        "train": sampled(population(0)),
        "whole": population(1),
        "like": sampled(population(2)),
    }
    files["other"] = sampled(population(3), one_in=5)
    files["moved"] = files["whole"].assign(debt=files["whole"]["debt"] + 0.7)
    for name, frame in files.items():
        pl.from_pandas(frame.drop(columns=["n"] * (role != "weight"))).write_csv(name)
    cli(
        "evolve", "--data", "train", "--contact", "5%", "--method", "logistic", *flags, "--out", "r"
    )

    def drift(*command):
        said = cli(*command).err
        return [word for word in ("'debt' has drifted", "score has", "far from") if word in said]

    for name in ("whole", "like"):
        assert drift("score", "r", "--data", name, "--out", "scores.csv") == []
        assert drift("evaluate", "r", "--data", name) == []
    for name in ("like", "other"):
        assert drift("evaluate", "r", "--data", name, *flags) == []
    assert len(drift("score", "r", "--data", "moved", "--out", "scores.csv")) == 3
    assert drift("certify", "r", "--data", "other", *flags, "--out", "sure") == []
    assert drift("score", "sure", "--data", "whole", "--out", "scores.csv") == []
