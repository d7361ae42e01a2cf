"""Searching for a scorecard, and keeping the search's only if rows that it never saw agree."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evoroc.models.base import Fitted
from evoroc.models.certifiable import certifiable_target
from evoroc.models.questions.steering import Steering
from evoroc.models.scorecard.fine_bins import FineBins
from evoroc.models.scorecard.model import Scale
from evoroc.models.scorecard.options import DEFAULTS
from evoroc.models.scorecard.resuming import saved_by_bin, saved_card, with_saved_cuts
from evoroc.models.scorecard.rows import BinnedRows
from evoroc.models.scorecard.trial import ScorecardTrial
from evoroc.models.space import Choice, Space
from evoroc.models.training_set import TrainingSet
from evoroc.roc.curve import Curve
from evoroc.search.expected import ranked
from evoroc.search.guard import BAND, merit, shifted
from evoroc.search.monitor import Monitor
from evoroc.search.trial import PhaseRates, Trial
from evoroc.settings import Settings
from evoroc.tables.table import Table

EVALUATIONS, FOLD_EVALUATIONS = 1024, 256
UNDER_A_FLOOR = 4  # times as many, since the search must then move far from the stepwise fit
LOST_CUT_OFF = 0.05  # of the target's budget


class _Check(NamedTuple):
    """Of the search's scorecard, then of the stepwise one."""

    by_bin: list[np.ndarray]  # its score for each fine bin, which is a fold's genome here
    merits: list[float]  # on the unseen fold
    as_fair: bool  # the stepwise one is as near the floor on the impact ratio
    settings: Settings
    along: PhaseRates  # the search's rates on the unseen fold


class ScorecardSpace(Space):
    def __init__(self, training: TrainingSet, settings: Settings, start: Fitted | None) -> None:
        self.folds, self._sample, self._line = (
            training.inner_folds(),
            training.sample,
            training.line,
        )
        own = {name: settings.kind_options[name] for name in DEFAULTS}
        limits, self._scale = (own.pop("max_cuts"), own.pop("min_bin")), Scale(**own)
        steering, table = Steering.of(training, settings), training.table

        def binned(table: Table, steering: Steering) -> FineBins:
            return FineBins.of(table, self._sample.weight, training.columns, steering, *limits)

        bins = binned(table, steering)
        self._fold_bins = [binned(own, steering) for own in training.fold_tables] or [bins]
        if start and (wider := with_saved_cuts(steering, bins, start)) is not steering:
            bins = binned(table, wider)
        saved = saved_by_bin(start, bins, table) if start else None
        self._rows = BinnedRows(bins, self._sample, self._line.log_odds, self._scale, saved)
        self._start = None if saved is None else saved_card(saved, self._rows)
        self.unsearched = self._rows.stepwise
        smooth = ranked(self._rows.smooth.log_odds, self._sample)
        self._cut_off = certifiable_target(settings, smooth, self._sample)

    def aimed(self, settings: Settings, training: TrainingSet) -> Settings:
        return super().aimed(replace(settings, target=self._cut_off), training)

    def search(self, settings: Settings, monitor: Monitor) -> Trial:
        settings = _with_budget(settings, EVALUATIONS)
        return ScorecardTrial(self._rows, settings, self._cut_off, self._start, monitor).search()

    def check(self, fold: int, settings: Settings, monitor: Monitor) -> _Check:
        assert self.folds is not None
        seen, unseen = self.folds.seen_rows(fold), self.folds.unseen_rows(fold)
        bins, line = self._bins_of(fold), self._line.fold_log_odds[fold][seen]
        rows = BinnedRows(bins.take(seen), self._sample.take(seen), line, self._scale)
        brief = _with_budget(settings, FOLD_EVALUATIONS)
        trial = ScorecardTrial(rows, brief, self._cut_off, None, monitor).search()
        bins, sample = bins.take(unseen), self._sample.take(unseen)
        aimed = replace(sample, base_rate=None)  # the search's target allows for it already

        def curve_of(card: np.ndarray) -> Curve:
            return Curve.of(ranked(bins.totals(rows.by_bin(card)), sample), aimed)

        cards, band = (trial.best, trial.stepwise), [shifted(settings.target, own) for own in BAND]
        merits = [np.mean([merit(c, own) for own in band]).item() for c in map(curve_of, cards)]
        read = settings.target.kind.rates_across_ties
        along = trial.rates_by(lambda found: np.array([read(curve_of(card)) for card in found]))
        as_fair = bool(np.diff(trial.violations(np.array(cards))) <= 0)
        return _Check(list(map(rows.by_bin, cards)), merits, as_fair, settings, along)

    def unseen_rates(self, check: _Check) -> PhaseRates:
        return check.along

    def choose(self, best: np.ndarray, checks: list[_Check]) -> Choice:
        if not checks:
            return Choice(best, None, [])
        unmoved = self.unsearched if self._start is None else self._start
        pair = np.array([best[: len(unmoved)], unmoved])
        falls_back = np.array_equal(*pair)
        if not falls_back and _unconfirmed(checks):
            # The folds judge the ranking, which is no reason to lose the cut-off or the floor.
            trial = ScorecardTrial(self._rows, checks[0].settings, self._cut_off, None, Monitor())
            further, less_fair = np.diff([trial.misses(pair), trial.violations(pair)]).ravel()
            falls_back = bool(further <= LOST_CUT_OFF and less_fair <= 0)
        in_folds = [check.by_bin[falls_back] for check in checks if self._start is None]
        stepwise = tuple(check.by_bin[1] for check in checks)
        return Choice(
            unmoved if falls_back else best, float(not falls_back), in_folds, (), stepwise
        )

    def in_folds(self, checks: list[_Check]) -> list[np.ndarray]:
        falls_back = _unconfirmed(checks) and all(check.as_fair for check in checks)
        return [check.by_bin[falls_back] for check in checks]

    def fitted(self, genome: np.ndarray) -> Fitted:
        return self._rows.fitted(genome)

    def fold_scores(self, genome: np.ndarray, fold: int) -> np.ndarray:
        assert self.folds is not None
        return self._bins_of(fold).take(self.folds.unseen_rows(fold)).totals(genome)

    def smooth_scores(self, table: Table) -> np.ndarray:
        return self._rows.smooth.log_odds

    def _bins_of(self, fold: int) -> FineBins:
        return self._fold_bins[fold % len(self._fold_bins)]


def _with_budget(settings: Settings, usual: int) -> Settings:
    usual *= 1 if settings.min_impact_ratio is None else UNDER_A_FLOOR
    return replace(settings, evaluations=settings.evaluations or usual)


def _unconfirmed(checks: list[_Check]) -> bool:
    """Unless the search's lead over the stepwise fit is more than its standard error."""
    leads = -np.diff([check.merits for check in checks])
    return bool(leads.mean() <= leads.std(ddof=1) / np.sqrt(len(leads)))
