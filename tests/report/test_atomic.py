import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from evoroc import InputError
from evoroc.report import run_figures
from evoroc.report.atomic import atomic_file, atomic_folder

OWN = ("model.json", "summary.json")


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def race(folder, force):
    """Writers that have all finished their files before the first one moves in."""
    ready = threading.Barrier(4)

    def write(name):
        try:
            with atomic_folder(folder, OWN, force) as scratch:
                for file in OWN:
                    (scratch / file).write_text(name)
                ready.wait(10)
        except InputError as error:
            assert "already holds a run" in str(error)
            return None
        return name

    with ThreadPoolExecutor(4) as pool:
        winners = list(filter(None, pool.map(write, "abcd")))
    [kept] = {(folder / file).read_text() for file in OWN}
    assert kept in winners
    assert list(folder.parent.iterdir()) == [folder]
    return winners


@pytest.mark.parametrize("exists", [False, True])
def test_of_several_runs_into_one_folder_exactly_one_wins(exists, tmp_path):
    if exists:
        (tmp_path / "run").mkdir()
    assert len(race(tmp_path / "run", force=False)) == 1


def test_forced_runs_into_one_folder_take_turns_and_keep_the_users_files(tmp_path):
    race(tmp_path / "run", force=False)
    (tmp_path / "run/mine.txt").write_text("mine")
    for _ in range(10):
        assert len(race(tmp_path / "run", force=True)) == 4
    assert (tmp_path / "run/mine.txt").read_text() == "mine"


def test_a_run_that_is_overtaken_exits_2_and_leaves_the_winner(cli, saved_run, monkeypatch):
    def overtaken(findings, *_):
        Path("run").mkdir()
        Path("run/model.json").write_text("the winner's")
        return {}

    monkeypatch.setattr(run_figures, "draw_run", overtaken)
    done = cli("evolve", "--data", saved_run.data, "--method", "logistic", "--out", "run", status=2)
    assert "run already holds a run" in done.err
    assert [file.read_text() for file in Path("run").iterdir()] == ["the winner's"]


@pytest.mark.parametrize("kept", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode(kept, cli, saved_run):
    Path("scores.csv").touch()
    Path("scores.csv").chmod(kept)
    cli("score", saved_run.path, "--data", saved_run.data, "--out", "scores.csv")
    assert mode("scores.csv") == kept
    assert Path("scores.csv").stat().st_size


def test_a_replaced_run_keeps_the_modes_of_its_folder_and_files(tmp_path):
    race(run := tmp_path / "run", force=False)
    usual = mode(run / "summary.json")
    run.chmod(0o750)
    (run / "model.json").chmod(0o600)
    race(run, force=True)
    assert [mode(run), *(mode(run / file) for file in OWN)] == [0o750, 0o600, usual]


def test_only_a_private_output_is_staged_in_a_private_folder(tmp_path):
    """On Windows, a folder of mode 700 gives its files an access list that they keep."""
    (tmp_path / "usual").mkdir()
    with atomic_folder(tmp_path / "run", OWN, force=False) as scratch:
        assert mode(scratch.parent) == mode(tmp_path / "usual")
    for expected in (mode(tmp_path / "usual"), 0o700):
        with atomic_file(tmp_path / "scores.csv") as scratch:
            scratch.touch(0o600)
            assert mode(scratch.parent) == expected
