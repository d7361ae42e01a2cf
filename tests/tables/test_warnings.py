import pytest

from evoroc.settings import Roles
from evoroc.tables.examples import frame_examples

COUNTS = list(range(21)) * 10


def doubts(cells, **roles):
    X, y = [[cell] for cell in cells], [row % 2 for row in range(len(cells))]
    return " ".join(frame_examples(X, y, Roles(**roles)).warnings)


@pytest.mark.parametrize("codes", [[-9, -8, -7], [-8], [-1], [-2, -1], [-999, -5]])
@pytest.mark.parametrize("others", [COUNTS, [n + 30.5 for n in COUNTS]])
def test_a_few_common_negative_values_are_named_together(codes, others):
    warning = doubts(others + codes * 6)
    assert ", ".join(f"{code} in 6 rows" for code in codes) in warning
    assert f"--special x0={','.join(map(str, codes))}." in warning


def test_a_declared_code_is_not_named_again():
    cells = COUNTS + [-9, -8, -7] * 6
    assert "has -8 in 6 rows, -7 in 6 rows, far" in doubts(cells, special={"x0": [-9]})
    assert doubts(cells, special={"x0": [-7, -8, -9]}) == ""


@pytest.mark.parametrize(
    "cells",
    [
        [-2, -1, 0, 1, 2] * 20,
        [-1, 1] * 20,
        [-10, -5, 0, 5, 10, 15] * 20,
        list(range(-8, 40)) * 5,
        [-3, -2, -1] * 20,
        [-0.4, 1.1, 2.6, 9.3] * 20,
        [*COUNTS, -20, -35],
    ],
)
def test_negative_amounts_and_scales_pass(cells):
    assert doubts(cells) == ""
