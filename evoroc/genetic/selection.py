"""Choosing parents by rank, a whole batch at once."""

import numpy as np

from evoroc.genetic.population import Population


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
