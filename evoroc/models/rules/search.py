"""Searching for a rule set, and choosing its length on rows that the search did not see."""

from dataclasses import replace
from itertools import islice
from typing import NamedTuple, cast

import numpy as np
from scipy.special import expit

from evoroc.errors import InputError
from evoroc.models.base import Fitted
from evoroc.models.card.search import LOST_CUT_OFF, card_to_keep
from evoroc.models.certifiable import certifiable_target
from evoroc.models.questions.steering import Steering
from evoroc.models.rules.bins import RuleBins
from evoroc.models.rules.fitness import RuleFitness
from evoroc.models.rules.model import RuleSet
from evoroc.models.rules.options import RuleOptions
from evoroc.models.rules.trial import RuleRows, RuleTrial
from evoroc.models.space import Choice, Space
from evoroc.models.training_set import TrainingSet
from evoroc.search.expected import ranked
from evoroc.search.monitor import Monitor
from evoroc.search.trial import PhaseRates, Trial
from evoroc.settings import Settings
from evoroc.tables.table import Table
from evoroc.wording import option

EVALUATIONS, FOLD_EVALUATIONS = 30_000, 4_000


class _Check(NamedTuple):
    """The search's set at each length from the longest down, and the greedy one."""

    searched: list[np.ndarray]
    greedy: np.ndarray
    rates: np.ndarray  # (2, lengths) on the unseen fold, the greedy set's alike at every length
    settings: Settings
    along: PhaseRates  # the search's rates on the unseen fold


class RuleSpace(Space):
    def __init__(self, training: TrainingSet, settings: Settings, start: Fitted | None) -> None:
        self.folds, self._sample, self._line = (
            training.inner_folds(),
            training.sample,
            training.line,
        )
        steering = Steering.of(training, settings)
        self._bins, *self._fold_bins = (
            RuleBins.for_rules(table, training.columns, steering)
            for table in (training.table, *training.fold_tables)
        )
        self._log_odds = self._line.log_odds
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

    def aimed(self, settings: Settings, training: TrainingSet) -> Settings:
        return super().aimed(replace(settings, target=self._cut_off), training)

    def smooth_scores(self, table: Table) -> np.ndarray:
        return self._log_odds

    def search(self, settings: Settings, monitor: Monitor) -> Trial:
        settings = replace(settings, evaluations=settings.evaluations or EVALUATIONS)
        return RuleTrial(self._rows, settings, self._start, monitor).search()

    def check(self, fold: int, settings: Settings, monitor: Monitor) -> _Check:
        assert self.folds is not None
        seen, unseen = self.folds.seen_rows(fold), self.folds.unseen_rows(fold)
        bins, probabilities = self._bins_of(fold), expit(self._line.fold_log_odds[fold][seen])
        aims = settings.target, self._cut_off
        rows = RuleRows(
            bins.take(seen), self._sample.take(seen), probabilities, self._limits, *aims
        )
        settings = replace(settings, evaluations=settings.evaluations or FOLD_EVALUATIONS)
        trial = RuleTrial(rows, settings, None, monitor).search()
        searched = list(trial.shorter(trial.best))
        # The search's target allows for a base rate already.
        sample, bins = replace(self._sample.take(unseen), base_rate=None), bins.take(unseen)
        judge = RuleFitness(bins, sample, sample.positive * 1.0, settings.target).describe
        merits = [np.nanmean(judge(own[None])[0, :2]) for own in (*searched, rows.greedy)]
        rates = np.array([merits[:-1], merits[-1:] * len(searched)])
        return _Check(searched, rows.greedy, rates, settings, trial.rates_by(judge))

    def unseen_rates(self, check: _Check) -> PhaseRates:
        return check.along

    def choose(self, best: np.ndarray, checks: list[_Check]) -> Choice:
        if not checks:
            return self._lawful(Choice(best, None, []))
        greedy, dropped = _to_keep(checks)
        trial = RuleTrial(self._rows, checks[0].settings, None, Monitor())
        sets = list(islice(trial.shorter(best), dropped + 1))
        if greedy:
            sets.append(self._rows.greedy if self._start is None else self._start)
        # No set that the folds prefer may lose the budget, or a required column.
        fitness = trial.rule_fitness
        faults = np.concatenate([fitness.misses(s[None]) + fitness.left_out(s[None]) for s in sets])
        place = int(np.flatnonzero(faults <= faults[0] + LOST_CUT_OFF)[-1])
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
        if self._rows.fitness(self._cut_off).left_out(choice.genome[None])[0]:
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
    rates = np.array([check.rates for check in checks])
    greedy, dropped = card_to_keep(rates, rates)
    return bool(greedy), dropped
