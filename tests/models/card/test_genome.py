import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from evoroc.models.card.genome import Cards

SIZES, UNORDERED = np.array([63, 2, 9, 63, 3]), np.array([False, False, True, True, False])
CLOSED = np.array([True, False, True, False, False])


def cards_of(length):
    candidates = np.array([[0, 1 << 62, 1], [1, 2, -1], [2, 4, 1], [3, 6, 1], [4, 2, 1]])
    order = np.tile(np.arange(64), (5, 1))
    columns = {"sizes": SIZES, "unordered": UNORDERED, "closed": CLOSED, "order": order}
    return Cards(length, 5, **columns, candidates=candidates, promise=np.ones(5))


@given(st.integers(0, 999), st.sampled_from([1, 2, 6, 16]))
def test_every_child_is_a_valid_card_in_its_one_form(seed, length):
    rng, genome = np.random.default_rng(seed), cards_of(length)
    cards = genome.sample(10, rng)
    for _ in range(60):
        cards = genome.mutate(genome.mate(cards.copy(), cards[::-1].copy(), rng), rng)
    for card in cards.reshape(10, length, 3).tolist():
        asked = [row for row in card if row[2]]
        assert asked and card == sorted(asked) + [[0, 0, 0]] * (length - len(asked))
        assert len({(column, bins) for column, bins, _ in asked}) == len(asked)
        assert math.gcd(*(points for *_, points in asked)) == 1
        for column, bins, points in asked:
            marks = format(bins, f"0{SIZES[column]}b")
            assert abs(points) <= 5 and len(marks) == SIZES[column] and "1" in marks
            assert marks.endswith("00" if CLOSED[column] else "0")
            assert UNORDERED[column] or marks[:-1] in (
                "".join(sorted(marks[:-1]))[::d] for d in (1, -1)
            )


def test_a_question_and_its_opposite_are_one_card():
    below, above = (
        [[[2, bins, points], [1, 2, 1]]] for bins, points in ((0b110, 3), (0b111111000, -3))
    )
    assert (cards_of(3).tidied(np.array(below)) == cards_of(3).tidied(np.array(above))).all()
