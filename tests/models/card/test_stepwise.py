import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from evoroc.models.card.stepwise import RIDGE, stepwise
from evoroc.models.questions.kernel import sums_by_bin


@given(st.integers(0, 999), st.integers(1, 200), st.integers(1, 9))
def test_sums_by_bin_are_plain_sums(seed, rows, width):
    rng, sizes = np.random.default_rng(seed), np.array([2, 7, 63])
    codes = rng.integers(0, sizes[:, None], (3, rows)).astype(np.uint8)
    pattern_of, terms = rng.integers(0, 5, rows), rng.normal(size=(5, width))
    counts = rng.random(rows).astype(np.float32) if seed % 2 else None
    by_row = terms[pattern_of] * (1 if counts is None else counts[:, None])
    plain = [by_row[codes[c] == b].sum(0) for c in range(3) for b in range(sizes[c])]
    found = sums_by_bin(codes, np.r_[0, sizes.cumsum()], pattern_of, terms, counts)
    np.testing.assert_allclose(found, plain, atol=1e-9)


def test_it_asks_the_true_questions_and_fits_them_as_scikit_learn_does():
    rng, sizes = np.random.default_rng(0), np.array([11, 7, 11, 11])
    codes = rng.integers([[1], [1], [0], [1]], sizes[:, None], (4, 8000)).astype(np.uint8)
    truth = np.array([codes[0] >= 8, np.isin(codes[1], (2, 5)), codes[2] > 0]).T
    positive = rng.logistic(size=8000) + truth @ [2.5, 1.5, -1] > 1
    last = stepwise(codes, sizes, np.array([False, True, False, False]), positive, 3).steps[-1]
    assert last.questions.tolist() == [[0, 0b11100000000], [1, 0b100100], [2, 0b11111111110]]
    theirs = LogisticRegression(C=1 / RIDGE, tol=1e-8).fit(truth, positive).coef_[0]
    np.testing.assert_allclose(last.weights, theirs, atol=1e-3)
    assert last.rounded()[:, 2].tolist() == [5, 3, -2]
