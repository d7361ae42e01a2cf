"""The table's columns as the model reads them: doubles or NULL, and the keys of categories."""

from collections.abc import Mapping, Sequence
from datetime import date

from evoroc.sql.categories import key_text, keyed
from evoroc.sql.generic import Dialect
from evoroc.sql.layout import Query, among, case
from evoroc.tables.parsing.dates import BLANK_DATES, FIRST_DATE, LAST_DATE, days_of
from evoroc.tables.schema import Column
from evoroc.tables.special import NO_CODE, code_columns, code_key
from evoroc.tables.words import TRUTH

_UNITS = {"percent": "12% is 12"}
_TRUTH_WORDS = TRUTH | {"true": True, "false": False}


class Inputs:
    """Names each value that the score needs, and learns which categories it asks for."""

    def __init__(self, query: Query, columns: Sequence[Column]) -> None:
        self.dialect, self._query, self.columns = query.dialect, query, columns
        read = [*(column.name for column in columns), *code_columns(columns)]
        self.names = {name: query.new_name(name) for name in read}
        self._asked: dict[str, dict[str, str]] = {name: {} for name in read}

    def number(self, column: str, cuts: Sequence[float]) -> str:
        """A value that is only compared with these cuts."""
        return self.names[column]

    def is_one_of(self, column: str, keys: Sequence[str], names: Sequence[str]) -> str:
        self._asked[column] |= zip(keys, names, strict=True)
        return among(self.names[column], [key_text(self.dialect, key) for key in keys])

    def add_steps(self, id: Mapping[str, str]) -> None:
        """Once every category has been asked for. `id` is the id's name there and here, if any."""
        query = self._query
        typed = [f"{query.column(there)} AS {here}" for there, here in id.items()]
        clean, coded = list(id.values()), list(id.values())
        for column in self.columns:
            # No step gives a name a new meaning, since ClickHouse prefers an alias to a column.
            raw, name = query.new_name(f"{column.name} raw"), self.names[column.name]
            name = query.new_name(f"{column.name} or code") if column.special else name
            first, second = self._reading(column, query.column(column.name), raw)
            note = f" {self.dialect.comment(_UNITS[column.unit])}" if column.unit in _UNITS else ""
            typed.append(f"{first} AS {raw}{note}")
            clean.append(f"{second} AS {name}")
            coded += self._with_codes(column, name) if column.special else [name]
        query.step("typed", typed)
        query.step("cleaned", clean)
        if code_columns(self.columns):
            query.step("coded", coded)

    def _with_codes(self, column: Column, name: str) -> list[str]:
        amount, which = self._apart(column, name)
        names = self.names
        return [f"{amount} AS {names[column.name]}", f"{which} AS {names[column.codes_name]}"]

    def _apart(self, column: Column, name: str) -> tuple[str, str]:
        """A special code is missing in its own column, and a category in another."""
        dialect = self.dialect
        keys = {dialect.number(code): dialect.text(code_key(code)) for code in column.special}
        amount = case([(among(name, keys), "NULL")], name)
        which = case([(f"{name} = {code}", keys[code]) for code in keys], dialect.text(NO_CODE))
        return amount, which

    def _reading(self, column: Column, cell: str, name: str) -> tuple[str, str]:
        """From the cell, and then from that first result, which has this name."""
        dialect = self.dialect
        if column.kind == "category":
            return dialect.folded(cell), keyed(dialect, name, self._asked[column.name])
        if column.kind == "date":
            dated = _without_placeholders(name) if column.edition > 1 else dialect.finite(name)
            return dialect.days_in(cell), dated
        if column.unit == "truth":
            return dialect.lowered(cell), _truth(dialect, name)
        return dialect.number_in(cell, column.by_digits), dialect.finite(name)


def _truth(dialect: Dialect, lowered: str) -> str:
    """Through text, so that a boolean, a number and a word all serve."""

    def spells(truth: bool) -> str:
        return among(
            lowered, (dialect.text(w) for w, means in _TRUTH_WORDS.items() if means == truth)
        )

    branches = [(spells(truth), dialect.real(truth)) for truth in (True, False)]
    return case(branches, dialect.number_in_text(lowered))


def _without_placeholders(days: str) -> str:
    def day(moment: date) -> str:
        return str(int(days_of(moment)))

    real = f"{days} > {day(FIRST_DATE)} AND {days} < {day(LAST_DATE)}"
    return case([(f"{real} AND {days} NOT IN ({', '.join(map(day, BLANK_DATES))})", days)])
