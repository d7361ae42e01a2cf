"""The keywords of the public functions, for type checkers and editors.

Defaults and checks are declared in settings.py, and a test keeps the two in step.
"""

import difflib
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import fields
from datetime import date
from typing import Any, Literal, Protocol, TypedDict

from numpy.typing import ArrayLike

from evoroc.errors import InputError
from evoroc.target import Target
from evoroc.wording import option

Columns = str | Sequence[str]
PathName = str | os.PathLike[str]


class AnyRun(Protocol):
    """A `Run`, whose module imports this one."""

    @property
    def history(self) -> list[dict[str, Any]]: ...


class ReadingKeywords(TypedDict, total=False):
    id: str | None
    decimal: Literal["point", "comma"] | None
    dates: Literal["dmy", "mdy"] | None


class OutcomeKeywords(ReadingKeywords, total=False):
    positive: Any
    group: str | None
    weight: str | ArrayLike | None
    base_rate: float | None
    protected: Columns | None


class RoleKeywords(OutcomeKeywords, total=False):
    champion: str | None
    by: Columns | None
    favourable: Literal["flagged", "unflagged"] | None


class CompareKeywords(OutcomeKeywords, total=False):
    ca: float | None
    cr: float | None
    contact: float | None
    precision: float | None
    target: Target | None
    model: str | None
    questions: int | None
    max_cuts: int | None
    min_bin: float | None
    base_score: float | None
    base_odds: float | None
    pdo: float | None
    rules: int | None
    conditions: int | None
    cuts: Mapping[str, Sequence[float | str | date]] | Columns | None
    require: Columns | None
    formulas: int | None
    interactions: bool | None
    seed: int | None
    progress: bool | None
    value: float | str | None
    drop: Columns | None
    categorical: Columns | None
    special: Mapping[str, float | Sequence[float]] | Columns | None
    increasing: Columns | None
    decreasing: Columns | None
    evaluations: int | None
    threads: int | None
    scheduler: str | None
    rounds: int | None


class FitKeywords(CompareKeywords, RoleKeywords, total=False):
    min_impact_ratio: float | None
    like: AnyRun | PathName | None
    save_rate: float | None
    contact_cost: float | None
    holdout: float | None
    confidence: float | None
    time: str | None
    ordered: bool | None
    method: str | None
    refine: bool | None
    guard: bool | None
    start: AnyRun | PathName | ArrayLike | None
    time_limit: float | None
    fitness: Literal["balanced", "count"] | Callable[..., Any] | None
    init: str | Sequence[str] | None
    population: int | None
    bias: float | None
    batch: int | None
    restarts: int | None
    toolbox: Any
    callback: Callable[[Any], object] | None
    kappa_e: float | None
    kappa_d: float | None
    beta: float | None
    mu: float | None
    nu: float | None


def refuse_unknown(function: str, given: Collection[str], known: Collection[str]) -> None:
    """As Python would, and with the likeliest right name."""
    aliases = {"tpr": "ca", "tnr": "cr", "random_state": "seed", "n_jobs": "threads"}
    for name in sorted(set(given) - set(known)):
        close = difflib.get_close_matches(aliases.get(name, name), known, 1)
        hint = "".join(f". Did you mean {own!r}?" for own in close)
        raise TypeError(f"{function}() got an unexpected keyword argument {name!r}{hint}")


def with_target(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are not None, with any rates joined as `target`."""
    given = {name: value for name, value in options.items() if value is not None}
    rates = {own.name: given.pop(own.name) for own in fields(Target) if own.name in given}
    if rates and "target" in given:
        raise InputError(f"Give {option('target')} or {option(next(iter(rates)))}, not both.")
    return given | {"target": Target(**rates)} if rates else given
