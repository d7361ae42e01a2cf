"""`evolve` and `compare` with the outcomes in a file of their own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

QUICK = ("--method", "logistic")
APART = ("--data", "rows.csv", "--labels", "labels.csv")


@pytest.fixture(autouse=True)
def rows(cli, customers):
    rows = customers(600).rename(columns={"customer": "customer_id"})
    rows.to_csv("whole.csv", index=False)
    rows.drop(columns="churn").to_csv("rows.csv", index=False)
    rows[["customer_id", "churn"]][::-1].to_csv("labels.csv", index=False)
    return rows


def model(run):
    stored = json.loads(Path(run, "model.json").read_text())
    del stored["evidence"]["source"]
    return stored


@pytest.mark.parametrize("flags", [(), ("--time", "tenure"), ("--group", "tenure")], ids=str)
def test_joined_outcomes_train_the_model_that_a_column_does(cli, flags):
    cli("evolve", "--data", "whole.csv", *QUICK, *flags, "--out", "whole")
    cli("evolve", *APART, *QUICK, *flags, "--out", "apart")
    assert model("apart") == model("whole")


def test_the_run_scores_evaluates_and_goes_on(cli):
    cli("evolve", *APART, *QUICK, "--out", "run")
    assert "Scored 600" in cli("score", "run", "--data", "rows.csv", "--out", "scores.csv").out
    joined = cli("evaluate", "run", *APART).out
    assert joined == cli("evaluate", "run", "--data", "whole.csv").out.replace("whole", "rows")
    cli("evolve", *APART, *QUICK, "--start", "run", "--out", "more")
    assert model("more")["evidence"]["rows"] == model("run")["evidence"]["rows"]
    assert "--labels" in cli("evolve", "--data", "rows.csv", "--start", "run", status=2).err


@pytest.mark.parametrize(("name", "said"), [("churn", "left out that of"), ("left", "looks like")])
def test_the_datas_own_outcome_is_no_feature(cli, rows, name, said):
    rows[["customer_id", "churn"]].rename(columns={"churn": name}).to_csv("labels.csv", index=False)
    cli("evolve", *APART, *QUICK, "--out", "clean")
    done = cli("evolve", "--data", "whole.csv", "--labels", "labels.csv", *QUICK, "--out", "run")
    assert said in done.err
    for run in ("clean", "run"):
        cli("score", run, "--data", "rows.csv", "--out", f"{run}.csv")
    assert Path("run.csv").read_text() == Path("clean.csv").read_text()


def test_like_takes_the_outcomes_from_wherever_they_are_now(cli):
    flags = ("--labels", "labels.csv", "--drop", "churn", *QUICK)
    cli("evolve", "--data", "whole.csv", *flags, "--out", "run")
    cli("evolve", *APART, "--like", "run", "--out", "apart")
    cli("evolve", "--data", "whole.csv", "--like", "run", "--out", "whole")
    assert model("run")["threshold"] == model("apart")["threshold"] == model("whole")["threshold"]
    err = cli("evolve", "--data", "rows.csv", "--like", "run", status=2).err
    assert "no column 'churn'" in err and "--labels" in err


def test_like_knows_the_runs_id_and_old_label_whatever_their_names(cli, rows):
    rows = rows.rename(columns={"customer_id": "who", "churn": "gone"})
    rows.to_csv("rows.csv", index=False)
    rows[["who"]].assign(left=(rows["gone"] == "Yes") * 1).to_csv("labels.csv", index=False)
    cli("evolve", "--data", "rows.csv", *QUICK, "--out", "run")
    cli("evolve", *APART, "--like", "run", "--out", "again")
    assert model("again")["threshold"] == model("run")["threshold"]


def test_an_id_that_is_also_the_time_joins_from_several_files(cli, rows):
    rows["customer_id"] = range(600)
    rows.drop(columns="churn").to_csv("rows.csv", index=False)
    rows[["customer_id", "churn"]][:300].to_csv("out-1.csv", index=False)
    rows[["churn", "customer_id"]][300:590].to_csv("out-2.csv", index=False)
    flags = ("--labels", "out-*.csv", "--time", "customer_id", *QUICK)
    assert "skipped 10 rows with no outcome" in cli("evolve", "--data", "rows.csv", *flags).err


def test_compare_joins_them_too(cli):
    flags = ("--folds", 2, "--evaluations", 64, "--rounds", 2, "--out")
    cli("compare", *APART, *flags, "apart")
    cli("compare", "--data", "whole.csv", *flags, "whole")
    apart, whole = (Path(run, "folds.csv").read_text() for run in ("apart", "whole"))
    assert apart == whole


@pytest.mark.parametrize("command", ["evolve", "compare"])
def test_labels_need_rows_of_ones_own_and_are_never_overwritten(cli, command):
    assert "no --data is given" in cli(command, "--labels", "labels.csv", status=2).err
    err = cli(command, "--data", "set1.csv", "--labels", "labels.csv", status=2).err
    assert "there is no file set1.csv" in err
    Path("out").mkdir()
    Path("labels.csv").rename("out/labels.csv")
    flags = ("--data", "rows.csv", "--labels", "out/*.csv", "--out", "out", "--force")
    assert "would overwrite" in cli(command, *flags, status=2).err


def test_the_label_has_no_second_role(cli):
    flags = ("--data", "whole.csv", "--labels", "labels.csv", "--group", "churn")
    assert "both the label and the group" in cli("evolve", *flags, status=2).err


@pytest.mark.slow
def test_a_young_process_which_reads_in_a_fork_joins_them_alike(cli):
    cli("evolve", *APART, *QUICK, "--out", "here")
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).resolve().parents[2])}
    command = [sys.executable, "-m", "evoroc", "evolve", *APART, *QUICK, "--out", "there"]
    subprocess.run(command, env=environment, check=True, capture_output=True, timeout=300)
    assert model("there") == model("here")
