"""Unbounded real vectors, searched around their starts."""

import math

import numpy as np

from evoroc.genetic.genomes.genome import Genome

BLEND_ALPHA = 0.25  # the usual 0.5 scatters children too widely once there are many genes
MUTATED_SHARE = 0.1
FIRST_STEP = 0.1  # of the start's length
ENTRY_GOAL = 0.3  # the share of children that a well-sized step gets into the population
ROUND = 32  # children, whose parents show where the population is
CATCHING_UP = 0.3  # of the way, in a round, by the trail that it leaves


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
        change = math.exp((entered - ENTRY_GOAL * children) / max(children, ROUND))
        self.step = min(max(self.step * change, self._shortest), self._longest)


class MovingWeights(Weights):
    """A child also goes some way further in the direction that the population is moving."""

    def __init__(self, starts: np.ndarray, signs: np.ndarray | None = None) -> None:
        super().__init__(starts, signs)
        self._centre = self._trail = self._starts.mean(axis=0)

    def mate(
        self, mothers: np.ndarray, fathers: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        share = min(1, len(mothers) / ROUND)
        self._centre = self._centre + share * ((mothers + fathers).mean(axis=0) / 2 - self._centre)
        heading = self._centre - self._trail
        self._trail = self._trail + share * CATCHING_UP * heading
        children = super().mate(mothers, fathers, rng)
        children += rng.random((len(children), 1)) * heading
        return children
