"""A trial of scorecards: on binned rows, from their stepwise fit."""

from collections.abc import Iterator

import numpy as np

from evoroc.gradient.descent import Rows
from evoroc.gradient.logistic import UNTUNED_RIDGE, fit_logistic
from evoroc.gradient.smooth import REFINE_TEMPERATURES
from evoroc.models.scorecard.fitness import ScorecardFitness
from evoroc.models.scorecard.floor import ScorecardFloor
from evoroc.models.scorecard.genome import Scorecards
from evoroc.models.scorecard.rows import BinnedRows
from evoroc.search.floor import Floor
from evoroc.search.methods import METHODS, SEED_METHODS, smooth
from evoroc.search.monitor import Monitor
from evoroc.search.trial import SEEDING_ENDS, Trial
from evoroc.search.weight_trial import WeightTrial
from evoroc.settings import SearchSettings
from evoroc.target import Target


class ScorecardTrial(Trial):
    def __init__(
        self,
        rows: BinnedRows,
        settings: SearchSettings,
        cut_off: Target,
        start: np.ndarray | None,
        monitor: Monitor,
    ) -> None:
        """The scorecard needs a cut-off near `cut_off`. `start` is a saved run's."""
        self.rows, self.start = rows, start
        fitness = ScorecardFitness(rows, settings.target, str(settings.fitness), cut_off)
        floor = Floor.of(settings, rows.sample, cut_off)
        self.misses = fitness.misses
        self._floor = ScorecardFloor(floor, rows, fitness) if floor else None
        self._pulls = self._floor.pulls if self._floor else np.zeros((0, 0))
        self.stepwise = self.untilted(rows.stepwise)
        best = self.stepwise if start is None else self.untilted(start)
        super().__init__(fitness, fitness.describe, best, settings, monitor, self._floor)

    def untilted(self, card: np.ndarray) -> np.ndarray:
        """As a genome."""
        return np.append(card, np.zeros(len(self._pulls), np.int32))

    def search(self) -> "ScorecardTrial":
        self.run(self._method, self._refinement)
        return self

    def _method(self, share_of_time: float) -> None:
        if (method := self.settings.method) == "ga":
            starts = self._seeds()
            self.evolve(Scorecards(self.rows, starts, self._pulls), starts, share_of_time)
        elif method == "logistic":
            self.follow(method, [(self.stepwise, "")])
        else:
            METHODS[method](weights := self._on_answers(self.best), share_of_time)
            self.notes += weights.notes
            self.follow(method, [(self._with_weights(self.best, weights.best), "")])

    def _refinement(self) -> Iterator[tuple[np.ndarray, str]]:
        card, weights = self.best, self._on_answers(self.best)
        jumps = self.rows.unpacked(card)[1, : weights.rows.features].astype(float)
        rounds = smooth(weights, jumps, REFINE_TEMPERATURES) if jumps.any() else ()
        return ((self._with_weights(card, own), note) for own, note in rounds)

    def _seeds(self) -> np.ndarray:
        if self.start is not None:
            self.milestones["start"] = self.best
            starts = self.best[None]
        elif self.settings.init == "random":
            starts = self.best[None][:0]
        else:
            starts = self.seed((name, self._seed(name)) for name in self.settings.seeds)
        return np.vstack([starts, self._floor.seeds()]) if self._floor else starts

    def _seed(self, name: str) -> np.ndarray:
        if name == "logistic":
            return self.stepwise
        cards = []
        for weights, _ in SEED_METHODS[name](self._on_answers(self.stepwise)):
            cards.append(self._with_weights(self.stepwise, weights))
            if self.should_stop(SEEDING_ENDS):
                break
        return self.fittest(np.array(cards))

    def _directions(self, card: np.ndarray) -> np.ndarray:
        """That a gradient method must keep at each cut; 0 for the bins of gaps and codes."""
        cuts, jumps = self.rows.unpacked(card)
        mergeable = cuts < self.rows.cuts.apart[self.rows.cuts.column[cuts]]
        return np.asarray((np.sign(jumps) * mergeable)[cuts > 0], int)

    def _on_answers(self, card: np.ndarray) -> WeightTrial:
        """For a gradient method, which sees a card's cuts as the columns of a matrix."""
        answers = self.rows.answers(card).astype(np.float32).T
        answers -= answers.mean(axis=0)
        rows = Rows.of(answers, self.rows.sample, self._directions(card))
        unwatched = Monitor(stop=self.monitor.stop)
        return WeightTrial(rows, fit_logistic(rows, UNTUNED_RIDGE), self.settings, None, unwatched)

    def _with_weights(self, card: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The same cuts, with jumps in proportion to these weights and on the scale of the odds."""
        rows, directions = self.rows, self._directions(card)
        weights = weights[: len(directions)]
        scores = sum(map(np.multiply, weights, rows.answers(card)), np.zeros(len(rows.sample)))
        if not (spread := scores.std()) > 0:
            return card
        weights = weights * (unit := rows.smooth.log_odds.std() / spread)
        jumps = np.rint(weights * rows.calibration(scores * unit)[0] * rows.scale.factor)
        changed, held = card.copy(), directions * (directions * jumps).clip(1)
        changed[rows.cuts.max_cuts :][: len(jumps)] = np.where(directions, held, jumps)
        return changed
