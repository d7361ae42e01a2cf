import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from evoroc import Target
from evoroc.gradient.descent import Rows
from evoroc.gradient.logistic import fit_logistic
from evoroc.roc.curve import Curve
from evoroc.roc.impact import impact_ratios
from evoroc.roc.sample import Sample
from evoroc.search import floor_fit
from evoroc.search.floor import Floor, flags_at
from tests.properties import tries

TARGETS = [
    Target(cr=0.9),
    Target(ca=0.6),
    Target(ca=0.2, cr=0.8),
    Target(contact=0.15),
    Target(precision=0.6),
]


def people(rows=3000, seed=0, groups=2, **counted):
    """Column 0 stands in for the first protected column, and column 1 for the second."""
    rng = np.random.default_rng(seed)
    protected = np.column_stack([rng.integers(-1, groups, rows), rng.integers(0, 2, rows)])
    matrix = rng.normal(size=(rows, 5))
    matrix[:, :2] += np.column_stack([protected[:, 0] == 0, 0.7 * protected[:, 1]])
    positive = matrix @ [1, 1, 1, 0.5, 0] + rng.logistic(size=rows) > 2.5
    order = np.argsort(~positive, kind="stable")
    counted = {n: rng.uniform(1, 4, rows) if own is True else own for n, own in counted.items()}
    sample = Sample(positive[order], protected=protected[order].astype(np.int16), **counted)
    return (matrix - matrix.mean(axis=0))[order], sample


@tries(50)
@given(st.integers(0, 10**6), st.sampled_from(["flagged", "unflagged"]), st.floats(0, 1))
def test_without_a_margin_a_shortfall_is_the_floor_less_the_ratio(seed, favourable, share):
    _, sample = people(200, seed, groups=4, weight=True, base_rate=0.1)
    flags = np.random.default_rng(seed).random(200) < share
    floor = Floor(0.8, favourable, sample, TARGETS[0], margin=0)
    expected = 0.8 - impact_ratios(flags, sample, favourable)
    if favourable == "flagged" or not flags.all():
        assert floor.of_shares(floor.shares(flags)) == pytest.approx(expected, abs=1e-3)


def test_the_margin_is_the_ratios_standard_error_and_leaves_the_floor_within_reach():
    sample = Sample(np.zeros(500, bool), protected=np.repeat([[0], [1]], [100, 400], axis=0))
    rng = np.random.default_rng(0)
    ratios = (rng.binomial(100, 0.54, 20_000) / 100) / (rng.binomial(400, 0.9, 20_000) / 400)
    shortfall = Floor(0.6, "flagged", sample, TARGETS[0]).of_shares(np.array([0.54, 0.9]))
    assert shortfall == pytest.approx([ratios.std()], rel=0.03)
    assert Floor(0.99, "flagged", sample, TARGETS[0]).of_shares(np.array([0.5, 0.5])) < 0


def test_a_column_without_groups_in_these_rows_constrains_nothing():
    sample = Sample(np.arange(6) < 3, protected=np.array([[-1, 0]] * 6))
    assert (Floor(0.9, "flagged", sample, TARGETS[0]).of_scores(np.arange(6.0)) < 0).all()


@pytest.mark.parametrize("target", TARGETS, ids=str)
@pytest.mark.parametrize("steps", [1, 4])
def test_a_histogram_is_held_to_the_cut_off_that_would_be_stored(target, steps):
    matrix, sample = people()
    scores, floor = (
        np.rint(steps * matrix[:, :3].sum(axis=1)),
        Floor(0.9, "unflagged", sample, target),
    )
    curve = Curve.of(scores, sample)
    flagged = floor.shares(scores >= np.c_[curve.scores])
    [found] = floor.of_cuts(tuple(own[None, 1:] for own in curve.counts), flagged[None])
    stored = floor.of_scores(scores)
    assert (found >= stored - 1e-9).all()
    assert steps == 1 or target.two_sided or found == pytest.approx(stored, abs=0.03)


def test_having_no_cut_off_near_the_target_does_not_meet_the_floor():
    groups = np.arange(1000) % 2
    sample = Sample(np.arange(1000) < 100, protected=groups[:, None])
    floor = Floor(0.95, "unflagged", sample, Target(contact=0.1))
    assert floor.of_scores(1.0 * groups) < 0  # the nearest cut-off flags nobody
    counts = tuple(own[None, 1:] for own in Curve.of(groups, sample).counts)
    assert floor.of_cuts(counts, np.array([[[0, 1], [1, 1]]])) > 0.15


@pytest.mark.parametrize("value", [None, True])
def test_the_penalty_has_its_slopes(value):
    matrix, sample = people(300, groups=3, weight=True, value=value)
    rows, floor = Rows.of(matrix, sample), Floor(0.95, "unflagged", sample, TARGETS[0])
    point = floor_fit._point(rows, floor, fit_logistic(rows, 1).parameters)
    penalty, scores = floor_fit._penalty(point, floor, 2), point.scores + 0.05 * matrix[:, 0]
    found, slopes, _ = penalty(scores, None)
    assert found > 0
    assert slopes == pytest.approx(approx_fprime(scores, lambda s: penalty(s, None)[0]), abs=1e-4)


@pytest.mark.parametrize("target", [*TARGETS, Target(contact=0.02)], ids=str)
@pytest.mark.parametrize(("favourable", "ratio"), [("unflagged", 0.97), ("flagged", 0.7)])
def test_the_fit_ends_just_above_the_floor_of_every_column(target, favourable, ratio):
    matrix, sample = people(8000, groups=3, weight=True)
    rows, floor = Rows.of(matrix, sample), Floor(ratio, favourable, sample, target, margin=0)
    start = fit_logistic(rows, 1).weights
    weights = floor_fit.fit_to_floor(rows, start, 1, floor)
    before, after = (
        impact_ratios(flags_at(rows.scores(own), sample, target), sample, favourable).min()
        for own in (start, weights)
    )
    assert ratio <= after
    assert weights is start or (before < ratio and after < ratio + (1 - ratio) / 3)
    assert Curve.of(rows.scores(weights), sample).area > 0.68


def test_the_fit_keeps_the_signs():
    matrix, sample = people()
    rows = Rows.of(matrix, sample, np.array([1, 1, 0, 0, 0]))
    floor = Floor(1, "unflagged", sample, TARGETS[0])
    weights = floor_fit.fit_to_floor(rows, fit_logistic(rows, 1).weights, 1, floor)
    assert (weights[:2] >= 0).all() and weights[:2].max() < weights[2] / 3
