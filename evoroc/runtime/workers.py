"""Running independent tasks on threads, on processes or on a Dask cluster."""

import importlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from evoroc import __version__
from evoroc.errors import InputError, import_extra
from evoroc.runtime.threads import Result, on_threads, single_threaded_blas
from evoroc.wording import on_command_line, option, spelling_flags

CONNECT_SECONDS = 3
WORKER_SECONDS = 30


@dataclass(frozen=True)
class Workers:
    """Where tasks run: on this machine's cores, or on the cluster of a Dask `client`."""

    threads: int
    client: Any = None

    @property
    def count(self) -> int:
        return self.threads if self.client is None else max(1, sum(self.client.nthreads().values()))

    def relay(self, progress: Callable[[float], None]) -> Callable[[float], None]:
        """`progress`, in a form that a task can call wherever it runs."""
        if self.client is None:
            return progress
        from evoroc.runtime.cluster import Relay

        return Relay.to(progress, self.client)

    def map(
        self,
        task: Callable[[Any, Any], Result],
        shared: Any,
        items: Sequence[Any],
        *,
        processes: bool = False,
    ) -> Iterator[Result]:
        """task(shared, item) for each item, in order. A cluster is sent `shared` once."""
        remotely = partial(_remotely, on_command_line.get(), task)
        if self.client is not None:
            from evoroc.runtime.cluster import on_cluster

            yield from on_cluster(self.client, [partial(remotely, i) for i in items], shared)
        elif processes and self.threads > 1:
            from joblib import Parallel, delayed

            jobs = min(self.threads, len(items))
            parallel = Parallel(jobs, backend="loky", batch_size=1, return_as="generator")
            yield from parallel(delayed(remotely)(item, shared) for item in items)
        else:
            yield from on_threads(partial(task, shared), items, self.threads)


def _remotely(flags: bool, task: Callable[[Any, Any], Result], item: Any, shared: Any) -> Result:
    with single_threaded_blas(), spelling_flags(flags):
        return task(shared, item)


@contextmanager
def connect(scheduler: str | None, threads: int) -> Iterator[Workers]:
    if scheduler is None:
        yield Workers(threads)
        return
    distributed = import_extra("distributed", "dask", option("scheduler"))
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {scheduler} ({error}). Start one with "
            f"`dask scheduler`, or leave out {option('scheduler')} to run on this machine."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The scheduler at {scheduler} has no workers. Run `dask worker {scheduler}`."
            ) from None
        _check_versions(client, scheduler)
        yield Workers(threads, client)


def _check_versions(client: Any, scheduler: str) -> None:
    # A lambda travels by value, so a worker without evoroc can still run it and say so.
    found = client.run(lambda: importlib.import_module("evoroc").__version__, on_error="return")
    if others := [worker for worker, version in found.items() if version != __version__]:
        raise InputError(
            f"{len(others)} of the workers of {scheduler}, such as {others[0]}, lack evoroc "
            f"{__version__}. Install it there, and start them again."
        )
