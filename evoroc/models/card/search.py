"""Searching for a card, and choosing its length on rows that the search did not see."""

from dataclasses import replace
from itertools import islice
from typing import NamedTuple, cast

import numpy as np

from evoroc.errors import InputError
from evoroc.models.base import Fitted
from evoroc.models.card.bins import CardBins
from evoroc.models.card.model import Card
from evoroc.models.card.options import QUESTIONS, CardOptions
from evoroc.models.card.trial import BinnedRows, CardTrial
from evoroc.models.certifiable import certifiable_target
from evoroc.models.questions.guard import LOST_CUT_OFF, model_to_keep
from evoroc.models.questions.steering import Steering
from evoroc.models.space import Choice, Space
from evoroc.models.training_set import TrainingSet
from evoroc.roc.curve import Curve
from evoroc.search.expected import ranked
from evoroc.search.guard import merit
from evoroc.search.monitor import Monitor
from evoroc.search.trial import PhaseRates, Trial
from evoroc.settings import Settings
from evoroc.tables.table import Table
from evoroc.wording import option

FOLD_EVALUATIONS = 5000
CARD_EVALUATIONS = 50_000


class _Check(NamedTuple):
    """The search's card and the stepwise one, at each length from the longest down."""

    cards: list[list[np.ndarray]]
    rates: np.ndarray  # (2, lengths), on the unseen fold
    areas: np.ndarray  # the same of the area under the curve
    fair: np.ndarray  # the same: whether a card meets any floor as well as the search's own
    settings: Settings
    along: PhaseRates  # the search's rates on the unseen fold


class CardSpace(Space):
    def __init__(self, training: TrainingSet, settings: Settings, start: Fitted | None) -> None:
        self.folds, self._sample = training.inner_folds(), training.sample
        self._line, length = (
            training.line,
            CardOptions.of(settings.kind_options).questions or QUESTIONS,
        )
        steering = Steering.of(training, settings)
        if len(steering.required) > length:
            raise InputError(
                f"{option('require')} names {len(steering.required)} columns, and each needs a "
                f"question, but the card has at most {length}. Raise {option('questions')}."
            )
        self._bins, *self._fold_bins = (
            CardBins.of(table, training.columns, steering)
            for table in (training.table, *training.fold_tables)
        )
        self._rows = BinnedRows(self._bins, training.sample, self._line.log_odds, length)
        smooth = ranked(self._rows.log_odds, training.sample)
        self._cut_off = certifiable_target(settings, smooth, training.sample)
        self.unsearched, self._start = self._rows.stepwise_card(length), None
        if start:
            if len(start.weights) > length:
                raise InputError(
                    f"{option('start')} cannot go on from this card, since it was edited to ask "
                    f"{len(start.weights)} questions, and its search allows {length}. Train anew "
                    f"with {option('questions', len(start.weights))}."
                )
            card = self._bins.card_of(cast(Card, start.basis), start.weights, training.table)
            self._start = self._rows.genome(length).tidied(card[None])[0]

    def aimed(self, settings: Settings, training: TrainingSet) -> Settings:
        return super().aimed(replace(settings, target=self._cut_off), training)

    def search(self, settings: Settings, monitor: Monitor) -> Trial:
        settings = replace(settings, evaluations=settings.evaluations or CARD_EVALUATIONS)
        return CardTrial(self._rows, settings, self._cut_off, self._start, monitor).search()

    def check(self, fold: int, settings: Settings, monitor: Monitor) -> _Check:
        assert self.folds is not None
        seen, length = self.folds.seen_rows(fold), self._rows.length
        sample, line = self._sample.take(seen), self._line.fold_log_odds[fold][seen]
        rows = BinnedRows(self._bins_of(fold).take(seen), sample, line, length)
        settings = replace(settings, evaluations=settings.evaluations or FOLD_EVALUATIONS)
        trial = CardTrial(rows, settings, self._cut_off, None, monitor).search()
        cards = [
            list(trial.shorter(trial.best)),
            list(map(rows.stepwise_card, rows.lengths)),
        ]
        unseen = self.folds.unseen_rows(fold)
        bins, sample = self._bins_of(fold).take(unseen), self._sample.take(unseen)
        aimed = replace(sample, base_rate=None)  # the search's target allows for it already

        def curve_of(card: np.ndarray) -> Curve:
            return Curve.of(ranked(bins.totals(card), sample), aimed)

        curves = [list(map(curve_of, own)) for own in cards]
        rates = np.array([[merit(curve, settings.target) for curve in own] for own in curves])
        areas = np.array([[curve.area for curve in own] for own in curves])
        read = settings.target.kind.rates_across_ties
        along = trial.rates_by(lambda found: np.array([read(curve_of(card)) for card in found]))
        fair = np.array([_as_fair(trial, own, trial.best) for own in cards])
        return _Check(cards, rates, areas, fair, settings, along)

    def unseen_rates(self, check: _Check) -> PhaseRates:
        return check.along

    def choose(self, best: np.ndarray, checks: list[_Check]) -> Choice:
        if not checks:
            return Choice(best, None, [])
        rates, length = np.array([check.rates for check in checks]), self._rows.length
        stepwise, dropped = _kept_by(checks)
        settings = checks[0].settings
        trial = CardTrial(self._rows, settings, self._cut_off, None, Monitor())
        cards = list(islice(trial.shorter(best), dropped + 1))
        if stepwise:
            start = self._start
            cards.append(self._rows.stepwise_card(length - dropped) if start is None else start)
        # The folds judge the ranking. No card that they prefer may lose the cut-off, or the floor.
        fitness = self._rows.fitness(settings, self._cut_off)
        misses = np.concatenate([fitness.misses(card[None]) for card in cards])
        allowed = (misses <= misses[0] + LOST_CUT_OFF) & _as_fair(trial, cards, best)
        place = int(np.flatnonzero(allowed)[-1])
        card, stepwise, dropped = cards[place], place > dropped, min(place, dropped)
        lengths = [
            {"questions": length - place, "search": searched, "stepwise": unsearched}
            for place, (searched, unsearched) in enumerate(rates.mean(axis=0).T.tolist())
        ]
        in_folds = [check.cards[stepwise][dropped] for check in checks if self._start is None]
        unsearched = tuple(check.cards[1][0] for check in checks)
        return Choice(card, float(not stepwise), in_folds, tuple(reversed(lengths)), unsearched)

    def in_folds(self, checks: list[_Check]) -> list[np.ndarray]:
        stepwise, dropped = _kept_by(checks)
        return [check.cards[stepwise][dropped] for check in checks]

    def fitted(self, genome: np.ndarray) -> Fitted:
        return self._bins.fitted(genome)

    def fold_scores(self, genome: np.ndarray, fold: int) -> np.ndarray:
        assert self.folds is not None
        return self._bins_of(fold).take(self.folds.unseen_rows(fold)).totals(genome)

    def _bins_of(self, fold: int) -> CardBins:
        return self._fold_bins[fold] if self._fold_bins else self._bins

    def smooth_scores(self, table: Table) -> np.ndarray:
        return self._rows.log_odds


def _as_fair(trial: Trial, cards: list[np.ndarray], best: np.ndarray) -> np.ndarray:
    violations = np.concatenate([trial.violations(card[None]) for card in (best, *cards)])
    return np.asarray(violations[1:] <= violations[0])


def _kept_by(checks: list[_Check]) -> tuple[int, int]:
    rates, areas, fair = zip(*((own.rates, own.areas, own.fair) for own in checks), strict=True)
    return model_to_keep(np.array(rates), np.array(areas), np.all(fair, axis=0))
