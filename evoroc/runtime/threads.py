"""evoroc's threads, and keeping BLAS's out of their way."""

import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from evoroc.runtime.deadline import within_share

Result = TypeVar("Result")

_granted: ContextVar[int | None] = ContextVar("threads", default=None)


def thread_count(threads: int | None) -> int:
    """As asked, or the cores that this process may use, a container's limit included."""
    if asked := threads or _granted.get():
        return asked
    from joblib import cpu_count

    return int(cpu_count())


@contextmanager
def granting(threads: int) -> Iterator[None]:
    """Inside, work that has no option for its threads takes this many."""
    token = _granted.set(threads)
    try:
        yield
    finally:
        _granted.reset(token)


def on_threads(
    task: Callable[[Any], Result], items: Iterable[Any], threads: int
) -> Iterator[Result]:
    """Results in order, from a pool of its own, since no thread survives a fork."""
    if threads == 1:
        yield from map(task, items)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        context = copy_context()  # so that messages name options as the caller's do
        yield from pool.map(lambda item: context.copy().run(task, item), items)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def sharing_time(task: Callable[[int], Result], count: int, threads: int) -> list[Result]:
    """As `on_threads` over range(count), where each wave gets its share of the time left."""

    def timed(number: int) -> Result:
        with within_share(1 / math.ceil((count - number + number % threads) / threads)):
            return task(number)

    return list(on_threads(timed, range(count), threads))


class _BlasHold:
    """The limit is process-wide, so overlapping fits share one: the last to end lifts it."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        import scipy.special  # noqa: F401  (it loads SciPy's own BLAS, which can then be limited)

        with self._lock:
            if self._holders == 0:
                self._limit = threadpool_limits(limits=1, user_api="blas")
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if self._holders == 0:
                    self._limit.restore_original_limits()


# With one BLAS thread, sums are added in one order, so no result depends on the core count.
single_threaded_blas = _BlasHold()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=single_threaded_blas.reset)
