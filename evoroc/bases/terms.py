"""The pieces of a basis. Each turns one or two table columns into features of about unit size."""

import re
from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from evoroc.tables.table import Table
from evoroc.tables.words import category_key

MISSING_KEY = ""
_MISREAD = re.compile(r'^(?:missing$|not |")|, | or ', re.IGNORECASE)


def check_keys(keys: Sequence[str], names: Sequence[str]) -> None:
    """Cells are matched by their keys, so one in any other spelling would never score."""
    if not keys or len(keys) != len(names):
        raise ValueError("each category needs a key and a name")
    for key, name in zip(keys, names, strict=True):
        if key != (right := category_key(key) or MISSING_KEY) and key != category_key(name):
            raise ValueError(f"no cell can match the key {key!r}: write it as {right!r}")


def category_text(key: str, name: str) -> str:
    """For a sentence. A name that would read as a gap or as a list is in quotes."""
    if key == MISSING_KEY:
        return "missing"
    return '"' + name.replace('"', '""') + '"' if _MISREAD.search(name) else name


class _Term(msgspec.Struct, frozen=True, tag_field="term", forbid_unknown_fields=True):
    column: str

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def uses(self) -> list[tuple[str, bool]]:
        return [(self.column, isinstance(self, Levels))]


class Ramps(_Term, frozen=True, tag="ramps"):
    """For each span, 0 below it, 1 above it, and a straight line between."""

    spans: tuple[tuple[float, float], ...]
    fill: float  # stands in for a missing value

    def __post_init__(self) -> None:
        if not self.spans or not all(low / 2 < high / 2 for low, high in self.spans):
            raise ValueError("a ramp must rise")

    @property
    def width(self) -> int:
        return len(self.spans)

    def features(self, table: Table) -> Iterator[np.ndarray]:
        numbers = table.numbers(self.column)
        # Halved, so that the difference of the largest floats cannot overflow.
        halves = np.where(np.isnan(numbers), self.fill, numbers) / 2
        for low, high in self.spans:
            yield (halves.clip(low / 2, high / 2) - low / 2) / (high / 2 - low / 2)

    def single(self, feature: int) -> "Ramps":
        return Ramps(self.column, (self.spans[feature],), self.fill)


class Missing(_Term, frozen=True, tag="missing"):
    """1 where a number is missing."""

    @property
    def width(self) -> int:
        return 1

    def features(self, table: Table) -> Iterator[np.ndarray]:
        yield np.isnan(table.numbers(self.column)).astype(np.float64)

    def single(self, feature: int) -> "Missing":
        return self


class Levels(_Term, frozen=True, tag="levels"):
    """1 for each common category, then, if `pooled`, 1 for all others."""

    keys: tuple[str, ...]
    names: tuple[str, ...]
    pooled: bool

    def __post_init__(self) -> None:
        check_keys(self.keys, self.names)

    @property
    def width(self) -> int:
        return len(self.keys) + self.pooled

    @property
    def labels(self) -> list[str]:
        """For a table or an axis: of each key, then of all others."""
        names = (
            f'"{name}"' if key != MISSING_KEY and name in ("(missing)", "(others)") else name
            for key, name in zip(self.keys, self.names, strict=True)
        )
        return [*names, "(others)"]

    def places(self, table: Table) -> np.ndarray:
        """Of each row's category among the keys, or after them."""
        cells = table.categories(self.column)
        place_of = {key: place for place, key in enumerate(self.keys)}
        places = np.array([place_of.get(k, len(self.keys)) for k in (*cells.keys, MISSING_KEY)])
        return places[cells.codes]

    def features(self, table: Table) -> Iterator[np.ndarray]:
        of_rows = self.places(table)
        for place in range(self.width):
            yield (of_rows == place).astype(np.float64)

    def single(self, feature: int) -> "Levels":
        return Levels(self.column, (self.keys[feature],), (self.names[feature],), pooled=False)


class Pair(msgspec.Struct, frozen=True, tag_field="term", tag="pair", forbid_unknown_fields=True):
    """The product of two single features, each less its centre."""

    factors: tuple[Ramps | Missing | Levels, Ramps | Missing | Levels]
    centres: tuple[float, float]

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(factor.column for factor in self.factors)

    @property
    def uses(self) -> list[tuple[str, bool]]:
        return [use for factor in self.factors for use in factor.uses]

    @property
    def width(self) -> int:
        return 1

    def features(self, table: Table) -> Iterator[np.ndarray]:
        first, second = (next(factor.features(table)) for factor in self.factors)
        yield (first - self.centres[0]) * (second - self.centres[1])


Single = Ramps | Missing | Levels
Term = Ramps | Missing | Levels | Pair
