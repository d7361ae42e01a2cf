import numpy as np
import pytest

from evoroc import Target
from evoroc.models.card.fitness import CardFitness
from evoroc.models.card.floor import CardFloor
from evoroc.models.questions.guard import model_to_keep
from evoroc.roc.curve import Curve
from evoroc.roc.sample import Sample
from evoroc.search.floor import Floor


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("favourable", ["flagged", "unflagged"])
def test_a_cards_shortfalls_are_those_of_its_totals(weighted, favourable):
    rng, rows, sizes = np.random.default_rng(0), 900, np.full(4, 5)
    codes = rng.integers(0, 5, (4, rows)).astype(np.uint8)
    protected = np.column_stack([codes[0] // 2 - 1, rng.integers(0, 3, rows)])
    weight = 2.0 ** rng.integers(0, 3, rows) if weighted else None
    sample, target = (
        Sample(np.arange(rows) < 200, weight=weight, protected=protected),
        Target(cr=0.8),
    )
    fitness = CardFitness(codes, sizes, np.zeros(4, bool), sample, None, target, "balanced")
    floor = Floor(0.9, favourable, sample, target)
    genes = [
        np.tile(range(4), (20, 1)),
        2 * rng.integers(1, 16, (20, 4)),
        rng.integers(-5, 6, (20, 4)),
    ]
    cards = np.stack(genes, axis=2)
    found = CardFloor(floor, fitness, codes, sizes)(cards.reshape(20, -1))
    for card, shortfalls in zip(cards, found, strict=True):
        totals = sum(points * (bins >> codes[column] & 1) for column, bins, points in card)
        curve = Curve.of(totals, sample)
        flagged = floor.shares(totals >= np.c_[curve.scores])[None]
        [expected] = floor.of_cuts(tuple(own[None, 1:] for own in curve.counts), flagged)
        assert shortfalls == pytest.approx(expected, abs=1e-4)


def test_the_guard_takes_no_card_that_would_lose_the_floor():
    rates = np.tile([[0.5, 0.5, 0.5], [0.6, 0.6, 0.6]], (4, 1, 1))
    assert model_to_keep(rates, rates) == (1, 2)
    assert model_to_keep(rates, rates, np.array([[1, 1, 0], [1, 0, 1]], bool)) == (0, 1)
