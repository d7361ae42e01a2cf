import io

import msgspec
import polars as pl
import pytest

from evoroc.errors import InputError
from evoroc.tables.scoring import read_batches
from evoroc.tables.sources import parquet, text


@pytest.fixture
def score(read, save, csv_of, contents):
    """Train on some columns, read a new file, and return its values, ids and warnings."""

    def score(training, new, separator=",", options=None, **flags):
        schema = read(csv_of(**training)).schema if isinstance(training, dict) else training
        content = csv_of(separator, None, **new) if isinstance(new, dict) else new
        values, ids, warnings = {}, [], []
        source = save(content, **options or {})
        for batch in read_batches(source, schema, warn=warnings.append, **flags):
            for name, column in contents(batch.table).items():
                values.setdefault(name, []).extend(column)
            ids += [] if batch.ids is None else batch.ids.to_list()
        return values, ids, warnings

    return score


TRAINING = {"fee": [1.5, 2.5, 3], "Plan": ["Month-to-month", "Year", "Year"]}


def test_columns_and_categories_match_in_any_order_and_case(score):
    new = {"extra": [1, 2], " PLAN": ["MONTH-TO-MONTH ", "Week"], "Fee": [7, 8]}
    assert score(TRAINING, new) == ({"fee": [7, 8], "Plan": ["month-to-month", "week"]}, [], [])


def test_a_missing_column_is_named(score):
    with pytest.raises(InputError, match=r"model needs: 'fee'.*Did you mean 'fees'"):
        score(TRAINING, {"fees": [1], "plan": ["Year"]})


def test_ignored_columns_need_not_be_there_or_readable(score, read, csv_of):
    schema = read(csv_of(blank=[""] * 3, **TRAINING)).schema
    blank, fee, plan = schema.columns
    columns = (blank, fee, msgspec.structs.replace(plan, kind="ignored"))
    schema = msgspec.structs.replace(schema, columns=columns)
    assert score(schema, {"blank": ["text"], "fee": [1]}) == ({"fee": [1]}, [], [])


@pytest.mark.parametrize("form", ["csv", "excel", "parquet"])
def test_ids_come_back_as_typed(score, form):
    ids = ["007", "7", "2.50", "NA", "9007199254740995", " a ", None]
    data = io.BytesIO()
    getattr(pl.DataFrame({"ID": ids, "x": range(7)}), f"write_{form}")(data)
    assert score({"id": [1, 2], "x": [5, 5]}, data.getvalue())[1:] == (ids, [])


def test_the_id_can_be_named_anew_or_be_absent(score):
    training = {"id": [1, 2], "x": [5, 5]}
    assert score(training, {"x": ["01"]}, id="X") == ({"x": [1]}, ["01"], [])
    _, ids, warnings = score(training, {"x": [1]})
    assert not ids and "no id column 'id'" in warnings[0]
    with pytest.raises(InputError, match="no column 'key' for --id"):
        score(training, {"x": [1]}, id="key")


@pytest.mark.parametrize(
    ("training", "cell", "value"),
    [
        (["7", "A1", "A1", "B2"], "7.0", "7"),
        (["True", "False", "unknown", "True"], "FALSE", "no"),
        ([0, 1], "yes", 1),
        (["25/04/2024", "01/01/2024"], "05/06/2024", 19879),
        (["25/04/2024", "01/01/2024"], "2024-06-05", 19879),
        (["1.234,5", "2"], "1.234", 1234),
        (["2,5", "2"], "1,234", 1.234),
        (["2.5", "2"], "1.234", 1.234),
        (["2.5", "2"], "2,5", 2.5),
        (["0.25", "0.5"], "12.3%", 0.123),
        (["25", "50"], "12.3%", 12.3),
        (["a", "a", "b"], "Total", "total"),
    ],
)
@pytest.mark.parametrize("separator", ",;")
def test_one_row_alone_is_read_by_the_stored_type(score, training, cell, value, separator):
    found = score({"x": training}, {"x": [cell], "other": [1]}, separator)
    assert found == ({"x": [value]}, [], [])


def test_a_file_from_another_locale_reads_right_or_is_refused(score):
    points = {"a": [1.5, 2.5], "b": [1.5, 2.5]}
    assert score(points, {"a": ["1.234"], "b": ["2,5"]}, ";")[0] == {"a": [1234], "b": [2.5]}
    unclear = {"a": ["1,234"], "b": [2]}
    with pytest.raises(InputError, match="--decimal"):
        score(points, unclear)
    assert score(points, unclear, decimal="comma")[0]["a"] == [1.234]

    american = {"day": ["06/05/2024", "04/25/2024"]}
    iso, british = {"day": ["2024-04-25"] * 2}, {"day": ["25/04/2024"] * 2}
    assert score(iso, american)[0] == score(british, american, dates="mdy")[0]
    with pytest.raises(InputError, match=r"training had dmy.*--dates"):
        score(british, american)
    with pytest.raises(InputError, match="--dates"):
        score(iso, {"day": ["06/05/2024"]})


def test_a_late_row_that_overturns_an_earlier_reading_is_refused(score, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 50)
    new = {"x": ["1.234"] * 40 + ["2,5"], "other": [1] * 41}
    with pytest.raises(InputError, match="--decimal"):
        score({"x": [1.5, 2]}, new, ";")


def test_a_column_in_a_form_that_cannot_be_read_is_refused(score):
    with pytest.raises(InputError, match="'day' held dates in training"):
        score({"day": ["2024-04-25"] * 2}, {"day": range(45400, 45410)})


def test_percentages_that_lost_their_sign_get_a_warning(score):
    assert "no % sign" in score({"x": ["5%", "12%"]}, {"x": [0.12]})[2][0]


def test_words_get_one_warning_for_the_whole_file(score, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 50)
    values, _, warnings = score({"x": [1, 2]}, {"x": [5, "oops"] * 50})
    assert values == {"x": [5, None] * 50}
    assert len(warnings) == 1 and "50 cells" in warnings[0] and "line 3" in warnings[0]


def test_a_row_of_missing_values_is_a_row_and_an_empty_row_is_announced(score):
    values, _, warnings = score({"a": [1, 2], "b": [1, 2]}, "a,b\n1,2\nNA,NA\n,\n3,4\n")
    assert values["a"] == [1, None, 3] and "left out 1 empty row" in warnings[0]


def test_broken_rows_are_refused_or_named(score):
    training, new = {"a": [1, 2], "b": [1, 2]}, "a,b\n1,2\n3\n5,6\n"
    with pytest.raises(InputError, match="line 3"):
        score(training, new)
    values, _, warnings = score(training, new, options={"skip_bad_rows": True})
    assert values["a"] == [1, 5] and "line 3" in warnings[0]


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_a_long_file_arrives_in_bounded_batches(read, save, csv_of, monkeypatch, form):
    monkeypatch.setattr(text, "BLOCK", 1000)
    monkeypatch.setattr(parquet, "BATCH_CELLS", 2000)
    data = io.BytesIO()
    getattr(pl.DataFrame({"x": range(1000, 6000)}), f"write_{form}")(data)
    batches = list(read_batches(save(data.getvalue()), read(csv_of(x=[1, 2])).schema))
    assert max(len(batch.table) for batch in batches) < 500
    assert [x for batch in batches for x in batch.table.numbers("x")] == list(range(1000, 6000))
