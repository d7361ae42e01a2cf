"""A trial of rule sets: on binned rows, from their greedy set."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from evoroc.errors import InputError
from evoroc.genetic.evolution import evolution
from evoroc.models.rules.bins import RuleBins, rules_in
from evoroc.models.rules.fitness import RuleFitness
from evoroc.models.rules.floor import RuleFloor
from evoroc.models.rules.genome import LONGEST_SHIFT, RuleSets, shifted
from evoroc.models.rules.greedy import Greedy
from evoroc.models.rules.options import LONGEST_RULE, check_method
from evoroc.models.rules.smoothing import smoothed_labels, with_sure_rules
from evoroc.roc.curve import Curve
from evoroc.roc.sample import Sample
from evoroc.search.floor import Floor
from evoroc.search.monitor import Monitor
from evoroc.search.trial import Trial
from evoroc.settings import SearchSettings
from evoroc.target import Target

SHORTENING_SHARE = 0.25  # of the search's evaluations, for each shorter set
OTHER_CONDITIONS = 0.5  # for each that the greedy search liked
BUDGETS_FOR_A_PRECISION = (1.0, 0.7, 0.45, 0.2)  # shares of what the probabilities can flag


class RuleRows:
    """Rows with their positives first, and all that is known of them before a search."""

    def __init__(
        self,
        bins: RuleBins,
        sample: Sample,
        probabilities: np.ndarray,
        limits: tuple[int, int],
        target: Target,
        cut_off: Target,
    ) -> None:
        """`target` is `cut_off` as the search must take it. `limits` are rules and conditions."""
        self.bins, self.sample, self.limits, self.cut_off = bins, sample, limits, cut_off
        budgets = _budgets(target, probabilities, sample)
        raw = Greedy(bins, sample, sample.positive.astype(float)).rules(budgets[0], *limits)
        probabilities = with_sure_rules(probabilities, map(bins.fires, raw), sample)
        self._smoothed = smoothed_labels(sample, probabilities)
        self._fitnesses: dict[tuple[Target, str], RuleFitness] = {}
        greedy = Greedy(bins, sample, self._smoothed)
        found = [greedy.rules(own, *limits) for own in budgets]
        if not greedy.tried:
            raise InputError(
                "No condition can be asked of these rows. Add columns that describe them."
            )
        self._pool = np.unique(greedy.tried, axis=0)
        # Those that the greedy search liked, and a few of all others, which it cannot foresee.
        liked, every = np.unique(self._pool[self._pool[:, :, 1] != 0], axis=0), greedy.conditions()
        others = np.random.default_rng(0).permutation(every)[: int(OTHER_CONDITIONS * len(liked))]
        self._conditions = np.vstack([liked, others, every[np.isin(every[:, 0], bins.required)]])
        genome, fitness = self.genome(limits[0]), self.fitness(target)

        def fittest(genomes: np.ndarray) -> np.ndarray:
            return np.asarray(genomes[fitness(genomes).argmin()])

        start = fittest(np.vstack([genome.tidied(rules[None]) for rules in found]))
        for column in bins.required:
            variants = _with_any_of(every[every[:, 0] == column], start)
            start = fittest(np.vstack([start, genome.tidied(variants)]))
        self.greedy = pruned(start, genome, fittest)

    def genome(self, most_rules: int) -> RuleSets:
        return RuleSets(most_rules, self.limits[1], self.bins, self._pool, self._conditions)

    def fitness(self, target: Target, kind: str = "balanced") -> RuleFitness:
        if (target, kind) not in self._fitnesses:
            made = RuleFitness(self.bins, self.sample, self._smoothed, target, kind, self.cut_off)
            self._fitnesses[target, kind] = made
        return self._fitnesses[target, kind]


def _budgets(target: Target, probabilities: np.ndarray, sample: Sample) -> list[Target]:
    """The greedy search spends a budget, and a precision does not say how large that is."""
    rates = target.kind.for_gradients(lambda: Curve.of(probabilities, Sample(sample.positive)))
    if not rates:
        return [target]
    return [Target(cr=1 - share * (1 - rates["cr"])) for share in BUDGETS_FOR_A_PRECISION]


class RuleTrial(Trial):
    def __init__(
        self, rows: RuleRows, settings: SearchSettings, start: np.ndarray | None, monitor: Monitor
    ) -> None:
        """`start` is a saved run's rules."""
        self.rows, self.start, self.genome = rows, start, rows.genome(rows.limits[0])
        self.rule_fitness = fitness = rows.fitness(settings.target, str(settings.fitness))
        best = rows.greedy if start is None else start
        floor = Floor.of(settings, rows.sample, rows.cut_off)
        constraints = RuleFloor(floor, fitness, rows.bins) if floor else None
        super().__init__(fitness, fitness.describe, best, settings, monitor, constraints)

    def search(self) -> "RuleTrial":
        check_method(self.settings.method)
        self.run(self._method, self._refinement)
        return self

    def _method(self, share_of_time: float) -> None:
        if self.settings.method == "logistic":
            self.follow("logistic", [(self.rows.greedy, "")])
            return
        self.evolve(self.genome, self._seeds(), share_of_time)
        self.best = pruned(self.best, self.genome, self.fittest)
        self.best_gap, self.best_violation = (
            self.gap(self.best),
            self.violations(self.best[None])[0],
        )

    def _seeds(self) -> np.ndarray:
        if self.start is not None:
            self.milestones["start"] = self.start
            return self.start[None]
        if self.settings.init == "random":
            return self.genome.sample(1, np.random.default_rng([self.settings.seed, 2]))
        return self.seed([("logistic", self.rows.greedy)])

    def _refinement(self) -> Iterator[tuple[np.ndarray, str]]:
        """Steepest descent, by one cut or one category at a time."""
        genome = self.best
        while True:
            yield genome, ""
            nearby = self.genome.tidied(_neighbours(rules_in(genome), self.rows.bins))
            better = self.fittest(np.vstack([genome, nearby]))
            if np.array_equal(better, genome):
                return
            genome = pruned(better, self.genome, self.fittest)

    def shorter(self, genome: np.ndarray) -> Iterator[np.ndarray]:
        """This set, then the best that a brief search finds for each smaller number of rules."""
        yield genome
        for length in range(self.genome.most_rules - 1, 0, -1):
            sets, rules = self.rows.genome(length), rules_in(genome)
            if len(rules) > length:
                starts = sets.tidied(_without_each_rule(rules))
                genome = self.fittest(starts)
                if self.settings.method == "ga" and not self.should_stop():
                    budget = math.ceil(SHORTENING_SHARE * self.plan.budget)
                    plan = replace(self.plan, budget=budget, population=16)
                    genome = evolution(
                        sets,
                        self.fitness,
                        starts,
                        plan,
                        lambda *_: self.should_stop(),
                        self.constraints,
                    ).weights
                genome = pruned(genome, sets, self.fittest)
            yield genome


def pruned(
    genome: np.ndarray, sets: RuleSets, fittest: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Without the rules and conditions that it does as well without."""
    while np.count_nonzero((rules := rules_in(genome))[:, :, 1]) > 1:
        places = np.argwhere(rules[:, :, 1])
        shorter = np.repeat(rules[None], len(places) + len(rules) * (len(rules) > 1), axis=0)
        shorter[np.arange(len(places)), *places.T] = 0
        shorter[np.arange(len(places), len(shorter)), np.arange(len(shorter) - len(places))] = 0
        if np.array_equal(best := fittest(np.vstack([sets.tidied(shorter), genome])), genome):
            break
        genome = best
    return genome


def _with_any_of(conditions: np.ndarray, genome: np.ndarray) -> np.ndarray:
    """The sets that have one of these conditions in any one place, whether empty or taken."""
    places = np.arange(len(genome) // 2)
    sets = np.tile(genome.reshape(-1, 2), (len(conditions), len(places), 1, 1))
    sets[:, places, places] = conditions[:, None]
    return sets.reshape(-1, len(places) // LONGEST_RULE, LONGEST_RULE, 2)


def _without_each_rule(rules: np.ndarray) -> np.ndarray:
    return np.array([np.delete(rules, place, axis=0) for place in range(len(rules))])


def _neighbours(rules: np.ndarray, bins: RuleBins) -> np.ndarray:
    nearby = []
    for rule, place in np.argwhere(rules[:, :, 1]):
        column, own = rules[rule, place].tolist()
        size, steps = int(bins.sizes[column]), range(-LONGEST_SHIFT, LONGEST_SHIFT + 1)
        if bins.unordered[column]:
            changed = [own ^ 1 << category for category in range(1, size)]
        else:
            changed = [shifted.py_func(own, size, n) ^ gap for n, gap in product(steps, (0, 1))]
        nearby.append(np.repeat(rules[None], len(changed), axis=0))
        nearby[-1][:, rule, place, 1] = changed
    return np.concatenate(nearby)
