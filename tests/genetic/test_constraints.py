import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from deap import tools
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

from evoroc import Bits, Fitness, InputError, Reals, Target, evolve, plot_trajectory
from evoroc.genetic.genomes.weights import Weights
from evoroc.genetic.population import Individual, Population

BOX = Reals(-5, [5] * 3)


def total(W):
    return W.sum(axis=1)


def in_ball(W):
    return ((W - 2) ** 2).sum(axis=1) - 0.75


@pytest.mark.parametrize(
    "call",
    [
        {"genome": BOX},
        {"start": [0.0, 0, 0]},
        {"genome": BOX, "toolbox": {"select": lambda own, k: tools.selTournament(own, k, 3)}},
    ],
)
def test_an_optimum_on_the_edge_of_a_small_feasible_region_is_found(call):
    result = evolve(total, constraints=in_ball, evaluations=3000, **call)
    assert (result.feasible, result.violation) == (True, 0)
    assert in_ball(result.weights[None]) <= 0
    assert result.logbook[-1]["best"] == result.weights.sum() == pytest.approx(4.5, abs=0.15)
    shares, violations = result.logbook.select("feasible", "violation")
    assert (shares[0], shares[-1]) == (0, 1)
    assert violations[0] > 0
    assert violations == sorted(violations, reverse=True)


def test_the_scale_of_neither_the_fitness_nor_a_constraint_makes_an_infeasible_candidate_win():
    result = evolve(lambda W: 1e200 * total(W), genome=BOX, constraints=lambda W: -1e-200 * W)
    assert result.feasible
    assert result.weights == pytest.approx([0, 0, 0], abs=0.01)


def test_where_nothing_is_feasible_the_least_violation_wins_and_the_result_says_so():
    result = evolve(total, genome=Bits(9), constraints=lambda W: 2.0 - W[:, :2], evaluations=3000)
    assert (result.feasible, result.violation) == (False, 2)
    assert result.weights.tolist() == [True] * 2 + [False] * 7
    assert "Nothing feasible" in str(result)
    assert evolve(total, genome=Bits(3), evaluations=9).feasible


@given(st.integers(0, 2**32), st.integers(2, 9))
def test_a_population_holds_the_least_violations_and_then_the_least_values(seed, size):
    rng, population = np.random.default_rng(seed), Population(size)
    violations, values = rng.choice([0, 0, 1, 2, np.inf], (2, 30))
    for batch in np.split(np.arange(30), 5):
        population.offer(batch[:, None], values[batch], violations[batch])
    best = sorted(zip(violations, values, strict=True))[:size]
    assert list(zip(population.violations, population.values, strict=True)) == best
    assert population.entry_limit == (np.inf if best[-1][0] else best[-1][1])


def test_deaps_comparisons_put_feasibility_first_also_after_a_copy():
    good, broken = Individual([0], (9.0, 9.0)), Individual([1], (1.0, 1.0), violation=0.1)
    for twin in (broken, copy.deepcopy(broken), pickle.loads(pickle.dumps(broken))):
        assert tools.selBest([twin, good], 1)[0] is good
        assert good.fitness.dominates(twin.fitness)
        assert not twin.fitness.dominates(good.fitness)


@pytest.mark.parametrize(("least", "violation"), [(1, 0), (30, 15)])
def test_a_front_holds_only_the_feasible_or_else_the_least_violating(least, violation):
    result = evolve(lambda W: W[:, :2], genome=BOX, constraints=lambda W: least - total(W))
    assert result.violation == pytest.approx(violation)
    assert np.maximum(least - total(result.front), 0) == pytest.approx(violation)
    assert len(result.front) > 50 or violation


def test_a_fitness_need_not_be_defined_where_it_is_infeasible_and_a_nan_constraint_drops():
    result = evolve(
        lambda W: np.where(in_ball(W) > 0, np.nan, total(W)),
        genome=BOX,
        constraints=lambda W: np.where(W[:, 0] < 1.8, np.nan, in_ball(W)),
    )
    assert result.feasible
    assert 1.8 <= np.array(result.population)[:, 0].min() < 1.85


def test_early_rejection_and_an_executor_change_nothing():
    matrix = np.random.default_rng(0).normal(size=(6000, 3))
    fitness = Fitness(matrix, total(matrix) + matrix[::-1, 0] > 2, Target(cr=0.9))
    call = {"start": [1.0, 1, 1], "constraints": lambda W: W[:, 0] - 0.5, "evaluations": 600}
    call["genome"] = Weights(np.ones((1, 3)))
    plain = evolve(lambda W: fitness(W), **call)
    assert list(evolve(fitness, **call).logbook) == list(plain.logbook)
    with ThreadPoolExecutor(2) as pool:
        assert list(evolve(fitness, executor=pool, threads=2, **call).logbook) == list(
            plain.logbook
        )


def test_the_trajectory_shows_the_feasible_share():
    result = evolve(total, genome=BOX, constraints=in_ball, evaluations=900)
    ax = plot_trajectory(result, show="feasible", ax=Figure().subplots())
    assert ax.lines[0].get_ydata().tolist() == result.logbook.select("feasible")
    [shade] = plot_trajectory(result, ax=Figure().subplots()).collections
    assert shade.get_label().startswith("feasible share")
    with pytest.raises(InputError, match="only a search with constraints"):
        plot_trajectory(evolve(total, genome=BOX, evaluations=9), show="feasible", ax=ax)


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ([in_ball], "must be a function"),
        (lambda W: total(W) <= 1, "cost - limit"),
        (lambda W: W.T, "column_stack"),
        (lambda W: None, "must return numbers"),
        (lambda W: W[:, : 1 + (len(W) < 64)], "as many for every candidate"),
        (lambda W: np.full(len(W), np.nan), "a constraint is NaN"),
    ],
)
def test_constraints_that_are_not_numbers_for_each_candidate_are_refused(constraints, message):
    with pytest.raises(InputError, match=message):
        evolve(total, genome=BOX, constraints=constraints)


@pytest.mark.parametrize("seed", range(8))
def test_two_genes_slide_along_a_curved_constraint_to_its_end(seed):
    def limits(W):
        return np.column_stack([330 - np.pi * W[:, 0] ** 2 * W[:, 1], W[:, 0] - 3.3])

    def area(W):
        return W[:, 0] * W.sum(axis=1)

    can = evolve(area, genome=Reals(1, [10, 30]), constraints=limits, seed=seed)
    assert can.feasible and can.weights == pytest.approx([3.3, 9.646], abs=1e-3)
