import numpy as np
import pytest
from deap import base, tools
from hypothesis import given
from hypothesis import strategies as st

import evoroc
from evoroc import Bits, InputError, Integers, Permutation, Reals, evolve
from evoroc.genetic.genomes import axes, bits, permutation
from evoroc.genetic.genomes.multi_operator import CROSS, MUTATE

LOW, HIGH = np.array([-3, 0, 5, 2, -40, 1]), np.array([3, 1, 5, 90, -10, 9])
GENOMES = {
    "reals": (Reals(LOW, HIGH), np.float64),
    "integers": (Integers(LOW, HIGH), np.int64),
    "bits": (Bits(6), np.bool_),
    "permutation": (Permutation(6), np.int64),
}
STOCK = {
    "none": [],
    "slices": [("mate", tools.cxTwoPoint), ("mutate", tools.mutShuffleIndexes, 0.3)],
    "blend": [("mate", tools.cxBlend, 2.0), ("mutate", tools.mutGaussian, 0, 50, 0.5)],
    "choice": [("select", tools.selTournament, "tournsize"), ("mate", tools.cxUniform, 0.5)],
}


def toolbox_of(operators):
    toolbox = base.Toolbox()
    for name, function, *arguments in operators:
        if name == "select":
            toolbox.register(name, function, tournsize=3)
        else:
            toolbox.register(name, lambda *given, f=function, a=arguments: f(*given, *a))
    return toolbox if operators else None


@pytest.mark.parametrize("operators", STOCK)
@pytest.mark.parametrize("kind", GENOMES)
def test_the_fitness_sees_only_valid_genomes_in_their_own_dtype(kind, operators):
    (genome, dtype), seen = GENOMES[kind], []
    result = evolve(
        lambda W: seen.append(W) or np.sin(W @ np.arange(1.0, 7)),
        genome=genome,
        evaluations=500,
        toolbox=toolbox_of(STOCK[operators]),
    )
    assert {W.dtype for W in (*seen, result.weights, *result.population)} == {np.dtype(dtype)}
    seen = np.vstack(seen)
    assert len(seen) == (2**6 + 8 if kind == "bits" else 500)
    if kind == "permutation":
        assert (np.sort(seen) == np.arange(6)).all()
    elif kind != "bits":
        assert ((seen >= LOW) & (seen <= HIGH)).all()


@pytest.mark.parametrize(
    ("genome", "answer", "operators"),
    [
        (Bits(12), [1, 0] * 6, [("mate", tools.cxOnePoint), ("mutate", tools.mutFlipBit, 0.1)]),
        (Integers(0, [5] * 4), [0, 5, 2, 3], [("mutate", tools.mutUniformInt, 0, 5, 0.2)]),
        (Permutation(6), [3, 1, 5, 0, 2, 4], [("mate", tools.cxOrdered)]),
        (Permutation(6), [3, 1, 5, 0, 2, 4], [("mate", tools.cxPartialyMatched)]),
        (
            Reals(0, [1] * 2),
            [0.2, 0.9],
            [("mate", tools.cxBlend, 0.5), ("mutate", tools.mutPolynomialBounded, 20, 0, 1, 0.2)],
        ),
    ],
)
def test_each_genomes_stock_operators_find_a_hidden_answer(genome, answer, operators):
    def miss(W):
        return abs(W - np.array(answer)).sum(axis=1)

    result = evolve(miss, genome=genome, evaluations=1200, toolbox=toolbox_of(operators))
    assert result.weights == pytest.approx(answer, abs=0.002)


@pytest.mark.parametrize(("step", "child"), [(0.7, [-4, 6]), (-0.7, [-6, 4]), (-0.3, [-5, 5])])
def test_a_real_operator_on_integers_gives_the_nearest_integers(step, child):
    seen = []
    evolve(
        lambda W: seen.append(W) or np.where((W == [-5, 5]).all(axis=1), 0, np.nan),
        [-5, 5],
        genome=Integers(-9, [9, 9]),
        toolbox={
            "mate": lambda *pair: pair,
            "mutate": lambda genes: tools.mutGaussian(genes, step, 0, 1),
        },
        evaluations=65,
        noisy=True,
    )
    assert seen[-1].tolist() == [child]


def test_hidden_bits_and_integers_are_found_quickly():
    rng = np.random.default_rng(9)
    hidden, point = rng.random(150) < 0.5, rng.integers(-99, 99, 12)
    found = evolve(lambda W: (hidden != W).sum(axis=1), genome=Bits(150), evaluations=2500)
    assert found.weights.tolist() == hidden.tolist()
    found = evolve(
        lambda W: abs(W - point).sum(axis=1), genome=Integers(-99, [99] * 12), evaluations=3000
    )
    assert found.weights.tolist() == point.tolist()


def test_cities_on_a_circle_are_toured_in_order():
    places = np.exp(2j * np.pi * np.random.default_rng(0).permutation(30) / 30)
    result = evolve(
        lambda W: abs(places[W] - places[np.roll(W, 1, axis=1)]).sum(axis=1), genome=Permutation(30)
    )
    assert result.logbook[-1]["best"] == pytest.approx(60 * np.sin(np.pi / 30))


@pytest.mark.parametrize("objectives", [1, 2])
@pytest.mark.parametrize(("population", "batch"), [(2, 1), (None, 32)])
@pytest.mark.parametrize("genome", [Bits(1), Permutation(1), Integers([4], [4]), Reals([1], [1])])
def test_a_space_smaller_than_the_population_is_searched(genome, population, batch, objectives):
    result = evolve(
        lambda W: -1.0 * W.repeat(objectives, axis=1),
        genome=genome,
        evaluations=1300,
        population=population,
        batch=batch,
    )
    assert result.logbook[-1]["evaluations"] <= (1300 if isinstance(genome, Reals) else 2 + 8)
    assert result.weights == genome.sample(50, np.random.default_rng(0)).max()


def test_a_start_is_kept_unless_beaten_and_a_genome_can_be_used_again():
    genome, start = Bits(40), [1, 0] * 20
    first, second = (evolve(lambda W: np.zeros(len(W)), start, genome=genome) for _ in range(2))
    assert first.weights.tolist() == start
    np.testing.assert_array_equal(first.population, second.population)


class Letters(evoroc.Genome):
    step = 0

    def sample(self, count, rng):
        return rng.integers(97, 123, (count, 5), np.uint8)

    def mate(self, mothers, fathers, rng):
        return np.where(rng.random(mothers.shape) < 0.5, mothers, fathers)

    def mutate(self, children, rng):
        return children + rng.integers(-3, 4, children.shape) * (rng.random(children.shape) < 0.3)

    def repair(self, candidates):
        return candidates.clip(97, 122)


def test_a_genome_of_ones_own_is_repaired_and_keeps_its_dtype():
    word = np.frombuffer(b"zebra", np.uint8).astype(int) + np.array([9, 0, 0, 0, -9])
    result = evolve(lambda W: abs(W - word).sum(axis=1), genome=Letters())
    assert result.weights.tobytes() == b"zebra"


def test_a_subclass_of_a_built_in_genome_breeds_in_its_own_way():
    class FirstIsOff(Bits):
        def repair(self, candidates):
            return candidates & (np.arange(8) > 0)

    assert evolve(lambda W: -W.sum(axis=1), genome=FirstIsOff(8)).weights.tolist() == [0, *[1] * 7]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: evolve(sum, genome=Reals(0, 1)), "one number a gene"),
        (lambda: Reals([1, 0], 2, log=True), "above 0 on a log scale. See gene 1"),
        (lambda: Reals([0, 0], [1, 1, 1]), "one number a gene"),
        (lambda: Reals(["low"], [1]), "one number a gene"),
        (lambda: Reals([], []), "at least 1"),
        (lambda: Reals([0, 2], [1, 1]), "low at most high. See gene 1"),
        (lambda: Reals([0, -np.inf], np.nan), "lie within.*genes 0, 1"),
        (lambda: Integers([0.5], [3]), "whole numbers"),
        (lambda: Bits(2.5), "whole number"),
        (lambda: Permutation(10**10), "at most 1,000,000"),
        (lambda: evolve(sum), "starting vector, or a genome"),
        (lambda: evolve(sum, Bits(3)), "genome by name"),
        (lambda: evolve(sum, genome=Bits), "takes an instance"),
        (lambda: evolve(sum, [1, 0], genome=Bits(3)), "2 genes, but the genome has 3"),
        (lambda: evolve(sum, [[1, 0], [2, 0]], genome=Bits(2)), "this Bits in row 1"),
        (lambda: evolve(sum, [1, 1], genome=Permutation(2)), "does not fit"),
        (lambda: evolve(sum, [0.5], genome=Integers([0], [1])), "does not fit"),
        (lambda: evolve(sum, [1.5], genome=Reals([0], [1])), "does not fit"),
        (lambda: evolve(sum, genome=Bits(10**6), population=500), "at most 100,000,000"),
        (lambda: evolve(sum, np.ones(10**6), batch=500), "batch=500 is too large"),
        (lambda: evolve(sum, [1.0], population=10**9), "population="),
    ],
)
def test_bad_genomes_starts_and_sizes_are_refused_with_their_cause(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize("method", ["sample", "mate", "mutate"])
def test_a_genome_that_returns_no_batch_is_told_so(method):
    broken = type("Broken", (Letters,), {method: lambda *_: None})
    with pytest.raises(InputError, match=f"genome's {method} must return"):
        evolve(lambda W: W.sum(axis=1), genome=broken())


def plain_bits(child, father, other, move, u):
    n, mother = len(child), list(child)
    first, second = int(u[0] * n), int(u[1] * n)
    flips = {first}
    if move == MUTATE:
        more = min(sum(1 - u[2] <= 3.0**-k for k in range(1, 40)), n - 1)
        for place in ((first + k * (1 + int(u[1] * (n - 1)))) % n for k in range(1, more + 1)):
            flips ^= {place} - {first}
    elif move == bits.TRADE:
        unlike = [p % n for p in range(second, second + n) if child[p % n] != child[first]]
        flips |= set(unlike[:1])
    else:
        heads = [int(u[4 + g // 32] * 2**32) >> g % 32 & 1 for g in range(n)]
        taken = heads if move == CROSS else [a != b for a, b in zip(father, other, strict=True)]
        if move == bits.SPLICE:
            taken = [first <= g <= second or second < g < first for g in range(n)]
        child = [father[g] if taken[g] else child[g] for g in range(n)]
        flips = {int(u[2] * n)} if child in (mother, father) else set()
    return [bit != (g in flips) for g, bit in enumerate(child)]


def plain_order(child, father, _, move, u):
    one = int(u[0] * len(child))
    other = (one + 1 + int(u[1] * (len(child) - 1))) % len(child)
    start, stop = min(one, other), max(one, other) + 1
    old = child[start:stop]
    if move == permutation.SWAP:
        new = [old[-1], *old[1:-1], old[0]]
    elif move == permutation.SHIFT:
        moved, turn = min(1 + int(3 * u[2]), len(old) - 1), 1 if u[3] < 0.5 else -1
        new = (
            old[moved:] + old[:moved][::turn]
            if one < other
            else old[-moved:][::turn] + old[:-moved]
        )
    else:
        new = sorted(old, key=father.index)
        new = new if move == CROSS and new != old else old[::-1]
    return child[:start] + new + child[stop:]


def plain_numbers(mother, father, other, move, u, whole):
    mother, father, gene = np.array(mother), np.array(father), [0, 1, 3, 4, 5][int(u[0] * 5)]
    child, coins, snap = mother.copy(), np.insert(u[4:9], 2, 1), np.rint if whole else np.array
    if move == CROSS:
        child = np.where(coins < 0.5, father, mother)
    elif move == axes.DIFFERENCE:
        moved = snap(mother + min(1, 2 * u[1]) * (father - other)).clip(LOW, HIGH)
        child = np.where((coins <= u[2]) | (np.arange(6) == gene), moved, mother)
    if (child != mother).any() and (child != father).any():
        return child
    low, high = LOW[gene], HIGH[gene]
    least, most = (1e-8, 0.02) if move == axes.NUDGE else (0.02, 0.3)
    least, most = max(least * (high - low), 0.5 * whole), most * (high - low)
    step = max(whole, snap(least ** (1 - u[1]) * max(most, least) ** u[1]))
    step *= 1 if child[gene] == low or (u[2] < 0.5 and child[gene] < high) else -1
    drawn = low + (int(u[1] * (high - low + 1)) if whole else u[1] * (high - low))
    child[gene] = drawn if move == axes.REDRAW else np.clip(child[gene] + step, low, high)
    return child


@given(st.integers(0, 2**32), st.integers(2, 70), st.sampled_from(list(GENOMES)))
def test_every_move_matches_its_plain_twin(seed, n, kind):
    genome, twin = {
        "bits": (Bits(n), plain_bits),
        "permutation": (Permutation(n), plain_order),
        "reals": (Reals(LOW, HIGH), lambda *given: plain_numbers(*given, whole=False)),
        "integers": (Integers(LOW, HIGH), lambda *given: plain_numbers(*given, whole=True)),
    }[kind]
    rng = np.random.default_rng(seed)
    children, fathers = genome.sample(10, rng), genome.sample(10, rng)
    moves, draws = np.arange(10) % len(genome.MOVES), rng.random((10, genome.draws))
    given = children, fathers, np.roll(fathers, 1, axis=0), moves, draws
    expected = [twin(*row) for row in zip(*(part.tolist() for part in given), strict=True)]
    genome.vary(children, fathers, moves, draws)
    np.testing.assert_allclose(children, expected, atol=1e-12)


@given(st.integers(0, 2**32))
def test_a_move_on_a_log_scale_is_that_of_the_logarithms(seed):
    plain, scaled = Reals(LOW / 9, HIGH / 9), Reals(np.exp(LOW / 9), np.exp(HIGH / 9), log=True)
    rng = np.random.default_rng(seed)
    children, fathers = plain.sample(10, rng), plain.sample(10, rng)
    moves, draws, powers = np.arange(10) % 5, rng.random((10, plain.draws)), np.exp(children)
    scaled.vary(powers, np.exp(fathers), moves, draws)
    plain.vary(children, fathers, moves, draws)
    np.testing.assert_allclose(np.log(powers), children, atol=1e-9)


def test_a_log_scale_gives_each_power_of_ten_its_share_and_finds_a_tiny_optimum():
    genome = Reals(1e-12, [1, 1], log=True)
    powers = np.log10(genome.sample(4000, np.random.default_rng(0)))
    assert np.histogram(powers, 4, (-12, 0))[0] == pytest.approx([2000] * 4, rel=0.1)
    result = evolve(lambda W: (np.log(W / [1e-9, 5]) ** 2).sum(axis=1), genome=genome)
    assert result.weights == pytest.approx([1e-9, 1], rel=1e-4, abs=0)


@given(st.integers(0, 2**32), st.integers(1, 9))
def test_the_distance_between_reals_is_that_of_any_genome(seed, pairs):
    genome = Reals(LOW, HIGH)
    rows = genome.sample(2 * pairs, np.random.default_rng(seed))
    plain = evoroc.Genome.distance(genome, rows[::2], rows[1::2])
    assert genome.distance(rows[::2], rows[1::2]) == pytest.approx(plain)
