"""Where each descent of the Gaussian begins, how wide, and with how many samples.

The first is quick, and is all that a landscape with one valley needs. Then three kinds take turns:
NEAR the best, in the shape that was learnt there; LARGE generations, which see through ripples;
and short tries FAR away, for separate basins. The turn goes to the kind that has cost least.
"""

import math
from typing import NamedTuple

import numpy as np

from evoroc.genetic.covariance import WORST, Descent, Pace, Standing
from evoroc.genetic.genomes.axes import unfolded


class Kind(NamedTuple):
    pace: Pace
    steps: tuple[float, float]  # the first is drawn between these shares of the range
    price: float  # of an evaluation


NEAR, LARGE, FAR, FIRST, POLISH = range(5)
KINDS = [
    Kind(Pace(haste=2.5, unbiased=0.0, hopeless=0.01), steps=(0.003, 0.06), price=3),
    Kind(Pace(haste=1.5, unbiased=0.0, hopeless=0.01), steps=(0.2, 0.2), price=1),
    Kind(Pace(haste=1.0, unbiased=0.0, hopeless=0.1), steps=(0.1, 0.1), price=1),
    Kind(Pace(haste=2.5, unbiased=0.6, hopeless=0.01), steps=(0.2, 0.2), price=0),
    Kind(Pace(haste=2.5, unbiased=0.6, hopeless=0.01), steps=(0.003, 0.003), price=0),
]
DISCOUNT = 0.25  # on the cost of a descent that set a record
# A LARGE generation is this many times the smallest, and grows by half each time, up to a point.
LARGER, GROWTH, MOST_GROWTHS = 8, 1.5, 6


class Restarts:
    def __init__(self, descent: Descent, bounded: bool, rng: np.random.Generator) -> None:
        self._descent, self._bounded, self._rng = descent, bounded, rng
        self.kind, self.costs, self.large = FIRST, np.zeros(FIRST), 0
        # The best that any descent has ended on or was given to polish, and the shape learnt there.
        self.reached, self.shape = WORST, descent.round

    @property
    def pace(self) -> Pace:
        return KINDS[self.kind].pace

    def close(self) -> bool:
        """Take stock of the descent that has ended, and say whether it set a record."""
        ended = self._descent
        gained = ahead(ended.best, self.reached)
        if self.kind < FIRST:
            self.costs[self.kind] += (
                ended.tried * KINDS[self.kind].price * (DISCOUNT if gained else 1)
            )
        if ended.best < self.reached:
            self.reached, self.shape = ended.best, ended.shape
        return gained

    def begin(self, best: np.ndarray, kind: int | None = None) -> None:
        """The next descent, of this kind or else of the one whose turn it is."""
        if self._bounded:
            best, anywhere, extent = unfolded(best), self._rng.uniform(0.15, 0.85, len(best)), 1.0
        else:  # the best's distance from 0 stands for the range
            extent = max(1.0, abs(best).max())
            anywhere = best + self._rng.normal(0, extent / 2, len(best)) * (kind != FIRST)
        self.kind = int(self.costs.argmin()) if kind is None else kind
        generation, (least, most) = 4 + int(3 * math.log(len(best))), KINDS[self.kind].steps
        if self.kind == LARGE:
            generation = int(generation * LARGER * GROWTH ** min(self.large, MOST_GROWTHS))
            self.large += 1
        mean = best if self.kind in (NEAR, POLISH) else anywhere
        shape = self.shape if self.kind == NEAR else self._descent.round
        step = extent * least * (most / least) ** self._rng.random()
        self._descent.begin(mean, step, shape, generation)


def ahead(one: Standing, other: Standing) -> bool:
    """By more than the last digits."""
    violation, value = one
    return (violation * (1 + 1e-9), value + 1e-9 * abs(value)) < other
