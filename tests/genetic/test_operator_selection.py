import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evoroc import Bits, Fitness, Reals, Target, evolve
from evoroc.genetic import operator_selection as contest
from evoroc.genetic.packed import PackedPopulation
from evoroc.genetic.population import Population
from evoroc.genetic.selection import linear_ranks

SEEDS = st.integers(0, 2**32)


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


@given(SEEDS, st.integers(1, 60), st.integers(2, 40), st.booleans())
def test_a_batch_is_split_by_credit_and_parents_are_drawn_by_rank(seed, count, size, greedy):
    rng = np.random.default_rng(seed)
    table = np.column_stack([rng.dirichlet([1] * 3), [1, 30, 3], [1, 1, 2]])
    credit, sweeps, draws = rng.dirichlet([1] * 3), rng.random((3, 4)), rng.random((count, 4))
    before, uniform = sweeps.copy(), draws.copy()
    moves, parents = contest.plan(table, credit, sweeps, greedy, size, 1.7, draws)
    shares = 0.3 * table[:, 0] + 0.7 * credit
    assert np.bincount(moves, minlength=3) == pytest.approx(count * shares, abs=1)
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
