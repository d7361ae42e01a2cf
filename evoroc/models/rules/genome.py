"""Rule sets: a few rules, each a few conditions, each a set of one column's bins."""

import numpy as np

from evoroc.genetic.genomes.genome import Genome
from evoroc.models.rules.bins import RuleBins
from evoroc.models.rules.options import LONGEST_RULE
from evoroc.runtime.compiled import callee, frugal_kernel

MATING = 0.3  # the share of children that take a rule from their father
# A move is one of these, or else it shifts a cut or changes a list of categories.
NEW_RULE, NEW_CONDITION, NO_CONDITION = 0.12, 0.25, 0.06
MOST_MOVES, ANOTHER_MOVE = 4, 0.55
LONGEST_SHIFT = 6  # bins
GAPS = 0.1  # of the shifts in a column with gaps, which change what a gap answers


class RuleSets(Genome):
    """A set is (`most_rules`, LONGEST_RULE, 2) numbers, flattened: see `RuleBins`.

    Its rules and their conditions are in order, with the empty ones last and all zeros, so that
    equal sets are equal bytes. New rules are drawn from `pool`, and new conditions
    from `conditions`.
    """

    def __init__(
        self,
        most_rules: int,
        most_conditions: int,
        bins: RuleBins,
        pool: np.ndarray,
        conditions: np.ndarray,
    ) -> None:
        self.most_rules, self._most_conditions, self._pool = most_rules, most_conditions, pool
        self._conditions = conditions
        self._columns = bins.sizes, bins.unordered, bins.closed, bins.directions

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.tidied(self._pool[rng.integers(len(self._pool), size=(count, self.most_rules))])

    def mate(
        self, mothers: np.ndarray, fathers: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        mated = np.flatnonzero(rng.random(len(mothers)) < MATING)
        place, given = rng.integers(self.most_rules, size=(2, len(mated)))
        self._shaped(mothers)[mated, place] = self._shaped(fathers)[mated, given]
        return mothers

    def mutate(self, children: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        sets, dice = self._shaped(children), rng.random((len(children), MOST_MOVES, 6))
        _move(sets, dice, self._pool, self._conditions, *self._columns[:3])
        self._tidy(sets, rng.random(len(sets)))
        return children

    def tidied(self, sets: np.ndarray) -> np.ndarray:
        """(sets, any number of rules, LONGEST_RULE, 2) as genomes. Rules too many are left out."""
        padded = np.zeros((len(sets), self.most_rules, LONGEST_RULE, 2), np.int64)
        padded[:, : sets.shape[1]] = sets[:, : self.most_rules]
        self._tidy(padded, np.full(len(sets), 0.999))
        return padded.reshape(len(sets), self.most_rules * LONGEST_RULE * 2)

    def _tidy(self, sets: np.ndarray, dice: np.ndarray) -> None:
        _tidy(sets, dice, self._most_conditions, self._conditions[0], *self._columns)

    def _shaped(self, genomes: np.ndarray) -> np.ndarray:
        return genomes.reshape(len(genomes), self.most_rules, LONGEST_RULE, 2)


@callee
def shifted(bins: int, size: int, steps: int) -> int:
    """A run of ranges from either end, with so many more of them. It keeps at least one."""
    length, upper = 0, bins >> size - 1 & 1
    for place in range(1, size):
        length += bins >> place & 1
    if length == 0:  # it asks only for a gap
        return bins
    length = min(max(length + steps, 1), size - 2)
    return bins & 1 | ~(-1 << length) << (size - length if upper else 1)


@frugal_kernel
def _move(
    sets: np.ndarray,
    dice: np.ndarray,
    pool: np.ndarray,
    conditions: np.ndarray,
    sizes: np.ndarray,
    unordered: np.ndarray,
    closed: np.ndarray,
) -> None:
    for child in range(len(sets)):
        for move in range(MOST_MOVES):
            die = dice[child, move]
            rule = sets[child, int(die[0] * sets.shape[1])]
            length = (rule[0, 1] != 0) + (rule[1, 1] != 0) + (rule[2, 1] != 0)
            place = int(die[2] * length)
            column, bins = rule[place, 0], rule[place, 1]
            if die[1] < NEW_RULE or length == 0:
                drawn = pool[int(die[3] * len(pool))]
                for own in range(LONGEST_RULE):
                    rule[own, 0], rule[own, 1] = drawn[own, 0], drawn[own, 1]
            elif die[1] < NEW_RULE + NEW_CONDITION:
                place, new = int(die[2] * LONGEST_RULE), int(die[3] * len(conditions))
                rule[place, 0], rule[place, 1] = conditions[new, 0], conditions[new, 1]
            elif die[1] < NEW_RULE + NEW_CONDITION + NO_CONDITION:
                rule[place, 1] = 0
            elif bins == 0:
                pass
            elif unordered[column]:
                rule[place, 1] ^= 2 << int(die[3] * (sizes[column] - 1))
            elif die[4] < GAPS and not closed[column]:
                rule[place, 1] ^= 1
            else:
                steps = 1 + int(die[4] ** 2 * LONGEST_SHIFT)
                rule[place, 1] = shifted(bins, sizes[column], steps if die[3] < 0.5 else -steps)
            if die[5] > ANOTHER_MOVE:
                break


@callee
def _lawful(bins: int, size: int, unordered: bool, closed: bool, direction: int) -> int:
    """The set as a question can ask it, or 0 where none can, or where every row meets it."""
    known = ~(-1 << size) - 1
    bins &= known if unordered or closed else known | 1
    if unordered:
        return 0 if closed and bins == known else bins
    ranges = bins & known
    lower, upper = ranges & ranges + 2 == 0, (known ^ ranges) & (known ^ ranges) + 2 == 0
    if ranges == 0 or (lower and not upper and direction <= 0):
        return bins
    return bins if upper and not lower and direction >= 0 else 0


@callee
def _tidy_rule(rule: np.ndarray) -> None:
    """Drop each condition that another implies, and sort the rest."""
    for one in range(LONGEST_RULE):
        for other in range(LONGEST_RULE):
            same_column = other != one and rule[other, 1] != 0 and rule[other, 0] == rule[one, 0]
            if same_column and rule[other, 1] & ~rule[one, 1] == 0:
                rule[one, 1] = 0
        if rule[one, 1] == 0:
            rule[one, 0] = 0
    for one, other in ((0, 1), (1, 2), (0, 1)):
        later = (rule[one, 0], rule[one, 1]) > (rule[other, 0], rule[other, 1])
        if rule[other, 1] != 0 and (later or rule[one, 1] == 0):
            for gene in range(2):
                rule[one, gene], rule[other, gene] = rule[other, gene], rule[one, gene]


@callee
def _implies(rule: np.ndarray, other: np.ndarray) -> bool:
    """Whether `other` fires wherever `rule` does."""
    for wanted in range(LONGEST_RULE):
        met = other[wanted, 1] == 0
        for own in range(LONGEST_RULE):
            within = rule[own, 1] != 0 and rule[own, 1] & ~other[wanted, 1] == 0
            met |= within and rule[own, 0] == other[wanted, 0]
        if not met:
            return False
    return other[0, 1] != 0


@callee
def _goes_before(rule: np.ndarray, other: np.ndarray) -> bool:
    if rule[0, 1] == 0 or other[0, 1] == 0:
        return rule[0, 1] != 0
    for gene in range(2):  # by columns first, so that a shift seldom changes the order
        for place in range(LONGEST_RULE):
            if rule[place, gene] != other[place, gene]:
                return rule[place, gene] < other[place, gene]
    return False


@frugal_kernel
def _tidy(
    sets: np.ndarray,
    dice: np.ndarray,
    most_conditions: int,
    spare: np.ndarray,
    sizes: np.ndarray,
    unordered: np.ndarray,
    closed: np.ndarray,
    directions: np.ndarray,
) -> None:
    """Drop conditions that are unlawful or too many, and rules that another implies. Then sort."""
    for child in range(len(sets)):
        rules, asked = sets[child], 0
        for rule in rules:
            for place in range(LONGEST_RULE):
                c = rule[place, 0]
                bins = _lawful(rule[place, 1], sizes[c], unordered[c], closed[c], directions[c])
                for earlier in range(place):  # two lists of categories are one
                    if bins and unordered[c] and rule[earlier, 0] == c and rule[earlier, 1]:
                        rule[earlier, 1], bins = rule[earlier, 1] & bins, 0
                rule[place, 1] = bins
            _tidy_rule(rule)
            asked += (rule[0, 1] != 0) + (rule[1, 1] != 0) + (rule[2, 1] != 0)
        while asked > most_conditions:
            countdown = int(dice[child] * asked)
            for rule in rules:
                for place in range(LONGEST_RULE):
                    if rule[place, 1] != 0:
                        rule[place, 1] *= countdown != 0
                        countdown -= 1
                _tidy_rule(rule)
            asked -= 1
        if asked == 0:
            rules[0, 0, 0], rules[0, 0, 1] = spare[0], spare[1]
        for one in range(len(rules)):
            for other in range(len(rules)):
                if other != one and _implies(rules[one], rules[other]):
                    rules[one] = 0
        for one in range(1, len(rules)):
            while one > 0 and _goes_before(rules[one], rules[one - 1]):
                for place in range(LONGEST_RULE):
                    for gene in range(2):
                        held = rules[one, place, gene]
                        rules[one, place, gene] = rules[one - 1, place, gene]
                        rules[one - 1, place, gene] = held
                one -= 1
