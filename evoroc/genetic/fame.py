"""The best that a search has found, through all its restarts."""

import math
from typing import Any

import numpy as np

from evoroc.genetic.population import Population
from evoroc.genetic.scores import Scores

PROGRESS = 1e-9  # the least relative gain that counts


class Fame:
    def __init__(self) -> None:
        self.best, self.value, self.violation = np.empty(0), math.inf, 0.0
        self.retired, self.retired_values = np.empty(0), np.empty(0)  # of earlier populations
        self.retired_violations: Any = None
        # Of the present population's best member, when it last made progress:
        self.leading = self.leading_violation = math.inf
        self.stale = 0  # children since then

    def note(
        self, children: np.ndarray, scores: Scores, population: Population, tried: int
    ) -> None:
        """After the children were offered. Of equals, the earliest stays the best."""
        violation, leading = population.violation, population.values[0]
        if (violation, leading) < (self.violation, self.value) or not self.best.size:
            found = scores.values == leading
            if scores.violations is not None:
                found &= scores.violations == violation
            self.best = children[found.argmax()].copy()
            self.violation, self.value = violation, leading
        self.stale += tried
        if violation == self.leading_violation:
            progress = leading < self.leading - PROGRESS * abs(leading)
        else:
            progress = violation < self.leading_violation * (1 - PROGRESS)
        if progress:
            self.leading, self.leading_violation, self.stale = leading, violation, 0

    def retire(self, population: Population) -> None:
        """Empty the population, and remember its members if they are among the best so far."""
        self.bring_back(population)
        self.retired, self.retired_values = population.genomes, np.array(population.values)
        self.retired_violations = population.violations
        self.leading, self.leading_violation, self.stale = math.inf, math.inf, 0
        population.clear()

    def bring_back(self, population: Population) -> None:
        if self.retired.size:
            population.restore(self.retired, self.retired_values, self.retired_violations)
