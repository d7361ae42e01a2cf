import multiprocessing
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

from evoroc import Fitness, InputError, Reals, Target, evolve

GENOME = Reals(-1, [1] * 3)
MATRIX = np.random.default_rng(0).normal(size=(500, 3))


def same(fitness, executor, **options):
    alone = evolve(fitness, genome=GENOME, evaluations=129)
    spread = evolve(fitness, genome=GENOME, evaluations=129, executor=executor, **options)
    np.testing.assert_array_equal(spread.population, alone.population)
    assert list(spread.logbook) == list(alone.logbook)


@pytest.mark.parametrize("threads", [None, 3])
@pytest.mark.parametrize(
    "fitness", [np.cos, lambda W: W[:, 0], Fitness(MATRIX, MATRIX[:, 0] > 1, Target(cr=0.9))]
)
def test_threads_give_the_same_search(fitness, threads):
    with ThreadPoolExecutor(3) as pool:
        same(fitness, pool, threads=threads)


def test_candidates_are_scored_side_by_side_in_as_many_tasks_as_asked():
    meeting, sizes = threading.Barrier(4, timeout=20), []

    def fitness(W):
        meeting.wait()
        sizes.append(len(W))
        return W[:, 0]

    with ThreadPoolExecutor(4) as pool:
        for threads in (None, 4):
            evolve(fitness, genome=GENOME, evaluations=8, executor=pool, threads=threads)
    assert sizes == [1] * 8 + [2] * 4


def test_processes_give_the_same_search_and_say_what_they_cannot_take():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        same(partial(np.sum, axis=1), pool)
        with pytest.raises(InputError, match="top level of a module"):
            evolve(lambda W: W[:, 0], genome=GENOME, executor=pool)


def test_a_dask_cluster_gives_the_same_search():
    from distributed import Client

    local = {
        "processes": False,
        "n_workers": 1,
        "host": "127.0.0.1",
        "protocol": "tcp",
        "dashboard_address": None,
    }
    with Client(**local) as client:
        same(np.cos, client.get_executor(), threads=2)


def test_the_fitnesss_own_error_comes_through_and_a_wrong_executor_is_refused():
    with ThreadPoolExecutor(2) as pool, pytest.raises(ZeroDivisionError):
        evolve(lambda W: 1 / 0, genome=GENOME, executor=pool)
    for wrong in (4, ThreadPoolExecutor):
        with pytest.raises(InputError, match="executor= takes"):
            evolve(np.cos, genome=GENOME, executor=wrong)
