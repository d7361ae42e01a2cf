import json
import pickle

import numpy as np
import pandas as pd
import pytest

import evoroc
from evoroc.errors import InputError
from evoroc.models.formulas import search as formulas
from evoroc.models.formulas.model import Formula
from evoroc.tables.table import Table

QUICK = {"formulas": 1, "evaluations": 300, "init": "logistic"}


def borrowers(rows=2500, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.lognormal(0, 0.7, (rows, 3)), columns=["debt", "income", "age"])
    X["plan"] = rng.choice(["a", "b"], rows)
    return X, rng.logistic(size=rows) + 4 * (abs(X["debt"] / X["income"] - 1.5) < 0.4) > 2.5


@pytest.fixture(scope="module")
def ratio_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formulas")
    (run := evoroc.fit(*borrowers(), model="additive", **QUICK)).save(folder / "run")
    return run, folder / "run"


@pytest.mark.slow
def test_a_planted_ratio_and_a_planted_sum_are_found_among_noise():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.lognormal(0, 0.5, (6000, 35))).add_prefix("x")
    odds = 2.5 * (X.x3 / X.x7 > 1.6) + 2.5 * (X.x10 + X.x20 + X.x30 > 4.3)
    run = evoroc.fit(X, rng.logistic(size=6000) + odds > 3, formulas=2, method="logistic")
    found = [set(formula.split()) for formula in run.summary["formulas"]]
    assert {"x3", "÷", "x7"} in found and {"x10", "+", "x20", "x30"} in found


@pytest.mark.parametrize("slope", [0, 1])
def test_where_none_exists_the_model_is_the_one_without_the_option(slope):
    rng = np.random.default_rng(slope)
    X = rng.normal(size=(2000, 6))
    y = rng.logistic(size=2000) + slope * X.sum(axis=1) > 1
    plain, tried = (evoroc.fit(X, y, **QUICK | {"formulas": most}) for most in (0, 6))
    assert (
        tried.summary["formulas"] == [] and (plain.model.scores(X) == tried.model.scores(X)).all()
    )
    assert "none is admitted" in tried.summary["search"]["notes"][0]


@pytest.mark.usefixtures("few_trees")
@pytest.mark.parametrize("model", ["linear", "blend", "points"])
def test_every_model_can_use_them(model):
    run = evoroc.fit(*borrowers(), model=model, **QUICK)
    [formula], (X, _) = run.summary["formulas"], borrowers(50, 1)
    assert set(formula.split()) == {"debt", "÷", "income"}
    assert formula in [driver["column"] for driver in run.summary["drivers"]]
    assert model == "blend" or formula in [line["column"] for line in run.model.table()]
    assert (pickle.loads(pickle.dumps(run.model)).scores(X) == run.model.scores(X)).all()


@pytest.mark.slow
def test_only_the_linear_model_gets_further_formulas_and_they_bend_it():
    def rows(seed):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.uniform(1, 3, (3000, 3)), columns=list("abc"))
        return X, 6 * (X["a"] - X["b"]).abs() + rng.logistic(size=3000) > 5

    (X, y), (X_new, y_new) = rows(0), rows(1)
    line, curves = (
        evoroc.fit(X, y, formulas=3, method="logistic", model=m) for m in ("linear", "additive")
    )
    assert len(line.summary["formulas"]) > len(curves.summary["formulas"]) > 0
    assert evoroc.operating_point(line.model.scores(X_new), y_new, evoroc.Target(cr=0.9)).ca > 0.7


def test_dates_are_only_subtracted():
    rng = np.random.default_rng(0)
    joined, lag = rng.integers(17_000, 19_000, 3000), rng.integers(0, 90, 3000)
    days = {"joined": joined, "paid": joined + lag}
    X = pd.DataFrame({name: pd.to_datetime(own, unit="D") for name, own in days.items()})
    run = evoroc.fit(X, rng.logistic(size=3000) + 4 * (abs(lag - 45) < 9) > 3, **QUICK)
    assert run.summary["formulas"] == ["paid − joined"]


def test_neither_the_holdout_nor_an_inner_fold_helps_to_find_its_own_formulas(monkeypatch):
    searched, find = [], formulas.find_formulas
    monkeypatch.setattr(
        formulas, "find_formulas", lambda rows, *rest: searched.append(rows) or find(rows, *rest)
    )
    run = evoroc.fit(*borrowers(), threads=1, **QUICK)
    everyone, *parts = (set(rows.table.selection) for rows in searched)
    held = np.unpackbits(np.frombuffer(run.model._stored.evidence.rows.held_out, np.uint8))
    assert everyone == set(np.flatnonzero(held[:2500] == 0))
    folds = searched[0].inner_folds()
    assert parts == [set(searched[0].table.selection[folds.seen_rows(f)]) for f in range(4)]


@pytest.mark.usefixtures("few_trees")
def test_a_formula_that_the_folds_do_not_find_earns_nothing_in_them(monkeypatch):
    find = formulas.find_formulas

    def only_on_all_rows(rows, *rest):
        return find(rows, *rest) if len(rows.sample) == 2000 else formulas.Found()

    plain = evoroc.fit(*borrowers(), model="auto", **QUICK | {"formulas": 0}).summary
    monkeypatch.setattr(formulas, "find_formulas", only_on_all_rows)
    tried = evoroc.fit(*borrowers(), model="auto", **QUICK).summary
    assert tried["formulas"]
    for own, other in zip(tried["search"]["models"], plain["search"]["models"], strict=True):
        assert own["ca_at_cr"] == pytest.approx(other["ca_at_cr"], abs=0.03)


def test_a_gap_a_zero_divisor_and_an_overflow_all_score_as_missing_alone_or_in_a_batch(ratio_run):
    formula = Formula.of(["a", "a", "b"], ["column", "column", "*", "column", "/"], [])
    table = Table(
        {"a": np.array([np.nan, 1, 1e200, 0, 3]), "b": np.array([1, 0, 1e200, 0, 2.0])}, 5
    )
    np.testing.assert_array_equal(formula.values(table), [np.nan] * 4 + [4.5])
    X, _ = borrowers(4)
    X["debt"], X["income"] = [np.nan, 0, 1e300, 1], [1, 0, 1e-300, 0]
    scores = ratio_run[0].model.scores(X)
    assert np.isfinite(scores).all()
    assert scores.tolist() == [ratio_run[0].model.scores(X.iloc[[row]])[0] for row in range(4)]


def test_a_formula_reads_unambiguously_and_never_takes_a_columns_name():
    steps = ["column", "column", "column", "+", "/"]
    assert Formula.of(["a", "b - c", "d"], steps, []).name == "a ÷ ([b - c] + d)"
    assert Formula.of(["a", "b"], ["column", "column", "+"], ["a + b"]).name == "(a + b)"


def test_the_run_shows_its_formulas_and_scores_from_the_original_columns(ratio_run, cli):
    run, folder = ratio_run
    [formula] = run.summary["formulas"]
    borrowers(200, 1)[0].to_csv("new.csv", index=False)
    cli("score", folder, "--data", "new.csv", "--top", 10, "--out", "calls.csv")
    assert formula in set(pd.read_csv("calls.csv")["reason_1"])
    assert f"<li>{formula}</li>" in (folder / "report.html").read_text(encoding="utf-8")
    assert (folder / "formulas.png").exists() and run.summary["gain"]["finding"] == "gain"
    assert evoroc.fit(*borrowers(), start=folder, evaluations=50).summary["formulas"] == [formula]


@pytest.mark.parametrize(
    "damage",
    [
        {"steps": ["column", "column", "__import__('os')"]},
        {"steps": ["column", "/", "column"]},
        {"columns": ["debt", "plan"]},
        {"columns": ["debt"]},
        {"columns": ["debt"] * 17, "steps": ["column"] * 17 + ["+"] * 16},
        {"name": "debt"},
    ],
)
def test_a_damaged_formula_is_refused(ratio_run, tmp_path, damage):
    stored = json.loads((ratio_run[1] / "model.json").read_text())
    stored["formulas"][0] |= damage
    (tmp_path / "model.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match="is damaged"):
        evoroc.load(tmp_path)
