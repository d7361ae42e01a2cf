import numpy as np
import pytest
from scipy.special import ndtr

import evoroc
from evoroc import InputError, InputWarning, Target, operating_point
from evoroc.roc.curve import Curve
from evoroc.roc.sample import Sample

TARGET = Target(precision=0.6)


def true_precision(threshold, share):
    """Negatives score N(0, 1), and positives N(2, 1)."""
    found = share * ndtr(2 - threshold)
    return found / (found + (1 - share) * ndtr(-threshold))


def test_the_threshold_is_the_lowest_that_holds_it_though_higher_ones_fail():
    y = np.array([1, 0, 0, 1, 1, 0, 0, 0, 1, 0])
    point = operating_point(-np.arange(10.0), y, TARGET)
    assert (point.threshold, point.ca, point.met) == (-4.5, 0.75, True)


def test_a_base_rate_gives_the_threshold_of_the_negatives_repeated():
    rng = np.random.default_rng(0)
    positive = np.arange(600) < 200
    scores, times = rng.normal(size=600) + 2 * positive, np.where(positive, 1, 9)
    sampled = Curve.of(scores, Sample(positive, base_rate=200 / 3800))
    whole = operating_point(scores.repeat(times), positive.repeat(times), TARGET)
    assert TARGET.kind.threshold(sampled) == whole.threshold


@pytest.mark.parametrize("base_rate", [None, 0.05])
def test_the_guarantee_holds_at_its_confidence_and_still_flags(base_rate):
    rng, broken, caught = np.random.default_rng(0), {None: 0, 0.9: 0}, []
    for _ in range(200):
        sample = Sample(positive := rng.random(2000) < 0.2, base_rate=base_rate)
        curve = Curve.of(rng.normal(size=2000) + 2 * positive, sample)
        for confidence in broken:
            cut = TARGET.kind.chosen_cut(curve, confidence)
            broken[confidence] += (
                cut and true_precision(curve.threshold(cut), base_rate or 0.2) < 0.6
            )
        caught.append(curve.ca(cut) / curve.ca(TARGET.kind.held_cut(curve)))
    assert broken[0.9] / 200 <= 0.1 < 0.4 < broken[None] / 200
    assert np.mean(caught) > (0.4 if base_rate else 0.9)


@pytest.mark.parametrize(
    "options",
    [
        {"refine": True},
        {"model": "points"},
        {"method": "constrained", "rounds": 3},
        {"base_rate": 0.08},
        {"confidence": 0.8},
    ],
)
def test_a_run_holds_the_precision_and_catches_more_than_logistic_regression(options, xy):
    X, y = xy(4000)
    summary = evoroc.fit(X, y, target=Target(precision=0.4), evaluations=300, **options).summary
    block, (low, high) = summary["holdout"], summary["holdout"]["intervals"]["precision"]
    assert block["met"] and max(low, 0.4 - 1e-9) < block["precision"] < high
    assert summary["train"]["ca_at_cr"] > summary["baseline"]["train"]["ca_at_cr"]
    assert summary["verdict"] == ("met" if "confidence" in options else "unclear")


@pytest.mark.parametrize("confidence", [None, 0.8])
def test_a_precision_out_of_reach_is_missed_and_the_run_names_one_within_reach(confidence, xy):
    X, y = xy(4000)
    X["usage"] = X["usage"] // 80  # so that even the top rows are tied
    options = {"method": "logistic", "confidence": confidence, "drop": ["tenure", "bill", "calls"]}
    with pytest.warns(InputWarning, match="no threshold reaches a precision of 90%.*highest"):
        summary = evoroc.fit(X, y, target=Target(precision=0.9), **options).summary
    assert (summary["verdict"], summary["guarantee"]) == ("missed", None)
    [nearest] = summary["nearest_targets"]
    assert evoroc.fit(X, y, target=Target(**nearest), **options).summary["holdout"]["met"]


def test_it_stands_alone_and_a_guarantee_needs_enough_positives():
    with pytest.raises(InputError, match="precision= alone"):
        Target(precision=0.6, cr=0.9)
    with pytest.raises(InputError, match=r"takes 9 positives .* there are 3"):
        operating_point(np.arange(10.0), np.arange(10) > 6, TARGET, 0.95)
