"""A trial of weights: on a matrix, from its logistic fit."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.fitness.gap import Fitness
from evoroc.gradient.descent import Rows
from evoroc.gradient.logistic import Logistic, as_log_odds
from evoroc.gradient.squared_error import fit_std
from evoroc.search.trial import Oversight, Trial
from evoroc.settings import Settings


class WeightTrial(Trial):
    def __init__(
        self,
        rows: Rows,
        logistic: Logistic,
        settings: Settings,
        start: np.ndarray | None,
        oversight: Oversight,
    ) -> None:
        """`start` holds a saved run's weights."""
        self.rows, self.logistic, self.start = rows, logistic, start
        kind = settings.fitness if isinstance(settings.fitness, str) else "balanced"
        exact = Fitness(rows.matrix, rows.positive, settings.target, kind=kind)
        exact._one_search = True  # spares a copy of the matrix when its rows are reordered
        best = logistic.weights if start is None else start
        fitness = own_fitness(rows, settings) or exact
        super().__init__(fitness, exact._describe, best, settings, oversight)

    @cached_property
    def origin(self) -> np.ndarray:
        """Where the paper's methods begin: the weights and bias of std, or of the saved run."""
        if self.start is None:
            return fit_std(self.rows, self.logistic)
        return as_log_odds(self.rows, self.start)


def own_fitness(rows: Rows, settings: Settings) -> Callable[[np.ndarray], Any] | None:
    """The user's fitness for these rows, if they brought one."""
    if isinstance(settings.fitness, str):
        return None
    make = settings.fitness
    fitness = (
        None if isinstance(make, Fitness) else make(rows.matrix, rows.positive, settings.target)
    )
    if not callable(fitness):
        raise InputError("fit's fitness must take (matrix, y, target), and return a function of W.")
    return fitness
