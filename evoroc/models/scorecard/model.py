"""A scorecard as it is stored: binned columns, whose bins' points add up to a credit score."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated

import msgspec
import numpy as np

from evoroc.models.base import Basis, Line, Tally
from evoroc.models.scorecard.bins import Binned, Groups, Ranges
from evoroc.models.scorecard.options import MOST_POINTS
from evoroc.roc.sample import Sample
from evoroc.tables.schema import Column
from evoroc.tables.table import Table

Positive = Annotated[float, msgspec.Meta(gt=0)]


class Scale(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """At `base_score` there are `base_odds` negatives to a positive, and `pdo` more double them."""

    base_score: float
    base_odds: Positive
    pdo: Positive

    @property
    def factor(self) -> float:
        """The points of one unit of log odds."""
        return self.pdo / math.log(2)

    def credit_score(self, log_odds: float) -> float:
        """From the log odds of being positive."""
        return self.base_score - self.factor * (log_odds + math.log(self.base_odds))

    def log_odds(self, credit_scores: np.ndarray) -> np.ndarray:
        return (self.base_score - credit_scores) / self.factor - math.log(self.base_odds)


class Scorecard(Basis, frozen=True, tag="bins"):
    """It has a weight for each bin of each column in turn, which is minus that bin's points."""

    columns: Annotated[tuple[Ranges | Groups, ...], msgspec.Meta(min_length=1)]
    scale: Scale  # that training gave the points; a person's edit may have left it

    integer_scores = selects_columns = True
    negated_as = "credit_score"

    @property
    def width(self) -> int:
        return sum(binned.size for binned in self.columns)

    def by_column(
        self, weights: Sequence[float] | np.ndarray
    ) -> Iterator[tuple[Binned, np.ndarray]]:
        ends = np.cumsum([binned.size for binned in self.columns])
        return zip(self.columns, np.split(np.asarray(weights), ends[:-1]), strict=True)

    def uses(self) -> list[tuple[str, bool]]:
        return [use for binned in self.columns for use in binned.uses()]

    def feature_names(self, columns: Mapping[str, Column]) -> list[str]:
        return [f"{b.column}: {b.line(own)['bin']}" for b in self.columns for own in range(b.size)]

    def check(self, weights: tuple[float, ...]) -> None:
        Basis.check(self, weights)
        if len({binned.column for binned in self.columns}) < len(self.columns):
            raise ValueError("a column is listed twice")
        if any(points % 1 or abs(points) > MOST_POINTS for points in weights):
            raise ValueError(f"points are whole, from -{MOST_POINTS:,} to {MOST_POINTS:,}")

    def scores(self, table: Table, weights: np.ndarray) -> np.ndarray:
        by_model = weights if weights.ndim == 1 else weights[:, :, 0]
        return np.asarray(sum(own[b.bins(table)] for b, own in self.by_column(by_model))).T

    def possible_scores(self, weights: Sequence[float]) -> set[int]:
        totals = np.zeros(1, np.int64)
        for _, own in self.by_column(weights):
            totals = np.unique(totals[:, None] + own.astype(np.int64))
        return set(totals.tolist())

    def contributions(self, table: Table, weights: np.ndarray) -> dict[str, np.ndarray]:
        return {binned.column: own[binned.bins(table)] for binned, own in self.by_column(weights)}

    def reasons(
        self, table: Table, weights: np.ndarray, coded: Mapping[str, str]
    ) -> dict[str, np.ndarray]:
        """The points that each row lost against the column's best bin."""
        return {b.column: (own - own.min())[b.bins(table)] for b, own in self.by_column(weights)}

    def tallies(
        self, table: Table, sample: Sample, columns: Mapping[str, Column]
    ) -> tuple[Tally, ...]:
        return tuple(Tally.of(binned.bins(table), binned.size, sample) for binned in self.columns)

    def lines(
        self, weights: np.ndarray, tallies: Sequence[Tally], columns: Mapping[str, Column]
    ) -> list[Line]:
        counted = zip(
            self.by_column(weights), tallies or [Tally()] * len(self.columns), strict=True
        )
        return [
            binned.line(bin) | {"points": -int(own[bin])} | tally.figures(bin) | _woe(tally, bin)
            for (binned, own), tally in counted
            for bin in range(binned.size)
        ]


def _woe(tally: Tally, bin: int) -> Line:
    """The log of a bin's share of the negatives over its share of the positives, and its part of
    the information value. A bin that lacks a class counts half a row more of each.
    """
    all_positives = sum(tally.positives)
    all_negatives = sum(tally.rows) - all_positives
    if min(all_positives, all_negatives) <= 0:
        return {"woe": None, "iv": None}
    positives, negatives = tally.positives[bin], tally.rows[bin] - tally.positives[bin]
    if not tally.rows[bin]:
        return {"woe": 0.0, "iv": 0.0}
    more = 0.5 * min(1, tally.rows[bin]) * (min(positives, negatives) <= 0)
    safe, risky = (negatives + more) / all_negatives, (positives + more) / all_positives
    return {"woe": math.log(safe / risky), "iv": (safe - risky) * math.log(safe / risky)}
