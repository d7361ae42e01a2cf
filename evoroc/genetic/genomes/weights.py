"""Unbounded real vectors, searched around their starts."""

import math

import numpy as np

from evoroc.genetic.genomes.genome import Genome

BLEND_ALPHA = 0.25  # the usual 0.5 scatters children too widely once there are many genes
MUTATED_SHARE = 0.1
FIRST_STEP = 0.1  # of the start's length
ENTRY_GOAL = 0.3  # the share of children that a well-sized step gets into the population
ROUND = 32  # children, whose parents show where the population is
CATCHING_UP = 0.65  # of the way, in a round, by the trail that it leaves
LEAD = 1.8  # of the children over the population, in that trail's distance behind it
ALL_PAIRS, OWN_PAIR = 0.45, 0.38  # a child's standard deviations, in differences between parents
ENTRY_GOAL_OF_EQUALS = 0.55
LEAPING_SHARE, LEAP = 0.25, 2.5  # of the children; in first steps


class Weights(Genome):
    """`step` is the length of a whole child's move. No gene goes against its entry in `signs`."""

    def __init__(self, starts: np.ndarray, signs: np.ndarray | None = None) -> None:
        self._signs = signs
        self._starts = np.array(list({self.key(start): start for start in starts}.values()))
        self.step = FIRST_STEP * (np.linalg.norm(starts, axis=1).mean() or 10)
        self._shortest, self._longest = self.step * 1e-4, self.step * 10

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Each start in turn, with every gene jogged."""
        genes = self._starts.shape[1]
        copies = np.resize(self._starts, (count, genes))
        return copies + rng.normal(0, self.step / math.sqrt(genes), copies.shape)

    def mate(
        self, mothers: np.ndarray, fathers: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """BLX-alpha: each gene lands between its parents', or a little beyond."""
        mothers += rng.uniform(-BLEND_ALPHA, 1 + BLEND_ALPHA, mothers.shape) * (fathers - mothers)
        return mothers

    def mutate(self, children: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Gaussian noise on a tenth of the genes."""
        count, genes = children.shape
        moved = math.ceil(MUTATED_SHARE * genes)
        places = np.arange(count)[:, None], (genes * rng.random((count, moved))).astype(np.intp)
        children[places] += rng.normal(0, self.step / math.sqrt(moved), (count, moved))
        return children

    def repair(self, candidates: np.ndarray) -> np.ndarray:
        if self._signs is None:
            return candidates
        return np.where(candidates * self._signs < 0, 0, candidates)

    def adapt(self, entered: int, children: int) -> None:
        """Lengthen the step while many children get in, and shorten it while few do."""
        self._stretch((entered - ENTRY_GOAL * children) / max(children, ROUND))

    def _stretch(self, log_factor: float) -> None:
        self.step = min(max(self.step * math.exp(log_factor), self._shortest), self._longest)


class MovingWeights(Weights):
    """For a fitness that goes by the weights' direction. A child has many parents.

    It starts from their centre, which averages away the luck that each had on these rows, and some
    way ahead, where the population is heading.
    """

    def __init__(
        self, starts: np.ndarray, signs: np.ndarray | None = None, population: int = 2 * ROUND
    ) -> None:
        super().__init__(starts, signs)
        self._population, self._leap = population, LEAP * self.step
        self._centre = self._trail = self._starts.mean(axis=0)
        self._differences = self._starts[:0]  # between the parents of the latest pairs

    def mate(
        self, mothers: np.ndarray, fathers: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Scattered by all pairs' differences, and gene by gene by that of the child's own."""
        (count, genes), own = mothers.shape, fathers - mothers
        self._differences = np.concatenate([own[:ROUND], self._differences])[:ROUND]
        pairs = len(self._differences)
        draws = rng.random((count, genes + pairs)) - 0.5
        children = draws[:, genes:] @ self._differences * (ALL_PAIRS * math.sqrt(12 / pairs))
        children += draws[:, :genes] * own * (OWN_PAIR * math.sqrt(12))
        return children + self._ahead((mothers + fathers).sum(axis=0) / (2 * count), count)

    def _ahead(self, centre: np.ndarray, pairs: int) -> np.ndarray:
        share = min(1, pairs / min(ROUND, self._population))
        self._centre = centre = self._centre + share * (centre - self._centre)
        heading = centre - self._trail
        self._trail = self._trail + share * CATCHING_UP * heading
        # A heading feeds on itself where no fitness checks it: in length, and on a plateau.
        heading -= centre * (heading @ centre / (centre @ centre or 1))
        heading /= max(1, math.sqrt(heading @ heading) / self._longest)
        # A batch that can replace the whole population has already moved it far.
        return centre + LEAD * math.sqrt(min(1, self._population / (2 * pairs))) * heading

    def mutate(self, children: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Some also leap in one gene, however short the step, so a settled search can go on."""
        children, (count, genes) = super().mutate(children, rng), children.shape
        places = (rng.random(count) * (genes / LEAPING_SHARE)).astype(np.intp)
        (leaping,) = (places < genes).nonzero()
        children[leaping, places[leaping]] += rng.normal(0, self._leap, len(leaping))
        return children

    def adapt(self, entered: int, children: int) -> None:
        # Of children that are just as good as the members, this many would get in.
        equals = self._population * math.log1p(children / self._population)
        self._stretch(2 * (entered - ENTRY_GOAL_OF_EQUALS * equals) / max(children, ROUND))
