from collections import Counter

import numpy as np
import pytest
from scipy.stats import norm

from evoroc import Target
from evoroc.evaluation import bootstrap
from evoroc.evaluation.assessment import Scored
from evoroc.evaluation.verdict import verdict
from evoroc.roc.sample import Sample
from evoroc.scoring.calibration import Calibration
from evoroc.settings import Settings

pytestmark = pytest.mark.usefixtures("as_shipped")

TARGET = Target(ca=0.5, cr=0.9)
POSITIVE = np.arange(800) < 150


def true_rates(separation):
    return {"ca_at_cr": norm.sf(norm.ppf(0.9) - separation), "cr_at_ca": norm.cdf(separation)}


def sample(rng, separation=1.0, positive=POSITIVE):
    noise, other = rng.normal(size=(2, len(positive)))
    return {
        "model": noise + separation * positive,
        "baseline": 0.8 * noise + 0.6 * other + 0.8 * positive,
    }


@pytest.mark.slow
def test_intervals_cover_the_true_rates_and_the_true_gain_as_stated(monkeypatch):
    monkeypatch.setattr(bootstrap, "RESAMPLES", 200)
    rng, covered, samples = np.random.default_rng(0), Counter(), 400
    gain = np.mean(list(true_rates(1).values())) - np.mean(list(true_rates(0.8).values()))
    for _ in range(samples):
        rows = Scored(sample(rng), Sample(POSITIVE), TARGET)
        threshold = rows.threshold("model")
        truth = true_rates(1) | {
            "ca": norm.sf(threshold - 1),
            "cr": norm.cdf(threshold),
            "gain": gain,
        }
        intervals = rows.block_with_intervals("model", threshold)["intervals"]
        intervals["gain"] = rows.gain("baseline")["interval"]
        covered.update(
            name for name, rate in truth.items() if intervals[name][0] <= rate <= intervals[name][1]
        )
    assert len(covered) == 5
    assert all(0.925 <= count / samples <= 0.99 for count in covered.values()), covered


def test_copies_within_a_group_neither_narrow_an_interval_nor_cheapen_a_guarantee():
    scores = sample(np.random.default_rng(0))
    once = Scored(scores, Sample(POSITIVE), TARGET, confidence=0.95)
    copies = Scored(
        {"model": scores["model"].repeat(5)},
        Sample(POSITIVE.repeat(5), np.arange(800).repeat(5)),
        TARGET,
        confidence=0.95,
    )
    threshold = once.threshold("model")
    assert copies.threshold("model") == threshold
    for name, limits in once.block_with_intervals("model", threshold)["intervals"].items():
        assert copies.block_with_intervals("model", threshold)["intervals"][name] == pytest.approx(
            limits, abs=0.01
        )


@pytest.mark.parametrize(
    ("separation", "target", "confidence", "expected"),
    [
        (3, TARGET, None, "met"),
        (1.3, TARGET, None, "unclear"),
        (0.5, TARGET, None, "missed"),
        (0.5, TARGET, 0.95, "missed"),
        (1, Target(cr=0.9), None, "unclear"),
        (1, Target(cr=0.9), 0.95, "met"),
        (1, Target(contact=0.1), 0.95, "met"),
    ],
)
def test_the_verdict_follows_the_intervals(separation, target, confidence, expected):
    rows = Scored(
        sample(np.random.default_rng(1), separation),
        Sample(POSITIVE),
        target,
        confidence=confidence,
    )
    block = rows.block_with_intervals("model", rows.threshold("model"))
    assert verdict(block, target, certified=bool(confidence), set_here=True) == expected


@pytest.mark.parametrize("confidence", [None, 0.95])
def test_the_nearest_targets_can_be_met_and_no_stricter_ones(confidence):
    rows = Scored(sample(np.random.default_rng(0)), Sample(POSITIVE), TARGET, confidence=confidence)
    block = rows.block("model", rows.threshold("model"))
    less_ca, less_cr = TARGET.kind.easier(block, rows.curves["model"], confidence)

    def met(ca, cr):
        curve, target = rows.curves["model"], Target(ca=ca, cr=cr)
        return target.kind.point(curve, target.kind.threshold(curve, confidence)).met

    assert (less_ca["cr"], less_cr["ca"]) == (0.9, 0.5)
    assert met(**less_ca) and not met(less_ca["ca"] + 0.002, 0.9)
    assert met(**less_cr) and not met(0.5, less_cr["cr"] + 0.002)


def test_money_is_saved_value_less_the_cost_of_contacts():
    positive = np.arange(10) < 2
    scores = {"model": np.array([9.0, 8, *range(8)]), "baseline": np.array([9.0, -1, *range(8)])}
    rows = Scored(scores, Sample(positive), Target(contact=0.2))
    chances = Calibration((6.0, 7.0), (0.1, 0.3))
    money = rows.money(Settings(value=100, save_rate=0.5, contact_cost=10), chances)
    # Two calls cost 20 for ten customers, and each churner reached is worth 50.
    assert (money["model"], money["baseline"], money["gain"]) == pytest.approx((8000, 3000, 5000))
    # At random, a call earns what it costs. It pays above a chance of 0.2: for three customers.
    assert (money["random"], money["best_contact"], money["best"]) == pytest.approx((0, 0.3, 7000))


@pytest.mark.slow
@pytest.mark.parametrize(
    "sizes",
    [
        lambda rng: np.ceil(rng.lognormal(0.5, 1.5, 120)).clip(1, 400).astype(int),
        lambda rng: np.where(rng.random(120) < 0.05, 200, 1),
    ],
    ids=["log-normal", "a few giants"],
)
def test_intervals_hold_with_groups_of_very_unequal_size(sizes, monkeypatch):
    monkeypatch.setattr(bootstrap, "RESAMPLES", 60)
    rng, covered, samples = np.random.default_rng(0), Counter(), 100
    for _ in range(samples):
        groups, positive = np.arange(120).repeat(sizes(rng)), np.arange(120) < 40
        scores = {"model": sample(rng, positive=positive)["model"][groups]}
        rows = Scored(scores, Sample(positive[groups], groups), TARGET)
        intervals = rows.block_with_intervals("model", 1.0)["intervals"]
        truth = true_rates(1) | {"ca": 0.5, "cr": norm.cdf(1)}
        covered.update(n for n, t in truth.items() if intervals[n][0] <= t <= intervals[n][1])
    assert len(covered) == 4
    assert min(covered.values()) >= 0.93 * samples, covered


@pytest.mark.parametrize(
    "target", [TARGET, Target(ca=0.7), Target(cr=0.8), Target(contact=0.1), Target(precision=0.4)]
)
@pytest.mark.parametrize("counted", ["", "weight", "value", "base_rate"])
def test_resampling_at_the_corners_gives_what_every_cut_gives(target, counted, monkeypatch):
    monkeypatch.setattr(bootstrap, "RESAMPLES", 40)
    rng = np.random.default_rng(0)
    scores = {name: own.round(2) for name, own in sample(rng).items()}
    amounts = 0.05 if counted == "base_rate" else rng.integers(1, 9, len(POSITIVE)) / 2
    rows = Sample(POSITIVE, **{counted: amounts} if counted else {})
    at_corners = Scored(scores, rows, target)._resampled
    monkeypatch.setattr(bootstrap, "_corners", lambda curve, cut: (curve.scores, cut))
    np.testing.assert_equal(at_corners, Scored(scores, rows, target)._resampled)
