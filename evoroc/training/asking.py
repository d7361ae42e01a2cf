"""From the options that were given to the settings of a fit."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evoroc.errors import InputError
from evoroc.kinds import MODELS, kind_of
from evoroc.options import choice, declare
from evoroc.search.methods import METHODS
from evoroc.settings import AUTO, AUTO_FORMULAS, Settings
from evoroc.wording import option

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
        return _for_auto({"formulas": AUTO_FORMULAS} | typed)
    settings = Settings.of(kind_of(model).defaults | typed)
    choice(METHODS)(option("method"), settings.method)
    kind_of(model).check(settings)
    return settings


def _for_auto(typed: dict[str, Any]) -> AutoSettings:
    kinds, refusals = {}, {}
    for name in SIMPLEST_FIRST:
        questions = typed.get("questions") if "questions" in kind_of(name).defaults else None
        try:
            kinds[name] = settings_of(typed | {"model": name, "questions": questions})
        except InputError as error:
            if name == Settings.model:  # which takes every option, so this one is wrong
                raise
            refusals[name] = str(error)
    return AutoSettings.of(typed | {"kinds": kinds, "refusals": refusals})
