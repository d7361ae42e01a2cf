"""Training under a floor on the impact ratio, judged on new rows at the stored threshold."""

import numpy as np
import pandas as pd
import pytest

import evoroc
from evoroc.models.kind import ModelKind
from evoroc.models.linear.kind import LinearKind
from evoroc.models.registry import MODELS, kind_of
from evoroc.roc.impact import impact_ratios
from evoroc.roc.sample import Sample

QUICK = {"protected": ["sex"], "evaluations": 500, "threads": 1}


def applicants(rows, seed=0, noise=0):
    rng = np.random.default_rng(seed)
    male, region = rng.random(rows) < 0.4, rng.integers(0, 4, rows)
    X = pd.DataFrame(rng.normal(size=(rows, 5 + noise))).add_prefix("x")
    X["x0"] += 1.5 * male
    X["x1"] += 0.4 * region
    y = X.iloc[:, :5] @ [0.8, 0.8, 1, 0.7, 0.5] + rng.logistic(size=rows) > 3
    return X.assign(
        sex=np.where(male, "M", "F"),
        region=np.array(list("NESW"))[region],
        spend=rng.lognormal(3 + 0.2 * male, 0.5),
    ), y.to_numpy()


X, Y = applicants(4000)
NEW, NEW_Y = applicants(30_000, seed=1)


def ratio_on_new_rows(run, column="sex", favourable="unflagged", rows=NEW, y=NEW_Y, **counted):
    sample = Sample(y, protected=pd.factorize(rows[column])[0][:, None], **counted)
    return impact_ratios(run.model.flags(rows), sample, favourable)[0]


@pytest.fixture(scope="module")
def free():
    return evoroc.fit(X, Y, contact=0.2, **QUICK)


@pytest.mark.parametrize(
    "model", ["linear", pytest.param("additive", marks=pytest.mark.slow), "points"]
)
def test_the_floor_holds_on_new_rows_for_a_few_points_of_recall(model, free):
    run = evoroc.fit(X, Y, contact=0.2, model=model, min_impact_ratio=0.92, **QUICK)
    assert ratio_on_new_rows(free) < 0.8
    assert 0.9 < ratio_on_new_rows(run) < (1 if model == "points" else 0.98)  # a card has steps
    assert run.model.flags(NEW).mean() == pytest.approx(0.2, abs=0.03)
    assert run.model.flags(NEW)[NEW_Y].mean() > free.model.flags(NEW)[NEW_Y].mean() - 0.13
    trade = run.summary["trade"]
    assert trade["reached"] and trade["ratio"] >= 0.92
    first, *_, last = trade["models"]
    [chosen] = [own for own in trade["models"] if own["chosen"]]
    assert (first["floor"], chosen["floor"]) == (None, 0.92)
    assert f"from {first['ratio']:.2f} to {chosen['ratio']:.2f}" in str(run)
    assert first["ratio"] < 0.85 < chosen["ratio"] and first["ca_at_cr"] > last["ca_at_cr"]


def test_a_floor_that_holds_already_changes_nothing(free):
    run = evoroc.fit(X, Y, contact=0.2, min_impact_ratio=0.5, **QUICK)
    assert (run.model.scores(NEW) == free.model.scores(NEW)).all()
    assert run.model.threshold == free.model.threshold
    assert "trade" not in free.summary


@pytest.mark.parametrize("model", ["linear", pytest.param("points", marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "options",
    [
        {"cr": 0.85, "confidence": 0.95, "holdout": 0.4},
        {"ca": 0.6, "guard": False, "restarts": 2},
        {"ca": 0.3, "cr": 0.8, "refine": True},
        {"precision": 0.65, "holdout": 0},
        {"contact": 0.15, "base_rate": 0.1},
        {"contact": 0.2, "value": "spend", "evaluations": None},
        {"contact": 0.2, "weight": "spend", "increasing": ["x0"]},
    ],
    ids=" ".join,
)
def test_it_holds_with_other_targets_and_ways_of_counting(model, options):
    run = evoroc.fit(X, Y, model=model, min_impact_ratio=0.93, **QUICK | options)
    weight = NEW["spend"].to_numpy() if "weight" in options else None
    assert run.summary["trade"]["reached"]
    assert ratio_on_new_rows(run, weight=weight, base_rate=options.get("base_rate")) > 0.9


@pytest.mark.parametrize("model", ["linear", pytest.param("points", marks=pytest.mark.slow)])
def test_it_holds_for_each_column_where_a_flag_is_the_favourable_outcome(model):
    options = QUICK | {"protected": ["sex", "region"], "favourable": "flagged"}
    run = evoroc.fit(X, Y, contact=0.3, model=model, min_impact_ratio=0.75, **options)
    assert all(ratio_on_new_rows(run, name, "flagged") > 0.7 for name in options["protected"])


@pytest.mark.slow
def test_the_folds_allow_for_a_fit_that_lifts_the_ratio_by_luck():
    (rows, y), (new, new_y) = applicants(1500, noise=150), applicants(10_000, 1, noise=150)
    run = evoroc.fit(rows, y, contact=0.3, min_impact_ratio=0.85, holdout=0, **QUICK)
    assert run.summary["trade"]["ratio"] > 0.88
    assert ratio_on_new_rows(run, rows=new, y=new_y) > 0.83


def test_a_floor_out_of_reach_is_reported_with_the_best_ratio():
    with pytest.warns(UserWarning, match="out of reach: the best impact ratio .* is 0.[56]"):
        run = evoroc.fit(X[["x0", "sex"]], Y, contact=0.2, min_impact_ratio=0.9, **QUICK)
    assert not run.summary["trade"]["reached"]
    assert run.model.weights[0] > 0
    assert "Go ahead" not in run.summary["advice"]


@pytest.mark.slow
def test_auto_compares_the_kinds_under_the_floor():
    def tried(**options):
        run = evoroc.fit(X, Y, contact=0.2, model="auto", formulas=0, **QUICK, **options)
        return run, {own["model"]: own["ca_at_cr"] for own in run.summary["search"]["models"]}

    (_, before), (run, after) = tried(), tried(min_impact_ratio=0.97)
    assert all(after[name] < before[name] - 0.01 for name in ("linear", "additive", "points"))
    assert any("Did not try blend" in note for note in run.summary["search"]["notes"])
    assert ratio_on_new_rows(run) > 0.94


def test_a_run_goes_on_under_a_higher_floor():
    first = evoroc.fit(X, Y, contact=0.2, min_impact_ratio=0.85, **QUICK)
    run = evoroc.fit(X, Y, start=first, min_impact_ratio=0.95, evaluations=200)
    assert ratio_on_new_rows(run) > 0.93


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"model": "blend"}, "only the mix of three models"),
        ({"model": "own"}, "knows nothing of groups"),
        ({"model": "points", "method": "std"}, "constraint of the GA"),
        ({"fitness": evoroc.Fitness}, "would undo what your own"),
    ],
)
def test_what_cannot_honour_it_refuses(options, reason, monkeypatch):
    class Own(ModelKind):
        stored, space = kind_of("linear").stored, LinearKind.space

    monkeypatch.setitem(MODELS, "own", Own())
    with pytest.raises(evoroc.InputError, match=reason):
        evoroc.fit(X, Y, min_impact_ratio=0.9, **QUICK, **options)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["linear", "points"])
def test_the_page_draws_the_trade(model, tmp_path):
    evoroc.fit(X, Y, contact=0.2, model=model, min_impact_ratio=0.9, **QUICK).save(tmp_path / "run")
    assert (tmp_path / "run" / "trade.png").read_bytes().startswith(b"\x89PNG")
    assert "What the floor costs" in (tmp_path / "run" / "report.html").read_text("utf-8")
