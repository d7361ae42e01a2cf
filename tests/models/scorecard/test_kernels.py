import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax

from evoroc.models.scorecard import smoothing
from evoroc.models.scorecard.fitness import ScorecardFitness
from evoroc.models.scorecard.genome import Scorecards
from evoroc.models.scorecard.kernel import SPAN, count_cells, sums_above
from evoroc.models.scorecard.stepwise import gains, losses
from evoroc.roc.curve import Curve
from evoroc.target import Target
from tests.properties import tries

SEEDS = st.integers(0, 10**6)


def random_ranks(rng, rows):
    sizes = rng.integers(1, 6, 3)
    return rng.integers(0, sizes[:, None], (3, rows)).astype(np.uint8), sizes


def bred(rows, seed, count=20):
    rng, genome = np.random.default_rng(seed), Scorecards(rows, np.zeros((0, 0)), np.zeros((0, 0)))
    return genome.mutate(genome.mate(*(genome.sample(count, rng) for _ in "ab"), rng), rng)


@given(SEEDS, st.integers(1, 40))
def test_sums_above_two_cuts_are_a_product_of_indicators(seed, rows):
    (ranks, sizes), amounts = (
        random_ranks(rng := np.random.default_rng(seed), rows),
        rng.random(rows),
    )
    above = np.array(
        [own >= b for own, size in zip(ranks, sizes, strict=True) for b in range(size)]
    )
    found = sums_above(ranks, np.r_[0, sizes.cumsum()], amounts)
    np.testing.assert_allclose(found, above * amounts @ above.T, atol=1e-12)


@given(SEEDS, st.sampled_from([1, 50, SPAN + 3]), st.booleans())
def test_cells_are_a_histogram_of_clipped_totals(seed, rows, shifted):
    ranks, _ = random_ranks(rng := np.random.default_rng(seed), rows)
    columns, levels = rng.integers(0, 3, (4, 5)), rng.integers(0, 5, (4, 5), np.uint8)
    jumps, starts = rng.integers(-9, 9, (4, 5), np.int32), rng.integers(0, 20, 4, np.int32)
    cell_of, amounts = np.arange(20, dtype=np.uint32) // 2, rng.random(rows) + 1j * rng.random(rows)
    shifts = rng.integers(0, 3, rows, np.uint32) if shifted else None
    totals = starts[:, None] + (jumps[..., None] * (ranks[columns] >= levels[..., None])).sum(
        axis=1
    )
    cells = cell_of[totals.clip(0, 19)] + (shifts if shifted else 0)
    found = count_cells(ranks, columns, levels, jumps, starts, cell_of, shifts, amounts, 12)
    np.testing.assert_allclose(found, amounts @ (cells[..., None] == np.arange(12)))


@given(SEEDS, st.integers(1, 8), st.booleans())
def test_posterior_means_match_dense_algebra(seed, size, unordered):
    rng, means, evidence = np.random.default_rng(seed), [], []
    sums, masses = 10 * rng.normal(size=size), 1 + 30 * rng.random(size)
    steps = np.eye(size) if unordered else np.diff(np.eye(size), axis=0)
    for variance in smoothing.VARIANCES:
        prior = (smoothing.CATEGORY_PRECISION if unordered else size) / variance
        precision = np.diag(masses) + prior * steps.T @ steps
        means.append(np.linalg.solve(precision, sums))
        evidence.append(
            sums @ means[-1] + len(steps) * np.log(prior) - np.linalg.slogdet(precision)[1]
        )
    found = smoothing.posterior_means(sums, masses, unordered, smoothing.VARIANCES)
    np.testing.assert_allclose(found, softmax(np.divide(evidence, 2)) @ means, atol=1e-4)


def test_backfitting_finds_the_true_log_odds(binned, loans):
    (_, rows), (_, y, odds) = binned(), loans(1500)
    effects = rows.bins.totals(rows.smooth.effects)
    assert np.corrcoef(effects, np.r_[odds[y], odds[~y]])[0, 1] > 0.93
    assert rows.weight @ expit(rows.smooth.log_odds) == pytest.approx(
        rows.weight @ rows.sample.positive, rel=0.05
    )


@tries(30)
@given(SEEDS)
def test_jumps_losses_and_gains_match_least_squares(binned, seed):
    rows = binned()[1]
    cuts = rows.cuts._replace(cut_charge=0.0, column_charge=0.0, turn_charge=0.0)

    def least(chosen):
        jumps = np.linalg.solve(cuts.gram[np.ix_(chosen, chosen)], cuts.moments[chosen])
        return jumps, -jumps @ cuts.moments[chosen]

    for card in rows.unpacked(bred(rows, seed, 3)):
        jumps, loss = least(chosen := np.trim_zeros(card[0]))
        np.testing.assert_allclose(card[1, : len(chosen)], jumps * cuts.factor, atol=0.5001)
        assert losses(cuts, card[None])[0] == pytest.approx(loss, abs=0.5)
        for cut in np.flatnonzero(np.isfinite(found := gains(cuts, card)))[::7]:
            column = cuts.column[cut]
            longer = sorted({*chosen, cut, *range(cuts.apart[column], cuts.first[column + 1])})
            each = (loss - least(longer)[1]) / (len(longer) - len(chosen))
            assert found[cut] == pytest.approx(each, abs=1e-6)


@tries(20)
@given(SEEDS, st.sampled_from([(12, 0.03, ()), (3, 0.2, ("noise", "age", "income"))]))
def test_every_child_keeps_every_limit(binned, seed, limits):
    (training, rows), (max_cuts, min_bin, required) = binned(*limits), limits
    for card in bred(rows, seed, 5):
        basis, weights = rows.fitted(card)
        assert basis.width - len(basis.columns) <= max_cuts
        assert set(required) <= {own.column for own in basis.columns}
        assert np.ptp(basis.scores(training.table, weights) - rows.totals(card)) == 0
        lines = basis.lines(weights, basis.tallies(training.table, training.sample, {}), {})
        for line in lines:
            apart = line["bin"] == "missing" or line["bin"].startswith("code")
            assert apart or line["rows"] >= min_bin * training.sample.weight.sum()
        for own, amounts in basis.by_column(weights):
            if own.column in ("age", "late"):  # the data point against the first
                assert (np.diff(amounts[: len(own.cuts) + 1]) > 0).all()


@pytest.mark.parametrize("value", [False, True])
@pytest.mark.parametrize(
    "target", [Target(ca=0.5, cr=0.9), Target(contact=0.1), Target(precision=0.5)]
)
def test_the_histogram_gives_the_rates_of_the_stored_model(binned, target, value):
    training, rows = binned(value=value)
    basis, weights = rows.fitted(rows.stepwise)
    scores = basis.scores(training.table, weights)
    if value:
        scores = expit(basis.scale.log_odds(-scores)) * training.sample.value
    expected = target.kind.rates_across_ties(Curve.of(scores, training.sample))
    found = ScorecardFitness(rows, target, "balanced", target).describe(rows.stepwise[None])
    np.testing.assert_allclose(found[0, :2], expected, atol=0.015 if value else 1e-9)
