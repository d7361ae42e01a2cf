"""What `evaluate` recommends, and its calibration and periods."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import evoroc
from scripts.benchmarks.impact_coverage import period_coverage


def rows(seed, size=6000, shift=0.0, signal=1.5):
    """Synthetic. A shift moves both classes alike, so it leaves the ROC curve as it is."""
    rng = np.random.default_rng(seed)
    y = rng.random(size) < 0.2
    return pd.DataFrame({"x": rng.normal(size=size) + signal * y + shift}), y


def trained(**options):
    return evoroc.fit(*rows(0), method="logistic", holdout=0.5, **options)


@pytest.fixture(scope="module")
def model():
    return trained(contact=0.2).model


@pytest.mark.parametrize(
    "target",
    [{"contact": 0.2}, {"cr": 0.9}, {"ca": 0.6}, {"precision": 0.6}, {"ca": 0.5, "cr": 0.9}],
)
def test_keep_move_or_retrain(target):
    run = trained(**target)
    same, moved, weak = (
        run.model.evaluate(*rows(1, **change)).summary
        for change in ({}, {"shift": 0.5}, {"signal": 0.8})
    )
    actions = [own["recommendation"]["action"] for own in (same, moved, weak)]
    assert actions == ["keep", "move threshold", "retrain"]
    assert same["promised"] == pytest.approx(
        {r: run.summary["holdout"][r] for r in same["promised"]}
    )
    new = run.model.revise(*rows(1, shift=0.5), threshold=moved["recommendation"]["threshold"])
    assert new.summary["holdout"]["met"]
    assert new.model.evaluate(*rows(2, shift=0.5)).summary["recommendation"]["action"] == "keep"


@pytest.mark.parametrize("threshold", [-99, 99])
def test_a_threshold_that_flags_all_or_none_is_to_be_moved(model, threshold):
    revised = model.revise(*rows(1), threshold=threshold).model
    assert revised.evaluate(*rows(2)).summary["recommendation"]["action"] == "move threshold"


def test_a_scorecard_is_moved_in_credit_scores():
    card, (X, y) = trained(contact=0.2, model="scorecard").model, rows(1, shift=0.5)
    advice = card.evaluate(X, y).summary["recommendation"]
    assert f"a credit score of {advice['threshold']} or less" in advice["text"]
    flags = card.revise(X, y, threshold=advice["threshold"]).model.flags(X)
    assert (flags == (-card.scores(X) <= advice["threshold"])).all() and 0.1 < flags.mean() < 0.3


def test_few_rows_or_training_rows_prove_nothing_and_a_better_champion_does(model):
    def said(X, y, **roles):
        return model.evaluate(X, y, **roles).summary["recommendation"]["text"]

    assert "for now: these rows are too few" in said(*rows(1, 40, signal=1))
    assert "for now: training saw these rows" in said(*rows(0))
    X, y = rows(1)
    assert "Retrain the model: it does worse than old" in said(
        X.assign(old=X["x"] + y), y, champion="old"
    )


@pytest.mark.parametrize("shift, action", [(0, "keep"), (0.25, "move threshold"), (1, "retrain")])
def test_without_outcomes_the_scores_decide(model, shift, action):
    X, y = rows(1, shift=shift)
    without, full = model.evaluate(X).summary, model.evaluate(X, y).summary
    assert without["recommendation"]["action"] == action
    assert model.evaluate(X, [None] * len(y)).summary == without
    assert without.keys() == full.keys() and without["ca"] is None
    for name in ("rows", "flagged", "psi", "score_psi"):
        assert without[name] == full[name]


def test_calibration_counts_the_population_under_a_base_rate(model):
    X, y = rows(1, 20_000)
    bands = pd.DataFrame(model.evaluate(X, y).summary["calibration"])
    assert bands["rows"].sum() == len(y) and bands["predicted"].is_monotonic_increasing
    means = bands["rows"] @ bands[["predicted", "observed"]] / len(y)
    assert list(means) == pytest.approx([model.probabilities(X).mean(), y.mean()])
    kept = y | (X.index % 4 == 0)
    for band in model.evaluate(X[kept], y[kept], base_rate=0.2).summary["calibration"]:
        assert band["observed"] == pytest.approx(band["predicted"], abs=0.06)


def test_with_values_calibration_is_of_the_probability():
    X, y = rows(0)
    X["worth"] = 100 * (X.index % 7)
    bands = evoroc.fit(X, y, value="worth", method="logistic").summary["calibration"]
    assert np.mean([abs(band["observed"] - band["predicted"]) for band in bands]) < 0.04


def test_each_period_has_its_own_figures_and_the_latest_can_call_for_retraining(model):
    parts = {f"2025-0{n}": rows(n, 2000, signal=0.8 if n == 8 else 1.5) for n in range(1, 9)}
    frames = [X.assign(day=f"{month}-15", y=y * 1.0) for month, (X, y) in parts.items()]
    frame = pd.concat([*frames, rows(9, 500)[0].assign(day="2025-09-01")]).sample(
        frac=1, random_state=0
    )
    summary = model.evaluate(frame, frame["y"], time="day").summary
    *known, pending = summary["periods"]
    for period, (month, (X, y)) in zip(known, parts.items(), strict=True):
        flags, gini = model.flags(X), 2 * roc_auc_score(y, model.scores(X)) - 1
        plain = {"flagged": flags.mean(), "ca": flags[y].mean(), "precision": y[flags].mean()}
        plain |= {"gini": gini, "score_psi": model.evaluate(X).summary["score_psi"]}
        assert (period["period"], period["rows"]) == (month, 2000)
        assert {name: period[name] for name in plain} == pytest.approx(plain)
        assert all(low <= period[n] <= high for n, (low, high) in period["intervals"].items())
    assert (pending["period"], pending["rows"], pending["ca"]) == ("2025-09", 500, None)
    assert summary["recommendation"]["text"].startswith("Retrain the model: in 2025-08 it finds")


@pytest.mark.parametrize(
    "times, names",
    [
        (pd.date_range("2025-01-01", "2025-03-31"), "2025-01 2025-02 2025-03"),
        (pd.date_range("2025-01-06", periods=14), "week of 2025-01-06 week of 2025-01-13"),
        (pd.date_range("2025-01-06", periods=2, freq="7D"), "2025-01-06 2025-01-13"),
        (pd.date_range("2020-01-01", "2023-12-31", freq="10D"), "2020-Q1 2020-Q2"),
        (pd.date_range("2001-01-01", "2020-12-31", freq="30D"), "2001 2002"),
        ([202502, 202501, None], "202501 202502 (missing)"),
        (["2025-W10", "2025-W9"], "2025-W9 2025-W10"),
        (["spring", "autumn"], "spring autumn"),
        (np.arange(600), "up to 50 above 50, up to 100"),
    ],
)
def test_periods_suit_the_column(model, times, names):
    X, _ = rows(1, 600)
    X["when"] = pd.Series(times).iloc[X.index % len(times)].to_numpy()
    periods = model.evaluate(X, time="when").summary["periods"]
    assert " ".join(period["period"] for period in periods).startswith(names)
    assert sum(period["rows"] for period in periods) == len(X)


def test_refusals(model):
    X, y = rows(1, 600)
    with pytest.raises(evoroc.InputError, match="has 600 texts"):
        model.evaluate(X.assign(when=[f"w{n}" for n in X.index]), y, time="when")
    with pytest.raises(evoroc.InputError, match="weighs each row by its outcome"):
        model.evaluate(X, base_rate=0.1)
    with pytest.raises(evoroc.InputError, match="Name one with protected="):
        model.evaluate(X, y, favourable="flagged")
    with pytest.raises(evoroc.InputError, match="has no column"):
        model.certify(X, None)


def test_the_intervals_of_gini_and_psi_cover_the_truth_for_grouped_rows():
    assert min(period_coverage(2000, 5, 200).values()) >= 0.92


def test_a_large_fall_that_few_rows_cannot_confirm_is_not_called_no_decline(model):
    advice = model.evaluate(*rows(7, size=170, signal=1.0, shift=0.1)).summary
    assert advice["ca"] < 0.75 * advice["promised"]["ca"]
    assert "more rows must confirm that fall" in advice["recommendation"]["text"]


def test_probabilities_that_miss_in_several_bands_get_a_warning(model, recwarn):
    model.evaluate(*rows(1))
    assert not [own for own in recwarn if "probabilities are off" in str(own.message)]
    with pytest.warns(evoroc.InputWarning, match="probabilities are off in"):
        model.evaluate(*rows(1, shift=0.5))
