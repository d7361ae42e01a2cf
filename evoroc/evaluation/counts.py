"""Tables of counts: a row for each combination of values and each outcome, with its number.

Such a row is many observations. Held out whole, it would take all of a region's positives with it.
"""

import math
from dataclasses import replace

import numpy as np

from evoroc.scoring.fingerprint import row_hashes
from evoroc.tables.table import Examples, RoleColumn, Table
from evoroc.wording import option

MOST_ROWS = 200_000  # past this, each row goes on standing for several


class Expanded(Examples):
    """The rows that a table of counts stands for. They repeat, but are no copies."""


def expanded(examples: Examples, like: Examples | None = None, ordered: bool = False) -> Examples:
    """Any other table comes back as it is. `like` is the same file, as another run reads it."""
    weight = (like or examples).weight
    if weight is None or len(weight) != len(examples.positive) or not _is_counts(like or examples):
        return examples
    if (weight % 1).any():
        warning = (
            f"{examples.source} looks like a table of counts, with a row for each outcome, but its "
            f"weights are not whole. Each row is one observation then, and the model learns "
            f"little: give {option('weight')} the counts themselves."
        )
        return replace(examples, warnings=(*examples.warnings, warning))
    pieces = np.ceil(weight / math.ceil(weight.sum() / MOST_ROWS)).astype(np.intp)
    rows = np.arange(len(weight)).repeat(pieces)
    rows = rows if ordered else np.random.default_rng(0).permutation(rows)

    def taken(own: RoleColumn) -> RoleColumn:
        values = Table({"": own.values}, len(weight)).take(rows).column("")
        return replace(own, values=values, places=own.places[rows])

    note = (
        f"{examples.source} is a table of counts, so its {len(weight):,} rows are split into "
        f"{len(rows):,}, which can be held out one by one."
    )
    table = examples.table.take(rows)
    changes = {
        "table": Table({name: table.column(name) for name in table.values}, len(rows)),
        "positive": examples.positive[rows],
        "weight": (weight / pieces)[rows],
        "times": None if examples.times is None else examples.times[rows],
        "ids": None,
        "by_role": {role: taken(own) for role, own in examples.by_role.items()},
        "by": tuple(map(taken, examples.by)),
        "protected": tuple(map(taken, examples.protected)),
        "notes": (*examples.notes, note),
    }
    return Expanded(**vars(examples) | changes)


def _is_counts(examples: Examples) -> bool:
    """Most rows have a twin with the other outcome, and twins always pair off. In a sample of
    single rows, some combination would have more rows of one outcome than of the other.
    """
    if examples.groups is not None or np.all(examples.weight == 1):
        return False
    table = examples.table
    patterns = np.unique(row_hashes(table, table.values), return_inverse=True)[1]
    rows, positives = np.bincount(patterns), np.bincount(patterns, examples.positive)
    mixed = (positives > 0) & (positives < rows)
    return bool((2 * positives == rows)[mixed].all() and 2 * rows[mixed].sum() > len(table))
