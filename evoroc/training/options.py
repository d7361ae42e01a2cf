"""From the options that were given to the settings of a fit."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from evoroc.errors import InputError
from evoroc.models.registry import MODELS, foreign_options, kind_of, kind_options, kinds
from evoroc.options import choice, declare
from evoroc.search.methods import METHODS
from evoroc.settings import AUTO, AUTO_FORMULAS, Roles, Settings
from evoroc.wording import option


@dataclass(frozen=True, kw_only=True)
class AutoSettings(Settings):
    kinds: Mapping[str, Settings] = declare(recorded=False)  # those of each kind that is tried
    refusals: Mapping[str, str] = declare(recorded=False)  # why the others are not


def defaults() -> dict[str, Any]:
    """Of every option of a fit."""
    general = {own.name: own.default for own in (*fields(Settings), *fields(Roles))}
    del general["kind_options"]
    return general | checked_kind_options({})


def checked_kind_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """Those of every kind, as given or else at their defaults."""
    return {name: getattr(group.of(given), name) for name, group in kind_options().items()}


def defaults_for(model: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Those that this kind, or `auto`, has of its own."""
    if model != AUTO:
        return kind_of(model).defaults
    # A formula joins columns too, so without interactions none is sought unless it is asked.
    return {"formulas": AUTO_FORMULAS if checked_kind_options(given)["interactions"] else 0}


def settings_of(given: Mapping[str, Any]) -> Settings:
    """With the defaults of its kind of model, which also refuses what it cannot do."""
    typed = {name: value for name, value in given.items() if value is not None}
    model = choice([*MODELS, AUTO])(option("model"), typed.get("model", Settings.model))
    typed = defaults_for(model, typed) | typed
    typed["kind_options"] = checked_kind_options(typed)
    if model == AUTO:
        return _for_auto(typed)
    settings = Settings.of(typed)
    choice(METHODS)(option("method"), settings.method)
    for name in foreign_options(model):
        if settings.kind_options[name] != defaults()[name]:
            raise InputError(kind_options()[name].refusal(name, model))
    kind_of(model).check(settings)
    return settings


def _for_auto(typed: dict[str, Any]) -> AutoSettings:
    tried, refusals = {}, {}
    for name in kinds():
        try:
            tried[name] = settings_of(
                typed | {"model": name} | dict.fromkeys(foreign_options(name))
            )
        except InputError as error:
            if name == Settings.model:  # which takes every option, so this one is wrong
                raise
            refusals[name] = str(error)
    return AutoSettings.of(typed | {"kinds": tried, "refusals": refusals})
