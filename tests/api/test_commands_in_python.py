"""Python gives the figures that the commands give."""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import evoroc
from evoroc import InputError, InputWarning


@pytest.fixture
def model(saved_run):
    return evoroc.load(saved_run.path)


@pytest.fixture
def new(customers, cli):
    frame = customers(1500, seed=1)
    frame.index = frame.index[::-1] + 100
    frame.to_csv("new.csv", index=False)
    return frame.drop(columns="churn"), frame["churn"]


def plain(summary):
    return json.loads(json.dumps(summary).replace("new.csv", "X"))


@pytest.mark.parametrize(
    "flags, keywords",
    [
        ((), {}),
        (("--reasons",), {"reasons": True}),
        (("--top", 40), {"top": 40}),
        (("--top", "10%", "--id", "tenure"), {"top": "10%", "id": "tenure"}),
    ],
)
def test_a_frame_has_the_columns_of_the_command(flags, keywords, model, new, cli, saved_run):
    cli("score", saved_run.path, "--data", "new.csv", "--out", "out.csv", *flags)
    X, expected = new[0], pd.read_csv("out.csv", dtype=str)
    found = model.score_frame(X, **keywords)
    found.astype({"flag": int}).to_csv("found.csv", index=False)
    assert pd.read_csv("found.csv").equals(pd.read_csv("out.csv"))
    assert list(found) == list(expected) and found["flag"].dtype == bool
    assert (found["score"] == model.scores(X.loc[found.index])).all()
    polars = model.score_frame(pl.from_pandas(X), **keywords)
    assert polars.equals(pl.from_pandas(found))


def test_an_array_gives_a_polars_frame_whose_list_numbers_its_rows():
    X = np.random.default_rng(0).normal(size=(600, 2))
    model = evoroc.fit(X, X[:, 0] > 1, method="logistic").model
    assert model.score_frame(X, top=1)["row"].to_list() == [model.scores(X).argmax() + 1]
    assert model.score_frame(X, id="x1")["x1"].to_list() == X[:, 1].tolist()


def test_a_repeated_index_and_text_like_a_formula_stay_as_they_are(model, new):
    X = new[0].assign(customer="=1+1").set_axis([7] * 1500)
    found = model.score_frame(X, top=3)
    assert found.index.tolist() == [7] * 3 and found["customer"].tolist() == ["=1+1"] * 3


def test_a_card_ranked_by_value_has_its_money(xy):
    X, y = xy()
    prices = {"value": "usage", "save_rate": 0.3, "contact_cost": 1}
    model = evoroc.fit(X, y, model="points", method="logistic", contact=0.1, **prices).model
    found = model.score_frame(X, reasons=True)
    assert np.allclose(found["expected_money"], 0.3 * model.scores(X) - 1)
    assert (found["probability"] == model.probabilities(X)).all()


def test_evaluate(model, new, cli, saved_run):
    flags = "--champion", "calls", "--by", "plan", "--against", saved_run.path, "--json"
    expected = cli("evaluate", saved_run.path, "--data", "new.csv", *flags).json
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        check = model.evaluate(*new, champion="calls", by="plan", against=saved_run.path)
        beside = model.evaluate(*new, against=model).summary["against"]
    assert plain(check.summary) == plain(expected)
    assert plain(beside) == expected["against"] | {"name": "the other model"}
    assert (
        str(model.evaluate(*new)).splitlines()[:2]
        == (cli("evaluate", saved_run.path, "--data", "new.csv").out.splitlines()[:2])
    )


def test_certify(model, new, cli, saved_run):
    flags = "--data", "new.csv", "--confidence", 0.9, "--out", "sure", "--json"
    expected = plain(cli("certify", saved_run.path, *flags).json)
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        (run := model.certify(*new, confidence=0.9)).save("own")
    for name in ("threshold", "holdout", "guarantee", "headline"):
        assert plain(run.summary)[name] == expected[name]
    assert evoroc.load("own").threshold == evoroc.load("sure").threshold != model.threshold


@pytest.mark.slow
def test_compare(new, cli):
    flags = "--folds", 2, "--evaluations", 70, "--rounds", 2, "--contact", 0.1, "--json"
    expected = cli("compare", "--data", "new.csv", "--out", "theirs", *flags).json
    result = evoroc.compare(*new, folds=2, evaluations=70, rounds=2, contact=0.1)
    result.save("ours")
    assert plain(result.summary)["methods"]["ga"] == expected["methods"]["ga"]
    assert Path("ours/folds.csv").read_text() == Path("theirs/folds.csv").read_text()
    assert "ga-refined" in str(result) and "<td" in result._repr_html_()
    with pytest.raises(InputError, match="force=True"):
        result.save("ours")


def test_a_saved_model_is_that_of_its_run_and_replaces_nothing_unasked(model, cli, saved_run):
    Path("model.json").write_text("mine")
    with pytest.raises(InputError, match="force=True"):
        model.save("model.json")
    assert Path("model.json").read_text() == "mine"
    model.save("model.json", force=True)
    assert Path("model.json").read_text() == (saved_run.path / "model.json").read_text()
    assert [path.name for path in Path().iterdir()] == ["model.json"]


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda m, X, y: m.score_frame(X, top=0.1), r"^top= takes .* \('10%'\), not 0.1"),
        (lambda m, X, y: m.score_frame(X, top=True), "^top= takes"),
        (lambda m, X, y: m.score_frame(X, reasons="no"), "^reasons= must be True or False"),
        (lambda m, X, y: m.score_frame(X, id="nobody"), "nobody"),
        (lambda m, X, y: m.evaluate(X, y[:5]), "5 values"),
        (lambda m, X, y: m.evaluate(X, y, against=X["calls"]), "name it in champion="),
        (lambda m, X, y: m.certify(X, y, confidence=95), "^confidence= must be"),
        (lambda m, X, y: m.certify(X, y, confidence=None), "^confidence= must be"),
        (lambda m, X, y: m.save("."), "not a plain file"),
        (lambda m, X, y: m.save(3), "by its path"),
        (lambda m, X, y: evoroc.compare(X, y, model="auto"), "fit's auto"),
        (lambda m, X, y: evoroc.compare(X, y, value=5), "value= must name a column"),
        (lambda m, X, y: evoroc.compare(X, y, folds=1), "^folds= must be"),
        (lambda m, X, y: evoroc.fit(X, y, ca=0.5, target=m.target), "target= or ca=, not both"),
        (lambda m, X, y: evoroc.fit(X, y, ca=0.5, contact=0.1), "contact= alone"),
        (lambda m, X, y: evoroc.fit(X, y, progress="no"), "^progress= must be True or False"),
    ],
)
def test_bad_input_is_refused_in_the_words_of_python(call, message, model, new):
    with pytest.raises(InputError, match=message) as refused:
        call(model, *new)
    assert "--" not in str(refused.value)


def test_rows_that_training_saw_certify_nothing_and_warn_at_the_users_line(model, customers):
    X = customers()
    y = X.pop("churn")
    with pytest.raises(InputError, match="give X newly labelled rows"):
        model.certify(X, y)
    with pytest.warns(InputWarning, match="optimistic") as caught:
        check = model.evaluate(X, y)
        model.revise(X, y, threshold=0)
    assert {warning.filename for warning in caught} == {__file__}
    assert "Warning: " in str(check)
