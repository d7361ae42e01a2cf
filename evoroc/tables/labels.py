"""The outcome: which column or file holds it, and which of its two values is positive."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.settings import Roles
from evoroc.tables.parsing.cells import Cells
from evoroc.tables.parsing.gathering import gather
from evoroc.tables.schema import Label
from evoroc.tables.sources.frames import open_outcomes
from evoroc.tables.sources.raw import RawTable
from evoroc.tables.table import Categories
from evoroc.tables.words import TRUTH, are_truth_values, category_key, fold
from evoroc.wording import counted, listed, on_command_line, option, quoted

_USUAL_NAMES = ("label", "target", "churn", "class", "y")
_MOST_SPELLINGS = 100


@dataclass(frozen=True)
class Outcomes:
    label: Label
    values: np.ndarray  # by row: 1 positive, 0 negative, -1 unknown
    notes: tuple[str, ...] = ()
    known: bool = True


def no_outcomes(rows: int, stored: Label) -> Outcomes:
    """Every row is kept, and counts as a negative."""
    return Outcomes(stored, np.zeros(rows, np.int8), known=False)


def is_blank(cells: Cells) -> bool:
    return not _classes(cells).keys


def find_label(
    table: RawTable, named: str | None, stored: Label | None, taken: Collection[str]
) -> str:
    """The label's column: as named, as in training, with a usual name, or else the last."""
    if named is not None:
        return table.find(named, option("label"))
    if stored is not None:
        if found := table.look_up(stored.name):
            return found
        raise InputError(
            f"{table.name} has no column {quoted(stored.name)}, which held the outcomes in "
            f"training. Name their column with {option('label')}, or their file with "
            f"{option('labels')}."
            + f" With {option('out')}, evaluate checks what needs no outcomes."
            * on_command_line.get()
        )
    free = [name for name in table.columns if name not in taken]
    usual = [name for name in free if fold(name) in _USUAL_NAMES]
    fitting = usual if len(usual) == 1 else _two_valued(table, usual or free[-1:])
    if len(fitting) != 1:
        choices = listed([quoted(name) for name in _two_valued(table, free)], 20)
        raise InputError(
            f"Cannot tell which column of {table.name} holds the outcome. Name it with "
            f"{option('label')}. Columns with two values: {choices or 'none'}."
        )
    why = "by its name" if usual else "as the last column, with two values"
    table.notes.append(
        f"Took {quoted(fitting[0])} for the label, {why}. Choose another with {option('label')}."
    )
    return fitting[0]


def other_labels(table: RawTable, names: list[str], file: RawTable) -> list[str]:
    """Those of these columns that would pass for the label, were the outcomes not in `file`."""
    usual = [name for name in names if fold(name) in _USUAL_NAMES]
    found = _two_valued(table, usual) if usual else []
    table.warnings += [
        f"{table.name}: left out {quoted(name)}, which looks like an outcome too, since the "
        f"outcomes come from {file.name}. If it is known in advance, rename it to learn from it."
        for name in found
    ]
    return found


def _two_valued(table: RawTable, names: list[str]) -> list[str]:
    cells = gather(table, dict.fromkeys(names, "category")).cells
    few = [name for name in names if len(cells[name].texts) <= _MOST_SPELLINGS]
    return [name for name in few if len(_classes(cells[name]).keys) == 2]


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
    table: RawTable, name: str, cells: Cells, at: np.ndarray, positive: object, stored: Label | None
) -> Outcomes:
    """From a label column that was gathered as a category, and its rows' places."""
    classes = _classes(cells)
    counts = np.bincount(classes.codes + 1, minlength=len(classes.keys) + 1)[1:]
    subject = f"{table.name}: the label {quoted(name)}"
    by_count = np.argsort(-counts, kind="stable")
    found = listed(
        [f"{quoted(classes.names[k])} ({counts[k]:,})" for k in by_count[:8]], 8, len(counts)
    )
    if len(counts) > 2:
        rows = at[np.isin(classes.codes, by_count[2:])]
        raise InputError(
            f"{subject} must have two values, but has {len(counts):,}: {found}. The rarer ones "
            f"are on {table.cite(rows)}. Mend or empty those "
            f"cells, or name another column with {option('label')}."
        )
    if len(counts) < 2:
        has = f"only one class: {found}" if len(counts) else "no values"
        raise InputError(f"{subject} has {has}. Rows of both outcomes are needed.")

    notes: tuple[str, ...] = ()
    if positive is not None:
        chosen = _position(classes.keys, str(positive))
        if chosen is None:
            raise InputError(
                f"{subject} has no value {quoted(str(positive))}. "
                f"Give {option('positive')} one of {found}."
            )
        if stored is not None and _key(classes.names[chosen]) == _key(stored.negative):
            raise InputError(
                f"The model was trained to catch {quoted(stored.positive)}, not "
                f"{quoted(stored.negative)}. Leave out {option('positive')}, or train again."
            )
    elif stored is not None:
        chosen = _position(classes.keys, stored.positive)
        if chosen is None or _position(classes.keys, stored.negative) != 1 - chosen:
            raise InputError(
                f"{subject} has the values {found}, but training had {quoted(stored.positive)} "
                f"and {quoted(stored.negative)}. Name the positive one with {option('positive')}."
            )
    else:
        chosen, why = _guess_positive(classes, counts)
        notes = (
            f"Took {quoted(classes.names[chosen])} for the positive class{why}. "
            f"Choose the other with {option('positive')}.",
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


def given_outcomes(
    y: Any, rows: int, roles: Roles, stored: Label | None, may_lack: bool = False
) -> Outcomes:
    """From values that come beside the table."""
    name, table = open_outcomes(y)
    if len(block := gather(table, {"y": "category"})) != rows:
        raise InputError(
            f"X has {counted(rows, 'row')}, but y has {counted(len(block), 'value')}. "
            "Give one outcome for each row."
        )
    if may_lack and stored and is_blank(block.cells["y"]):
        return no_outcomes(rows, stored)
    name = name if roles.label is None else str(roles.label)
    return read_outcomes(table, name, block.cells["y"], block.places, roles.positive, stored)


def joined_outcomes(
    table: RawTable, ids: Cells, file: RawTable, id: str, roles: Roles, stored: Label | None
) -> Outcomes:
    """The outcomes that another file holds for these ids."""
    id = file.find(id, f"{option('labels')} to be joined on")
    others = [name for name in file.columns if name != id]
    # A file of ids and outcomes leaves no doubt, whatever it calls the outcome.
    named = others[0] if roles.label is None and len(others) == 1 else roles.label
    name = find_label(file, named, stored, [id])
    block = gather(file, {id: "category", name: "category"})
    outcomes = read_outcomes(file, name, block.cells[name], block.places, roles.positive, stored)
    by_id = _by_id(file, block.cells[id], outcomes.values)
    table.notes += file.notes
    table.warnings += file.warnings

    texts = [text.strip() for text in ids.texts]
    bare, bare_by_id = list(map(_unpadded, texts)), {_unpadded(t): by_id[t] for t in by_id}
    # Spreadsheets drop and add leading zeros, so those count only where they tell ids apart.
    harmless = len(set(bare)) == len(set(texts)) and len(bare_by_id) == len(by_id)
    if harmless and len(bare_by_id.keys() & bare) > len(by_id.keys() & texts):
        table.notes.append(f"Matched the ids of {file.name} regardless of leading zeros.")
        texts, by_id = bare, bare_by_id
    values = ids.spread(np.array([by_id.get(text, -1) for text in texts], np.int8), -1)
    if not (matched := len(by_id.keys() & texts)):
        ours, theirs = (listed([*map(quoted, list(x)[:3])]) for x in (texts, by_id))
        raise InputError(
            f"No id in {table.name} ({ours}) is in {file.name} ({theirs}). "
            f"Write the ids alike in both files, or name another column with {option('id')}."
        )
    if not ((values == 0).any() and (values == 1).any()):
        raise InputError(
            f"The rows of {table.name} found in {file.name} have only one class. "
            "Rows of both outcomes are needed."
        )
    if spare := len(by_id) - matched:
        table.warnings.append(
            f"{file.name}: {counted(spare, 'id')} matched no row of {table.name}."
        )
    if repeats := int((values >= 0).sum()) - matched:
        table.warnings.append(
            f"{table.name}: {counted(repeats, 'row')} repeated an earlier id, and got its outcome."
        )
    return replace(outcomes, values=values)


def _unpadded(id: str) -> str:
    return id.lstrip("0") or id[:1]


def _by_id(file: RawTable, ids: Cells, values: np.ndarray) -> dict[str, int]:
    by_id: dict[str, int] = {}
    repeats = 0
    for code, value in zip(ids.codes.tolist(), values.tolist(), strict=False):
        if code < 0 or value < 0 or not (id := ids.texts[code].strip()):
            continue
        repeats += id in by_id
        if by_id.setdefault(id, value) != value:
            raise InputError(
                f"{file.name} has the id {quoted(id)} more than once, with different "
                "outcomes. Keep one row for each id."
            )
    if repeats:
        file.warnings.append(
            f"{file.name}: {counted(repeats, 'row')} repeated an id and its outcome."
        )
    return by_id
