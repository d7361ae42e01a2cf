"""A points card: a few yes/no questions, each worth a whole number of points."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from evoroc.models.base import Basis, Line, Tally, weighted_sum
from evoroc.models.card.options import MOST_POINTS, MOST_QUESTIONS
from evoroc.models.columns import check_keys
from evoroc.roc.sample import Sample
from evoroc.tables.schema import Column
from evoroc.tables.table import Table
from evoroc.tables.words import MISSING_KEY
from evoroc.tables.written import category_text, either, written

COMPARISONS = {">": operator.gt, "<=": operator.le, ">=": operator.ge, "<": operator.lt}
_WORDS = {">": ">", "<=": "≤", ">=": "is on or after", "<": "is before"}


class _Question(msgspec.Struct, frozen=True, tag_field="asks", forbid_unknown_fields=True):
    column: str


class Cut(_Question, frozen=True, tag="cut"):
    """Is a number or a date above, or below, a cut? Dates are days since 1970."""

    comparison: Literal[">", "<=", ">=", "<"]
    cut: float
    if_missing: bool
    holds: Literal["number", "date", "truth"] = "number"

    def answers(self, table: Table) -> np.ndarray:
        numbers = table.numbers(self.column)
        known = COMPARISONS[self.comparison](numbers, self.cut)
        return np.where(np.isnan(numbers), self.if_missing, known)

    def __str__(self) -> str:
        if self.holds == "truth":
            return f"{self.column} is {'yes' if self.comparison == '>' else 'no'}"
        return f"{self.column} {_WORDS[self.comparison]} {written(self.cut, self.holds == 'date')}"


class OneOf(_Question, frozen=True, tag="one of"):
    """Is a category one of these? One that training never saw is not."""

    keys: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    names: tuple[str, ...]

    def __post_init__(self) -> None:
        check_keys(self.keys, self.names)

    @property
    def if_missing(self) -> bool:
        return MISSING_KEY in self.keys

    def answers(self, table: Table) -> np.ndarray:
        cells, wanted = table.categories(self.column), set(self.keys)
        return np.array([key in wanted for key in (*cells.keys, MISSING_KEY)])[cells.codes]

    def __str__(self) -> str:
        return f"{self.column} is {either(list(map(category_text, self.keys, self.names)))}"


class IsMissing(_Question, frozen=True, tag="missing"):
    """Is a number or a date missing?"""

    @property
    def if_missing(self) -> bool:
        return True

    def answers(self, table: Table) -> np.ndarray:
        return np.isnan(table.numbers(self.column))

    def __str__(self) -> str:
        return f"{self.column} is missing"


Question = Cut | OneOf | IsMissing


class Card(Basis, frozen=True, tag="card"):
    """The weights are the questions' points, and a score is the total of those answered yes."""

    questions: Annotated[
        tuple[Question, ...], msgspec.Meta(min_length=1, max_length=MOST_QUESTIONS)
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
