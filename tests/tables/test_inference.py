import msgspec
import numpy as np
import pytest

from evoroc.errors import InputError
from evoroc.tables import inference
from evoroc.tables.schema import Schema


@pytest.fixture
def column(read, csv_of, contents):
    """Read these cells as the column x, and return its values, description and warnings."""

    def column(cells, separator=",", beside=None, **roles):
        examples = read(csv_of(separator, x=cells, other=beside or [5] * len(cells)), **roles)
        described = examples.schema.columns[0].describe()
        return contents(examples.table).get("x"), described, " ".join(examples.warnings)

    return column


@pytest.mark.parametrize("gap", ["", "NA", '"NA"', "NULL", '"#N/A"', "nan", " "])
def test_spellings_of_missing_equal_an_empty_cell(column, gap):
    assert column([1.5, gap, 3, 4]) == ([1.5, None, 3, 4], "number", "")
    assert column(["a", gap, "a", "b"]) == (["a", None, "a", "b"], "category", "")


def test_none_is_a_category(column):
    assert column(["DSL", "None", "", "DSL"])[0] == ["dsl", "none", None, "dsl"]


def test_a_category_is_named_by_its_commonest_spelling(read, csv_of):
    found = read(csv_of(x=["dsl ", "DSL", "DSL", "Fibre"])).table.categories("x")
    assert (found.names, found.codes.tolist()) == (("DSL", "Fibre"), [0, 0, 0, 1])


def test_true_and_false_are_numbers_unless_other_words_join_them(column):
    assert column(["Yes", "FALSE", "1", ""])[:2] == ([1, 0, 1, None], "true/false")
    assert column(["True", "False", "unknown", "True"])[1] == "category"
    assert column(["F", "N", "F", "N"])[1] == "category"


def test_a_few_words_among_numbers_are_missing_with_a_warning(column):
    values, kind, warning = column([10, 20, "unknown", 20, 50])
    assert (values, kind) == ([10, 20, None, 20, 50], "number")
    assert "'x'" in warning and "'unknown'" in warning and "line 4" in warning


def test_a_short_scale_with_an_open_end_is_a_category(column):
    assert column([0, 1, 2] * 50 + ["3+"] * 5)[0][-2:] == ["3+", "3+"]


def test_infinite_values_are_named(column):
    values, _, warning = column([1.5, "inf", "-Infinity", "1e999"])
    assert values == [1.5, None, None, None]
    assert "'x' has 3 infinite values, first on line 3" in warning


def test_declared_codes_are_categories(column):
    assert column([10, "10.0", 20], categorical=" X")[:2] == (["10", "10", "20"], "category")


def test_codes_that_look_like_numbers_keep_their_text_in_a_text_column(read, csv_of):
    codes = [f"{n:04}" for n in range(80)] + [f"A{n}" for n in range(80)]
    assert read(csv_of(x=codes * 2)).table.categories("x").names == tuple(sorted(codes, key=_key))


def _key(code):
    return code.lstrip("0").lower() or "0"


def test_an_ambiguous_number_follows_its_column_then_the_flag_then_the_file(column):
    assert column(["1.234", "2,5"], ";")[0] == [1234, 2.5]
    assert column(["1.234", "2.5"], ";", decimal="comma")[0] == [1.234, 2.5]
    assert column(["1.234", "950"], ";", beside=["2.5", "1"], decimal="comma")[0] == [1234, 950]
    assert column(["1.234", "950"], ";", beside=["2,5", "1"])[0] == [1234, 950]
    assert column(["1,234", "950"], beside=["2.5", "1"]) == (
        [1234, 950],
        "number, thousands separators",
        "",
    )


@pytest.mark.parametrize(
    ("cells", "separator"),
    [
        (["950", "1.234"], ";"),
        (["950", "1,234"], ";"),
        (["2.5", "1,234", "2,5"], ","),
        (["950", *(f"1.{n}" for n in range(234, 300))], "\t"),
    ],
)
def test_a_number_that_nothing_settles_is_refused(column, cells, separator):
    with pytest.raises(InputError, match=r"line 3: '1.234' in column 'x'.*--decimal"):
        column(cells, separator)


def test_a_lone_thousands_comma_is_announced(column):
    values, _, warning = column(["1,234", "950"])
    assert values == [1234, 950] and "--decimal comma" in warning


def test_percentages(column):
    assert column(["12.5%", "0", "7%"]) == ([12.5, 0, 7], "number, percent", "")
    assert column(["12.3%", "0.5"])[0] == [0.123, 0.5]


def test_dates_follow_their_column_or_the_flag_and_are_otherwise_refused(column):
    june = column(["2024-06-05", "2024-04-25"])[0]
    assert june == [19879, 19838]
    assert column(["05/06/2024", "25/04/2024"])[:2] == (june, "date, day first")
    assert column(["06/05/2024", "04/25/2024"])[:2] == (june, "date, month first")
    assert column(["06/05/2024"] * 2, dates="mdy")[0] == column(["05.06.2024"] * 2)[0]
    with pytest.raises(InputError, match=r"line 2: '06/05/2024'.*--dates"):
        column(["06/05/2024", "07/05/2024"])


def test_text_that_differs_in_every_row_is_set_aside_as_the_id(read, csv_of):
    examples = read(csv_of(name=["Ann", "Bo", "Cy"], mail=["a@x", "b@x", "c@x"], x=[1, 1, 2]))
    assert (examples.schema.id, list(examples.table.values)) == ("name", ["x"])
    assert sum("set aside as an id" in note for note in examples.notes) == 2


@pytest.mark.parametrize("name", ["id", "customerID", "Account No.", "user_id"])
@pytest.mark.parametrize(
    "ids", [["007", "7", "2.50", "NA", "12"], [9007199254740992 + n for n in range(5)]]
)
def test_a_column_named_like_an_id_is_the_id(read, csv_of, name, ids):
    examples = read(csv_of(who=list("abcde"), **{name: ids}, paid=[5, 4, 3, 2, 1]))
    assert (examples.schema.id, list(examples.table.values)) == (name, ["paid"])


def test_a_running_number_gets_a_warning(column):
    assert "'x' is a running number" in column(list(range(130, 100, -1)))[2]
    assert column([n * n for n in range(30)])[2] == ""


def test_a_hundred_thousand_categories_pass_as_codes(read, csv_of):
    found = read(csv_of(x=[f"v{n % 100_000}" for n in range(101_000)])).table.categories("x")
    assert (len(found.keys), found.codes.nbytes) == (100_000, 4 * 101_000)


def test_too_many_categories_are_set_aside(column, monkeypatch):
    monkeypatch.setattr(inference, "MOST_CATEGORIES", 2)
    values, kind, warning = column(list("abca"))
    assert (values, kind) == (None, "ignored (too many values)") and "limit" in warning


def test_numbers_are_float32_only_where_that_loses_nothing(read, csv_of):
    values = read(csv_of(a=[1, 0.5], b=[1, 0.1], c=[1, 2**24 + 1])).table.values
    assert [column.dtype for column in values.values()] == [np.float32, np.float64, np.float64]


def test_long_columns_of_small_integers_are_packed(read, csv_of, monkeypatch):
    monkeypatch.setattr("evoroc.tables.parsing.cells.PACKED_ROWS", 2)
    columns = {"a": [-128, 127], "b": [1, 128], "c": [1, 2**15], "d": [1, 0.5]}
    table = read(csv_of(**columns)).table
    assert [column.itemsize for column in table.values.values()] == [1, 2, 4, 4]
    assert {name: table.numbers(name)[:2].tolist() for name in columns} == columns


def test_role_columns_are_no_features(read, csv_of):
    text = csv_of(
        key=[1, 1, 2, 3],
        day=["2024-01-02", "2024-01-01", "2024-01-03", "2024-01-03"],
        home=["b", "A", "a ", ""],
        junk=[1, 2, 3, 4],
        blank=[""] * 4,
        x=[1, 2, 3, 4],
    )
    examples = read(text, id="KEY", time=" Day", group="home", drop=("Junk",))
    assert list(examples.table.values) == ["x"]
    reasons = [column.reason for column in examples.schema.columns]
    assert reasons == ["id", "time", "group", "dropped", "empty", None]
    assert (examples.times - examples.times.min()).tolist() == [1, 0, 2, 2]
    assert examples.groups.tolist() == [1, 0, 0, 2]
    assert msgspec.json.decode(msgspec.json.encode(examples.schema), type=Schema) == examples.schema


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"drop": ("tenur",)}, "no column 'tenur' for --drop. Did you mean 'tenure'"),
        ({"time": "plan"}, "--time needs dates or numbers"),
        ({"time": "tenure"}, "no date or number on line 3"),
        ({"drop": ("tenure", "plan")}, "no column to learn from"),
        ({"label": "churn", "id": "churn"}, "both the label and the id"),
        ({"decimal": "dot"}, "--decimal takes point or comma"),
    ],
)
def test_wrong_roles_are_refused(read, csv_of, roles, message):
    with pytest.raises(InputError, match=message):
        read(csv_of(tenure=[1, "", 3], plan=list("aab")), **roles)
