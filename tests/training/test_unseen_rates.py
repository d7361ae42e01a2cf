"""The rates on the inner folds' unseen rows, along the search."""

import csv

import numpy as np
import pytest
from matplotlib.figure import Figure

import evoroc
from evoroc.drawing.overlay import overlay
from evoroc.drawing.trajectory import trajectory_figure
from evoroc.report.run_folder import read_history
from evoroc.search.trial import with_unseen_rates

FIELDS = ("unseen_ca_at_cr", "unseen_cr_at_ca")


def series(run, field="unseen_ca_at_cr"):
    return [record[field] for record in run.history]


@pytest.fixture(scope="module")
def on_noise():
    rng = np.random.default_rng(0)
    return evoroc.fit(rng.normal(size=(500, 40)), rng.random(500) < 0.3, evaluations=1500)


def test_on_noise_the_training_rate_rises_and_the_unseen_one_stays_at_chance(on_noise):
    seen, unseen = series(on_noise, "ca_at_cr"), series(on_noise)
    assert seen[-1] > seen[0] + 0.1 and max(unseen) < 0.2


def test_they_are_the_mean_of_each_folds_best_on_the_rows_that_it_left_out(xy):
    parts = []

    def fitness(matrix, y, target):
        gap, tried = evoroc.Fitness(matrix, y, target), []
        parts.append((matrix, y, tried))
        return lambda W: tried.append(np.array(W)) or gap(W)

    run = evoroc.fit(*xy(), fitness=fitness, evaluations=64, init="logistic", threads=1)
    # After the run on all rows come each fold's seen and unseen rows. Its first try is its seed.
    rates = [
        evoroc.operating_point(matrix @ tried[0][0], y, evoroc.Target(cr=0.9)).ca
        for (_, _, tried), (matrix, y, _) in zip(parts[1::2], parts[2::2], strict=True)
    ]
    assert len(rates) == 4 and series(run)[0] == pytest.approx(np.mean(rates))


def test_folds_are_matched_by_phase_and_one_that_has_ended_keeps_its_rates():
    short = {"a": np.array([[0.2, np.nan]]), "b": np.array([[1, 1]])}
    long = {"a": np.array([[0.4, np.nan], [0.6, np.nan]]), "b": np.array([[0, 0]])}
    history = with_unseen_rates([{"phase": phase} for phase in "aaabc"], [short, long])
    assert [r[FIELDS[0]] for r in history] == pytest.approx([0.3, 0.4, None, 0.5, None])
    assert [r[FIELDS[1]] for r in history] == [None, None, None, 0.5, None]


@pytest.mark.parametrize(
    "options",
    [
        {"model": "points"},
        {"value": "usage"},
        {"restarts": 2, "refine": True},
        {"method": "std", "refine": True},
    ],
)
def test_every_guarded_search_has_them(xy, options):
    run = evoroc.fit(*xy(), evaluations=300, **options)
    for field in FIELDS:
        assert series(run, field) == pytest.approx(series(run, field[7:]), abs=0.15)
        assert series(run, field) != series(run, field[7:])


def test_they_end_with_the_folds_shorter_searches_and_only_the_targets_rate_is_there(xy):
    run = evoroc.fit(*xy(), target=evoroc.Target(contact=0.1))
    known = [r["evaluations"] for r in run.history if r[FIELDS[0]] is not None]
    assert max(known) == 1024 < run.history[-1]["evaluations"]
    assert set(series(run, FIELDS[1])) == {None}


def test_without_the_guard_there_are_none_and_none_are_drawn(xy):
    run = evoroc.fit(*xy(), guard=False, evaluations=100)
    assert set(series(run)) == {None}
    rates = trajectory_figure("", {"run": (run.history, run.model.target)}).axes[2]
    assert rates.get_legend() is None


def test_they_are_saved_and_a_history_without_them_still_opens(on_noise, tmp_path):
    on_noise.save(folder := tmp_path / "run")
    assert read_history(folder) == on_noise.history
    rows = list(csv.reader((folder / "history.csv").read_text().splitlines()))
    assert tuple(rows[0][-2:]) == FIELDS
    (folder / "history.csv").write_text("\n".join(",".join(row[:-2]) for row in rows))
    assert {record[FIELDS[0]] for record in read_history(folder)} == {None}


@pytest.mark.parametrize("runs", [1, 2])
def test_they_are_drawn_beside_the_training_rates(on_noise, runs):
    drawn = {str(n): (on_noise.history, on_noise.model.target) for n in range(runs)}
    ax = Figure().subplots()
    for name in drawn:
        overlay(ax, "ca_at_cr", name, on_noise.history)
    for own in (trajectory_figure("", drawn).axes[2], ax):
        assert [list(line.get_ydata()) for line in own.lines].count(series(on_noise)) == runs
        assert "inner folds' unseen rows" in [t.get_text() for t in own.get_legend().get_texts()]
