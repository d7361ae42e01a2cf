"""The stored form of a model: what every kind must be able to do without its training code."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import msgspec
import numpy as np

from evoroc.roc.sample import Sample
from evoroc.tables.schema import Column
from evoroc.tables.table import Table

LARGEST_NUMBER = 1e50  # of weights, centres and scales, so that no score overflows

Line = dict[str, Any]  # of points.csv


class Tally(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The training rows in each range, category or answer of one part of a model, by weight."""

    rows: tuple[int | float, ...] = ()
    positives: tuple[int | float, ...] = ()
    cuts: tuple[float, ...] = ()  # between a number's ranges
    typical: tuple[float, ...] = ()  # the value at which each range is listed

    @classmethod
    def of(cls, codes: np.ndarray, size: int, sample: Sample) -> "Tally":
        weight = sample.weight
        rows, positives = (
            np.bincount(codes[own], None if weight is None else weight[own], size)
            for own in (slice(None), sample.positive)
        )
        return cls(tuple(rows.tolist()), tuple(positives.tolist()))

    def figures(self, place: int) -> Line:
        """None where the model file holds no counts."""
        rows = self.rows[place] if self.rows else None
        return {"rows": rows, "positive_share": self.positives[place] / rows if rows else None}


class Basis(msgspec.Struct, frozen=True, tag_field="basis", forbid_unknown_fields=True):
    """Turns a table into `width` features. A score is their sum, each times its weight."""

    integer_scores: ClassVar[bool] = False  # if so, it has `possible_scores`
    # Its search spends the whole budget on smoothed labels, and a threshold only drops parts.
    deployed_whole: ClassVar[bool] = False
    score_noun: ClassVar[str] = "total"  # what people call such an integer
    selects_columns: ClassVar[bool] = False  # by design, it leaves most columns out
    # Where people read and type minus its score, as lenders do: the name of that output column.
    negated_as: ClassVar[str | None] = None

    @property
    def width(self) -> int:
        raise NotImplementedError

    def uses(self) -> list[tuple[str, bool]]:
        """The columns that it reads, and whether it reads each as a category."""
        raise NotImplementedError

    def scores(self, table: Table, weights: np.ndarray) -> np.ndarray:
        """`weights` is (features,), or (features, models, 1) for a row of scores for each model."""
        raise NotImplementedError

    def feature_names(self, columns: Mapping[str, Column]) -> list[str]:
        """One for each weight. Only a kind knows which column a feature reads, so these count."""
        return [f"feature {place}" for place in range(self.width)]

    def possible_scores(self, weights: Sequence[float]) -> set[int]:
        raise NotImplementedError

    def contributions(self, table: Table, weights: np.ndarray) -> dict[str, np.ndarray]:
        """Each column's part of the scores, which are these plus one constant."""
        raise NotImplementedError

    def reasons(
        self, table: Table, weights: np.ndarray, coded: Mapping[str, str]
    ) -> dict[str, np.ndarray]:
        """By column, how far each row's score would fall with an average value there.

        `coded` gives the column of each column of special codes, which count as one.
        """
        return summed(self.contributions(table, weights).items(), coded)

    def reason_columns(self, reason: str) -> Sequence[str]:
        """The columns that a key of `reasons` stands for."""
        return [reason]

    def reason_names(self, table: Table, column: str, coded: Mapping[str, str]) -> np.ndarray:
        """What a call list calls this column's reason, in each row."""
        return np.full(len(table), column, object)

    def tallies(
        self, table: Table, sample: Sample, columns: Mapping[str, Column]
    ) -> tuple[Tally, ...]:
        """What `lines` needs to know of the training rows."""
        return ()

    def lines(
        self, weights: np.ndarray, tallies: Sequence[Tally], columns: Mapping[str, Column]
    ) -> list[Line]:
        """The model as a table, or nothing where no table can hold it."""
        return []

    def lines_at(self, lines: list[Line], threshold: float) -> list[Line]:
        """`lines`, with what this threshold on the scores makes of each."""
        return lines

    def deployed(self, weights: np.ndarray, threshold: float) -> "Fitted | None":
        """The model without its parts that only score below the threshold; None if it has none."""
        return None

    def signs(self, columns: Mapping[str, Column]) -> np.ndarray | None:
        """That the weights must keep for the monotone constraints to hold; None if all are free."""
        return None

    def check(self, weights: tuple[float, ...]) -> None:
        """Raise ValueError unless a file's weights suit this basis."""
        if len(weights) != self.width:
            raise ValueError("the weights do not fit the basis")
        refuse_huge(weights)


class Fitted(NamedTuple):
    basis: Basis
    weights: np.ndarray


def summed(
    parts: Iterable[tuple[str, np.ndarray]], coded: Mapping[str, str]
) -> dict[str, np.ndarray]:
    """By column, with the parts of its special codes."""
    sums: dict[str, np.ndarray] = {}
    for name, part in parts:
        column = coded.get(name, name)
        sums[column] = sums.get(column, 0) + part
    return sums


def refuse_huge(numbers: tuple[float, ...]) -> None:
    if max(map(abs, numbers)) > LARGEST_NUMBER:
        raise ValueError("a weight or a scale is impossibly large")


def scores_of(models: dict[str, Fitted], table: Table) -> dict[str, np.ndarray]:
    """Models that share a basis are scored in one pass over its features."""
    scores: dict[str, np.ndarray] = {}
    for basis in {id(model.basis): model.basis for model in models.values()}.values():
        sharing = {name: model.weights for name, model in models.items() if model.basis is basis}
        together = np.array(list(sharing.values())).T[:, :, None]
        scores |= zip(sharing, basis.scores(table, together), strict=True)
    return {name: scores[name] for name in models}


def weighted_sum(features: Iterable[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """Feature by feature, not by BLAS, so that a row's score never depends on its place."""
    return np.asarray(sum(w * feature for feature, w in zip(features, weights, strict=True)))
