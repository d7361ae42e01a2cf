"""The fitness: how many examples lie between theta_CA and theta_CR."""

import copy
import math
from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.genetic.population import Population
from evoroc.roc.sample import Sample
from evoroc.tables.arrays import checked_numbers
from evoroc.target import Target
from evoroc.targets.kind import SLACK
from evoroc.weights.gap_kernel import FIELDS, THETA_CA, TILE, Question, count_gaps, room_for
from evoroc.weights.matrix import Matrix
from evoroc.weights.sample_weights import LogOdds, SampleWeights
from evoroc.weights.screening import Screening

# The head's negatives, as multiples of those that theta_CA and theta_CR flag: children flag others.
PER_ALARM, PER_ALLOWED = 1.5, 3


class Gap:
    """As `Fitness` defines it, on a matrix whose positives come first."""

    def __init__(
        self,
        cells: Matrix,
        sample: Sample,
        target: Target,
        kind: str,
        log_odds: LogOdds | None = None,
        *,
        in_place: bool = False,
    ) -> None:
        """With `log_odds`, rows rank by expected value, and CA counts the positives' value.

        With `in_place`, nothing else reads the matrix, so a search may reorder it without a copy.
        """
        self._target, self._kind, self._log_odds = target, kind, log_odds
        self._positives, self._negatives = sample.positives, sample.negatives
        self._rows = cells, SampleWeights.of(sample)  # paired, since threads must see both at once
        self._question, self._in_place = self._ask(kind), in_place
        self._order: np.ndarray | None = None  # of a matrix that is reordered in place
        self._head = len(sample)
        self._buffers: list[tuple[np.ndarray, ...]] = []

    def __call__(self, W: Any) -> np.ndarray:
        return self.count(W)[:, 0]

    def __screening__(self, population: Population, threads: int) -> Screening:
        return Screening(self, population, threads)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_buffers": []}

    @property
    def cells(self) -> Matrix:
        return self._rows[0]

    def _totals(self) -> tuple[int, int, int]:
        """What the kernel counts in all: the positives, the negatives, and what CA counts."""
        sample_weights, positives = self._rows[1], self._positives
        if not len(sample_weights.row_weight):
            return positives, self._negatives, positives
        parts = (
            sample_weights.row_weight[:positives],
            sample_weights.row_weight[positives:],
            sample_weights.weighted_value,
        )
        return int(parts[0].sum()), int(parts[1].sum()), int(parts[2].sum())

    def aimed_at(self, target: Target) -> "Gap":
        """The same rows, uncopied, for another target."""
        other = copy.copy(self)
        other._target = target
        other._question = other._ask(self._kind)
        return other

    def describe(self, W: Any) -> np.ndarray:
        """(candidates, 3): both rates, and the gap as a count of rows."""
        _, caught, alarms = self.count(W).T
        rows, (_, negatives, weighted_value) = self._ask("count"), self._totals()
        return np.column_stack(
            [
                caught / weighted_value if rows.per_catch else caught * np.nan,
                (negatives - alarms) / negatives if rows.per_alarm else alarms * np.nan,
                (rows.per_alarm * alarms - caught + rows.offset) / rows.divisor,
            ]
        )

    def _ask(self, kind: str) -> Question:
        target, (positives, negatives, weighted_value) = self._target.kind, self._totals()
        rows = self._positives + self._negatives
        needed = int(target.positives_needed(weighted_value))
        allowed = int(target.flags_allowed(positives, negatives))
        # Whole numbers over one divisor, so that equal gaps are equal floats.
        alarm, catch = (weighted_value, negatives) if kind == "balanced" else (1, 1)
        per_alarm = alarm if "cr_at_ca" in target.measures else 0
        per_catch = catch if "ca_at_cr" in target.measures else 0
        return Question(
            positives=self._positives,
            rows=rows,
            needed=needed,
            allowed=allowed if per_catch else -1,
            first_budgeted=target.first_budgeted(self._positives),
            per_alarm=per_alarm,
            per_catch=per_catch,
            offset=per_catch * (needed or weighted_value) - per_alarm * allowed,
            divisor=alarm * catch if kind == "balanced" else (positives + negatives) // rows,
            alarms_a_catch=target.alarms_a_catch * (1 + SLACK),
            bias=self._log_odds.mean if self._log_odds else 0.0,
        )

    def count(self, W: Any, limit: float = math.inf) -> np.ndarray:
        """Rows of (gap, caught, alarms). Past `limit`, a gap may be only a lower bound."""
        cells, sample_weights = self._rows
        candidates = checked_numbers("W", W, dimensions=2, one_row=True, largest=None)
        if candidates.shape[1] != cells.features:
            raise InputError(
                f"W has {candidates.shape[1]} weights a candidate, but the matrix has "
                f"{cells.features} columns. Give one weight a column, and no bias."
            )
        candidates = np.array(candidates, np.float64, order="C")  # one layout, compiled once
        if self._log_odds:
            candidates = self._log_odds.scaled(candidates)
        candidates, tiles = cells.arranged(candidates), (cells.numbers, cells.codes)
        head = self._question.rows if limit == math.inf else self._head
        try:
            room = self._buffers.pop()
        except IndexError:  # one for each thread that is in here at once
            room = room_for(cells)
        arrays = sample_weights.row_weight, sample_weights.weighted_value, sample_weights.value
        results = np.full((len(candidates), FIELDS), np.nan)
        count_gaps(tiles, arrays, tuple(self._question), candidates, head, limit, room, results)
        self._buffers.append(room)
        return results[:, :THETA_CA]

    def put_hardest_first(self, weights: np.ndarray) -> None:
        """Bring the negatives with the highest scores into the head, so that it bounds tightly.

        No result depends on the order, and other threads keep the tiles that they began with.
        """
        (cells, sample_weights), question = self._rows, self._question
        direction = weights / (np.abs(weights).max() or 1)
        direction = self._log_odds.scaled(direction[None])[0] if self._log_odds else direction
        scores = cells.scores(direction)
        if self._log_odds:  # the value times the sigmoid, doubled
            scores = (1 + np.tanh((scores + question.bias) / 2)) * sample_weights.value[
                : len(scores)
            ]
        alarms, positives = self.count(weights)[0, 2], self._positives
        per_alarm = PER_ALLOWED if question.alarms_a_catch else PER_ALARM
        room = max(per_alarm * alarms, PER_ALLOWED * (question.allowed + 1))
        hardest = positives + np.argsort(-scores[positives:])
        if len(sample_weights.row_weight):
            room = 1 + sample_weights.row_weight[hardest].cumsum().searchsorted(room)
        self._head = min(math.ceil((positives + max(room, TILE)) / TILE) * TILE, question.rows)
        # Each part keeps its order, in which rows are far quicker to copy.
        in_tail = np.zeros(question.rows, bool)
        in_tail[hardest[self._head - positives :]] = True
        order = in_tail.argsort(kind="stable")
        if self._in_place:
            self._order = order if self._order is None else self._order[order]
        moved = cells.reorder(order) if self._in_place else cells.take(order)
        self._rows = moved, sample_weights.reordered(order)

    def restore_order(self) -> None:
        """Put the rows of a matrix that was reordered in place back in their first order."""
        if self._order is not None:
            (cells, sample_weights), back = self._rows, self._order.argsort()
            cells.reorder(back)
            self._rows, self._order = (cells, sample_weights.reordered(back)), None
