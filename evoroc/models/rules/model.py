"""A rule set: a few rules, each an AND of yes/no questions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated

import msgspec
import numpy as np

from evoroc.models.base import Basis, Fitted, Line, Tally, weighted_sum
from evoroc.models.questions.model import Cut, IsMissing, OneOf, Question
from evoroc.models.rules.options import LONGEST_RULE, MOST_RULES
from evoroc.roc.sample import Sample
from evoroc.tables.schema import Column
from evoroc.tables.table import Table

AND, OR_MISSING = " AND ", " (or missing)"
HIGHEST_SCORE = 1000


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    conditions: Annotated[
        tuple[Cut | OneOf | IsMissing, ...], msgspec.Meta(min_length=1, max_length=LONGEST_RULE)
    ]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(condition.column for condition in self.conditions))

    @property
    def if_missing(self) -> str:
        """Whether a row can fire it with a gap in one of its columns."""
        never = {condition.column for condition in self.conditions if not condition.if_missing}
        allowed = [column for column in self.columns if column not in never]
        return f"yes for {', '.join(allowed)}" if allowed else "no"

    def fires(self, table: Table) -> np.ndarray:
        return np.asarray(np.all([own.answers(table) for own in self.conditions], axis=0))

    def __str__(self) -> str:
        return AND.join(map(_text, self.conditions))


def _text(condition: Question) -> str:
    return str(condition) + OR_MISSING * (isinstance(condition, Cut) and condition.if_missing)


class RuleSet(Basis, frozen=True, tag="rules"):
    """The weights are the rules' scores, highest first. A row gets that of its first rule, or 0."""

    rules: Annotated[tuple[Rule, ...], msgspec.Meta(min_length=1, max_length=MOST_RULES)]

    integer_scores = selects_columns = deployed_whole = True
    score_noun = "rule's score"

    @property
    def width(self) -> int:
        return len(self.rules)

    def uses(self) -> list[tuple[str, bool]]:
        conditions = (condition for rule in self.rules for condition in rule.conditions)
        return [(condition.column, isinstance(condition, OneOf)) for condition in conditions]

    def feature_names(self, columns: Mapping[str, Column]) -> list[str]:
        return list(map(str, self.rules))

    def check(self, weights: tuple[float, ...]) -> None:
        Basis.check(self, weights)
        whole = all(score in range(1, HIGHEST_SCORE + 1) for score in weights)
        if not whole or list(weights) != sorted(weights, reverse=True):
            raise ValueError(f"rules' scores are whole, from 1 to {HIGHEST_SCORE}, highest first")
        if len(set(map(str, self.rules))) < self.width:
            raise ValueError("a rule is there twice")

    def first_to_fire(self, table: Table) -> Iterator[np.ndarray]:
        """For each rule, the rows where it fires and no earlier one does."""
        earlier = np.zeros(len(table), bool)
        for rule in self.rules:
            fires = rule.fires(table)
            yield fires & ~earlier
            earlier |= fires

    def scores(self, table: Table, weights: np.ndarray) -> np.ndarray:
        return weighted_sum(self.first_to_fire(table), weights)

    def possible_scores(self, weights: Sequence[float]) -> set[int]:
        return {0, *map(int, weights)}

    def contributions(self, table: Table, weights: np.ndarray) -> dict[str, np.ndarray]:
        """The columns of a row's first rule share its score equally."""
        parts: dict[str, np.ndarray] = {}
        for rule, first, score in zip(self.rules, self.first_to_fire(table), weights, strict=True):
            for column in rule.columns:
                parts[column] = parts.get(column, 0) + first * score / len(rule.columns)
        return parts

    def reasons(
        self, table: Table, weights: np.ndarray, coded: Mapping[str, str]
    ) -> dict[str, np.ndarray]:
        """By rule: its score, where it fires."""
        scored = zip(self.rules, weights, strict=True)
        return {str(rule): score * rule.fires(table) for rule, score in scored}

    def reason_columns(self, reason: str) -> Sequence[str]:
        return next(rule.columns for rule in self.rules if str(rule) == reason)

    def deployed(self, weights: np.ndarray, threshold: float) -> Fitted | None:
        kept = int(np.count_nonzero(weights >= threshold))
        return Fitted(RuleSet(self.rules[:kept]), weights[:kept]) if 0 < kept < self.width else None

    def lines_at(self, lines: list[Line], threshold: float) -> list[Line]:
        return [line | {"deployed": line["score"] >= threshold} for line in lines]

    def tallies(
        self, table: Table, sample: Sample, columns: Mapping[str, Column]
    ) -> tuple[Tally, ...]:
        population = in_population(sample)
        return tuple(Tally.of(r.fires(table).astype(np.intp), 2, population) for r in self.rules)

    def lines(
        self, weights: np.ndarray, tallies: Sequence[Tally], columns: Mapping[str, Column]
    ) -> list[Line]:
        return [
            {
                "rule": str(rule),
                "conditions": len(rule.conditions),
                "flagged": tally.rows[1] / sum(tally.rows) if sum(tally.rows) else None,
                "precision": tally.figures(1)["positive_share"],
                "score": int(score),
                "if_missing": rule.if_missing,
            }
            for rule, score, tally in zip(
                self.rules, weights, tallies or [Tally()] * self.width, strict=True
            )
        ]


def in_population(sample: Sample) -> Sample:
    """With a base rate, each negative also stands for those that were sampled away."""
    return replace(sample, weight=sample.population_weight) if sample.base_rate else sample
