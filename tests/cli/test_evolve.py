import errno
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import evoroc

ROOT = Path(__file__).resolve().parents[2]
QUICK = ("--method", "logistic")


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.slow
def test_the_script_runs_on_the_stand_in_and_says_that_it_is_synthetic(tmp_path):
    command = [sys.executable, ROOT / "scripts/evolve.py", "--data", "set1.csv", "--verbose"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "synthetic" in done.stdout.splitlines()[0]
    assert "synthetic" in done.stderr.splitlines()[0]
    assert "The GA added" in done.stdout
    [run] = (tmp_path / "runs").iterdir()
    assert set(contents(run)) == {
        "points.csv",
        "model.json",
        "summary.json",
        "history.csv",
        "trajectory.png",
        "roc.png",
        "report.html",
    }
    summary = json.loads((run / "summary.json").read_text())
    assert (summary["rows"], summary["positives"], summary["synthetic"]) == (50_000, 2430, True)


def test_a_real_file_named_like_a_stand_in_is_read(cli, customers):
    customers(500).to_csv("set1.csv", index=False)
    summary = cli("evolve", "--data", "set1.csv", *QUICK, "--json").json
    assert (summary["rows"], summary["synthetic"]) == (500, False)


def test_sample_writes_the_features_and_the_label(cli):
    assert "synthetic" in cli("sample", "set1", "--out", "s.csv").out
    assert pd.read_csv("s.csv").shape == (50_000, 36)


@pytest.mark.slow
def test_another_process_and_the_library_find_the_same_model(saved_run, tmp_path, customers):
    command = [
        sys.executable,
        "-m",
        "evoroc",
        "evolve",
        "--data",
        saved_run.data,
        "--out",
        tmp_path / "again",
    ]
    subprocess.run([*command, "--threads", "2"], check=True, capture_output=True, cwd=ROOT)
    assert contents(tmp_path / "again")["model.json"] == contents(saved_run.path)["model.json"]
    frame = customers()
    model = evoroc.fit(frame.drop(columns="churn"), frame["churn"]).model
    assert model.scores(frame).tolist() == evoroc.load(saved_run.path).scores(frame).tolist()


@pytest.mark.slow
def test_freshly_compiled_kernels_and_cached_ones_find_the_same_model(saved_run, tmp_path):
    command = [sys.executable, "-m", "evoroc", "evolve", "--data", saved_run.data, "--refine"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for name in ("compiled", "cached"):
        arguments = [*command, "--out", tmp_path / name]
        subprocess.run(arguments, check=True, capture_output=True, cwd=ROOT, env=environment)
    assert list((tmp_path / "cache").rglob("*.nbc"))
    compiled, cached = (contents(tmp_path / name)["model.json"] for name in ("compiled", "cached"))
    assert compiled == cached


def test_guesses_are_announced_and_rates_can_be_typed_in_several_ways(cli, saved_run):
    done = cli("evolve", "--data", saved_run.data, "--tpr", "57%", "--tnr", "0,9", *QUICK, "--json")
    assert done.json["settings"]["target"] == {"ca": 0.57, "cr": 0.9, "contact": None}
    assert (done.json["label"], done.json["positive"]) == ("churn", "Yes")
    assert "Took 'churn' for the label" in done.err
    assert "Read as category: plan" in done.err


def test_without_a_holdout_the_figures_are_called_optimistic(cli, saved_run):
    assert "optimistic" in cli("evolve", "--data", saved_run.data, "--holdout", 0, *QUICK).out


def test_a_guarantee_states_its_cost(cli, saved_run):
    plain, sure = (
        cli("evolve", "--data", saved_run.data, "--cr", 0.9, *QUICK, "--json", *more).json
        for more in ((), ("--confidence", 0.95))
    )
    assert sure["holdout"]["cr"] > plain["holdout"]["cr"]
    assert sure["guarantee"]["cost"] == plain["holdout"]["ca"] - sure["holdout"]["ca"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--data", "gone.csv"), "gone.csv"),
        (("--data", "elsewhere/set1.csv"), "set1.csv"),
        (("--data", "empty.csv"), "empty.csv"),
        (("--label", "chrun"), "chrun"),
        (("--label", "plan"), "must have two values"),
        (("--cr", "90"), "cr must be above 0 and at most 1"),
        (("--cr", "most"), "0.9 or 90%"),
        (("--cr", "0.9", "--contact", "0.1"), "contact alone"),
        (("--holdout", "1"), "holdout must be"),
        (("--evaluations", "0"), "evaluations must be"),
        (("--model", "forest"), "linear, additive, blend"),
        (("--start", "nowhere"), "nowhere"),
        (("--confidence", "0.95", "--cr", "0.999"), "takes 2995 negatives"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_an_earlier_run_alone(flags, message, cli, saved_run):
    Path("empty.csv").touch()
    before = contents(saved_run.path)
    done = cli(
        "evolve", "--data", saved_run.data, "--out", saved_run.path, "--force", *flags, status=2
    )
    assert message in done.err
    assert (done.err.count("Error"), done.out) == (1, "")
    assert contents(saved_run.path) == before


def test_only_force_replaces_a_run_and_nothing_replaces_other_files(cli, saved_run):
    command = ("evolve", "--data", saved_run.data, *QUICK, "--out")
    cli(*command, "run", "--model", "additive")
    assert "scorecard.png" in contents("run")
    Path("run/notes.txt").write_text("mine")
    assert "--force" in cli(*command, "run", status=2).err
    cli(*command, "run", "--force")
    assert contents("run")["notes.txt"] == b"mine"
    assert "scorecard.png" not in contents("run")
    Path("run/model.json").unlink()
    for place, message in [
        ("run", "other files"),
        ("run/notes.txt/x", "is a file"),
        (".", "current folder"),
        (saved_run.data.parent, "overwrite"),
    ]:
        assert message in cli(*command, place, "--force", status=2).err


def test_a_full_disk_leaves_the_earlier_run_and_no_scraps(cli, saved_run, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    command = ("evolve", "--data", saved_run.data, *QUICK, "--out", "run", "--force")
    cli(*command)
    before = contents("run")
    monkeypatch.setattr(Path, "write_bytes", full)
    assert "No space left" in cli(*command, "--seed", 1, status=2).err
    assert (contents("run"), os.listdir()) == (before, ["run"])  # noqa: PTH208


def test_ctrl_c_saves_the_best_model_so_far(cli, saved_run, monkeypatch):
    from evoroc.search.trial import Trial

    def interrupt_once(trial, _):
        if trial.spent == 320 and not trial.monitor.stop.is_set():
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Trial, "report_progress", interrupt_once)
    done = cli(
        "evolve",
        "--data",
        saved_run.data,
        "--evaluations",
        10**9,
        "--threads",
        1,
        "--out",
        "run",
        status=130,
    )
    assert "Interrupted" in done.out
    last, summary = (
        pd.read_csv("run/history.csv").iloc[-1],
        json.loads(Path("run/summary.json").read_text()),
    )
    assert (last["evaluations"], last["ca_at_cr"]) == (
        320,
        pytest.approx(summary["train"]["ca_at_cr"]),
    )
    assert evoroc.load("run").threshold == summary["threshold"]


def test_a_missing_extra_names_its_install_command(cli, saved_run, monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    assert (
        'pip install ".[blend]"'
        in cli("evolve", "--data", saved_run.data, "--model", "blend", status=2).err
    )


def test_the_sample_of_loans_covers_twelve_months_and_drifts_in_the_nineteenth(cli):
    cli("sample", "loans", "--month", 13, "--out", "loans.csv")
    loans = pd.read_csv("loans.csv").query("utilisation >= 0")
    used = loans.groupby(loans["applied"].str[:7])["utilisation"].mean()
    assert used.index.tolist() == [f"2025-{month:02}" for month in range(1, 13)]
    assert used[:"2025-06"].max() + 0.1 < used["2025-07":].min()
