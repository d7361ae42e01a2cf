import json
import pickle

import numpy as np
import pandas as pd
import pytest
from deap import base

import evoroc
from evoroc import Target
from evoroc.errors import InputError
from evoroc.models.questions.guard import model_to_keep
from evoroc.point import checked_curve

QUICK = {"model": "points", "evaluations": 1500}


def planted(rows, seed):
    """A cut, a set of categories and a missing value, among 20 columns of noise."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 20)), columns=[f"noise {n}" for n in range(20)])
    X["age"], X["region"] = rng.integers(18, 80, rows), rng.choice(list("ABCDEFGH"), rows)
    X["income"] = np.where(rng.random(rows) < 0.15, np.nan, rng.lognormal(10, 1, rows))
    total = 4 * (X["age"] <= 27) + 3 * X["region"].isin(["B", "E", "G"]) + 2 * X["income"].isna()
    return X, rng.logistic(size=rows) + 0.6 * total > 3.5, total.to_numpy()


def across_ties(scores, y):
    return np.mean(Target(ca=0.5, cr=0.9).kind.rates_across_ties(checked_curve(scores, y)))


@pytest.fixture(scope="module")
def card_run(tmp_path_factory, customers):
    folder = tmp_path_factory.mktemp("card")
    frame = customers().replace("Month-to-month", "=Monthly").rename(columns={"usage": "@usage"})
    frame.to_csv(folder / "train.csv", index=False)
    run = evoroc.fit(
        frame.drop(columns="churn"), frame["churn"], id="customer", questions=3, **QUICK
    )
    run.save(folder / "run")
    return run, folder, frame


def test_a_planted_card_is_found_among_noise():
    model = evoroc.fit(*planted(8000, 0)[:2], model="points", holdout=0).model
    X, y, total = planted(40_000, 1)
    assert across_ties(model.scores(X), y) > across_ties(total, y) - 0.01
    asked = {line["question"] for line in model.table()}
    assert asked >= {"age ≤ 27", "region is B, E or G", "income is missing"}


def test_a_question_that_adds_nothing_is_dropped():
    X, _, _ = planted(3000, 0)
    [line] = evoroc.fit(X, X["age"] > 70, **QUICK).model.table()
    assert (line["question"], line["points"]) == ("age > 70", 1)


def test_scores_are_the_totals_that_a_person_adds_up(xy):
    X, y = xy()
    model = evoroc.fit(X, y, **QUICK).model
    X.loc[::7, ["usage", "calls", "tenure"]], X.loc[::5, "plan"] = np.nan, "Never seen"
    totals = np.zeros(len(X))
    for line in model.table():
        cells, asked = (
            X[line["column"]],
            line["question"].removeprefix(line["column"]).split(" ", 2),
        )
        if asked[1] == "is":
            yes = cells.isin(asked[2].split(" or "))
        else:
            yes = cells > float(asked[2]) if asked[1] == ">" else cells <= float(asked[2])
        totals += line["points"] * np.where(cells.isna(), line["if_missing"] == "yes", yes)
        assert abs(line["points"]) in range(1, 6)
    assert (model.scores(X) == totals).all() and len(model.table()) <= 6


def test_a_date_is_asked_about_by_its_day():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"joined": pd.to_datetime(rng.integers(17_000, 19_500, 2000), unit="D")})
    [line] = evoroc.fit(X, X["joined"] >= "2022-01-01", **QUICK).model.table()
    assert line["question"] == "joined is on or after 2022-01-01"


@pytest.mark.parametrize("target", [None, Target(ca=0.7), Target(cr=0.97), Target(contact=0.05)])
def test_the_search_beats_its_stepwise_seed_for_every_target(xy, target):
    stages = evoroc.fit(*xy(), target=target, **QUICK).summary["search"]["stages"]
    assert stages["ga"]["fitness"] < stages["logistic"]["fitness"]


def test_the_same_seed_gives_the_same_card_on_any_number_of_threads(xy):
    one, three = (evoroc.fit(*xy(), threads=n, restarts=2, **QUICK) for n in (1, 3))
    assert one.model.table() == three.model.table() and one.history == three.history
    assert {record["restart"] for record in one.history} == {1, 2}


@pytest.mark.parametrize(
    "options",
    [
        {"method": "emphasis", "rounds": 3},
        {"method": "logistic", "refine": True},
        {"init": "smooth,constrained"},
        {"init": "random", "fitness": "count"},
        {"questions": 16, "target": Target(contact=0.1), "base_rate": 0.05, "confidence": 0.9},
    ],
)
def test_other_methods_and_options_also_end_in_a_useful_card(xy, options):
    model = evoroc.fit(*xy(), **QUICK | options).model
    assert across_ties(model.scores(xy(seed=1)[0]), xy(seed=1)[1]) > 0.8
    assert pickle.loads(pickle.dumps(model)).table() == model.table()


def test_a_callback_and_a_time_limit_end_the_search(xy):
    stopped = evoroc.fit(*xy(), model="points", callback=lambda r: r["evaluations"] > 300)
    assert stopped.summary["search"]["evaluations"] < 600
    late = evoroc.fit(*xy(), model="points", evaluations=10**9, time_limit=0.3)
    assert "time limit" in late.summary["search"]["notes"][0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"questions": 4}, "length of a card"),
        ({"model": "points", "questions": 17}, "at most 16"),
        ({"model": "points", "toolbox": base.Toolbox()}, "vectors of weights"),
        ({"model": "points", "fitness": lambda *_: len}, "vectors of weights"),
    ],
)
def test_a_pair_that_makes_no_sense_is_refused(xy, options, message):
    with pytest.raises(InputError, match=message):
        evoroc.fit(*xy(), **options)


def test_the_guard_prefers_a_shorter_card_at_a_tie_and_the_stepwise_one_only_if_surely_better():
    noise = np.random.default_rng(0).normal(0, 1e-4, (4, 2, 3))
    rates = noise + np.array([[0.7, 0.7, 0.6], [0.68, 0.68, 0.6]])
    assert model_to_keep(rates, rates) == (0, 1)
    assert model_to_keep(rates, noise + np.array([0.8, 0.78, 0.7])) == (0, 0)
    assert model_to_keep(rates[:, ::-1], rates[:, ::-1]) == (1, 1)
    rates[:, 1, 1] = 0.7 + np.array([0.05, -0.03, 0.04, -0.02])
    assert model_to_keep(rates, rates) == (0, 1)
    rates[:, 0, 1] += [0.02, -0.02, 0.02, -0.02]  # level on average, but that may be luck
    assert model_to_keep(rates, rates) == (0, 0)


def test_the_cut_off_table_is_what_each_total_delivers(xy):
    X, y = xy()
    run = evoroc.fit(X, y, holdout=0, **QUICK)
    scores, table = run.model.scores(X), run.summary["card"]["cut_offs"]
    assert [row["total"] for row in table] == sorted(set(scores), reverse=True)
    for row in table:
        flags = scores >= row["total"]
        expected = flags.mean(), flags[y].mean(), 1 - flags[~y].mean(), y[flags].mean()
        assert (row["flagged"], row["ca"], row["cr"], row["precision"]) == pytest.approx(expected)
        assert row["chosen"] == (flags == run.model.flags(X)).all()


def test_it_says_so_when_no_cut_off_lies_near_the_target():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"rare": rng.random(3000) < 0.04, "common": rng.random(3000) < 0.5})
    y = rng.logistic(size=3000) + 3 * X["rare"] + X["common"] > 2
    far, near = (evoroc.fit(X, y, target=Target(contact=c), **QUICK) for c in (0.2, 0.55))
    assert any("No cut-off" in warning for warning in far.summary["warnings"])
    assert not any("No cut-off" in warning for warning in near.summary["warnings"])


def test_the_run_folder_shows_the_card(card_run):
    run, folder, _ = card_run
    written = pd.read_csv(folder / "run/points.csv")
    assert [q.lstrip("'") for q in written["question"]] == [
        q["question"] for q in run.model.table()
    ]
    assert any(question.startswith("'@usage") for question in written["question"])
    assert "flag a total of" in (folder / "run/report.html").read_text(encoding="utf-8")
    assert (folder / "run/questions.png").exists()


def test_reasons_are_the_questions_that_scored(card_run, cli):
    run, folder, _ = card_run
    cli("score", folder / "run", "--data", folder / "train.csv", "--top", "100%", "--out", "c.csv")
    calls, points = pd.read_csv("c.csv"), {q["question"]: q["points"] for q in run.model.table()}
    assert (calls.filter(like="points_").sum(axis=1) + calls["rest"] == calls["score"]).all()
    given = calls.dropna(subset="reason_1")
    scored = given["reason_1"].str.lstrip("'").str.split("; ")
    assert [sum(map(points.get, own)) for own in scored] == given["points_1"].tolist()
    assert calls["score"].dtype == np.int64 and calls["reason_3"].isna().any()


def test_new_rows_need_only_the_cards_columns_yet_training_rows_are_recognised(card_run, cli):
    run, folder, frame = card_run
    refused = cli("certify", folder / "run", "--data", folder / "train.csv", "--out", "c", status=2)
    assert "trained on" in refused.err
    asked = {line["column"] for line in run.model.table()}
    frame[[*asked, "churn"]].to_csv("few.csv", index=False)
    assert "lacks columns" in cli("evaluate", folder / "run", "--data", "few.csv").err


def test_a_search_goes_on_from_a_saved_card(card_run):
    run, folder, frame = card_run
    again = evoroc.fit(
        frame.drop(columns="churn"), frame["churn"], start=folder / "run", evaluations=1
    )
    assert again.model.table() == run.model.table()
    assert len(again.model._stored.evidence.unasked) == len(run.model._stored.evidence.unasked) > 0


@pytest.mark.parametrize("points", [0, 1.5, 6])
def test_a_file_with_impossible_points_is_refused(card_run, tmp_path, points):
    stored = json.loads((card_run[1] / "run/model.json").read_text())
    stored["weights"][0] = points
    (tmp_path / "model.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match="points are whole"):
        evoroc.load(tmp_path)


def test_compare_sets_the_search_beside_the_stepwise_card(card_run, cli):
    options = "--model", "points", "--folds", 2, "--evaluations", 300, "--rounds", 2, "--threads", 1
    shown = cli("compare", "--data", card_run[1] / "train.csv", *options, "--out", "c").out
    assert "against stepwise" in shown and "failed" not in shown
