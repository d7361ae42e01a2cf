import numpy as np
import pytest
from deap import tools
from hypothesis import given
from hypothesis import strategies as st

import evoroc
from evoroc import Bits, InputError, Integers, Permutation, Reals, evolve
from evoroc.genetic import memory


def distance(W):
    return abs(W - np.arange(W.shape[1]) % 3).sum(axis=1)


def scored(fitness=distance, **call):
    """Every candidate that the fitness got, and the result."""
    seen = []
    result = evolve(lambda W: seen.extend(map(tuple, W.tolist())) or fitness(W), **call)
    assert result.logbook[-1]["evaluations"] == len(seen)
    return seen, result


class Route(Permutation):
    def key(self, candidate):
        return min(candidate.tobytes(), candidate[::-1].tobytes())


class FromZero(evoroc.Genome):
    """Its samples cover one of its 20 candidates."""

    def sample(self, count, rng):
        return np.zeros((count, 1), np.int8)

    def mate(self, mothers, fathers, rng):
        return mothers

    def mutate(self, children, rng):
        return (children + rng.integers(-1, 2, children.shape)).clip(0, 19)


@pytest.mark.parametrize(
    "call",
    [
        {"genome": Integers(0, [9] * 5)},
        {"genome": Bits(30), "constraints": lambda W: W.sum(axis=1) - 5},
        {"genome": Bits(14), "fitness": lambda W: np.column_stack([distance(W), distance(~W)])},
        {"genome": Permutation(8), "toolbox": {"mutate": tools.mutInversion}},
    ],
)
@pytest.mark.parametrize(("noisy", "repeats"), [(None, 8), (False, 0)])
def test_the_budget_goes_to_distinct_candidates(call, noisy, repeats):
    seen, _ = scored(**call, evaluations=2000, noisy=noisy)
    assert (len(seen), len(set(seen))) == (2000, 2000 - repeats)


@pytest.mark.parametrize(
    ("genome", "size"),
    [(Bits(10), 1024), (Integers(0, [4, 0, 6]), 35), (Route(5), 60), (FromZero(), 20)],
)
def test_a_small_space_is_exhausted_and_the_search_ends(genome, size):
    seen, result = scored(genome=genome, evaluations=10**9, noisy=False)
    assert len(seen) == len(set(seen)) == size
    assert result.logbook[-1]["best"] == distance(np.array(seen)).min()


@pytest.mark.parametrize("genome", [Bits(2), Integers(0, [9] * 5)])
def test_a_noisy_fitness_is_recognised_and_scored_again_to_the_end_of_the_budget(genome):
    noise = np.random.default_rng(0).random
    seen, _ = scored(lambda W: distance(W) + 1e-6 * noise(len(W)), genome=genome, evaluations=2000)
    assert len(set(seen)) < 1500 < len(seen) == 2000


def test_noisy_says_whether_to_remember_for_any_genome():
    assert len(scored(genome=Bits(2), evaluations=300, noisy=True)[0]) == 300
    corner = {"genome": Reals(3, [4, 4]), "evaluations": 1500}
    assert len(set(scored(**corner)[0])) < len(set(scored(**corner, noisy=False)[0])) == 1500
    with pytest.raises(InputError, match="noisy= must be True or False"):
        evolve(distance, genome=Bits(2), noisy="no")


def test_the_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(memory, "CAPACITY", 100)
    genome, rng = Bits(40), np.random.default_rng(0)
    own = memory.Memory(genome, False, rng, trusted=True)
    for _ in range(20):
        own.scored(genome.sample(30, rng), lambda W: memory.Scores(1.0 * distance(W)), None)
        assert 30 <= len(own.known) <= 100


@given(st.lists(st.integers(0, 2**64 - 1), min_size=1, max_size=5))
def test_a_fingerprint_matches_its_plain_twin(genes):
    bits = 0
    for gene in genes:
        bits = ((bits ^ gene) + 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        bits ^= bits >> 31
    assert memory.fingerprints(np.array([genes], np.uint64)).item() % 2**64 == bits
