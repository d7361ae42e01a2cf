"""From a raw table and the user's roles to examples: one path for files and frames."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.tables.conversion import Converter, StoredColumns
from evoroc.tables.features import type_features
from evoroc.tables.inference import guess_values
from evoroc.tables.joining import OutcomeFile
from evoroc.tables.labels import Outcomes, guess_label, label_candidates, read_outcomes
from evoroc.tables.options import Roles
from evoroc.tables.parsing.cells import Block, Cells, RawTable
from evoroc.tables.schema import Column, Label, Schema
from evoroc.tables.sources.names import find_column, is_id_name, look_up
from evoroc.tables.table import Examples, Table
from evoroc.wording import counted, places, quoted


@dataclass(frozen=True)
class GivenOutcomes:
    """Outcomes that come beside the table, one for each row."""

    name: str
    cells: Cells


class Assembly:
    def __init__(self, table: RawTable, roles: Roles, stored: Schema | None) -> None:
        self._table, self._roles, self._stored = table, roles, stored
        self._converter = Converter(table, roles)
        self._known = StoredColumns(table, stored, self._converter) if stored else None
        self._id, self._time, self._group = (
            None if name is None else find_column(table, name, flag)
            for name, flag in ((roles.id, "--id"), (roles.time, "--time"), (roles.group, "--group"))
        )
        if stored and self._group is None and (group := stored.column_for("group")):
            self._group = look_up(table, group)  # or its rows would pass for independent ones
        drop, categorical = ((), ()) if stored else (roles.drop, roles.categorical)
        self._categorical = {find_column(table, name, "--categorical") for name in categorical}
        # Why each of these columns is no feature.
        self._aside: dict[str, Any] = {find_column(table, n, "--drop"): "dropped" for n in drop}
        for name, role in ((self._time, "time"), (self._group, "group"), (self._id, "id")):
            if name is not None:
                self._aside[name] = role
        self._notes: list[str] = []
        self._warnings: list[str] = []

    @property
    def _stored_label(self) -> Label | None:
        return self._stored.label if self._stored else None

    def with_label_column(self) -> Examples:
        table, roles = self._table, self._roles
        candidates = label_candidates(table, roles.label, self._stored_label, self._aside)
        block = self._gather(candidates)
        if roles.label is None and self._stored is None:
            name, note = guess_label(table.name, candidates, block.cells)
            self._notes.append(note)
        else:
            name = candidates[0]
        if name in self._aside:
            raise InputError(
                f"{quoted(name)} cannot be both the label and the {self._aside[name]} column."
            )
        outcomes = read_outcomes(table, name, block, roles.positive, self._stored_label)
        return self._finish(block, outcomes, name, "with no label")

    def with_outcomes(self, given: GivenOutcomes) -> Examples:
        block = self._gather([])
        if given.cells.size != len(block):
            raise InputError(
                f"X has {counted(len(block), 'row')}, but y has "
                f"{counted(given.cells.size, 'value')}. Give one outcome for each row."
            )
        named = self._roles.label
        name = given.name if named is None else str(named)
        labels = Block({name: given.cells}, block.places)
        outcomes = read_outcomes(
            self._table, name, labels, self._roles.positive, self._stored_label
        )
        inside = None if named is None else look_up(self._table, named)
        return self._finish(block, outcomes, inside, "with no label")

    def with_outcome_file(self, other: RawTable) -> Examples:
        id = self._join_column(other)
        outcome_file = OutcomeFile(other, id, self._roles, self._stored_label)
        self._id, self._aside[id] = id, "id"
        block = self._gather([id])
        outcomes = outcome_file.join(self._table.name, block.cells[id])
        self._warnings += outcome_file.warnings
        inside = look_up(self._table, outcome_file.label.name)
        return self._finish(block, outcomes, inside, f"with no outcome in {other.name}")

    def _join_column(self, other: RawTable) -> str:
        if self._id is not None:
            return self._id
        if self._stored and self._stored.id:
            return find_column(self._table, self._stored.id, "--labels to be joined on")
        shared = [name for name in self._table.columns if is_id_name(name) and look_up(other, name)]
        if len(shared) != 1:
            raise InputError(
                f"--labels needs an id column that {self._table.name} and {other.name} share. "
                "Name it with --id."
            )
        self._notes.append(f"Joined the labels on {quoted(shared[0])}.")
        return shared[0]

    def _gather(self, texts: list[str]) -> Block:
        """Read the features, the time and the group, and these further columns as text."""
        free = [name for name in self._table.columns if name not in self._aside]
        features = self._known.names if self._known else free
        as_text = {*texts, *(self._known.as_text if self._known else self._categorical & {*free})}
        if self._group is not None:
            as_text.add(self._group)
        roles = [name for name in (self._time, self._group) if name is not None]
        block = self._table.gather(list(dict.fromkeys([*features, *roles, *texts])), as_text)
        if not len(block):
            raise InputError(f"{self._table.name} has no rows of data, only a header.")
        return block

    def _finish(self, block: Block, outcomes: Outcomes, label: str | None, why: str) -> Examples:
        table = self._table
        known = outcomes.values >= 0
        rows = None if known.all() else np.flatnonzero(known)
        if rows is not None:
            skipped = block.places[~known]
            self._warnings.append(
                f"{table.name}: skipped {counted(len(skipped), 'row')} {why}, on "
                f"{places(table.unit, skipped[:12].tolist(), len(skipped))}."
            )
            block = block.keep(rows)
        if self._stored and self._known:
            typed = self._known.read(block)
            schema = Schema(self._stored.columns, outcomes.label, self._id or self._stored.id)
        else:
            typed, schema = self._learn(block, rows, outcomes.label, label)
        times = None if self._time is None else self._times(block, self._time)
        groups = None if self._group is None else self._groups(block.cells[self._group])
        warnings = (*table.warnings.values(), *self._warnings, *self._converter.warnings())
        return Examples(
            typed,
            outcomes.values[known] == 1,
            schema,
            table.name,
            times=times,
            groups=groups,
            notes=(*table.notes.values(), *self._notes, *outcomes.notes),
            warnings=warnings,
        )

    def _learn(
        self, block: Block, rows: np.ndarray | None, label: Label, label_column: str | None
    ) -> tuple[Table, Schema]:
        def read_as_text(names: list[str]) -> Block:
            again = self._table.gather(names, names)
            return again if rows is None else again.keep(rows)

        names = [name for name in self._table.columns if name != label_column]
        declared = {name: name in self._categorical for name in names if name not in self._aside}
        features = type_features(block, declared, self._converter, read_as_text)
        if not features.values:
            raise InputError(
                f"{self._table.name} has no column to learn from: each is the label, an id, "
                "empty or dropped. Add columns that describe the rows."
            )
        self._notes += features.notes
        self._warnings += features.warnings
        columns = tuple(
            features.columns.get(name) or Column(name, "ignored", reason=self._aside[name])
            for name in names
        )
        id = self._id or next(iter(features.ids), None)
        return Table(features.values, len(block)), Schema(columns, label, id)

    def _times(self, block: Block, name: str) -> np.ndarray:
        table = self._table
        guess = guess_values(name, block.cells[name])
        if guess.readings is None:
            example = "".join(f", such as {quoted(text)}" for text in block.cells[name].texts[:1])
            raise InputError(
                f"{table.name}: --time needs dates or numbers, but column {quoted(name)} has "
                f"other values{example}. Write them as 2024-06-05, or sort the rows and use "
                "--ordered."
            )
        self._converter.observe(guess.column, guess.readings, block.places)
        times = self._converter.learn(guess.column, guess.readings, block.places)[1]
        if len(gaps := block.places[np.isnan(times)]):
            raise InputError(
                f"{table.name}: the --time column {quoted(name)} has no date or number on "
                f"{places(table.unit, gaps[:12].tolist(), len(gaps))}. Mend or remove those rows."
            )
        return times.astype(np.float64)

    def _groups(self, cells: Cells) -> np.ndarray:
        categories = cells.categories()
        groups = categories.codes.astype(np.int64)
        if loners := int((groups < 0).sum()):
            groups[groups < 0] = len(categories.keys) + np.arange(loners)
            self._warnings.append(
                f"{self._table.name}: the --group column is empty in {counted(loners, 'row')}. "
                "Each is a group of its own."
            )
        return groups
