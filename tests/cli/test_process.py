import os
import subprocess
import sys
from pathlib import Path

import pytest

from evoroc.cli import main

ROOT = Path(__file__).resolve().parents[2]
FULL = Path("/dev/full")


def broken(kind):
    if kind == "full":
        if not FULL.exists():
            pytest.skip("no device that is always full")
        return FULL.open("w")
    reader, writer = os.pipe()
    os.close(reader)
    return os.fdopen(writer, "w")


@pytest.fixture
def status_with(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(stream, kind, *arguments):
        # Closing flushes, which fails unless the command has dealt with what was left.
        with broken(kind) as file, monkeypatch.context() as patch:
            patch.setattr(sys, stream, file)
            with pytest.raises(SystemExit) as ended:
                main(list(map(str, arguments)))
        return ended.value.code or 0

    return run


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
@pytest.mark.parametrize("kind", ["gone", "full"])
def test_a_run_is_saved_though_nobody_listens(stream, kind, status_with, saved_run):
    train = ("evolve", "--data", saved_run.data, "--method", "logistic", "--out", "run")
    assert status_with(stream, kind, *train) == 0
    assert Path("run/report.html").exists()


def test_a_lost_result_fails_but_a_reader_may_leave(status_with, saved_run, capsys):
    evaluate = ("evaluate", saved_run.path, "--data", saved_run.data, "--json")
    assert status_with("stdout", "gone", *evaluate) == 0
    assert status_with("stdout", "gone", "--help") == 0
    assert status_with("stderr", "full", "evaluate", "nowhere", "--data", "none.csv") == 2
    assert status_with("stdout", "full", *evaluate) == 2
    assert "Cannot write to standard output: No space left" in capsys.readouterr().err


INTERRUPTED_IMPORT = """
import signal, sys, time

def press():
    signal.raise_signal(signal.SIGINT)

def disguised():  # as NumPy's C code does
    try:
        press()
    except KeyboardInterrupt:
        raise ImportError("the extension failed to load") from None

def dropped():  # as the import system's own finalisers do
    type("Finalised", (), {{"__del__": lambda _: press()}})()
    for _ in range(500):
        time.sleep(0.01)

class Finder:
    def find_spec(self, name, *_):
        if name == {module!r}:
            {how}()

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Finder())
from evoroc.cli import main
main(["evolve"])
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "how"),
    [("typer", "press"), ("numpy", "press"), ("numpy", "disguised"), ("typer", "dropped")],
)
def test_ctrl_c_during_imports_exits_130_with_no_traceback(module, how, tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", INTERRUPTED_IMPORT.format(module=module, how=how)],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (done.returncode, done.stderr.strip()) == (130, "Interrupted.")
