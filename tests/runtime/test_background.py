import os
import subprocess
import sys
from pathlib import Path

import pytest

from evoroc.runtime.background import Forks, may_fork

forks = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="nothing is forked"
)

YOUNG_PROCESS = """
import os, signal, time
from functools import partial
from evoroc.runtime.background import Forks, may_fork

def only_at_home(fail):
    return "home" if os.getpid() == home else fail()

home = os.getpid()
with Forks(may_fork()) as forks:
    fork = forks.begin(os.getpid)()
"""


def young(code):
    """It ends only when every process that holds its output has ended."""
    done = subprocess.run(
        [sys.executable, "-c", YOUNG_PROCESS + code],
        cwd=Path(__file__).resolve().parents[2],
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.stderr == ""
    return done.stdout.split()


@forks
def test_work_is_done_aside_and_at_home_once_that_fails():
    code = """
    print(fork != home, forks.begin(partial(only_at_home, partial(int, "x")))())
    os.kill(fork, signal.SIGINT)
    print(forks.begin(os.getpid)() == fork)
    print(forks.begin(partial(only_at_home, partial(os._exit, 1)))())
    print(forks.begin(os.getpid)() == home)
    """
    assert young(code) == ["True", "home", "True", "home", "True"]


@forks
@pytest.mark.parametrize("end", ["pass", "os.kill(home, signal.SIGKILL)"])
def test_no_fork_outlives_the_command(end):
    code = f"""
    print(forks.submit(partial(time.sleep, 600)).cancelled(), flush=True)
    {end}
    """
    assert young(code) == ["False"]


def test_a_process_with_libraries_loaded_is_never_forked():
    with Forks(may_fork()) as none:
        assert none.begin(os.getpid)() == os.getpid()
