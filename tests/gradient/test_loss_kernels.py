import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.special import expit

from evoroc.gradient import kernels


@st.composite
def scored(draw):
    """Scores of any size in either precision, and how many come first as positives."""
    rng, size = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.integers(2, 300))
    scores = rng.normal(0, draw(st.sampled_from([0.01, 1, 30, 1e4])), size)
    return scores.astype(draw(st.sampled_from([np.float32, np.float64]))), draw(
        st.integers(1, size - 1)
    )


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-9)


@given(scored())
def test_the_losses_equal_their_formulas(case):
    scores, positives = case
    z, y = scores.astype(float), np.arange(len(scores)) < positives
    f, shares = expit(z), np.linspace(0, 1, len(z), dtype=scores.dtype)
    close(kernels.steepness(scores), f * (1 - f))
    close(kernels.mean_and_spread(scores), (z.mean(), z.std()))
    loss, slopes = kernels.log_loss(scores, positives, None)
    close(loss, np.mean(np.logaddexp(0, z) - y * z))
    close(slopes, (f - y) / len(z))
    loss, slopes = kernels.squared_error(scores, positives, shares)
    close(loss, shares @ (f - y) ** 2)
    close(slopes, 2 * shares * (f - y) * f * (1 - f))
    flags = expit(10 * (f - 0.3))
    close(
        kernels.smooth_share(scores, 10.0, 0.3, slopes, None),
        (flags.mean(), -10 * np.mean(flags * (1 - flags))),
    )
    close(slopes, 10 * flags * (1 - flags) * f * (1 - f) / len(z))


@given(scored(), st.floats(0.05, 0.95))
def test_the_soft_count_is_taken_where_the_setters_share_is_met(case, share):
    scores, positives = case
    z, size = scores.astype(float), len(scores)
    width, wanted = 0.3 * z.std(), share * (size - positives)
    reach = np.abs(z).max() + 9 * width
    t = brentq(lambda t: expit((z[positives:] - t) / width).sum() - wanted, -reach, reach)
    guess, slopes = np.quantile(z[positives:], 1 - share), np.zeros_like(scores)
    count = kernels.add_soft_count(
        scores, (positives, size), wanted, guess, (0, positives), 1.0, width, slopes, None
    )
    assert count == pytest.approx(expit((z[:positives] - t) / width).sum(), rel=1e-4, abs=1e-8)
    kernels.ignore_scale(scores, z.mean(), z.std(), slopes)
    # Neither shifting nor stretching all scores changes the count.
    assert [slopes.sum() * width, slopes @ (z - z.mean())] == pytest.approx([0, 0], abs=1e-4)


@given(st.integers(0, 999))
def test_a_row_with_a_count_is_that_many_rows(seed):
    rng = np.random.default_rng(seed)
    scores, times = rng.normal(size=40).astype(np.float32), rng.integers(1, 5, 40)

    def losses(scores, positives, counts, unit):
        """Each loss, then its slopes."""
        share, soft, size = np.empty_like(scores), np.zeros_like(scores), len(scores)
        rest = 5 * unit, 0.5, (0, positives), 1 / unit, 0.3, soft, counts
        return [
            kernels.log_loss(scores, positives, counts),
            (kernels.smooth_share(scores, 10.0, 0.3, share, counts)[0], share),
            (kernels.add_soft_count(scores, (positives, size), *rest), soft),
        ]

    weighted = losses(scores, 15, (times / times.mean()).astype(np.float32), 1 / times.mean())
    repeated = losses(scores.repeat(times), int(times[:15].sum()), None, 1.0)
    for (loss, slopes), (plain, each) in zip(weighted, repeated, strict=True):
        assert loss == pytest.approx(plain, rel=1e-4)
        assert slopes == pytest.approx(np.bincount(np.arange(40).repeat(times), each), abs=1e-4)
