"""What each column means. Training decides it once, and the model stores it."""

from typing import Annotated, Final, Literal

import msgspec

# Of the rules by which cells are read. A model keeps those that it was trained by. Edition 2 adds
# a sheet's formats and merges, durations, an accountant's zero and placeholder dates.
# Edition 3 reads a float32 or a decimal by its digits.
EDITION: Final = 3


class Column(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How one column's cells are read."""

    name: str
    kind: Literal["number", "date", "category", "ignored"]
    # What training showed. They settle cells such as 1,234 and 05/06/2024 in a new file.
    decimal: Literal["point", "comma"] | None = None
    thousands: bool = False
    order: Literal["dmy", "mdy"] | None = None
    # "truth" also reads yes and no. "share" lay mostly within ±1, so 12% is 0.12 there, not 12.
    unit: Literal["truth", "share", "percent"] | None = None
    reason: (
        Literal[
            "id",
            "time",
            "group",
            "dropped",
            "empty",
            "too many values",
            "champion",
            "weight",
            "protected",
        ]
        | None
    ) = None
    edition: Literal[1, 2, 3] = 1
    # A two-digit year lies in the hundred years from here.
    first_year: Annotated[int, msgspec.Meta(ge=1, le=9999)] | None = None
    currency: str | None = None
    special: tuple[float, ...] = ()  # codes that are no amounts: see special.py
    direction: Literal["increasing", "decreasing"] | None = None  # that the score keeps in it
    # A text that training read, but that is neither a bare number nor an ISO date, such as (7).
    formatted: str | None = None

    def __post_init__(self) -> None:
        if self.special and self.kind != "number":
            raise ValueError("only a column of numbers has special codes")

    @property
    def sign(self) -> int:
        return {"increasing": 1, "decreasing": -1, None: 0}[self.direction]

    @property
    def by_digits(self) -> bool:
        """Whether a float32 0.7 is 0.7, or else its binary value."""
        return self.edition > 2

    @property
    def codes_name(self) -> str:
        """Of the derived column that says which special code a row has."""
        return f"{self.name} (code)"

    def describe(self) -> str:
        """A few words for the user, such as 'number, decimal comma'."""
        if self.kind == "ignored":
            return f"ignored ({self.reason})" if self.reason else "ignored"
        if self.unit == "truth":
            return "true/false" + (f", {self.direction}" if self.direction else "")
        details = {
            "decimal comma": self.decimal == "comma",
            "thousands separators": self.thousands,
            "percent": self.unit == "percent",
            "day first": self.order == "dmy",
            "month first": self.order == "mdy",
            f"special codes {' '.join(f'{code:.12g}' for code in self.special)}": self.special,
            str(self.direction): self.direction,
            "only as the value": self.reason == "dropped",
        }
        return ", ".join([self.kind, *(detail for detail, holds in details.items() if holds)])


class Label(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The outcome column, and its two values as the user wrote them."""

    name: str
    positive: str
    negative: str


class Schema(msgspec.Struct, frozen=True):
    """Everything needed to read a new file as the training file was read."""

    columns: tuple[Column, ...]
    label: Label
    id: str | None = None

    @property
    def protected(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns if column.reason == "protected")

    def column_for(self, role: str) -> str | None:
        """The name of training's "time" or "group" column."""
        return next((column.name for column in self.columns if column.reason == role), None)
