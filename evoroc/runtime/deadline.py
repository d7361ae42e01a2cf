"""The one clock: the time by which work should end. Threads inherit it, and any loop may ask."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from time import monotonic as now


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
    token = _current.set(deadline := Deadline(now() + seconds, _current.get()))
    try:
        yield deadline
    finally:
        _current.reset(token)


def within_share(share: float) -> AbstractContextManager[Deadline]:
    """Of the time that is left."""
    return within(share * seconds_left())


def seconds_left() -> float:
    deadline = _current.get()
    return deadline.ends - now() if deadline else math.inf


def overdue(spare: float = 0) -> bool:
    """Whether no more than `spare` seconds are left. Ask only where that would end some work."""
    if (left := seconds_left()) > spare or left == math.inf:
        return False
    deadline = _current.get()
    while deadline:
        deadline.cut_short, deadline = True, deadline.outer
    return True
