"""Declaring an option once: its default, its check, and its line in --help."""

import math
import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import MISSING, dataclass, field, fields
from fractions import Fraction
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Self

from evoroc.errors import InputError
from evoroc.wording import option

# (the option's name as the user types it, a value) -> that value as plain Python
Check = Callable[[str, Any], Any]


@dataclass(frozen=True)
class Declaration:
    help: str | None  # None: it has no flag
    metavar: str | None  # also decides how the command line reads the value
    check: Check | None
    alias: str | None
    recorded: bool  # it shapes the model, so the summary holds it


def declare(
    default: Any = MISSING,
    help: str | None = None,
    metavar: str | None = None,
    check: Check | None = None,
    *,
    alias: str | None = None,
    recorded: bool = True,
) -> Any:
    declaration = Declaration(help, metavar, check, alias, recorded)
    return field(default=default, metadata={Declaration: declaration})


@dataclass(frozen=True)
class Options:
    """A group of declared options. Each is a keyword in Python, and a flag of the same name."""

    def __post_init__(self) -> None:
        for own in fields(self):
            value, check = getattr(self, own.name), own.metadata[Declaration].check
            if check and (value is not None or own.default is not None):
                object.__setattr__(self, own.name, check(option(own.name), value))

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """From those of the given options that are this group's. None means the default."""
        names = (own.name for own in fields(cls))
        return cls(**{name: given[name] for name in names if given.get(name) is not None})


def choice(choices: Collection[str]) -> Check:
    def check(name: str, value: Any) -> str:
        if not isinstance(value, str) or value not in choices:
            raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
        return value

    return check


def count(least: int, most: float = math.inf) -> Check:
    def check(name: str, value: Any) -> int:
        if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
            raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
        if int(value) > most:
            raise InputError(f"{name} must be at most {most:,}, the limit, not {value!r}.")
        return int(value)

    return check


def number(least: float, most: float = math.inf) -> Check:
    def check(name: str, value: Any) -> float:
        if _is_finite(value) and least <= float(value) <= most:
            return float(value)
        limits = f"of at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
        raise InputError(f"{name} must be a number {limits}, not {value!r}.")

    return check


def share(name: str, value: Any, *, allow_one: bool = False) -> float:
    """A float in (0, 1), or in (0, 1] with `allow_one`."""
    if _is_finite(value) and not isinstance(value, bool):
        # Through its text, so that a float32 0.9 stays nine tenths.
        exact = float(Fraction(str(value)))
        if 0 < exact < 1 or (allow_one and exact == 1):
            return exact
    top = "at most 1" if allow_one else "below 1"
    raise InputError(f"{name} must be above 0 and {top} (0.9 means 90%), not {value!r}.")


def switch(name: str, value: Any) -> bool:
    """Not by truth value, for which "no" is true. NumPy's booleans, 0 and 1 pass."""
    if getattr(value, "shape", ()) == () and hasattr(value, "__float__") and value in (0, 1):
        return bool(value)
    raise InputError(f"{name} must be True or False, not {value!r}.")


def _is_finite(value: Any) -> bool:
    """Unlike math.isfinite, it takes any object, and a whole number that no float can hold."""
    try:
        return isinstance(value, Real) and math.isfinite(value)
    except OverflowError:
        return False


def function(name: str, value: Any) -> Any:
    if not callable(value):
        raise InputError(f"{name} must be a function, not {value!r}.")
    return value


def checked_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f"A saved run is named by its path, not by a {type(path).__name__}.")
    return Path(path)
