"""Searching for a rule set, and choosing its length on rows that the search did not see."""

from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple, cast

import numpy as np
from scipy.special import expit

from evoroc.errors import InputError
from evoroc.models.base import Fitted
from evoroc.models.certifiable import certifiable_target
from evoroc.models.questions.guard import LOST_CUT_OFF, model_to_keep
from evoroc.models.questions.steering import Steering
from evoroc.models.rules.bins import RuleBins
from evoroc.models.rules.boosting import boosted
from evoroc.models.rules.fitness import RuleFitness
from evoroc.models.rules.model import RuleSet
from evoroc.models.rules.options import RuleOptions
from evoroc.models.rules.trial import RuleRows, RuleTrial
from evoroc.models.space import Choice, Space
from evoroc.models.training_set import TrainingSet
from evoroc.runtime.threads import on_threads
from evoroc.search.expected import ranked
from evoroc.search.monitor import Monitor
from evoroc.search.trial import PhaseRates, Trial
from evoroc.settings import Settings
from evoroc.tables.table import Table
from evoroc.wording import option

EVALUATIONS, FOLD_EVALUATIONS = 40_000, 4_000


class _Check(NamedTuple):
    """The search's set at each length from the longest down, and the greedy one."""

    searched: list[np.ndarray]
    greedy: np.ndarray
    rates: np.ndarray  # (2, lengths) on the unseen fold, the greedy set's alike at every length
    expected: np.ndarray  # the same by the boosted probabilities, which is less noisy
    fair: np.ndarray  # the same: whether a set meets any floor as well as the search's own
    settings: Settings
    along: PhaseRates  # the search's rates on the unseen fold


class RuleSpace(Space):
    def __init__(self, training: TrainingSet, settings: Settings, start: Fitted | None) -> None:
        self.folds, self._sample = training.inner_folds(), training.sample
        steering = Steering.of(training, settings)
        self._bins, *self._fold_bins = (
            RuleBins.for_rules(table, training.columns, steering)
            for table in (training.table, *training.fold_tables)
        )
        if boosted not in training.shared:
            training.shared[boosted] = self._boosted(training)
        self._fold_log_odds: list[np.ndarray] = training.shared[boosted]
        self._log_odds = np.mean(self._fold_log_odds or [training.line.log_odds], axis=0)
        smooth = ranked(self._log_odds, training.sample)
        self._cut_off = certifiable_target(settings, smooth, training.sample)
        self._limits = RuleOptions.of(settings.kind_options).limits
        if start:  # which a person may have made longer
            rules = self._bins.rules_of(cast(RuleSet, start.basis), training.table)
            size = len(rules), int(np.count_nonzero(rules[:, :, 1]))
            self._limits = max(self._limits[0], size[0]), max(self._limits[1], size[1])
        aims = self.aimed(settings, training).target, self._cut_off
        self._rows = RuleRows(self._bins, self._sample, expit(self._log_odds), self._limits, *aims)
        self.unsearched = self._rows.greedy
        self._start = self._rows.genome(self._limits[0]).tidied(rules[None])[0] if start else None

    def _boosted(self, training: TrainingSet) -> list[np.ndarray]:
        """For each inner fold, all rows' log odds by trees that were grown without it."""
        folds, lines = self.folds, training.line.fold_log_odds

        def grown(fold: int) -> np.ndarray:
            assert folds is not None
            rows = folds.seen_rows(fold), folds.unseen_rows(fold)
            return boosted(self._bins_of(fold), self._sample, lines[fold], *rows)

        return list(on_threads(grown, range(len(lines)), training.threads))

    def aimed(self, settings: Settings, training: TrainingSet) -> Settings:
        return super().aimed(replace(settings, target=self._cut_off), training)

    def smooth_scores(self, table: Table) -> np.ndarray:
        return self._log_odds

    def search(self, settings: Settings, monitor: Monitor) -> Trial:
        return self._trial(settings, monitor).search()

    def _trial(self, settings: Settings, monitor: Monitor) -> RuleTrial:
        settings = replace(settings, evaluations=settings.evaluations or EVALUATIONS)
        return RuleTrial(self._rows, settings, self._start, monitor)

    def check(self, fold: int, settings: Settings, monitor: Monitor) -> _Check:
        assert self.folds is not None
        seen, unseen = self.folds.seen_rows(fold), self.folds.unseen_rows(fold)
        bins, probabilities = self._bins_of(fold), expit(self._fold_log_odds[fold])
        parts = bins.take(seen), self._sample.take(seen), probabilities[seen]
        rows = RuleRows(*parts, self._limits, settings.target, self._cut_off)
        brief = replace(settings, evaluations=settings.evaluations or FOLD_EVALUATIONS)
        trial = RuleTrial(rows, brief, None, monitor).search()
        sets = [*trial.shorter(trial.best), rows.greedy]
        sample = replace(self._sample.take(unseen), base_rate=None)  # the target allows for it
        judge = RuleFitness(bins.take(unseen), sample, probabilities[unseen], settings.target)
        rates, expected = (
            _by_length([np.nanmean(judge.describe(own[None], smoothed)[0, :2]) for own in sets])
            for smoothed in (False, True)
        )
        fair = _by_length([_as_fair(trial, own, sets[0]) for own in sets])
        along = trial.rates_by(judge.describe)
        return _Check(sets[:-1], rows.greedy, rates, expected, fair, settings, along)

    def unseen_rates(self, check: _Check) -> PhaseRates:
        return check.along

    def choose(self, best: np.ndarray, checks: list[_Check]) -> Choice:
        if not checks:
            return self._lawful(Choice(best, None, []))
        greedy, dropped = _to_keep(checks)
        trial = self._trial(checks[0].settings, Monitor())
        sets = list(islice(trial.shorter(best), dropped + 1))
        if greedy:
            sets.append(self._rows.greedy if self._start is None else self._start)
        # No set that the folds prefer may lose the budget, a required column or the floor.
        fitness = trial.rule_fitness
        faults = np.concatenate([fitness.misses(s[None]) + fitness.left_out(s[None]) for s in sets])
        fair = [_as_fair(trial, own, best) for own in sets]
        place = int(np.flatnonzero((faults <= faults[0] + LOST_CUT_OFF) & fair)[-1])
        greedy, dropped = place > dropped, min(place, dropped)
        means = np.mean([check.rates for check in checks], axis=0).T.tolist()
        lengths = tuple(
            {"rules": length, "search": searched, "greedy": unsearched}
            for length, (searched, unsearched) in enumerate(reversed(means), start=1)
        )
        in_folds = [c.greedy if greedy else c.searched[dropped] for c in checks]
        unsearched = tuple(check.greedy for check in checks)
        in_folds = in_folds if self._start is None else []
        return self._lawful(Choice(sets[place], float(not greedy), in_folds, lengths, unsearched))

    def _lawful(self, choice: Choice) -> Choice:
        if not set(self._bins.required) <= set(choice.genome[::2][choice.genome[1::2] != 0]):
            raise InputError(
                f"The search found no rules that ask about every column in {option('require')}. "
                f"Allow more {option('rules')} and {option('conditions')}, or require fewer."
            )
        return choice

    def in_folds(self, checks: list[_Check]) -> list[np.ndarray]:
        greedy, dropped = _to_keep(checks)
        return [check.greedy if greedy else check.searched[dropped] for check in checks]

    def fitted(self, genome: np.ndarray) -> Fitted:
        return self._bins.fitted(self._bins.by_precision(genome, self._sample))

    def fold_scores(self, genome: np.ndarray, fold: int) -> np.ndarray:
        assert self.folds is not None
        seen, bins = self.folds.seen_rows(fold), self._bins_of(fold)
        rules = bins.take(seen).by_precision(genome, self._sample.take(seen))
        return bins.take(self.folds.unseen_rows(fold)).scores(rules)

    def _bins_of(self, fold: int) -> RuleBins:
        return self._fold_bins[fold] if self._fold_bins else self._bins


def _to_keep(checks: list[_Check]) -> tuple[bool, int]:
    """As for a card: whether to keep the greedy set, and else how many rules fewer."""
    rates, expected = np.array([(check.rates, check.expected) for check in checks]).swapaxes(0, 1)
    greedy, dropped = model_to_keep(rates, expected, np.all([c.fair for c in checks], axis=0))
    return bool(greedy), dropped


def _by_length(figures: list[Any]) -> np.ndarray:
    """(2, lengths), from those of the search's sets and then of the greedy one."""
    return np.array([figures[:-1], figures[-1:] * len(figures[:-1])])


def _as_fair(trial: Trial, genome: np.ndarray, best: np.ndarray) -> bool:
    return bool(trial.violations(genome[None])[0] <= trial.violations(best[None])[0])
