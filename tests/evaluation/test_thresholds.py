import math

import numpy as np
import pandas as pd
import pytest

import evoroc
from evoroc import Target
from evoroc.evaluation.assessment import Scored
from evoroc.evaluation.thresholds import set_threshold
from evoroc.models.card import report as card_text
from evoroc.roc.sample import Sample

CARD = {"model": "points", "evaluations": 3000}


def blocks(target, totals, rows, positives, **more):
    """So many rows at each total, of which so many are positive."""
    positive = np.concatenate([np.arange(n) < p for n, p in zip(rows, positives, strict=True)])
    return Scored({"model": np.repeat(totals, rows) * 1.0}, Sample(positive), target, **more)


def lowest_flagged(*rows):
    return math.ceil(set_threshold("model", *rows).score)


def graded(rows, seed):
    """Synthetic: eight numbers that all matter, so that a card can end a total almost anywhere."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 8))).add_prefix("x")
    return X, (X @ np.linspace(1, 0.3, 8) + rng.logistic(size=rows) > 2.5).to_numpy()


@pytest.mark.parametrize(
    ("target", "nearest", "within"),
    [
        (Target(contact=0.1), 2, 3),
        (Target(cr=0.952), 2, 3),
        (Target(ca=0.32), 3, 2),
        (Target(precision=0.6), 2, 3),
    ],
    ids=str,
)
def test_ties_get_the_nearest_cut_off_on_either_side_but_operating_point_keeps_the_target(
    target, nearest, within
):
    rows = blocks(target, [3, 2, 1, 0], [40, 65, 295, 600], [30, 30, 30, 10])
    assert lowest_flagged(None, rows) == nearest
    point = evoroc.operating_point(rows.scores["model"], rows.sample.positive, target)
    assert math.ceil(point.threshold) == within


def test_a_cut_off_that_meets_both_rates_beats_one_nearer_in_cr():
    counts = [3, 2, 1, 0], [80, 90, 230, 600], [55, 20, 15, 10]
    assert lowest_flagged(None, blocks(Target(ca=0.5, cr=0.9), *counts)) == 3
    assert lowest_flagged(None, blocks(Target(ca=0.6, cr=0.9), *counts)) == 2


def test_all_rows_outvote_the_holdout_unless_there_is_a_guarantee():
    def rows(sizes, **more):
        return blocks(Target(contact=0.1), [2, 1, 0], sizes, [9, 9, 9], **more)

    seen, held_out = rows([240, 140, 3620]), [70, 70, 860]
    found = set_threshold("model", seen, rows(held_out))
    assert (found.score, found.set_on) == (0.5, "all")
    assert lowest_flagged(None, rows(held_out)) == 2
    sure = set_threshold("model", seen, rows(held_out, confidence=0.95))
    assert (sure.score, sure.set_on) == (1.5, "held-out")


def test_the_inner_folds_correct_what_training_rows_flatter():
    def rows(positives):
        return blocks(Target(cr=0.9), [2, 1, 0], [150, 50, 800], positives)

    flattered, unseen = rows([100, 20, 80]), rows([70, 10, 120])
    assert lowest_flagged(flattered, None) == 1
    assert lowest_flagged(flattered, None, unseen) == 2


def test_a_model_with_no_ties_keeps_the_target_on_the_held_out_rows(xy):
    summary = evoroc.fit(*xy(), method="logistic", target=Target(contact=0.1)).summary
    assert (summary["threshold_set_on"], summary["holdout"]["flagged"]) == ("held-out", 0.1)


def test_totals_that_skip_a_number_give_one_cut_off():
    assert lowest_flagged(None, blocks(Target(contact=0.1), [13, 10], [100, 900], [50, 50])) == 13


@pytest.mark.slow
@pytest.mark.parametrize(
    "target",
    [Target(contact=0.02), Target(cr=0.95), Target(ca=0.7), Target(precision=0.6)],
    ids=str,
)
def test_a_cards_stored_threshold_is_near_the_target_on_new_rows(target):
    run, (X, y) = evoroc.fit(*graded(8000, 0), target=target, **CARD), graded(40_000, 1)
    flags, (held, _) = run.model.flags(X), target.held
    rates = {"flagged": flags, "cr": ~flags[~y], "ca": flags[y], "precision": y[flags]}
    assert target.kind.miss(rates[held].mean()) < 0.15
    [chosen] = (row["total"] for row in run.summary["card"]["cut_offs"] if row["chosen"])
    assert f"a total of {chosen} or more" in card_text.rule(run.summary)
    assert (flags == (run.model.scores(X) >= chosen)).all()


@pytest.mark.slow
@pytest.mark.parametrize("option", ["weight", "value", "group", "base_rate"])
def test_a_card_uses_its_budget_however_rows_count(option):
    (X, y), (new, _) = graded(12_000, 0), graded(40_000, 1)
    new["own"] = np.where(new["x0"] > 0, 30.0, 20)
    X["own"], options = np.where(X["x0"] > 0, 30.0, 20), {option: "own"}
    if option in ("weight", "base_rate"):
        kept = y | (np.arange(len(y)) % 4 == 0)
        options = {"base_rate": y.mean()} if option == "base_rate" else options
        X, y = X.assign(own=np.where(y, 1, 4) if option == "weight" else 0)[kept], y[kept]
    elif option == "group":
        X["own"] = np.arange(len(y)) // 3
    model = evoroc.fit(X, y, target=Target(contact=0.05), **CARD, **options).model
    assert model.flags(new).mean() == pytest.approx(0.05, rel=0.15)


@pytest.mark.slow
def test_with_a_guarantee_the_search_leaves_room_so_that_no_total_is_lost():
    new, _ = graded(40_000, 9)
    options = {"target": Target(contact=0.1), "confidence": 0.95, "guard": False, **CARD}
    shares = [
        evoroc.fit(*graded(10_000, seed), **options).model.flags(new).mean() for seed in range(6)
    ]
    assert max(shares) < 0.1 and np.median(shares) > 0.075


def test_a_card_with_values_has_a_probability_for_every_possible_total(xy):
    X, y = xy(600)
    run = evoroc.fit(X, y, value="tenure", guard=False, **CARD)
    points = [line["points"] for line in run.model.table()]
    totals = {int(np.dot(points, answers)) for answers in np.ndindex(*[2] * len(points))}
    assert {row["total"] for row in run.summary["card"]["cut_offs"]} == totals


def test_a_tie_at_the_top_is_counted_in_rows_and_the_other_cut_off_can_be_taken():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"late": np.arange(400) < 120, "w": rng.integers(100, 900, 400)})
    y = rng.random(400) < 0.1 + 0.5 * X["late"]
    run = evoroc.fit(X, y, weight="w", method="logistic", target=Target(contact=0.02))
    nobody, far = run.summary["warnings"][-2:]
    assert "the 120 training and held-out row(s) tied" in nobody
    threshold = float(far.split("threshold=")[1].split(")")[0])
    assert (run.model.revise(X, y, threshold=threshold).model.flags(X) == X["late"]).all()
