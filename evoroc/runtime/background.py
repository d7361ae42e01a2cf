"""Further processes, for slow work that holds the GIL: reading, compiling and drawing."""

import ctypes
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Self, TypeVar

Result = TypeVar("Result")
PR_SET_PDEATHSIG = 1  # Linux: the signal that a process gets when its parent dies


class Forks:
    """Only ever a short cut: with no processes, or if they fail, the caller does the work."""

    def __init__(self, count: int) -> None:
        self._pool = None
        with suppress(OSError, NotImplementedError):  # a system with no semaphores
            if count > 0:
                self._pool = ProcessPoolExecutor(
                    count, multiprocessing.get_context("fork"), _end_with_parent
                )

    def submit(self, task: Callable[[], Result]) -> Future[Result]:
        """Cancelled if there is no process to take it."""
        if self._pool:
            # A fork inherits the mask, so Ctrl-C is left to the command.
            unblocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            try:
                with suppress(OSError, RuntimeError):
                    return self._pool.submit(task)
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, unblocked)
        (refused := Future[Result]()).cancel()
        return refused

    def begin(self, task: Callable[[], Result]) -> Callable[[], Result]:
        """What is returned waits for the result, or else runs the task here."""
        return partial(_result, self.submit(task), task)

    def finish(self) -> None:
        if self._pool:
            self._pool.shutdown()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            for process in multiprocessing.active_children():
                process.kill()
        self.finish()


def may_fork() -> bool:
    """Only a young process on Linux, in which no library's thread can hold a lock."""
    young = "numpy" not in sys.modules and threading.active_count() == 1
    return young and sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1


def _end_with_parent() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def _result(future: Future[Result], task: Callable[[], Result]) -> Result:
    with suppress(Exception):  # the task runs again here, and reports what went wrong
        return future.result()
    return task()
