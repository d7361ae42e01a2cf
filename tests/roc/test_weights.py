"""Weighted rows: their thresholds, guarantees and intervals."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr

from evoroc import InputError, Target, operating_point
from evoroc.evaluation.assessment import Scored
from evoroc.roc.guarantee import share_interval
from evoroc.roc.sample import Sample

TARGETS = [Target(ca=0.5, cr=0.9), Target(ca=0.7), Target(contact=0.2), Target(precision=0.6)]


def survey(rng, rows=1500):
    """Scores are N(0, 1), and N(1.5, 1) for the fifth that is positive.

    Rows were drawn the less often the higher they score, which their weights undo.
    """
    positive = rng.random(3 * rows) < 0.2
    scores = rng.normal(size=3 * rows) + 1.5 * positive
    weight = rng.uniform(1, 3, 3 * rows) * np.where(scores > 1, 3, 1)
    drawn = rng.random(3 * rows) < 1 / weight
    return scores[drawn], positive[drawn], weight[drawn]


def truth(threshold):
    ca, cr = ndtr(1.5 - threshold), ndtr(threshold)
    flagged = 0.2 * ca + 0.8 * (1 - cr)
    return {"ca": ca, "cr": cr, "flagged": flagged, "precision": 0.2 * ca / flagged}


@given(st.integers(0, 999), st.integers(4, 200), st.sampled_from(TARGETS))
def test_integer_weights_give_the_threshold_and_rates_of_repeated_rows(seed, rows, target):
    rng = np.random.default_rng(seed)
    scores, y = rng.integers(0, 30, rows), np.arange(rows) % 3 == 0
    times = np.r_[1, 1, rng.integers(0, 6, rows - 2)]
    repeated = operating_point(scores.repeat(times), y.repeat(times), target)
    assert operating_point(scores, y, target, weight=times) == repeated


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS, ids=str)
def test_a_guarantee_holds_for_the_population_that_the_weights_stand_for(target):
    rng, (held, aim), broken = np.random.default_rng(0), target.held, []
    for _ in range(200):
        scores, y, weight = survey(rng)
        point = operating_point(scores, y, target, 0.9, weight=weight)
        rate = truth(point.threshold)[held]
        broken.append(point.flagged and (rate > aim if held == "flagged" else rate < aim))
    assert 0 < np.mean(broken) <= 0.1 + 0.03  # and the simulation's own error


def test_intervals_cover_the_truth_at_their_level():
    rng, covered = np.random.default_rng(0), []
    for _ in range(500):
        scores, y, weight = survey(rng, 600)
        sample, flags = Sample(y, weight=weight), scores >= 1.2
        shares = {"ca": (y, flags), "cr": (~y, ~flags), "precision": (flags, y)}
        limits = {rate: share_interval(sample, *masks, 0.95) for rate, masks in shares.items()}
        covered.append([low <= truth(1.2)[rate] <= high for rate, (low, high) in limits.items()])
    assert np.mean(covered, axis=0) == pytest.approx([0.965] * 3, abs=0.025)


@pytest.mark.usefixtures("as_shipped")
def test_a_block_widens_with_uneven_weights_and_ignores_their_unit():
    scores, y, weight = survey(np.random.default_rng(0))

    def intervals(weight):
        rows = Scored({"model": scores}, Sample(y, weight=weight), TARGETS[0])
        return rows.block_with_intervals("model", 1.2)["intervals"]

    weighted, plain = intervals(weight), intervals(None)
    for rate, (low, high) in intervals(1e-6 * weight).items():
        assert [low, high] == pytest.approx(weighted[rate])
        assert rate not in truth(1.2) or low < truth(1.2)[rate] < high
    assert np.ptp(weighted["cr"]) > 1.5 * np.ptp(plain["cr"])


def test_a_guarantee_that_one_heavy_row_starves_says_so():
    weight = np.r_[1e6, np.ones(999)]
    with pytest.raises(InputError, match="only a random part"):
        operating_point(np.arange(1000.0), np.arange(1000) > 800, TARGETS[0], 0.95, weight=weight)
