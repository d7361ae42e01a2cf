"""What a fit is asked to do, with every default."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, TypeVar

from evoroc.errors import InputError
from evoroc.target import DEFAULT_TARGET, Target, checked_share, checked_target

EVALUATIONS = 5000
# With no budget named, the GA stops once this many children in a row have improved neither
# the best member nor the median one.
PATIENCE = 1000
INNER_FOLDS = 4
COMPARE_FOLDS = 10
CERTIFY_CONFIDENCE = 0.95
FITNESS_KINDS = ("balanced", "count")
SEEDS = ("logistic", "emphasis", "deemphasis", "constrained", "smooth")

Options = TypeVar("Options")


def options_from(kind: type[Options], given: Mapping[str, Any], **others: Any) -> Options:
    """A dataclass of options, from the flags or keywords that bear its fields' names."""
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    return kind(**{name: given[name] for name in names if given.get(name) is not None} | others)


def checked_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return value


def checked_count(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def checked_number(name: str, value: Any, least: float, most: float = math.inf) -> float:
    if isinstance(value, Real) and math.isfinite(value) and least <= float(value) <= most:
        return float(value)
    limits = f"of at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
    raise InputError(f"{name} must be a number {limits}, not {value!r}.")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """docs/command-line.md describes each field under the flag of the same name."""

    target: Target = DEFAULT_TARGET
    method: str = "ga"
    model: str = "linear"
    refine: bool = False
    guard: bool = True
    seed: int = 0

    holdout: float = 0.2
    ordered: bool = False
    confidence: float | None = None
    base_rate: float | None = None

    fitness: str | Callable[..., Any] = FITNESS_KINDS[0]
    init: str = ",".join(SEEDS)
    evaluations: int | None = None
    population: int = 64
    bias: float = 1.7
    batch: int = 32
    restarts: int = 1
    toolbox: Any = None

    rounds: int = 100
    kappa_e: float = 1.3
    kappa_d: float = 0.75
    beta: float = 10.0
    mu: float = 1.0
    nu: float = 1.0

    value: float | None = None
    save_rate: float | None = None
    contact_cost: float | None = None

    threads: int | None = None
    time_limit: float | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        # Values are stored as plain Python numbers, so that NumPy's can be written as JSON.
        def check(name: str, checked: Callable[..., Any], *limits: Any) -> None:
            value = getattr(self, name)
            if value is not None or getattr(Settings, name) is not None:
                object.__setattr__(self, name, checked(name, value, *limits))

        object.__setattr__(self, "target", checked_target(self.target))
        for name in ("refine", "guard", "ordered"):
            check(name, lambda _, value: bool(value))
        for name in ("evaluations", "batch", "restarts", "rounds", "threads"):
            check(name, checked_count, 1)
        check("seed", checked_count, 0)
        check("population", checked_count, 2)
        check("holdout", checked_number, 0, 0.95)
        check("confidence", checked_share)
        check("base_rate", checked_share)
        check("bias", checked_number, 1, 2)
        check("kappa_e", checked_number, 1, 100)
        check("kappa_d", checked_number, 0.01, 1)
        check("beta", checked_number, 0.01, 1e4)
        check("mu", checked_number, 0.001, 1e4)
        check("nu", checked_number, -1e4, 1e4)
        check("time_limit", checked_number, 0.001)
        check("value", checked_number, 0)
        check("save_rate", checked_number, 0, 1)
        check("contact_cost", checked_number, 0)
        if 0 < [self.value, self.save_rate, self.contact_cost].count(None) < 3:
            raise InputError("To count money, give all of --value, --save-rate and --contact-cost.")
        if self.holdout == 0 and self.value is not None:
            raise InputError("Money is counted on held-out rows. Leave out --holdout 0.")
        if not callable(self.fitness):
            check("fitness", checked_choice, FITNESS_KINDS)
        if isinstance(self.init, list | tuple):
            check("init", lambda _, names: ",".join(map(str, names)))
        if self.init != "random":
            for name in self.seeds:
                checked_choice("init is 'random' alone, or a list in which each", name, SEEDS)
        if self.restarts > 1 and self.method != "ga":
            raise InputError(f"restarts are for the GA: {self.method} ends the same every time.")

    @property
    def seeds(self) -> tuple[str, ...]:
        """The names in `init`."""
        return tuple(dict.fromkeys(name.strip() for name in str(self.init).split(",")))

    @property
    def guarded(self) -> bool:
        return self.guard and (self.method == "ga" or self.refine)

    def recorded(self) -> dict[str, Any]:
        """The settings that shape the model, as JSON values."""
        unrecorded = ("threads", "scheduler", "toolbox")
        values = {f.name: getattr(self, f.name) for f in fields(self) if f.name not in unrecorded}
        return values | {
            "target": vars(self.target).copy(),
            "fitness": self.fitness if isinstance(self.fitness, str) else "custom",
        }
