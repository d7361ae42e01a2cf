"""Column names: checking a header, and finding the column that the user means."""

import difflib
import re
from collections.abc import Collection, Sequence, Sized

from evoroc.errors import InputError
from evoroc.tables.limits import LONGEST_CELL, check_width
from evoroc.tables.parsing.cells import RawTable
from evoroc.tables.words import fold, tidy
from evoroc.wording import listed, places, quoted

# What pandas and R call a column that had no name when they read it.
_UNNAMED = re.compile(r"|Unnamed: \d+|\.\.\.\d+|__index_level_\d+__")
_ID_NAME = re.compile(
    r"(?:.*[^a-z])?(?:id|uuid|guid)|id[^a-z].*|msisdn"
    r"|(?:cust(?:omer)?|client|user|acc(?:oun)?t|subscriber|member|contract|policy|order|row)"
    r"[ _.-]?(?:id|no\.?|nr\.?|num|number|key|code|#)"
)


def name_columns(table: RawTable, header: Sequence[str], empty: Collection[int] = ()) -> None:
    """Give the table its columns. Those with no name are left out, silently if `empty`."""
    source = table.name
    check_width(source, len(header))
    columns: dict[str, int] = {}
    seen: dict[str, int] = {}
    for position, name in enumerate(map(tidy, header)):
        if _UNNAMED.fullmatch(name):
            continue
        if len(name) > LONGEST_CELL:
            raise InputError(
                f"{source}: the name of column {position + 1} is too long. Shorten it."
            )
        if (first := seen.setdefault(fold(name), position)) != position:
            raise InputError(
                f"{source}: columns {first + 1} and {position + 1} are both named {quoted(name)} "
                "(case and spaces do not count). Rename or remove the duplicate."
            )
        columns[name] = position
    if not columns:
        raise InputError(f"{source} has no named columns. Give it a header row.")
    table.columns = columns
    if unnamed := sorted(set(range(len(header))) - set(columns.values()) - set(empty)):
        # The first is nearly always the row index that pandas and R write.
        remarks = table.notes if unnamed == [0] else table.warnings
        numbers = places("column", [position + 1 for position in unnamed])
        remarks["unnamed"] = f"{source}: left out {numbers}, for want of a name in the header."


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(fold(re.sub(r"(?<=[a-z])(?=I[Dd]$)", "_", name))))


def look_up(table: RawTable, name: object) -> str | None:
    """The table's own spelling of this name, if it has such a column."""
    key = fold(str(name))
    return next((column for column in table.columns if fold(column) == key), None)


def find_column(table: RawTable, name: object, flag: str) -> str:
    if isinstance(name, Sized) and not isinstance(name, str):
        raise InputError(f"{flag} takes a column's name (x0, x1… in an array), not its values.")
    if found := look_up(table, name):
        return found
    raise InputError(
        f"{table.name} has no column {quoted(str(name))} for {flag}. "
        + _alternatives(str(name), list(table.columns))
    )


def match_columns(table: RawTable, stored: Sequence[str]) -> dict[str, str]:
    """The table's own spelling of each column that a model needs."""
    spelling = {fold(column): column for column in table.columns}
    if missing := [name for name in stored if fold(name) not in spelling]:
        needed = set(map(fold, stored))
        spare = [column for key, column in spelling.items() if key not in needed]
        raise InputError(
            f"{table.name} is missing {'a column' if len(missing) == 1 else 'columns'} that the "
            f"model needs: {listed([quoted(name) for name in missing], 12)}. Add or rename "
            f"{'it' if len(missing) == 1 else 'them'}. "
            + _alternatives(missing[0], spare, "Its other columns are")
        )
    return {name: spelling[fold(name)] for name in stored}


def _alternatives(name: str, columns: list[str], lead: str = "Its columns are") -> str:
    spelling = {fold(column): column for column in columns}
    close = difflib.get_close_matches(fold(name), spelling, n=3)
    hint = f"Did you mean {' or '.join(quoted(spelling[key]) for key in close)}? " if close else ""
    return f"{hint}{lead} {listed([quoted(column) for column in columns], 20)}." if columns else ""
