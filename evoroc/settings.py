"""What a command is asked to do, in small groups, with every default."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any, Literal

from evoroc.errors import InputError
from evoroc.options import Declaration, Options, choice, count, declare, number, share, switch
from evoroc.target import DEFAULT_TARGET, Target, checked_target, rates_of
from evoroc.wording import on_command_line, option

EVALUATIONS = 5000
# With no budget named, the GA stops once this many children in a row have improved neither
# the best member nor the median one.
PATIENCE = 1000
AUTO, AUTO_FORMULAS, MOST_FORMULAS = "auto", 6, 32
INNER_FOLDS = 4
COMPARE_FOLDS = 10
CERTIFY_CONFIDENCE = 0.95
MOST_MONEY = 1e15
FITNESS_KINDS = ("balanced", "count")
SEEDS = ("logistic", "emphasis", "deemphasis", "constrained", "smooth")
DECIMAL_MARKS = ("point", "comma")
DATE_ORDERS = ("dmy", "mdy")
OUTCOMES = ("unflagged", "flagged")

_budget = count(1, 2**63 - 1)
_money = number(0, MOST_MONEY)


def _names(_: str, names: Any) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _codes(name: str, given: Any) -> tuple[tuple[str, tuple[float, ...]], ...]:
    """From {"late": [96, 98]}, or from texts such as "late=96,98"."""

    def pair(item: Any) -> tuple[str, tuple[float, ...]]:
        try:
            column, codes = item.rsplit("=", 1) if isinstance(item, str) else item
            parts: Any = codes.split(",") if isinstance(codes, str) else codes
            numbers = tuple(map(float, parts if hasattr(parts, "__iter__") else [parts]))
            if numbers and all(map(math.isfinite, numbers)):
                return column, tuple(code + 0.0 for code in numbers)
        except (TypeError, ValueError, OverflowError):
            pass
        example = option("special", "late=96,98" if on_command_line.get() else {"late": [96, 98]})
        raise InputError(f"{name} takes a column with its codes, as in {example}, not {item!r}.")

    items = list(given.items()) if isinstance(given, Mapping) else given
    return tuple(map(pair, items if isinstance(items, list | tuple) else [items]))


def _column(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} takes a column's name, not a {type(value).__name__}.")
    return value


def _columns(name: str, given: Any) -> tuple[str, ...]:
    several = given if isinstance(given, list | tuple) else [given]
    return tuple(_column(name, own) for own in several)


def _value(name: str, value: Any) -> float | str:
    """An amount, or a column's name. On the command line, both come as text."""
    if not isinstance(value, str):
        return _money(name, value)
    try:
        amount = float(value) if on_command_line.get() else None
    except ValueError:
        amount = None
    return value if amount is None else _money(name, amount)


def _either(choices: tuple[str, str]) -> Callable[[str, Any], str]:
    def check(name: str, value: Any) -> str:
        if value not in choices:
            raise InputError(f"{name} takes {' or '.join(choices)}, not {value!r}.")
        return str(value)

    return check


def _fitness(name: str, value: Any) -> Any:
    return value if callable(value) else choice(FITNESS_KINDS)(name, value)


def _holdout(name: str, value: Any) -> float:
    share = number(0, 0.95)(name, value)
    return share and number(1e-9, 0.95)(f"{name}, unless it is 0,", value)


def _seeds(name: str, value: Any) -> str:
    names = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    for seed in () if names == "random" else names.split(","):
        choice(SEEDS)(f"{name} is 'random' alone, or a list in which each", seed.strip())
    return names


@dataclass(frozen=True)
class Source(Options):
    """A table's file. Whatever is None is found from the file itself."""

    path: Path = declare()
    encoding: str | None = declare(None, "The file's encoding, if it is guessed wrong.", "NAME")
    sheet: str | None = declare(None, "The sheet of an Excel file.", "NAME")
    skip_bad_rows: bool = declare(False, "Skip rows of the wrong length.", None, switch)
    separator: str | None = declare(None, "The separator, if it is guessed wrong.", "CHAR|tab")


@dataclass(frozen=True)
class Roles(Options):
    """What columns are for. Names match regardless of case and stray spaces."""

    label: str | None = declare(None, "The outcome's column.", "COL")
    positive: Any = declare(None, "The label value to catch.", "VALUE")
    id: str | None = declare(None, "The column that names each row.", "COL")
    drop: tuple[str, ...] = declare((), "Leave this column out. Repeatable.", "COL", _names)
    categorical: tuple[str, ...] = declare(
        (), "These numbers are codes. Repeatable.", "COL", _names
    )
    time: str | None = declare(None, "Hold out the latest rows by this column.", "COL")
    group: str | None = declare(None, "Rows that share this column belong together.", "COL")
    decimal: str | None = declare(
        None, "Settles numbers such as 1,234.", "point|comma", _either(DECIMAL_MARKS)
    )
    dates: str | None = declare(
        None, "Settles dates such as 05/06/2024.", "dmy|mdy", _either(DATE_ORDERS)
    )
    special: tuple[tuple[str, tuple[float, ...]], ...] = declare(
        (),
        "These numbers are codes, not amounts; * is every column. Repeatable.",
        "COL=96,98",
        _codes,
    )
    increasing: tuple[str, ...] = declare(
        (), "The score never falls as this column rises. Repeatable.", "COL", _names
    )
    decreasing: tuple[str, ...] = declare(
        (), "The score never rises as this column rises. Repeatable.", "COL", _names
    )
    weight: Any = declare(None, "How many customers each row stands for.", "COL")
    value: float | str | None = declare(None, check=_value)  # Prices has its flag
    champion: str | None = declare(None, "Compare with the score in this column.", "COL", _column)
    by: tuple[str, ...] = declare(
        (), "Give the rates for each group in this column. Repeatable.", "COL", _columns
    )
    protected: tuple[str, ...] = declare(
        (), "Compare its groups; no model learns from it. Repeatable.", "COL", _columns
    )


@dataclass(frozen=True, kw_only=True)
class Training(Options):
    """What is trained, and how."""

    target: Target = declare(DEFAULT_TARGET, check=lambda _, target: checked_target(target))
    method: str = declare("ga", "ga, logistic, std, emphasis, deemphasis or constrained.", "NAME")
    model: str = declare("linear", "{kinds} or auto.", "NAME")
    # Those that the kinds of model declare, which `training.options.settings_of` fills in.
    kind_options: Mapping[str, Any] = declare(None)
    formulas: int = declare(
        0,
        f"Evolve at most this many formulas of columns; for auto, {AUTO_FORMULAS}.",
        "N",
        count(0, MOST_FORMULAS),
    )
    refine: bool = declare(False, "Then climb the smooth fitness.", None, switch)
    guard: bool = declare(True, "Keep only what holds on inner folds.", None, switch)
    seed: int = declare(0, "The same seed gives the same result.", "N", count(0))


@dataclass(frozen=True, kw_only=True)
class Proof(Options):
    """The rows that show what a model delivers, and how sure that must be."""

    holdout: float = declare(0.2, "Rows kept out of training.", "SHARE", _holdout)
    ordered: bool = declare(False, "Hold out the file's last rows.", None, switch)
    confidence: float | None = declare(None, "Guarantee the threshold's rate.", "SHARE", share)
    base_rate: float | None = declare(
        None, "The true share of positives, if negatives were sampled down.", "SHARE", share
    )


@dataclass(frozen=True, kw_only=True)
class Fairness(Options):
    """How the groups of the protected columns are compared."""

    min_impact_ratio: float | None = declare(
        None, "Train under this floor on the impact ratio.", "SHARE", partial(share, allow_one=True)
    )
    favourable: Literal["unflagged", "flagged"] = declare(
        OUTCOMES[0], "The outcome that a person would want.", "flagged|unflagged", _either(OUTCOMES)
    )

    def refuse_without(self, protected: Collection[object]) -> None:
        for own in () if protected else fields(Fairness):
            if getattr(self, own.name) != own.default:
                raise InputError(
                    f"{option(own.name)} is about the groups of a protected column. Name one with "
                    f"{option('protected')}."
                )


@dataclass(frozen=True, kw_only=True)
class Genetic(Options):
    """The genetic algorithm."""

    fitness: str | Callable[..., Any] = declare(
        FITNESS_KINDS[0], "balanced, or the paper's count.", "KIND", _fitness
    )
    init: str = declare(",".join(SEEDS), "The GA's seeds, with commas, or random.", "SEEDS", _seeds)
    evaluations: int | None = declare(
        None, f"The GA's budget. Default: {EVALUATIONS}, or until progress ends.", "N", _budget
    )
    population: int = declare(64, "The GA's population, up to 100,000.", "N", count(2, 100_000))
    bias: float = declare(1.7, "Selection bias, from 1 to 2.", "X", number(1, 2))
    batch: int = declare(32, "Children bred at a time, up to 100,000.", "N", count(1, 100_000))
    restarts: int = declare(1, "Independent searches, up to 1,000.", "N", count(1, 1000))
    toolbox: Any = declare(None, recorded=False)

    @property
    def seeds(self) -> tuple[str, ...]:
        """The names in `init`."""
        return tuple(dict.fromkeys(name.strip() for name in self.init.split(",")))


@dataclass(frozen=True, kw_only=True)
class Gradient(Options):
    """The paper's gradient methods."""

    rounds: int = declare(100, "Rounds of emphasis, deemphasis or constrained.", "N", _budget)
    kappa_e: float = declare(1.3, "Emphasis's factor.", "X", number(1, 100))
    kappa_d: float = declare(0.75, "Deemphasis's factor.", "X", number(0.01, 1))
    beta: float = declare(10.0, "Constrained: the smooth step's slope.", "X", number(0.01, 1e4))
    mu: float = declare(1.0, "Constrained: the penalty.", "X", number(0.001, 1e4))
    nu: float = declare(1.0, "Constrained: the first multiplier.", "X", number(-1e4, 1e4))


@dataclass(frozen=True, kw_only=True)
class Prices(Options):
    """What a campaign earns and costs."""

    value: float | str | None = declare(
        None, "What a saved customer is worth. A column also ranks by it.", "COL|MONEY", _value
    )
    save_rate: float | None = declare(
        None, "Contacted positives who are saved.", "SHARE", number(0, 1)
    )
    contact_cost: float | None = declare(None, "What one contact costs.", "MONEY", _money)


@dataclass(frozen=True, kw_only=True)
class Resources(Options):
    """Where the work runs, and for how long."""

    threads: int | None = declare(
        None, "Default: the cores that this process may use.", "N", count(1, 4096), recorded=False
    )
    time_limit: float | None = declare(
        None, "End the whole fit in about this time.", "SECONDS", number(0.001)
    )
    scheduler: str | None = declare(None, "Run on this Dask cluster.", "ADDRESS", recorded=False)


@dataclass(frozen=True, kw_only=True)
class SearchSettings(Resources, Gradient, Genetic, Fairness, Training):
    """The groups that a search takes."""


@dataclass(frozen=True, kw_only=True)
class Settings(SearchSettings, Resources, Prices, Gradient, Genetic, Fairness, Proof, Training):
    """All groups that a fit takes, and the rules between them."""

    def __post_init__(self) -> None:
        super().__post_init__()
        missing = [self.value, self.save_rate, self.contact_cost].count(None)
        if 0 < missing < (2 if isinstance(self.value, str) else 3):
            prices = f"{option('value')}, {option('save_rate')} and {option('contact_cost')}"
            raise InputError(f"To count money, give all of {prices}.")
        if self.holdout == 0 and not missing:
            raise InputError(
                f"Money is counted on held-out rows. Give {option('holdout', 0.2)}, say."
            )
        if self.restarts > 1 and self.method != "ga":
            raise InputError(
                f"{option('restarts')} is for the GA: {self.method} ends the same every time."
            )

    @property
    def guarded(self) -> bool:
        return self.guard and (self.method == "ga" or self.refine)

    def recorded(self) -> dict[str, Any]:
        """The settings that shape the model, as JSON values."""
        recorded: dict[str, Any] = {}
        for name in (own.name for own in fields(self) if own.metadata[Declaration].recorded):
            value = getattr(self, name)
            recorded |= (value or {}) if name == "kind_options" else {name: value}
        return recorded | {
            "target": dict.fromkeys(("ca", "cr", "contact")) | rates_of(self.target),
            "fitness": self.fitness if isinstance(self.fitness, str) else "custom",
        }
