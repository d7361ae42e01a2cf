import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evoroc import Bits, Fitness, Reals, Target, evolve
from evoroc.genetic import covariance
from evoroc.genetic import operator_selection as contest
from evoroc.genetic.packed import PackedPopulation
from evoroc.genetic.population import Population
from evoroc.genetic.selection import linear_ranks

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


def test_a_collapsed_population_is_replaced_and_its_best_is_not_lost():
    result = evolve(lambda W: W.sum(axis=1), genome=Bits(20), evaluations=3500)
    best, median, diversity = map(np.array, result.logbook.select("best", "median", "diversity"))
    [restart] = np.flatnonzero(np.diff(median) > 0) + 1
    assert diversity[restart - 1] < 0.25 < 0.35 < diversity[restart]
    assert (np.diff(best) <= 0).all()
    cut = evolve(
        lambda W: W.sum(axis=1), genome=Bits(20), evaluations=result.logbook[restart]["evaluations"]
    )
    assert cut.weights.sum() == cut.population[0].sum() == cut.logbook[-1]["best"] == 0


def test_a_fitness_that_can_reject_early_gives_the_same_search():
    matrix = np.random.default_rng(0).normal(size=(6000, 5))
    fitness = Fitness(matrix, matrix[:, :3].sum(axis=1) + matrix[::-1, 0] > 2, Target(cr=0.9))
    screened, in_full = (
        evolve(f, genome=Reals(-1, [1] * 5), evaluations=1500)
        for f in (fitness, lambda W: fitness(W))
    )
    assert list(screened.logbook) == list(in_full.logbook)


def test_diversity_and_survival_are_what_the_population_shows():
    result = evolve(
        lambda W: W[:, 0], [[0.0, 1], [1, 1], [2, 5], [7, 1]], population=4, evaluations=4
    )
    assert result.logbook[0]["diversity"] == (2 + 4 + 6 + 0) / 4
    batches = iter([[1, 2, 3, 4], [9, 0, 9, np.nan]])
    result = evolve(lambda W: next(batches), [1.0], population=4, batch=4, evaluations=8)
    assert result.logbook.select("survival") == [1, 0.25]


@given(SEEDS, st.integers(2, 9), st.sampled_from([bool, np.int64, np.float64]))
def test_the_packed_population_admits_what_the_plain_one_does(seed, size, dtype):
    rng, plain, packed = np.random.default_rng(seed), Population(size), PackedPopulation(size)
    for count in rng.integers(1, 12, 6):
        children = rng.integers(0, 3, (count, 3)).astype(dtype)
        values = rng.choice([np.nan, np.inf, -np.inf, 0, 1, 2, 3], count)
        assert packed.offer(children, values) == plain.offer(children, values)
        assert packed.values == plain.values
        assert not plain or packed.genomes.tolist() == plain.genomes.tolist()


@given(SEEDS, st.integers(1, 60), st.integers(2, 40), st.floats(0, 0.9), st.booleans())
def test_a_batch_is_split_by_credit_and_parents_are_drawn_by_rank(seed, count, size, claim, greedy):
    rng = np.random.default_rng(seed)
    table = np.column_stack([rng.dirichlet([1] * 3), [1, 30, 3], [1, 1, 2]])
    credit, sweeps, draws = rng.dirichlet([1] * 3), rng.random((3, 4)), rng.random((count, 4))
    before, uniform = sweeps.copy(), draws.copy()
    moves, parents, last = contest.plan(table, credit, sweeps, claim, greedy, size, 1.7, draws)
    shares = (1 - claim) * (0.3 * table[:, 0] + 0.7 * credit) + [0, 0, claim]
    assert np.bincount(moves, minlength=3) == pytest.approx(count * shares, abs=1)
    assert last == moves.searchsorted(2)
    mothers, fathers = linear_ranks(
        uniform[:, :2] ** (table[moves, 1:] if greedy else 1), size, 1.7
    ).T
    assert parents.tolist() == [
        mothers.tolist(),
        ((fathers + (mothers == fathers)) % size).tolist(),
    ]
    turns = 1 + np.arange(count) - moves.searchsorted(moves)
    np.testing.assert_allclose(draws, (before[moves] + np.outer(turns, contest.STRIDES)) % 1)


@pytest.mark.parametrize(("peak", "goal", "pace"), [(0, [0.2, 0.8], 1), (1e3, [0.9, 0.1], 0.25)])
def test_credit_follows_the_mean_gain_unless_that_is_slight(peak, goal, pace):
    table, credit = np.array([[0.9, 1, 1], [0.1, 1, 1]]), np.array([0.5, 0.5])
    values = np.array([7, np.nan, 20, 6.0])
    contest.reward(table, credit, np.array([0, 0, 0, 1]), values, 10.0, float(peak))
    assert credit == pytest.approx(0.5 + pace * (1 - np.exp(-4 / 300)) * (np.array(goal) - 0.5))


@given(SEEDS, st.integers(1, 7), st.integers(4, 30))
def test_the_covariance_update_matches_its_formulas_in_matrices(seed, n, count):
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
        2 / ((n + 1.3) ** 2 + mu),
    )
    cmu = min(1 - c1, 2 * (mu - 1.75 + 1 / mu) / ((n + 2) ** 2 + mu))
    down *= min(1 + c1 / cmu, 1 + 2 / (down @ down) / (mu + 2), (1 - c1 - cmu) / (n * cmu))
    ps = paths[0] + np.sqrt(cs * (2 - cs) * mu) * up @ z
    pc = paths[1] + np.sqrt(cc * (2 - cc) * mu) * up @ y
    learnt = (1 - c1 - cmu * (1 + down.sum())) * C + c1 * np.outer(pc, pc)
    learnt += cmu * y.T * (up + down * n / (z**2).sum(axis=1)) @ y
    pull = np.linalg.norm(ps) / (np.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n**2))) - 1
    change = cs / (1 + 2 * max(0, np.sqrt((mu - 1) / (n + 1)) - 1) + cs) * pull

    moved, shape = mean[0].copy(), np.tril([C, root])
    step = covariance.update(z, order, moved, 0.01, paths, shape)
    assert step == pytest.approx(0.01 * np.exp(min(1, change)))
    np.testing.assert_allclose(moved, mean[0] + 0.01 * up @ y)
    np.testing.assert_allclose(paths, [(1 - cs) * ps, (1 - cc) * pc])
    np.testing.assert_allclose(shape, np.tril([learnt, np.linalg.cholesky(learnt)]), atol=1e-9)


@given(st.floats(0, 1), st.integers(-3, 3))
def test_samples_are_shaped_by_blocks_and_folded_back_into_the_box(unit, turns):
    factor, out = np.array([[1.0, 0], [2, 3], [4, 0]]), np.empty((1, 3))
    mean, period = covariance.unfolded(np.full(3, unit)), 2 + 4 * covariance.MARGIN
    for image in (mean, -2 * covariance.MARGIN - mean):
        start = image + turns * period - 0.5 * np.array([1, 2 + 3 * 2, 4 * 3])
        bounds = np.full(3, 2.0), np.full(3, 6.0)
        covariance.place(out, np.array([[1.0, 2, 3]]), start, 0.5, factor, *bounds, False)
        assert out[0] == pytest.approx([2 + 4 * unit] * 3)
