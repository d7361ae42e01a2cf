"""How a caller follows a fit, and ends it early."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from evoroc.genetic.stopping import Record
from evoroc.options import function
from evoroc.runtime.deadline import now


@dataclass
class Monitor:
    """The ways in which a caller follows a fit, and ends it early."""

    callback: Callable[[Record], Any] | None = None
    progress: Callable[[float], None] | None = None  # gets the share that is done
    stop: threading.Event = field(default_factory=threading.Event)
    announce: Callable[[str], None] | None = None  # gets the name of each stage
    began: float = field(default_factory=now)  # a time limit counts from here

    def __post_init__(self) -> None:
        if self.callback is not None:
            function("callback", self.callback)

    def report(self, share: float) -> None:
        if self.progress:
            self.progress(share)

    def stage(self, name: str, start: float, end: float) -> "Monitor":
        """Begin a stage that is this part of the work."""
        if self.announce:
            self.announce(name)
        self.report(start)
        return replace(self, progress=lambda share: self.report(start + (end - start) * share))

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy on a cluster can only report progress."""
        return Monitor, (None, self.progress)
