"""Whom each row is about: its id, and the group that it stays with in every split."""

from hashlib import blake2b

import numpy as np

from evoroc.tables.parsing.cells import Cells
from evoroc.tables.sources.raw import RawTable
from evoroc.tables.words import is_missing
from evoroc.wording import counted, option


def id_hashes(cells: Cells) -> np.ndarray:
    """uint64, and 0 for a row with no id. Model files hold these, so the rule is fixed.

    Exports rewrite the id 42 as 00042 or 42.0, so those hash alike. Capitals count.
    """

    def digest(text: str) -> bytes:
        key = text.strip().removesuffix(".0").lstrip("0").encode(errors="replace")
        return bytes(8) if is_missing(text) else blake2b(key, digest_size=8).digest()

    return cells.spread(np.frombuffer(b"".join(map(digest, cells.texts)), "<u8"), 0)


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
