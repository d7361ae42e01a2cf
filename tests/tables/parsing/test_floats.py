from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evoroc.settings import Roles
from evoroc.tables.examples import frame_examples
from evoroc.tables.parsing.floats import as_printed
from evoroc.tables.schema import EDITION, Column, Label, Schema
from evoroc.tables.scoring import frame_table

NARROW = np.float32([0.7, -99.9, np.nan])


def read(X, kind, edition=EDITION):
    schema = Schema((Column("x", kind, edition=edition),), Label("y", "1", "0"))
    return frame_table(X, schema).column("x")


@given(st.lists(st.floats(width=32), max_size=5))
def test_a_float32_is_the_number_that_it_prints(numbers):
    narrow = np.float32(numbers)
    np.testing.assert_array_equal(as_printed(narrow), [float(str(one)) for one in narrow])


@pytest.mark.parametrize(
    "X",
    [
        NARROW[:, None],
        NARROW.astype(">f4")[:, None],
        NARROW.astype(np.float16)[:, None],
        np.ma.masked_invalid(NARROW[:, None]),
        [[NARROW[0]], [NARROW[1]], [None]],
        *(
            pd.DataFrame({"x": NARROW}).astype(held)
            for held in ("float32", "Float32", "float[pyarrow]", "Sparse[float32]", "category")
        ),
        pl.DataFrame({"x": NARROW}),
        pl.DataFrame({"x": NARROW}).cast(pl.Float16),
    ],
)
def test_however_it_is_held(X):
    np.testing.assert_array_equal(read(X, "number"), [0.7, -99.9, np.nan])
    assert read(X, "category").keys == ("-99.9", "0.7")


def test_a_decimal_code_is_the_same_category_at_any_scale():
    X = pd.DataFrame({"x": [Decimal("0E-10"), Decimal("7.000"), Decimal("1E+2"), Decimal("NaN")]})
    assert read(X, "category").keys == ("0", "100", "7")


def test_an_earlier_edition_keeps_the_binary_value():
    np.testing.assert_array_equal(read(NARROW[:, None], "number", 2), NARROW.astype(float))


@pytest.mark.parametrize("code", [-99.9, NARROW[1], float(NARROW[1])])
def test_a_special_code_is_recognised_whichever_side_is_float32(code):
    for X in (np.tile(NARROW, 2)[:, None], [[0.7], [-99.9], [1.0]] * 2):
        examples = frame_examples(X, [0, 1] * 3, Roles(special={"x0": [code]}))
        assert examples.schema.columns[0].special == (-99.9,)
        assert not examples.warnings
