"""What each column means. Training decides it once, and the model stores it."""

from typing import Literal

import msgspec


class Column(msgspec.Struct, frozen=True, omit_defaults=True):
    """How one column's cells are read."""

    name: str
    kind: Literal["number", "date", "category", "ignored"]

    def describe(self) -> str:
        """A few words for the user, such as 'number, decimal comma'."""
        return self.kind


class Label(msgspec.Struct, frozen=True):
    """The outcome column, and its two values as the user wrote them."""

    name: str
    positive: str
    negative: str


class Schema(msgspec.Struct, frozen=True):
    """Everything needed to read a new file as the training file was read."""

    columns: tuple[Column, ...]
    label: Label
    id: str | None = None
