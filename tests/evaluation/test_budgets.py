import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp
from sklearn.metrics import precision_score, roc_auc_score

from evoroc import Target
from evoroc.evaluation.assessment import Scored
from evoroc.evaluation.budgets import budgets, with_ranking
from evoroc.roc.sample import Sample
from evoroc.settings import Prices
from tests.properties import tries


def scored(scores, positive, **sample):
    return Scored({"model": scores}, Sample(positive, **sample), Target(cr=0.9))


def drawn(rows, seed=0, separation=1.0):
    rng, positive = np.random.default_rng(seed), np.arange(rows) % 5 == 0
    return rng.normal(size=rows) + separation * positive, positive


@tries(15)
@given(st.integers(10, 200), st.integers(0, 99), st.floats(-2, 2), st.integers(0, 3))
def test_gini_ks_and_precision_agree_with_scikit_learn_and_scipy(rows, seed, separation, digits):
    scores, positive = drawn(rows, seed, separation)
    scores = scores.round(digits)
    block = with_ranking(scored(scores, positive), "model", threshold := np.median(scores))
    auc = roc_auc_score(positive, scores)
    assert (block["auc"], block["gini"]) == pytest.approx((auc, 2 * auc - 1), abs=1e-12)
    ks = ks_2samp(scores[positive], scores[~positive], method="asymp").statistic
    assert block["ks"] == pytest.approx(ks, abs=1e-12)
    assert block["precision"] == pytest.approx(precision_score(positive, scores >= threshold))


def test_each_budget_is_what_the_top_of_a_sorted_list_holds():
    scores, positive = drawn(2000)
    table = budgets(
        scored(scores, positive), None, Prices(value=500, save_rate=0.3, contact_cost=10)
    )
    assert [own["contact"] for own in table] == [0.01, 0.02, 0.05, 0.1, 0.2, 0.3]
    for own in table:
        called = positive[np.argsort(-scores)][: 2 * own["customers"]]
        assert own["caught"] == pytest.approx(called.sum() / 2)
        assert own["ca"] == pytest.approx(called.sum() / positive.sum())
        assert own["precision"] == pytest.approx(called.mean())
        assert own["lift"] == pytest.approx(called.mean() / positive.mean())
        assert own["money"] == pytest.approx((150 * called.sum() - 10 * len(called)) / 2)


def test_a_budget_gets_its_part_of_a_tie():
    table = budgets(scored(np.zeros(100), np.arange(100) < 20), None)
    assert [(own["lift"], own["money"]) for own in table] == [(pytest.approx(1), None)] * 6


def test_a_base_rate_gives_the_budgets_of_the_table_before_it_was_sampled_down():
    scores, positive = drawn(500)
    whole = np.repeat(np.arange(500), np.where(positive, 1, 6))
    sampled = budgets(scored(scores, positive, base_rate=positive[whole].mean()), None)
    for ours, truth in zip(
        sampled, budgets(scored(scores[whole], positive[whole]), None), strict=True
    ):
        assert ours == pytest.approx(truth)
