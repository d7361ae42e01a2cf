import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="nothing is forked"
    ),
]

COMMAND = """
import sys
from evoroc.cli import main
try:
    main(["evolve", *sys.argv[1:]])
finally:
    print("loaded:", *sorted({"numba", "polars", "matplotlib"} & set(sys.modules)))
"""


def in_a_young_process(*arguments):
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).resolve().parents[2])}
    command = [sys.executable, "-c", COMMAND, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)


def test_reading_and_drawing_aside_leave_the_very_same_run(cli):
    cli("sample", "customers", "--out", "rows.csv")
    flags = ("--data", "rows.csv", "--champion", "old_score", "--by", "region", "--out", "run")
    cli("evolve", *flags)
    here = Path("run").rename("here")
    assert in_a_young_process(*flags).stdout.endswith("loaded: numba\n")
    assert len(files := sorted(own.name for own in here.iterdir())) == 7
    assert [n for n in files if (here / n).read_bytes() != Path("run", n).read_bytes()] == []


def test_a_file_that_cannot_be_read_aside_gets_its_one_message(cli):
    Path("rows.csv").write_text("age,churn\n31,0\n45,1,7\n52,0\n")
    expected = cli("evolve", "--data", "rows.csv", status=2).err
    done = in_a_young_process("--data", "rows.csv")
    assert (done.returncode, done.stderr) == (2, expected)
    assert not Path("runs").exists()
