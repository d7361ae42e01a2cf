import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import evoroc
from evoroc import InputError, InputWarning, Target
from evoroc.gradient.descent import Rows
from evoroc.gradient.logistic import fit_logistic
from evoroc.roc.sample import Sample
from evoroc.search.expected import exact_fitness, ranked

TENTH, QUICK = Target(contact=0.1), {"evaluations": 200, "init": "logistic"}


@pytest.fixture(scope="module")
def accounts(xy):
    X, y = xy(2500)
    return X.assign(worth=np.random.default_rng(0).lognormal(4, 1, len(X)).round(2)), y


def value_reached(flags, X, y):
    return X["worth"][flags & y].sum() / X["worth"][y].sum()


@pytest.mark.usefixtures("few_trees")
@pytest.mark.parametrize("model", ["linear", "blend", "points"])
def test_the_score_is_expected_value_and_reaches_more_of_it(model, accounts):
    X, y = accounts
    options = {"model": model, "target": TENTH, "drop": "worth", "holdout": 0, **QUICK}
    run = evoroc.fit(X, y, value="worth", **options)
    chances = run.model.probabilities(X)
    assert run.model.scores(X) == pytest.approx(chances * X["worth"].to_numpy())
    assert (run.model.probabilities(X.assign(worth=X["worth"] + 1)) == chances).all()
    assert chances.mean() == pytest.approx(y.mean(), abs=0.02)
    top = np.zeros(len(y), bool)
    top[np.argsort(-chances)[:250]] = True
    assert value_reached(run.model.flags(X), X, y) > value_reached(top, X, y)
    if model != "blend":  # whose training rows are scored out of fold
        assert run.summary["train"]["ca"] == pytest.approx(value_reached(run.model.flags(X), X, y))


def test_where_valuable_customers_leave_for_other_reasons_it_beats_ranking_by_hand():
    rng, rich = np.random.default_rng(0), np.arange(6000) % 5 == 0
    a, b = rng.normal(size=(2, 6000))
    y = 3 * np.where(rich, b, a) + rng.logistic(size=6000) > 3
    X, old = pd.DataFrame({"a": a, "b": b, "worth": np.where(rich, 20, 1)}), slice(3000)
    options = {"target": Target(contact=0.05), "drop": "worth", "holdout": 0, "evaluations": 300}
    plain, valued = (evoroc.fit(X[old], y[old], value=v, **options).model for v in (None, "worth"))
    by_hand, ours = (
        value_reached(scores >= np.quantile(scores, 0.95), X[3000:], y[3000:])
        for scores in (plain.probabilities(X[3000:]) * X["worth"][3000:], valued.scores(X[3000:]))
    )
    assert ours > by_hand + 0.2


def test_the_search_counts_the_value_that_the_finished_model_is_measured_by(accounts):
    summary = evoroc.fit(*accounts, value="worth", target=TENTH, evaluations=200).summary
    stages = summary["search"]["stages"]
    assert stages["ga"]["ca_at_cr"] > stages["start"]["ca_at_cr"]
    baseline = summary["baseline"]["train"]["ca_at_cr"]
    assert stages["logistic"]["ca_at_cr"] == pytest.approx(baseline, abs=0.04)


@pytest.mark.parametrize("model", ["linear", "points"])
def test_money_runs_through_the_report_the_call_list_and_later_commands(model, accounts, cli):
    X, y = accounts
    table = X.assign(churn=y)
    table[:1500].to_csv("old.csv", index=False)
    (new := table[1500:].reset_index(drop=True)).to_csv("new.csv", index=False)
    train = (
        "evolve",
        "--data",
        "old.csv",
        "--contact",
        "10%",
        "--model",
        model,
        "--init",
        "logistic",
    )
    prices = "--value", "worth", "--save-rate", "30%", "--contact-cost", 4
    said = cli(*train, *prices, "--evaluations", 200, "--out", "run").out
    assert re.search("over no campaign, and .* over flagging as many by worth alone", said)
    assert "logistic regression" in said and "pays best" in said
    cli("score", "run", "--data", "new.csv", "--out", "scores.csv", "--reasons")
    calls = pd.read_csv("scores.csv")
    expected = calls["probability"] * new["worth"] * 0.3 - 4
    assert calls["expected_money"].tolist() == pytest.approx(expected.tolist())
    result, top = cli("evaluate", "run", "--data", "new.csv", "--json").json, calls["rank"] <= 100
    assert result["ca"] == pytest.approx(value_reached(calls["flag"] == 1, new, new["churn"]))
    tenth, saved = result["budgets"][3], 0.3 * new["worth"][top & new["churn"]].sum()
    assert (tenth["caught"], tenth["money"]) == pytest.approx(
        (new["churn"][top].sum(), saved - 400)
    )
    assert cli("certify", "run", "--data", "new.csv", "--out", "sure", "--json").json["guarantee"]
    again = cli(*train, "--start", "run", "--evaluations", 50, "--json").json
    assert again["money"] and again["counted_by"] == {"value": "worth"}
    assert "cannot change" in cli(*train, "--start", "run", "--value", 5, status=2).err


def test_the_codes_of_a_dropped_value_column_teach_nothing(accounts):
    X, y = accounts
    X = X.assign(worth=X["worth"].mask(y & (np.arange(len(y)) % 3 == 0), -1))
    options = {"value": "worth", "drop": "worth", "special": {"worth": [-1]}}
    model = evoroc.fit(X, y, method="logistic", **options).model
    assert (model.probabilities(X) == model.probabilities(X.assign(worth=50))).all()


def test_the_search_ranks_by_the_populations_probabilities_where_negatives_were_sampled_down():
    rng = np.random.default_rng(0)
    x = np.r_[rng.normal(2, size=2000), rng.normal(size=2000)]
    sample = Sample(np.arange(4000) < 2000, base_rate=0.02, value=rng.lognormal(0, 1, 4000))
    truth = expit(2 * x - 2 + np.log(0.02 / 0.98)) * sample.value
    assert ranked(x, sample).sum() == pytest.approx(truth.sum(), rel=0.1)
    rows = Rows.of(np.float32(x - x.mean())[:, None], sample).take(np.arange(4000))
    fitness = exact_fitness(rows, fit_logistic(rows, 1.0), Target(cr=0.9))
    [(reached, *_)] = fitness.describe(np.ones((1, 1)))

    def plainly_reached(scores):
        caught = scores[:2000] > np.quantile(scores[2000:], 0.9)
        return pytest.approx(np.average(caught, weights=sample.value[:2000]), abs=0.003)

    assert reached == plainly_reached(ranked(x, sample))
    assert reached != plainly_reached(ranked(x, replace(sample, base_rate=None)))


def test_a_missing_value_is_the_median_and_a_negative_one_nothing(accounts):
    X, y = accounts
    X = X.assign(worth=np.r_[np.nan, -5, X["worth"][2:]])
    with pytest.warns(InputWarning) as said:
        model = evoroc.fit(X, y, value="worth", method="logistic").model
    assert "missing in 1 row" in str(said[0].message) and "negative in 1" in str(said[1].message)
    values = model.scores(X[:2]) / model.probabilities(X[:2])
    assert values == pytest.approx([X["worth"].clip(0).median(), 0])


def test_the_estimator_and_the_scorer_take_the_column(accounts):
    X, y = accounts
    fitted = evoroc.EvoROCClassifier(TENTH, value="worth", method="logistic").fit(X, y)
    reached = evoroc.scorer(TENTH, value="worth")(fitted, X, y)
    assert reached == pytest.approx(value_reached(fitted.predict(X), X, y))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"value": "wort"}, "no column 'wort'"),
        ({"value": "plan"}, "as numbers"),
        ({"value": "nothing"}, "no value to reach"),
        ({"value": "worth", "save_rate": 0.3}, "give all of"),
        ({"value": "worth", "weight": "worth"}, "both the value and the weight"),
        ({"value": "worth", "decreasing": "worth"}, "cannot be decreasing="),
    ],
)
def test_a_value_that_means_nothing_is_refused(options, message, accounts):
    X, y = accounts
    with pytest.raises(InputError, match=message):
        evoroc.fit(X.assign(nothing=0), y, **options)


@pytest.mark.slow
def test_compare_takes_it_beside_weights_a_precision_and_rules(accounts, cli):
    X, y = accounts
    X.assign(churn=y, w=1 + y * 2)[:1000].to_csv("old.csv", index=False)
    compare = "compare", "--data", "old.csv", "--label", "churn", "--folds", 2, "--threads", 1
    rules = "--weight", "w", "--increasing", "calls", "--special", "calls=0", "--precision", "30%"
    found = cli(
        *compare, *rules, "--value", "worth", "--evaluations", 64, "--rounds", 1, "--json"
    ).json
    assert found["counted_by"] == {"weight": "w", "value": "worth"}
    assert not any(method["failures"] for method in found["methods"].values())
    assert "must name a column" in cli(*compare, "--value", 5, status=2).err
