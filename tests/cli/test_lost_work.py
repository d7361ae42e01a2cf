import json
import shutil
import signal
from functools import partial
from pathlib import Path

import pytest

from evoroc.search.trial import Trial
from evoroc.tables.customers import customers


@pytest.mark.parametrize("own", [b"customer_id,region\n1,North\n", b"\xff\xfe\0", b"\nnotes"])
def test_a_sample_replaces_only_itself_unless_forced(own, cli, monkeypatch):
    monkeypatch.setattr("evoroc.tables.customers.customers", partial(customers, rows=50))
    sample, file = ("sample", "customers", "--out", "history.csv"), Path("history.csv")
    file.write_bytes(own)
    assert "--force" in cli(*sample, status=2).err
    assert [path.read_bytes() for path in Path().iterdir()] == [own]
    cli(*sample, "--force")
    cli(*sample, "--month", 2)
    assert file.read_text().splitlines()[1].startswith("C02")


def test_ctrl_c_leaves_a_finished_run_and_saves_beside_it(cli, saved_run, monkeypatch):
    def interrupt_once(trial, _):
        if not trial.monitor.stop.is_set():
            signal.raise_signal(signal.SIGINT)

    shutil.copytree(saved_run.path, "run")
    monkeypatch.setattr(Trial, "report_progress", interrupt_once)
    for beside in ("run-interrupted-1", "run-interrupted-2"):
        forced = ("--threads", 1, "--out", "run", "--force")
        done = cli("evolve", "--data", saved_run.data, *forced, status=130)
        assert beside in done.out and "Kept the earlier run in run" in done.err
        assert json.loads(Path(beside, "summary.json").read_text())["search"]["interrupted"]
    for file in saved_run.path.iterdir():
        assert Path("run", file.name).read_bytes() == file.read_bytes()
