import numpy as np
import pytest

import evoroc
from evoroc.genetic.genomes.weights import ALL_PAIRS, OWN_PAIR, MovingWeights, Weights

GENES = 30
START, GOAL = np.random.default_rng(1).normal(size=(2, GENES))


def left_to_turn(genome, **options):
    """1 less the cosine between the best weights and the goal. At the start it is about 1."""

    def fitness(W):
        return 1 - W @ GOAL / np.linalg.norm(W, axis=1) / np.linalg.norm(GOAL)

    run = evoroc.evolve(fitness, START, genome=genome, evaluations=1500, **options)
    return run.logbook[-1]["best"]


def test_children_scatter_about_the_parents_centre_as_the_parents_differ():
    rng, centre = np.random.default_rng(0), np.array([3.0, -1, 2])
    own = rng.normal(size=(16, 3)) @ [[1, 1, 0], [0, 0.2, 0], [0, 0, 0]]
    differences = np.vstack([own, -own])
    parents = centre - differences / 2, centre + differences / 2
    children = np.vstack([MovingWeights(centre[None]).mate(*parents, rng) for _ in range(500)])
    moments = own.T @ own / len(own)
    expected = ALL_PAIRS**2 * moments + OWN_PAIR**2 * np.diag(moments.diagonal())
    np.testing.assert_allclose(children.mean(axis=0), centre, atol=0.02)
    np.testing.assert_allclose(np.cov(children.T), expected, atol=0.01)


def test_it_turns_toward_a_far_direction_sooner_than_a_blend_of_two_parents():
    assert left_to_turn(MovingWeights(START[None])) < left_to_turn(Weights(START[None])) / 2


@pytest.mark.parametrize(("population", "batch"), [(64, 1), (8, 32), (2, 1), (16, 100)])
def test_it_gets_there_with_any_population_and_batch(population, batch):
    genome = MovingWeights(START[None], population=population)
    assert left_to_turn(genome, population=population, batch=batch) < 0.1


@pytest.mark.parametrize("population", [2, 64])
def test_on_a_plateau_the_weights_do_not_run_away(population):
    start = np.ones(GENES)
    genome = MovingWeights(start[None], population=population)
    options = {"genome": genome, "population": population, "evaluations": 20_000}
    run = evoroc.evolve(lambda W: np.zeros(len(W)), start, **options)
    assert np.abs(run.population).max() < 1e4


def test_parents_that_are_all_zero_have_children_that_are():
    zeros = np.zeros((4, GENES))
    assert not MovingWeights(zeros).mate(zeros, zeros, np.random.default_rng(0)).any()


def test_a_quarter_of_the_children_leap_in_one_gene_however_short_the_step():
    genome = MovingWeights(START[None])
    for _ in range(50):
        genome.adapt(0, 32)
    leapt = np.abs(genome.mutate(np.zeros((4000, GENES)), np.random.default_rng(0))) > 1e-3
    assert leapt.sum(axis=1).max() == 1 and leapt.any(axis=0).all()
    assert leapt.any(axis=1).mean() == pytest.approx(0.25, abs=0.02)
