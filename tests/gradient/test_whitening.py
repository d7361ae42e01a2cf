from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import rosen, rosen_der

from evoroc.gradient import whitening
from evoroc.gradient.descent import Rows, minimise
from evoroc.gradient.logistic import fit_logistic
from evoroc.runtime.deadline import within
from evoroc.weights.matrix import Coded, Matrix


@settings(max_examples=20)
@given(st.integers(0, 2**32), st.sampled_from([(50, 1e-6), (20_000, 0.15)]))
def test_the_sample_gives_the_curvature_exactly_for_few_rows_and_nearly_for_many(seed, case):
    (rows, error), rng = case, np.random.default_rng(seed)
    cells, curvature = rng.standard_normal((rows, 3), np.float32), rng.random(rows) ** 4 * 5 / rows
    sample, roots = whitening.curvature_sample(Matrix.of(cells), curvature, 4096)
    scaled = sample.columns() * roots
    np.testing.assert_allclose(scaled @ scaled.T, cells.T * curvature @ cells, atol=error)


@pytest.mark.parametrize("signs", [None, np.r_[1, -1, 1, 1, np.zeros(26)]])
def test_blocks_lead_to_the_fit_that_a_whole_hessian_does(signs, monkeypatch):
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(10, 3000)) + rng.normal(size=3000)
    codes = rng.zipf(1.5, 3000) % 20
    y = numbers[:3].sum(axis=0) / 2 + codes % 2 + rng.logistic(size=3000) > 2
    matrix = Matrix.built(
        [*numbers, Coded(codes, np.bincount(codes) / 3000)], 3000, 10, 1, range(30)
    )
    rows = Rows(matrix.take(np.argsort(~y)), int(y.sum()), signs=signs)
    whole = fit_logistic(rows, 3)
    monkeypatch.setattr(whitening, "MOST_FEATURES", 5)
    monkeypatch.setattr(whitening, "BLOCK", 4)
    assert fit_logistic(rows, 3).parameters == pytest.approx(whole.parameters, abs=0.01)


def test_lbfgs_follows_a_curved_valley_to_its_end_unless_time_is_up():
    def valley(scores, extras):
        return rosen(extras), np.zeros_like(scores), rosen_der(extras)

    rows, start = Rows(np.ones((2, 1), np.float32), 1), np.array([0, 0, -1.2, 1])
    descend = partial(minimise, rows, valley, start, ridge=0, whitening=np.eye(4), steps=60)
    assert descend()[2:] == pytest.approx([1, 1], abs=1e-2)
    with within(0):
        assert 1 < rosen(descend()[2:]) < rosen(start[2:])
