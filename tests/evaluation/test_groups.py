import numpy as np
import pytest
from scipy.stats import binomtest

import evoroc


@pytest.fixture
def by(cli, saved_run):
    def evaluate(frame, column):
        frame.to_csv("new.csv", index=False)
        result = cli("evaluate", saved_run.path, "--data", "new.csv", "--by", column, "--json").json
        return {own["group"]: own for own in result["by"]}

    return evaluate


def test_tiny_groups_are_pooled_and_missing_is_a_group(by, saved_run, customers):
    frame = customers(seed=1)
    frame["region"] = np.repeat(["West", "East", "Isle", "Rock", ""], [900, 1000, 20, 10, 70])
    groups = by(frame, "region")
    assert list(groups) == ["East", "West", "(others)", "(missing)"]
    frame["flag"] = evoroc.load(saved_run.path).flags(frame)
    names = frame["region"].replace({"Isle": "(others)", "Rock": "(others)", "": "(missing)"})
    for name, rows in frame.groupby(names):
        left = rows["churn"] == "Yes"
        hits = {"flagged": rows["flag"], "ca": rows["flag"][left], "cr": ~rows["flag"][~left]}
        assert groups[name]["rows"] == len(rows)
        for rate, own in hits.items():
            assert groups[name][rate] == pytest.approx(own.mean())
            exact = binomtest(own.sum(), len(own)).proportion_ci()
            assert groups[name]["intervals"][rate] == pytest.approx(list(exact))


def test_a_number_is_cut_into_bands_that_hold_what_their_names_say(by, customers):
    groups = by(frame := customers(seed=1), "bill")
    first = next(iter(groups))
    assert groups[first]["rows"] == (frame["bill"] <= float(first.removeprefix("up to "))).sum()
    assert groups["(missing)"]["rows"] == frame["bill"].isna().sum()
    assert sum(own["rows"] for own in groups.values()) == len(frame)


def test_a_group_without_positives_has_no_ca(by, customers):
    groups = by(customers(seed=1).assign(outcome=lambda frame: frame["churn"] + "!"), "outcome")
    assert (groups["No!"]["ca"], groups["Yes!"]["cr"]) == (None, None)


def test_in_training_the_groups_are_held_out_rows_and_the_column_stays_a_feature(xy):
    summary = evoroc.fit(*xy(), method="logistic", by="plan").summary
    caught = sum(own["ca"] * own["positives"] for own in summary["by"])
    assert caught == pytest.approx(summary["holdout"]["ca"] * summary["holdout"]["positives"])
    assert "plan" in [driver["column"] for driver in summary["drivers"]]
