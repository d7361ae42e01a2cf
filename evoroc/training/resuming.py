"""Going on from a saved run, whose basis and held-out rows must stay as they are."""

from dataclasses import replace

import numpy as np

from evoroc.errors import InputError
from evoroc.model.file import StoredModel
from evoroc.model.fingerprint import row_hashes
from evoroc.settings import Settings
from evoroc.tables.options import Roles
from evoroc.tables.table import Examples
from evoroc.tables.words import fold


def resumed(
    start: StoredModel | None, settings: Settings, roles: Roles, *, target_given: bool
) -> tuple[Settings, Roles]:
    """The saved run's choices in place of defaults. Its flags may be repeated, but not changed."""
    if start is None:
        return settings, roles
    kept = {name: getattr(start.evidence, name) for name in ("model", "holdout", "ordered")}
    columns = {role: start.schema.column_for(role) for role in ("time", "group")}
    kinds = {fold(column.name): column.kind for column in start.columns}
    changed = {
        name: getattr(settings, name) not in (getattr(Settings, name), kept[name]) for name in kept
    }
    for role, stored in columns.items():
        given = getattr(roles, role)
        changed[role] = given is not None and fold(str(given)) != fold(stored or "")
    changed["drop"] = any(kinds.get(fold(str(name))) != "ignored" for name in roles.drop)
    changed["categorical"] = any(
        kinds.get(fold(str(n))) not in ("category", "ignored") for n in roles.categorical
    )
    if flags := [f"--{name}" for name, differs in changed.items() if differs]:
        raise InputError(
            f"--start keeps that run's model, columns and held-out rows, so {' and '.join(flags)} "
            "cannot change. Give the same as then, or train afresh without --start."
        )
    target = settings.target if target_given else start.target
    base_rate = settings.base_rate or start.evidence.base_rate
    settings = replace(settings, target=target, base_rate=base_rate, **kept)
    return settings, replace(roles, time=columns["time"], group=columns["group"])


def saved_holdout(start: StoredModel, examples: Examples) -> np.ndarray:
    hashes = row_hashes(examples.table, examples.table.values)
    held_out = start.evidence.rows.held_out_rows(hashes, examples.positive)
    if held_out is None:
        raise InputError(
            f"{examples.source} is not the data that the run in --start was trained on "
            f"({start.evidence.source}). Give the same rows in order, or leave out --start."
        )
    return held_out
