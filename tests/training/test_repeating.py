from pathlib import Path

import pytest

import evoroc
from evoroc import Target

SAVED = Path(__file__).parents[1] / "saved/format-1"
FLAGS = (
    *("--contact", "15%", "--model", "additive", "--method", "logistic", "--seed", 3),
    *("--drop", "bill", "--categorical", "calls", "--by", "plan", "--special", "tenure=1,2"),
    *("--value", 500, "--save-rate", "30%", "--contact-cost", 10, "--holdout", "30%"),
)


def test_like_trains_what_the_same_flags_would_and_typed_ones_win(cli, customers):
    customers(600).to_csv("old.csv", index=False)
    customers(600, seed=1).to_csv("new.csv", index=False)
    cli("evolve", "--data", "old.csv", *FLAGS, "--out", "old")
    new = ("evolve", "--data", "new.csv", "--json", "--out")
    typed = cli(*new, "typed", *FLAGS).json
    like = cli(*new, "like", "--like", "old")
    assert like.json["settings"] == typed["settings"]
    assert all(own in like.err for own in ("--contact 0.15", "--drop bill", "--special tenure=1,2"))
    assert Path("like/model.json").read_text() == Path("typed/model.json").read_text()
    changed = cli(*new, "changed", "--like", "like", "--cr", "80%", "--seed", 0).json
    target = {"ca": None, "cr": 0.8, "contact": None}
    assert changed["settings"] == typed["settings"] | {"seed": 0, "target": target}
    assert changed["by_column"] == "plan"


def test_a_column_that_is_gone_is_left_out_with_a_warning(xy):
    X, y = xy()
    first = evoroc.fit(X.assign(old=X["usage"]), y, method="logistic", champion="old")
    with pytest.warns(evoroc.InputWarning, match="champion='old', but this table has no such"):
        assert evoroc.fit(X, y, like=first).summary["settings"]["method"] == "logistic"


def test_another_kind_of_model_sheds_the_cards_options(xy):
    card = evoroc.fit(*xy(), model="points", questions=2, method="logistic")
    assert len(evoroc.fit(*xy(seed=1), like=card).model.table()) <= 2
    assert evoroc.fit(*xy(), like=card, model="linear").summary["chosen"] == "linear"


def test_code_that_no_file_holds_must_be_given_again(xy):
    first = evoroc.fit(*xy(), fitness=evoroc.Fitness, evaluations=64, init="logistic", guard=False)
    with pytest.raises(evoroc.InputError, match="its own fitness="):
        evoroc.fit(*xy(), like=first)


def test_a_run_of_format_1_can_be_repeated(cli):
    like = ("--like", SAVED / "additive", "--method", "logistic", "--json")
    summary = cli("evolve", "--data", SAVED / "synthetic.csv", *like).json
    assert summary["chosen"] == "additive"
    assert Target(**summary["settings"]["target"]) == evoroc.load(SAVED / "additive").target


def test_like_needs_data_and_a_whole_folder(cli, saved_run):
    assert "--data" in cli("evolve", "--like", saved_run.path, status=2).err
    Path("model.json").write_bytes((saved_run.path / "model.json").read_bytes())
    refused = cli("evolve", "--data", saved_run.data, "--like", "model.json", status=2)
    assert "whole run folder" in refused.err


def test_a_run_that_went_on_from_another_repeats_its_dropped_columns(xy):
    X, y = xy()
    first = evoroc.fit(X.assign(leak=y * 1.0), y, drop="leak", method="logistic")
    second = evoroc.fit(X.assign(leak=y * 1.0), y, start=first, method="logistic")
    third = evoroc.fit(X.assign(leak=y * 1.0), y, like=second)
    assert (third.model.scores(X) == first.model.scores(X)).all()


def test_going_on_from_a_run_keeps_its_guarantee_and_prices(xy):
    prices = {"value": 500, "save_rate": 0.3, "contact_cost": 10}
    first = evoroc.fit(*xy(), method="logistic", confidence=0.9, **prices)
    again = evoroc.fit(*xy(), start=first, evaluations=1, guard=False, contact_cost=20).summary
    assert again["guarantee"]["confidence"] == 0.9
    assert {name: again["settings"][name] for name in prices} == prices | {"contact_cost": 20}


@pytest.mark.usefixtures("few_trees")
def test_a_run_that_auto_chose_goes_on_under_that_name(cli, customers, saved_run):
    customers(600).to_csv("rows.csv", index=False)
    options = "--model", "auto", "--formulas", 0, "--questions", 2, "--evaluations", 50
    command = ("evolve", "--data", "rows.csv", *options, "--json")
    chosen = cli(*command, "--out", "first").json["chosen"]
    assert cli(*command, "--start", "first", "--out", "second").json["chosen"] == chosen
    assert cli(*command, "--start", "second", "--out", "third").json["chosen"] == chosen
    other = ("evolve", "--data", saved_run.data, "--start", saved_run.path, "--model", "auto")
    assert "cannot change" in cli(*other, status=2).err
