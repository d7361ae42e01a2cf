"""The pieces of a basis. Each turns one or two table columns into features of about unit size."""

from collections.abc import Iterator

import msgspec
import numpy as np

from evoroc.models.columns import check_keys
from evoroc.tables.table import Table
from evoroc.tables.words import MISSING_KEY


class _Term(msgspec.Struct, frozen=True, tag_field="term", forbid_unknown_fields=True):
    column: str

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def uses(self) -> list[tuple[str, bool]]:
        return [(self.column, isinstance(self, OneHot))]


class LinearSpline(_Term, frozen=True, tag="ramps"):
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

    def single(self, feature: int) -> "LinearSpline":
        return LinearSpline(self.column, (self.spans[feature],), self.fill)


class Missing(_Term, frozen=True, tag="missing"):
    """1 where a number is missing."""

    @property
    def width(self) -> int:
        return 1

    def features(self, table: Table) -> Iterator[np.ndarray]:
        yield np.isnan(table.numbers(self.column)).astype(np.float64)

    def single(self, feature: int) -> "Missing":
        return self


class OneHot(_Term, frozen=True, tag="levels"):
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

    def single(self, feature: int) -> "OneHot":
        return OneHot(self.column, (self.keys[feature],), (self.names[feature],), pooled=False)


class Interaction(
    msgspec.Struct, frozen=True, tag_field="term", tag="pair", forbid_unknown_fields=True
):
    """The product of two single features, each less its centre."""

    factors: tuple[LinearSpline | Missing | OneHot, LinearSpline | Missing | OneHot]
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


Single = LinearSpline | Missing | OneHot
Term = LinearSpline | Missing | OneHot | Interaction
