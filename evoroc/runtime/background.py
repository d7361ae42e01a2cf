"""Further processes, for slow work that holds the GIL: reading, compiling and drawing."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

Result = TypeVar("Result")


class BackgroundWorker:
    """Takes tasks in order. Only ever a short cut: without it, or if it fails, all works alike."""

    def __init__(self, pipe: Any = None) -> None:
        self._pipe, self._unanswered = pipe, 0

    def prepare(self, task: Callable[[], object]) -> None:
        """Begin a task that only makes later work quicker."""
        if self._pipe:
            with suppress(OSError):
                self._pipe.send(task)
                self._unanswered += 1

    def await_first(self, meanwhile: Callable[[], object]) -> None:
        """Wait for the earliest unfinished task. If that will take a while, use the time."""
        if self._unanswered:
            if not self._pipe.poll():
                meanwhile()
            with suppress(EOFError, OSError):
                self._answer()

    def begin(self, task: Callable[[], Result]) -> Callable[[], Result]:
        """Begin the last task. What is returned waits for its result, or else runs it here."""
        earlier = self._unanswered
        self.prepare(task)
        begun = self._unanswered > earlier

        def result() -> Result:
            with suppress(EOFError, OSError):
                if begun:
                    return [self._answer() for _ in range(self._unanswered)][-1]
            return task()

        return result

    def _answer(self) -> Any:
        self._unanswered -= 1
        return self._pipe.recv()


def may_fork() -> bool:
    """Only a young process on Linux, in which no library's thread can hold a lock."""
    young = "numpy" not in sys.modules and threading.active_count() == 1
    return young and sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1


@contextmanager
def background_worker(forked: bool) -> Iterator[BackgroundWorker]:
    """Since `may_fork` was asked, this process must have done no more than import evoroc."""
    if forked:
        with _fork(_serve) as pipe:
            yield BackgroundWorker(pipe)
    else:
        yield BackgroundWorker()


def on_forks(task: Callable[[Any], Result], items: Sequence[Any], most: int) -> list[Result]:
    """Side by side in a background worker, which has no threads. Elsewhere, one after another."""
    parts = min(most, len(items)) if multiprocessing.current_process().name == __name__ else 1

    def send(part: int, pipe: Any) -> None:
        pipe.send(list(map(task, items[part::parts])))

    with ExitStack() as forks:
        pipes = [forks.enter_context(_fork(partial(send, part))) for part in range(1, parts)]
        done = [list(map(task, items[::parts])), *(pipe.recv() for pipe in pipes)]
    return [done[place % parts][place // parts] for place in range(len(items))]


def _serve(pipe: Any) -> None:
    while True:
        pipe.send(pipe.recv()())


@contextmanager
def _fork(work: Callable[[Any], None]) -> Iterator[Any]:
    """A pipe to `work`. It closes if that fails, and the fork ends once nobody listens."""
    ours, theirs = multiprocessing.Pipe()

    def run() -> None:
        ours.close()
        with suppress(Exception):  # the caller does the work again, and reports what went wrong
            work(theirs)

    process = multiprocessing.get_context("fork").Process(target=run, name=__name__)
    # The fork inherits the mask, so Ctrl-C is left to the command.
    unblocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        with theirs, suppress(OSError):
            process.start()
        signal.pthread_sigmask(signal.SIG_SETMASK, unblocked)
        yield ours
    finally:
        ours.close()
        if process.pid:
            process.kill()
            process.join()
