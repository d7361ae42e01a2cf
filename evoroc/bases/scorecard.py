"""A basis made of terms: what the linear and the additive model both are."""

from collections.abc import Iterable, Iterator

import msgspec
import numpy as np

from evoroc.bases.terms import Term
from evoroc.tables.table import Table


class Scorecard(
    msgspec.Struct, frozen=True, tag_field="basis", tag="scorecard", forbid_unknown_fields=True
):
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

    def all_terms(self) -> tuple[Term, ...]:
        return self.terms

    def features(self, table: Table) -> Iterator[np.ndarray]:
        raw = (feature for term in self.terms for feature in term.features(table))
        for feature, centre, scale in zip(raw, self.centres, self.scales, strict=True):
            yield (feature - centre) * scale

    def matrix(self, table: Table) -> np.ndarray:
        return stacked(self.features(table), len(table), self.width)

    def scores(self, table: Table, weights: np.ndarray) -> np.ndarray:
        return weighted_sum(self.features(table), weights)

    def points(self, table: Table, weights: np.ndarray) -> dict[str, np.ndarray]:
        """Each column's part of the scores. A pair's goes half to each of its columns."""
        points: dict[str, np.ndarray] = {}
        owners = (term.columns for term in self.terms for _ in range(term.width))
        for feature, weight, columns in zip(self.features(table), weights, owners, strict=True):
            for column in columns:
                points[column] = points.get(column, 0) + feature * (weight / len(columns))
        return points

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
    """Feature by feature, not by BLAS, so that a row's score never depends on its place.

    `weights` is (features,), or (features, models, 1) for a row of scores for each model.
    """
    return np.asarray(sum(w * feature for feature, w in zip(features, weights, strict=True)))
