import os
import subprocess
import sys
from pathlib import Path

import pytest

from evoroc.runtime.background import background_worker, may_fork, on_forks

YOUNG_PROCESS = """
import os, time
from functools import partial
from evoroc.runtime.background import background_worker, may_fork, on_forks

def who(item):
    return item, os.getpid()

def only_at_home():
    return "home" if os.getpid() == home else 1 / 0

home = os.getpid()
with background_worker(may_fork()) as side:
    side.prepare(partial(time.sleep, 0.5))
    side.prepare(int)
    side.await_first(lambda: print("meanwhile"))
    items, processes = zip(*side.begin(partial(on_forks, who, "abcde", 3))())
    print("".join(items), len(set(processes) - {home}))
    print(side.begin(only_at_home)(), side.begin(os.getpid)() == home)
"""


@pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="nothing is forked"
)
def test_work_is_done_aside_in_order_and_at_home_once_that_fails():
    root = Path(__file__).resolve().parents[2]
    done = subprocess.run(
        [sys.executable, "-c", YOUNG_PROCESS], cwd=root, capture_output=True, text=True, timeout=60
    )
    assert (done.stdout.split("\n"), done.stderr) == (["meanwhile", "abcde 3", "home True", ""], "")


def test_a_process_with_libraries_loaded_is_never_forked():
    with background_worker(may_fork()) as side:
        assert side.begin(lambda: on_forks(lambda _: os.getpid(), "ab", 2))() == [os.getpid()] * 2
