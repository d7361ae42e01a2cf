"""Labelled rows from a file or a frame, for training, evaluating and certifying."""

from typing import Any

from evoroc.tables.assembly import Assembly, GivenOutcomes
from evoroc.tables.options import Roles, Source
from evoroc.tables.schema import Schema
from evoroc.tables.sources.frames import open_frame, outcome_cells
from evoroc.tables.table import Examples


def read_examples(
    source: Source, roles: Roles, stored: Schema | None = None, *, labels: Source | None = None
) -> Examples:
    """Read a file. Its types are decided here, or else are those of `stored`.

    With `labels`, the outcomes come from that file, joined on the id.
    """
    from evoroc.tables.sources.files import open_table  # brings in Polars, which arrays do without

    assembly = Assembly(open_table(source), roles, stored)
    if labels is None:
        return assembly.with_label_column()
    return assembly.with_outcome_file(open_table(labels))


def frame_examples(X: Any, y: Any, roles: Roles, stored: Schema | None = None) -> Examples:
    """Read an array or a frame by the same rules. With y=None, the label is a column of X."""
    table = open_frame(X, [column.name for column in stored.columns] if stored else None)
    assembly = Assembly(table, roles, stored)
    if y is None:
        return assembly.with_label_column()
    return assembly.with_outcomes(GivenOutcomes(*outcome_cells(y)))
