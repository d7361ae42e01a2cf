"""The DEAP toolbox that a search breeds with: the genome's operators, or the user's."""

import random
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from deap import base

from evoroc.errors import InputError
from evoroc.genetic.genomes.genome import Genome
from evoroc.genetic.population import Individual, Population
from evoroc.genetic.selection import select_by_rank

_global_random_lock = threading.RLock()


def build_toolbox(
    genome: Genome, bias: float, rng: np.random.Generator, overrides: Any
) -> base.Toolbox:
    """`select`, `mate` and `mutate`, each for a whole batch."""
    toolbox = base.Toolbox()
    toolbox.register("select", select_by_rank, bias=bias, rng=rng)
    toolbox.register("mate", genome.mate, rng=rng)
    toolbox.register("mutate", genome.mutate, rng=rng)
    for name, operator in user_operators(overrides).items():
        toolbox.register(name, _FOR_A_BATCH[name], operator)
    return toolbox


def user_operators(overrides: Any) -> dict[str, Callable[..., Any]]:
    if overrides is None:
        return {}
    if isinstance(overrides, Mapping):
        found = dict(overrides)
    else:
        found = {n: getattr(overrides, n) for n in _FOR_A_BATCH if hasattr(overrides, n)}
    usable = all(name in _FOR_A_BATCH and callable(found[name]) for name in found)
    if not usable or not (found or isinstance(overrides, base.Toolbox)):
        raise InputError("toolbox must be a deap.base.Toolbox with select, mate or mutate.")
    return found


def _select_pairs(select: Callable[..., Any], population: Population, pairs: int) -> Any:
    members = population.individuals()
    chosen = [_genomes("select", select(list(members), 2), 2, members[0]) for _ in range(pairs)]
    return np.stack(chosen, axis=1)


def _mate_pairs(mate: Callable[..., Any], mothers: np.ndarray, fathers: np.ndarray) -> Any:
    pairs = zip(_individuals(mothers), _individuals(fathers), strict=True)
    return np.array([_genomes("mate", mate(*pair), 2, mothers[0])[0] for pair in pairs])


def _mutate_each(mutate: Callable[..., Any], children: np.ndarray) -> Any:
    return np.array(
        [_genomes("mutate", mutate(c), 1, children[0])[0] for c in _individuals(children)]
    )


def _individuals(genomes: np.ndarray) -> list[Individual]:
    return [Individual(genes, (), genomes.dtype) for genes in genomes]


def _genomes(name: str, returned: Any, count: int, like: np.ndarray) -> np.ndarray:
    try:
        return np.array(list(returned)[:count], like.dtype).reshape(count, len(like))
    except (TypeError, ValueError):
        raise InputError(
            f"toolbox.{name} must return a tuple or list of {count} individual(s) with "
            f"{len(like)} genes, as DEAP's operators do."
        ) from None


_FOR_A_BATCH = {"select": _select_pairs, "mate": _mate_pairs, "mutate": _mutate_each}


@contextmanager
def seeded_global_random(seed: int) -> Iterator[None]:
    """Stock operators draw from the global generators: seed them, and put them back after."""
    with _global_random_lock:
        python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed % 2**32)  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002
