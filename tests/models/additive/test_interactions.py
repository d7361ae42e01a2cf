import numpy as np
import pandas as pd
import pytest

import evoroc

pytestmark = pytest.mark.filterwarnings("ignore::evoroc.InputWarning")
QUICK = {"evaluations": 64, "init": "logistic", "guard": False}


@pytest.fixture(scope="module")
def crossed():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(800, 2)).round(2), columns=["a", "b"])
    return X, 2 * X["a"] * X["b"] + X["a"] + X["b"] ** 2 + rng.logistic(size=800) > 1.5


def interplay(model):
    """How far the effect of a depends on b."""
    corners = pd.DataFrame({"a": [-1, 1, -1, 1], "b": [-1, -1, 1, 1]})
    return abs(model.scores(corners) @ [1, -1, -1, 1])


@pytest.mark.usefixtures("few_trees")
@pytest.mark.parametrize("model", ["additive", "blend", "auto"])
def test_without_interactions_a_score_is_a_sum_over_columns(model, crossed):
    assert interplay(evoroc.fit(*crossed, model=model, interactions=False, **QUICK).model) < 1e-9
    if model != "auto":
        assert interplay(evoroc.fit(*crossed, model=model, **QUICK).model) > 1


def test_the_estimator_takes_the_keyword(crossed):
    estimator = evoroc.EvoROCClassifier(model="additive", method="logistic", interactions=False)
    assert interplay(estimator.fit(*crossed).model_) < 1e-9


def test_like_keeps_it_unless_the_new_model_has_none(crossed, cli):
    crossed[0].assign(churn=crossed[1]).to_csv("rows.csv", index=False)
    data = ("evolve", "--data", "rows.csv", "--method", "logistic")
    cli(*data, "--model", "additive", "--no-interactions", "--out", "first")
    assert "--no-interactions" in cli(*data, "--like", "first", "--out", "second").err
    assert interplay(evoroc.load("second")) < 1e-9
    assert evoroc.fit(*crossed, like="first", model="linear").summary["chosen"] == "linear"


@pytest.mark.parametrize("model", ["linear", "points"])
def test_a_model_that_has_none_refuses(model, crossed, cli):
    with pytest.raises(evoroc.InputError, match="interactions=False has none to turn off"):
        evoroc.fit(*crossed, model=model, interactions=False)
    refused = cli("compare", "--model", model, "--no-interactions", status=2)
    assert "--no-interactions has none to turn off" in refused.err


def test_start_keeps_it_and_refuses_a_change(crossed):
    first = evoroc.fit(*crossed, model="additive", method="logistic", interactions=False)
    second = evoroc.fit(*crossed, start=first, method="logistic")
    assert second.summary["recipe"]["options"]["interactions"] is False
    with pytest.raises(evoroc.InputError, match="interactions= cannot change"):
        evoroc.fit(*crossed, start=first, interactions=True)
