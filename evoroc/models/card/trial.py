"""A trial of cards: on binned rows, from their stepwise card."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import expit

from evoroc.genetic.evolution import evolution
from evoroc.gradient.descent import Rows
from evoroc.gradient.logistic import UNTUNED_RIDGE, fit_logistic
from evoroc.gradient.smooth import REFINE_TEMPERATURES
from evoroc.models.card.bins import CardBins
from evoroc.models.card.fitness import CardFitness
from evoroc.models.card.floor import CardFloor
from evoroc.models.card.genome import Cards
from evoroc.models.card.options import MOST_POINTS
from evoroc.models.card.stepwise import roundings, stepwise
from evoroc.roc.sample import Sample, mean_one
from evoroc.search.floor import Floor
from evoroc.search.methods import (
    METHODS,
    SEED_METHODS,
    smooth,
)
from evoroc.search.monitor import Monitor
from evoroc.search.trial import SEEDING_ENDS, Trial
from evoroc.search.weight_trial import WeightTrial
from evoroc.settings import SearchSettings
from evoroc.target import Target

FURTHER_STEPS = (
    3  # of the stepwise fit, past the card's length, for the probabilities that smooth labels
)
SHORTENING_EVALUATIONS = 256  # for each shorter card


class BinnedRows:
    """Rows with their positives first, and all that is known of them before a search."""

    def __init__(self, bins: CardBins, sample: Sample, line: np.ndarray, length: int) -> None:
        """`line` holds the rows' log odds by the linear model."""
        self.bins, self.sample, self.length = bins, sample, length
        self.lengths = range(length, max(1, len(bins.required)) - 1, -1)  # that a card may have
        self._stepwise = stepwise(
            bins.codes,
            bins.sizes,
            bins.unordered,
            sample.positive,
            length + FURTHER_STEPS,
            mean_one(sample.weight),
            bins.signs,
            bins.required,
        )
        self.log_odds = (self._stepwise.log_odds + line) / 2

    def genome(self, length: int) -> Cards:
        bins, found = self.bins, self._stepwise
        return Cards(
            length,
            MOST_POINTS,
            sizes=bins.sizes,
            unordered=bins.unordered,
            closed=bins.closed,
            order=found.order,
            candidates=found.candidates,
            promise=found.promise,
            signs=bins.signs,
            required=bins.required,
        )

    def stepwise_card(self, length: int) -> np.ndarray:
        return self.genome(length).tidied(self._stepwise.steps[:length][-1].rounded()[None])[0]

    def fitness(self, settings: SearchSettings, cut_off: Target) -> CardFitness:
        bins, probabilities = self.bins, expit(self.log_odds)
        arguments = self.sample, probabilities, settings.target, str(settings.fitness), cut_off
        return CardFitness(bins.codes, bins.sizes, bins.unordered, *arguments)


class CardTrial(Trial):
    def __init__(
        self,
        rows: BinnedRows,
        settings: SearchSettings,
        cut_off: Target,
        start: np.ndarray | None,
        monitor: Monitor,
    ) -> None:
        """The card needs a cut-off near `cut_off`. `start` is a saved run's card."""
        self.rows, self.start, self.genome = rows, start, rows.genome(rows.length)
        best = rows.stepwise_card(rows.length) if start is None else start
        fitness = rows.fitness(settings, cut_off)
        floor = Floor.of(settings, rows.sample, cut_off)
        constraints = CardFloor(floor, fitness, rows.bins.codes, rows.bins.sizes) if floor else None
        super().__init__(fitness, fitness.describe, best, settings, monitor, constraints)

    def search(self) -> "CardTrial":
        self.run(self._method, self._refinement)
        return self

    def _method(self, share_of_time: float) -> None:
        if (method := self.settings.method) == "ga":
            self.evolve(self.genome, self._seeds(), share_of_time)
            self._drop_idle_questions()
        elif method == "logistic":
            self.follow(method, [(self.rows.stepwise_card(self.rows.length), "")])
        else:
            METHODS[method](weights := self._on_answers(self.best), share_of_time)
            self.notes += weights.notes
            self.follow(method, [(self._rounded(self.best, weights.best[None]), "")])

    def _refinement(self) -> Iterator[tuple[np.ndarray, str]]:
        card, weights = self.best, self._on_answers(self.best)
        rounds = smooth(weights, _asked(card)[:, 2].astype(float), REFINE_TEMPERATURES)
        return ((self._rounded(card, own[None]), note) for own, note in rounds)

    def shorter(self, card: np.ndarray) -> Iterator[np.ndarray]:
        """This card, then the best that a brief search finds for each smaller length in turn."""
        yield card
        for length in self.rows.lengths[1:]:
            genome, asked = self.rows.genome(length), _asked(card)
            starts = genome.tidied(asked[None] if len(asked) <= length else _without_each(asked))
            starts = np.vstack([starts, self.rows.stepwise_card(length)])
            card = self.fittest(starts)
            if self.settings.method == "ga" and not self.should_stop():
                plan = replace(self.plan, budget=SHORTENING_EVALUATIONS, population=16)
                card = evolution(
                    genome, self.fitness, starts, plan, lambda *_: False, self.constraints
                ).weights
            yield card

    def _seeds(self) -> np.ndarray:
        if self.start is not None:
            self.milestones["start"] = self.start
            return self.start[None]
        if self.settings.init == "random":
            return self.genome.sample(1, np.random.default_rng([self.settings.seed, 2]))
        return self.seed((name, self._seed(name)) for name in self.settings.seeds)

    def _seed(self, name: str) -> np.ndarray:
        card = self.rows.stepwise_card(self.rows.length)
        if name == "logistic":
            return card
        rounds = []
        for weights, _ in SEED_METHODS[name](self._on_answers(card)):
            rounds.append(weights[: len(_asked(card))])
            if self.should_stop(SEEDING_ENDS):
                break
        return self._rounded(card, np.array(rounds))

    def _on_answers(self, card: np.ndarray) -> WeightTrial:
        """For a gradient method, which sees a card's answers as the columns of a matrix."""
        answers = np.array(list(self.rows.bins.answers(card)), np.float32).T
        rows = Rows.of(answers - answers.mean(axis=0), self.rows.sample)
        unwatched = Monitor(stop=self.monitor.stop)
        return WeightTrial(rows, fit_logistic(rows, UNTUNED_RIDGE), self.settings, None, unwatched)

    def _rounded(self, card: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The fittest card with these questions, and points that round a row of `weights`."""
        points = np.unique(np.concatenate(list(map(roundings, weights))), axis=0)
        cards = np.repeat(_asked(card)[None], len(points), axis=0)
        cards[:, :, 2] = points
        return self.fittest(self.genome.tidied(cards))

    def _drop_idle_questions(self) -> None:
        while len(asked := _asked(self.best)) > self.rows.lengths[-1]:
            cards = self.genome.tidied(_without_each(asked))  # a required column comes back
            card = self.fittest(cards[np.count_nonzero(cards[:, 2::3], axis=1) < len(asked)])
            violation, gap = float(self.violations(card[None])[0]), self.gap(card)
            if (violation, gap) > (self.best_violation, self.gap(self.best)):
                return
            self.best, self.best_gap, self.best_violation = card, gap, violation


def _asked(card: np.ndarray) -> np.ndarray:
    rows = card.reshape(-1, 3)
    return rows[rows[:, 2] != 0]


def _without_each(asked: np.ndarray) -> np.ndarray:
    return np.array([np.delete(asked, place, axis=0) for place in range(len(asked))])
