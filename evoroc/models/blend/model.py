"""A basis of three columns: the scores of a linear model, an additive one and boosted trees."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from evoroc.models.base import Basis, refuse_huge, summed, weighted_sum
from evoroc.models.blend.trees import Forest
from evoroc.models.gam.model import Gam, stacked
from evoroc.models.gam.terms import LinearSpline, Term
from evoroc.runtime.threads import on_threads, thread_count
from evoroc.tables.schema import Column
from evoroc.tables.table import Table

if TYPE_CHECKING:
    pass

PIECE = 16_384  # rows that one thread scores at a time


class Member(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Three models that never saw one fold. Weights are over the `Gam`, then a bias."""

    linear: tuple[float, ...]
    additive: tuple[float, ...]
    trees: Forest


class Blend(Basis, frozen=True, dict=True, tag="blend"):
    """New rows get the mean of the members' scores, less `centres`."""

    scorecard: Gam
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

    def uses(self) -> list[tuple[str, bool]]:
        return self.scorecard.uses() + [use for term in self.tree_terms for use in term.uses]

    def feature_names(self, columns: Mapping[str, Column]) -> list[str]:
        return ["linear score", "additive score", "trees' score"]

    def check(self, weights: tuple[float, ...]) -> None:
        Basis.check(self, weights)
        refuse_huge(self.scorecard.centres + self.scorecard.scales)

    def signs(self, columns: Mapping[str, Column]) -> np.ndarray | None:
        """Each part keeps the monotone constraints, so a mix does while it subtracts none."""
        return None if self.scorecard.signs(columns) is None else np.ones(self.width)

    def scores(self, table: Table, weights: np.ndarray) -> np.ndarray:
        def scores(start: int) -> np.ndarray:
            piece = table.take(np.arange(start, min(start + PIECE, len(table))))
            return weighted_sum(self._features(piece, range(len(self.members))), weights)

        starts = range(0, max(1, len(table)), PIECE)
        threads = thread_count(None) if len(starts) > 1 else 1
        return np.concatenate(list(on_threads(scores, starts, threads)), axis=-1)

    def out_of_fold(self, table: Table, fold_of: np.ndarray) -> np.ndarray:
        """The matrix for training rows: each is scored by the member that never saw it."""
        matrix = np.empty((len(table), self.width), np.float32, order="F")
        for fold in range(len(self.members)):
            rows = np.flatnonzero(fold_of == fold)
            matrix[rows] = stacked(self._features(table.take(rows), [fold]), len(rows), self.width)
        return matrix

    def contributions(self, table: Table, weights: np.ndarray) -> dict[str, np.ndarray]:
        from evoroc.models.blend.kernel import add_credits

        members = range(len(self.members))
        parts = self.scorecard.contributions(
            table, (weights[:2] @ self._mean_weights(members))[:-1]
        )
        columns = tree_inputs(self.tree_terms, table).T
        credits = np.zeros(columns.shape)
        for forest in self._forests:
            add_credits(columns, forest, credits)
        for column, credit in zip(self._input_columns(), credits, strict=True):
            parts[column] = parts.get(column, 0) + credit * (weights[2] / len(members))
        return parts

    def reasons(
        self, table: Table, weights: np.ndarray, coded: Mapping[str, str]
    ) -> dict[str, np.ndarray]:
        from evoroc.models.blend.kernel import add_reasons

        mixed = weights[:2] @ self._mean_weights(range(len(self.members)))
        owners = [coded.get(column, column) for column in self._input_columns()]
        places = {column: place for place, column in enumerate(dict.fromkeys(owners))}
        columns, sources = tree_inputs(self.tree_terms, table).T, list(map(places.get, owners))
        falls = np.zeros((len(places), len(table)))
        for forest in self._forests:
            add_reasons(columns, forest, np.array(sources), falls)
        of_trees = zip(places, falls * (weights[2] / len(self.members)), strict=True)
        return summed([*self.scorecard.reasons(table, mixed[:-1], coded).items(), *of_trees], coded)

    def _features(self, table: Table, members: Sequence[int]) -> Iterator[np.ndarray]:
        weights = self._mean_weights(members).T[:, :, None]
        lines = self.scorecard.scores(table, weights[:-1]) + weights[-1]
        scores = (*lines, self._tree_scores(table, members))
        return (score - centre for score, centre in zip(scores, self.centres, strict=True))

    def _mean_weights(self, members: Sequence[int]) -> np.ndarray:
        return np.mean([(self.members[m].linear, self.members[m].additive) for m in members], 0)

    def _tree_scores(self, table: Table, members: Sequence[int]) -> np.ndarray:
        from evoroc.models.blend.kernel import leaf_sums

        columns = tree_inputs(self.tree_terms, table).T
        return np.asarray(sum(leaf_sums(columns, self._forests[m]) for m in members)) / len(members)

    @cached_property
    def _forests(self) -> list[tuple[np.ndarray, ...]]:
        return [member.trees.arrays() for member in self.members]

    def _input_columns(self) -> list[str]:
        return [term.columns[0] for term in self.tree_terms for _ in range(term.width)]


def tree_inputs(terms: Sequence[Term], table: Table) -> np.ndarray:
    """The linear model's features in float32, but with numbers unclipped: trees need no guard."""

    def features(term: Term) -> Iterator[np.ndarray]:
        if not isinstance(term, LinearSpline):
            return term.features(table)
        # From the clipping point, so that float32 keeps the detail of numbers far from zero.
        numbers = np.nan_to_num(table.numbers(term.column), nan=term.fill) / 2
        return ((numbers - low / 2).clip(-1e30, 1e30) for low, _ in term.spans)

    columns = (feature for term in terms for feature in features(term))
    return stacked(columns, len(table), sum(term.width for term in terms))
