import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evoroc import Target
from evoroc.models.card.fitness import CardFitness
from evoroc.models.card.kernel import SPAN, count_totals
from evoroc.models.questions.bitsets import ONE
from evoroc.models.questions.kernel import WORD, pack
from evoroc.roc.curve import Curve
from evoroc.roc.sample import Sample

TARGETS = [Target(ca=0.5, cr=0.9), Target(ca=0.8), Target(cr=0.75), Target(contact=0.1)]
TARGETS += [Target(ca=1), Target(cr=1), Target(precision=0.4), Target(precision=0.25)]


def random_problem(seed, rows, questions):
    rng = np.random.default_rng(seed)
    sizes = rng.choice([2, 3, 9, 63], 5)
    codes = rng.integers(0, sizes[:, None], (5, rows)).astype(np.uint8)
    columns = rng.integers(0, 5, (4, questions))
    bins = rng.integers(0, 2**62, columns.shape) * 2 & ~(-1 << sizes[columns])
    cards = np.stack([columns, bins, rng.integers(-5, 6, columns.shape)], axis=2)
    return sizes, codes, np.r_[True, False, rng.random(rows - 2) < 0.3], cards


def plain_totals(codes, card):
    return sum(points * (bins >> codes[column].astype(int) & 1) for column, bins, points in card)


@given(st.integers(0, 999), st.sampled_from([1, 2, SPAN, SPAN + 1]), st.integers(1, 16))
def test_the_kernel_counts_each_total_as_plain_sums_do(seed, words, questions):
    sizes, codes, _, cards = random_problem(seed, words * WORD - 5, questions)
    rows = np.r_[np.arange(codes.shape[1]), [-1] * 5]
    worth = np.random.default_rng(seed).integers(0, ONE + 1, words).astype(np.uint32)
    masses = worth // 7 if seed % 2 else None
    each = None if masses is None else masses.repeat(WORD)[:-5]
    first, most = np.r_[0, sizes.cumsum()], 5 * questions + 1
    counts = count_totals(pack(codes, first, rows), first, masses, worth, cards, most)
    for card, (found, summed) in zip(cards, counts, strict=True):
        totals = plain_totals(codes, card) - card[:, 2].clip(max=0).sum()
        assert (found == np.bincount(totals, each, most)).all()
        assert (summed == np.bincount(totals, worth.repeat(WORD)[:-5], most)).all()


@given(st.integers(0, 999), st.integers(2, 300), st.sampled_from(TARGETS))
def test_rates_across_ties_are_those_of_the_roc_curve(seed, rows, target):
    sizes, codes, positive, cards = random_problem(seed, rows, 4)
    weight = np.random.default_rng(seed).choice([1.0, 2, 3, 10], rows) if seed % 2 else None
    sample = Sample(positive, weight=weight)
    fitness = CardFitness(codes, sizes, sizes > 5, sample, None, target, "balanced")
    curves = [Curve.of(plain_totals(codes, card), sample) for card in cards]
    expected = [target.kind.rates_across_ties(curve) for curve in curves]
    np.testing.assert_allclose(fitness.describe(cards)[:, :2], expected, atol=1e-9)


@given(st.integers(0, 999), st.integers(2, 300), st.sampled_from(TARGETS))
def test_a_cards_miss_is_that_of_the_nearest_of_its_cut_offs(seed, rows, target):
    sizes, codes, positive, cards = random_problem(seed, rows, 4)
    totals, (held, aim) = plain_totals(codes, cards[0]), target.held

    def miss(flags):
        ca, cr = flags[positive].mean(), 1 - flags[~positive].mean()
        precision = positive[flags].sum() / max(1, flags.sum())
        rate = {"ca": ca, "cr": cr, "flagged": flags.mean(), "precision": precision}[held]
        both_hold = target.two_sided and ca >= target.ca and cr >= target.cr
        return 0 if both_hold else abs(rate - aim) / max(min(aim, 1 - aim), 1e-12)

    fitness = CardFitness(codes, sizes, sizes > 5, Sample(positive), None, target, "balanced")
    expected = min(miss(totals >= total) for total in (*totals, np.inf))
    assert fitness.misses(cards[:1])[0] == pytest.approx(expected)


def test_with_values_a_card_is_judged_by_its_probabilities_times_them():
    # Yes has a chance of 0.4 and no of 0.2, so a no that is worth 9 comes before a yes worth 1.
    yes, value = np.r_[:4000] < 2000, np.tile([1.0, 9], 2000)
    sample = Sample(np.r_[:4000] // 2 % 5 < 1 + yes, value=value)
    arguments = np.array([yes], np.uint8), np.array([2]), np.array([False]), sample, None
    fitness = CardFitness(*arguments, Target(contact=0.5), "balanced")
    assert fitness.describe(np.array([[0, 2, 1]]))[0, 0] == pytest.approx(0.9)


def test_a_tied_block_is_split_along_a_straight_line():
    curve = Curve.of(np.repeat([1, 0], [6, 14]), Sample(np.r_[:20] % 20 < 4))
    # The top block holds all 4 positives, and 2 of the 16 negatives.
    assert Target(ca=0.5, cr=15 / 16).kind.rates_across_ties(curve) == pytest.approx((0.5, 15 / 16))


def test_of_cards_that_are_equal_across_ties_the_one_with_a_near_cut_off_is_fitter():
    positive = np.r_[:1000] < 200
    coarse, fine = (np.r_[:1000] < 200), (np.r_[:1000] < 100)
    codes, sizes = np.array([coarse, fine], np.uint8), np.array([2, 2])
    fitness = CardFitness(
        codes, sizes, sizes > 5, Sample(positive), None, Target(contact=0.1), "balanced"
    )
    cards = np.array([[0, 2, 1], [1, 2, 1]])
    assert fitness.describe(cards)[:, 0] == pytest.approx([0.5, 0.5])
    assert fitness(cards)[1] < fitness(cards)[0]
