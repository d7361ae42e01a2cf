"""Searching for weights where rows have values: first for the positives, then for their value.

A few valuable positives decide the value that is reached, so a search for that alone overfits,
and its guard sees little but noise. The first search, and its guard, count every positive alike.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from evoroc.gradient.descent import Rows
from evoroc.gradient.logistic import Logistic
from evoroc.models.space import Choice
from evoroc.models.weight_space import Check, WeightSpace
from evoroc.roc.curve import Curve
from evoroc.roc.sample import Sample
from evoroc.runtime.deadline import within_share
from evoroc.search.expected import exact_fitness
from evoroc.search.guard import SHARES, merit, part_way, share_to_keep, shifted, unseen_merits
from evoroc.search.methods import run_method
from evoroc.search.monitor import Monitor
from evoroc.search.trial import PhaseRates, Trial
from evoroc.search.weight_trial import WeightTrial, own_fitness
from evoroc.settings import Settings

STANDARD_ERRORS = 1.5  # standard errors, for the second move
BAND = (0.7, 1.0, 1.4)  # factors on the odds of the target's rates


class _Checks(NamedTuple):
    first: Check
    second: list[Check]  # from each of the first's candidates
    along: PhaseRates  # of the second search, as the history is


class ValueSpace(WeightSpace):
    def search(self, settings: Settings, monitor: Monitor) -> Trial:
        """Its `best` holds the results of both searches."""
        first, trial = _search_twice(self.rows, self.logistic, settings, self._start, monitor)
        trial.best = np.array([first, trial.best])
        return trial

    def check(self, fold: int, settings: Settings, monitor: Monitor) -> Any:
        seen, unseen = (self._fold_rows(fold, unseen=side) for side in (False, True))
        start = self._fold_fits[fold]
        first, trial = _search_twice(seen, start, settings, None, monitor)
        origins = np.array([part_way(seen, start.weights, first, share) for share in SHARES])
        merits = unseen_merits(replace(unseen, value=None), start, origins, settings)
        moves = (np.array([part_way(seen, own, trial.best, s) for s in SHARES]) for own in origins)
        second = [Check(own, _value_merits(seen, unseen, own, settings)) for own in moves]
        along = trial.rates_by(exact_fitness(unseen, start, settings.target).describe)
        return _Checks(Check(origins, merits), second, along)

    def choose(self, best: np.ndarray, checks: list[Any]) -> Choice:
        if not checks:
            return super().choose(best[1], [])
        first = super().choose(best[0], [check.first for check in checks])
        kept, in_folds = _second_move(checks, first.kept or 0.0)
        return Choice(
            part_way(self.rows, first.genome, best[1], kept),
            1 - (1 - (first.kept or 0.0)) * (1 - kept),
            in_folds if first.in_folds else [],
            unsearched_in_folds=first.unsearched_in_folds,
        )

    def in_folds(self, checks: list[Any]) -> list[np.ndarray]:
        return _second_move(checks, share_to_keep([check.first.merits for check in checks]))[1]


def _search_twice(
    rows: Rows,
    logistic: Logistic,
    settings: Settings,
    start: np.ndarray | None,
    monitor: Monitor,
) -> tuple[np.ndarray, Trial]:
    """The first search's result, and the second's trial, which alone the callback sees."""
    own_fitness(rows, settings)  # refuses one before any work
    unseen = Monitor(None, lambda share: monitor.report(share / 2), monitor.stop)
    with within_share(0.5):
        run_method(
            first := WeightTrial(replace(rows, value=None), logistic, settings, start, unseen)
        )
    later = replace(monitor, progress=lambda share: monitor.report((1 + share) / 2))
    starts = first.best
    if first.starts is not None:  # a user's may be made for value, which the first search ignores
        judge = WeightTrial(rows, logistic, settings, None, Monitor())
        starts = judge.fittest_first(np.vstack([first.starts, first.best]))
    second = WeightTrial(rows, logistic, settings, starts, later)
    second.milestones["logistic"], second.out_of_time = logistic.weights, first.out_of_time
    run_method(second)
    return first.best, second


def _second_move(checks: list[_Checks], first_kept: float) -> tuple[float, list[np.ndarray]]:
    """The share of it to keep, and each fold's weights then."""
    own = [check.second[SHARES.index(first_kept)] for check in checks]
    kept = share_to_keep([check.merits for check in own], STANDARD_ERRORS)
    return kept, [check.candidates[SHARES.index(kept)] for check in own]


def _value_merits(
    seen: Rows, unseen: Rows, candidates: np.ndarray, settings: Settings
) -> np.ndarray:
    """Each with probabilities of its own, as the finished model will have, from the seen rows."""
    from scipy.optimize import isotonic_regression  # slow to import, and most runs have no values

    targets, merits = [shifted(settings.target, factor) for factor in BAND], []
    for weights in candidates:
        order = (scores := seen.scores(weights)).argsort(kind="stable")
        counts = None if seen.weight is None else seen.weight[order]
        fit = isotonic_regression(seen.positive[order].astype(float), weights=counts)
        middles = (fit.blocks[:-1] + fit.blocks[1:]) // 2
        probabilities = np.interp(unseen.scores(weights), scores[order[middles]], fit.x[middles])
        curve = Curve.of(probabilities * unseen.value, unseen.sample)
        merits.append(np.mean([merit(curve, target) for target in targets]))
    return np.array(merits)


def space_for(sample: Sample) -> type[WeightSpace]:
    return WeightSpace if sample.value is None else ValueSpace
