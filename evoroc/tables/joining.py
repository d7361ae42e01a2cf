"""Outcomes that arrive in a file of their own, joined to the rows on the id."""

from dataclasses import replace

import numpy as np

from evoroc.errors import InputError
from evoroc.tables.labels import Outcomes, guess_label, label_candidates, read_outcomes
from evoroc.tables.options import Roles
from evoroc.tables.parsing.cells import Cells, RawTable
from evoroc.tables.schema import Label
from evoroc.tables.sources.names import find_column
from evoroc.wording import counted, listed, quoted


class OutcomeFile:
    def __init__(self, table: RawTable, id: str, roles: Roles, stored: Label | None) -> None:
        self._table = table
        id = find_column(table, id, "--labels to be joined on")
        others = [name for name in table.columns if name != id]
        # A file of ids and outcomes leaves no doubt, whatever it calls the outcome.
        named = others[0] if roles.label is None and len(others) == 1 else roles.label
        candidates = label_candidates(table, named, stored, [id])
        names = list(dict.fromkeys([id, *candidates]))
        block = table.gather(names, names)
        notes = list(table.notes.values())
        if named is None and stored is None:
            name, note = guess_label(table.name, candidates, block.cells)
            notes.append(note)
        else:
            name = candidates[0]
        outcomes = read_outcomes(table, name, block, roles.positive, stored)
        self._outcomes = replace(outcomes, notes=(*notes, *outcomes.notes))
        self.label = outcomes.label
        self.warnings = list(table.warnings.values())
        self._by_id = self._index(block.cells[id], outcomes.values)

    def _index(self, ids: Cells, values: np.ndarray) -> dict[str, int]:
        by_id: dict[str, int] = {}
        repeats = 0
        for code, value in zip(
            ids.text_codes.tolist(), values[ids.text_rows].tolist(), strict=True
        ):
            if value < 0 or not (id := ids.texts[code].strip()):
                continue
            repeats += id in by_id
            if by_id.setdefault(id, value) != value:
                raise InputError(
                    f"{self._table.name} has the id {quoted(id)} more than once, with different "
                    "outcomes. Keep one row for each id."
                )
        if repeats:
            self.warnings.append(
                f"{self._table.name}: {counted(repeats, 'row')} repeated an id and its outcome."
            )
        return by_id

    def join(self, source: str, ids: Cells) -> Outcomes:
        """The outcome of each of these ids, which match only as typed."""
        texts = [text.strip() for text in ids.texts]
        values = ids.spread(np.array([self._by_id.get(text, -1) for text in texts], np.int8), -1)
        matched = self._by_id.keys() & texts
        if not matched:
            ours, theirs = (listed([*map(quoted, list(x)[:3])]) for x in (texts, self._by_id))
            raise InputError(
                f"No id in {source} ({ours}) is in {self._table.name} ({theirs}). "
                "Write the ids alike in both files, or name another column with --id."
            )
        if not ((values == 0).any() and (values == 1).any()):
            raise InputError(
                f"The rows of {source} found in {self._table.name} have only one class. "
                "Rows of both outcomes are needed."
            )
        if spare := len(self._by_id) - len(matched):
            self.warnings.append(
                f"{self._table.name}: {counted(spare, 'id')} matched no row of {source}."
            )
        if repeats := int((values >= 0).sum()) - len(matched):
            self.warnings.append(
                f"{source}: {counted(repeats, 'row')} repeated an earlier id, and got its outcome."
            )
        return replace(self._outcomes, values=values)
