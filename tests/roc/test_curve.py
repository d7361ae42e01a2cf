import itertools
import math

import numpy as np
import pytest
from scipy.stats import binom, norm

from evoroc import InputError, Target, operating_point
from evoroc.roc.curve import Curve
from evoroc.roc.guarantee import certifying_rank
from evoroc.roc.sample import Sample

ONE_TO_TEN = list(range(1, 11))


def point(positives, negatives, confidence=None, **rates):
    y = [1] * len(positives) + [0] * len(negatives)
    return operating_point([*positives, *negatives], y, Target(**rates), confidence)


@pytest.mark.parametrize(
    ("positives", "negatives", "rates", "ca", "cr", "met"),
    [
        ([9, 5], [5, 5, 2, 1], {"cr": 0.75}, 0.5, 1, True),
        ([9, 5], [5, 5, 2, 1], {"contact": 0.5}, 0.5, 1, True),
        ([8, 6, 3], [7, 4, 1], {"ca": 0.5}, 2 / 3, 2 / 3, True),
        ([5, 4], [7, 1], {"cr": 0.9}, 0, 1, True),
        ([9.5, 11], ONE_TO_TEN, {"cr": 0.9}, 1, 0.9, True),
        ([1.0000000000000002], [1], {"cr": 1}, 1, 1, True),
        ([42, 43], [40, 41], {"cr": 1}, 1, 1, True),
        ([4, 2], [3, 1], {"ca": 0.9, "cr": 0.9}, 0.5, 1, False),
        ([30, 40], ONE_TO_TEN, {"ca": 0.5, "cr": 0.9}, 1, 1, True),
        ([0, 0], [0, 0], {"ca": 0.5, "cr": 0.9}, 0, 1, False),
        ([1, 5], [2, 3], {"ca": 1}, 1, 0, True),
    ],
)
def test_known_points_and_that_the_threshold_reproduces_them(
    positives, negatives, rates, ca, cr, met
):
    found = point(positives, negatives, **rates)
    assert (found.ca, found.cr, found.met) == (ca, cr, met)
    assert math.isfinite(found.threshold)
    assert np.mean(np.array(positives) >= found.threshold) == ca
    assert np.mean(np.array(negatives) < found.threshold) == cr
    assert np.mean(np.array(positives + negatives) >= found.threshold) == found.flagged


def test_row_order_never_splits_ties():
    rows = [(9, 1), (5, 1), (5, 0), (5, 0), (2, 0), (1, 0)]
    orders = itertools.permutations(rows)
    points = {operating_point(*zip(*order, strict=True), Target(cr=0.75)) for order in orders}
    assert [found.threshold for found in points] == [7]


def test_nan_scores_are_named_by_row():
    with pytest.raises(InputError, match="rows 0, 3"):
        point([math.nan, 0.7], [0.2, math.nan], cr=0.9)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([0, 0, 0], "one class"),
        ([0, 1, 2], "two values"),
        ([0, 1], "2 values"),
        ([0, 1, None], "missing"),
    ],
)
def test_bad_outcomes_are_refused(y, message):
    with pytest.raises(InputError, match=message):
        operating_point([1, 2, 3], y, Target(cr=0.9))


@pytest.mark.parametrize(
    "rates",
    [
        {},
        {"ca": 0},
        {"cr": 90},
        {"contact": 1},
        {"cr": math.nan},
        {"cr": "0.9"},
        {"cr": 0.9, "contact": 0.1},
    ],
)
def test_impossible_targets_are_refused(rates):
    with pytest.raises(InputError):
        Target(**rates)


def test_a_float32_rate_means_the_decimal_that_was_typed():
    assert Target(cr=np.float32(0.3)).flags_allowed(1, 10) == 7


@pytest.mark.parametrize(("negatives", "rank"), [(29, 29), (100, 96), (500, 462)])
def test_the_guarantee_flags_above_the_known_order_statistic(negatives, rank):
    assert point([0], range(1, negatives + 1), 0.95, cr=0.9).cr == rank / negatives


def test_too_few_rows_for_a_guarantee_names_the_number_needed():
    with pytest.raises(InputError, match=r"takes 29 negatives .* there are 28"):
        point([99], range(28), 0.95, cr=0.9)


@pytest.mark.parametrize(("rows", "rate"), [(7, 0.5), (60, 0.9), (333, 0.75), (5000, 0.99)])
def test_the_rank_is_the_smallest_that_the_binomial_allows(rows, rate):
    rank = certifying_rank(rows, rate, 0.9)
    assert binom.sf(rank - 1, rows, rate) <= 0.1 < binom.sf(rank - 2, rows, rate)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "base_rate", "least_misses"),
    [
        (Target(cr=0.9), None, 0.02),
        (Target(ca=0.5, cr=0.9), None, 0.01),
        (Target(ca=0.8), None, 0.02),
        (Target(contact=0.1), None, 0.02),
        (Target(contact=0.1), 0.02, 0.001),
    ],
)
def test_a_certified_threshold_misses_no_more_often_than_stated(target, base_rate, least_misses):
    rng, samples, misses = np.random.default_rng(0), 1500, 0
    for _ in range(samples):
        positive = rng.random(600) < 0.25
        curve = Curve.of(rng.normal(size=600) + positive, Sample(positive, None, base_rate))
        threshold, share = target.kind.threshold(curve, 0.95), base_rate or 0.25
        ca, cr = norm.sf(threshold - 1), norm.cdf(threshold)
        held, aim = target.held
        misses += {
            "ca": ca < aim,
            "cr": cr < aim,
            "flagged": share * ca + (1 - share) * (1 - cr) > aim,
        }[held]
    assert least_misses <= misses / samples <= 0.05 + 2.5 * math.sqrt(0.05 * 0.95 / samples)
