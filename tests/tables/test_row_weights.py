import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

import evoroc
from evoroc import EvoROCClassifier, InputError, Target

QUICK = ("--method", "logistic")


@pytest.fixture(scope="module")
def two_crowds():
    """Synthetic: many light rows follow `a`, and a few heavy ones follow `b`."""
    rng, heavy = np.random.default_rng(0), np.arange(4000) % 4 == 0
    a, b = rng.normal(size=(2, 4000))
    y = 3 * np.where(heavy, b, a) + rng.logistic(size=4000) > 2
    return pd.DataFrame({"a": a, "b": b, "w": np.where(heavy, 30, 1)}), y


@pytest.mark.usefixtures("few_trees")
@pytest.mark.parametrize(
    "options",
    [{"model": model} for model in ("linear", "additive", "blend", "points")]
    + [{"method": method, "rounds": 3} for method in ("std", "emphasis", "constrained")]
    + [{"refine": True, "formulas": 1}],
    ids=str,
)
def test_every_model_follows_the_heavy_rows_and_reports_the_rates_of_repeated_ones(
    options, two_crowds
):
    X, y = two_crowds
    is_card = options.get("model") == "points"
    run = evoroc.fit(X, y, weight="w", holdout=0, evaluations=2000 if is_card else 200, **options)
    scores = run.model.scores(X.drop(columns="w"))
    assert np.corrcoef(scores, X["b"])[0, 1] > 0.7 > 0.3 > np.corrcoef(scores, X["a"])[0, 1]
    assert np.average(run.model.probabilities(X), weights=X["w"]) == pytest.approx(
        np.average(y, weights=X["w"]), abs=0.03
    )
    if options.get("model") != "blend":  # whose training rows are scored out of fold
        scores, y = scores.repeat(X["w"]), y.repeat(X["w"])
        assert np.mean(scores[y] >= run.model.threshold) == run.summary["train"]["ca"]
        point = evoroc.operating_point(scores, y, run.model.target)
        assert point.threshold == run.model.threshold or is_card  # which has ties


def test_an_array_a_column_and_sample_weight_agree_and_zero_is_an_absent_row(two_crowds):
    X, y = two_crowds
    features, options = X.drop(columns="w"), {"holdout": 0, "evaluations": 200}
    expected = evoroc.fit(X, y, weight="W ", **options).model.scores(X)
    assert (evoroc.fit(features, y, weight=X["w"] / 4, **options).model.scores(X) == expected).all()
    junk, weight = pd.concat([features, features[:99] * 50]), np.r_[X["w"], np.zeros(99)]
    estimator = EvoROCClassifier(**options).fit(junk, np.r_[y, ~y[:99]], sample_weight=weight)
    assert (estimator.model_.scores(X) == expected).all()


def test_the_scorer_takes_weights_directly_and_by_routing(two_crowds):
    X, y = two_crowds
    X, weight, scorer = X[["a", "b"]], X["w"].to_numpy(), evoroc.scorer(Target(cr=0.9))
    fitted = LogisticRegression().fit(X, y)
    repeated = scorer(fitted, X.loc[X.index.repeat(weight)], y.repeat(weight))
    assert scorer(fitted, X, y, sample_weight=weight) == repeated < scorer(fitted, X, y)
    with sklearn.config_context(enable_metadata_routing=True):
        [routed] = cross_val_score(
            LogisticRegression().set_fit_request(sample_weight=False),
            X,
            y,
            cv=[(X.index, X.index)],
            scoring=scorer.set_score_request(sample_weight=True),
            params={"sample_weight": weight},
        )
    assert routed == repeated


def test_later_commands_find_the_column_or_say_that_it_is_gone(two_crowds, cli):
    X, y = two_crowds
    table = X.assign(churn=y, side=np.where(X["a"] > 0, "up", "down"))
    table[:1000].to_csv("old.csv", index=False)
    (new := table[1000:]).to_csv("new.csv", index=False)
    new.loc[new.index.repeat(new["w"])].drop(columns="w").to_csv("repeated.csv", index=False)
    train = "evolve", "--data", "old.csv", "--label", "churn", "--drop", "side", *QUICK
    assert "counts rows by w" in cli(*train, "--weight", "w", "--out", "run").out
    weighted, repeated = (
        cli("evaluate", "run", "--data", name, "--by", "side", "--champion", "a", "--json")
        for name in ("new.csv", "repeated.csv")
    )
    assert "Training weighed its rows by 'w'" in repeated.err

    def figures(result):
        own = [result[name] for name in ("ca", "cr", "precision", "auc", "gini", "ks")]
        own += [row[n] for row in result["budgets"] for n in ("ca", "caught", "champion_ca")]
        own += [row[name] for row in result["by"] for name in ("flagged", "ca", "cr")]
        return [*own, result["champion"]["newly_flagged"]["share"]]

    assert figures(weighted.json) == pytest.approx(figures(repeated.json))
    certified = cli("certify", "run", "--data", "new.csv", "--out", "sure", "--json").json
    assert certified["counted_by"] == {"weight": "w"} and certified["holdout"]["cr"] > 0.9
    assert cli(*train, "--start", "run", "--json").json["counted_by"] == {"weight": "w"}
    assert "--weight cannot change" in cli(*train, "--start", "run", "--weight", "b", status=2).err


@pytest.mark.parametrize(
    ("cell", "fault"),
    [("-1", "negative"), ("", "missing"), ("inf", "infinite"), ("1e60", "outside")],
)
def test_a_bad_weight_is_an_error_that_names_its_line(cell, fault, two_crowds, cli):
    X, y = two_crowds
    table = X.astype({"w": str}).assign(churn=y)
    table.loc[7, "w"] = cell
    table.to_csv("bad.csv", index=False)
    err = cli("evolve", "--data", "bad.csv", "--weight", "w", status=2).err
    assert fault in err and "line 9" in err and "'w'" in err


def test_weights_that_cannot_count_are_refused(two_crowds):
    X, y = two_crowds
    refusals = {
        "one number for each of the 4,000 rows": {"weight": [1, 2]},
        "zero for every positive": {"weight": ~y},
        "negative on row 3": {"weight": np.where(np.arange(4000) == 3, -1, 1)},
        "cannot count rows by --weight": {"weight": "w", "fitness": evoroc.Fitness},
    }
    for message, options in refusals.items():
        with pytest.raises(InputError, match=message):
            evoroc.fit(X, y, **options)
