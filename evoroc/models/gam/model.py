"""A basis made of terms: what the linear and the additive model both are."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from evoroc.errors import InputError
from evoroc.models.base import Basis, Line, Tally, refuse_huge, summed, weighted_sum
from evoroc.models.gam import listing
from evoroc.models.gam.listing import with_code_lines
from evoroc.models.gam.terms import Interaction, LinearSpline, OneHot, Term
from evoroc.roc.sample import Sample
from evoroc.tables.schema import Column
from evoroc.tables.table import Table
from evoroc.tables.written import bracketed, written
from evoroc.wording import option, quoted

if TYPE_CHECKING:
    from evoroc.weights.matrix import Matrix

FEW_LEVELS = 4  # so few one-hot columns are read faster than a code is looked up


class Gam(Basis, frozen=True, tag="scorecard"):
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

    def feature_names(self, columns: Mapping[str, Column]) -> list[str]:
        """A column's straight line, which comes before its curve, has the column's own name."""
        splines = {t.column: t for t in reversed(self.terms) if isinstance(t, LinearSpline)}

        def names(term: Term) -> list[str]:
            if isinstance(term, Interaction):
                return [" \u00d7 ".join(bracketed(names(own)[0]) for own in term.factors)]
            if isinstance(term, OneHot):
                return [f"{term.column} = {label}" for label in term.labels[: term.width]]
            if not isinstance(term, LinearSpline):
                return [f"{term.column} is missing"]
            if term.width == 1 and term == splines.get(term.column):
                return [term.column]
            is_date = term.column in columns and columns[term.column].kind == "date"
            ends = ([_knot(end, is_date) for end in span] for span in term.spans)
            return [f"{term.column} from {low} to {high}" for low, high in ends]

        return [name for term in self.terms for name in names(term)]

    def check(self, weights: tuple[float, ...]) -> None:
        Basis.check(self, weights)
        refuse_huge(self.centres + self.scales)

    def signs(self, columns: Mapping[str, Column]) -> np.ndarray | None:
        signs = [sign for term in self.terms for sign in [_sign(term, columns)] * term.width]
        return np.sign(self.scales) * signs if any(signs) else None

    def features(self, table: Table) -> Iterator[np.ndarray]:
        return (own for term, span in self._spans() for own in self._features(term, span, table))

    def matrix(self, table: Table) -> np.ndarray:
        return stacked(self.features(table), len(table), self.width)

    def tiled(self, table: Table) -> "Matrix":
        """The same matrix as training holds it, with its categories as codes."""
        from evoroc.weights.matrix import Coded, Matrix

        def parts() -> Iterator[np.ndarray | Coded]:
            for term, span in self._spans():
                if isinstance(term, OneHot) and span.start in coded:
                    yield Coded(term.places(table), np.array(self.centres[span]))
                else:
                    yield from self._features(term, span, table)

        coded = {
            span.start: term.width
            for term, span in self._spans()
            if isinstance(term, OneHot) and term.width > FEW_LEVELS
            if set(self.scales[span]) == {1}
        }
        plain = self.width - sum(coded.values())
        numbered: dict[tuple[str, ...], int] = {}
        owners = (term.columns for term in self.terms for _ in range(term.width))
        sources = [numbered.setdefault(columns, len(numbered)) for columns in owners]
        return Matrix.built(parts(), len(table), plain, len(coded), sources)

    def scores(self, table: Table, weights: np.ndarray) -> np.ndarray:
        """Part by part, not by BLAS, so that a row's score never depends on its place."""
        return np.asarray(sum(part for _, part in self._parts(table, weights)))

    def contributions(self, table: Table, weights: np.ndarray) -> dict[str, np.ndarray]:
        """An interaction's contribution goes half to each of its columns."""
        parts: dict[str, np.ndarray] = {}
        for term, part in self._parts(table, weights):
            for column in term.columns:
                parts[column] = parts.get(column, 0) + part / len(term.columns)
        return parts

    def reasons(
        self, table: Table, weights: np.ndarray, coded: Mapping[str, str]
    ) -> dict[str, np.ndarray]:
        """An interaction gives each column its slope here, times that factor less its mean."""
        means = {
            term.single(place): mean
            for term, span in self._spans()
            if not isinstance(term, Interaction)
            for place, mean in enumerate(self.centres[span])
            if not isinstance(term, OneHot) or place < len(term.keys)
        }

        def parts() -> Iterator[tuple[str, np.ndarray]]:
            for term, part in self._parts(table, weights):
                if len({coded.get(column, column) for column in term.columns}) == 1:
                    yield term.columns[0], part
            for term, span in self._spans():
                if (
                    isinstance(term, Interaction)
                    and len({coded.get(c, c) for c in term.columns}) > 1
                ):
                    slope = weights[span.start] * self.scales[span.start]
                    values = [next(factor.features(table)) for factor in term.factors]
                    for own, factor in enumerate(term.factors):
                        excess = values[own] - means.get(factor, term.centres[own])
                        other = values[1 - own] - term.centres[1 - own]
                        yield factor.column, slope * excess * other

        return summed(parts(), coded)

    def _parts(self, table: Table, weights: np.ndarray) -> Iterator[tuple[Term, np.ndarray]]:
        """Of the scores: one for each category, which is looked up, and for each other feature."""
        for term, span in self._spans():
            if isinstance(term, OneHot):
                one_hot = (np.eye(term.width, term.width + 1).T - self.centres[span]) * self.scales[
                    span
                ]
                yield term, weighted_sum(one_hot.T, weights[span]).take(term.places(table), axis=-1)
            else:
                features = zip(self._features(term, span, table), weights[span], strict=True)
                yield from ((term, weight * feature) for feature, weight in features)

    def _features(self, term: Term, span: slice, table: Table) -> Iterator[np.ndarray]:
        own = zip(term.features(table), self.centres[span], self.scales[span], strict=True)
        return ((feature - centre) * scale for feature, centre, scale in own)

    def _spans(self) -> Iterator[tuple[Term, slice]]:
        """Each term, with the places of its features."""
        start = 0
        for term in self.terms:
            yield term, slice(start, start := start + term.width)

    def by_column(self, weights: np.ndarray) -> list[list[listing.Weighted]]:
        """The terms of each column, then each interaction by itself."""
        slopes, start = weights * self.scales, 0
        grouped: dict[object, list[listing.Weighted]] = {}
        for term in self.terms:
            own = slice(start, start := start + term.width)
            weighted = term, slopes[own], -float(slopes[own] @ self.centres[own])
            grouped.setdefault(term if isinstance(term, Interaction) else term.column, []).append(
                weighted
            )
        return list(grouped.values())

    def tallies(
        self, table: Table, sample: Sample, columns: Mapping[str, Column]
    ) -> tuple[Tally, ...]:
        parts = self.by_column(np.zeros(self.width))
        return tuple(listing.tally(part, table, sample, columns) for part in parts)

    def lines(
        self, weights: np.ndarray, tallies: Sequence[Tally], columns: Mapping[str, Column]
    ) -> list[Line]:
        parts = self.by_column(weights)
        counted = zip(parts, tallies or [Tally()] * len(parts), strict=True)
        lines = [line for part, tally in counted for line in listing.lines(part, tally, columns)]
        return list(map(listing.with_note, with_code_lines(lines, columns)))

    def with_terms(self, other: "Gam") -> "Gam":
        return Gam(
            self.terms + other.terms, self.centres + other.centres, self.scales + other.scales
        )


def _knot(value: float, is_date: bool) -> str:
    """Six digits, or all that stand before the point."""
    rounded = round(value) if abs(value) >= 1e6 else float(f"{value:.6g}")
    return written(value if is_date else rounded, is_date)


def _sign(term: Term, columns: Mapping[str, Column]) -> int:
    """Splines rise. An interaction rises in a factor if the other's centre is 0, and falls at 1."""
    if not isinstance(term, Interaction):
        return (
            columns[term.column].sign
            if isinstance(term, LinearSpline) and term.column in columns
            else 0
        )
    needed = {
        sign * ((other <= 0) - (other >= 1))
        for factor, other in zip(term.factors, term.centres[::-1], strict=True)
        if (sign := _sign(factor, columns))
    }
    if 0 in needed or len(needed) > 1:
        raise InputError(
            f"This kind of model has a pair of {' and '.join(map(quoted, term.columns))}, which "
            f"could undo {option('increasing')} or {option('decreasing')}. Use another kind."
        )
    return needed.pop() if needed else 0


def stacked(features: Iterable[np.ndarray], rows: int, width: int) -> np.ndarray:
    """float32, in column order."""
    matrix = np.empty((rows, width), np.float32, order="F")
    for place, feature in enumerate(features):
        matrix[:, place] = feature
    return matrix
