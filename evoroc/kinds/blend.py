"""A basis of three columns: the scores of a linear model, a scorecard and boosted trees."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import msgspec
import numpy as np

from evoroc.bases.scorecard import Scorecard, stacked, weighted_sum
from evoroc.bases.terms import Ramps, Term
from evoroc.bases.trees import Forest
from evoroc.tables.table import Table

NO_CREDITS = np.empty((0, 0))


class Member(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Three models that never saw one fold. Weights are over the scorecard, then a bias."""

    linear: tuple[float, ...]
    additive: tuple[float, ...]
    trees: Forest


class Blend(
    msgspec.Struct,
    frozen=True,
    dict=True,
    tag_field="basis",
    tag="blend",
    forbid_unknown_fields=True,
):
    """New rows get the mean of the members' scores, less `centres`."""

    scorecard: Scorecard
    tree_terms: tuple[Term, ...]
    members: tuple[Member, ...]
    centres: tuple[float, float, float]

    def __post_init__(self) -> None:
        inputs = len(self._input_columns())
        fitting = (
            len(member.linear) == len(member.additive) == self.scorecard.width + 1
            and max(member.trees.feature, default=-1) < inputs
            for member in self.members
        )
        if not self.members or not inputs or not all(fitting):
            raise ValueError("a blend's members do not fit its terms")

    @property
    def width(self) -> int:
        return len(self.centres)

    def all_terms(self) -> tuple[Term, ...]:
        return self.scorecard.terms + self.tree_terms

    def scores(self, table: Table, weights: np.ndarray) -> np.ndarray:
        return weighted_sum(self._features(table, range(len(self.members))), weights)

    def out_of_fold(self, table: Table, fold_of: np.ndarray) -> np.ndarray:
        """The matrix for training rows: each is scored by the member that never saw it."""
        matrix = np.empty((len(table), self.width), np.float32, order="F")
        for fold in range(len(self.members)):
            rows = np.flatnonzero(fold_of == fold)
            matrix[rows] = stacked(self._features(table.take(rows), [fold]), len(rows), self.width)
        return matrix

    def points(self, table: Table, weights: np.ndarray) -> dict[str, np.ndarray]:
        """Each column's part of the scores, which are these plus one constant."""
        members = range(len(self.members))
        points = self.scorecard.points(table, (weights[:2] @ self._mean_weights(members))[:-1])
        credits = np.zeros((len(table), len(self._input_columns())))
        self._tree_scores(table, members, credits)
        for column, credit in zip(self._input_columns(), credits.T, strict=True):
            points[column] = points.get(column, 0) + credit * (weights[2] / len(members))
        return points

    def _features(self, table: Table, members: Sequence[int]) -> Iterator[np.ndarray]:
        weights = self._mean_weights(members).T[:, :, None]
        lines = self.scorecard.scores(table, weights[:-1]) + weights[-1]
        scores = (*lines, self._tree_scores(table, members, NO_CREDITS))
        return (score - centre for score, centre in zip(scores, self.centres, strict=True))

    def _mean_weights(self, members: Sequence[int]) -> np.ndarray:
        return np.mean([(self.members[m].linear, self.members[m].additive) for m in members], 0)

    def _tree_scores(self, table: Table, members: Sequence[int], credits: np.ndarray) -> np.ndarray:
        from evoroc.bases.tree_walk import walk

        inputs = tree_inputs(self.tree_terms, table)
        return np.asarray(sum(walk(inputs, self._forests[m], credits) for m in members)) / len(
            members
        )

    @cached_property
    def _forests(self) -> list[tuple[np.ndarray, ...]]:
        return [member.trees.arrays() for member in self.members]

    def _input_columns(self) -> list[str]:
        return [term.columns[0] for term in self.tree_terms for _ in range(term.width)]


def tree_inputs(terms: Sequence[Term], table: Table) -> np.ndarray:
    """The linear model's features in float32, but with numbers unclipped: trees need no guard."""

    def features(term: Term) -> Iterator[np.ndarray]:
        if not isinstance(term, Ramps):
            return term.features(table)
        # From the clipping point, so that float32 keeps the detail of numbers far from zero.
        numbers = np.nan_to_num(table.numbers(term.column), nan=term.fill) / 2
        return ((numbers - low / 2).clip(-1e30, 1e30) for low, _ in term.spans)

    columns = (feature for term in terms for feature in features(term))
    return np.ascontiguousarray(stacked(columns, len(table), sum(t.width for t in terms)))


Basis = Scorecard | Blend
