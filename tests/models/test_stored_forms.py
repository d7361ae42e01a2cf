from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evoroc
from evoroc.models.additive.fit import fit_additive
from evoroc.models.blend.kernel import add_credits, leaf_sums
from evoroc.models.blend.trees import Forest, forest_of
from evoroc.models.gam.terms import Interaction
from evoroc.models.linear.fit import fit_linear
from evoroc.roc.sample import Sample
from evoroc.runtime.threads import granting
from evoroc.settings import Roles
from evoroc.tables.examples import frame_examples
from evoroc.tables.scoring import frame_table
from tests.properties import tries


def table_of(**columns):
    frame = pd.DataFrame(columns)
    return frame_examples(frame, np.arange(len(frame)) % 2, Roles()).table


def test_numbers_are_clipped_and_standardised_and_gaps_get_a_column_of_their_own():
    numbers = np.random.default_rng(0).normal(size=1000)
    numbers[:3] = 1e300, -1e300, np.nan
    table = table_of(x=numbers)
    line, mark = fit_linear(table).matrix(table).T
    assert (line.mean(), line.std()) == pytest.approx((0, 1), abs=1e-5)
    assert np.abs(line).max() < 3
    assert np.flatnonzero(mark > 0).tolist() == [2]


def test_a_rare_flag_survives_clipping_but_a_constant_fee_is_ignored():
    table = table_of(rare=np.arange(1000) < 5, fee=np.tile([19.99, 19.99 + 4e-15], 500))
    assert [term.column for term in fit_linear(table).terms] == ["rare"]


def test_rare_categories_are_pooled_and_missing_is_its_own():
    [levels] = fit_linear(
        table_of(net=["DSL"] * 90 + ["None"] * 60 + [None] * 47 + list("abc"))
    ).terms
    assert (levels.names, levels.pooled) == (("DSL", "None", "(missing)"), True)


def test_many_rare_categories_make_few_features():
    codes = np.random.default_rng(0).zipf(1.2, 30_000) % 100_000
    assert fit_linear(table_of(town=[f"t{code}" for code in codes])).width == 101


@pytest.mark.parametrize(("interaction", "pairs"), [(0, set()), (2, {("a", "b")})])
def test_interactions_join_the_additive_model_only_where_columns_interact(interaction, pairs):
    rng = np.random.default_rng(0)
    a, b, c = rng.normal(size=(3, 4000))
    y = np.abs(a) + c + interaction * a * b + rng.logistic(size=4000) > 2
    table = table_of(a=a, b=b, c=c).take(np.argsort(~y))
    terms = fit_additive(table, Sample(np.sort(y)[::-1]), {}).terms
    assert {tuple(sorted(term.columns)) for term in terms if isinstance(term, Interaction)} == pairs


def test_screening_keeps_only_the_curves_and_interactions_that_a_wide_table_shows(monkeypatch):
    monkeypatch.setattr("evoroc.models.additive.interactions.MOST_FACTORS", 40)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 1500))
    y = 2 * np.abs(X[70]) + 2 * X[80] * X[110] + rng.logistic(size=1500) > 2
    table = table_of(**{f"x{n}": own for n, own in enumerate(X)}).take(np.argsort(~y))
    terms = fit_additive(table, Sample(np.sort(y)[::-1]), {}).terms[120:]
    curves = [term.column for term in terms if not isinstance(term, Interaction)]
    assert curves[0] == "x70" and len(curves) < 4
    assert {tuple(sorted(t.columns)) for t in terms if isinstance(t, Interaction)} == {
        ("x110", "x80")
    }


def test_screening_keeps_all_the_curves_where_many_columns_bend_a_little():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(101, 600))
    y = rng.normal(0, 0.2, 101) @ (X**2 - 1) + rng.logistic(size=600) > 0
    table = table_of(**{f"x{n}": own for n, own in enumerate(X)}).take(np.argsort(~y))
    assert len(fit_additive(table, Sample(np.sort(y)[::-1]), {}).terms) >= 2 * 101


def test_a_category_is_held_as_codes_and_scores_as_its_one_hot_columns_do():
    rng = np.random.default_rng(0)
    towns, plans = ([f"t{code}" for code in rng.zipf(1.3, 500) % size] for size in (40, 3))
    table = table_of(plan=plans, town=towns, x=rng.normal(size=500))
    basis = fit_linear(table)
    tiled, marks, weights = basis.tiled(table), basis.matrix(table), rng.normal(size=basis.width)
    assert (tiled.plain, tiled.codes.shape[1]) == (4, 1)
    assert pytest.approx(marks, abs=1e-6) == tiled.columns().T
    assert basis.scores(table, weights) == pytest.approx(marks @ weights, abs=1e-5)


@tries(25)
@given(st.integers(0, 1000), st.sampled_from([5, 60, 700]), st.integers(1, 6))
def test_the_walk_equals_lightgbms_own_prediction_and_its_credits_add_up(seed, rows, features):
    rng = np.random.default_rng(seed)
    inputs = rng.integers(-3, 4, (rows, features)).astype(np.float32)
    y = inputs[:, 0] + rng.normal(size=rows) > 0
    options = {"objective": "binary", "verbose": -1, "min_data_in_leaf": 3, "num_threads": 1}
    booster = lightgbm.train(options, lightgbm.Dataset(inputs, y), 8)
    forest, columns, credits = forest_of(booster), inputs.T.copy(), np.zeros((features, rows))
    sums = leaf_sums(columns, forest.arrays())
    assert sums == pytest.approx(booster.predict(inputs, raw_score=True))
    add_credits(columns, forest.arrays(), credits)
    assert credits.sum(axis=0) + sum(forest.value[root] for root in forest.roots) == pytest.approx(
        sums
    )


@given(st.floats(allow_nan=False), st.floats(width=32, allow_nan=False, allow_infinity=False))
def test_a_split_is_exact_though_its_threshold_is_no_float32(threshold, other):
    stump = Forest((0,), (0, -1, -1), (threshold, 0, 0), (2, 0, 0), (0, 1, 0))
    inputs = np.array([[other, np.clip(threshold, -1e38, 1e38)]], np.float32)
    assert (leaf_sums(inputs, stump.arrays()) == (inputs.astype(float) <= threshold)).all()


def test_a_blend_scores_the_same_in_pieces_on_threads(monkeypatch):
    saved = Path(__file__).parents[1] / "saved/format-1"
    model, X = evoroc.load(saved / "blend"), pd.read_csv(saved / "synthetic.csv")
    whole = model.scores(X)
    monkeypatch.setattr("evoroc.models.blend.model.PIECE", 37)
    with granting(2):
        assert model.scores(X).tolist() == whole.tolist()


@pytest.mark.usefixtures("few_trees")
@pytest.mark.parametrize("model", ["linear", "additive", "blend"])
def test_every_model_scores_a_row_the_same_alone_and_its_points_add_up(model, xy, tmp_path):
    X, y = xy(1000)
    X = X.rename(columns={"bill": "bill, [EUR]"})
    run = evoroc.fit(X, y, model=model, evaluations=200, init="logistic")
    run.save(tmp_path / "run")
    loaded, scores = evoroc.load(tmp_path / "run"), run.model.scores(X)
    assert loaded.scores(X[::-1]).tolist() == scores[::-1].tolist()
    assert [loaded.scores(X[row : row + 1])[0] for row in range(5)] == scores[:5].tolist()
    stored = loaded._stored
    points = stored.basis.contributions(frame_table(X, stored.schema), stored.fitted.weights)
    assert set(points) == set(X)
    assert np.ptp(scores - sum(points.values())) < 1e-9
    assert "bill, [EUR]" in (tmp_path / "run/report.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_richer_models_beat_a_straight_line_on_new_rows_and_a_blend_does_not_flatter_itself(xy):
    (X, y), (X_new, y_new), target = xy(4000), xy(8000, seed=1), evoroc.Target(cr=0.9)
    runs = {
        m: evoroc.fit(X, y, target=target, model=m, method="logistic")
        for m in ("linear", "additive", "blend")
    }
    ca = {
        m: evoroc.operating_point(run.model.scores(X_new), y_new, target).ca
        for m, run in runs.items()
    }
    assert min(ca["additive"], ca["blend"]) > ca["linear"] + 0.1
    assert runs["blend"].summary["train"]["ca_at_cr"] == pytest.approx(ca["blend"], abs=0.05)
