import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import roc_curve

from evoroc import Fitness, InputError, Target
from evoroc.roc.curve import Curve
from evoroc.roc.sample import Sample
from evoroc.weights.gap import Gap
from evoroc.weights.gap_kernel import FEW, TILE, at, kth_highest
from evoroc.weights.matrix import Matrix, in_tiles
from evoroc.weights.sample_weights import LogOdds
from tests.properties import tries

RATES = st.sampled_from([0.01, 0.1, 0.3, 0.5, 0.75, 0.9, 0.99, 1])
TARGETS = st.one_of(
    st.builds(Target, ca=RATES, cr=RATES),
    st.builds(Target, ca=RATES),
    st.builds(Target, cr=RATES),
    st.builds(Target, contact=RATES.filter(lambda rate: rate < 1)),
    st.builds(Target, precision=RATES.filter(lambda rate: rate < 1)),
)
DEFAULT = Target(ca=0.5, cr=0.9)


def oracle(scores, y, target, kind):
    """The definition, by sorting: (gap, CA at CR, CR at CA)."""
    positives, negatives = sorted(scores[y], reverse=True), sorted(scores[~y], reverse=True)
    P, N = len(positives), len(negatives)
    k, m, gap, ca, cr = P, 0, 0, math.nan, math.nan
    if target.cr:
        m = math.floor((1 - Fraction(str(target.cr))) * N)
    if target.ca:
        k = math.ceil(Fraction(str(target.ca)) * P)
        alarms = sum(score >= positives[k - 1] for score in negatives)
        gap, cr = Fraction(int(alarms) - m, N if kind == "balanced" else 1), (N - alarms) / N
    if target.cr or target.contact:
        top = math.floor(Fraction(str(target.contact or 0)) * (P + N))
        rival = negatives[m] if target.cr else sorted(scores, reverse=True)[top]
        caught = sum(score > rival for score in positives)
        gap, ca = gap + Fraction(k - int(caught), P if kind == "balanced" else 1), caught / P
    if target.precision:
        rate, cuts = Fraction(str(target.precision)), np.unique(positives)[:, None]
        counts = zip(
            *((own >= cuts).sum(axis=1).tolist() for own in (scores[y], scores)), strict=True
        )
        caught = max((hits for hits, flags in counts if hits >= rate * flags), default=0)
        gap, ca = Fraction(P - caught, P if kind == "balanced" else 1), caught / P
    return float(gap), ca, cr


@st.composite
def problems(draw):
    """Whole numbers, which float32 holds exactly: many ties, repeated rows and tiny classes."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    sizes = st.sampled_from([1, 2, 7, 63, 64, 65, 200, 1001])
    positives, negatives, features = draw(sizes), draw(sizes), draw(st.integers(1, 9))
    reach = draw(st.sampled_from([1, 3, 100]))
    matrix = rng.integers(-reach, reach + 1, (positives + negatives, features))
    y = rng.permutation(positives + negatives) < positives
    return matrix, y, rng.integers(-reach, reach + 1, (draw(st.sampled_from([1, 3, 18])), features))


@tries(300)
@given(problems(), TARGETS, st.sampled_from(["balanced", "count"]))
def test_the_kernel_equals_the_oracle_and_the_curve(problem, target, kind):
    matrix, y, W = problem
    fitness = Fitness(matrix, y, target, kind=kind)
    expected = np.array([oracle(matrix @ w, y, target, kind) for w in W])
    np.testing.assert_array_equal(np.column_stack([fitness(W), fitness.rates(W)]), expected)
    np.testing.assert_array_equal(
        [target.kind.rates(Curve.of(matrix @ w, Sample(y))) for w in W], expected[:, 1:]
    )


@given(problems(), TARGETS, st.sampled_from([1, 0.1, 1e9]))
def test_integer_weights_give_the_rates_of_repeated_rows_in_any_unit(problem, target, unit):
    matrix, y, W = problem
    times = np.random.default_rng(len(y)).choice([1, 1, 2, 3, 30], len(y))
    expected = Fitness(matrix.repeat(times, axis=0), y.repeat(times), target).rates(W)
    np.testing.assert_array_equal(Fitness(matrix, y, target, weight=times).rates(W), expected)
    curves = [Curve.of(matrix @ w, Sample(y, weight=times * float(unit))) for w in W]
    np.testing.assert_allclose(list(map(target.kind.rates, curves)), expected, atol=1e-12)


def weighted_gap(matrix, y, target, extras, in_place=False):
    """A gap whose rows have no extras, weights, or those and values; and the rows' sample."""
    rng, order = np.random.default_rng(len(y)), np.argsort(~y)
    weight, value = (rng.lognormal(size=len(y)) if extras > n else None for n in range(2))
    sample, cells = (
        Sample(y[order], weight=weight, value=value),
        Matrix.of(matrix[order], np.float32),
    )
    log_odds = None if value is None else LogOdds.of(cells, np.array([-3.0, 1.0]))
    gap = Gap(cells, sample, target, "balanced", log_odds, in_place=in_place)
    return gap, matrix[order], sample


@tries(50)
@given(problems(), TARGETS)
def test_with_values_rows_rank_by_expected_value_and_ca_counts_value(problem, target):
    matrix, y, W = problem
    fitness, matrix, sample = weighted_gap(matrix, y, target, 2)
    log_odds = (matrix @ w * 2 / (np.sqrt(np.mean((matrix @ w) ** 2)) or 1) - 1 for w in W)
    expected = [target.kind.rates(Curve.of(expit(z) * sample.value, sample)) for z in log_odds]
    # The kernel's sigmoid is good to five digits, which now and then swaps two neighbours.
    assert np.nanmedian(np.abs(fitness.describe(W)[:, :2] - expected)) < 1e-5


@tries(300)
@given(problems(), TARGETS, st.floats(0, 1), st.booleans(), st.integers(0, 2))
def test_early_rejection_is_exact_up_to_the_limit_and_a_bound_beyond(
    problem, target, quantile, in_place, sample_weights
):
    matrix, y, W = problem
    fitness = weighted_gap(matrix, y, target, sample_weights, in_place)[0]
    exact = fitness(W)
    limit = np.quantile(exact, quantile, method="nearest")
    fitness.put_hardest_first(W.mean(axis=0))
    screened = fitness.count(W, limit)[:, 0]
    assert (screened[exact <= limit] == exact[exact <= limit]).all()
    assert ((screened > limit) & (screened <= exact))[exact > limit].all()


@numba.njit
def from_python(scores, masses, first, stop, k, picked, heavy, guess):
    scratch = at(picked, 0), at(heavy, 0), at(guess, 0)
    return kth_highest(at(scores, 0), at(masses, 0), first, stop, k, scratch)


@tries(300)
@given(st.integers(0, 2**32), st.integers(1, 5000), st.floats(0, 1), st.integers(0, 4))
def test_selection_equals_sorting_on_any_distribution(seed, size, place, shape):
    rng = np.random.default_rng(seed)
    scores = [
        rng.normal(size=size),
        rng.standard_cauchy(size) ** 3,
        rng.choice([-1, -0.0, 0.0, 1e-45, 1], size),
        1 + rng.integers(0, 3, size) * 2.0**-23,
        rng.choice([-1, 1], size) * 10 ** rng.uniform(-44, 34, size),
    ][shape].astype(np.float32)
    first, stop = np.sort(rng.choice(size + 1, 2, replace=False))
    few = np.empty(FEW + TILE, np.float32), np.empty(FEW + TILE, np.int32)
    guess = rng.choice([0, 1, -1, 1e30, np.nan, np.inf], 2).astype(np.float32)
    for masses in (np.empty(0, np.int32), rng.choice([1, 1, 2, 40], size).astype(np.int32)):
        rising = np.sort(scores[first:stop].repeat(masses[first:stop] if len(masses) else 1))
        k = max(1, round(place * len(rising)))
        rows = in_tiles(scores), in_tiles(masses), first, stop
        assert from_python(*rows, k, *few, guess) == rising[-k]


def test_rates_agree_with_scikit_learns_roc_curve():
    rng = np.random.default_rng(0)
    matrix, W = rng.integers(-99, 99, (5003, 6)), rng.integers(-9, 9, (5, 6))
    y = matrix[:, 0] + rng.normal(0, 60, 5003) > 90
    for w, rates in zip(W, Fitness(matrix, y, DEFAULT).rates(W), strict=True):
        false, true, _ = roc_curve(y, matrix @ w, drop_intermediate=False)
        assert rates == pytest.approx([true[false <= 0.1].max(), 1 - false[true >= 0.5].min()])


@pytest.mark.parametrize("rows", [257, 1001, 4099])
def test_identical_rows_tie_wherever_they_lie_and_whatever_the_batch(rows):
    rng = np.random.default_rng(rows)
    patterns, which = rng.normal(size=(8, 13)).astype(np.float32), rng.integers(8, size=rows)
    y, W = rng.random(rows) < 0.3, rng.normal(size=(37, 13))
    fitness = Fitness(patterns[which], y, DEFAULT)
    expected = [oracle((patterns @ w)[which], y, DEFAULT, "balanced")[0] for w in W]
    assert fitness(W).tolist() == expected == [fitness(w)[0] for w in W]


@pytest.fixture
def fitness():
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(3000, 4))
    return Fitness(matrix, matrix[:, 0] + rng.normal(size=3000) > 1, DEFAULT)


def test_all_zero_weights_are_the_worst(fitness):
    assert fitness(np.zeros(4))[0] >= fitness(np.random.default_rng(0).normal(size=(200, 4))).max()


def test_the_length_of_the_weights_does_not_matter_and_nan_gives_nan(fitness):
    w = np.array([1, -0.5, 0.25, 2])
    gaps = fitness([w, w * 2.0**900, w * 2.0**-900, w * np.nan, w * np.inf])
    assert gaps[0] == gaps[1] == gaps[2]
    assert np.isnan(gaps[3:]).all()


def test_one_fitness_serves_many_threads_and_pickles(fitness):
    batches = np.random.default_rng(0).normal(size=(40, 32, 4))
    with ThreadPoolExecutor(4) as pool:
        shared = list(pool.map(fitness, batches))
    np.testing.assert_array_equal(shared, list(map(pickle.loads(pickle.dumps(fitness)), batches)))


def test_bad_matrices_and_weights_are_refused(fitness):
    with pytest.raises(InputError, match="4 columns"):
        fitness(np.ones((2, 5)))
    with pytest.raises(InputError, match="row 1"):
        Fitness([[1.0], [np.nan]], [0, 1], DEFAULT)
    with pytest.raises(InputError, match="balanced, count"):
        Fitness([[1.0], [2.0]], [0, 1], DEFAULT, kind="counts")
