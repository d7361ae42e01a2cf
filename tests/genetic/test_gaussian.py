import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evoroc import Reals, evolve
from evoroc.genetic import covariance
from evoroc.genetic.genomes import axes

SEEDS = st.integers(0, 2**32)
SHIFT = np.random.default_rng(1).uniform(-3, 3, 8)
TURN = np.linalg.qr(np.random.default_rng(2).normal(size=(8, 8)))[0]


def valley(W):
    return ((W - SHIFT) @ TURN) ** 2 @ np.logspace(0, 6, 8)


def ripples(W):
    return ((W - SHIFT) ** 2 + 10 - 10 * np.cos(2 * np.pi * (W - SHIFT))).sum(axis=1)


def fenced(W):
    return np.where(W[:, 0] < SHIFT[0] - 0.5, np.nan, np.where(W[:, 1] > 4, np.inf, valley(W)))


@pytest.mark.parametrize("fitness", [valley, ripples, fenced])
def test_a_slanted_valley_and_a_rippled_bowl_are_both_solved(fitness):
    result = evolve(fitness, genome=Reals(-5, [5] * 8), evaluations=15_000)
    assert result.weights == pytest.approx(SHIFT, abs=1e-4)


def test_an_optimum_on_the_bounds_is_reached_and_many_genes_make_progress():
    result = evolve(lambda W: ((W - [9, -9, 0.5]) ** 2).sum(axis=1), genome=Reals(0, [1] * 3))
    assert result.weights == pytest.approx([1, 0, 0.5], abs=1e-6)
    bests = evolve(lambda W: (W**2).sum(axis=1), genome=Reals(-1, [2] * 330)).logbook.select("best")
    assert bests[-1] < 0.3 * bests[0]


def test_a_good_start_is_polished_before_the_rest_is_explored():
    def needle(W):
        return np.minimum(1, 100 * ((W - SHIFT) ** 2).sum(axis=1))

    result = evolve(needle, SHIFT + 0.02, genome=Reals(-5, [5] * 8), evaluations=2000)
    assert result.logbook[-1]["best"] < 1e-6


def rosenbrock(W):
    return (100 * (W[:, 1:] - W[:, :-1] ** 2) ** 2 + (1 - W[:, :-1]) ** 2).sum(axis=1)


def test_fixed_genes_cost_nothing():
    genome = Reals([7] * 200 + [-2] * 10, [7] * 200 + [2] * 10)
    result = evolve(lambda W: rosenbrock(W[:, 200:]), genome=genome, evaluations=20_000)
    assert result.weights == pytest.approx([7] * 200 + [1] * 10, abs=1e-6)


@pytest.mark.parametrize(
    ("start", "optimum"),
    [([1, 1], [1000, 1000]), ([0] * 6, [-1e9] * 6), ([1e6, 1e6], [1e-3, 0]), ([1e-9] * 2, [5, 1])],
)
def test_without_a_genome_an_optimum_is_found_however_far_it_is(start, optimum):
    result = evolve(lambda W: ((W - optimum) ** 2).sum(axis=1), start)
    assert result.weights == pytest.approx(optimum, rel=1e-6, abs=1e-6)


def test_without_a_genome_a_far_front_is_reached_and_an_endless_slope_stays_finite():
    def two_bowls(W):
        return np.column_stack([((W - centre) ** 2).sum(axis=1) for centre in (1000, 1010)])

    assert evolve(two_bowls, [1, 1]).objectives.min(axis=0).max() < 1
    assert -np.inf < evolve(lambda W: W[:, 0], [1, 1], evaluations=20_000).weights[0] < -1e20


def test_the_gaussian_slides_along_an_equality():
    def on_sphere(W):
        return abs((W**2).sum(axis=1) - 1) - 1e-4

    box = Reals(0, [1] * 4)
    result = evolve(lambda W: -W.prod(axis=1), genome=box, constraints=on_sphere)
    assert result.feasible
    assert result.weights == pytest.approx([0.5] * 4, abs=0.01)


@given(SEEDS, st.integers(1, 7), st.integers(4, 30), st.floats(1, 3), st.floats(0, 1))
def test_the_covariance_update_matches_its_formulas_in_matrices(seed, n, count, haste, unbiased):
    rng = np.random.default_rng(seed)
    root = np.linalg.cholesky(C := np.cov(rng.normal(size=(n, 40))).reshape(n, n))
    z, order, mean, paths = (
        rng.normal(size=(count, n)),
        rng.permutation(count),
        *np.split(rng.random((3, n)), [1]),
    )
    w = np.log((count + 1) / 2 / (1 + order.argsort()))
    up, down, y = w.clip(0) / w.clip(0).sum(), w.clip(None, 0) / -w.clip(None, 0).sum(), z @ root.T
    mu = 1 / (up @ up)
    cs, cc, c1 = (
        (mu + 2) / (n + mu + 3),
        (4 + mu / n) / (n + 4 + 2 * mu / n),
        2 / ((n + 1.3) ** 2 / haste + mu),
    )
    cmu = min(1 - c1, 2 * (mu - 1.75 + 1 / mu) / ((n + 2) ** 2 / haste + mu))
    down *= min(1 + c1 / cmu, 1 + 2 / (down @ down) / (mu + 2), (1 - c1 - cmu) / (n * cmu))
    ps = paths[0] + np.sqrt(cs * (2 - cs) * mu / (1 - unbiased * (mu - 1) / (count - 1))) * up @ z
    pc = paths[1] + np.sqrt(cc * (2 - cc) * mu) * up @ y
    learnt = (1 - c1 - cmu * (1 + down.sum())) * C + c1 * np.outer(pc, pc)
    learnt += cmu * y.T * (up + down * n / (z**2).sum(axis=1)) @ y
    pull = np.linalg.norm(ps) / (np.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n**2))) - 1
    change = cs / (1 + 2 * max(0, np.sqrt((mu - 1) / (n + 1)) - 1) + cs) * pull

    moved, shape = mean[0].copy(), np.tril([C, root])
    step = covariance.update(z, order, moved, 0.01, paths, shape, np.zeros(n), 9.0, haste, unbiased)
    assert step == pytest.approx(0.01 * np.exp(min(1, change)))
    np.testing.assert_allclose(moved, mean[0] + 0.01 * up @ y)
    np.testing.assert_allclose(paths, [(1 - cs) * ps, (1 - cc) * pc])
    np.testing.assert_allclose(shape, np.tril([learnt, np.linalg.cholesky(learnt)]), atol=1e-9)


@given(SEEDS, st.integers(1, 6), st.integers(1, 20))
def test_samples_are_orthogonal_in_runs_and_mirrored(seed, genes, count):
    half = np.random.default_rng(seed).normal(size=((count + 1) // 2, genes))
    runs = [np.linalg.qr(run.T) for run in np.split(half, range(genes, len(half), genes))]
    plain = np.vstack([(q * np.sign(r.diagonal())).T for q, r in runs])
    plain *= np.linalg.norm(half, axis=1, keepdims=True)
    expected = np.vstack([plain, -plain])[:count]
    np.testing.assert_allclose(covariance.mirrored(half, count), expected, atol=1e-6)


def test_samples_are_shaped_by_blocks_and_no_gene_varies_less_than_its_grain():
    shape = np.array([[[1.0, 0], [2, 13], [16, 0]], [[1, 0], [2, 3], [4, 0]]])
    found = covariance.points(
        np.array([[1.0, 2, 3]]), np.ones(3), 0.5, shape, np.array([0, 0, 8.0])
    )
    assert found.tolist() == [[1 + 0.5 * 1, 1 + 0.5 * (2 + 3 * 2), 1 + 8 * 3]]


@given(st.floats(0, 1), st.integers(-3, 3))
def test_every_image_of_a_point_is_folded_back_and_placed_on_its_scale(unit, turns):
    kinds = np.array([axes.REAL, axes.LOG, axes.WHOLE])
    own = axes.Axes.of(np.array([2, 0, 1]), kinds, np.full(3, 2), np.full(3, 6))
    mean, out = axes.unfolded(np.full((1, 3), unit)), np.empty((1, 3))
    for image in (mean, -2 * axes.MARGIN - mean):
        axes.place(out, axes.folded(image + turns * (2 + 4 * axes.MARGIN)), *own)
        assert out[0, [2, 0]] == pytest.approx([2 + 4 * unit, 2 * 3**unit])
        assert out[0, 1] == round(out[0, 1]) == pytest.approx(2 + 4 * unit, abs=0.501)
        assert own.unit(out)[0, :2] == pytest.approx([unit] * 2, abs=1e-9)
