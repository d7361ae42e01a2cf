"""What to know before an exported statement is run."""

from collections.abc import Iterator, Sequence

from evoroc.scoring.file import StoredModel
from evoroc.sql.dialects import TESTED
from evoroc.tables.schema import Column
from evoroc.wording import quoted

# These take text that they cannot read for missing. The others stop at it.
_LENIENT = ("sqlite", "mysql", "clickhouse")
_CLICKHOUSE_BYTES = 100_000  # well within its default limits on a statement's size and parts


def export_warnings(
    stored: StoredModel, read: Sequence[Column], dialect: str, size: int
) -> Iterator[str]:
    """`read` has the columns that the statement reads, and `size` is its length in bytes."""
    if dialect not in TESTED:
        yield (
            f"SQL for {dialect} is untested. Before you rely on it, compare its scores with "
            "evoroc's on some rows."
        )
    lenient = dialect in _LENIENT
    marks_count = lenient or stored.format > 2
    if formatted := [c for c in read if c.formatted or (marks_count and _has_marks(c))]:
        names = map(_with_example, formatted)
        yield (
            f"SQL for {dialect} reads only bare numbers and ISO dates, and other text "
            f"{'counts as missing' if lenient else 'stops it'} or is misread. Check how the table "
            f"holds these, which were written otherwise in training: {', '.join(names)}."
        )
    yield from stored.kind.sql_warnings(dialect)
    if dialect == "clickhouse" and size > _CLICKHOUSE_BYTES:
        limits = ("max_query_size", "max_ast_elements", "max_expanded_ast_elements")
        yield (
            f"Run SET {', '.join(f'{limit} = {10 ** len(str(10 * size))}' for limit in limits)} "
            "before this statement. It may be too long for ClickHouse's default limits."
        )
    if dialect in ("oracle", "snowflake"):
        yield (
            f"The statement quotes its names, and {dialect} stores unquoted ones in upper case. "
            "Where they differ, export for a view that spells them as the report does."
        )


def _with_example(column: Column) -> str:
    return quoted(column.name) + (f" ({quoted(column.formatted)})" if column.formatted else "")


def _has_marks(column: Column) -> bool:
    """Whether training met such cells as 05/06/2024, 2,5 or $7."""
    marks = column.order, column.thousands, column.currency
    return any(marks) or column.decimal == "comma" or column.unit == "percent"
