import warnings
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

import evoroc
from evoroc import InputError, InputWarning
from evoroc.gradient.descent import Rows
from evoroc.gradient.logistic import fit_logistic
from tests.properties import tries

RULES = {"increasing": ["late", "debt"], "decreasing": "income", "special": {"late": [98]}}


@pytest.fixture(scope="module")
def loans():
    """Synthetic, and against every rule somewhere: in a tail, a dip, a pair and a ratio."""
    rng, rows = np.random.default_rng(0), 2000
    late = rng.choice([*range(6), 98, np.nan], rows)
    income, debt, rent, rooms = rng.lognormal(size=(4, rows))
    odds = np.select([late == 98, late == 4, np.isnan(late)], [-3, -2, 0], late / 2)
    odds += -np.log(income) - 4 * (income < 0.3) + 2 * np.log(debt) * np.log(rent)
    y = rng.logistic(size=rows) < odds + 3 * (rent > 2 * rooms) + 2 * (rooms > 3 * debt) - 3
    return pd.DataFrame(
        {"late": late, "income": income, "debt": debt, "rent": rent, "rooms": rooms}
    ), y


@pytest.fixture(
    scope="module",
    params=[
        {"refine": True, "guard": False},
        {"init": "random", "guard": False, "weight": np.arange(2000) % 3 + 1, "seed": 1},
        {"method": "emphasis", "rounds": 5},
        {"model": "additive", "formulas": 1, "value": "debt"},
        {"model": "blend"},
        {"model": "points", "formulas": 1, "refine": True},
        {"model": "points", "init": "random", "guard": False, "questions": 12},
    ],
    ids=lambda options: "-".join([options.get("model", "linear"), *options]),
)
def ruled(request, loans):
    with (
        warnings.catch_warnings(action="ignore", category=InputWarning),
        mock.patch("evoroc.models.blend.trees.MOST_TREES", 30),
    ):
        return evoroc.fit(*loans, evaluations=300, **RULES, **request.param).model


@tries(6)
@given(st.integers(0, 999), st.lists(st.floats(-1e9, 1e9), max_size=5))
@pytest.mark.filterwarnings("ignore::evoroc.InputWarning")
def test_the_score_never_moves_the_wrong_way_for_any_row_or_value(ruled, loans, seed, extremes):
    rng, moved = np.random.default_rng(seed), 0
    rows = pd.DataFrame({name: rng.choice(own, 30) for name, own in loans[0].items()})
    values = np.unique([*extremes, *range(7), *rng.lognormal(size=40), 97, 99])
    for column, sign in (("late", 1), ("debt", 1), ("income", -1)):
        swept = rows.loc[rows.index.repeat(len(values[values != 98]))]
        scores = ruled.scores(swept.assign(**{column: np.tile(values[values != 98], 30)}))
        steps = sign * np.diff(scores.reshape(30, -1))
        assert steps.min() >= 0
        moved += steps.max() > 0
    assert moved


@pytest.mark.filterwarnings("ignore::evoroc.InputWarning")
def test_a_free_model_breaks_those_rules_and_a_code_stands_outside_them(loans):
    X, y = loans
    rows = X.loc[[0] * 4].assign(late=[0, 3, 4, 98])
    free, ruled = (
        evoroc.fit(X, y, model="additive", method="logistic", **rules).model.scores(rows)
        for rules in ({}, RULES)
    )
    assert free[2] < free[1] and ruled[3] < ruled[0] < ruled[1] <= ruled[2]


@pytest.mark.parametrize("direction", ["increasing", "decreasing"])
def test_monotone_columns_still_interact_where_either_alone_is_enough(direction):
    rng, sign = np.random.default_rng(0), 1 if direction == "increasing" else -1
    X = pd.DataFrame(rng.integers(0, 2, (4000, 2)), columns=["a", "b"])
    y = rng.logistic(size=4000) < 4 * (X["a"] | X["b"]) - 3
    model = evoroc.fit(
        sign * X, y, model="additive", method="logistic", **{direction: ["a", "b"]}
    ).model
    neither, first, second, both = model.scores(sign * np.array([[0, 0], [1, 0], [0, 1], [1, 1]]))
    assert neither + 3 < min(first, second) and 0 <= both - max(first, second) < 0.5


def test_the_bounded_fit_is_the_best_that_keeps_the_signs():
    rng, signs = np.random.default_rng(0), np.array([1.0, 1, -1, 0, -1, 0])
    matrix = rng.normal(size=(500, 6)) + 2 * rng.normal(size=(500, 1))
    y = matrix @ [1, -1, -1, 1, 0.5, -0.3] + rng.logistic(size=500) > 0
    fit = fit_logistic(Rows(np.asfortranarray(matrix[np.argsort(~y)]), y.sum(), signs=signs), 1.0)

    def loss(own):
        scores = matrix @ own[:-1] + own[-1]
        return (np.logaddexp(0, scores) - y * scores).sum() + own[:-1] @ own[:-1] / 2

    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in (*signs, 0)]
    assert fit.parameters == pytest.approx(minimize(loss, np.zeros(7), bounds=bounds).x, abs=5e-3)
    assert fit.weights[[1, 4]] == pytest.approx([0, 0], abs=1e-12)


def test_the_run_says_when_the_data_point_the_other_way_and_only_then(loans):
    with pytest.warns(InputWarning, match="point against decreasing='late'") as said:
        options = {"decreasing": ["late", "income"], "special": RULES["special"]}
        summary = evoroc.fit(*loans, method="logistic", **options).summary
    assert sum("point against" in str(own.message) for own in said) == 1
    assert summary["columns"]["income"] == "number, decreasing"


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"increasing": "kind"}, "'kind' is read as: category"),
        ({"increasing": "lat"}, "no column 'lat'"),
        ({"increasing": "late", "drop": "late"}, "is read as: ignored"),
        ({"increasing": "late", "decreasing": "Late"}, "cannot be both"),
    ],
)
def test_a_monotone_constraint_that_means_nothing_is_refused(rules, message, loans):
    X, y = loans
    with pytest.raises(InputError, match=message):
        evoroc.fit(X.assign(kind=np.where(X["debt"] > 1, "a", "b")), y, **rules)
