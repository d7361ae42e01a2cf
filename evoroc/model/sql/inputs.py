"""The table's columns as the model reads them: doubles or NULL, and the keys of categories."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from datetime import date

from evoroc.bases.special import NO_CODE, code_columns, code_key
from evoroc.bases.terms import MISSING_KEY
from evoroc.model.sql.dialects import Dialect
from evoroc.model.sql.layout import Query, case
from evoroc.tables.parsing.dates import BLANK_DATES, FIRST_DATE, LAST_DATE, days_of
from evoroc.tables.schema import Column
from evoroc.tables.words import MISSING_WORDS, TRUTH, category_key

NO_CATEGORY = "n/a"  # never a key, since it spells missing. Oracle takes '' for NULL.
_UNITS = {"percent": "12% is 12"}
_TRUTH_WORDS = TRUTH | {"true": True, "false": False}


class Inputs:
    """Names each value that the score needs, and learns which categories it asks for."""

    def __init__(self, query: Query, columns: Sequence[Column]) -> None:
        self.dialect, self._query, self._columns = query.dialect, query, columns
        read = [*(column.name for column in columns), *code_columns(columns)]
        self.names = {name: query.new_name(name) for name in read}
        self._asked: dict[str, dict[str, str]] = {name: {} for name in read}

    def is_one_of(self, column: str, keys: Sequence[str], names: Sequence[str]) -> str:
        self._asked[column] |= zip(keys, names, strict=True)
        return _among(self.names[column], [_key(self.dialect, key) for key in keys])

    def add_steps(self, id: Mapping[str, str]) -> None:
        """Once every category has been asked for. `id` is the id's name there and here, if any."""
        typed = [f"{self._query.column(there)} AS {here}" for there, here in id.items()]
        clean = list(id.values())
        for column in self._columns:
            name = self.names[column.name]
            first, second = self._reading(column, self._query.column(column.name), name)
            note = f" {self.dialect.comment(_UNITS[column.unit])}" if column.unit in _UNITS else ""
            typed.append(f"{first} AS {name}{note}")
            clean.append(f"{second} AS {name}")
        self._query.step("typed", typed)
        self._query.step("cleaned", clean)
        if code_columns(self._columns):
            coded = (own for column in self._columns for own in self._with_codes(column))
            self._query.step("coded", [*id.values(), *coded])

    def _with_codes(self, column: Column) -> list[str]:
        """A special code is missing in its own column, and a category in another."""
        name, dialect = self.names[column.name], self.dialect
        if not column.special:
            return [name]
        keys = {dialect.number(code): dialect.text(code_key(code)) for code in column.special}
        amount = case([(_among(name, keys), "NULL")], name)
        which = case([(f"{name} = {code}", keys[code]) for code in keys], dialect.text(NO_CODE))
        return [f"{amount} AS {name}", f"{which} AS {self.names[column.codes_name]}"]

    def _reading(self, column: Column, cell: str, name: str) -> tuple[str, str]:
        """From the cell, and then from that first result, which has this name."""
        dialect = self.dialect
        if column.kind == "category":
            return dialect.folded(cell), _keyed(dialect, name, self._asked[column.name])
        if column.kind == "date":
            dated = _without_placeholders(name) if column.edition > 1 else dialect.finite(name)
            return dialect.days_in(cell), dated
        if column.unit == "truth":
            return dialect.lowered(cell), _truth(dialect, name)
        return dialect.number_in(cell), dialect.finite(name)


def _among(value: str, choices: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(choices))
    return f"{value} IN ({', '.join(distinct)})" if distinct[1:] else f"{value} = {distinct[0]}"


def _key(dialect: Dialect, key: str) -> str:
    return dialect.text(NO_CATEGORY if key == MISSING_KEY else key)


def _keyed(dialect: Dialect, folded: str, asked: Mapping[str, str]) -> str:
    """Never NULL, so that a condition on it is true or false."""
    missing = f"{folded} IS NULL"
    if MISSING_KEY in asked:
        missing += f" OR {_among(folded, map(dialect.text, sorted(MISSING_WORDS)))}"
    branches = [(missing, _key(dialect, MISSING_KEY))]
    for key, name in asked.items():
        spellings = [_as_lowered(dialect, spelling) for spelling in _spellings(key, name)]
        if others := [spelling for spelling in spellings if spelling != _key(dialect, key)]:
            branches.append((_among(folded, others), _key(dialect, key)))
    if codes := [dialect.text(key) for key in asked if re.fullmatch("[1-9][0-9]*", key)]:
        branches.append((_among(dialect.unpadded(folded), codes), dialect.unpadded(folded)))
    if "0" in asked:
        branches.append((f"{folded} <> '' AND {dialect.unpadded(folded)} = ''", "'0'"))
    return case(branches, folded)


def _spellings(key: str, name: str) -> list[str]:
    """Those with this key that lower case alone does not bring to it, or not on every engine."""
    cased = (key, name, name.lower(), name.upper(), name.title(), name.capitalize())
    forms = [unicodedata.normalize(form, text) for text in cased for form in ("NFC", "NFD")]
    forms += [f"{key}.0", f"{name}.0", f"{key}0", f"{key}.00", "true", "false"]
    return [form for form in forms if category_key(form) == key]


def _as_lowered(dialect: Dialect, text: str) -> str:
    """Engines differ on the lower case of letters beyond ASCII, so each works out its own."""
    return dialect.text(text.lower()) if text.isascii() else f"LOWER({dialect.text(text)})"


def _truth(dialect: Dialect, lowered: str) -> str:
    """Through text, so that a boolean, a number and a word all serve."""

    def spells(truth: bool) -> str:
        return _among(
            lowered, (dialect.text(w) for w, means in _TRUTH_WORDS.items() if means == truth)
        )

    branches = [(spells(truth), dialect.real(truth)) for truth in (True, False)]
    return case(branches, dialect.number_in_text(lowered))


def _without_placeholders(days: str) -> str:
    def day(moment: date) -> str:
        return str(int(days_of(moment)))

    real = f"{days} > {day(FIRST_DATE)} AND {days} < {day(LAST_DATE)}"
    return case([(f"{real} AND {days} NOT IN ({', '.join(map(day, BLANK_DATES))})", days)])
