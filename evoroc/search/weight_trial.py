"""A trial of weights: on a matrix, from its logistic fit."""

import threading
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.genetic.evaluation import values_of
from evoroc.gradient.descent import Rows
from evoroc.gradient.logistic import Logistic, as_log_odds
from evoroc.gradient.squared_error import fit_std
from evoroc.search.expected import curve_of, exact_fitness
from evoroc.search.monitor import Monitor
from evoroc.search.trial import Trial
from evoroc.settings import FITNESS_KINDS, SearchSettings
from evoroc.target import Target
from evoroc.weights.fitness import Fitness
from evoroc.wording import option

# A search reorders its rows: in a copy, or past this size in place, which is slower.
COPIED_BYTES = 50e6


class WeightTrial(Trial):
    def __init__(
        self,
        rows: Rows,
        logistic: Logistic,
        settings: SearchSettings,
        start: np.ndarray | None,
        monitor: Monitor,
        *,
        alone: bool = False,
    ) -> None:
        """`start` holds a saved run's weights, or rows of a user's with the fittest first.

        With `alone`, nothing else reads the rows.
        """
        self.starts = start if start is not None and start.ndim == 2 else None
        start = start if self.starts is None else self.starts[0]
        self.rows, self.logistic, self.start = rows, logistic, start
        self._origin: np.ndarray | None = None
        self._fitting = threading.Lock()
        kind = settings.fitness if isinstance(settings.fitness, str) else FITNESS_KINDS[0]
        in_place = alone and rows.cells.numbers.nbytes > COPIED_BYTES
        exact = exact_fitness(rows, logistic, settings.target, kind, in_place)
        best = logistic.weights if start is None else start
        fitness = own_fitness(rows, settings) or exact
        super().__init__(fitness, exact.describe, best, settings, monitor)

    def follow(
        self, phase: str, rounds: Iterable[tuple[np.ndarray, str]], share_of_time: float = 1.0
    ) -> None:
        """A user's method may know nothing of the signs."""
        lawful = ((self.rows.within_signs(weights), note) for weights, note in rounds)
        super().follow(phase, lawful, share_of_time)

    def fittest_first(self, candidates: np.ndarray) -> np.ndarray:
        """Equals keep their order, and those with a NaN fitness come last."""
        return np.asarray(candidates[values_of(self.fitness, candidates).argsort(kind="stable")])

    @cached_property
    def aim(self) -> Target:
        """The target in the form that gradient methods can take."""
        rows, target = self.rows, self.settings.target
        rates = target.kind.for_gradients(
            lambda: curve_of(rows.scores(self.logistic.weights), rows.sample)
        )
        return Target(**rates) if rates else target

    @property
    def origin(self) -> np.ndarray:
        """Where the paper's methods begin: the weights and bias of std, or of the start."""
        # Python 3.11's cached_property has one lock for all trials, so the folds would take turns.
        with self._fitting:
            if self._origin is None:
                self._origin = (
                    fit_std(self.rows, self.logistic)
                    if self.start is None
                    else as_log_odds(self.rows, self.start)
                )
            return self._origin


def own_fitness(rows: Rows, settings: SearchSettings) -> Callable[[np.ndarray], Any] | None:
    """The user's fitness for these rows, if they brought one."""
    if isinstance(settings.fitness, str):
        return None
    for name in ("weight", "value"):
        if getattr(rows, name) is not None:
            raise InputError(
                f"Your own {option('fitness')} gets only (matrix, y, target), so it cannot count "
                f"rows by {option(name)}. Leave out one or the other."
            )
    make = settings.fitness
    fitness = (
        None if isinstance(make, Fitness) else make(rows.matrix, rows.positive, settings.target)
    )
    if not callable(fitness):
        raise InputError("fit's fitness must take (matrix, y, target), and return a function of W.")
    return fitness
