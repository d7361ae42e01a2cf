"""The table's columns, read where they are used, for a condition that can have no steps."""

from collections.abc import Sequence

import numpy as np

from evoroc.sql.categories import matching
from evoroc.sql.inputs import Inputs
from evoroc.sql.layout import Query
from evoroc.tables.schema import Column


class InlineInputs(Inputs):
    """Here `names` holds whole expressions."""

    def __init__(self, query: Query, columns: Sequence[Column]) -> None:
        super().__init__(query, columns)
        self._folded: dict[str, str] = {}
        self._bare: dict[str, tuple[str, tuple[float, ...]]] = {}
        for column in columns:
            cell = self.dialect.unqualified(column.name)
            if column.kind == "category":
                self._folded[column.name] = self.dialect.folded(cell)
                continue
            first = self._reading(column, cell, cell)[0]
            self.names[column.name] = value = self._reading(column, cell, first)[1]
            bare = self.dialect.finite(self.dialect.double(cell))
            if column.special:
                self.names[column.name], self.names[column.codes_name] = self._apart(column, value)
                bare = self._apart(column, bare)[0]
            if self.dialect.refuses_text and column.kind == "number" and column.unit != "truth":
                self._bare[column.name] = bare, column.special

    def number(self, column: str, cuts: Sequence[float]) -> str:
        """Without the long reading of a float32's digits, where they cannot change an answer."""
        bare, codes = self._bare.get(column, ("", ()))
        exact = all(abs(c) < 2**24 and float(np.float32(c)) == c for c in (*cuts, *codes))
        return bare if bare and exact else self.names[column]

    def is_one_of(self, column: str, keys: Sequence[str], names: Sequence[str]) -> str:
        if column not in self._folded:  # of special codes
            return super().is_one_of(column, keys, names)
        return matching(self.dialect, self._folded[column], dict(zip(keys, names, strict=True)))
