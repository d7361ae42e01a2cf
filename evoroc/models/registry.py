"""The one list of the kinds of model."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

from evoroc.models.additive.kind import ADDITIVE
from evoroc.models.blend.kind import BlendKind
from evoroc.models.card.kind import CardKind
from evoroc.models.gam.kind import FunctionKind
from evoroc.models.kind import KindOptions, ModelKind
from evoroc.models.linear.kind import LINEAR
from evoroc.models.rules.kind import RulesKind
from evoroc.models.scorecard.kind import ScorecardKind

# By the name that `model` takes. A bare function fits a `Gam` to the training rows.
MODELS: dict[str, ModelKind | Callable[..., Any]] = {
    "linear": LINEAR,
    "additive": ADDITIVE,
    "blend": BlendKind(),
    "points": CardKind(),
    "scorecard": ScorecardKind(),
    "rules": RulesKind(),
}


def kind_of(name: str) -> ModelKind:
    """A saved model can outlive the function that fitted it, and needs none to be used."""
    entry = MODELS.get(name)
    return entry if isinstance(entry, ModelKind) else FunctionKind(entry)


def kinds() -> dict[str, ModelKind]:
    """The least complex first."""
    return {name: kind_of(name) for name in sorted(MODELS, key=lambda n: kind_of(n).complexity)}


def kind_options() -> dict[str, type[KindOptions]]:
    """Every option that a kind declares, with its group."""
    return {own.name: kind.options for kind in kinds().values() for own in fields(kind.options)}


def foreign_options(model: str) -> list[str]:
    """Those that only other kinds take."""
    return [name for name in kind_options() if not hasattr(kind_of(model).options, name)]
