"""Evidence that must not flatter. `make honesty` repeats the first test at length."""

import numpy as np
import pandas as pd
import pytest

import evoroc
from evoroc import Target
from scripts.benchmarks.noise import OPTIONS, is_fooled

TENTH = {"target": Target(contact=0.1)}


@pytest.mark.slow
def test_noise_seldom_earns_praise_or_a_gain():
    quick = {"evaluations": 100, "guard": False, "init": "logistic"}
    models = ("linear", "points", "additive")
    fooled = [
        is_fooled(models[seed % 3], name, seed, **quick)
        for place, name in enumerate(OPTIONS)
        for seed in (2 * place, 2 * place + 1)
    ]
    fooled += [is_fooled("linear", "value", seed, method="logistic") for seed in range(20)]
    assert np.mean(fooled) <= 0.08


def test_with_values_chance_is_sorting_by_them_and_every_line_says_what_it_counts(cli, customers):
    frame = customers(4000).assign(worth=np.random.default_rng(0).lognormal(0, 0.7, 4000))
    frame.to_csv("rows.csv", index=False)
    options = "--value", "worth", "--contact", "10%", "--method", "logistic", "--holdout", 0
    shown = cli("evolve", "--data", "rows.csv", *options, "--out", "run", "--verbose").out
    result = cli("evaluate", "run", "--data", "rows.csv", "--json").json
    left = frame["worth"] * (frame["churn"] == "Yes")
    by_value = left[frame["worth"].nlargest(400).index].sum() / left.sum()
    assert result["chance"] == pytest.approx(by_value) and result["beats_chance"]
    assert result["budgets"][3]["lift"] == pytest.approx(result["ca"] / by_value)
    assert f"sorting by worth alone would reach {by_value:.0%}" in shown
    shown += cli("evaluate", "run", "--data", "rows.csv").out
    counting = [line for line in shown.splitlines() if "AUC" in line or "CA" in line]
    assert len(counting) > 4 and all("worth" in line for line in counting)


def test_logistic_regression_does_not_beat_itself_where_rows_have_values():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(2000, 60))).add_prefix("x")
    X["worth"], y = rng.lognormal(0, 1, 2000), rng.random(2000) < 0.3
    gain = evoroc.fit(X, y, method="logistic", value="worth", **TENTH).summary["gain"]
    assert gain["interval"] == [0, 0]


@pytest.fixture(scope="module")
def unpaid():
    rng = np.random.default_rng(0)
    y, billed = rng.random(2000) < 0.2, rng.uniform(100, 900, 2000)
    loss = y * rng.uniform(5, 20, 2000)
    return pd.DataFrame({"billed": billed, "paid": billed - loss, "loss": loss}), y


def test_a_value_that_only_positives_have_is_a_leak_even_where_it_is_no_feature(unpaid):
    X, y = unpaid
    with pytest.warns(evoroc.InputWarning, match="'loss' alone gives the label away.*value="):
        evoroc.fit(X[["billed", "loss"]], y, value="loss", drop="loss", method="logistic")


@pytest.mark.parametrize(
    ("formulas", "named"), [(1, "The formula '.*(billed.*paid|paid.*billed)"), (0, "together")]
)
def test_columns_that_give_the_label_away_together_are_a_leak(formulas, named, unpaid):
    X, y = unpaid
    with pytest.warns(evoroc.InputWarning, match=f"{named}.* the label away"):
        evoroc.fit(X[["billed", "paid"]], y, formulas=formulas, evaluations=300)


def test_too_few_positives_with_a_value_are_refused_by_the_columns_name(xy):
    X, y = xy()
    X["worth"] = 100.0 * (np.arange(len(y)) == y.argmax())
    with pytest.raises(evoroc.InputError, match="'worth' is above 0 for only 1 positive"):
        evoroc.fit(X, y, value="worth", model="points")


def test_rows_that_prove_no_precision_get_a_plain_refusal(cli, customers):
    customers().to_csv("old.csv", index=False)
    customers(seed=1).assign(churn=customers(seed=2)["churn"]).to_csv("new.csv", index=False)
    cli("evolve", "--data", "old.csv", "--precision", "50%", "--method", "logistic", "--out", "run")
    refused = cli("certify", "run", "--data", "new.csv", "--out", "sure", status=2)
    assert "new.csv proves nothing" in refused.err


@pytest.fixture(scope="module")
def counts():
    rates, sizes = np.linspace(0.03, 0.45, 12), np.random.default_rng(0).integers(500, 3000, 12)
    positives = np.rint(rates * sizes)
    regions = [f"region {n}" for n in range(12)]
    X = pd.DataFrame({"region": regions * 2, "n": np.r_[positives, sizes - positives]})
    return X, np.arange(24) < 12, rates


@pytest.mark.parametrize("times", [1, pytest.param(1000, marks=pytest.mark.slow)])
def test_a_table_of_counts_gives_each_regions_rate(times, counts):
    X, y, rates = counts
    run = evoroc.fit(X.assign(n=X["n"] * times), y, weight="n", evaluations=200)
    assert run.model.probabilities(X[:12]) == pytest.approx(rates, abs=0.025)
    assert not any("copies" in warning or "trend" in warning for warning in run.summary["warnings"])


def test_counts_that_are_no_integers_are_named_and_a_weighted_sample_is_no_table_of_counts(counts):
    X, y, _ = counts
    with pytest.warns(evoroc.InputWarning, match="looks like a table of counts"):
        evoroc.fit(X.assign(n=X["n"] / 7), y, weight="n", method="logistic")
    rng = np.random.default_rng(0)
    sample = X.sample(400, replace=True, random_state=0)
    run = evoroc.fit(sample, rng.random(400) < 0.5, weight="n", method="logistic")
    assert run.summary["rows"] == 400
