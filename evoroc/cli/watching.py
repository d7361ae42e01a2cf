"""The progress bar, and Ctrl-C."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn


class Bar:
    """Call it with the share that is done."""

    def __init__(self, progress: Progress) -> None:
        self._update = partial(progress.update, progress.add_task("", total=1))

    def __call__(self, share: float) -> None:
        self._update(completed=share)

    def announce(self, stage: str) -> None:
        self._update(description=stage)


@contextmanager
def progress_bar(doing: str) -> Iterator[Bar]:
    columns = (TextColumn(doing), BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    stage, console = TextColumn("{task.description}"), Console(stderr=True)
    with Progress(
        *columns, stage, console=console, refresh_per_second=4, redirect_stdout=False
    ) as shown:
        yield (bar := Bar(shown))
        bar.announce("")


@contextmanager
def stop_on_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C sets the event, so that the work can wind up. A second one aborts."""
    stop = threading.Event()

    def interrupt(*_: Any) -> None:
        stop.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    earlier = signal.signal(signal.SIGINT, interrupt)
    try:
        yield stop
    finally:
        signal.signal(signal.SIGINT, earlier)
