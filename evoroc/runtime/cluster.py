"""Sending tasks to a Dask cluster, so that a lost worker costs only time."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any

import dask
from distributed import Client, KilledWorker, get_worker

from evoroc.errors import InputError
from evoroc.runtime.threads import Result
from evoroc.wording import option

PROGRESS_STEP = 0.05


def on_cluster(
    client: Client, tasks: Sequence[Callable[[Any], Result]], shared: Any
) -> Iterator[Result]:
    """task(shared) for each task, in order, each as soon as it is ready.

    The data goes as a task of its own, which the scheduler can run again. Scattered data would
    not do: Dask soon drops the spare copies, and the last one dies with its worker.
    """
    scheduler = client.scheduler.address
    try:
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}):
            data = client.submit(lambda: shared, pure=False)
        for future in [client.submit(task, data, pure=False) for task in tasks]:
            yield future.result()
    except KilledWorker:
        raise InputError(
            f"The workers of {scheduler} keep dying on one task. Give each more memory."
        ) from None
    except (CancelledError, OSError):
        raise InputError(
            f"Lost the Dask scheduler at {scheduler}. Start it again, or leave out "
            f"{option('scheduler')}."
        ) from None


@dataclass
class Relay:
    """Takes a task's progress on its worker, and has the scheduler pass it on."""

    topic: str
    sent: float = 0.0

    @classmethod
    def to(cls, progress: Callable[[float], None], client: Client) -> "Relay":
        topic = f"evoroc-{secrets.token_hex(8)}"
        client.subscribe_topic(topic, lambda event: progress(event[1]))
        return cls(topic)

    def __call__(self, share: float) -> None:
        if share >= min(1, self.sent + PROGRESS_STEP):
            self.sent = share
            get_worker().log_event(self.topic, share)
