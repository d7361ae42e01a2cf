"""The greedy start: a beam search grows one rule at a time, on the rows that are still left."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from evoroc.models.rules.bins import RuleBins
from evoroc.models.rules.fitness import condition_charges
from evoroc.models.rules.kernel import every_condition, histogram
from evoroc.models.rules.options import LONGEST_RULE
from evoroc.roc.sample import Sample, mean_one
from evoroc.runtime.deadline import overdue
from evoroc.target import Target

BEAM = 4
OFFERED = 6  # of each beam member's best next conditions, which the GA may draw
SPENT = 0.02  # with no more than this share of the budget left, no rule is added


class _Partial(NamedTuple):
    conditions: np.ndarray  # (so far, 2)
    rows: np.ndarray  # that meet them, and that no earlier rule flags


@dataclass
class Greedy:
    """Sequential covering. `tried` gathers the good rules that it meets on the way."""

    bins: RuleBins
    sample: Sample
    smoothed: np.ndarray
    tried: list[np.ndarray] = field(default_factory=list)

    def __post_init__(self) -> None:
        weight = mean_one(self.sample.weight)
        self._terms = np.column_stack([np.ones(len(self.sample)), self.smoothed])
        self._terms *= 1 if weight is None else weight[:, None]
        self._noise = 1 / math.sqrt(self.sample.positives)

    def rules(self, target: Target, most_rules: int, most_conditions: int) -> np.ndarray:
        """(rules, LONGEST_RULE, 2), for a CA, a CR or a contact share."""
        rows, positives = self._terms.sum(axis=0)
        # From a rule's rows and positives to the share of a class that it spends, and its gain.
        caught, alarms = np.array([0, 1 / positives]), np.array([1, -1]) / (rows - positives)
        aim = target.kind
        spends = np.array([1 / rows, 0]) if aim.budgeted == "rows" else alarms
        self._rates = np.array(
            [spends, caught] if "ca_at_cr" in aim.measures else [caught, -alarms]
        ).T
        budget = aim.budget_share if "ca_at_cr" in aim.measures else aim.promises["ca"]
        budget = max(budget, 1 / rows)
        left, spare, conditions = np.arange(len(self.sample)), budget, most_conditions
        rules: list[np.ndarray] = []
        while len(rules) < most_rules and conditions and spare > SPENT * budget:
            sizes = range(1, min(LONGEST_RULE, conditions) + 1)
            shares = [max(1 / (most_rules - len(rules)), size / conditions) for size in sizes]
            if (rules and overdue()) or (rule := self._rule(left, spare, shares)) is None:
                break
            rules.append(_padded(rule))
            fires = self.bins.fires(rule)[left]
            spare -= self._terms[left[fires]].sum(axis=0) @ self._rates[:, 0]
            left, conditions = left[~fires], conditions - len(rule)
        return np.array(rules, np.int64).reshape(-1, LONGEST_RULE, 2)

    def conditions(self) -> np.ndarray:
        """Every one that a rule could begin with."""
        return self._conditions_of(np.arange(len(self.sample)))[0]

    def _conditions_of(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        bins = self.bins
        sums = histogram(bins.places, rows, self._terms, bins.first[-1])
        return every_condition(sums, bins.first, bins.unordered, bins.closed, bins.directions)

    def _rule(self, left: np.ndarray, spare: float, shares: list[float]) -> np.ndarray | None:
        """That which gains most over random rows, for the budget that it takes.

        A rule of n conditions is taken to use at least shares[n - 1] of what is `spare`.
        """
        bins, beam = self.bins, [_Partial(np.zeros((0, 2), np.int64), left)]
        all_spent, all_gained = self._terms[left].sum(axis=0) @ self._rates
        by_chance = all_gained / max(all_spent, 1e-12)
        best, best_merit = None, -math.inf
        for depth, share in enumerate(shares):
            promising: list[tuple[float, _Partial, np.ndarray]] = []
            for parent in beam:
                conditions, kept = self._conditions_of(parent.rows)
                if not len(conditions):
                    continue
                spent, gained = (kept @ self._rates).T
                charged = condition_charges(parent.conditions, bins).sum()
                charges = self._noise * (charged + condition_charges(conditions, bins))
                gains = gained - by_chance * spent - charges
                over = np.maximum(spent / spare, 1)
                merits = np.where(gains > 0, gains / over, gains * over) / np.maximum(
                    spent, share * spare
                )
                if merits.max() > best_merit:
                    best_merit = merits.max()
                    best = np.vstack([parent.conditions, conditions[merits.argmax()]])
                # A rule that will be narrowed is judged as a z-test would judge it.
                promise = gains / np.sqrt(np.maximum(spent, share * spare))
                for place in _best_of_columns(conditions, promise):
                    promising.append((promise[place], parent, conditions[place]))
                    self.tried.append(_padded(np.vstack([parent.conditions, conditions[place]])))
            beam = self._beam(promising) if depth + 1 < len(shares) else []
        return best

    def _beam(self, promising: list[tuple[float, _Partial, np.ndarray]]) -> list[_Partial]:
        """The best, of which no two ask about the same columns."""
        beam: dict[tuple[int, ...], _Partial] = {}
        for _, parent, condition in sorted(promising, key=lambda own: -own[0]):
            conditions = np.vstack([parent.conditions, condition])
            if (columns := tuple(sorted(conditions[:, 0]))) not in beam:
                rows = parent.rows[self.bins.holds(condition, parent.rows)]
                beam[columns] = _Partial(conditions, rows)
            if len(beam) == BEAM:
                break
        return list(beam.values())


def _best_of_columns(conditions: np.ndarray, promise: np.ndarray) -> np.ndarray:
    """The place of the best condition of each of the best columns. They come column by column."""
    starts = np.flatnonzero(np.diff(conditions[:, 0], prepend=-1))
    ends, best = np.r_[starts[1:], len(promise)], np.maximum.reduceat(promise, starts)
    columns = np.argsort(-best, kind="stable")[:OFFERED]
    return np.array([starts[c] + promise[starts[c] : ends[c]].argmax() for c in columns])


def _padded(conditions: np.ndarray) -> np.ndarray:
    rule = np.zeros((LONGEST_RULE, 2), np.int64)
    rule[: len(conditions)] = conditions
    return rule
