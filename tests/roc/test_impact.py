import numpy as np
import pandas as pd
import pytest

from evoroc.roc.impact import favourable_shares, impact_ratios
from evoroc.roc.sample import Sample


@pytest.mark.parametrize("favourable", ["flagged", "unflagged"])
def test_weights_and_a_base_rate_count_as_the_rows_that_they_stand_for(favourable):
    rng = np.random.default_rng(0)
    positive, flags = rng.random((2, 400)) < 0.4
    weight, groups = rng.integers(1, 4, 400), rng.integers(-1, 3, (400, 2)).astype(np.int16)
    stood_for = np.arange(400).repeat(weight * np.where(positive, 1, 5))
    rate, value = positive[stood_for].mean(), rng.random(400)
    sample = Sample(positive, None, rate, weight.astype(float), value, groups)
    favoured = pd.Series(flags[stood_for] == (favourable == "flagged"))
    expected = [favoured.groupby(own[stood_for]).mean().drop(-1) for own in groups.T]
    assert np.allclose(favourable_shares(flags, sample, favourable), expected)
    ratios = [own.min() / own.max() for own in expected]
    assert impact_ratios(flags, sample, favourable) == pytest.approx(ratios)


def test_an_absent_group_is_passed_over_and_no_outcome_favours_nobody():
    sample = Sample(np.zeros(5, bool), protected=np.array([[0], [0], [1], [2], [2]], np.int16))
    part = Sample.joined([sample.take(np.array([0, 1])), sample.take(np.array([3, 4]))])
    assert impact_ratios(np.array([1, 0, 1, 1], bool), part, "flagged") == [0.5]
    assert impact_ratios(np.zeros(4, bool), part, "flagged") == [1]
