"""`like`: the options of an earlier run, for training afresh on other rows."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from evoroc.errors import InputError
from evoroc.evaluation.structure import Recipe
from evoroc.models.registry import MODELS, foreign_options, kind_of
from evoroc.scoring.file import StoredModel, read_model
from evoroc.settings import AUTO
from evoroc.tables.labels import find_label
from evoroc.tables.sources.raw import RawTable
from evoroc.target import Target
from evoroc.training.options import defaults, defaults_for
from evoroc.training.request import Request, Start
from evoroc.training.resuming import kept_options
from evoroc.wording import option, quoted

# A new table may lack these, and the model's task is the same without them.
OPTIONAL_COLUMNS = ("id", "drop", "categorical", "champion", "by")
FRAME = "X"  # the source of a run that had no file, and so no label column


class _Saved(msgspec.Struct):
    """Of summary.json. The first release wrote no recipe."""

    settings: dict[str, Any]
    recipe: Recipe | None = None


def recipe_of(stored: StoredModel, request: Request) -> Recipe:
    settings, roles = request.settings, request.roles
    options = vars(roles) | settings.recorded()
    if request.start:  # its columns were named, and its kind asked for, back then
        options |= _columns_named(stored) | {"id": roles.id or stored.id}
        if (earlier := request.start.options).get("model") == AUTO:
            own = kind_of(settings.model).defaults
            options = {name: v for name, v in options.items() if own.get(name, ...) != v}
            options |= {name: earlier[name] for name in kept_options(stored) if name in earlier}
    if len(roles.by) == 1:  # as the field has always been
        options["by"] = roles.by[0]
    if not isinstance(roles.weight, str | None):
        options["weight"] = object()  # no file keeps them: they are those of the old rows
    options |= {name: own for name, own in stored.rules.items() if own and not options[name]}
    if stored.evidence.source != FRAME:
        options |= {"label": stored.label.name, "positive": stored.label.positive}
    return _recipe(options | {"toolbox": settings.toolbox})


def _columns_named(stored: StoredModel) -> dict[str, Any]:
    columns = stored.training_schema.columns
    coded = stored.evidence.impact.categorical if stored.evidence.impact else ()
    return {
        "drop": tuple(c.name for c in columns if c.reason == "dropped"),
        "categorical": (*(c.name for c in columns if c.kind == "category"), *coded),
    }


def saved_recipe(run: Path) -> Recipe:
    """`run` is a run folder or its model.json."""
    stored, path = read_model(run), (run if run.is_dir() else run.parent) / "summary.json"
    try:
        saved = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=_Saved)
    except (OSError, UnicodeError, RecursionError, msgspec.MsgspecError) as error:
        raise InputError(
            f"Cannot read that run's settings from {path} ({error}). Give {option('like')} a "
            "whole run folder."
        ) from None
    return saved.recipe or stored_recipe(stored, saved.settings)


def stored_recipe(stored: StoredModel, settings: Mapping[str, Any] | None = None) -> Recipe:
    """As much as a model knows, under the `settings` of its summary."""
    options = kept_options(stored)
    options |= {name: getattr(stored.evidence, name) for name in ("seed", "method", "base_rate")}
    options |= {role: stored.schema.column_for(role) for role in ("time", "group")}
    options |= _columns_named(stored) | {"id": stored.id, "target": vars(stored.target)}
    if stored.evidence.source != FRAME:
        options |= {"label": stored.label.name, "positive": stored.label.positive}
    return _recipe(options | stored.rules | stored.prices | stored.fairness | dict(settings or {}))


def saved_start(run: Path) -> Start:
    """A model.json alone has no recipe."""
    stored = read_model(run)
    try:
        return Start(stored, saved_recipe(run)["options"])
    except InputError:
        return Start(stored, {})


def repeated(
    recipe: Recipe, given: Mapping[str, Any], look_up: Callable[[str], str | None]
) -> tuple[dict[str, Any], list[str]]:
    """The recipe's options under the given ones, and warnings. `look_up` finds a new column."""
    if lost := [option(name) for name in recipe["not_saved"] if name not in given]:
        raise InputError(
            f"The run in {option('like')} had its own {' and '.join(lost)}, which no file can "
            "hold. Give that again."
        )
    earlier = {name: value for name, value in recipe["options"].items() if name not in given}
    if unknown := earlier.keys() - defaults().keys():
        raise InputError(
            f"The run in {option('like')} has the option {quoted(min(unknown))}, which this "
            "evoroc lacks. Upgrade evoroc."
        )
    if isinstance(earlier.get("target"), dict):
        earlier["target"] = Target.of(earlier["target"])
    for name in _overruled(given):
        earlier.pop(name, None)
    warnings = []
    for role in (role for role in OPTIONAL_COLUMNS if role in earlier):
        several = isinstance(earlier[role], list)
        names = list(map(str, earlier[role] if several else [earlier[role]]))
        found = [name for name in names if look_up(name)]
        warnings += [
            f"The run in {option('like')} had {option(role, name)}, but this table has no such "
            "column, so that is left out."
            for name in names
            if name not in found
        ]
        earlier[role] = found if several else next(iter(found), None)
    return {name: value for name, value in earlier.items() if value is not None} | dict(
        given
    ), warnings


def with_outcomes(
    options: Mapping[str, Any],
    given: Mapping[str, Any],
    stored: StoredModel,
    table: RawTable,
    labels: RawTable | None,
) -> dict[str, Any]:
    """Repeated options, fitted to where the outcomes are now: in `labels`, or else in `table`."""
    fitted, earlier = dict(options), None if "label" in given else options.get("label")
    if labels is None:
        if earlier:
            find_label(table, None, stored.label, ())  # whose refusal offers a file of labels
        label = table.look_up(fitted.get("label", ""))
        if "drop" in fitted and "drop" not in given:  # beside a file of labels, that was allowed
            fitted["drop"] = [name for name in fitted["drop"] if table.look_up(name) != label]
        return fitted
    if "id" not in fitted and stored.id and table.look_up(stored.id) and labels.look_up(stored.id):
        fitted["id"] = stored.id
    # A file of ids and outcomes leaves no doubt, whatever it calls the outcome.
    if earlier and len(labels.columns) == 2 and not labels.look_up(earlier):
        del fitted["label"]
        if old := table.look_up(earlier):
            fitted["drop"] = [*fitted.get("drop", ()), old]
    return fitted


def _overruled(given: Mapping[str, Any]) -> list[str]:
    """Options that cannot stand beside one that is given."""
    names = ["ordered"] * ("time" in given) + ["time"] * bool(given.get("ordered"))
    if (model := given.get("model")) in tuple(MODELS):
        names += foreign_options(model)
    return names + ["restarts"] * (given.get("method", "ga") != "ga")


def _recipe(options: Mapping[str, Any]) -> Recipe:
    """Defaults are left out, so that another kind of model can bring its own."""
    usual = defaults() | defaults_for(str(options.get("model")), options)
    recipe = Recipe(options={}, not_saved=["fitness"] * (options.get("fitness") == "custom"))
    for name, value in options.items():
        try:
            plain = json.loads(json.dumps(value, allow_nan=False, default=_scalar))
        except (TypeError, ValueError):
            recipe["not_saved"].append(name)
            continue
        if plain not in (None, [], {}) and value != usual.get(name):
            recipe["options"][name] = plain
    return recipe


def _scalar(value: Any) -> Any:
    """One of NumPy's, as Python's."""
    if getattr(value, "shape", None) != ():
        raise TypeError
    return value.item()
