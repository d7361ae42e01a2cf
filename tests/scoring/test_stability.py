import math
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evoroc
from evoroc.scoring.stability import Histogram

SAVED = Path(__file__).parents[1] / "saved/format-1"
NUMBERS = st.lists(st.integers(-9, 9) | st.floats(-1e9, 1e9) | st.just(math.nan), min_size=1)


def plain_psi(then, now, cuts):
    def shares(values):
        bins = [-1 if math.isnan(v) else sum(v > cut for cut in cuts) for v in values]
        return [max(bins.count(b) / len(values), least) for b in range(-1, len(cuts) + 1)]

    least = max(1e-4, 0.5 / min(len(then), len(now)))
    return sum((b - a) * math.log(b / a) for a, b in zip(shares(then), shares(now), strict=True))


def drifted(model, X):
    with warnings.catch_warnings(record=True, action="always") as caught:
        model.scores(X)
    return [str(w.message).split(" has ")[0] for w in caught if "PSI" in str(w.message)]


@given(NUMBERS, NUMBERS)
def test_psi_agrees_with_a_plain_twin(then, now):
    bins = Histogram.of(np.array(then, float))
    found = bins.psi(bins.counts(np.array(now, float)))
    assert found == pytest.approx(plain_psi(then, now, bins.cuts), abs=1e-12)


def test_numbers_are_cut_at_their_deciles():
    assert Histogram.of(np.arange(1000.0)).shares == pytest.approx([0.1] * 10 + [0])


def test_a_shift_within_the_old_range_is_named_and_a_like_batch_is_not(saved_run, xy):
    model, (X, _) = evoroc.load(saved_run.path), xy(seed=1)
    assert drifted(model, X) == []
    assert all(drifted(model, X[start : start + 25]) == [] for start in range(0, 500, 25))
    assert drifted(model, X.assign(tenure=X["tenure"] // 2 + 1)) == ["Column 'tenure'"]
    assert drifted(model, X.assign(usage=X["usage"] + 40)) == ["Column 'usage'", "The score"]


def test_evaluate_and_score_give_a_categorys_psi(cli, saved_run, customers):
    frame = customers(seed=1)
    frame.loc[:1200, "plan"] = "Two year"
    frame.to_csv("new.csv", index=False)
    then, now = (own["plan"].value_counts(normalize=True) for own in (customers(), frame))
    done = cli("evaluate", saved_run.path, "--data", "new.csv", "--json")
    psi = done.json["psi"]
    assert psi["plan"] == pytest.approx(((now - then) * np.log(now / then)).sum(), rel=0.05)
    assert next(iter(psi)) == "plan" and max(list(psi.values())[1:]) < 0.05
    scored = cli("score", saved_run.path, "--data", "new.csv", "--out", "out.csv")
    assert f"plan {psi['plan']:.2f}" in scored.out
    assert "Column 'plan' has drifted" in done.err and "Column 'plan' has drifted" in scored.err


def test_a_model_of_format_1_measures_what_has_left_its_stored_range():
    model, X = evoroc.load(SAVED / "linear"), pd.read_csv(SAVED / "synthetic.csv")
    column = next(c.name for c in model._stored.columns if c.kind == "number")
    assert drifted(model, X) == []
    shifted = X.assign(**{column: X[column] - X[column].std()})
    assert f"Column {column!r}" in drifted(model, shifted)


@pytest.fixture(scope="module")
def branches():
    def table(seed, rows=3000):
        rng = np.random.default_rng(seed)
        mostly = rng.random((3, rows)) < 0.9
        return pd.DataFrame(
            {
                "branch": [f"B{number:03}" for number in rng.integers(0, 150, rows)],
                "shop": [f"S{number}" for number in rng.zipf(1.3, rows) % 1500],
                "arrears": np.where(mostly[0], 0, rng.lognormal(5, 1, rows).round(2)),
                "claim": np.where(mostly[1], np.nan, rng.lognormal(5, 1, rows).round(2)),
                "fault": np.where(mostly[2], "None", rng.choice(["line", "bill", "app"], rows)),
            }
        )

    y = np.random.default_rng(9).random(3000) < 0.3
    with warnings.catch_warnings(action="ignore"):
        return evoroc.fit(table(0), y, method="logistic").model, table


@pytest.mark.parametrize("rows", [25, 100, 400, 20_000])
def test_rare_categories_and_sparse_columns_do_not_drift_by_chance(rows, branches):
    model, table = branches
    assert all(drifted(model, table(seed, rows)) == [] for seed in range(1, 6))


@pytest.mark.parametrize("left", [range(10), range(140, 150), range(0, 150, 15), range(0, 150, 4)])
def test_many_small_categories_that_shrink_to_a_few_are_named(left, branches):
    model, X = branches[0], branches[1](1)
    X["branch"] = [f"B{left[row % len(left)]:03}" for row in range(len(X))]
    assert "Column 'branch'" in drifted(model, X)


@pytest.mark.parametrize(
    ("column", "change", "where"),
    [
        ("arrears", lambda cells: 3 * cells, "0 or missing"),
        ("claim", lambda cells: cells / 3, "missing"),
        (
            "fault",
            lambda cells: cells.where((cells == "None") | (cells.index % 2 == 0), "line"),
            "'none' or missing",
        ),
    ],
)
def test_drift_among_a_columns_uncommon_values_is_named(column, change, where, branches):
    model, X = branches[0], branches[1](1)
    with pytest.warns(evoroc.InputWarning) as caught:
        model.scores(X.assign(**{column: change(X[column])}))
    [warning] = (str(own.message) for own in caught if f"'{column}'" in str(own.message))
    assert "has drifted" in warning and f"where it is not {where}." in warning
