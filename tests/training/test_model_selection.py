import sys

import numpy as np
import pytest

import evoroc

QUICK = {"model": "auto", "evaluations": 300, "init": "logistic", "formulas": 0}


@pytest.mark.slow
def test_a_straight_line_gets_the_linear_model():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 8))
    summary = evoroc.fit(X, rng.logistic(size=5000) + X.sum(axis=1) > 3, **QUICK).summary
    assert summary["chosen"] == "linear" and summary["settings"]["model"] == "auto"
    tried = [own["model"] for own in summary["search"]["models"]]
    assert tried == ["points", "rules", "scorecard", "linear", "additive", "blend"]


@pytest.mark.usefixtures("few_trees")
def test_the_chosen_model_is_the_one_that_its_name_gives_and_the_holdout_has_no_say(xy):
    X, y = xy()
    run = evoroc.fit(X, y, ordered=True, **QUICK)
    named = evoroc.fit(X, y, ordered=True, **QUICK | {"model": run.summary["chosen"]})
    assert run.summary["chosen"] != "linear"
    assert (run.model.scores(X) == named.model.scores(X)).all()
    other = evoroc.fit(X, np.r_[y[:1600], y[1600:][::-1]], ordered=True, **QUICK)
    assert other.summary["search"]["models"] == run.summary["search"]["models"]


def test_without_lightgbm_it_goes_on_with_a_note(xy, monkeypatch, cli, saved_run):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    options = "--model", "auto", "--formulas", 0, "--evaluations", 300, "--questions", 3
    shown = cli("evolve", "--data", saved_run.data, *options, "--out", "run", "--verbose").out
    assert "Did not try blend" in shown and "Behind the best" in shown


def test_a_time_limit_leaves_out_the_kinds_that_would_not_fit(xy):
    summary = evoroc.fit(*xy(), model="auto", time_limit=0.001).summary
    assert summary["chosen"] == "linear"
    assert "Did not try blend: no time." in summary["search"]["notes"]


def test_a_plain_run_mentions_auto_and_compare_refuses_it(cli, saved_run):
    assert "--model auto tries each" in (saved_run.path / "report.html").read_text(encoding="utf-8")
    assert saved_run.summary["chosen"] == "linear" and saved_run.summary["formulas"] == []
    refused = cli("compare", "--data", saved_run.data, "--model", "auto", status=2)
    assert "one kind of model" in refused.err


@pytest.mark.usefixtures("few_trees")
@pytest.mark.parametrize("model", ["points", "auto"])
def test_the_estimator_takes_these_models_even_on_a_few_rows(xy, model):
    X, y = xy(400)
    few = np.r_[np.flatnonzero(y)[:3], np.flatnonzero(~y)[:9]]
    estimator = evoroc.EvoROCClassifier(model=model, questions=2, formulas=1, evaluations=200)
    assert estimator.fit(X.iloc[few], y[few]).predict(X).shape == (400,)
