import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import evoroc
from evoroc import Target
from evoroc.evaluation.assessment import Scored
from evoroc.evaluation.champion import compare_with
from evoroc.evaluation.new_rows import NewRows
from evoroc.roc.sample import Sample
from evoroc.settings import Prices, Roles
from evoroc.tables.examples import frame_examples

TENTH = Target(contact=0.1)


def pair(rows, seed=0):
    """Two binormal scores that share half their noise, with separations of 1.5 and 1."""
    rng, positive = np.random.default_rng(seed), np.arange(rows) % 4 == 0
    shared, first, second = rng.normal(size=(3, rows)) / np.sqrt(2)
    return shared + first + 1.5 * positive, shared + second + positive, Sample(positive)


def fit(X, y, **options):
    return evoroc.fit(X, y, method="logistic", target=TENTH, **options)


@pytest.mark.slow
def test_the_interval_covers_the_true_gain_and_is_narrow_enough_to_find_it():
    truth = norm.cdf(1.5 - norm.ppf(0.9)) - norm.cdf(1 - norm.ppf(0.9))
    results = [
        compare_with(Scored({"model": ours}, sample, Target(cr=0.9)), "old", theirs).result
        for ours, theirs, sample in (pair(800, seed) for seed in range(60))
    ]
    assert np.mean([own["interval"][0] <= truth <= own["interval"][1] for own in results]) >= 0.9
    assert np.mean([own["finding"] == "gain" for own in results]) >= 0.85


def test_those_who_move_are_the_differences_of_the_two_lists():
    ours, theirs, sample = pair(1000)
    prices = Prices(value=500, save_rate=0.3, contact_cost=10)
    result = compare_with(Scored({"model": ours}, sample, TENTH), "old", theirs, prices).result
    new, old = (set(np.argsort(-scores)[:100]) for scores in (ours, theirs))
    moves = {"both": new & old, "newly_flagged": new - old, "no_longer_flagged": old - new}
    for name, rows in moves.items():
        found = sample.positive[list(rows)]
        assert (result[name]["rows"], result[name]["positives"]) == (len(rows), found.sum())
        assert result[name]["precision"] == pytest.approx(found.mean())
    caught = result["newly_flagged"]["positives"] - result["no_longer_flagged"]["positives"]
    assert result["estimate"] == pytest.approx(caught / sample.positives)
    assert result["money"] == pytest.approx(150 * caught)
    assert not result["ties_split"]


def test_a_coarse_grade_gets_the_whole_budget_and_ties_with_itself():
    ours, theirs, sample = pair(2000)
    grade = (theirs > 1).astype(float)
    result = compare_with(Scored({"model": ours}, sample, TENTH), "grade", grade).result
    assert (result["ties_split"], result["rival"]["flagged"]) == (True, 0.1)
    assert result["rival"]["ca"] == pytest.approx(0.4 * sample.positive[grade > 0].mean(), abs=0.03)
    assert compare_with(Scored({"model": grade}, sample, TENTH), "same", grade).result[
        "interval"
    ] == [0, 0]


@pytest.mark.parametrize(
    ("noise", "headline", "advice"),
    [
        (9, "The model beats old", "Replace old:"),
        (0.1, "The model does worse than old", "Keep old,"),
    ],
)
def test_the_champion_is_no_feature_and_decides_the_headline(noise, headline, advice, xy):
    X, y = xy(4000)
    run = fit(
        X.assign(old=y + np.random.default_rng(0).normal(0, noise, len(y))), y, champion="old"
    )
    assert run.summary["headline"]["text"].startswith(
        f"{headline} by {abs(100 * run.summary['champion']['estimate']):.1f} percentage points"
    )
    assert run.summary["advice"].startswith(advice)
    assert run.summary["champion"]["rival"]["rows"] == run.summary["holdout"]["rows"]
    assert run.model.scores(X).tolist() == fit(X, y).model.scores(X).tolist()


def test_a_champion_that_runs_backwards_or_has_gaps_is_named_and_is_not_beaten(xy):
    X, y = xy()
    with pytest.warns(evoroc.InputWarning) as caught:
        run = fit(X.assign(old=-X["usage"].where(X.index != 6)), y, champion="old")
    said = " ".join(str(warning.message) for warning in caught)
    assert "'old' runs backwards" in said and "no score for 1 row" in said
    assert run.summary["champion"]["finding"] == "none shown"


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"champion": "plan"}, "must hold numbers"),
        ({"champion": "flat"}, "ranks nobody"),
        ({"champion": "nope"}, "nope"),
        ({"champion": [1, 2]}, "takes a column's name"),
        ({"champion": "usage", "holdout": 0}, "held-out"),
    ],
)
def test_a_champion_that_cannot_be_compared_is_refused(options, problem, xy):
    X, y = xy(200)
    with pytest.raises(evoroc.InputError, match=problem):
        fit(X.assign(flat=1), y, **options)


def test_another_run_compares_as_its_scores_would(cli, saved_run, customers):
    cli(
        "evolve",
        "--data",
        saved_run.data,
        "--method",
        "logistic",
        "--drop",
        "usage",
        "--out",
        "old",
    )
    new = customers(seed=1)
    new.assign(old=evoroc.load("old").scores(new)).to_csv("new.csv", index=False)
    command = ("evaluate", saved_run.path, "--data", "new.csv")
    result = cli(*command, "--against", "old", "--champion", "old", "--json").json
    assert result["against"] == result["champion"]
    assert result["against"]["finding"] == "gain"
    assert "Newly flagged" in cli(*command, "--against", "old").out
    assert "flatters it" in cli(*command[:3], saved_run.data, "--against", "old").err

    stored = json.loads(Path("old/model.json").read_text())
    stored["label"] |= {
        "positive": stored["label"]["negative"],
        "negative": stored["label"]["positive"],
    }
    Path("old/model.json").write_text(json.dumps(stored))
    assert "same outcome" in cli(*command, "--against", "old", status=2).err


def test_a_certified_run_keeps_the_comparison(cli, saved_run, customers):
    customers(seed=1).assign(old=pd.RangeIndex(2000) % 97).to_csv("new.csv", index=False)
    cli("certify", saved_run.path, "--data", "new.csv", "--champion", "old", "--out", "sure")
    assert "<h1>The model beats old" in Path("sure/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("target", [TENTH, Target(precision=0.4)])
def test_integer_weights_give_the_figures_of_repeated_rows(target, xy):
    model, (X, y) = evoroc.fit(*xy(), method="logistic", target=target).model, xy(1000, seed=1)
    X = X.assign(old=X["usage"] // 1 + X.index / 1000, w=1 + X.index % 3)
    roles, rows = {"champion": "old", "by": "plan"}, X.index.repeat(X["w"])
    weighted, repeated = (
        NewRows(
            model._stored,
            frame_examples(*data, Roles(**roles, weight=w), model._stored.schema),
            None,
        ).evaluate()[0]
        for data, w in (((X, y), "w"), ((X.loc[rows].reset_index(drop=True), y[rows]), None))
    )

    def figures(result):
        champion = [result["champion"]["estimate"], result["champion"]["newly_flagged"]["share"]]
        listed = [
            own[rate] for own in result["budgets"] for rate in ("ca", "precision", "champion_ca")
        ]
        groups = [own[rate] for own in result["by"] for rate in ("flagged", "ca", "cr")]
        return [result["gini"], result["ks"], *champion, *listed, *groups]

    assert figures(weighted) == pytest.approx(figures(repeated))
    assert weighted["opening"] == repeated["opening"]
