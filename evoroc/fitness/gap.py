"""The fitness: how many examples lie between theta_CA and theta_CR."""

import copy
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.fitness.gap_kernel import GROUP, TILE, Question, count_gaps
from evoroc.fitness.screening import Screening
from evoroc.genetic.population import Population
from evoroc.options import choice
from evoroc.settings import FITNESS_KINDS
from evoroc.tables.arrays import checked_numbers, checked_outcomes
from evoroc.target import Target, checked_target

LARGEST_CELL = 1e30  # so that no sum of products overflows float32
CACHE_LINE = 64


class Fitness:
    """Scores weight vectors on one matrix; lower is better.

    For both rates the signed gap is (negatives at or above theta_CA - m) + (k - positives at or
    above theta_CR), and at most 0 where the target is met. For CA alone it is the negatives
    flagged, and for CR alone or a contact share the positives not flagged. `kind="count"` counts
    rows; `kind="balanced"` counts each as a share of its class. The matrix is used as it is,
    in float32.
    """

    def __init__(
        self, matrix: Any, y: Any, target: Target, *, kind: str = FITNESS_KINDS[0]
    ) -> None:
        matrix = checked_numbers("The matrix", matrix, dimensions=2, largest=LARGEST_CELL)
        positive = checked_outcomes(y, len(matrix))
        self._target = checked_target(target)
        self._positives = int(positive.sum())
        self._negatives = len(positive) - self._positives
        self._kind = choice(FITNESS_KINDS)("kind", kind)
        self._question = self._ask(kind)
        order = np.argsort(~positive, kind="stable")
        self._tiles = _aligned((math.ceil(len(order) / TILE), matrix.shape[1], TILE))
        _fill(self._tiles, lambda feature: matrix[:, feature], order)
        self._one_search = False  # true once its maker promises that no other thread shares it
        self._head = len(positive)
        self._buffers: list[np.ndarray] = []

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

    def _aimed_at(self, target: Target) -> "Fitness":
        """The same rows, uncopied, for another target."""
        other = copy.copy(self)
        other._target = target
        other._question = other._ask(self._kind)
        return other

    def _describe(self, W: Any) -> np.ndarray:
        """(candidates, 3): both rates, and the gap as a count of rows."""
        _, caught, alarms = self._count(W).T
        rows = self._ask("count")
        return np.column_stack(
            [
                caught / self._positives if rows.per_catch else caught * np.nan,
                (self._negatives - alarms) / self._negatives if rows.per_alarm else alarms * np.nan,
                alarms - caught + rows.offset,
            ]
        )

    def _ask(self, kind: str) -> Question:
        target, positives, negatives = self._target.kind, self._positives, self._negatives
        needed = target.positives_needed(positives)
        allowed = target.flags_allowed(positives, negatives)
        # Whole numbers over one divisor, so that equal gaps are equal floats.
        alarm, catch = (positives, negatives) if kind == "balanced" else (1, 1)
        per_alarm = alarm if "cr_at_ca" in target.measures else 0
        per_catch = catch if "ca_at_cr" in target.measures else 0
        return Question(
            positives=positives,
            rows=positives + negatives,
            needed=needed,
            allowed=allowed if per_catch else -1,
            first_rival=target.first_rival(positives),
            per_alarm=per_alarm,
            per_catch=per_catch,
            offset=per_catch * (needed or positives) - per_alarm * allowed,
            divisor=alarm * catch,
        )

    def _count(self, W: Any, limit: float = math.inf) -> np.ndarray:
        """Rows of (gap, caught, alarms). Past `limit`, a gap may be only a lower bound."""
        tiles = self._tiles
        candidates = checked_numbers("W", W, dimensions=2, one_row=True, largest=None)
        if candidates.shape[1] != tiles.shape[1]:
            raise InputError(
                f"W has {candidates.shape[1]} weights a candidate, but the matrix has "
                f"{tiles.shape[1]} columns. Give one weight a column, and no bias."
            )
        candidates = np.array(candidates, np.float64, order="C")  # one layout, compiled once
        head = self._question.rows if limit == math.inf else self._head
        try:
            scores = self._buffers.pop()
        except IndexError:  # one buffer for each thread that is in here at once
            # An odd number of cache lines keeps the candidates in different cache sets.
            scores = _aligned((GROUP, len(tiles) * TILE + CACHE_LINE // 4))
        results = count_gaps(tiles, tuple(self._question), candidates, head, limit, scores)
        self._buffers.append(scores)
        return results

    def _put_rivals_first(self, weights: np.ndarray) -> None:
        """Order the negatives by this score, so that early rows give a tight bound.

        No result depends on the order, and other threads keep the tiles that they began with.
        """
        tiles, question = self._tiles, self._question
        direction = (weights / (np.abs(weights).max() or 1)).astype(np.float32)
        scores = np.einsum("tfr,f->tr", tiles, direction).ravel()[self._positives : question.rows]
        order = np.r_[: self._positives, self._positives + np.argsort(-scores)]
        reordered = tiles if self._one_search else _aligned(tiles.shape)
        _fill(reordered, lambda feature: tiles[:, feature].flatten(), order)
        self._tiles = reordered
        # The head takes in the negatives that either threshold flags, with room for children.
        alarms = self._count(weights)[0, 2]
        needed = self._positives + max(1.3 * alarms, 2.5 * (question.allowed + 1), TILE)
        self._head = min(math.ceil(needed / TILE) * TILE, question.rows)


def _fill(tiles: np.ndarray, column: Callable[[int], np.ndarray], order: np.ndarray) -> None:
    padded = np.pad(order, (0, -len(order) % TILE)).reshape(-1, TILE)
    for feature in range(tiles.shape[1]):
        tiles[:, feature] = column(feature).take(padded)


def _aligned(shape: tuple[int, ...]) -> np.ndarray:
    """Empty float32 that starts on a cache line, so that no vector straddles two."""
    spare = np.empty(math.prod(shape) + CACHE_LINE // 4, np.float32)
    start = -spare.ctypes.data % CACHE_LINE // 4
    return spare[start : start + math.prod(shape)].reshape(shape)
