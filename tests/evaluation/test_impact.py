from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats.contingency import association

import evoroc
from evoroc.evaluation.impact import ratio_interval
from scripts.benchmarks.impact_coverage import SCENARIOS, impact_coverage

QUICK = {"method": "logistic", "contact": 0.25}


def people(rows=4000, seed=0, apart=1.5):
    """Synthetic. Height tells the sexes apart, and predicts the outcome."""
    rng = np.random.default_rng(seed)
    male, (height, debt, noise) = rng.random(rows) < 0.4, rng.normal(size=(3, rows))
    X = pd.DataFrame({"sex": np.where(male, "M", "F"), "height": height + apart * male})
    X = X.assign(debt=debt, town=rng.choice(["Aby", "Bree"], rows))
    return X, X["height"] + debt + noise > 2


@pytest.fixture(scope="module")
def run():
    return evoroc.fit(*people(), protected=["sex", "town"], **QUICK)


def test_a_ratio_under_four_fifths_is_in_the_headline_and_stops_the_advice(run, tmp_path):
    sex, town = run.summary["impact"]
    assert (sex["finding"], town["finding"]) == ("under", "over")
    assert f"impact ratio for sex is {sex['ratio']:.2f}" in run.summary["headline"]["text"]
    assert run.summary["headline"]["tone"] == "bad" and "Go ahead" not in run.summary["advice"]
    assert sum(group["rows"] for group in sex["groups"]) == run.summary["holdout"]["rows"]
    run.save(tmp_path / "run")
    for shown in (str(run), (tmp_path / "run/report.html").read_text(encoding="utf-8")):
        assert "stand in most for sex" in shown and "The impact ratio for town" in shown


@pytest.mark.parametrize("favourable", ["unflagged", "flagged"])
def test_the_ratio_is_that_of_the_rows_that_the_weights_stand_for(run, favourable):
    X, y = people(seed=1)
    X["w"] = 1 + 3 * (X["debt"] > 0)
    favoured = run.model.flags(X) == (favourable == "flagged")
    shares = (X["w"] * favoured).groupby(X["sex"]).sum() / X["w"].groupby(X["sex"]).sum()
    for outcomes in (y, None):
        sex = run.model.evaluate(X, outcomes, weight="w", favourable=favourable).summary["impact"][
            0
        ]
        assert [group["favourable"] for group in sex["groups"]] == pytest.approx(list(shares))
        assert sex["ratio"] == pytest.approx(shares.min() / shares.max())
        assert sex["interval"][0] < sex["ratio"] < sex["interval"][1]


def test_a_proxy_has_cramers_v(run):
    X, y = people(seed=1)
    [proxy], none = (own["proxies"] for own in run.model.evaluate(X, y).summary["impact"])
    assert not none
    plain = association(pd.crosstab(pd.qcut(X["height"], 10), X["sex"]))
    assert proxy == {"column": "height", "association": pytest.approx(plain, abs=0.01)}


def test_the_users_floor_is_the_limit_on_new_rows_too():
    model = evoroc.fit(*people(apart=0), protected="sex", min_impact_ratio=0.97, **QUICK).model
    X, y = people(20_000, seed=1, apart=0.3)
    summary = model.evaluate(X, y).summary
    assert summary["impact"][0]["interval"][0] > 0.8
    assert "under your floor of 0.97" in summary["headline"]["text"]
    assert summary["recommendation"]["action"] == "retrain"
    assert "your floor" in model.certify(X, y).summary["headline"]["text"]


def test_small_groups_and_gaps_are_not_judged(run):
    X, y = people(seed=1)
    X.loc[X["height"].nlargest(100).index, "town"] = ["Isle"] * 20 + [None] * 80
    with pytest.warns(evoroc.InputWarning, match="Too small to judge.* 'town': 'Isle'"):
        town = run.model.evaluate(X, y).summary["impact"][1]
    assert [group["judged"] for group in town["groups"]] == [True, True, False, False]
    assert town["ratio"] > 0.9 and town["too_small"] == ["Isle"]
    with pytest.warns(evoroc.InputWarning, match="no impact ratio for 'town'"):
        assert run.model.evaluate(X.assign(town="Aby"), y).summary["impact"][1]["ratio"] is None
    with pytest.warns(evoroc.InputWarning, match="lacks the protected column 'town'"):
        assert len(run.model.evaluate(X.drop(columns="town"), y).summary["impact"]) == 1


def test_by_repeats_and_points_to_protected_where_the_model_reads_the_column():
    X, y = people()
    plain = evoroc.fit(X, y, by=["sex", "town"], **QUICK)
    summary = plain.summary
    assert list(summary["by_columns"]) == ["sex", "town"]
    assert (summary["by_column"], summary["by"]) == ("town", summary["by_columns"]["town"])
    [note] = [own for own in summary["notes"] if "protected" in own]
    assert "protected='sex'" in note
    assert "protected='sex'" in str(plain.model.evaluate(X, y, by="sex"))
    assert "The model reads sex itself" in str(plain.model.evaluate(X, y, protected="sex"))
    dropped = evoroc.fit(X, y, by="sex", drop="sex", **QUICK).summary
    assert "protected" not in str(dropped["notes"])
    assert dropped["recipe"]["options"]["by"] == "sex"


def test_the_interval_is_the_usual_one_for_two_large_groups_and_holds_at_the_ends():
    error = 1.96 * np.sqrt(0.4 / 0.6 / 5000 + 0.2 / 0.8 / 9000)
    found = ratio_interval(np.array([0.6, 0.8]), np.array([5000, 9000]))
    assert found == pytest.approx(0.75 * np.exp([-error, error]), abs=0.001)
    low, high = ratio_interval(np.array([0, 0, 1.0]), np.full(3, 30))
    assert low == 0 < high < 0.2


@pytest.mark.parametrize(
    "name", ["two groups", "weights, ten equal groups", "weights, fives and a base rate"]
)
def test_the_interval_covers_the_truth(name):
    found = impact_coverage(SCENARIOS[name], 100)
    assert found["covered"] >= 0.93 and found["width"] < 0.5


def test_a_saved_model_keeps_its_groups_its_floor_and_its_split(cli):
    saved = Path(__file__).parents[1] / "saved/format-3"
    files = saved / "protected.json", "--data", saved / "synthetic.csv"
    income, plan = cli("evaluate", *files, "--out", "check", "--json").json["impact"]
    assert [group["group"] for group in income["groups"]] == ["up to 2000", "above 2000"]
    assert (plan["column"], plan["floor"], plan["favourable"]) == ("plan", 0.9, "flagged")
    assert "141 rows by joined, from" in Path("check/report.html").read_text(encoding="utf-8")
