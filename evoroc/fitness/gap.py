"""The fitness: how many examples lie between theta_CA and theta_CR."""

import copy
import math
from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.fitness.gap_kernel import AHEAD, THETA_CA, TILE, Question, count_gaps, room_for
from evoroc.fitness.matrix import Matrix
from evoroc.fitness.screening import Screening
from evoroc.fitness.stakes import LogOdds, Stakes
from evoroc.genetic.population import Population
from evoroc.options import choice
from evoroc.roc.sample import Sample
from evoroc.settings import FITNESS_KINDS
from evoroc.tables.arrays import checked_numbers, checked_outcomes, checked_weight
from evoroc.target import Target, checked_target
from evoroc.targets.kind import SLACK

LARGEST_CELL = 1e30  # so that no sum of products overflows float32


class Fitness:
    """Scores weight vectors on one matrix; lower is better.

    For both rates the signed gap is (negatives at or above theta_CA - m) + (k - positives at or
    above theta_CR), and at most 0 where the target is met. For CA alone it is the negatives
    flagged, and for CR alone, a contact share or a precision the positives not flagged.
    `kind="count"` counts rows; `kind="balanced"` counts each as a share of its class. With a
    `weight` for each row, they count in proportion. The matrix is used as it is, in float32.
    """

    def __init__(
        self,
        matrix: Any,
        y: Any,
        target: Target,
        *,
        kind: str = FITNESS_KINDS[0],
        weight: Any = None,
    ) -> None:
        if not (shared := isinstance(matrix, Matrix)):
            matrix = checked_numbers("The matrix", matrix, dimensions=2, largest=LARGEST_CELL)
        positive = checked_outcomes(y, len(matrix))
        self._target = checked_target(target)
        self._positives = int(positive.sum())
        self._negatives = len(positive) - self._positives
        self._kind = choice(FITNESS_KINDS)("kind", kind)
        order = np.argsort(~positive, kind="stable")
        cells = Matrix.of(matrix, np.float32)
        if not positive[: self._positives].all():
            assert not shared
            cells.reorder(order)
        sample = Sample(positive, weight=checked_weight("weight", weight, positive)).take(order)
        self._rows = cells, Stakes.of(sample)  # one attribute, since threads must see them paired
        self._log_odds: LogOdds | None = None
        self._question = self._ask(kind)
        self._lent = False  # true once its maker promises that nothing else reads the matrix
        self._order: np.ndarray | None = None  # of a lent matrix's rows, while a search runs
        self._head = len(positive)
        self._buffers: list[tuple[np.ndarray, ...]] = []

    def __call__(self, W: Any) -> np.ndarray:
        """The gap of each row of W, shape (candidates,)."""
        return self._count(W)[:, 0]

    def rates(self, W: Any) -> np.ndarray:
        """(candidates, 2): CA at CR (or at the contact share) and CR at CA; NaN if undefined."""
        return self._describe(W)[:, :2]

    def __init_subclass__(cls) -> None:
        cls._screening = None  # type: ignore[assignment]  # it may score in its own way

    def _screening(self, population: Population, threads: int) -> Screening:
        return Screening(self, population, threads)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_buffers": []}

    @property
    def _cells(self) -> Matrix:
        return self._rows[0]

    def _by_value(self, sample: Sample, log_odds: LogOdds) -> None:
        """Rank by expected value, and count the positives' value. Positives are first already."""
        self._rows, self._log_odds = (self._cells, Stakes.of(sample)), log_odds
        self._question = self._ask(self._kind)

    def _totals(self) -> tuple[int, int, int]:
        """What the kernel counts in all: the positives, the negatives, and what CA counts."""
        stakes, positives = self._rows[1], self._positives
        if not len(stakes.mass):
            return positives, self._negatives, positives
        parts = stakes.mass[:positives], stakes.mass[positives:], stakes.worth
        return int(parts[0].sum()), int(parts[1].sum()), int(parts[2].sum())

    def _aimed_at(self, target: Target) -> "Fitness":
        """The same rows, uncopied, for another target."""
        other = copy.copy(self)
        other._target = target
        other._question = other._ask(self._kind)
        return other

    def _describe(self, W: Any) -> np.ndarray:
        """(candidates, 3): both rates, and the gap as a count of rows."""
        _, caught, alarms = self._count(W).T
        rows, (_, negatives, worth) = self._ask("count"), self._totals()
        return np.column_stack(
            [
                caught / worth if rows.per_catch else caught * np.nan,
                (negatives - alarms) / negatives if rows.per_alarm else alarms * np.nan,
                (rows.per_alarm * alarms - caught + rows.offset) / rows.divisor,
            ]
        )

    def _ask(self, kind: str) -> Question:
        target, (positives, negatives, worth) = self._target.kind, self._totals()
        rows = self._positives + self._negatives
        needed = int(target.positives_needed(worth))
        allowed = int(target.flags_allowed(positives, negatives))
        # Whole numbers over one divisor, so that equal gaps are equal floats.
        alarm, catch = (worth, negatives) if kind == "balanced" else (1, 1)
        per_alarm = alarm if "cr_at_ca" in target.measures else 0
        per_catch = catch if "ca_at_cr" in target.measures else 0
        return Question(
            positives=self._positives,
            rows=rows,
            needed=needed,
            allowed=allowed if per_catch else -1,
            first_rival=target.first_rival(self._positives),
            per_alarm=per_alarm,
            per_catch=per_catch,
            offset=per_catch * (needed or worth) - per_alarm * allowed,
            divisor=alarm * catch if kind == "balanced" else (positives + negatives) // rows,
            alarms_a_catch=target.alarms_a_catch * (1 + SLACK),
            bias=self._log_odds.mean if self._log_odds else 0.0,
        )

    def _count(self, W: Any, limit: float = math.inf) -> np.ndarray:
        """Rows of (gap, caught, alarms). Past `limit`, a gap may be only a lower bound."""
        cells, stakes = self._rows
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
        arrays = stakes.mass, stakes.worth, stakes.value
        results = np.full((len(candidates), AHEAD + 1), np.nan)
        count_gaps(tiles, arrays, tuple(self._question), candidates, head, limit, room, results)
        self._buffers.append(room)
        return results[:, :THETA_CA]

    def _put_rivals_first(self, weights: np.ndarray) -> None:
        """Order the negatives by this score, so that early rows give a tight bound.

        No result depends on the order, and other threads keep the tiles that they began with.
        """
        (cells, stakes), question = self._rows, self._question
        direction = weights / (np.abs(weights).max() or 1)
        direction = self._log_odds.scaled(direction[None])[0] if self._log_odds else direction
        scores = cells.scores(direction)
        if self._log_odds:  # the value times the sigmoid, doubled
            scores = (1 + np.tanh((scores + question.bias) / 2)) * stakes.value[: len(scores)]
        order = np.r_[: self._positives, self._positives + np.argsort(-scores[self._positives :])]
        if self._lent:
            self._order = order if self._order is None else self._order[order]
        self._rows = cells.reorder(order, self._lent), (stakes := stakes.reordered(order))
        # The head takes in the negatives that either threshold flags, with room for children.
        alarms = self._count(weights)[0, 2]
        room = max((2 if question.alarms_a_catch else 1.3) * alarms, 2.5 * (question.allowed + 1))
        if len(stakes.mass):
            room = 1 + stakes.mass[self._positives :].cumsum().searchsorted(room)
        needed = self._positives + max(room, TILE)
        self._head = min(math.ceil(needed / TILE) * TILE, question.rows)

    def _hand_back(self) -> None:
        """Put a lent matrix's rows in their first order."""
        if self._order is not None:
            (cells, stakes), back = self._rows, self._order.argsort()
            cells.reorder(back)
            self._rows, self._order = (cells, stakes.reordered(back)), None
