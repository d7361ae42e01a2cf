import json
import multiprocessing
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from deap import base, tools
from threadpoolctl import threadpool_info, threadpool_limits

import evoroc
from evoroc import InputError, InputWarning, Target
from evoroc.models.training_set import TrainingSet
from evoroc.models.weight_space import WeightSpace
from evoroc.roc.sample import Sample
from evoroc.roc.splits import random_holdout
from evoroc.search.guard import share_to_keep
from evoroc.settings import Roles
from evoroc.tables.examples import frame_examples

TARGETS = [Target(ca=0.8, cr=0.9), Target(cr=0.9), Target(ca=0.5), Target(contact=0.1)]


def weights(run):
    return run.model._stored.weights


def noise(rows=600, features=5, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, features)), rng.random(rows) < 0.2


def fit_noise():
    return weights(evoroc.fit(*noise(), guard=False, evaluations=300, threads=2))


@pytest.mark.parametrize("target", TARGETS)
def test_each_method_is_at_least_as_fit_as_what_it_starts_from(target, xy):
    def fit(**options):
        run = evoroc.fit(*xy(), target=target, holdout=0, guard=False, rounds=15, **options)
        json.dumps(run.summary, allow_nan=False)
        rates = [run.summary["train"][measure] for measure in target.measures]
        *_, last_stage = run.summary["search"]["stages"].values()
        assert rates == [last_stage[m] for m in target.measures]
        return run

    std = fit(method="std").history[-1]["best"]
    prodded = [fit(method=m).history[-1]["best"] for m in ("emphasis", "deemphasis", "constrained")]
    assert min(prodded) < std >= max(prodded)
    history = fit(refine=True, evaluations=1000).history
    assert list(dict.fromkeys(r["phase"] for r in history)) == [
        "seeding",
        "evolution",
        "refinement",
    ]
    bests = [record["best"] for record in history]
    assert bests == sorted(bests, reverse=True)
    assert bests[-1] < bests[0]


@pytest.mark.usefixtures("few_trees")
@pytest.mark.parametrize("model", ["additive", "blend"])
@pytest.mark.parametrize("method", ["std", "emphasis", "deemphasis", "constrained"])
def test_every_method_works_on_every_model(model, method, xy):
    summary = evoroc.fit(*xy(1000), model=model, method=method, rounds=3).summary
    assert summary["holdout"]["cr_at_ca"] > 0.9


def test_the_search_gains_on_new_rows_where_a_line_fits_badly(xy):
    summary = evoroc.fit(*xy(12_000), target=Target(cr=0.97), holdout=0.5).summary
    assert summary["search"]["kept"] > 0
    assert summary["gain"]["finding"] == "gain"


@pytest.mark.slow
def test_with_shuffled_labels_no_gain_is_claimed(xy):
    X, y = xy()
    for seed in range(5):
        summary = evoroc.fit(X, np.random.default_rng(seed).permutation(y), evaluations=500).summary
        assert (summary["gain"]["finding"], summary["verdict"]) == ("none shown", "missed")


@pytest.mark.parametrize(
    ("options", "in_folds"),
    [
        ({}, 1024),
        ({"population": 20}, 320),
        ({"population": 400}, 5000),
        ({"evaluations": 2000}, 2000),
        ({"init": "logistic"}, 5000),
        ({"fitness": lambda *_: lambda W: W[:, 0]}, 5000),
        ({"toolbox": {"mutate": lambda child: (child,)}}, 5000),
    ],
)
def test_the_folds_breed_less_only_where_the_seeds_lead(options, in_folds, monkeypatch):
    budgets, result = [], SimpleNamespace(population=[])
    monkeypatch.setattr(
        "evoroc.search.trial.evolution", lambda *own: budgets.append(own[3].budget) or result
    )
    evoroc.fit(*noise(), threads=1, **options)
    assert budgets == [options.get("evaluations", 5000), *[in_folds] * 4]


@pytest.mark.slow
def test_when_the_guard_keeps_nothing_the_model_is_the_baseline():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 30))
    y = X[:, :10].sum(axis=1) / 2 + rng.logistic(size=1500) > 3
    kept = []
    for seed in range(4):
        run, baseline = (
            evoroc.fit(X, y, seed=seed, method=method) for method in ("ga", "logistic")
        )
        kept.append(run.summary["search"]["kept"])
        assert (weights(run) == weights(baseline)) == (kept[-1] == 0)
    assert 0 in kept


@pytest.mark.parametrize(
    ("merits", "share"),
    [
        ([[0, 1, 2, 3]] * 4, 1),
        ([[0, 1, 1, 1]] * 4, 0.25),
        ([[5, 5, 5, 5]] * 4, 0),
        ([[0, 0, 1, 9], [0, 0, 1, -6], [0, 0, 1, 9], [0, 0, 1, -6]], 0.5),
    ],
)
def test_the_guard_prefers_steady_gains_and_the_smaller_share(merits, share):
    assert share_to_keep(np.array(merits, float)) == share


@pytest.mark.usefixtures("few_trees")
@pytest.mark.parametrize("model", ["linear", "additive", "blend"])
def test_changing_held_out_rows_changes_only_the_threshold(model, xy):
    X, y = xy(1000)
    changed, held_out = X.copy(), random_holdout(Sample(y), 0.2, seed=0)
    changed.loc[held_out, ["usage", "bill"]] *= 50
    changed.loc[held_out, "plan"] = "Prepaid"
    before, after = (
        evoroc.fit(f, y, model=model, evaluations=300).model._stored for f in (X, changed)
    )
    assert (after.weights, after.basis, after.calibration) == (
        before.weights,
        before.basis,
        before.calibration,
    )
    assert after.threshold != before.threshold


def test_the_summary_is_what_the_model_does_on_the_held_out_rows(xy):
    X, y = xy()
    run, held_out = evoroc.fit(X, y, evaluations=300), random_holdout(Sample(y), 0.2, seed=0)
    point = evoroc.operating_point(run.model.scores(X[held_out]), y[held_out], run.model.target)
    assert vars(point) == {"threshold": run.model.threshold} | {
        k: run.summary["holdout"][k] for k in ("ca", "cr", "flagged", "met")
    }


def test_threads_and_a_watching_callback_change_nothing(xy):
    runs = [
        evoroc.fit(*xy(), restarts=2, evaluations=500, **o)
        for o in ({"threads": 1}, {"threads": 3}, {"callback": lambda _: None, "threads": 2})
    ]
    assert runs[0].summary == runs[1].summary == runs[2].summary
    assert weights(runs[0]) == weights(runs[1]) == weights(runs[2])


@pytest.fixture
def two_blas_threads():
    """Or a limit of 1 that was left behind would not show."""
    with threadpool_limits(2, user_api="blas"):
        yield


@pytest.mark.usefixtures("two_blas_threads")
def test_fits_can_share_a_process_or_follow_a_fork_and_leave_blas_as_it_was():
    expected, limits = fit_noise(), [library["num_threads"] for library in threadpool_info()]
    with ThreadPoolExecutor(3) as pool:
        assert [f.result() for f in [pool.submit(fit_noise) for _ in range(3)]] == [expected] * 3
    assert [library["num_threads"] for library in threadpool_info()] == limits
    if "fork" in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(fit_noise).get(timeout=120) == expected


def test_restarts_differ_and_the_fittest_is_kept():
    run = evoroc.fit(*noise(), restarts=3, init="random", guard=False, evaluations=300)
    ends = {record["restart"]: record["best"] for record in run.history}
    paths = {tuple(r["median"] for r in run.history if r["restart"] == restart) for restart in ends}
    assert len(paths) == 3
    assert run.summary["search"]["stages"]["ga"]["fitness"] == min(ends.values())


def test_a_callback_or_a_time_limit_ends_an_endless_fit(xy):
    stopped = evoroc.fit(
        *xy(), evaluations=10**9, callback=lambda record: record["evaluations"] > 100
    )
    assert stopped.history[-1]["evaluations"] == 128
    limited = evoroc.fit(*xy(), evaluations=10**9, time_limit=0.5).summary["search"]
    assert limited["notes"] == ["The time limit ended the search early."]
    assert limited["kept"] is not None


def test_an_error_in_one_search_stops_the_others(xy, monkeypatch):
    monkeypatch.setattr(WeightSpace, "search", lambda *_: time.sleep(0.2) or 1 / 0)
    before = set(threading.enumerate())
    with pytest.raises(ZeroDivisionError):
        evoroc.fit(*xy(), evaluations=10**9, threads=2)
    for thread in set(threading.enumerate()) - before:
        thread.join(60)
        assert not thread.is_alive()


def test_a_users_fitness_and_operators_end_in_an_ordinary_saved_model(xy, tmp_path):
    def towards_tenure(matrix, y, target):
        return lambda W: -W[:, 0] / np.linalg.norm(W, axis=1)

    toolbox = base.Toolbox()
    toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=0.2, indpb=0.3)
    X, y = xy()
    evoroc.fit(X, y, fitness=towards_tenure, toolbox=toolbox, evaluations=1500).save(
        tmp_path / "run"
    )
    assert np.corrcoef(evoroc.load(tmp_path / "run").scores(X), X["tenure"])[0, 1] > 0.95


def test_a_multiplier_that_does_not_settle_is_reported(xy):
    notes = evoroc.fit(*xy(), method="constrained", rounds=1).summary["search"]["notes"]
    assert "did not settle" in notes[0]


@pytest.mark.usefixtures("few_trees")
@pytest.mark.parametrize("model", ["linear", "blend"])
def test_a_start_keeps_the_runs_basis_holdout_and_target_and_refuses_other_data(
    model, xy, tmp_path
):
    first = evoroc.fit(
        *xy(), model=model, target=Target(cr=0.95), seed=5, guard=False, evaluations=500
    )
    first.save(tmp_path / "first")
    second = evoroc.fit(*xy(), start=tmp_path / "first", method="constrained", rounds=5)
    assert second.model._stored.basis == first.model._stored.basis
    assert second.summary["baseline"] == first.summary["baseline"]
    assert second.history[0]["best"] == pytest.approx(first.history[-1]["best"])
    with pytest.raises(InputError, match="not the data"):
        evoroc.fit(*xy(seed=1), start=tmp_path / "first")


SAME = {"ordered": True, "drop": ["bill"], "holdout": 0.3, "method": "logistic"}


@pytest.fixture(scope="module")
def first(xy):
    return evoroc.fit(*xy(), **SAME)


@pytest.mark.parametrize("flags", [SAME, {"method": "logistic"}])
def test_a_start_takes_its_own_flags_again(flags, first, xy):
    again = evoroc.fit(*xy(), start=first, **flags)
    assert again.summary["settings"] == first.summary["settings"]
    assert again.model._stored.calibration == first.model._stored.calibration


@pytest.mark.parametrize(
    "change",
    [
        {"holdout": 0.5},
        {"time": "tenure"},
        {"group": "calls"},
        {"drop": ["usage"]},
        {"categorical": ["calls"]},
        {"model": "additive"},
    ],
)
def test_a_start_refuses_to_change_its_flags(change, first, xy):
    with pytest.raises(InputError, match=f"{next(iter(change))}= cannot change"):
        evoroc.fit(*xy(), start=first, **SAME | change)


def test_a_search_that_leaves_its_start_where_it_was_keeps_nothing_and_its_calibration(xy):
    first = evoroc.fit(*xy(), method="constrained", rounds=5)
    second = evoroc.fit(*xy(), start=first, evaluations=1)
    assert second.summary["search"]["kept"] == 0
    assert second.model._stored.calibration == first.model._stored.calibration


def test_the_advice_is_not_to_go_ahead_on_chance_or_at_a_loss_nor_to_ask_for_the_impossible(xy):
    def advice(data, **options):
        return evoroc.fit(*data, method="logistic", **options).summary["advice"]

    sure = {"target": Target(cr=0.9), "confidence": 0.95}
    assert advice(xy(), **sure).startswith("Go ahead")
    assert advice(noise(2000), **sure).startswith("Do not use")
    assert "lose money" in advice(xy(), **sure, value=5, save_rate=0.1, contact_cost=20)
    assert "confidence=0.95" in advice(xy(), target=Target(cr=0.9))
    assert "confidence" not in advice(xy(), target=Target(cr=0.995))


def test_money_is_counted_at_the_stored_threshold(xy):
    prices = {"value": 100, "save_rate": 0.5, "contact_cost": 4}
    summary = evoroc.fit(*xy(), method="logistic", confidence=0.95, **prices).summary
    block = summary["holdout"]
    saved = 50 * block["ca"] * block["positives"] / block["rows"]
    assert summary["money"]["model"] == pytest.approx(1000 * (saved - 4 * block["flagged"]))


def test_groups_that_straddle_the_cut_in_time_are_named(xy):
    X, y = xy()
    with pytest.warns(InputWarning, match="later than the first held-out row"):
        evoroc.fit(
            X.assign(who=np.arange(2000) % 500), y, group="who", ordered=True, method="logistic"
        )


def test_time_and_order_hold_out_the_latest_rows_and_time_is_no_feature(xy):
    X, y = xy()
    dated = X.assign(day=pd.date_range("2020-01-01", periods=len(X))[::-1])
    by_time = evoroc.fit(dated, y, time="day", method="logistic").summary
    by_order = evoroc.fit(X, y, ordered=True, method="logistic").summary
    assert (by_time["holdout"]["positives"], by_order["holdout"]["positives"]) == (
        y[:400].sum(),
        y[-400:].sum(),
    )
    assert by_time["columns"]["day"] == "ignored (time)"


def test_groups_stay_together_in_the_holdout_and_in_the_inner_folds():
    X, y = noise(300, 60)
    frame = pd.DataFrame(X.repeat(6, axis=0)).assign(person=np.arange(300).repeat(6))
    with pytest.warns(InputWarning, match="83% of the rows are copies"):
        unnamed = evoroc.fit(frame, y.repeat(6), drop=["person"], method="logistic").summary
    honest = evoroc.fit(frame, y.repeat(6), group="person", method="logistic").summary
    assert max(run["holdout"]["cr_at_ca"] for run in (unnamed, honest)) < 0.8
    examples = frame_examples(frame, y.repeat(6), Roles(group="person"))
    training = TrainingSet.of(
        examples,
        Sample(examples.positive, examples.groups),
        np.ones(1800, bool),
        seed=0,
        threads=1,
    )
    assert len(set(zip(training.sample.groups, training.inner_folds().fold_of, strict=True))) == 300


def test_a_base_rate_restores_contact_shares_and_probabilities(xy):
    (X, y), (X_new, y_new) = xy(30_000), xy(20_000, seed=1)
    kept = y | (np.arange(len(y)) % 8 == 0)
    model = evoroc.fit(
        X[kept], y[kept], target=Target(contact=0.1), base_rate=y.mean(), evaluations=300
    ).model
    assert model.flags(X_new).mean() == pytest.approx(0.1, abs=0.02)
    assert model.probabilities(X_new).mean() == pytest.approx(y_new.mean(), rel=0.1)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{}, {"method": "logistic"}, {"guard": False}, {"model": "blend"}]
)
def test_the_top_tenths_probabilities_add_up_to_its_positives(options, xy):
    model, (X, y) = evoroc.fit(*xy(10_000), evaluations=300, **options).model, xy(20_000, seed=1)
    top = np.argsort(model.scores(X))[-2000:]
    chances = model.probabilities(X)[top]
    assert (np.diff(chances) >= 0).all()
    assert chances.sum() == pytest.approx(y[top].sum(), rel=0.1)


def test_a_file_sorted_by_label_is_as_good_and_its_trend_is_named(xy):
    (X, y), (X_new, y_new) = xy(4000), xy(4000, seed=1)
    order = np.argsort(y, kind="stable")
    with pytest.warns(InputWarning, match="from 0% in the first tenth"):
        run = evoroc.fit(X.iloc[order], y[order], method="logistic")
    models = run.model, evoroc.fit(X, y, method="logistic").model
    ca = [evoroc.operating_point(m.scores(X_new), y_new, Target(cr=0.9)).ca for m in models]
    assert ca[0] == pytest.approx(ca[1], abs=0.03)


@pytest.mark.parametrize(
    "leak",
    [lambda y: y * 1.5, lambda y: np.where(y, "closed", "open"), lambda y: np.where(y, 3, np.nan)],
)
def test_a_column_that_gives_the_label_away_is_named(leak, xy):
    X, y = xy()
    with pytest.warns(InputWarning, match="'status' alone gives the label away"):
        evoroc.fit(X.assign(status=leak(y)), y, evaluations=100, init="logistic")


def test_a_clean_table_gets_no_warning_but_a_thin_threshold_does(xy):
    assert evoroc.fit(*xy(), method="logistic").summary["warnings"] == []
    with pytest.warns(InputWarning, match="Only 3 held-out negatives"):
        evoroc.fit(*xy(), target=Target(cr=0.99), method="logistic")


def test_a_top_block_larger_than_the_contact_share_names_the_nearest_share():
    X, y = (
        np.tile([[1], [0], [0], [0]], (250, 1)),
        np.tile([1, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0], 84)[:1000],
    )
    with pytest.warns(InputWarning, match="Nobody is flagged.* can be reached is 25%"):
        assert not evoroc.fit(X, y, target=Target(contact=0.1), holdout=0).model.flags(X).any()


@pytest.mark.parametrize(
    ("positives", "options", "message"),
    [
        (3, {}, "too few positives: 3, where at least 5"),
        (50, {"ordered": True}, "sorted by its label"),
        (50, {"confidence": 0.95, "holdout": 0}, "takes 29 negatives"),
        (50, {"confidence": 0.95, "target": Target(ca=0.9)}, "takes 29 positives"),
        (50, {"method": "svm"}, "ga, logistic"),
        (50, {"init": "emphasis,random"}, "alone"),
        (50, {"value": 10}, "save_rate="),
        (50, {"init": ["smooth", "luck"]}, "not 'luck'"),
        (50, {"group": np.arange(600)}, "a column's name"),
        (50, {"callback": 3}, "must be a function"),
        (50, {"start": 3}, "named by its path"),
        (50, {"fitness": evoroc.Fitness(*noise(), Target(cr=0.9))}, "must take"),
        (50, {"target": 0.9}, "evoroc.Target"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_fix(positives, options, message):
    with pytest.raises(InputError, match=message):
        evoroc.fit(noise()[0], np.arange(600) < positives, **options)


def test_a_misspelt_option_is_an_error():
    with pytest.raises(TypeError, match="evalutions"):
        evoroc.fit(*noise(), evalutions=10)
