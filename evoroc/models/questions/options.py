"""The options by which a person steers the choice of columns and cuts."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from evoroc.errors import InputError
from evoroc.models.kind import KindOptions
from evoroc.options import declare
from evoroc.wording import on_command_line, option

MOST_CUTS = 61  # of one column
_THOUSANDS = re.compile(r",0\d")  # as in 1,000

Cuts = tuple[tuple[str, tuple[float | str, ...]], ...]  # a date is its ISO text


def _cut(given: Any) -> float | str:
    text = str(given).strip()
    with suppress(ValueError):
        if math.isfinite(number := float(text)):  # through its text, so a float32 0.7 stays 0.7
            return number + 0.0
    return datetime.fromisoformat(text).isoformat(" ").removesuffix(" 00:00:00")


def _cuts(name: str, given: Any) -> Cuts:
    """From {"age": [25, 40]}, or from texts such as "age=25,40"."""
    found: dict[str, set[float | str]] = {}
    items = list(given.items()) if isinstance(given, Mapping) else given
    for item in items if isinstance(items, list | tuple) else [items]:
        try:
            column, listed = item.rsplit("=", 1) if isinstance(item, str) else item
            if isinstance(listed, str):
                listed = [] if _THOUSANDS.search(listed) else listed.split(",")
            own = found.setdefault(str(column), set())
            own |= set(map(_cut, listed if hasattr(listed, "__iter__") else [listed]))
            if len(set(map(type, own))) != 1:
                raise ValueError
        except (TypeError, ValueError):
            example = "age=25,40,60" if on_command_line.get() else {"age": [25, 40, 60]}
            raise InputError(
                f"{name} takes a column with its cuts, as in {option('cuts', example)}, not "
                f"{item!r}. Write numbers as 1500.5, with no other marks, and dates as 2024-06-30."
            ) from None
        if len(own) > MOST_CUTS:
            raise InputError(f"{name} gives {column} {len(own)} cuts. Give at most {MOST_CUTS}.")
    return tuple((column, tuple(sorted(own))) for column, own in found.items())


def _columns(name: str, given: Any) -> tuple[str, ...]:
    names = [given] if isinstance(given, str | int) else given
    if not hasattr(names, "__iter__"):
        raise InputError(f"{name} takes the names of columns, not {given!r}.")
    return tuple(dict.fromkeys(map(str, names)))


@dataclass(frozen=True, kw_only=True)
class SteeringOptions(KindOptions):
    binding = ("cuts", "require")

    cuts: Cuts = declare((), "This column's only allowed cuts. Repeatable.", "COL=25,40", _cuts)
    require: tuple[str, ...] = declare((), "Keep this column in. Repeatable.", "COL", _columns)

    @classmethod
    def refusal(cls, name: str, model: str) -> str:
        if name not in SteeringOptions.binding:
            return super().refusal(name, model)
        return (
            f"{option(name)} steers a model that chooses columns and cuts, and "
            f"{option('model', model)} chooses neither. Use points, scorecard or rules as the "
            f"{option('model')}, or leave it out."
        )
