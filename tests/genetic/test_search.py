import copy
import pickle
import random
import warnings
from functools import partial

import numpy as np
import pytest
from deap import base, tools

from evoroc import Fitness, InputError, InputWarning, Target, evolve, fit
from evoroc.genetic.genomes.weights import Weights
from evoroc.genetic.population import Individual, Population
from evoroc.genetic.selection import linear_ranks, select_by_rank
from evoroc.weights import screening


def planted(features=8, rows=1500):
    rng = np.random.default_rng(0)
    matrix, answer = rng.normal(size=(rows, features)), rng.normal(size=features)
    y = matrix @ answer > np.quantile(matrix @ answer, 0.8)
    return Fitness(matrix, y, Target(ca=0.98, cr=0.98)), answer, rng.normal(size=(64, features))


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def stock(mate=tools.cxBlend, **options):
    toolbox = base.Toolbox()
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", mate, **options)
    toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=0.2, indpb=0.2)
    return toolbox


def sphere(W):
    return ((W - 3) ** 2).sum(axis=1)


@pytest.mark.parametrize("toolbox", [None, stock(alpha=0.5), stock(tools.cxTwoPoint)])
def test_a_planted_answer_is_found_from_random_weights(toolbox):
    fitness, answer, start = planted()
    result = evolve(fitness, start, toolbox=toolbox)
    assert cosine(result.weights, answer) > 0.99
    assert fitness(result.weights)[0] == result.logbook[-1]["best"] <= 0
    assert fitness(result.population).tolist() == [m.fitness.values[0] for m in result.population]


def test_a_thousand_columns_still_make_progress():
    fitness, answer, noise = planted(1000, 2000)
    start = answer + noise[0]
    assert fitness(evolve(fitness, start).weights)[0] < 0.6 * fitness(start)[0]


def test_ranks_follow_genitors_formula():
    assert linear_ranks(np.array([0, 0.25, 0.5, 0.75, 0.99]), 100, 1.5).tolist() == [
        0,
        17,
        38,
        63,
        98,
    ]


@pytest.mark.parametrize("bias", [1, 1.7, 2])
def test_parents_are_drawn_by_linear_rank_and_differ(bias):
    members = Population(10)
    members.offer(np.arange(10.0)[:, None], list(range(10)))
    mothers, fathers = select_by_rank(members, 100_000, bias, np.random.default_rng(0))
    expected = (bias - 2 * (bias - 1) * (np.arange(10) + 0.5) / 10) / 10
    assert np.bincount(mothers[:, 0].astype(int)) / 100_000 == pytest.approx(expected, abs=0.004)
    assert (mothers != fathers).all()


def test_a_tie_with_the_worst_gets_in_but_no_worse_child_copy_or_nan():
    population = Population(2)
    offers = [(1, 1), (2, 5), (3, 6), (1, 1), (4, np.nan), (5, 5)]
    entered = [population.offer(np.array([[gene]], float), [gap]) for gene, gap in offers]
    assert entered == [True, True, False, False, False, True]
    assert population.genomes[:, 0].tolist() == [1, 5]


def test_the_start_is_returned_unless_strictly_beaten():
    assert evolve(lambda W: np.zeros(len(W)), [1.0, 2.0], evaluations=500).weights.tolist() == [
        1,
        2,
    ]


@pytest.mark.parametrize(
    "target", [Target(ca=0.5, cr=0.9), Target(cr=0.9), Target(ca=0.5), Target(contact=0.1)]
)
def test_neither_early_rejection_nor_threads_change_a_run(target, monkeypatch):
    monkeypatch.setattr(screening, "CELLS_A_THREAD", 1)
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(6000, 10))
    fitness = Fitness(matrix, matrix[:, :3].sum(axis=1) + rng.normal(size=6000) > 3, target)
    start = np.ones((1, 10))
    in_full = evolve(lambda W: fitness(W), start, genome=Weights(start), evaluations=2000)
    for threads in (1, 3):
        screened = evolve(fitness, np.ones(10), evaluations=2000, threads=threads)
        assert list(screened.logbook) == list(in_full.logbook)
        np.testing.assert_array_equal(screened.population, in_full.population)


@pytest.mark.parametrize("toolbox", [None, stock(alpha=0.5)])
def test_the_seed_decides_the_result_and_global_random_state_is_untouched(toolbox):
    def states():
        return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002

    results = []
    for seed in (0, 0, 1):
        random.seed(len(results))
        before = states()
        results.append(
            evolve(sphere, np.ones(4), evaluations=300, seed=seed, toolbox=toolbox).weights
        )
        assert states() == before
    assert results[0].tolist() == results[1].tolist() != results[2].tolist()


@pytest.mark.parametrize(("population", "batch"), [(64, 32), (2, 1)])
def test_identical_starts_diversify_and_the_budget_is_spent_exactly(population, batch):
    asked = []
    result = evolve(
        lambda W: asked.append(len(W)) or sphere(W),
        np.zeros((64, 3)),
        evaluations=777,
        population=population,
        batch=batch,
    )
    assert sum(asked) == result.logbook[-1]["evaluations"] == 777
    assert len(np.unique(result.population, axis=0)) == population
    assert result.logbook[-1]["best"] < 1


def test_a_nan_from_a_users_mutation_or_fitness_is_never_the_best():
    def spoil(child):
        child[0] = np.nan if random.random() < 0.5 else child[0] + random.gauss(0, 1)
        return (child,)

    result = evolve(
        lambda W: np.where(W[:, 0] > 2, np.nan, sphere(W)),
        np.ones(2),
        evaluations=1000,
        toolbox={"mutate": spoil},
    )
    assert 1.9 < result.weights[0] <= 2
    assert np.isfinite(result.population).all()


def test_a_callback_sees_each_record_and_can_stop_and_a_population_can_go_on():
    seen = []
    first = evolve(
        sphere, np.ones(5), callback=lambda record: seen.append(record) or len(seen) == 3
    )
    assert seen == list(first.logbook)
    assert [record["evaluations"] for record in seen] == [64, 96, 128]
    assert all(record["best"] <= record["median"] <= record["worst"] for record in seen)
    second = evolve(sphere, first.population, evaluations=500)
    assert second.logbook[0]["worst"] == seen[-1]["worst"]
    assert second.logbook[-1]["best"] < seen[-1]["best"]


def test_with_no_budget_the_search_stops_when_progress_has():
    flat = evolve(lambda W: np.zeros(len(W)), np.ones(3), evaluations=None)
    assert flat.logbook[-1]["evaluations"] < 1200


def test_a_time_limit_ends_an_endless_budget():
    assert (
        evolve(sphere, np.ones(3), evaluations=10**12, time_limit=0.05).logbook[-1]["evaluations"]
        < 10**12
    )


def test_individuals_keep_their_fitness_when_cloned_or_pickled():
    individual = Individual([1, 2], (0.5,))
    for twin in (copy.deepcopy(individual), pickle.loads(pickle.dumps(individual))):
        assert (twin.tolist(), twin.fitness.values) == ([1, 2], (0.5,))


def test_a_clone_without_values_takes_as_many_objectives_as_it_is_given():
    individual = Individual([1, 2], (0.5, 3.0))
    del individual.fitness.values
    for twin in (copy.deepcopy(individual), pickle.loads(pickle.dumps(individual))):
        assert not twin.fitness.valid
        twin.fitness.values = 1.0, 2.0
        assert (twin.fitness.wvalues, individual.fitness.valid) == ((-1, -2), False)


@pytest.mark.parametrize(
    ("operators", "objectives", "reason"),
    [
        ({"select": tools.selRoulette}, 1, "positive and maximised"),
        ({"select": partial(tools.selStochasticUniversalSampling)}, 1, "positive and maximised"),
        ({"select": lambda members, k: tools.selRoulette(members, k)}, 2, "positive and maximised"),
        ({"select": tools.selTournamentDCD}, 2, "four members"),
        ({"mate": partial(tools.cxESBlend, alpha=0.1)}, 1, "no strategy"),
        ({"mutate": partial(tools.mutESLogNormal, c=1, indpb=1)}, 1, "no strategy"),
        ({"mate": tools.cxOrdered}, 1, "cxOrdered cannot work.*suits the genome"),
        ({"mutate": tools.mutGaussian}, 1, "missing 3 required"),
    ],
)
def test_a_stock_operator_that_cannot_work_is_refused_with_the_reason(
    operators, objectives, reason
):
    size = 3 if objectives == 2 else 8
    with pytest.raises(InputError, match=reason):
        evolve(lambda W: W[:, :objectives], np.ones(3), toolbox=operators, population=size)


def test_an_error_in_a_users_own_operator_comes_through():
    with pytest.raises(ZeroDivisionError):
        evolve(sphere, np.ones(3), toolbox={"mutate": lambda child: 1 / 0})


@pytest.mark.parametrize(
    ("fitness", "options", "message"),
    [
        (lambda W: 1.0, {}, "one number for each"),
        (lambda W: np.full(len(W), np.nan), {}, "NaN at the start"),
        (sphere, {"toolbox": {"mutate": lambda child: None}}, "toolbox.mutate must return"),
        (sphere, {"toolbox": {"mutation": print}}, "select, mate or mutate"),
        (sphere, {"bias": 3}, "from 1 to 2"),
        (sphere, {"population": 1}, "at least 2"),
    ],
)
def test_misuse_is_refused_with_its_cause(fitness, options, message):
    with pytest.raises(InputError, match=message):
        evolve(fitness, np.ones(3), **options)


def test_an_operator_under_another_name_gets_a_warning_but_deaps_extras_do_not(xy):
    toolbox = stock(alpha=0.5)
    toolbox.register("evaluate", sphere)
    toolbox.register("coin", random.randint, 0, 1)
    toolbox.register("attr_float", random.random)
    toolbox.register("individual", tools.initRepeat, list, toolbox.attr_float, 3)
    toolbox.register("herd", tools.initRepeat, list, toolbox.individual)
    with warnings.catch_warnings(action="error"):
        evolve(sphere, np.ones(3), toolbox=toolbox, evaluations=9)
    toolbox.register("crossover", tools.cxTwoPoint)
    for call in (partial(evolve, sphere, np.ones(3)), partial(fit, *xy(300), guard=False)):
        with pytest.warns(InputWarning, match="'crossover' will.*'select', 'mate' or 'mutate'"):
            call(toolbox=toolbox, evaluations=9)


def test_a_call_without_a_genome_ends_where_the_first_release_did():
    result = evolve(lambda W: ((W - 1) ** 2).sum(axis=1), [3.0, -2, 0], evaluations=300)
    assert result.weights == pytest.approx([1.763562172, 0.436532532, 1.453972823])
