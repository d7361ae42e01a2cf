import os
import socket

import pytest
from distributed import LocalCluster

import evoroc
from evoroc.training.workers import connect


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as local:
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


def test_losing_a_worker_loses_no_result(cluster, tmp_path):
    def task(shared, item):
        if item == 3 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return sum(shared) + item

    with connect(cluster.scheduler_address, 1) as workers:
        assert list(workers.map(task, list(range(1000)), range(8))) == list(range(499500, 499508))
    assert (tmp_path / "died").exists()


def test_workers_with_another_evoroc_are_refused(cluster, xy, monkeypatch):
    monkeypatch.setattr("evoroc.training.workers.__version__", "99")
    with pytest.raises(evoroc.InputError, match="lack evoroc 99"):
        evoroc.fit(*xy(), scheduler=cluster.scheduler_address)


def test_a_closed_port_gets_a_clear_error(cli, saved_run):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        err = cli("evolve", "--data", saved_run.data, "--scheduler", address, status=2).err
    assert f"Cannot reach a Dask scheduler at {address}" in err
