import os
import socket
import threading
import time

import dask
import pytest
from distributed import LocalCluster, get_worker

import evoroc
from evoroc.runtime.workers import connect
from evoroc.search.monitor import Monitor
from evoroc.settings import Roles
from evoroc.tables.examples import frame_examples
from evoroc.training.pipeline import train
from evoroc.training.request import Request

pytestmark = pytest.mark.slow


def small_cluster(workers, **options):
    addresses = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(n_workers=workers, threads_per_worker=1, **addresses, **options)


@pytest.fixture(scope="module")
def cluster():
    with small_cluster(2) as local:
        yield local


def tasks_run(cluster):
    return sum(prefix.state_counts["memory"] for prefix in cluster.scheduler.task_prefixes.values())


def test_the_guard_and_restarts_give_the_local_result(cluster, xy):
    options, before = {"restarts": 2, "evaluations": 300, "refine": True}, tasks_run(cluster)
    remote = evoroc.fit(*xy(), scheduler=cluster.scheduler_address, **options)
    local = evoroc.fit(*xy(), **options)
    assert (remote.summary, remote.history) == (local.summary, local.history)
    assert tasks_run(cluster) >= before + 6


def test_compare_gives_the_local_result(cluster, cli, saved_run):
    command = (
        "compare",
        "--data",
        saved_run.data,
        "--folds",
        2,
        "--evaluations",
        100,
        "--rounds",
        2,
        "--json",
    )
    assert (
        cli(*command, "--scheduler", cluster.scheduler_address).json
        == cli(*command, "--threads", 1).json
    )


def test_losing_every_worker_in_turn_loses_no_result(cluster, tmp_path):
    def task(shared, item):
        if not (death := tmp_path / str(get_worker().name)).exists():
            death.touch()
            os._exit(1)
        return sum(shared) + item

    with connect(cluster.scheduler_address, 1) as workers:
        assert list(workers.map(task, list(range(1000)), range(8))) == list(range(499500, 499508))
    assert len(list(tmp_path.iterdir())) == 2


def test_a_task_that_kills_its_workers_gets_a_clear_error():
    with (
        small_cluster(1, scheduler_kwargs={"allowed_failures": 0}) as own,
        connect(own.scheduler_address, 1) as workers,
        pytest.raises(evoroc.InputError, match="more memory"),
    ):
        list(workers.map(lambda *_: os._exit(1), None, range(2)))


def test_losing_the_scheduler_gets_a_clear_error():
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),  # or closing it takes 30 s
        small_cluster(1, processes=False, protocol="tcp") as own,
        pytest.raises(evoroc.InputError, match="Lost the Dask scheduler"),
        connect(own.scheduler_address, 1) as workers,
    ):
        threading.Timer(0.5, own.sync, [own.scheduler.close]).start()
        list(workers.map(lambda *_: time.sleep(1), None, range(60)))


def test_workers_with_another_evoroc_are_refused(cluster, xy, monkeypatch):
    monkeypatch.setattr("evoroc.runtime.workers.__version__", "99")
    with pytest.raises(evoroc.InputError, match="lack evoroc 99"):
        evoroc.fit(*xy(), scheduler=cluster.scheduler_address)


def test_a_closed_port_gets_a_clear_error(cli, saved_run):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        err = cli("evolve", "--data", saved_run.data, "--scheduler", address, status=2).err
    assert f"Cannot reach a Dask scheduler at {address}" in err


def test_progress_comes_back_from_the_workers(cluster, xy):
    shares = []
    request = Request.of({"scheduler": cluster.scheduler_address, "evaluations": 2000})
    train(frame_examples(*xy(), Roles()), request, Monitor(progress=shares.append))
    assert len(set(shares)) > 10
    assert shares == sorted(shares)
