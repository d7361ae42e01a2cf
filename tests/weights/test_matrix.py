import pickle

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import evoroc
from evoroc.roc.sample import Sample
from evoroc.weights.gap import Gap
from evoroc.weights.matrix import PIECE, TILE, Coded, Matrix
from tests.properties import tries

# Each width is a category's, or with 0 a number's.
WIDTHS = st.lists(st.sampled_from([0, 0, 1, 5, 70]), min_size=1, max_size=5)
CASES = st.integers(0, 999), st.sampled_from([2, TILE, 150, PIECE * TILE + 1]), WIDTHS


def twins(seed, rows, widths):
    """A matrix, and the same written out. In quarters, so that all sums are exact."""
    rng, parts, plain = np.random.default_rng(seed), [], []
    for width in widths:
        if width:
            parts.append(Coded(rng.integers(width + 1, size=rows), rng.integers(4, size=width) / 4))
            plain += [(parts[-1].codes == code) - c for code, c in enumerate(parts[-1].centres)]
        else:
            parts.append(rng.integers(-9, 9, rows) / 4)
            plain.append(parts[-1])
    numbers = widths.count(0)
    matrix = Matrix.built(parts, rows, numbers, len(widths) - numbers, range(len(plain)))
    return matrix, np.array(plain).T, rng


@tries(40)
@given(*CASES)
def test_every_pass_agrees_with_the_matrix_written_out(seed, rows, widths):
    matrix, plain, rng = twins(seed, rows, widths)
    weights, amounts = rng.integers(-9, 9, matrix.features) / 4, rng.integers(-9, 9, rows) / 4
    assert_array_equal(matrix.scores(weights), plain @ weights)
    assert_allclose(matrix.exact_scores(weights / 3), plain @ weights / 3, atol=1e-12)
    assert_array_equal(matrix.sums(amounts), amounts @ plain)
    assert_array_equal(np.hstack([piece.columns() for _, piece in matrix.pieces()]).T, plain)
    chosen, features = rng.integers(rows, size=70), rng.integers(matrix.features, size=3)
    assert_array_equal(matrix.take(chosen).columns(features).T, plain[chosen][:, features])
    wider = matrix.beside(amounts[None].astype(np.float32))
    assert_array_equal(wider.columns().T, np.column_stack([plain, amounts]))
    arrived = pickle.loads(pickle.dumps(matrix))
    arrived.reorder(order := rng.permutation(rows))
    assert_array_equal(arrived.columns().T, plain[order])


@tries(40)
@given(*CASES, st.integers(1, 35))
def test_the_gap_on_codes_is_the_gap_on_one_hot_columns(seed, rows, widths, candidates):
    matrix, plain, rng = twins(seed, rows, widths)
    y, target = np.arange(rows) <= rows // 4, evoroc.Target(ca=0.5, cr=0.8)
    W = rng.integers(-9, 9, (candidates, matrix.features))
    on_codes = Gap(matrix, Sample(y), target, "balanced").describe(W)[:, :2]
    assert_array_equal(on_codes, evoroc.Fitness(plain, y, target).rates(W))


def test_a_search_that_borrows_its_matrix_finds_the_same_model(xy, monkeypatch):
    X, y = xy()
    X["town"] = [f"t{row % 9}" for row in range(len(X))]
    monkeypatch.setattr("evoroc.models.training_set.SAMPLE_ROWS", 700)
    monkeypatch.setattr("evoroc.models.training_set.SAMPLE_OF_A_CLASS", 10)
    options = {"evaluations": 1300, "refine": True, "weight": 1 + np.arange(len(y)) % 3}
    copied, same, reorder = evoroc.fit(X, y, threads=1, **options), [], Matrix.reorder
    monkeypatch.setattr("evoroc.search.weight_trial.COPIED_BYTES", 0)
    monkeypatch.setattr(
        Matrix, "reorder", lambda *own: same.append(reorder(*own) is own[0]) or own[0]
    )
    assert evoroc.fit(X, y, threads=2, **options).summary == copied.summary
    assert same == [True] * 5 * 3
