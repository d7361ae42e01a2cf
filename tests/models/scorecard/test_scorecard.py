from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import evoroc
from evoroc import InputError
from evoroc.models.scorecard.figure import bins_figure
from scripts.benchmarks.sql_engines import started, typed


def lines_of(model, column):
    return [line for line in model.table() if line["column"] == column]


def points_by_hand(lines, value):
    if pd.isna(value):
        [line] = (line for line in lines if line["missing"])
        return line["points"]
    text = value if isinstance(value, str | pd.Timestamp) else f"{value:g}"
    read = pd.Timestamp if isinstance(value, pd.Timestamp) else float
    [line] = (
        [line for line in lines if text in line["categories"]]
        or [
            line
            for line in lines
            if (line["low"], line["high"]) != (None, None)
            and (line["low"] is None or read(line["low"]) < value)
            and (line["high"] is None or value <= read(line["high"]))
        ]
        or [line for line in lines if line["other"]]
    )
    return line["points"]


def by_hand(model, X):
    names = dict.fromkeys(line["column"] for line in model.table())
    lines = {name: lines_of(model, name) for name in names}
    return pd.DataFrame({n: [points_by_hand(lines[n], cell) for cell in X[n]] for n in names})


def test_the_table_adds_up_to_the_credit_score(run, awkward):
    points = by_hand(run.model, awkward)
    assert {"age", "income", "late", "job", "owner", "opened"} <= set(points)
    assert points.sum(axis=1).tolist() == (-run.model.scores(awkward)).tolist()
    assert run.model.score_frame(awkward)["credit_score"].tolist() == points.sum(axis=1).tolist()


def test_a_reason_is_the_points_lost_against_the_best_bin(run, awkward):
    best = pd.DataFrame(run.model.table()).groupby("column")["points"].max()
    lost = best - by_hand(run.model, awkward)
    scored = run.model.score_frame(awkward, reasons=True)
    assert scored["points_1"].tolist() == lost.max(axis=1).tolist()
    assert [lost.at[own] for own in scored["reason_1"].items()] == scored["points_1"].tolist()


def test_sql_gives_the_same_scores_and_reasons(run, awkward):
    X, scored = awkward.astype({"owner": float}), run.model.score_frame(awkward, reasons=True)
    with started("duckdb") as engine:
        engine.load("loans", {"row": ("INTEGER", range(len(X))), **typed(X)})
        sql = run.model.sql(dialect="duckdb", table="loans", id="row", reasons=True)
        found = engine.run(sql + "ORDER BY 1")
    for name in ("credit_score", "reason_1", "points_1"):
        assert found[name] == scored[name].tolist()


def test_gaps_and_codes_have_their_own_bins_where_they_have_the_rows(run):
    assert lines_of(run.model, "income")[-1]["bin"] == "missing"
    assert lines_of(run.model, "job")[-1]["bin"] == "missing"
    *ranges, code = lines_of(run.model, "late")
    assert (code["bin"], code["categories"], code["low"]) == ("code 97", ["97"], None)
    assert [line["categories"] for line in ranges if line["missing"]] == [["98", "99"]]


def test_woe_and_iv_follow_from_the_counts(run):
    lines = pd.DataFrame(lines_of(run.model, "age"))
    risky, safe = (
        lines["rows"] * own for own in (lines["positive_share"], 1 - lines["positive_share"])
    )
    risky, safe = risky / risky.sum(), safe / safe.sum()
    np.testing.assert_allclose(lines["woe"], np.log(safe / risky))
    np.testing.assert_allclose(lines["iv"], (safe - risky) * np.log(safe / risky))


@pytest.mark.parametrize("counted", ["plainly", "by weight", "by base rate"])
def test_points_are_on_the_scale_of_the_population(fit, loans, counted):
    X, y, _ = loans(12_000)
    kept = y | (np.arange(len(y)) % 3 == 0) | (counted == "plainly")
    options = {"by weight": {"weight": np.where(y, 1, 3.0)[kept]}}
    options["by base rate"] = {"base_rate": y.mean()}
    scale = {"base_score": 300, "base_odds": 4, "pdo": 50, "special": {"late": [97]}}
    model = fit(X[kept], y[kept], method="logistic", **scale, **options.get(counted, {})).model
    X, _, odds = loans(4000, seed=1)
    by_scale = -np.log(4) + (300 + model.scores(X)) / 50 * np.log(2)
    assert np.polyfit(by_scale, odds, 1)[0] == pytest.approx(1, abs=0.07)
    assert expit(by_scale).mean() == pytest.approx(expit(odds).mean(), rel=0.05)


def test_it_finds_true_cuts_and_turns_only_on_strong_evidence(fit):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 20, (10_000, 5)), columns=["step", "dip", "line", "a", "b"])
    odds = 1.5 * (X["step"] > 12) - 1.2 * X["dip"].between(5, 14) + X["line"] / 20 - 2
    model = fit(X, odds + rng.logistic(size=len(X)) > 0, method="logistic").model
    assert {line["column"] for line in model.table()} == {"step", "dip", "line"}
    for column, cuts in (("step", [12]), ("dip", [4, 14])):
        pairs = pairwise(lines_of(model, column))
        assert [a["high"] for a, b in pairs if abs(a["points"] - b["points"]) > 10] == cuts
    assert (np.diff([line["points"] for line in lines_of(model, "line")]) < 0).all()


def test_steering_holds(fit):
    cuts = {"age": [25, 25.5, 40, 79 - 0.5], "opened": ["2021-06-30"]}
    run = fit(cuts=cuts, require=["noise", "opened"], max_cuts=9, min_bin=0.05)
    assert {line["high"] for line in lines_of(run.model, "age")} <= {25, 40, None}
    assert [line["high"] for line in lines_of(run.model, "opened")] == ["2021-06-30", None]
    assert len(lines_of(run.model, "noise")) > 1 and run.summary["scorecard"]["cuts"] <= 9
    assert any("A bin beside 78.5" in warning for warning in run.summary["warnings"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"require": ["age", "job", "noise"], "max_cuts": 2}, "need 3 cuts"),
        ({"cuts": {"age": [19]}, "min_bin": 0.1}, "no cut that it allows leaves 10%"),
        ({"require": ["owner"], "min_bin": 0.45}, "names 'owner'"),
        ({"pdo": 0}, "from 1 to 1000"),
        ({"model": "points", "pdo": 40}, "shapes a scorecard"),
    ],
)
def test_options_that_conflict_are_refused(fit, options, message):
    with pytest.raises(InputError, match=message):
        fit(**options)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "constrained", "rounds": 3},
        {"method": "emphasis", "rounds": 3, "refine": True},
        {"init": "random", "restarts": 2, "evaluations": 512},
        {"init": "logistic,smooth", "precision": 0.6, "fitness": "count"},
        {"value": "age", "contact": 0.2},
        {"cr": 0.9, "confidence": 0.9},
        {"max_cuts": 4, "pdo": 3},
    ],
    ids=str,
)
def test_every_method_and_target_gives_a_lawful_scorecard(fit, options):
    run = fit(decreasing=["income"], **options)
    assert run.summary["holdout"]["auc"] > 0.68
    points = [line["points"] for line in lines_of(run.model, "income") if not line["missing"]]
    assert points == sorted(points)


@pytest.mark.parametrize("kind", ["noise", "separable", "only gaps", "one big category"])
def test_degenerate_columns_still_give_a_scorecard(fit, kind):
    y = (rng := np.random.default_rng(0)).random(600) < 0.3
    x = {
        "noise": rng.normal(size=600),
        "separable": y + rng.random(600) / 2,
        "only gaps": np.where(y & (rng.random(600) < 0.8), np.nan, 1),
        "one big category": np.where(np.arange(600) < 40, np.where(y, "a", "b"), "c"),
    }[kind]
    model = fit(X := pd.DataFrame({"x": x}), y, min_bin=0.06).model
    assert np.ptp(model.scores(X)) > 0
    assert by_hand(model, X)["x"].tolist() == (-model.scores(X)).tolist()


def test_threads_change_nothing(fit, run):
    assert fit(contact=0.2, threads=3).model.table() == run.model.table()


def test_a_search_goes_on_from_a_saved_scorecard(fit, run, tmp_path):
    run.save(tmp_path / "run")
    assert fit(start=tmp_path / "run", evaluations=1).model.table() == run.model.table()


def test_it_bins_a_formula(fit):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1500, 2)), columns=["a", "b"])
    y = 3 * X["a"] * X["b"] + rng.logistic(size=1500) > 2
    run = fit(X, y, formulas=1)
    assert run.model.table()[0]["column"] == run.summary["formulas"][0]


def test_the_floor_on_the_impact_ratio_holds_on_new_rows(fit, loans):
    def ratio(**options):
        (X, y, _), (new, *_) = loans(6000), loans(6000, seed=1)
        X = X.assign(young=X["age"] + 10 * X["noise"] < 35).drop(columns="noise")
        model = fit(X, y, protected=["young"], contact=0.2, evaluations=256, **options).model
        passed, young = model.scores(new) < model.threshold, new["age"] + 10 * new["noise"] < 35
        return passed[young].mean() / passed[~young].mean()

    assert ratio() < 0.85 and ratio(min_impact_ratio=0.95) > 0.92


def test_the_page_shows_the_bins_and_the_bands(run, tmp_path):
    scorecard = run.summary["scorecard"]
    assert sum(band["share"] for band in scorecard["bands"]) == pytest.approx(1)
    assert all(a["high"] < b["low"] for a, b in pairwise(scorecard["bands"]))
    run.save(tmp_path / "run")
    page = (tmp_path / "run/report.html").read_text(encoding="utf-8")
    assert "By the scale" in page and "code 97" in page and "WoE" in page
    labels = [text.get_text() for text in bins_figure("", scorecard["bins"]).texts]
    assert "code 97" in labels and evoroc.load(tmp_path / "run").table() == run.model.table()


def test_a_code_with_too_few_rows_for_a_bin_is_named(run):
    [warning] = (own for own in run.summary["warnings"] if "have the code" in own)
    assert "98 in 'late'" in warning and "97" not in warning and "99" not in warning
