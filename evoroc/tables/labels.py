"""The outcome: which column holds it, and which of its two values is the positive one."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from evoroc.errors import InputError
from evoroc.tables.parsing.cells import Block, Cells, RawTable
from evoroc.tables.schema import Label
from evoroc.tables.sources.names import find_column, look_up
from evoroc.tables.table import Categories
from evoroc.tables.words import TRUTH, are_truth_values, category_key, fold
from evoroc.wording import listed, places, quoted

_USUAL_NAMES = ("label", "target", "churn", "class", "y")
_MOST_SPELLINGS = 100


@dataclass(frozen=True)
class Outcomes:
    label: Label
    values: np.ndarray  # by row: 1 positive, 0 negative, -1 unknown
    notes: tuple[str, ...] = ()


def label_candidates(
    table: RawTable, named: str | None, stored: Label | None, taken: Collection[str]
) -> list[str]:
    """The columns that may be the label, going by the header alone."""
    if named is not None:
        return [find_column(table, named, "--label")]
    if stored is not None:
        if found := look_up(table, stored.name):
            return [found]
        raise InputError(
            f"{table.name} has no column {quoted(stored.name)}, which held the outcomes in "
            "training. Name their column with --label, or their file with --labels."
        )
    free = [name for name in table.columns if name not in taken]
    return [name for name in free if fold(name) in _USUAL_NAMES] or free[-1:]


def guess_label(source: str, candidates: list[str], cells: Mapping[str, Cells]) -> tuple[str, str]:
    """The label's column, and the note that announces it."""
    if len(candidates) == 1 and fold(candidates[0]) in _USUAL_NAMES:
        name, why = candidates[0], "by its name"
    elif len(fitting := [name for name in candidates if _has_two_values(cells[name])]) == 1:
        name = fitting[0]
        why = "by its name" if len(candidates) > 1 else "as the last column, with two values"
    else:
        fitting = [quoted(name) for name in cells if _has_two_values(cells[name])]
        choices = f"Columns with two values: {listed(fitting, 20)}."
        raise InputError(
            f"Cannot tell which column of {source} holds the outcome. Name it with --label. "
            + (choices if fitting else "It must have two values, and no column has.")
        )
    return name, f"Took {quoted(name)} for the label, {why}. Choose another with --label."


def _has_two_values(cells: Cells) -> bool:
    if len(cells.texts) > _MOST_SPELLINGS:
        return False
    keys = set(_classes(cells).keys)
    if cells.numbers is not None:
        values = np.unique(cells.numbers[~np.isnan(cells.numbers)])
        keys |= {_key(str(value)) for value in values[:3]}
    return len(keys) == 2


def _key(text: str) -> str:
    return category_key(text) or fold(text)


def _classes(cells: Cells) -> Categories:
    keys = [category_key(text) for text in cells.texts]
    if "+" in keys:  # beside a plus, a dash is a class and not a gap
        keys = [
            "-" if fold(text) == "-" else key for text, key in zip(cells.texts, keys, strict=True)
        ]
    distinct = {key for key in keys if key is not None}
    if len(distinct) > 1 and are_truth_values(distinct):
        keys = [None if key is None else "1" if TRUTH[key] else "0" for key in keys]
    return cells.categories(keys)


def _position(keys: tuple[str, ...], text: str) -> int | None:
    """Which key this text spells. Failing a match, 1, true and yes stand for each other."""
    key = _key(text)
    if key in keys:
        return keys.index(key)
    alike = [at for at, other in enumerate(keys) if TRUTH.get(other, other) == TRUTH.get(key, key)]
    return alike[0] if len(alike) == 1 else None


def read_outcomes(
    table: RawTable, name: str, block: Block, positive: object, stored: Label | None
) -> Outcomes:
    """From a label column that was read as text."""
    classes = _classes(block.cells[name])
    counts = np.bincount(classes.codes + 1, minlength=len(classes.keys) + 1)[1:]
    subject = f"{table.name}: the label {quoted(name)}"
    by_count = np.argsort(-counts, kind="stable")
    found = listed(
        [f"{quoted(classes.names[at])} ({counts[at]:,})" for at in by_count[:8]], 8, len(counts)
    )
    if len(counts) > 2:
        rows = block.places[np.isin(classes.codes, by_count[2:])]
        raise InputError(
            f"{subject} must have two values, but has {len(counts):,}: {found}. The rarer ones "
            f"are on {places(table.unit, rows[:12].tolist(), len(rows))}. Mend or empty those "
            "cells, or name another column with --label."
        )
    if len(counts) < 2:
        has = f"only one class: {found}" if len(counts) else "no values"
        raise InputError(f"{subject} has {has}. Rows of both outcomes are needed.")

    notes: tuple[str, ...] = ()
    if positive is not None:
        chosen = _position(classes.keys, str(positive))
        if chosen is None:
            raise InputError(
                f"{subject} has no value {quoted(str(positive))}. Give --positive one of {found}."
            )
        if stored is not None and _key(classes.names[chosen]) == _key(stored.negative):
            raise InputError(
                f"The model was trained to catch {quoted(stored.positive)}, not "
                f"{quoted(stored.negative)}. Leave out --positive, or train again."
            )
    elif stored is not None:
        chosen = _position(classes.keys, stored.positive)
        if chosen is None or _position(classes.keys, stored.negative) != 1 - chosen:
            raise InputError(
                f"{subject} has the values {found}, but training had {quoted(stored.positive)} "
                f"and {quoted(stored.negative)}. Name the positive one with --positive."
            )
    else:
        chosen, why = _guess_positive(classes, counts)
        notes = (
            f"Took {quoted(classes.names[chosen])} for the positive class{why}. "
            "Choose the other with --positive.",
        )
    label = Label(name, classes.names[chosen], classes.names[1 - chosen])
    if stored is not None and positive is None:
        label = Label(name, stored.positive, stored.negative)
    values = np.where(classes.codes < 0, -1, classes.codes == chosen).astype(np.int8)
    return Outcomes(label, values, notes)


def _guess_positive(classes: Categories, counts: np.ndarray) -> tuple[int, str]:
    true = [at for at, key in enumerate(classes.keys) if key in ("1", "yes", "+")]
    if len(true) == 1:
        return true[0], ""
    if counts[0] == counts[1]:
        return 1, ", as the later in the alphabet of two equally common values"
    return int(np.argmin(counts)), ", as the rarer value"
