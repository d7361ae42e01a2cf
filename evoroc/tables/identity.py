"""Whom each row is about: its id, and the group that it stays with in every split."""

from hashlib import blake2b

import numpy as np

from evoroc.tables.parsing.cells import Cells
from evoroc.tables.sources.raw import RawTable
from evoroc.tables.words import is_missing
from evoroc.wording import counted, option, quoted


def id_hashes(cells: Cells) -> np.ndarray:
    """uint64, and 0 for a row with no id. Model files hold these, so the rule is fixed.

    Exports rewrite the id 42 as 00042 or 42.0, so those hash alike. Capitals count.
    """

    def digest(text: str) -> bytes:
        key = text.strip().removesuffix(".0").lstrip("0").encode(errors="replace")
        return bytes(8) if is_missing(text) else blake2b(key, digest_size=8).digest()

    return cells.spread(np.frombuffer(b"".join(map(digest, cells.texts)), "<u8"), 0)


def repeats(ids: np.ndarray) -> bool:
    known = np.sort(ids[ids != 0])
    return bool((known[1:] == known[:-1]).any())


def id_groups(table: RawTable, name: str, ids: np.ndarray) -> np.ndarray:
    """For an id that repeats: one person's rows say much the same, so they must not be parted."""
    distinct, groups = np.unique(ids, return_inverse=True)
    groups[ids == 0] = len(distinct) + np.arange(np.count_nonzero(ids == 0))
    table.notes.append(
        f"The id {quoted(name)} repeats ({counted(int(np.count_nonzero(distinct)), 'id')} in "
        f"{counted(len(ids), 'row')}), so each id is a group, whose rows stay together."
    )
    return np.unique(groups, return_inverse=True)[1]


def check_nesting(table: RawTable, name: str, ids: np.ndarray, groups: np.ndarray) -> None:
    if repeats(np.unique(np.stack([ids, groups.astype(np.uint64)]), axis=1)[0]):
        table.warnings.append(
            f"{table.name}: some ids of {quoted(name)} lie in several groups, so one person's rows "
            f"may be both learnt from and tested on. Leave out {option('group')} to group by id."
        )


def named_groups(table: RawTable, cells: Cells) -> np.ndarray:
    categories = cells.categories()
    groups = categories.codes.astype(np.int64)
    if loners := int((groups < 0).sum()):
        groups[groups < 0] = len(categories.keys) + np.arange(loners)
        table.warnings.append(
            f"{table.name}: the {option('group')} column is empty in {counted(loners, 'row')}. "
            "Each is a group of its own."
        )
    return groups
