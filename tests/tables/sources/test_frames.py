import subprocess
import sys
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from evoroc.errors import InputError
from evoroc.settings import Roles
from evoroc.tables.examples import frame_examples
from evoroc.tables.scoring import frame_table

COLUMNS = {
    "x0": [1.5, None, 0.1, 4.0],
    "x1": ["DSL", "None", None, "dsl "],
    "x2": [True, False, None, True],
    "x3": [date(2024, 6, 5), None, date(2024, 1, 1), date(2023, 1, 1)],
    "x4": [7, 8, None, 7],
    "x5": ["$1,200.50", "NA", "3", "4"],
}
Y = ["stay", "go", "stay", "stay"]
ROLES = Roles(categorical=("x4",))
ROWS = [list(row) for row in zip(*COLUMNS.values(), strict=True)]
FORMS = {
    "polars": lambda: (pl.DataFrame(COLUMNS), pl.Series(Y)),
    "pandas": lambda: (pd.DataFrame(COLUMNS, index=[9, 3, 3, 1]), pd.Series(Y)),
    "pandas types": lambda: (
        pd.DataFrame(COLUMNS).convert_dtypes().astype({"x1": "category", "x3": "datetime64[ns]"}),
        pd.Series(Y, dtype="category"),
    ),
    "lists": lambda: (ROWS, Y),
    "objects": lambda: (np.array(ROWS, object), np.array(Y)[:, None]),
    "text": lambda: (np.array([["" if c is None else str(c) for c in r] for r in ROWS]), Y),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_frame_and_its_csv_give_the_same_table(read, contents, form):
    text = pl.DataFrame({**COLUMNS, "y": Y}).write_csv()
    saved, (X, y) = read(text, categorical="x4"), FORMS[form]()
    examples = frame_examples(X, y, ROLES)
    assert examples.schema == saved.schema
    assert examples.positive.tolist() == saved.positive.tolist() == [False, True, False, False]
    assert contents(examples.table) == contents(saved.table)
    assert examples.table.categories("x4").names == ("7", "8")
    assert contents(frame_table(X, saved.schema)) == contents(saved.table)


def test_booleans_beside_a_word_are_categories_in_any_container(contents):
    X = pd.DataFrame({"a": [True, False, "unknown", True, False]})
    schema = frame_examples(X, [0, 1, 0, 1, 0], Roles()).schema
    for new in (pl.DataFrame({"a": [False]}), pd.DataFrame({"a": [False]}), np.array([[False]])):
        assert contents(frame_table(new, schema)) == {"a": ["no"]}


def test_a_float_array_is_copied_exactly():
    X = np.random.default_rng(0).normal(size=(50, 3))
    X[0, 0] = np.nan
    table, original = frame_examples(X, X[:, 1] > 0, Roles(positive=True)).table, X.copy()
    X[:] = 0
    np.testing.assert_equal(np.column_stack([table.numbers(f"x{i}") for i in range(3)]), original)


def test_frames_match_by_name_and_arrays_by_position(contents):
    schema = frame_examples(pd.DataFrame({"a": [1, 2], "b": [3, 4]}), [0, 1], Roles()).schema
    for X in (pd.DataFrame({"B": [6], "c": [0], "a": [5]}), np.array([[5, 6]])):
        assert contents(frame_table(X, schema)) == {"a": [5], "b": [6]}
    assert len(frame_table(np.empty((0, 2)), schema)) == 0
    with pytest.raises(InputError, match="X has 3 columns, but the model was trained on 2"):
        frame_table(np.ones((1, 3)), schema)
    nameless = frame_examples(np.eye(2), [0, 1], Roles()).schema
    assert contents(frame_table(pl.DataFrame({"b": [5], "a": [6]}), nameless))["x0"] == [5]


def test_the_label_may_be_a_column_of_the_frame():
    frame = pl.DataFrame({"left": [0, 1], "a": [1, 2]})
    for y in (None, frame["left"]):
        assert list(frame_examples(frame, y, Roles(label="left")).table.values) == ["a"]


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (np.ones(2), [0, 1], "2-D"),
        ([[1, 2], [3]], [0, 1], "differ in length"),
        (np.ones((2, 1)), [0, 1, 1], "X has 2 rows, but y has 3"),
        (np.ones((2, 1)), np.eye(2), "one value for each row"),
        (np.ones((0, 1)), [], "no rows"),
        (np.ones((2, 1), complex), [0, 1], "complex"),
        (pd.DataFrame({"a": [{}, {}]}), [0, 1], "'a' holds a dict in row 0"),
        (pl.DataFrame({"a": [0, 2**31 - 1]}).cast(pl.Date), [0, 1], "'a' holds a Date value"),
        (pd.DataFrame(np.eye(2), columns=["a", "a"]), [0, 1], "both named 'a'"),
    ],
)
def test_bad_frames_are_refused(X, y, message):
    with pytest.raises(InputError, match=message):
        frame_examples(X, y, Roles())


@pytest.mark.slow
def test_arrays_are_read_without_importing_polars_or_pandas():
    script = """
import sys
import numpy as np
from evoroc.tables.examples import frame_examples
from evoroc.settings import Roles
from evoroc.tables.scoring import frame_table
for X in (np.eye(2), np.array([["a", "1,5"], ["a", "2"]])):
    frame_table(X, frame_examples(X, [0, 1], Roles()).schema)
print(sorted({"polars", "pandas", "chardet", "clevercsv"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"store": pd.Categorical([12, 7, 12])}),
        pd.DataFrame({"store": pd.Categorical([12.0, 7.0, 12.0], ordered=True)}),
        pl.DataFrame({"store": ["12", "7", "12"]}, {"store": pl.Categorical}),
        pa.table({"store": pa.array([12, 7, 12]).dictionary_encode()}),
    ],
)
def test_numbers_of_a_categorical_type_are_a_category(contents, X):
    examples = frame_examples(X, [0, 1, 0], Roles())
    assert contents(examples.table) == {"store": ["12", "7", "12"]}
    assert contents(frame_table(np.array([[7]]), examples.schema)) == {"store": ["7"]}


@pytest.mark.parametrize("index", [[0, 1, 2], ["p", "q", "r"]])
def test_an_index_in_another_order_gets_a_warning(index):
    X, y = pd.DataFrame({"a": [3, 1, 2]}, index), pd.Series([0, 1, 0], index)
    for outcomes in (y, y.to_frame()):
        assert "same index" in frame_examples(X.sort_values("a"), outcomes, Roles()).warnings[0]
    for outcomes in (y, y.to_numpy(), y.set_axis([7, 8, 9])):
        assert not frame_examples(X, outcomes, Roles()).warnings


@pytest.mark.parametrize("arrow", [pa.table, pa.record_batch])
def test_arrow_columns_match_by_name(contents, arrow):
    schema = frame_examples(arrow({"a": [1, 2], "b": ["u", "u"]}), pa.array([0, 1]), Roles()).schema
    assert contents(frame_table(arrow({"B": ["v"], "a": [5]}), schema)) == {"a": [5], "b": ["v"]}
