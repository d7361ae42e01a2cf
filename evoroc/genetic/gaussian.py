"""Sharing each batch between a genome's own moves and a Gaussian that descends again and again.

The Gaussian needs many samples before it pays, so its share cannot follow its gains. It gets what
the moves do not need: their share fades while none of them jumps to a better place.
"""

from collections.abc import Callable

import numpy as np

from evoroc.genetic.covariance import WORST, Descent
from evoroc.genetic.genomes.axes import WHOLE, Axes, folded, place
from evoroc.genetic.loop import Breeding
from evoroc.genetic.pareto import ParetoPopulation
from evoroc.genetic.population import Population
from evoroc.genetic.restarts import FIRST, POLISH, Restarts, ahead
from evoroc.genetic.scores import Scores

CLAIM = 0.6  # the Gaussian's least share, of what is not reserved for the moves
PATIENCE = 3  # children of the moves for each gene, without a jump, after which their share halves
JUMP = 0.01  # of a gene's range
# Each time that the moves beat a whole descent, the patience grows and the claim shrinks so much.
WIN, MOST_WINS = 4, 3
GRAIN = 0.2  # the least standard deviation of a whole number


class WithGaussian:
    """The moves always keep the share `reserved`. The Gaussian joins them once it is `needed`.

    Its samples are the best member, with new values on the `axes`.
    """

    def __init__(
        self,
        moves: Breeding,
        axes: Axes,
        reserved: float,
        rng: np.random.Generator,
        *,
        started: bool,
        needed: Callable[[], bool] = lambda: True,
    ) -> None:
        self.moves, self._axes, self._reserved, self._rng = moves, axes, reserved, rng
        self._started, self._needed, self._bounded = started, needed, axes.bounded
        grain = np.where(axes.kinds >= WHOLE, GRAIN / axes.span, 0)
        self.descent = Descent(grain, widest=0.5 if self._bounded else 1e100)
        self.restarts = Restarts(self.descent, self._bounded, rng)
        self.idle, self.jumped, self.wins = 0, False, 0
        self._children = self._best = np.empty(0)
        self._record = WORST
        self._moved: int | None = None

    def breed(self, population: Population, count: int) -> np.ndarray:
        if isinstance(population, ParetoPopulation) or not (self.descent.tried or self._needed()):
            return self.moves.breed(population, count)  # a Gaussian needs one order of merit
        self._best, self._record = (
            population.genomes[0],
            (population.violation, population.values[0]),
        )
        if not self.descent.step:
            self._descend_anew()
        proven = WIN**self.wins
        patience = PATIENCE * (len(self._axes.columns) + 5) * proven
        share = (1 - CLAIM / proven) * patience / (patience + self.idle)
        share += self._reserved * (1 - share)
        self._moved = moved = int(count * share + self._rng.random())
        self._children = children = self._best[None].repeat(count, axis=0)
        if moved:
            children[:moved] = self.moves.breed(population, moved)
        if moved < count:
            unit = self.descent.sample(count - moved, self._rng)
            place(children[moved:], folded(unit) if self._bounded else unit, *self._axes)
        return children

    def mutate(self, children: np.ndarray) -> np.ndarray:
        return self.moves.mutate(children)

    def learn(self, scores: Scores, entered: int) -> int:
        moved, count = self._moved, len(scores.values)
        if moved is None:
            return self.moves.learn(scores, entered)
        if moved:
            self.moves.learn(own := scores.rows(slice(moved)), entered * moved // count)
            self.idle += moved
            if self._any_jump(self._children[:moved][own.better_than(*self._record)]):
                self.idle, self.jumped = 0, True
        if moved < count:
            self.descent.learn(scores.rows(slice(moved, None)), self._record, self.restarts.pace)
        return moved

    def restart(self) -> None:
        self.moves.restart()

    def _any_jump(self, better: np.ndarray) -> bool:
        """Far from the best member along an axis, or unlike it only in other genes."""
        if not len(better):
            return False
        apart = abs(self._axes.unit(better) - self._axes.unit(self._best)).max(axis=1)
        return bool(((apart > JUMP) | (apart == 0)).any())

    def _descend_anew(self) -> None:
        """From the best member if the user or the moves found it, and otherwise by turns."""
        restarts, best = self.restarts, self._axes.unit(self._best)
        if not self.descent.tried:
            restarts.begin(best, POLISH if self._started else FIRST)
            return
        if restarts.close():
            self.idle = 0  # the moves have a new best to work on
        if self.jumped and ahead(self._record, restarts.reached):
            restarts.reached, self.wins = self._record, min(self.wins + 1, MOST_WINS)
            restarts.begin(best, POLISH)
        else:
            self.wins = max(self.wins - 1, 0)
            restarts.begin(best)
        self.jumped = False
