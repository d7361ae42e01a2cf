"""A basis made of terms: what the linear and the additive model both are."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from evoroc.bases import listing
from evoroc.bases.basis import Basis, Line, Tally, refuse_huge
from evoroc.bases.special import with_code_lines
from evoroc.bases.terms import Pair, Ramps, Term
from evoroc.errors import InputError
from evoroc.roc.sample import Sample
from evoroc.tables.schema import Column
from evoroc.tables.table import Table
from evoroc.wording import option, quoted


class Scorecard(Basis, frozen=True, tag="scorecard"):
    """Column j of the matrix is (feature j - centres[j]) * scales[j]."""

    terms: tuple[Term, ...]
    centres: tuple[float, ...]
    scales: tuple[float, ...]

    def __post_init__(self) -> None:
        if not 0 < sum(term.width for term in self.terms) == len(self.centres) == len(self.scales):
            raise ValueError("each feature needs one centre and one scale")

    @property
    def width(self) -> int:
        return len(self.centres)

    def uses(self) -> list[tuple[str, bool]]:
        return [use for term in self.terms for use in term.uses]

    def check(self, weights: tuple[float, ...]) -> None:
        Basis.check(self, weights)
        refuse_huge(self.centres + self.scales)

    def signs(self, columns: Mapping[str, Column]) -> np.ndarray | None:
        """Every ramp rises, so a column is monotone if its ramps have one sign, and no pair."""
        signs = []
        for term in self.terms:
            ruled = [
                columns[name] for name in term.columns if name in columns and columns[name].sign
            ]
            if ruled and isinstance(term, Pair):
                raise InputError(
                    f"This kind of model has {quoted(ruled[0].name)} in a pair, which could undo "
                    f"{option(str(ruled[0].direction))}. Leave out one or the other."
                )
            signs += [ruled[0].sign if ruled and isinstance(term, Ramps) else 0] * term.width
        return np.sign(self.scales) * signs if any(signs) else None

    def features(self, table: Table) -> Iterator[np.ndarray]:
        raw = (feature for term in self.terms for feature in term.features(table))
        for feature, centre, scale in zip(raw, self.centres, self.scales, strict=True):
            yield (feature - centre) * scale

    def matrix(self, table: Table) -> np.ndarray:
        return stacked(self.features(table), len(table), self.width)

    def scores(self, table: Table, weights: np.ndarray) -> np.ndarray:
        return weighted_sum(self.features(table), weights)

    def contributions(self, table: Table, weights: np.ndarray) -> dict[str, np.ndarray]:
        """A pair's contribution goes half to each of its columns."""
        parts: dict[str, np.ndarray] = {}
        owners = (term.columns for term in self.terms for _ in range(term.width))
        for feature, weight, columns in zip(self.features(table), weights, owners, strict=True):
            for column in columns:
                parts[column] = parts.get(column, 0) + feature * (weight / len(columns))
        return parts

    def tallies(
        self, table: Table, sample: Sample, columns: Mapping[str, Column]
    ) -> tuple[Tally, ...]:
        parts = listing.parts(self, np.zeros(self.width))
        return tuple(listing.tally(part[0][0], table, sample, columns) for part in parts)

    def lines(
        self, weights: np.ndarray, tallies: Sequence[Tally], columns: Mapping[str, Column]
    ) -> list[Line]:
        parts = listing.parts(self, weights)
        counted = zip(parts, tallies or [Tally()] * len(parts), strict=True)
        lines = [line for part, tally in counted for line in listing.lines(part, tally, columns)]
        return with_code_lines(lines, columns)

    def with_terms(self, other: "Scorecard") -> "Scorecard":
        return Scorecard(
            self.terms + other.terms, self.centres + other.centres, self.scales + other.scales
        )


def stacked(features: Iterable[np.ndarray], rows: int, width: int) -> np.ndarray:
    """float32, in column order."""
    matrix = np.empty((rows, width), np.float32, order="F")
    for place, feature in enumerate(features):
        matrix[:, place] = feature
    return matrix


def weighted_sum(features: Iterable[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """Feature by feature, not by BLAS, so that a row's score never depends on its place."""
    return np.asarray(sum(w * feature for feature, w in zip(features, weights, strict=True)))
