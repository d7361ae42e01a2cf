"""What to know before an exported statement is run."""

from collections.abc import Iterator

from evoroc.model.file import StoredModel
from evoroc.model.sql.dialects import TESTED
from evoroc.tables.schema import Column
from evoroc.wording import listed, option, quoted


def cautions(stored: StoredModel, dialect: str, id: str | None) -> Iterator[str]:
    if dialect not in TESTED:
        yield (
            f"SQL for {dialect} is untested. Before you rely on it, compare its scores with "
            "evoroc's on some rows."
        )
    if dialect == "sqlite" and (dressed := list(filter(_is_dressed, stored.columns))):
        yield (
            "SQLite reads only bare numbers and ISO dates, and any other text counts as missing. "
            "Check how the table holds these, which were written otherwise in training: "
            f"{listed([quoted(column.name) for column in dressed])}."
        )
    if dialect == "postgres" and stored.basis.has_trees:
        yield (
            "Run SET jit = off before this statement. On a large table, PostgreSQL otherwise "
            "compiles a blend's trees first, which is slow."
        )
    if not id:
        yield (
            "This model has no id column, and a database returns rows in any order. Name the "
            f"column that tells them apart with {option('id')}."
        )


def _is_dressed(column: Column) -> bool:
    """Whether training met such cells as 05/06/2024, 2,5 or $7."""
    marks = column.order, column.thousands, column.currency
    return any(marks) or column.decimal == "comma" or column.unit == "percent"
