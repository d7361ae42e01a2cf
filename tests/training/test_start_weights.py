"""A run's last population, and a search that begins at a user's weights."""

import json
import pickle

import numpy as np
import pytest

import evoroc
from evoroc import InputError
from evoroc.errors import InputWarning
from evoroc.model import stored_in

QUICK = {"evaluations": 200, "threads": 1}
ONES = np.ones(8)


@pytest.fixture(scope="module")
def first(xy):
    return evoroc.fit(*xy(), **QUICK)


def unseen(run):
    return [record["unseen_ca_at_cr"] for record in run.history if record["phase"] == "evolution"]


def test_the_population_is_that_of_the_best_restart_with_its_best_first(xy):
    made = []

    def fitness(matrix, y, target):
        made.append(evoroc.Fitness(matrix, y, target))
        return made[-1]

    run = evoroc.fit(*xy(), fitness=fitness, guard=False, restarts=3, population=20, **QUICK)
    assert type(run.population) is np.ndarray and run.population.shape == (20, 8)
    values = made[0](run.population)
    assert (np.diff(values) >= 0).all() and values[0] < values[-1]
    assert values[0] == made[0](run.model.weights)[0] == min(r["best"] for r in run.history)


@pytest.mark.parametrize("options", [{"method": "std"}, {"model": "points", "guard": False}])
def test_there_is_no_population_without_a_ga_or_for_a_card(xy, options):
    assert evoroc.fit(*xy(), **options, **QUICK).population is None


def test_a_run_that_was_pickled_without_a_population_has_none(first):
    old = pickle.loads(pickle.dumps(first))
    assert (old.population == first.population).all()
    del vars(old._findings)["population"]
    assert old.population is None


@pytest.mark.parametrize(
    "options", [{}, {"model": "additive"}, {"value": "usage"}, {"increasing": "calls", "seed": 3}]
)
def test_a_models_own_weights_begin_exactly_at_that_model(xy, options):
    X, y = xy()
    run = evoroc.fit(X, y, **options, **QUICK)
    again = evoroc.fit(X, y, start=run.model.weights, evaluations=1, **options)
    assert (again.model.weights == run.model.weights).all()
    assert stored_in(again).basis == stored_in(run).basis
    if "value" not in options:  # which the search ranks by a sigmoid, not by the calibration
        assert again.history[0]["ca_at_cr"] == pytest.approx(run.summary["train"]["ca_at_cr"])


def test_every_vector_is_in_the_first_population_and_the_fittest_leads(xy, first):
    given = first.population[::-8]
    run = evoroc.fit(*xy(), start=given.tolist(), evaluations=len(given), guard=False)
    assert sorted(run.population.tolist()) == sorted(given.tolist())
    assert run.history[0]["best"] == run.history[-1]["best"] < run.history[-1]["worst"]


def test_the_search_improves_on_a_start_and_leaves_the_array_alone(xy, tmp_path):
    run = evoroc.fit(*xy(), start=(start := np.ones(8, int)), guard=False, **QUICK)
    assert run.history[-1]["best"] < run.history[0]["best"] and (start == 1).all()
    run.save(tmp_path / "run")
    summary = json.loads((tmp_path / "run/summary.json").read_text())
    assert list(summary["search"]["stages"]) == ["start", "ga"]


def test_a_gradient_method_begins_at_the_start(xy, first):
    run = evoroc.fit(*xy(), start=first.model.weights, method="emphasis", rounds=1)
    assert run.history[0]["ca_at_cr"] == pytest.approx(first.summary["train"]["ca_at_cr"])


def test_the_inner_folds_never_see_the_start(xy, first):
    run = evoroc.fit(*xy(), start=first.population, **QUICK)
    assert unseen(run) == unseen(first) and None not in unseen(run)
    assert run.history[0]["unseen_ca_at_cr"] is None


def test_the_guard_falls_back_on_a_start_only_if_it_beats_the_logistic_fit(xy, first, monkeypatch):
    monkeypatch.setattr("evoroc.models.weight_space.share_to_keep", lambda _: 0.0)
    good, poor = (
        evoroc.fit(*xy(), start=own, **QUICK) for own in (first.population, -first.population)
    )
    assert (good.model.weights == first.population[0]).all() and good.summary["search"]["resumed"]
    assert (poor.model.weights == evoroc.fit(*xy(), method="logistic").model.weights).all()
    assert not poor.summary["search"]["resumed"]
    assert "worse than the logistic fit" in poor.summary["search"]["notes"][-1]


def test_it_warns_that_the_start_may_have_seen_the_holdout(xy):
    with pytest.warns(InputWarning, match="held-out figures are too good"):
        evoroc.fit(*xy(), start=ONES, evaluations=1, guard=False)
    run = evoroc.fit(*xy(), start=ONES, evaluations=1, guard=False, holdout=0)
    assert not any("start=" in warning for warning in run.summary["warnings"])


@pytest.mark.parametrize(
    ("start", "options", "message"),
    [
        (np.ones(9), {}, "9 weights a vector, but this model has 8 features: 'tenure', 'bill'"),
        ([ONES, ONES * np.nan], {}, "NaN or infinite weights in vector 1"),
        (ONES * np.inf, {}, "NaN or infinite weights. "),
        (ONES * 0, {}, "only zeros"),
        (ONES * 1e40, {}, "enormous or tiny"),
        (ONES * 1e-40, {}, "enormous or tiny"),
        ([], {}, r"not \(0,\)"),
        (np.ones((2, 2, 8)), {}, r"not \(2, 2, 8\)"),
        ([[1, 2], [3]], {}, "of one length"),
        (["1"] * 8, {}, "real numbers"),
        (ONES * 1j, {}, "real numbers"),
        ({"tenure": 1}, {}, "this dict"),
        (True, {}, "this bool"),
        (ONES, {"model": "points"}, "model='points' cannot begin at weights"),
        (ONES, {"model": "auto"}, "may choose another"),
        (ONES, {"method": "logistic"}, "would ignore the weights"),
        ([ONES, ONES], {"method": "std"}, "moves one vector"),
        ([ONES, ONES], {"evaluations": 1}, "raise evaluations="),
        (ONES, {"confidence": 0.9}, "confidence= needs held-out rows that nothing has seen"),
        (ONES, {"decreasing": "calls"}, "decreasing= in its weights for 'calls'"),
    ],
)
def test_a_start_that_cannot_be_honoured_is_refused(xy, start, options, message):
    with pytest.raises(InputError, match=message):
        evoroc.fit(*xy(), start=start, **options)
