"""The dialects by name, and the parts of a table's name."""

import csv

import sqlglot

from evoroc.errors import InputError
from evoroc.sql import tested, untested
from evoroc.sql.generic import Dialect
from evoroc.wording import on_command_line, option, quoted

_NOT_SQL = {"", "dax", "prql", "solr", "tableau"}
_ALIASES = {"postgresql": "postgres"}
TESTED: dict[str, type[Dialect]] = {
    "duckdb": tested.DuckDb,
    "postgres": tested.Postgres,
    "sqlite": tested.Sqlite,
    "mysql": tested.MySql,
    "clickhouse": tested.ClickHouse,
    "spark": tested.Spark,
}
_MENDED: dict[str, type[Dialect]] = {
    "bigquery": untested.BigQuery,
    "databricks": tested.Spark,
    "oracle": untested.Oracle,
    "snowflake": untested.Snowflake,
    "tsql": untested.SqlServer,
}
UNTESTED = sorted({dialect.value for dialect in sqlglot.Dialects} - _NOT_SQL - set(TESTED))


def dialect_named(typed: str) -> Dialect:
    name = str(typed).strip().lower()
    name = _ALIASES.get(name, name)
    if name not in (*TESTED, *UNTESTED):
        raise InputError(
            f"{option('sql' if on_command_line.get() else 'dialect')} must be one of "
            f"{', '.join(TESTED)}, not {quoted(str(typed))}. These are offered too, but untested: "
            f"{', '.join(UNTESTED)}."
        )
    return (TESTED | _MENDED).get(name, Dialect)(name)


def table_parts(typed: str) -> list[str]:
    """Dots part a database, a schema and a table, except within double quotes."""
    try:
        parts = next(csv.reader([typed.strip()], delimiter=".", strict=True))
    except (csv.Error, AttributeError):
        parts = []
    if not 1 <= len(parts) <= 3 or not all(parts):
        raise InputError(
            f"{option('table')} takes a name such as customers or sales.customers, not "
            f"{quoted(str(typed))}. Put double quotes around a part that holds a dot."
        )
    return parts
