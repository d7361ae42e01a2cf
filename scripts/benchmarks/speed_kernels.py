"""The kernels for cards, formulas and weighted rows, each beside plain NumPy.

"Reading its data" takes the greatest of every byte that one candidate needs, by NumPy, in one
call on one array. The kernels can beat it, since a batch shares what is in the nearest cache.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import speed_peers as peers
from speed_search import prepared
from speed_timing import CPU, Timing, medians

import evoroc
from evoroc.models.card.kernel import count_totals
from evoroc.models.formulas import kernel as formula
from evoroc.models.questions.kernel import WORD, pack
from evoroc.roc.sample import Sample
from evoroc.target import DEFAULT_TARGET
from evoroc.weights.gap import Gap
from evoroc.weights.matrix import Coded, Matrix

BATCH = 96
QUESTIONS, BINS = 6, 14
FORMULA_ROWS = 20_000  # the most that a search reads


def kernels() -> Iterator[Timing]:
    rng = np.random.default_rng(0)
    for compare in (_cards, _formulas, _weighted, _categories):
        yield from compare(rng)


def _beside(
    task: str,
    data: str,
    candidates: np.ndarray,
    ours: Callable[[np.ndarray], np.ndarray],
    plain: Callable[[np.ndarray], object],
    size: int,
) -> Iterator[Timing]:
    """`ours` takes the batch and `plain` one candidate. `size` is the bytes that one needs."""
    needed = np.ones(size // 4, np.int32)
    calls: dict[str, Callable[[], object]] = {
        "ours": partial(ours, candidates),
        "plain NumPy": lambda: list(map(plain, candidates)),
        "reading its data": lambda: [needed.max() for _ in candidates],
    }
    np.testing.assert_allclose(ours(candidates), np.array(calls["plain NumPy"]()), 2e-3, 1e-3)
    each = {name: 1e6 * total / len(candidates) for name, total in medians(calls, 5, CPU).items()}
    return (Timing(task, data, peer, each[peer], each["ours"], "µs") for peer in list(calls)[1:])


def _cards(rng: np.random.Generator) -> Iterator[Timing]:
    rows, shape, totals = 50_048, (BATCH, QUESTIONS), 5 * QUESTIONS + 1
    codes, first = rng.integers(BINS, size=(35, rows), dtype=np.uint8), BINS * np.arange(36)
    cuts, worth = rng.integers(1, BINS, shape), rng.integers(9, size=rows // WORD, dtype=np.uint32)
    parts = rng.integers(35, size=shape), (1 << BINS) - (1 << cuts), rng.integers(1, 6, shape)
    by_row = worth.repeat(WORD).astype(float)

    def plain(card: np.ndarray) -> list[np.ndarray]:
        sums = sum(points * (bins >> codes[column] & 1) for column, bins, points in card)
        return [np.bincount(sums, own, totals) for own in (None, by_row)]

    bitsets = pack(codes, first, np.arange(rows))
    size = QUESTIONS * bitsets[0].nbytes + worth.nbytes
    cards, data = np.stack(parts, axis=2), "50,000 rows, six questions"
    return _beside(
        "a card",
        data,
        cards,
        lambda own: count_totals(bitsets, first, None, worth, own, totals),
        plain,
        size,
    )


def _formulas(rng: np.random.Generator) -> Iterator[Timing]:
    """Each is (a + b) * c / d."""
    inputs = rng.uniform(1, 2, (35, FORMULA_ROWS)).astype(np.float32)
    residuals, noise = (rng.random((2, FORMULA_ROWS)) - [[0.5], [0]]).astype(np.float32)
    formulas = np.tile([0, 0, formula.ADD, 0, formula.MULTIPLY, 0, formula.DIVIDE], (BATCH, 1))
    formulas[:, [0, 1, 3, 5]] = rng.random((BATCH, 35)).argsort(axis=1)[:, :4]
    ranks = -(-np.arange(1, formula.BINS) * formula.EDGE_ROWS // formula.BINS) - 1

    def plain(genes: np.ndarray) -> tuple[float, float]:
        a, b, c, d = (inputs[gene] for gene in genes[genes >= 0])
        values = (a + b) * c / d
        bins = np.sort(values[: formula.EDGE_ROWS])[ranks].searchsorted(values)
        effects, spreads = (np.bincount(bins, own) for own in (residuals, noise))
        return (effects**2 / (spreads + formula.FLOOR)).sum(), np.isnan(values).mean()

    ours = partial(formula.chi_squares, inputs, residuals, noise)
    return _beside("a formula", "20,000 rows, four inputs", formulas, ours, plain, 6 * noise.nbytes)


def _weighted(rng: np.random.Generator) -> Iterator[Timing]:
    data = prepared("set1")
    matrix, y = data.rows.matrix, data.rows.positive
    weight = rng.integers(1, 10, len(y)).astype(float)
    shares = [weight[own] / weight[own].sum() for own in (y, ~y)]

    def plain(w: np.ndarray) -> float:
        scores = np.split(matrix @ w.astype(np.float32), [data.rows.positives])
        theta_ca, theta_cr = (
            np.quantile(own, rate, weights=share, method="inverted_cdf")
            for own, rate, share in zip(scores, (0.5, 0.9), shares, strict=True)
        )
        return float(shares[1] @ (scores[1] >= theta_ca) + 0.4 - shares[0] @ (scores[0] > theta_cr))

    ours = evoroc.Fitness(matrix, y, DEFAULT_TARGET, weight=weight)
    W = peers.around(data.logistic.weights, 0)[: peers.BATCH]
    return _beside("a weighted gap", "set1", W, ours, plain, matrix.nbytes + 4 * len(y))


def _categories(rng: np.random.Generator) -> Iterator[Timing]:
    rows, columns, levels = 50_000, 10, 100
    codes, y = rng.integers(levels, size=(columns, rows)), np.arange(rows) < rows // 5
    parts = (Coded(own, np.zeros(levels)) for own in codes)
    matrix = Matrix.built(parts, rows, 0, columns, range(columns * levels))
    places = codes + levels * np.arange(columns)[:, None]

    def plain(w: np.ndarray) -> float:
        positives, negatives = np.split(w.take(places).sum(axis=0), [rows // 5])
        return peers.gap_of(positives, negatives)

    W, ours = (
        rng.normal(size=(peers.BATCH, columns * levels)),
        Gap(matrix, Sample(y), DEFAULT_TARGET, "balanced"),
    )
    return _beside(
        "a gap on codes", "50,000 rows, ten categories", W, ours, plain, matrix.codes.nbytes
    )
