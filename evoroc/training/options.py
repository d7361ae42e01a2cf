"""From the options that were given to the settings of a fit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from evoroc.errors import InputError
from evoroc.models.registry import MODELS, foreign_options, kind_of, kind_options, kinds
from evoroc.options import choice, declare
from evoroc.search.methods import METHODS
from evoroc.settings import AUTO, AUTO_FORMULAS, Roles, Settings
from evoroc.tables.words import fold
from evoroc.wording import listed, option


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
    if refusal := _refusal(model, typed, foreign_options(model)):
        raise InputError(refusal)
    kind_of(model).check(settings)
    if settings.min_impact_ratio is not None:
        _check_floor(settings)
    return settings


def _check_floor(settings: Settings) -> None:
    kind, floor = kind_of(settings.model), option("min_impact_ratio")
    if not kind.takes_floor:
        able = [name for name, own in kinds().items() if own.takes_floor]
        raise InputError(
            f"{option('model', settings.model)} cannot be trained under {floor}: "
            f"{kind.why_no_floor()}. Those that can are {listed(able)}."
        )
    if not kind.searches_weights and settings.method != "ga":
        raise InputError(
            f"{option('model', settings.model)} meets {floor} by a constraint of the GA, which "
            f"{option('method', settings.method)} does not run. Leave out {option('method')}."
        )
    if callable(settings.fitness):
        raise InputError(
            f"The fit that meets {floor} would undo what your own {option('fitness')} found. Leave "
            "out one or the other, or give both to evoroc.evolve, which takes constraints."
        )


def _refusal(model: str, typed: Mapping[str, Any], foreign: Iterable[str]) -> str:
    """Of the first of these options that is set."""
    values, protected = dict(typed["kind_options"]), getattr(Roles.of(typed), "protected", ())
    # The cuts of a protected column are those of its groups, whatever the model.
    groups = {fold(str(name)) for name in protected}
    values["cuts"] = tuple(own for own in values["cuts"] if fold(own[0]) not in groups)
    changed = (name for name in foreign if values[name] != defaults()[name])
    return next((kind_options()[name].refusal(name, model) for name in changed), "")


def _for_auto(typed: dict[str, Any]) -> AutoSettings:
    tried, refusals = {}, {}
    for name in kinds():
        foreign = foreign_options(name)
        binding = [own for own in foreign if own in kind_options()[own].binding]
        if refusal := _refusal(name, typed, binding):
            refusals[name] = refusal.partition(". ")[0] + "."
            continue
        try:
            left_out = dict.fromkeys(own for own in foreign if own not in binding)
            tried[name] = settings_of(typed | {"model": name} | left_out)
        except InputError as error:
            if name == Settings.model:  # which takes every option, so this one is wrong
                raise
            refusals[name] = str(error)
    if not tried:
        raise InputError(f"No kind of model takes these options. {' '.join(refusals.values())}")
    return AutoSettings.of(typed | {"kinds": tried, "refusals": refusals})
