import warnings
from pathlib import Path

import numpy as np
import pandas as pd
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
