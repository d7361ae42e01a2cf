"""A rule set in terms of bins, and back."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from evoroc.models.base import Fitted
from evoroc.models.questions.bins import Bins, Kinds, Ranges
from evoroc.models.questions.model import Question
from evoroc.models.questions.steering import Steering
from evoroc.models.rules.model import Rule, RuleSet
from evoroc.models.rules.options import LONGEST_RULE
from evoroc.roc.sample import Sample
from evoroc.tables.schema import Column
from evoroc.tables.table import Table

MOST_CUTS = 61  # of a number


def rules_in(genome: np.ndarray) -> np.ndarray:
    """(rules, LONGEST_RULE, 2), without the empty ones."""
    rules = genome.reshape(-1, LONGEST_RULE, 2)
    return np.asarray(rules[rules[:, :, 1].any(axis=1)])


class RuleBins(Bins):
    """A condition is (column, set of bins as bits) here, and the empty set is no condition.

    Bin 0 is in no set of categories, nor of a `closed` column: there a gap answers no.
    """

    @classmethod
    def for_rules(cls, table: Table, described: Mapping[str, Column], steering: Steering) -> Self:
        """A card takes a rare gap for a typical value, but a rule must not fire on one."""
        bins = cls.of(table, described, steering, MOST_CUTS)
        for binned, codes in zip(bins.columns, bins.codes, strict=True):
            if isinstance(binned, Ranges) and not binned.pooled:
                codes[np.isnan(table.numbers(binned.column.name))] = 0
        return bins

    @cached_property
    def first(self) -> np.ndarray:
        """The place of each column's bin 0 among all bins, and then their number."""
        return np.asarray(np.r_[0, self.sizes.cumsum()])

    @cached_property
    def places(self) -> np.ndarray:
        """(rows, columns): the place of each row's bins among all bins."""
        narrow = np.uint16 if self.first[-1] <= 2**16 else np.uint32
        return np.ascontiguousarray(self.codes.T, narrow) + self.first[:-1].astype(narrow)

    @cached_property
    def directions(self) -> np.ndarray:
        return np.zeros(len(self.columns), np.int64) if self.signs is None else self.signs

    def holds(self, condition: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        column, bins = condition
        return (bins >> np.arange(self.sizes[column]) & 1).astype(bool)[self.codes[column, rows]]

    def fires(self, rule: np.ndarray) -> np.ndarray:
        return np.asarray(np.all([self.holds(own) for own in rule if own[1]], axis=0))

    def by_precision(self, genome: np.ndarray, sample: Sample) -> np.ndarray:
        """Its rules, the most precise first."""
        rules = rules_in(genome)
        counted = np.array(list(map(self.fires, rules))) * (
            1.0 if sample.weight is None else sample.weight
        )
        precisions = counted[:, sample.positive].sum(axis=1) / counted.sum(axis=1).clip(1e-300)
        return np.asarray(rules[np.argsort(-precisions, kind="stable")])

    def scores(self, rules: np.ndarray) -> np.ndarray:
        scored = (self.fires(rule) * (len(rules) - place) for place, rule in enumerate(rules))
        return np.asarray(np.max(list(scored), axis=0), np.float64)

    def fitted(self, rules: np.ndarray) -> Fitted:
        asked = ([self._question(*own) for own in rule if own[1]] for rule in rules.tolist())
        basis = RuleSet(tuple(Rule(tuple(conditions)) for conditions in asked))
        return Fitted(basis, np.arange(len(rules), 0, -1, dtype=np.float64))

    def _question(self, column: int, bins: int) -> Question:
        binned = self.columns[column]
        yes = {b for b in range(binned.size) if bins >> b & 1}
        if isinstance(binned, Kinds):  # as if pooled, so that it is never turned round
            return replace(binned, pooled=True).question(yes, 1)[0]
        if 0 in yes:
            return binned.question(set(range(binned.size)) - yes, -1)[0]
        return replace(binned, if_missing=0).question(yes, 1)[0]

    def rules_of(self, basis: RuleSet, table: Table) -> np.ndarray:
        """The reverse of `fitted`. A bin is in a set if most of its rows answer yes."""
        places = {binned.column.name: place for place, binned in enumerate(self.columns)}
        rules = np.zeros((basis.width, LONGEST_RULE, 2), np.int64)
        for rule, conditions in zip(basis.rules, rules, strict=True):
            known = (own for own in rule.conditions if own.column in places)
            for question, condition in zip(known, conditions, strict=False):
                column = places[question.column]
                votes = np.bincount(self.codes[column], question.answers(table) - 0.5)
                condition[:] = column, sum(1 << int(b) for b in np.flatnonzero(votes > 0))
        return rules
