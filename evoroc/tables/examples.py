"""Labelled rows from a file or a frame, for training, evaluating and certifying."""

import dataclasses
from contextlib import suppress
from typing import Any, Literal

import numpy as np
from msgspec.structs import replace

from evoroc.errors import InputError
from evoroc.settings import Roles, Source
from evoroc.tables.conversion import Converter, adopt_schema
from evoroc.tables.identity import check_nesting, id_groups, id_hashes, named_groups, repeats
from evoroc.tables.inference import infer, numbers_or_dates
from evoroc.tables.labels import (
    Outcomes,
    find_label,
    given_outcomes,
    is_blank,
    joined_outcomes,
    no_outcomes,
    other_labels,
    read_outcomes,
)
from evoroc.tables.parsing.cells import CellBlock
from evoroc.tables.parsing.gathering import as_texts, gather
from evoroc.tables.rules import absent_codes, with_codes_as_read, with_rules, with_value_column
from evoroc.tables.schema import Column, Label, Schema
from evoroc.tables.sources.frames import index_warnings, open_frame
from evoroc.tables.sources.raw import RawTable
from evoroc.tables.table import Categories, Examples, RoleColumn
from evoroc.tables.weights import refuse_bad_weights, refuse_weightless_class, weight_array
from evoroc.tables.words import is_id_name
from evoroc.wording import counted, option, quoted

# The fields of Roles that name a column which is no feature, and the kind to gather it as.
# A column with two roles is stored under the later one, since the schema names its id anyway.
_ROLES = {"id": "category", "time": None, "group": "category"}
# Those whose column is read into Examples.by_role, and whether it may be a feature as well.
_READ_ROLES: dict[str, bool] = {"champion": False, "value": True, "weight": False}
# For `evaluate`, whose time only names periods: whether the rows must have outcomes.
Checking = Literal["with outcomes", "with or without", "without"] | None


def read_examples(
    source: Source,
    roles: Roles,
    stored: Schema | None = None,
    *,
    labels: Source | None = None,
    checking: Checking = None,
) -> Examples:
    """Read a file. Its types are decided here, or else are those of `stored`.

    With `labels`, the outcomes come from that file, joined on the id.
    """
    from evoroc.tables.sources.files import open_file  # brings in Polars, which arrays do without

    table = open_file(source)
    return examples_of(table, roles, stored, None, open_file(labels) if labels else None, checking)


def frame_examples(
    X: Any, y: Any, roles: Roles, stored: Schema | None = None, *, checking: Checking = None
) -> Examples:
    """Read an array or a frame by the same rules. With y=None, the label is a column of X."""
    table = open_frame(X, [column.name for column in stored.columns] if stored else None)
    table.warnings += index_warnings(X, y)
    return examples_of(table, roles, stored, y, None, checking)


def examples_of(
    table: RawTable,
    roles: Roles,
    stored: Schema | None,
    y: Any = None,
    labels: RawTable | None = None,
    checking: Checking = None,
) -> Examples:
    """The outcomes are `y`, or in the table `labels`, or else in a column."""
    # The header says what each column is for.
    needed = adopt_schema(table, stored) if stored else {}
    named = _role_columns(table, roles, stored, labels)
    time = named.pop("time", None) if checking else named.get("time")
    categorical = {table.find(n, option("categorical")) for n in roles.categorical if not stored}
    aside: dict[str, Any] = {
        table.find(n, option("drop")): "dropped" for n in roles.drop if not stored
    }
    aside |= {name: role for role, name in named.items()}
    given = {role: name for role in _READ_ROLES if isinstance(name := getattr(roles, role), str)}
    if (
        stored
        and roles.weight is None
        and (weighed := table.look_up(stored.column_for("weight") or ""))
    ):
        given["weight"] = weighed
    read = {role: table.find(name, option(role)) for role, name in given.items()}
    aside |= {name: role for role, name in read.items() if not _READ_ROLES[role]}
    by = list(dict.fromkeys(table.find(name, option("by")) for name in roles.by))
    protected = _protected_columns(table, roles, stored, named | read)
    aside |= dict.fromkeys(protected, "protected")
    known = stored.label if stored else None
    label, in_column = None, y is None and not labels and checking != "without"
    may_lack = checking == "with or without" and known
    # A y that was computed from a feature has that feature's name.
    lacks = may_lack and roles.label is None and table.look_up(may_lack.name) in (None, *needed)
    if in_column and not lacks:
        label = find_label(table, roles.label, known, aside)
    _refuse_second_role(label, aside)

    # One pass over the rows gathers their cells.
    free = [name for name in table.columns if name not in aside and not stored]
    wanted = {name: "category" if name in categorical else None for name in free}
    wanted |= {name: column.kind for name, column in needed.items()}
    wanted |= {name: _ROLES[role] for role, name in named.items()}
    for_roles = dict.fromkeys([*read.values(), *by, *protected, *filter(None, [time])])
    wanted |= {name: None for name in for_roles if name not in wanted}
    block = gather(table, wanted | {label: "category"} if label else wanted)
    if not len(block):
        raise InputError(f"{table.name} has no rows of data, only a header.")

    # Rows with no outcome go before anything is inferred.
    if (
        known
        and checking
        and y is None
        and not labels
        and (not label or (may_lack and is_blank(block.cells[label])))
    ):
        outcomes = no_outcomes(len(block), known)
    elif label:
        outcomes = read_outcomes(
            table, label, block.cells[label], block.places, roles.positive, known
        )
    elif labels:
        labels.edition, id = table.edition, named["id"]
        outcomes = joined_outcomes(
            table, as_texts(table, block, [id])[id], labels, id, roles, known
        )
        label = table.look_up(outcomes.label.name)
        if not stored:
            _refuse_second_role(label, {name: r for name, r in aside.items() if r != "dropped"})
            if label:
                table.notes.append(
                    f"Took {quoted(label)} from {labels.name}, and left out that of {table.name}."
                )
            others = other_labels(table, [name for name in free if name != label], labels)
            aside |= dict.fromkeys(others, "dropped")
            free = [name for name in free if name not in others]
    else:
        outcomes = given_outcomes(y, len(block), roles, known, bool(may_lack))
        label = None if roles.label is None else table.look_up(roles.label)
    block = _labelled(table, block, outcomes, f"outcome in {labels.name}" if labels else "label")

    # The schema is applied, or inferred.
    converter = Converter(table, roles)
    positive, weight = outcomes.values[outcomes.values >= 0] == 1, None
    if "weight" in read or roles.weight is not None:
        weight = _weight(table, read.get("weight"), roles.weight, block, outcomes, converter)
        if zeros := int((weight == 0).sum()):
            table.notes.append(f"Left out {counted(zeros, 'row')} with a weight of 0.")
            block, positive, weight = (
                block.keep(weight > 0),
                positive[weight > 0],
                weight[weight > 0],
            )
    counted_by = {} if weight is None else {"weight": read.pop("weight", "the weights given")}
    read |= {"time": time} if time else {}
    for_roles = dict.fromkeys([*read.values(), *by, *protected])
    columns = {name: _role_column(table, name, block, converter) for name in for_roles}
    by_role = {role: columns[name] for role, name in read.items()}
    if stored:
        typed = converter.apply(needed, block)
        schema = Schema(stored.columns, outcomes.label, named.get("id", stored.id))
    else:
        features = {name: name in categorical for name in free if name != label}
        found, typed = infer(table, block, features, converter)
        schema = _schema(table, found, aside, outcomes.label, label, named.get("id"))
        if "value" in by_role:
            schema, typed = with_value_column(schema, typed, by_role["value"], table.name)
        schema = with_codes_as_read(with_rules(schema, roles), typed)
        table.warnings += absent_codes(schema, typed, roles, table.name)
    ids, groups = _ids_and_groups(table, block, schema, named.get("group"))
    examples = Examples(
        typed,
        positive,
        schema,
        table.name,
        times=_times(table, columns[time], block) if time and not checking else None,
        groups=groups,
        notes=(*table.notes, *outcomes.notes),
        warnings=(*dict.fromkeys(table.warnings), *converter.warnings(schema)),
        ids=ids,
        by_role=by_role,
        by=tuple(columns[name] for name in by),
        protected=tuple(columns[name] for name in protected),
        weight=weight,
        counted_by=counted_by,
        labelled=outcomes.known,
    )
    if checking and time and (outcomes.values < 0).any():
        with suppress(InputError):  # a row that was skipped may be no row at all
            all_rows = examples_of(table, roles, stored, checking="without")
            return dataclasses.replace(examples, all_rows=all_rows)
    return examples


def _refuse_second_role(label: str | None, aside: dict[str, Any]) -> None:
    if label in aside:
        raise InputError(f"{quoted(label)} cannot be both the label and the {aside[label]} column.")


def _role_columns(
    table: RawTable, roles: Roles, stored: Schema | None, labels: RawTable | None
) -> dict[str, str]:
    """The table's column for each role that has one."""
    given = {role: getattr(roles, role) for role in _ROLES}
    if stored and roles.group is None and (group := stored.column_for("group")):
        given["group"] = table.look_up(group)  # or its rows would pass for independent ones
    if labels and roles.id is None:
        given["id"] = _join_column(table, stored, labels)
    elif stored and stored.id and roles.id is None:
        given["id"] = table.look_up(stored.id)
    return {
        role: table.find(name, option(role)) for role, name in given.items() if name is not None
    }


def _protected_columns(
    table: RawTable, roles: Roles, stored: Schema | None, others: dict[str, str]
) -> list[str]:
    """Those that are named, or else those of training. `others` has the other roles' columns."""
    names = [table.find(name, option("protected")) for name in roles.protected]
    for name in stored.protected if stored and not names else ():
        if found := table.look_up(name):
            names.append(found)
        else:
            table.warnings.append(
                f"{table.name} lacks the protected column {quoted(name)}, so its groups are not "
                "compared."
            )
    for role, name in others.items():
        if name in names and not (stored and role == "value"):
            raise InputError(
                f"{quoted(name)} cannot be both {option('protected')} and the {option(role)} "
                "column: a protected column plays no part in the model. Leave out one of the two."
            )
    return list(dict.fromkeys(names))


def _join_column(table: RawTable, stored: Schema | None, labels: RawTable) -> str:
    if stored and stored.id:
        return table.find(stored.id, f"{option('labels')} to be joined on")
    shared = [name for name in table.columns if is_id_name(name) and labels.look_up(name)]
    if len(shared) != 1:
        raise InputError(
            f"{option('labels')} needs an id column that {table.name} and {labels.name} share. "
            f"Name it with {option('id')}."
        )
    table.notes.append(f"Joined the labels on {quoted(shared[0])}.")
    return shared[0]


def _labelled(table: RawTable, block: CellBlock, outcomes: Outcomes, lacking: str) -> CellBlock:
    if not len(skipped := block.places[outcomes.values < 0]):
        return block
    table.warnings.append(
        f"{table.name}: skipped {counted(len(skipped), 'row')} with no {lacking}, on "
        f"{table.cite(skipped)}."
    )
    return block.keep(outcomes.values >= 0)


def _schema(
    table: RawTable,
    found: dict[str, Column],
    aside: dict[str, Any],
    label: Label,
    label_column: str | None,
    id: str | None,
) -> Schema:
    if all(column.kind == "ignored" for column in found.values()):
        raise InputError(
            f"{table.name} has no column to learn from: each is the label, an id, "
            "empty or dropped. Add columns that describe the rows."
        )
    names = [name for name in table.columns if name != label_column]
    columns = [found.get(name) or Column(name, "ignored", reason=aside[name]) for name in names]
    ids = [name for name, column in found.items() if column.reason == "id"]
    return Schema(tuple(columns), label, id or max(ids, key=is_id_name, default=None))


def _ids_and_groups(
    table: RawTable, block: CellBlock, schema: Schema, group: str | None
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """With no column for the group, it is the first id that repeats: a row may have two ids."""
    others = [c.name for c in schema.columns if c.reason == "id" and is_id_name(c.name)]
    names = [found for name in (schema.id, *others) if name and (found := table.look_up(name))]
    hashes = {name: id_hashes(cells) for name, cells in as_texts(table, block, names).items()}
    ids = hashes.get(table.look_up(schema.id or "") or "")
    repeated = next((name for name in hashes if repeats(hashes[name])), None)
    if group is None:
        return ids, id_groups(table, repeated, hashes[repeated]) if repeated else None
    groups = named_groups(table, block.cells[group])
    if schema.id is None and schema.column_for("group"):  # then it is what names a customer
        ids = id_hashes(block.cells[group])
    if repeated:
        check_nesting(table, repeated, hashes[repeated], groups)
    return ids, groups


def _role_column(table: RawTable, name: str, block: CellBlock, converter: Converter) -> RoleColumn:
    if (readings := numbers_or_dates(name, block.cells[name])) is None:
        texts = as_texts(table, block, [name])[name].categories()
        return RoleColumn(Column(name, "category"), texts, block.places, table.unit)
    column = readings.column
    convention = converter.conventions.settle({column: readings}, block.places)[column]
    numbers = converter.values(column, readings, convention, block.places).astype(np.float64)
    column = replace(column, formatted=readings.formatted())
    places, gaps = block.places, np.isnan(numbers)
    if gaps.any():  # only those are ever cited, and spelling out a place takes time
        cited = table.numbered(places[gaps])
        places = places.astype(cited.dtype)
        places[gaps] = cited
    return RoleColumn(column, numbers, places, table.unit)


def _weight(
    table: RawTable,
    name: str | None,
    given: Any,
    block: CellBlock,
    outcomes: Outcomes,
    converter: Converter,
) -> np.ndarray:
    """Of the labelled rows: from the column with this name, or else as given for all rows."""
    labelled = outcomes.values >= 0
    if name is None:
        what, weight = (
            option("weight"),
            weight_array(option("weight"), given, len(labelled))[labelled],
        )
    else:
        what = f"{table.name}: the {option('weight')} column {quoted(name)}"
        read = _role_column(table, name, block, converter)
        if isinstance(read.values, Categories) or read.column.kind != "number":
            raise InputError(f"{what} must hold a number for each row. Name another column.")
        weight = read.values
    refuse_bad_weights(what, weight, lambda bad: table.cite(block.places[bad]))
    if outcomes.known:
        refuse_weightless_class(what, weight, outcomes.values[labelled] == 1)
    elif not weight.any():
        raise InputError(f"{what} is zero for every row. Give some a weight above zero.")
    return weight


def _times(table: RawTable, time: RoleColumn, block: CellBlock) -> np.ndarray:
    name = time.column.name
    if isinstance(times := time.values, Categories):
        example = "".join(f", such as {quoted(text)}" for text in times.names[:1])
        raise InputError(
            f"{table.name}: {option('time')} needs dates or numbers, but column {quoted(name)} "
            f"has other values{example}. Write them as 2024-06-05, or sort the rows and use "
            f"{option('ordered', True)}."
        )
    if len(gaps := block.places[np.isnan(times)]):
        raise InputError(
            f"{table.name}: the {option('time')} column {quoted(name)} has no date or number on "
            f"{table.cite(gaps)}. Mend or remove those rows."
        )
    return times
