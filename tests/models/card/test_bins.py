import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evoroc.models.card.bins import CardBins
from evoroc.models.card.model import Card
from evoroc.models.card.trial import BinnedRows
from evoroc.models.questions.model import Cut
from evoroc.roc.sample import Sample
from evoroc.tables.round_cuts import date_cuts, number_cuts
from evoroc.tables.schema import Column
from evoroc.tables.table import Categories, Table
from evoroc.tables.written import written


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), max_size=200),
    st.sampled_from([9, 61]),
)
def test_every_cut_parts_any_numbers_in_a_way_of_its_own(numbers, most):
    rising = np.sort(numbers)
    below = rising.searchsorted(number_cuts(rising, most), "right")
    assert len(below) <= most and (np.diff([0, *below, len(rising) or 1]) > 0).all()


def test_cuts_are_numbers_that_a_person_would_write():
    incomes = np.sort(np.random.default_rng(0).lognormal(10, 0.5, 5000))
    assert all(cut % 100 == 0 for cut in number_cuts(incomes, 61))
    assert number_cuts(np.array([0.25, 0.34, 6, 7]), 61).tolist() == [0.3, 5, 6]
    days = np.arange("2015-03-07", "2024-11-20", dtype="datetime64[D]").astype(float)
    assert all(written(cut, True).endswith("-01") for cut in date_cuts(days, 9, tails=()))


def test_a_value_that_most_rows_share_is_set_apart():
    amounts = np.sort(np.r_[np.zeros(9000), np.random.default_rng(0).uniform(1, 99, 1000)])
    assert number_cuts(amounts, 61)[0] == 0


@pytest.mark.parametrize("seed", range(3))
def test_a_stored_card_ranks_rows_as_its_genome_does_and_gives_that_genome_back(seed):
    rng, names = np.random.default_rng(seed), tuple("abcdefghijkl")
    gaps = np.where(rng.random((3, 600)) < [[0.2], [0.005], [0.1]], np.nan, 0)
    columns = {
        "gappy": rng.normal(size=600) + gaps[0],
        "nearly full": rng.integers(0, 9, 600) + gaps[1],
        "day": rng.integers(17_000, 19_000, 600) + gaps[2],
        "marked": np.where(rng.random(600) < 0.5, np.nan, 1.0),
        "common": Categories(rng.integers(-1, 11, 600), names, names),
        "rare": Categories(rng.geometric(0.4, 600).clip(max=12) - 1, names, names),
    }
    table = Table(columns, 600)
    bins = CardBins.of(table, {"day": Column("day", "date")})
    genome = BinnedRows(bins, Sample(np.r_[:600] < 100), np.zeros(600), 6).genome(6)
    for card in genome.mutate(genome.sample(100, rng), rng):
        basis, points = bins.fitted(card)
        assert np.ptp(basis.scores(table, points) - bins.totals(card)) == 0
        assert (genome.tidied(bins.card_of(basis, points, table)[None])[0] == card).all()


def test_an_edited_card_gives_the_nearest_genome():
    table = Table({"x": np.arange(6200.0), "same": np.ones(6200)}, 6200)
    bins = CardBins.of(table, {})
    cut = float(bins.columns[0].cuts[20])
    asked = Cut("x", ">", cut + 3, False, "number"), Cut("same", ">", 0, False, "number")
    [question] = bins.fitted(bins.card_of(Card(asked), np.array([2, 1]), table)).basis.questions
    assert (question.comparison, question.cut) == (">", cut)
