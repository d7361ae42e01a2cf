"""The time by which work should end. Threads inherit it, and any long loop may ask."""

import math
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class Deadline:
    ends: float
    outer: "Deadline | None" = None
    cut_short: bool = False  # some work inside has found it overdue


_current: ContextVar[Deadline | None] = ContextVar("deadline", default=None)


@contextmanager
def within(seconds: float | None) -> Iterator[Deadline]:
    """It never ends later than the deadline around it."""
    seconds = min(math.inf if seconds is None else seconds, seconds_left())
    token = _current.set(deadline := Deadline(time.monotonic() + seconds, _current.get()))
    try:
        yield deadline
    finally:
        _current.reset(token)


def within_share(share: float) -> AbstractContextManager[Deadline]:
    """Of the time that is left."""
    return within(share * seconds_left())


def seconds_left() -> float:
    deadline = _current.get()
    return deadline.ends - time.monotonic() if deadline else math.inf


def overdue() -> bool:
    """Ask only where the answer would end some work early."""
    if seconds_left() > 0:
        return False
    deadline = _current.get()
    while deadline:
        deadline.cut_short, deadline = True, deadline.outer
    return True
