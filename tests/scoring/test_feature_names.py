"""A model's weights, and the names of the features that they multiply."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

import evoroc
from evoroc.model import stored_in
from evoroc.models.base import Basis


def unsearched(X, y, **options):
    return evoroc.fit(X, y, method="logistic", **options)


def test_a_linear_models_names_say_what_each_weight_multiplies(xy):
    X, y = xy()
    model = unsearched(X, y, holdout=0).model
    weights = pd.Series(model.weights, model.feature_names)
    assert list(weights.index[:5]) == ["tenure", "bill", "bill is missing", "calls", "usage"]
    yearly, monthly = (model.scores(X.assign(plan=p)) for p in ("One year", "Month-to-month"))
    assert monthly - yearly == pytest.approx(
        weights["plan = Month-to-month"] - weights["plan = One year"]
    )
    spread = X["usage"].clip(*X["usage"].quantile([0.01, 0.99], interpolation="nearest")).std()
    low, high = (model.scores(X.assign(usage=own)) for own in (200, 200 + spread))
    assert high - low == pytest.approx(weights["usage"], rel=1e-3)


def test_the_weights_are_a_copy(xy):
    model = unsearched(*xy()).model
    model.weights[:] = 0
    assert model.weights.any() and model.weights.dtype == np.float64


def test_ramps_are_named_by_their_spans_and_interactions_by_both_factors(xy):
    X, y = xy(3000)
    X["joined"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(3000) % 700, "D")
    model = unsearched(X, y, model="additive").model
    names = model.feature_names
    assert len(set(names)) == len(names) == len(model.weights)
    assert "calls" in names and "calls from 3 to 4" in names
    assert any(name.startswith("joined from 2020-") for name in names)
    assert any("[calls" in name and "] \u00d7 [" in name and "[usage" in name for name in names)


def test_a_cards_features_are_its_questions_and_its_weights_their_points(xy):
    model = unsearched(*xy(), model="points").model
    listed = [(line["question"], line["points"]) for line in model.table()]
    assert list(zip(model.feature_names, model.weights, strict=True)) == listed


def test_a_blends_features_are_its_three_parts(xy):
    pytest.importorskip("lightgbm")
    model = unsearched(*xy(600), model="blend").model
    assert model.feature_names == ["linear score", "additive score", "trees' score"]
    assert model.weights.shape == (3,)


def test_a_formula_is_a_feature_by_its_own_name():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1500, 2)), columns=["a", "b"])
    run = unsearched(X, 3 * X["a"] * X["b"] + rng.logistic(size=1500) > 1, formulas=1)
    assert run.model.feature_names == ["a", "b", *run.summary["formulas"]] != ["a", "b"]


def test_names_that_would_clash_are_numbered(xy):
    X, y = xy()
    X = X.rename(columns={"calls": "bill is missing", "usage": "bill is missing (2)"})
    assert unsearched(X, y).model.feature_names[2:5] == [
        "bill is missing",
        "bill is missing (3)",
        "bill is missing (2)",
    ]


def test_a_basis_that_names_nothing_gets_numbered_features(xy):
    class Two(Basis, frozen=True, tag="two"):
        width = 2

        def uses(self):
            return [("calls", False)]

    stored = replace(stored_in(unsearched(*xy())), basis=Two(), weights=(1.0, 2.0))
    assert stored.feature_names() == ["feature 0", "feature 1"]


def test_naming_a_saved_models_features_imports_no_training_code(saved_run):
    code = (
        "import sys, evoroc; model = evoroc.load(sys.argv[1]);"
        "assert len(model.feature_names) == len(model.weights) > 0;"
        "assert not [m for m in sys.modules if m.startswith(('evoroc.search', 'numba', 'deap'))]"
    )
    subprocess.run([sys.executable, "-c", code, saved_run.path], check=True)
