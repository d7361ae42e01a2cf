"""A points card: a few yes/no questions, each worth a whole number of points."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

import msgspec
import numpy as np

from evoroc.models.base import Basis, Line, Tally, weighted_sum
from evoroc.models.card.options import MOST_POINTS, MOST_QUESTIONS
from evoroc.models.questions.model import Cut, IsMissing, OneOf, Question
from evoroc.roc.sample import Sample
from evoroc.tables.schema import Column
from evoroc.tables.table import Table


class Card(Basis, frozen=True, tag="card"):
    """The weights are the questions' points, and a score is the total of those answered yes."""

    questions: Annotated[
        tuple[Cut | OneOf | IsMissing, ...], msgspec.Meta(min_length=1, max_length=MOST_QUESTIONS)
    ]

    integer_scores = selects_columns = True

    @property
    def width(self) -> int:
        return len(self.questions)

    def uses(self) -> list[tuple[str, bool]]:
        return [(question.column, isinstance(question, OneOf)) for question in self.questions]

    def feature_names(self, columns: Mapping[str, Column]) -> list[str]:
        return list(map(str, self.questions))

    def check(self, weights: tuple[float, ...]) -> None:
        Basis.check(self, weights)
        if not all(abs(points) in range(1, MOST_POINTS + 1) for points in weights):
            raise ValueError(f"points are whole, from -{MOST_POINTS} to {MOST_POINTS}, and never 0")

    def answers(self, table: Table) -> Iterator[np.ndarray]:
        return (question.answers(table) for question in self.questions)

    def scores(self, table: Table, weights: np.ndarray) -> np.ndarray:
        return weighted_sum(self.answers(table), weights)

    def possible_scores(self, weights: Sequence[float]) -> set[int]:
        totals = {0}
        for points in map(int, weights):
            totals |= {total + points for total in totals}
        return totals

    def contributions(self, table: Table, weights: np.ndarray) -> dict[str, np.ndarray]:
        parts: dict[str, np.ndarray] = {}
        for question, points in zip(self.questions, weights, strict=True):
            column = question.column
            parts[column] = parts.get(column, 0) + points * question.answers(table)
        return parts

    def reason_names(self, table: Table, column: str, coded: Mapping[str, str]) -> np.ndarray:
        """The questions about this column that scored."""
        names = np.full(len(table), "", object)
        for question in self.questions:
            if coded.get(question.column, question.column) == column:
                yes = question.answers(table)
                names[yes & (names != "")] += "; "
                names[yes] += str(question)
        return names

    def tallies(
        self, table: Table, sample: Sample, columns: Mapping[str, Column]
    ) -> tuple[Tally, ...]:
        return tuple(Tally.of(yes.astype(np.intp), 2, sample) for yes in self.answers(table))

    def lines(
        self, weights: np.ndarray, tallies: Sequence[Tally], columns: Mapping[str, Column]
    ) -> list[Line]:
        def line(question: Question, points: float, tally: Tally) -> dict[str, Any]:
            return {
                "question": str(question),
                "points": int(points),
                "if_missing": "yes" if question.if_missing else "no",
                "if_unseen": "no" if isinstance(question, OneOf) else None,
                "column": question.column,
                **tally.figures(1),
            }

        counted = tallies or [Tally()] * self.width
        return [line(*parts) for parts in zip(self.questions, weights, counted, strict=True)]
