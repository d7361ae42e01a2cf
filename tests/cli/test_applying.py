import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evoroc
from evoroc.roc.sample import Sample
from evoroc.roc.splits import random_holdout
from evoroc.tables.sources import text


@pytest.fixture
def score(cli, saved_run):
    def run(frame, *flags, model=saved_run.path):
        frame.to_csv("new.csv", index=False)
        done = cli("score", model, "--data", "new.csv", "--out", "out.csv", *flags)
        options = {
            "dtype": {"customer": str},
            "keep_default_na": False,
        }
        return pd.read_csv("out.csv", **options), done

    return run


def test_score_writes_each_row_in_order_whatever_the_columns_order(score, saved_run, customers):
    new = customers(500, seed=1)
    new = pd.concat([new, new[:20]], ignore_index=True)
    scored, done = score(new[new.columns[::-1]].assign(extra=1, plan=new["plan"].str.upper() + " "))
    model = evoroc.load(saved_run.path)
    assert list(scored) == ["customer", "score", "probability", "flag", "rank"]
    assert scored["customer"].tolist() == new["customer"].tolist()
    assert scored["score"].tolist() == model.scores(new).tolist()
    assert scored["probability"].tolist() == model.probabilities(new).tolist()
    assert scored["flag"].tolist() == model.flags(new).astype(int).tolist()
    assert scored["rank"].tolist() == scored["score"].rank(method="first", ascending=False).tolist()
    assert done.err == ""


def test_a_file_of_many_batches_gives_the_same_rows(score, customers, monkeypatch):
    new = customers(3000, seed=1)
    whole = [score(new, *flags)[0] for flags in ((), ("--top", 100))]
    monkeypatch.setattr(text, "BLOCK", 20_000)
    for expected, flags in zip(whole, ((), ("--top", 100)), strict=True):
        pd.testing.assert_frame_equal(score(new, *flags)[0], expected)


def test_ids_come_back_as_typed_and_never_as_formulas(score, customers):
    ids = ["007", "7", "2.50", "NA", "9007199254740995", "-5", "=1+1"]
    assert score(customers(7).assign(customer=ids))[0]["customer"].tolist() == [*ids[:-1], "'=1+1"]


@pytest.mark.usefixtures("few_trees")
@pytest.mark.parametrize("model", ["linear", "additive", "blend"])
def test_a_call_list_has_the_best_rows_with_reasons_that_add_up(model, cli, score, customers):
    renamed, quick = {"usage": "=usage"}, ("--evaluations", 200, "--init", "logistic")
    customers().rename(columns=renamed).to_csv("train.csv", index=False)
    cli("evolve", "--data", "train.csv", "--model", model, *quick, "--out", "run")
    new = customers(1005, seed=1).rename(columns=renamed)
    everyone = score(new, model="run")[0].sort_values("rank")
    listed, done = score(new, "--top", "10%", model="run")
    assert listed["customer"].tolist() == everyone["customer"][:100].tolist()
    points = listed[["points_1", "points_2", "points_3"]].to_numpy()
    assert points.sum(axis=1) + listed["rest"].to_numpy() == pytest.approx(
        listed["score"].to_numpy()
    )
    assert (np.diff(points) <= 0).all()
    assert listed["reason_1"].mode()[0] == "'=usage"
    assert f"Expect about {listed['probability'].sum():.0f} positives" in done.out


def test_top_takes_exactly_that_many_of_tied_rows_in_input_order(score, customers):
    tied = pd.concat([customers(1)] * 9).drop(columns="customer")
    assert score(tied, "--top", 4)[0]["row"].tolist() == [1, 2, 3, 4]
    assert len(score(tied, "--top", 50)[0]) == 9


def test_drift_is_named_by_column(score, customers):
    new = customers(1000, seed=1)
    new.loc[:6, "plan"] = "Prepaid"
    new["usage"] += 60  # which moves the share flagged, whatever the lesser weights are
    scored, done = score(new.assign(tenure=new["tenure"] * 30, bill=np.nan))
    assert len(scored) == 1000
    assert "'plan': 7 rows with a category not seen" in done.err
    assert "'tenure' seems to be on another scale" in done.err
    assert "'bill' is missing in 100%" in done.err
    assert "is far from training's" in done.err


def test_a_row_of_units_is_scored_but_named(score, customers):
    units = pd.DataFrame([{"tenure": "-", "bill": "$"}])
    scored, done = score(pd.concat([units, customers(30)], ignore_index=True))
    assert len(scored) == 31
    assert "Data row 1: no value in any column" in done.err


def test_a_refused_score_writes_nothing_and_never_over_its_inputs(cli, saved_run, customers):
    customers(50).drop(columns="usage").to_csv("new.csv", index=False)
    command = ("score", saved_run.path, "--data", "new.csv", "--out")
    assert "'usage'" in cli(*command, "out.csv", status=2).err
    assert "overwrite" in cli(*command, "./new.csv", status=2).err
    assert "overwrite" in cli(*command, saved_run.path / "model.json", status=2).err
    for top in ("0", "0.5", "120%", "nan%", "ten"):
        assert "--top takes" in cli(*command, "out.csv", "--top", top, status=2).err
    assert [path.name for path in Path().iterdir()] == ["new.csv"]


def test_evaluate_on_the_held_out_rows_repeats_the_summary(cli, saved_run, customers):
    frame = customers()
    frame[random_holdout(Sample((frame["churn"] == "Yes").to_numpy()), 0.2, 0)].to_csv(
        "held.csv", index=False
    )
    done = cli("evaluate", saved_run.path, "--data", "held.csv", "--json")
    shared = set(saved_run.summary["holdout"]) - {"set_here"}
    assert done.json["budgets"] == saved_run.summary["budgets"]
    assert {key: done.json[key] for key in shared} == {
        key: saved_run.summary["holdout"][key] for key in shared
    }
    assert done.err == ""
    assert "optimistic" in cli("evaluate", saved_run.path, "--data", saved_run.data).err


def test_outcomes_can_arrive_later_in_a_file_of_their_own(cli, saved_run, customers):
    frame = customers(800, seed=1)
    frame.to_csv("whole.csv", index=False)
    frame.drop(columns="churn").to_csv("new.csv", index=False)
    frame[["customer", "churn"]][::-1].to_csv("late.csv", index=False)
    joined = cli("evaluate", saved_run.path, "--data", "new.csv", "--labels", "late.csv", "--json")
    assert joined.json == cli("evaluate", saved_run.path, "--data", "whole.csv", "--json").json


def test_certify_moves_only_the_threshold(cli, saved_run, customers):
    fresh = customers(3000, seed=1)
    fresh.to_csv("fresh.csv", index=False)
    assert (
        "Guaranteed with 95%"
        in cli("certify", saved_run.path, "--data", "fresh.csv", "--out", "sure").out
    )
    before, after = (
        json.loads(Path(run, "model.json").read_text()) for run in (saved_run.path, "sure")
    )
    assert {key for key in before if before[key] != after[key]} == {"threshold", "evidence"}
    model = evoroc.load("sure")
    assert (
        model.threshold
        == evoroc.operating_point(model.scores(fresh), fresh["churn"], model.target, 0.95).threshold
    )


@pytest.mark.parametrize(
    "disguise",
    [
        lambda old, new: old,
        lambda old, new: old[::-1],
        lambda old, new: old[:700],
        lambda old, new: pd.concat([old, new]),
    ],
)
def test_certify_refuses_training_rows_in_any_disguise(disguise, cli, saved_run, customers):
    disguise(customers(), customers(seed=1)).to_csv("other.csv", index=False, sep=";")
    assert (
        "never saw"
        in cli("certify", saved_run.path, "--data", "other.csv", "--out", "sure", status=2).err
    )
    assert not Path("sure").exists()


def test_certify_remembers_the_group_and_the_class_to_catch(cli, customers):
    customers().assign(home=np.arange(2000) // 2).to_csv("old.csv", index=False)
    customers(seed=1).assign(home=np.arange(2000) % 20).to_csv("new.csv", index=False)
    cli("evolve", "--data", "old.csv", "--group", "home", "--method", "logistic", "--out", "run")
    command = ("certify", "run", "--data", "new.csv", "--out", "sure")
    assert "there are 20" in cli(*command, status=2).err
    assert "trained to catch 'Yes'" in cli(*command, "--positive", "no", status=2).err


def test_certify_notices_a_hundred_rows_of_a_large_training_file(cli, customers):
    old = customers(40_000)
    old.to_csv("old.csv", index=False)
    cli("evolve", "--data", "old.csv", "--holdout", 0, "--method", "logistic", "--out", "run")
    for first in range(0, 1000, 100):
        old[first : first + 100].to_csv("few.csv", index=False)
        assert "never saw" in cli("certify", "run", "--data", "few.csv", "--out", "x", status=2).err


def test_certify_accepts_new_rows_that_equal_old_ones_by_nature(cli):
    rng = np.random.default_rng(0)
    for name in ("old.csv", "new.csv"):
        marks = rng.integers(2, size=(1500, 8))
        pd.DataFrame(marks).add_prefix("x").assign(
            y=rng.random(1500) < 0.1 + 0.3 * marks[:, 0]
        ).to_csv(name, index=False)
    cli("evolve", "--data", "old.csv", "--method", "logistic", "--out", "run")
    assert (
        cli("certify", "run", "--data", "new.csv", "--out", "sure", "--json").json["holdout"]["cr"]
        >= 0.9
    )
    cli("certify", "run", "--data", "old.csv", "--out", "unsure", status=2)


def test_plot_overlays_runs_and_names_a_damaged_history(cli, saved_run):
    cli(
        "evolve",
        "--data",
        saved_run.data,
        "--method",
        "deemphasis",
        "--cr",
        0.9,
        "--rounds",
        5,
        "--out",
        "other",
    )
    cli("plot", saved_run.path, "other")
    assert Path("trajectories.png").read_bytes().startswith(b"\x89PNG")
    Path("other/history.csv").write_text("phase,best\nx,y\n")
    assert "history.csv" in cli("plot", "other", status=2).err
