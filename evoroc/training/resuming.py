"""Going on from a saved run, whose basis and held-out rows must stay as they are."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.roc.sample import Sample
from evoroc.scoring.file import StoredModel
from evoroc.scoring.fingerprint import row_hashes
from evoroc.settings import Roles, Settings
from evoroc.tables.rules import with_rules
from evoroc.tables.table import Examples
from evoroc.tables.words import fold
from evoroc.training.options import checked_kind_options, settings_of
from evoroc.wording import option


def kept_options(stored: StoredModel) -> dict[str, Any]:
    """Those that settled its basis and its held-out rows."""
    general = ("model", "formulas", "holdout", "ordered")
    kept = {name: getattr(stored.evidence, name) for name in general}
    return kept | checked_kind_options(stored.evidence.kind_options)


def resumed(
    start: StoredModel, given: Mapping[str, Any], asked: Mapping[str, Any]
) -> tuple[Settings, Roles]:
    """The given options, with a saved run's choices in place of defaults.

    That run's own may be repeated, but not changed. `asked` holds the options of its recipe,
    which differ from the stored ones where `auto` chose.
    """
    evidence = start.evidence
    kept = kept_options(start)
    earlier = {"target": start.target, "base_rate": evidence.base_rate, **start.prices}
    earlier |= start.fairness
    if evidence.holdout:  # a run without one may have been certified on other rows
        earlier["confidence"] = evidence.confidence
    settings, roles = Settings.of(start.prices | dict(given)), Roles.of(given)
    columns = {role: start.schema.column_for(role) for role in ("time", "group", "weight")}
    kinds = {fold(column.name): column.kind for column in start.columns}
    now = vars(settings) | checked_kind_options(given)
    changed = {
        name: now[name] not in (kept[name], asked.get(name, kept[name]))
        for name in kept
        if name in given
    }
    for role, stored in columns.items():
        named = getattr(roles, role)
        changed[role] = isinstance(named, str | int) and fold(str(named)) != fold(stored or "")
    unlearnt = {fold(c.name) for c in start.columns if c.kind == "ignored" or c.reason}
    changed["drop"] = any(fold(str(name)) not in unlearnt for name in roles.drop)
    changed["champion"] = kinds.get(fold(roles.champion or ""), "ignored") != "ignored"
    protected = start.schema.protected
    changed["protected"] = set(map(fold, roles.protected or protected)) != set(map(fold, protected))
    changed["categorical"] = any(
        kinds.get(fold(str(n))) not in ("category", "ignored") for n in roles.categorical
    )
    for rule in ("special", "increasing", "decreasing"):
        ruled = with_rules(
            start.training_schema, Roles(value=settings.value, **{rule: getattr(roles, rule)})
        )
        changed[rule] = ruled != start.training_schema
    column = settings.value if isinstance(settings.value, str) else ""
    changed["value"] = fold(column) != fold(start.value.column if start.value else "")
    if flags := [option(name) for name, differs in changed.items() if differs]:
        raise InputError(
            f"{option('start')} keeps that run's model, columns and held-out rows, so "
            f"{' and '.join(flags)} cannot change. Give the same as then, or train afresh "
            f"without {option('start')}."
        )
    settings = settings_of({**earlier, **given, **kept})
    return settings, replace(
        roles, time=columns["time"], group=columns["group"], protected=protected
    )


def saved_holdout(
    start: StoredModel, examples: Examples, sample: Sample, warn: Callable[[str], None]
) -> np.ndarray:
    """That run's, less any row whose group it trained on: format 1 parted ids and copies."""
    hashes = row_hashes(examples.table, examples.table.values)
    held_out = start.evidence.rows.held_out_rows(hashes, examples.positive)
    if held_out is None:
        raise InputError(
            f"{examples.source} is not the data that the run in {option('start')} was trained on "
            f"({start.evidence.source}). Give the same rows in order, or leave out "
            f"{option('start')}."
        )
    units = sample.units
    unseen = held_out & ~np.isin(units, units[~held_out])
    if spoilt := int((held_out & ~unseen).sum()):
        problem = (
            f"The run in {option('start')} trained on the same customers as {spoilt:,} of its "
            f"{int(held_out.sum()):,} held-out rows, or on copies of them"
        )
        if not all((unseen & members).any() for members in sample.classes.values()):
            raise InputError(f"{problem}, so it cannot be tested. Leave out {option('start')}.")
        warn(f"{problem}. Those are training rows now.")
    return unseen
