"""Sending tasks to a Dask cluster through joblib, so that a lost worker costs only time."""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future
from typing import Any

import dask
from distributed import KilledWorker
from joblib import Parallel, delayed
from joblib._dask import DaskDistributedBackend

from evoroc.errors import InputError
from evoroc.runtime.threads import Result


class _Backend(DaskDistributedBackend):
    def effective_n_jobs(self, n_jobs: int) -> int:
        """Never 1, at which joblib would run the tasks on this machine."""
        return max(2, int(super().effective_n_jobs(n_jobs)))

    def submit(self, func: Any, callback: Any = None) -> Future[Any]:
        """joblib would wait for ever on a task that the scheduler has given up."""
        future: Future[Any] = super().submit(func, callback)
        future.add_done_callback(lambda done: done.exception() and callback(done.exception()))
        return future


def on_cluster(client: Any, tasks: Sequence[Callable[[Any], Result]], shared: Any) -> list[Result]:
    """task(shared) for each task.

    The data goes as a task of its own, which the scheduler can run again. Scattered data would
    not do: Dask soon drops the spare copies, and the last one dies with its worker.
    """
    scheduler = client.scheduler.address
    try:
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}):
            data = client.submit(lambda: shared, pure=False)
        parallel = Parallel(-1, backend=_Backend(client=client), batch_size=1)
        return list(parallel(delayed(task)(data) for task in tasks))
    except KilledWorker:
        raise InputError(
            f"The workers of {scheduler} keep dying on one task. Give each more memory."
        ) from None
    except (CancelledError, OSError):
        raise InputError(
            f"Lost the Dask scheduler at {scheduler}. Start it again, or leave out --scheduler."
        ) from None
