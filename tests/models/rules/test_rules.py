import re

import numpy as np
import pandas as pd
import pytest

import evoroc
from evoroc import Target
from evoroc.errors import InputError
from evoroc.tables.transactions import transactions

QUICK = {"model": "rules", "evaluations": 1500}


def fired(model, X):
    """(rules, rows), from the reasons that a user gets."""
    frame = model.score_frame(X, reasons=True)[["reason_1", "reason_2", "reason_3"]]
    return np.array([(frame == line["rule"]).any(axis=1) for line in model.table()])


@pytest.fixture(scope="module")
def trained(xy):
    X, y = xy(4000)
    return evoroc.fit(X, y, contact=0.15, rules=3, conditions=7, **QUICK), X, y


def test_the_planted_rules_are_found():
    frame = transactions().to_pandas()
    X, y = frame.drop(columns=["transaction_id", "fraud"]), frame["fraud"] == "yes"
    assert 0.01 < y.mean() < 0.02
    lines = evoroc.fit(X, y, model="rules", contact=0.017, holdout=0).model.table()
    assert [re.sub(r"\d+", "N", line["rule"]) for line in lines] == [
        "amount ≤ N AND payments_last_hour > N",
        "amount > N AND merchant is electronics or gift cards AND account_age_days ≤ N",
        "channel is online AND km_from_home > N AND device_age_days is missing",
    ]
    cuts = [int(cut) for line in lines for cut in re.findall(r"\d+", line["rule"])]
    assert cuts == pytest.approx([10, 3, 200, 250, 50], rel=0.2)


def test_the_table_lists_the_deployed_rules_most_precise_first(trained):
    run, X, _ = trained
    lines, fires = run.model.table(), fired(run.model, X)
    assert 1 < len(lines) <= 3 and sum(line["conditions"] for line in lines) <= 7
    precisions = [line["precision"] for line in lines]
    assert precisions == sorted(precisions, reverse=True)
    assert [line["flagged"] for line in lines] == pytest.approx(fires.mean(axis=1), abs=0.01)
    scores = (fires * np.c_[[line["score"] for line in lines]]).max(axis=0)
    np.testing.assert_array_equal(run.model.scores(X), scores)
    np.testing.assert_array_equal(scores >= run.model.threshold, fires.any(axis=0))
    assert (fires & (fires.sum(axis=0) == 1)).any(axis=1).all()


def test_a_reason_gives_the_values_that_made_its_rule_fire(xy):
    X, _ = xy()
    y = (X["calls"] > 1) & X["bill"].isna() | (X["usage"] > 280)
    model = evoroc.fit(X, y, contact=float(y.mean()), holdout=0, **QUICK).model
    rows = X[:2].assign(calls=[4, 0], bill=np.nan, usage=100)
    [reason], none = model.reasons(rows)
    assert (reason["column"], reason["value"], none) == ("bill; calls", "missing; 4", [])
    assert re.fullmatch(r"bill is missing \(.*\) and calls is 4 \(typical: 1\)", reason["text"])


def test_a_higher_threshold_drops_rules_and_each_is_measured(trained, xy):
    (run, *_), (X, y) = trained, xy(3000, seed=1)
    lines, fires = run.model.table(), fired(run.model, X)
    revised = run.model.revise(X, y, threshold=lines[0]["score"])
    np.testing.assert_array_equal(revised.model.scores(X) >= revised.model.threshold, fires[0])
    assert re.search(
        rf"drops rules? 2 \({re.escape(lines[1]['rule'])}", " ".join(str(revised).split())
    )
    assert [line["deployed"] for line in revised.model.table()][:2] == [True, False]
    for place, own in enumerate(revised.summary["rule_set"]["measured"]):
        others = np.delete(fires, place, axis=0).any(axis=0)
        assert own["alerts"] == fires[place].sum()
        assert own["precision"] == pytest.approx(y[fires[place]].mean())
        assert own["only_here"] == (fires[place] & ~others & y).sum()
        assert own["ca_so_far"] == pytest.approx(fires[: place + 1].any(axis=0)[y].mean())


@pytest.mark.parametrize(
    "target",
    [Target(contact=0.05), Target(cr=0.9), Target(ca=0.6), Target(precision=0.5)],
    ids=str,
)
def test_the_whole_set_lies_near_the_target_on_new_rows(xy, target):
    model = evoroc.fit(*xy(6000), target=target, **QUICK).model
    X, y = xy(30_000, seed=1)
    flags = model.scores(X) > 0
    np.testing.assert_array_equal(flags, model.scores(X) >= model.threshold)
    rates = {"flagged": flags.mean(), "cr": 1 - flags[~y].mean(), "ca": flags[y].mean()}
    assert target.kind.miss((rates | {"precision": y[flags].mean()})[target.held[0]]) < 0.15


def test_the_budget_and_the_precisions_are_the_populations(xy):
    (X, y), (X_new, y_new) = xy(16_000), xy(20_000, seed=1)
    kept = y | (np.arange(len(y)) % 4 == 0)
    for counted in ({"base_rate": float(y.mean())}, {"weight": np.where(y, 1, 4)[kept]}):
        model = evoroc.fit(X[kept], y[kept], contact=0.1, **QUICK, **counted).model
        scores, first = model.scores(X_new), model.table()[0]
        assert (scores >= model.threshold).mean() == pytest.approx(0.1, rel=0.12)
        assert y_new[scores == first["score"]].mean() == pytest.approx(first["precision"], abs=0.08)


def test_with_values_each_rule_says_from_which_value_it_flags(xy):
    X, y = xy(3000)
    X["worth"] = np.random.default_rng(0).lognormal(5, 1, len(X))
    run = evoroc.fit(X, y, value="worth", contact=0.1, **QUICK)
    first = fired(run.model, X)[0]
    section = run.model._stored.kind.section(run.summary)
    least = float(section.table[1][-1].replace(",", ""))
    flags = run.model.scores(X) >= run.model.threshold
    np.testing.assert_array_equal(flags[first], X["worth"][first] >= least)


@pytest.mark.parametrize(
    "options", [{}, {"method": "logistic"}, {"init": "random"}, {"refine": True}], ids=str
)
def test_cuts_required_columns_and_directions_are_honoured(xy, options):
    X, y = xy()
    X["noise"] = np.random.default_rng(1).normal(size=len(X))
    steering = {"require": ["noise"], "cuts": {"usage": [252.5, 181]}, "increasing": ["tenure"]}
    text = " ".join(evoroc.fit(X, y, **steering, **QUICK, **options).model.feature_names)
    assert "noise" in text and "tenure ≤" not in text
    assert "252.5" in (cuts := set(re.findall(r"usage . ([\d.]+)", text)))
    assert cuts <= {"252.5", "181"}


def test_a_floor_on_the_impact_ratio_holds_on_new_rows(xy):
    def rows(count, seed):
        X, y = xy(count, seed)
        drawn = np.random.default_rng(seed + 9).normal(0, 30, count)
        return X.assign(side=np.where(X["usage"] + drawn > 235, "a", "b")), y

    X, _ = rows(20_000, 1)

    def ratio(**floor):
        model = evoroc.fit(*rows(4000, 0), contact=0.15, protected=["side"], **QUICK, **floor).model
        flags = pd.Series(model.scores(X) >= model.threshold)
        assert flags.mean() == pytest.approx(0.15, rel=0.15)
        shares = 1 - flags.groupby(X["side"]).mean()
        return shares.min() / shares.max()

    assert ratio() < 0.75 and ratio(min_impact_ratio=0.85) > 0.83


def test_threads_change_nothing_and_a_run_can_go_on(xy, tmp_path):
    X, y = xy()
    one, three = (evoroc.fit(X, y, restarts=2, threads=n, rules=2, **QUICK) for n in (1, 3))
    assert one.model.table() == three.model.table()
    one.save(tmp_path / "run")
    search = evoroc.fit(X, y, start=tmp_path / "run", evaluations=300).summary["search"]
    assert search["stages"]["ga"]["fitness"] <= search["stages"]["start"]["fitness"]
    assert search["stages"]["start"]["fitness"] < search["stages"]["ga"]["fitness"] + 0.02


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "emphasis"}, "fits weights, and a rule set has none"),
        ({"init": "smooth"}, "Give logistic, for the greedy rules, or random"),
        ({"conditions": 1, "require": ["bill", "plan"]}, "room for 1 condition"),
        ({"rules": 21}, "rules"),
        ({"model": "linear", "rules": 2}, "the size of a rule set"),
    ],
)
def test_what_it_cannot_do_is_refused(xy, options, message):
    with pytest.raises(InputError, match=message):
        evoroc.fit(*xy(300), **QUICK | options)


def test_the_page_shows_the_rules_and_their_catch(trained, tmp_path, drawn):
    trained[0].save(tmp_path / "run")
    page = (tmp_path / "run/report.html").read_text(encoding="utf-8")
    assert "Positives that only it finds" in page and "adds the rule of that number" in page
    assert (tmp_path / "run/rules.png").stat().st_size > 10_000


@pytest.mark.parametrize("target", [Target(cr=0.9), Target(ca=0.6)], ids=str)
def test_with_a_guarantee_only_the_deployed_rules_are_stored(xy, target):
    X, y = xy(3000)
    model = evoroc.fit(X, y, target=target, confidence=0.95, **QUICK).model
    assert all(line["deployed"] for line in model.table())
    np.testing.assert_array_equal(model.scores(X) > 0, model.scores(X) >= model.threshold)


def sharp_patterns(rows, seed, second=0.7):
    """Synthetic, with under 1% positive. Neither pattern holds more than 0.4% of the rows."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.random((rows, 6)).round(3)).add_prefix("x")
    X["shop"] = rng.choice([*"abcdef"], rows)
    one = (X["x0"] <= 0.04) & (X["x1"] > 0.7) & X["shop"].isin(["a", "b"])
    other = (X["x2"] > 0.9) & (X["x3"] > 0.85) & (X["x4"] <= 0.25)
    return X, rng.random(rows) < 0.002 + 0.7 * one + second * other


@pytest.fixture(scope="module")
def sharp():
    return evoroc.fit(*sharp_patterns(25_000, 0), model="rules", rules=2, contact=0.008).model


def test_smoothing_the_labels_does_not_blur_rare_sharp_patterns(sharp):
    X, y = sharp_patterns(50_000, 1)
    assert sharp.flags(X)[y].mean() > 0.6  # the planted rules themselves find 0.73


def test_validation_names_a_rule_that_has_stopped_working(sharp):
    with pytest.warns(evoroc.InputWarning, match=r"Rule . \(.*x2 > .*\) has stopped working"):
        check = sharp.evaluate(*sharp_patterns(5000, 2, second=0))
    assert check.summary["recommendation"]["action"] == "retrain"
    assert sharp.evaluate(*sharp_patterns(5000, 2)).summary["recommendation"]["action"] == "keep"


def test_what_only_one_rule_finds_is_not_lessened_by_a_rule_that_is_not_deployed(sharp):
    lines = [sharp.table()[0] | {"score": 2}, {"rule": "x5 > 0.01", "score": 1}]
    with pytest.warns(evoroc.InputWarning, match="The threshold leaves out 'x5 > 0.01'"):
        run = sharp.revise(*sharp_patterns(20_000, 3), table=lines, threshold=2)
    first = run.summary["rule_set"]["measured"][0]
    assert first["only_here"] == round(first["alerts"] * first["precision"]) > 0
