"""What the user says must hold of some columns, written into the schema."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from evoroc.errors import InputError
from evoroc.settings import Roles
from evoroc.tables.parsing.floats import came_from_float32
from evoroc.tables.schema import Column, Schema
from evoroc.tables.table import RoleColumn, Table
from evoroc.tables.words import fold
from evoroc.wording import listed, option, quoted


def with_rules(schema: Schema, roles: Roles) -> Schema:
    columns = {column.name: column for column in schema.columns}
    for name, codes in _special_by_column(schema, roles):
        column = columns[ordered_column(schema, name, "special", ("number",)).name]
        if column.codes_name in columns:
            raise InputError(
                f"{option('special')} adds a column named {quoted(column.codes_name)}, and the "
                "table has one already. Rename that one."
            )
        columns[column.name] = replace(column, special=tuple(sorted({*column.special, *codes})))
    for direction in ("increasing", "decreasing"):
        for name in getattr(roles, direction):
            column = columns[ordered_column(schema, name, direction, ("number", "date")).name]
            if column.direction not in (None, direction):
                raise InputError(
                    f"{quoted(column.name)} cannot be both {option('increasing')} and "
                    f"{option('decreasing')}. To keep it from counting, use {option('drop')}."
                )
            if direction == "decreasing" and fold(column.name) == fold(str(roles.value)):
                raise InputError(
                    f"The score is a probability times the {option('value')} column "
                    f"{quoted(column.name)}, so it cannot be {option('decreasing')} in it."
                )
            columns[column.name] = replace(column, direction=direction)
    return replace(schema, columns=tuple(columns.values()))


def _special_by_column(schema: Schema, roles: Roles) -> Iterator[tuple[str, tuple[float, ...]]]:
    for name, codes in roles.special:
        if not _is_every_column(name, schema):
            yield name, codes
            continue
        for column in schema.columns:
            is_value = isinstance(roles.value, str) and fold(column.name) == fold(roles.value)
            if column.kind == "number" and column.unit != "truth" and not is_value:
                yield column.name, codes


def _is_every_column(name: object, schema: Schema) -> bool:
    return str(name).strip() == "*" and all(column.name != "*" for column in schema.columns)


def with_value_column(
    schema: Schema, table: Table, value: RoleColumn, source: str
) -> tuple[Schema, Table]:
    """Scoring needs it, so it is read even where it is dropped from what the model learns from."""
    name, columns = value.column.name, {column.name: column for column in schema.columns}
    is_text = name in columns and columns[name].kind == "category"
    if name not in columns or is_text or value.column.kind != "number":
        raise InputError(
            f"{source}: the {option('value')} column {quoted(name)} must hold what each customer "
            "is worth, as numbers, and cannot be the label or categorical. Name another column."
        )
    if columns[name].reason in ("id", "time", "group", "champion", "weight"):
        raise InputError(f"{quoted(name)} cannot be both the value and the {columns[name].reason}.")
    if columns[name].kind == "ignored":
        columns[name] = replace(value.column, reason="dropped")
        table = Table({**table.values, name: value.values}, table.size)
    return replace(schema, columns=tuple(columns.values())), table


def ordered_column(schema: Schema, name: object, role: str, kinds: tuple[str, ...]) -> Column:
    """The feature column that an option names, which must be of one of these kinds."""
    by_key = {fold(column.name): column for column in schema.columns}
    if (column := by_key.get(fold(str(name)))) is None:
        fitting = [quoted(column.name) for column in schema.columns if column.kind in kinds]
        raise InputError(
            f"There is no column {quoted(str(name))} for {option(role)}. "
            f"It could take: {listed(fitting, 12) or 'none of these columns'}."
        )
    if column.kind not in kinds:
        plurals = " or ".join("categories" if kind == "category" else f"{kind}s" for kind in kinds)
        raise InputError(
            f"{option(role)} needs a column of {plurals} that the model reads, but "
            f"{quoted(column.name)} is read as: {column.describe()}. Name another column."
        )
    return column


def with_codes_as_read(schema: Schema, table: Table) -> Schema:
    columns = (
        replace(
            column, special=tuple(sorted({_as_read(table, column.name, c) for c in column.special}))
        )
        for column in schema.columns
    )
    return replace(schema, columns=tuple(columns))


def _as_read(table: Table, name: str, code: float) -> float:
    """A code that was taken from a float32 column, as by its min(), is read as that column is."""
    if came_from_float32(np.array([code])) and code not in table.numbers(name):
        return float(str(np.float32(code)))
    return code


def absent_codes(schema: Schema, table: Table, roles: Roles, source: str) -> Iterator[str]:
    """A code that no row has is most likely mistyped."""
    for name, codes in roles.special:
        everywhere = _is_every_column(name, schema)
        coded = [c.name for c in schema.columns if c.special]
        columns = [own for own in coded if everywhere or fold(own) == fold(str(name))]
        where = "any column of numbers" if everywhere else f"column {quoted(columns[0])}"
        for code in sorted(set(codes)):
            if not any(_as_read(table, own, code) in table.numbers(own) for own in columns):
                yield (
                    f"{source}: no row has the special code {code:.12g} in {where}, so nothing is "
                    f"learned. Check {option('special')}."
                )
