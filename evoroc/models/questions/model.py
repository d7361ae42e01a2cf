"""The yes/no questions that a model may ask of a column."""

import operator
from typing import Annotated, Literal

import msgspec
import numpy as np

from evoroc.models.columns import check_keys
from evoroc.tables.table import Table
from evoroc.tables.words import MISSING_KEY
from evoroc.tables.written import category_text, either, written

COMPARISONS = {">": operator.gt, "<=": operator.le, ">=": operator.ge, "<": operator.lt}
SIGNS = {">": ">", "<=": "≤", ">=": "≥", "<": "<"}
DATE_WORDS = {">": "is after", "<=": "is on or before", ">=": "is on or after", "<": "is before"}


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
        words = DATE_WORDS if (is_date := self.holds == "date") else SIGNS
        return f"{self.column} {words[self.comparison]} {written(self.cut, is_date)}"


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
