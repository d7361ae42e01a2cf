"""What the user can say about a table: how its file is stored, and what its columns are for."""

from dataclasses import dataclass
from pathlib import Path

from evoroc.errors import InputError

DECIMAL_MARKS = ("point", "comma")
DATE_ORDERS = ("dmy", "mdy")


@dataclass(frozen=True)
class Source:
    """A table's file. Whatever is None is found from the file itself."""

    path: Path
    encoding: str | None = None
    sheet: str | None = None
    skip_bad_rows: bool = False
    separator: str | None = None  # one character, or "tab"


@dataclass(frozen=True)
class Roles:
    """What columns are for. Names match regardless of case and stray spaces."""

    label: str | None = None
    positive: object = None
    id: str | None = None
    drop: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    time: str | None = None
    group: str | None = None
    decimal: str | None = None  # settles 1,234 and 1.234
    dates: str | None = None  # settles 05/06/2024

    def __post_init__(self) -> None:
        for flag, value, choices in (
            ("--decimal", self.decimal, DECIMAL_MARKS),
            ("--dates", self.dates, DATE_ORDERS),
        ):
            if value is not None and value not in choices:
                raise InputError(f"{flag} takes {' or '.join(choices)}, not {value!r}.")
        for field in ("drop", "categorical"):
            names = getattr(self, field)
            object.__setattr__(self, field, (names,) if isinstance(names, str) else tuple(names))
