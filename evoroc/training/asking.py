"""From the options that were given to the settings of a fit."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evoroc.errors import InputError
from evoroc.kinds import MODELS, kind_of
from evoroc.options import choice, declare, switch
from evoroc.search.methods import METHODS
from evoroc.settings import AUTO, AUTO_FORMULAS, Settings
from evoroc.wording import on_command_line, option

SIMPLEST_FIRST = ("points", "linear", "additive", "blend")


@dataclass(frozen=True, kw_only=True)
class AutoSettings(Settings):
    kinds: Mapping[str, Settings] = declare(recorded=False)  # those of each kind that is tried
    refusals: Mapping[str, str] = declare(recorded=False)  # why the others are not


def settings_of(given: Mapping[str, Any]) -> Settings:
    """With the defaults of its kind of model, which also refuses what it cannot do."""
    typed = {name: value for name, value in given.items() if value is not None}
    model = choice([*MODELS, AUTO])(option("model"), typed.get("model", Settings.model))
    if model == AUTO:
        return _for_auto(auto_defaults(typed) | typed)
    settings = Settings.of(kind_of(model).defaults | typed)
    choice(METHODS)(option("method"), settings.method)
    if not settings.interactions and not kind_of(model).has_interactions:
        off = option("no_interactions") if on_command_line.get() else option("interactions", False)
        raise InputError(
            f"{option('model', model)} adds no interactions, so {off} has none to turn off. "
            f"Leave it out, or use {option('model', 'additive')}."
        )
    kind_of(model).check(settings)
    return settings


def auto_defaults(given: Mapping[str, Any]) -> dict[str, Any]:
    """A formula joins columns too, so without interactions none is sought unless it is asked."""
    interactions = switch(option("interactions"), given.get("interactions", True))
    return {"formulas": AUTO_FORMULAS if interactions else 0}


def foreign_options(model: str) -> list[str]:
    """Those that only other kinds of model take."""
    kind = kind_of(model)
    takes = {"questions": "questions" in kind.defaults, "interactions": kind.has_interactions}
    return [name for name in takes if not takes[name]]


def _for_auto(typed: dict[str, Any]) -> AutoSettings:
    kinds, refusals = {}, {}
    for name in SIMPLEST_FIRST:
        try:
            kinds[name] = settings_of(
                typed | {"model": name} | dict.fromkeys(foreign_options(name))
            )
        except InputError as error:
            if name == Settings.model:  # which takes every option, so this one is wrong
                raise
            refusals[name] = str(error)
    return AutoSettings.of(typed | {"kinds": kinds, "refusals": refusals})
