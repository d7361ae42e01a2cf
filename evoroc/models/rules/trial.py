"""A trial of rule sets: on binned rows, from their greedy set."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from evoroc.errors import InputError
from evoroc.genetic.evolution import evolution
from evoroc.models.rules.bins import RuleBins, rules_in
from evoroc.models.rules.fitness import RuleFitness
from evoroc.models.rules.genome import LONGEST_SHIFT, RuleSets, shifted
from evoroc.models.rules.greedy import Greedy
from evoroc.models.rules.options import check_method
from evoroc.roc.curve import Curve
from evoroc.roc.sample import Sample
from evoroc.search.monitor import Monitor
from evoroc.search.trial import Trial
from evoroc.settings import SearchSettings
from evoroc.target import Target

# A row's outcome is mixed with its fitted probability, which counts as much at this many positives.
SMOOTHING_POSITIVES = 400
SHORTENING_EVALUATIONS = 1024  # for each shorter set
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
        self.bins, self.sample, self.limits, self._cut_off = bins, sample, limits, cut_off
        trust = sample.positives / (sample.positives + SMOOTHING_POSITIVES)
        self._smoothed = trust * sample.positive + (1 - trust) * probabilities
        self._fitnesses: dict[tuple[Target, str], RuleFitness] = {}
        greedy = Greedy(bins, sample, self._smoothed)
        found = [greedy.rules(own, *limits) for own in _budgets(target, probabilities, sample)]
        if not greedy.tried:
            raise InputError(
                "No condition can be asked of these rows. Add columns, or require fewer."
            )
        self._pool = np.unique(greedy.tried, axis=0)
        genome, fitness = self.genome(limits[0]), self.fitness(target)
        self.starts = np.vstack([genome.tidied(rules[None]) for rules in found])
        self.greedy = pruned(_fittest(self.starts, fitness), genome, fitness)

    def genome(self, most_rules: int) -> RuleSets:
        return RuleSets(most_rules, self.limits[1], self.bins, self._pool)

    def fitness(self, target: Target, kind: str = "balanced") -> RuleFitness:
        if (target, kind) not in self._fitnesses:
            made = RuleFitness(self.bins, self.sample, self._smoothed, target, kind, self._cut_off)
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
        super().__init__(fitness, fitness.describe, best, settings, monitor)

    def search(self) -> "RuleTrial":
        check_method(self.settings.method)
        self.run(self._method, self._refinement)
        return self

    def _method(self, share_of_time: float) -> None:
        if self.settings.method == "logistic":
            self.follow("logistic", [(self.rows.greedy, "")])
            return
        self.evolve(self.genome, self._seeds(), share_of_time)
        self.best = pruned(self.best, self.genome, self.rule_fitness)
        self.best_gap = self.gap(self.best)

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
            better = pruned(_fittest(nearby, self.rule_fitness), self.genome, self.rule_fitness)
            if self.gap(better) >= self.gap(genome):
                return
            genome = better

    def shorter(self, genome: np.ndarray) -> Iterator[np.ndarray]:
        """This set, then the best that a brief search finds for each smaller number of rules."""
        yield genome
        for length in range(self.genome.most_rules - 1, 0, -1):
            sets, rules = self.rows.genome(length), rules_in(genome)
            if len(rules) > length:
                starts = sets.tidied(_without_each_rule(rules))
                genome = _fittest(starts, self.rule_fitness)
                if self.settings.method == "ga" and not self.should_stop():
                    plan = replace(self.plan, budget=SHORTENING_EVALUATIONS, population=16)
                    genome = evolution(sets, self.fitness, starts, plan, lambda *_: False).weights
                genome = pruned(genome, sets, self.rule_fitness)
            yield genome


def pruned(genome: np.ndarray, sets: RuleSets, fitness: RuleFitness) -> np.ndarray:
    """Without the rules and conditions that it does as well without."""
    while np.count_nonzero((rules := rules_in(genome))[:, :, 1]) > 1:
        places = np.argwhere(rules[:, :, 1])
        shorter = np.repeat(rules[None], len(places) + len(rules) * (len(rules) > 1), axis=0)
        shorter[np.arange(len(places)), *places.T] = 0
        shorter[np.arange(len(places), len(shorter)), np.arange(len(shorter) - len(places))] = 0
        values = fitness(candidates := np.vstack([sets.tidied(shorter), genome]))
        if values.argmin() == len(shorter):
            break
        genome = candidates[values.argmin()]
    return genome


def _fittest(genomes: np.ndarray, fitness: RuleFitness) -> np.ndarray:
    return np.asarray(genomes[fitness(genomes).argmin()])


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
