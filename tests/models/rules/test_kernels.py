from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evoroc import Target
from evoroc.models.questions.model import Cut
from evoroc.models.rules.bins import rules_in
from evoroc.models.rules.boosting import boosted, tree_steps
from evoroc.models.rules.fitness import RuleFitness
from evoroc.models.rules.floor import RuleFloor
from evoroc.models.rules.kernel import every_condition, histogram
from evoroc.roc.curve import Curve
from evoroc.search.floor import Floor
from tests.properties import tries

SEEDS = st.integers(0, 2**31)
TARGETS = [Target(cr=0.8), Target(ca=0.4), Target(contact=0.2), Target(ca=0.5, cr=0.9)]


@pytest.fixture(scope="module")
def small(binned):
    return binned()


def flags_of(bins, genome, table):
    basis, weights = bins.fitted(rules_in(genome))
    return basis.scores(table, weights) > 0


@pytest.mark.parametrize("rows", [700, 17_000], ids=["one span", "two spans"])
def test_the_fitness_counts_the_rows_that_the_stored_rules_flag(binned, bred, rows):
    table, found, genome = binned(rows)
    weight = np.random.default_rng(0).choice([1.0, 2.0, 8.0], rows)
    sets = bred(genome, rows, count=12)
    flags = [flags_of(found.bins, own, table) * 1.0 for own in sets]
    for target, own in zip(TARGETS, (None, weight, weight, None), strict=True):
        sample = replace(found.sample, weight=own)
        rates = RuleFitness(found.bins, sample, sample.positive * 1.0, target).describe(sets)
        expected = [target.kind.rates_across_ties(Curve.of(own, sample)) for own in flags]
        np.testing.assert_allclose(rates[:, :2], expected, atol=1e-9)


@tries(40)
@given(SEEDS)
def test_bred_sets_are_lawful_and_tidy(small, bred, seed):
    table, found, genome = small
    sets, bins = bred(genome, seed, count=10), found.bins
    np.testing.assert_array_equal(genome.tidied(sets.reshape(10, 4, 3, 2)[:, ::-1, ::-1]), sets)
    for own in sets:
        rules = rules_in(own)
        basis, weights = bins.fitted(rules)
        assert 1 <= len(basis.uses()) <= 8
        np.testing.assert_array_equal(basis.scores(table, weights), bins.scores(rules))
        asked = [condition for rule in basis.rules for condition in rule.conditions]
        assert all(c.comparison == ">" for c in asked if c.column == "up")
        assert not any(isinstance(c, Cut) and c.if_missing for c in asked if c.column == "rare")
        for rule in basis.rules:
            for one, other in permutations(rule.conditions, 2):
                implies = not (one.answers(table) & ~other.answers(table)).any()
                assert not (implies and one.column == other.column)
        assert not any(
            set(one.conditions) <= set(other.conditions)
            for one, other in permutations(basis.rules, 2)
        )
        np.testing.assert_array_equal(bins.rules_of(basis, table), rules)


@tries(20)
@given(SEEDS)
def test_each_next_condition_has_the_sums_of_the_rows_that_meet_it(small, seed):
    bins, rng = small[1].bins, np.random.default_rng(seed)
    rows = np.flatnonzero(rng.random(700) < rng.uniform(0.05, 1))
    terms = np.column_stack([rng.uniform(0.5, 2, 700), rng.uniform(0, 0.5, 700)])
    sums = histogram(bins.places, rows, terms, bins.first[-1])
    conditions, kept = every_condition(
        sums, bins.first, bins.unordered, bins.closed, bins.directions
    )
    assert set(conditions[:, 0]) == set(range(6))
    np.testing.assert_allclose(kept, [bins.holds(own, rows) @ terms[rows] for own in conditions])
    alone = np.zeros((len(conditions), 1, 3, 2), np.int64)
    alone[:, 0, 0] = conditions
    np.testing.assert_array_equal(small[2].tidied(alone)[:, :2], conditions)


@tries(10)
@given(SEEDS)
def test_a_tree_takes_the_best_split_of_each_node(small, seed):
    bins, rng = small[1].bins, np.random.default_rng(seed)
    terms, rows = np.column_stack([rng.normal(size=700), rng.uniform(0.1, 1, 700)]), np.arange(700)
    splits = [
        codes == code if unordered else codes <= code
        for codes, unordered, size in zip(bins.codes, bins.unordered, bins.sizes, strict=True)
        for code in range(size)
    ]

    def step(members):
        return terms[members, 0].sum() / (terms[members, 1].sum() + 3)

    def parted(node):
        sides = ([node & split, node & ~split] for split in splits)
        return max(sides, key=lambda both: sum(step(s) * terms[s, 0].sum() for s in both))

    leaves = [leaf for node in parted(rows >= 0) for leaf in parted(node)]
    steps = tree_steps(bins.codes, bins.places, bins.first, bins.unordered, rows, terms, 2, 3.0)
    np.testing.assert_allclose(steps, sum(step(leaf) * leaf for leaf in leaves))


def test_boosting_learns_columns_that_act_together_and_stops_on_noise(binned):
    table, found, _ = binned(6000)
    kinds, flat, rows = table.categories("kind"), np.full(6000, -1.6), np.arange(6000)
    planted = (table.numbers("up") > 0) & np.isin(np.array([*kinds.keys, ""])[kinds.codes], [*"ac"])
    log_odds = boosted(found.bins, found.sample, flat, rows[:4500], rows[4500:])
    assert np.mean((log_odds > -0.7) == planted) > 0.99
    noise = replace(found.sample, positive=np.random.default_rng(1).random(6000) < 0.168)
    assert boosted(found.bins, noise, flat, rows[:4500], rows[4500:]).std() < 0.1


def test_the_floor_counts_each_group_as_the_stored_rules_flag_it(small, bred):
    table, found, genome = small
    groups = np.random.default_rng(0).integers(-1, 3, (700, 2))
    sample = replace(found.sample, protected=groups)
    for own in bred(genome, 0, count=8):
        flags = flags_of(found.bins, own, table)
        if 0 < flags.mean() < 1:
            target = Target(contact=float(flags.mean()))
            floor = Floor(0.9, "unflagged", sample, target)
            fitness = RuleFitness(found.bins, sample, sample.positive * 1.0, target)
            shortfalls = RuleFloor(floor, fitness, found.bins)(own[None])
            np.testing.assert_allclose(shortfalls[0], floor.of_shares(floor.shares(flags)))
