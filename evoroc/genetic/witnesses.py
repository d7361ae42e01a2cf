"""Members that are scored again on resuming, to notice another fitness or other constraints."""

import numpy as np
from numpy.typing import ArrayLike

from evoroc.genetic.checkpoint import State
from evoroc.genetic.evaluation import Scorer
from evoroc.genetic.loop import Genitor
from evoroc.genetic.pareto import ParetoPopulation
from evoroc.genetic.population import Population

# A value's last digits may vary with the batch that it is scored in, even in single precision.
SLACK = 1e-5
# Near an optimum of 0 all its digits may, so the best also get this share of the early slack.
EARLY_SHARE = 1e-4
RETRIES = 3


def early_witness(population: Population, score: Scorer) -> State:
    first, middle = population.objectives[[0, len(population) // 2]]
    witness = {"member": population.genomes[:1], "value": first, "slack": _slack([first, middle])}
    if score.constraints is not None:
        witness["constraints"] = score.constraints_of(witness["member"])
    return witness


def what_changed(search: Genitor, witness: State, score: Scorer, noisy: bool | None) -> str | None:
    """A noisy fitness, which does not even agree with itself, is taken on trust."""
    if ("constraints" in witness) != (score.constraints is not None):
        return "other constraints"
    best, values = _best_of(search)
    members = np.concatenate((witness["member"], best))
    now = score(members)
    found, expected = now.values.reshape(len(members), -1), np.vstack((witness["value"], values))
    if found.shape != expected.shape:
        return "another fitness"
    if score.constraints is not None and now.constraints[:1].shape != witness["constraints"].shape:
        return "other constraints"

    changed, slack = None, np.tile(EARLY_SHARE * witness["slack"], (len(members), 1))
    slack[0] = witness["slack"]
    if not np.allclose(found, expected, rtol=SLACK, atol=slack):
        changed = "another fitness"
    if score.constraints is not None:
        early, slack = witness["constraints"], _slack(witness["constraints"])
        same = np.allclose(now.constraints[:1], early, rtol=0, atol=slack)
        near = EARLY_SHARE * slack.max()
        if not (same and np.allclose(now.violations[1:], search.violation, rtol=SLACK, atol=near)):
            changed = "other constraints"
    if changed and noisy is None:
        noisy = any(not _equal(score(members), now) for _ in range(RETRIES))
    return None if noisy else changed


def _best_of(search: Genitor) -> tuple[np.ndarray, np.ndarray]:
    """What the result would return, and its objectives."""
    population = search.population
    if isinstance(population, ParetoPopulation):
        return population.genomes[: population.front], population.values[: population.front]
    return search.fame.best[None], np.array([[search.fame.value]])


def _slack(rows: ArrayLike) -> np.ndarray:
    return SLACK * np.nan_to_num(np.abs(rows), posinf=0).max(axis=0)


def _equal(some: tuple[np.ndarray, ...], others: tuple[np.ndarray, ...]) -> bool:
    pairs = zip(some, others, strict=True)
    return all(one is None or np.array_equal(one, other, equal_nan=True) for one, other in pairs)
