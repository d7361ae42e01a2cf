import gc
import json
from functools import cache
from pkgutil import resolve_name
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits
from typer.main import get_command

from evoroc.cli import main

SEEDED = settings(derandomize=True, deadline=None, database=None)
settings.register_profile("thorough", SEEDED, max_examples=100)
settings.register_profile("quick", SEEDED, max_examples=10)  # for `make test`
settings.load_profile("thorough")

UNDRAWN = {
    "evoroc.report.run_figures._drawn": lambda _: (b"", []),
    "evoroc.report.comparison_folder.draw_comparison": lambda *_: {},
}
# Work that takes most of a small run's time, and that few tests are about.
SHORTCUTS = UNDRAWN | {
    "evoroc.evaluation.bootstrap.RESAMPLES": 100,
    "joblib.cpu_count": lambda: 1,  # the default for threads=; the other core has its own tests
    "typer.main.get_command": cache(get_command),
}


def pytest_configure():
    """Imports make many objects and no garbage."""
    gc.set_threshold(100_000)


def pytest_collection_finish():
    """Or every full collection walks all that the tests have imported."""
    gc.freeze()


def make_customers(rows=2000, seed=0):
    """Synthetic churn with two separate reasons to leave, so that a straight line fits badly."""
    rng = np.random.default_rng(seed)
    tenure, bill = rng.integers(1, 72, rows), rng.gamma(6, 10, rows).round(2)
    calls, usage = rng.poisson(1.5, rows), rng.normal(200, 50, rows).round(1)
    plan = rng.choice(["Month-to-month", "One year", "Two year"], rows, p=[0.5, 0.3, 0.2])
    odds = -3.2 + 3.5 * (calls >= 4) * (usage < 200) + 4 * (usage > 265)
    odds += 1.0 * (plan == "Month-to-month") - tenure / 40
    churn = np.where(rng.random(rows) < 1 / (1 + np.exp(-odds)), "Yes", "No")
    bill[rng.random(rows) < 0.05] = np.nan
    ids = [f"C{seed}-{row:05}" for row in range(rows)]
    columns = {"tenure": tenure, "bill": bill, "calls": calls, "usage": usage, "plan": plan}
    return pd.DataFrame({"customer": ids, **columns, "churn": churn})


@pytest.fixture(scope="session")
def customers():
    return make_customers


@pytest.fixture(scope="session")
def xy():
    def make(rows=2000, seed=0):
        frame = make_customers(rows, seed)
        return frame.drop(columns=["customer", "churn"]), (frame["churn"] == "Yes").to_numpy()

    return make


@pytest.fixture
def tmp_path(tmp_path_factory):
    """Not named after the test, or a message that gives a path would hold the test's own words."""
    return tmp_path_factory.mktemp("tmp")


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert (stopped.value.code or 0) == status, err
        return SimpleNamespace(out=out, err=err, json=json.loads(out) if out[:1] == "{" else None)

    return run


@pytest.fixture(scope="session", autouse=True)
def shortcuts():
    """Takes them for every test and fixture, and gives what they replaced."""
    shipped = {name: resolve_name(name) for name in SHORTCUTS}
    with pytest.MonkeyPatch.context() as patch, threadpool_limits(1):
        for name, shortcut in SHORTCUTS.items():
            patch.setattr(name, shortcut)
        yield shipped


@pytest.fixture
def drawn(shortcuts, monkeypatch):
    """For a test that looks at a run's or a comparison's figures."""
    for name in UNDRAWN:
        monkeypatch.setattr(name, shortcuts[name])


@pytest.fixture
def as_shipped(shortcuts, monkeypatch):
    """With none of the shortcuts."""
    for name, shipped in shortcuts.items():
        monkeypatch.setattr(name, shipped)


@pytest.fixture(autouse=True)
def slow_tests_take_no_shortcuts(request):
    if request.node.get_closest_marker("slow"):
        request.getfixturevalue("as_shipped")


@pytest.fixture
def few_trees(monkeypatch):
    """For a test of blends in which it does not matter how well the trees fit."""
    monkeypatch.setattr("evoroc.models.blend.trees.MOST_TREES", 8)


@pytest.fixture(scope="session")
def saved_run(tmp_path_factory):
    """A run folder, with the file that it was trained on. Tests must leave both as they are."""
    folder = tmp_path_factory.mktemp("saved")
    make_customers().to_csv(folder / "train.csv", index=False)
    with pytest.raises(SystemExit):
        main(["evolve", "--data", f"{folder}/train.csv", "--out", f"{folder}/run"])
    summary = json.loads((folder / "run/summary.json").read_text())
    return SimpleNamespace(path=folder / "run", data=folder / "train.csv", summary=summary)
