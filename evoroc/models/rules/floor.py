"""The floor on the impact ratio for rule sets, from the share of each group that they flag."""

import numpy as np

from evoroc.models.questions.groups import group_words
from evoroc.models.rules.bins import RuleBins
from evoroc.models.rules.fitness import Counter, RuleFitness
from evoroc.search.floor import Floor


class RuleFloor:
    """A set's shortfalls, with every rule deployed."""

    def __init__(self, floor: Floor, fitness: RuleFitness, bins: RuleBins) -> None:
        self._floor, self._fitness = floor, fitness
        packed = group_words(floor, bins.codes, bins.first)
        self._parts = [(own, Counter(own.words, bins.first)) for own in packed]

    def __call__(self, sets: np.ndarray) -> np.ndarray:
        counts, order = self._fitness.cuts(sets)
        shares = np.zeros((len(sets), len(self._floor.members), 2, counts[0].shape[1] // 2))
        for own, counter in self._parts:
            rows = counter(sets)[:, 0]
            shares[:, own.group, :, own.band] = rows * (own.share / rows[0].sum())
        shares = shares.reshape(*shares.shape[:2], -1)
        shares = shares if order is None else np.take_along_axis(shares, order, axis=2)
        return self._floor.of_cuts(counts, shares[:, :, ::-1].cumsum(axis=2).swapaxes(1, 2))
