import re
from datetime import date

import numpy as np
import pandas as pd
import pytest

import evoroc
from evoroc.errors import InputError
from evoroc.models.questions.options import SteeringOptions

QUICK = {"model": "points", "evaluations": 800}


@pytest.fixture(scope="module")
def rows(xy):
    X, y = xy()
    rng = np.random.default_rng(1)
    X["noise"], X["side"], X["flat"] = rng.normal(size=len(X)), rng.choice(["a", "b"], len(X)), 1
    X["joined"] = pd.Timestamp("2024-01-01") - pd.to_timedelta(30 * X.pop("tenure"), "D")
    return X, y


def test_a_column_is_cut_only_where_the_user_allows(rows):
    cuts = {"Usage": [252.5, 181], "joined": [date(2021, 3, 15)]}
    lines = evoroc.fit(*rows, cuts=cuts, require="joined", **QUICK).model.table()
    asked = {name: [own["question"] for own in lines if own["column"] == name] for name in rows[0]}
    assert "usage > 252.5" in asked["usage"]
    assert all(text.endswith((" 252.5", " 181")) for text in asked["usage"])
    assert asked["joined"] == ["joined is on or after 2021-03-15"]


@pytest.mark.parametrize(
    "options",
    [{}, {"guard": False}, {"init": "random"}, {"method": "emphasis"}, {"refine": True}],
)
def test_a_required_column_stays_in_though_it_adds_nothing(rows, options):
    run = evoroc.fit(*rows, require=["noise", "side"], questions=3, rounds=3, **QUICK, **options)
    assert {line["column"] for line in run.model.table()} == {"noise", "side", "usage"}


def test_steering_is_stored_so_that_a_run_can_go_on(rows, tmp_path):
    options = {"require": ["noise"], "cuts": {"usage": [250], "joined": ["2021-03-15"]}}
    evoroc.fit(*rows, **options, **QUICK).save(tmp_path / "run")
    lines = evoroc.fit(*rows, start=tmp_path / "run", evaluations=500).model.table()
    assert "noise" in {line["column"] for line in lines}
    assert [line["question"] for line in lines if line["column"] == "usage"] == ["usage > 250"]


def test_auto_tries_only_the_kinds_that_can_be_steered(rows):
    run = evoroc.fit(*rows, model="auto", require="noise", formulas=0, evaluations=200)
    assert "Did not try linear: require= steers" in " ".join(run.summary["search"]["notes"])
    assert "noise" in str(run.model.table())


def test_a_cut_that_parts_no_rows_is_named(rows):
    run = evoroc.fit(*rows, cuts=["usage=2,250"], method="logistic", model="points")
    assert any("'usage', the model cannot use 2:" in text for text in run.summary["warnings"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cuts": {"usag": [1]}}, "no column 'usag' for cuts="),
        ({"cuts": {"plan": [1]}}, "'plan' is read as: category"),
        ({"cuts": {"usage": [9000]}}, "None of the cuts= of 'usage' parts the training rows"),
        ({"cuts": {"usage": ["2020-01-01"]}}, "must be numbers too"),
        ({"cuts": {"joined": [5]}}, "must be dates too"),
        ({"cuts": "usage=1,000"}, "with no other marks"),
        ({"cuts": {"usage": []}}, "takes a column with its cuts"),
        ({"cuts": {"usage": [np.nan]}}, "takes a column with its cuts"),
        ({"cuts": {"usage": range(99)}}, "at most 61"),
        ({"require": "flat"}, "'flat', which parts no training rows"),
        ({"require": "bill", "drop": "bill"}, "'bill' is read as: ignored (dropped)"),
        ({"require": ["bill", "plan"], "questions": 1}, "Raise questions="),
        ({"require": "bill", "model": "linear"}, "model='linear' chooses neither"),
        ({"cuts": {"bill": [50]}, "model": "additive"}, "model='additive' chooses neither"),
    ],
)
def test_steering_that_cannot_hold_is_refused(rows, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        evoroc.fit(*rows, **QUICK | options)


def test_cuts_mean_the_same_however_they_are_given():
    forms = {"a": [0.7, 2]}, "a=2, 0.7", ["a=2", "a=0.7"], {"a": np.float32([0.7, 2])}
    assert {SteeringOptions(cuts=form).cuts for form in forms} == {(("a", (0.7, 2.0)),)}
