"""Selection, crossover and mutation.

Ours keep DEAP's conventions (change in place, return a tuple), but take a whole batch of
genomes, one a row, and draw from a NumPy Generator.
"""

import math
from dataclasses import dataclass

import numpy as np

from evoroc.genetic.population import Population

BLEND_ALPHA = 0.25  # the usual 0.5 scatters children too widely once there are many genes
MUTATED_SHARE = 0.1
FIRST_STEP = 0.1  # of the start's length
ENTRY_GOAL = 0.3  # the share of children that a well-sized step gets into the population


def linear_ranks(uniform: np.ndarray, size: int, bias: float) -> np.ndarray:
    """GENITOR's ranks: the best is `bias` times as likely to be drawn as the median."""
    root = np.sqrt(bias**2 - 4 * (bias - 1) * uniform)
    return np.minimum(2 * size * uniform / (bias + root), size - 1).astype(np.intp)


def select_by_rank(
    population: Population, pairs: int, bias: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Copies of the mothers and of the fathers. No member is paired with itself."""
    genomes = population.genomes
    mothers, fathers, spares = linear_ranks(rng.random((3, pairs)), len(genomes), bias)
    np.copyto(fathers, spares, where=mothers == fathers)
    while len(genomes) > 1 and (same := np.flatnonzero(mothers == fathers)).size:
        fathers[same] = linear_ranks(rng.random(same.size), len(genomes), bias)
    return genomes.take(mothers, axis=0), genomes.take(fathers, axis=0)


def blend(
    mothers: np.ndarray, fathers: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """BLX-alpha: each gene lands between its parents', or a little beyond."""
    shares = rng.uniform(-BLEND_ALPHA, 1 + BLEND_ALPHA, mothers.shape)
    shift = shares * (fathers - mothers)
    mothers += shift
    fathers -= shift
    return mothers, fathers


@dataclass
class GaussianMutation:
    """Moves a tenth of the genes. `step` is the length of a whole child's move."""

    step: float
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self._range = (self.step * 1e-4, self.step * 10)

    def __call__(self, children: np.ndarray) -> tuple[np.ndarray]:
        count, genes = children.shape
        moved = math.ceil(MUTATED_SHARE * genes)
        places = (
            np.arange(count)[:, None],
            (genes * self.rng.random((count, moved))).astype(np.intp),
        )
        children[places] += self.rng.normal(0, self.step / math.sqrt(moved), (count, moved))
        return (children,)

    def adapt(self, entered: int, children: int) -> None:
        """Lengthen the step while many children get in, and shorten it while few do."""
        shortest, longest = self._range
        change = math.exp((entered - ENTRY_GOAL * children) / max(children, 32))
        self.step = min(max(self.step * change, shortest), longest)
