"""The best that a search has found, through all its restarts."""

import math

import numpy as np

from evoroc.genetic.population import Population

PROGRESS = 1e-9  # the least relative gain that counts


class Fame:
    def __init__(self) -> None:
        self.best, self.value = np.empty(0), math.inf
        self.retired, self.retired_values = np.empty(0), np.empty(0)  # of earlier populations
        self.leading = math.inf  # the present population's best value, when it last made progress
        self.stale = 0  # children since then

    def note(self, children: np.ndarray, values: np.ndarray, population: Population) -> None:
        """After the children were offered. Of equals, the earliest stays the best."""
        leading = population.values[0]
        if leading < self.value or not self.best.size:
            self.best, self.value = children[(values == leading).argmax()].copy(), leading
        self.stale += len(children)
        if leading < self.leading - PROGRESS * abs(leading):
            self.leading, self.stale = leading, 0

    def retire(self, population: Population) -> None:
        """Empty the population, and remember its members if they are among the best so far."""
        self.bring_back(population)
        self.retired, self.retired_values = population.genomes, np.array(population.values)
        self.leading, self.stale = math.inf, 0
        population.clear()

    def bring_back(self, population: Population) -> None:
        if self.retired.size:
            population.offer(self.retired[::-1].copy(), self.retired_values[::-1].copy())
