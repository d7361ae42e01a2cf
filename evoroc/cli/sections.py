"""The sections of --help, with the everyday flags first."""

from dataclasses import fields

from evoroc.models.registry import kind_options
from evoroc.options import Options
from evoroc.settings import (
    Fairness,
    Genetic,
    Gradient,
    Prices,
    Proof,
    Resources,
    Roles,
    Source,
    Training,
)
from evoroc.target import Target

EVERYDAY, OTHER = "Everyday options", "Other options"


def _names(group: type[Options]) -> list[str]:
    return [own.name for own in fields(group)]


# A flag goes in the first section that names it; one that none names is an everyday one.
_SECTIONS = {
    EVERYDAY: ["label", "positive", "id", *_names(Target), "model", "formulas"],
    "The business": ["champion", "against", "by", *_names(Prices), "weight", "interactions"],
    "Fairness": ["protected", *_names(Fairness)],
    "Cards, scorecards and rules": [name for name in kind_options() if name != "interactions"],
    "Columns": [
        name for name in _names(Roles) if name not in ("decimal", "dates", "time", "group")
    ],
    "How sure it is": [*_names(Proof), "time", "group"],
    "Reading the file": [*_names(Source), "decimal", "dates"],
    "The search": [*_names(Training), "start", *_names(Genetic)],
    OTHER: [*_names(Resources), "force", "json", "verbose", "help"],
    "The gradient methods": _names(Gradient),
}


def in_sections(names: list[str], arguments: list[str]) -> dict[str, list[str]]:
    sections = {title: list[str]() for title in ("Arguments", *_SECTIONS)}
    for name in names:
        title = next((title for title, own in _SECTIONS.items() if name in own), EVERYDAY)
        sections["Arguments" if name in arguments else title].append(name)
    return {title: own for title, own in sections.items() if own}
