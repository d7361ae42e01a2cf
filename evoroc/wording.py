"""Options, and users' values, rows and counts, as messages show them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

on_command_line = ContextVar("on_command_line", default=False)
_OTHERWISE_IN_PYTHON = {"label": "y", "data": "X", "out": "the path"}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def option(name: str, value: object = None) -> str:
    """As this user types it: `--base-rate 0.1` on the command line, `base_rate=0.1` in Python."""
    if on_command_line.get():
        return f"--{name.replace('_', '-')}" + (
            "" if value is None or value is True else f" {value}"
        )
    return _OTHERWISE_IN_PYTHON.get(name) or f"{name}={'' if value is None else repr(value)}"


@contextmanager
def spelling_flags(flags: bool = True) -> Iterator[None]:
    """Meanwhile, messages name options as the command line does."""
    earlier = on_command_line.set(flags)
    try:
        yield
    finally:
        on_command_line.reset(earlier)


def quoted(text: str) -> str:
    """Short, and with control characters spelled out."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(items: Sequence[object], most: int = 5, total: int | None = None) -> str:
    shown = ", ".join(str(item) for item in items[:most])
    rest = (len(items) if total is None else total) - min(most, len(items))
    return f"{shown} and {rest:,} more" if rest else shown


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def places(unit: str, numbers: Sequence[int], total: int | None = None) -> str:
    """Such as 'line 4', or 'rows 4, 9, 12'."""
    return f"{unit}{'' if len(numbers) == 1 else 's'} {listed(numbers, 12, total)}"


def percent(share: float) -> str:
    """A typed share as text, with no digit lost: 0.999 is '99.9%'."""
    return f"{share * 100:.10g}%"


def brief(amount: float) -> str:
    """A whole number, or two digits of a small one."""
    return f"{amount:,.0f}" if amount >= 9.95 else f"{amount:.2g}"


def visible(text: str) -> str:
    """Users' text with its control characters spelt out, so that it can steer nothing."""
    return _CONTROL.sub(lambda match: ascii(match.group())[1:-1], text)
