"""A sheet means what its owner sees."""

import io
import zipfile
from datetime import date, time, timedelta

import msgspec
import openpyxl
import pytest
import xlsxwriter

from evoroc.errors import InputError
from evoroc.settings import Roles
from evoroc.tables.examples import read_examples
from evoroc.tables.scoring import read_batches


def sheet(formats=(), corner=(1, 1), then=None, **columns):
    """A workbook of these columns and an alternating label. A format may be one for each row."""
    book, data = openpyxl.Workbook(), io.BytesIO()
    size = len(next(iter(columns.values())))
    columns.setdefault("churn", [row % 2 for row in range(size)])
    for column, (name, values) in enumerate(columns.items(), corner[1]):
        book.active.cell(corner[0], column, name)
        shown = dict(formats).get(name)
        for row, value in enumerate(values):
            cell = book.active.cell(corner[0] + 1 + row, column, value)
            if shown and value is not None:
                cell.number_format = shown if isinstance(shown, str) else shown[row]
    if then:
        then(book.active)
    book.save(data)
    return data.getvalue()


@pytest.fixture
def scored(save, contents):
    def scored(content, schema):
        warnings = []
        (batch,) = read_batches(save(content), schema, warn=warnings.append)
        return contents(batch.table), None if batch.ids is None else batch.ids.to_list(), warnings

    return scored


@pytest.mark.parametrize("corner", [(1, 2), (4, 3)])
def test_a_table_may_begin_anywhere(read, csv_of, scored, corner):
    columns = {"id": ["p", "q"], "a": [1.5, 2.5], "b": [30, 40], "c": [7, 8]}
    schema = read(csv_of(**columns)).schema
    assert scored(sheet(corner=corner, **columns), schema) == scored(csv_of(**columns), schema)


@pytest.mark.parametrize(
    ("shown", "values"),
    [
        ("0%", [0.12, 1.35, 0.07, 0.291]),
        ("0.0%;[Red]-0.0%", [0.12, 1.35, 0.07, 0.291]),
        ('0.0"%"', [12, 135, 7, 29.1]),
        (["0%", "General", "0%", "0%"], [0.12, 135, 0.07, 0.291]),
    ],
)
def test_percentages_read_as_in_a_csv_whichever_trained(read, csv_of, scored, shown, values):
    forms = [csv_of(x=["12%", "135%", "7%", "29.1%"]), sheet({"x": shown}, x=values)]
    for training in forms:
        for new in forms:
            assert scored(new, read(training).schema)[0] == {"x": [12, 135, 7, 29.1]}


def test_percentages_are_shares_to_a_model_that_learnt_shares(read, csv_of, scored):
    values = [0.12, 1.35, 0.07, 0.291]
    schema = read(csv_of(x=values)).schema
    assert scored(sheet({"x": "0%"}, x=values), schema) == ({"x": values}, None, [])
    unclear = read(csv_of(x=[0.9, 1.35, 2.5])).schema
    assert "'x' had no % signs in training" in scored(sheet({"x": "0%"}, x=values), unclear)[2][0]


def test_a_format_is_seen_in_a_column_that_begins_late(read, contents):
    content = sheet({"x": "0%"}, a=[1] * 300, x=[None] * 298 + [0.5, 1.5])
    assert contents(read(content).table)["x"][-2:] == [50, 150]


def test_a_merged_value_fills_its_range_but_a_title_or_banner_does_not(read, contents):
    def merge(page):
        page["A1"] = "Customers by branch"
        for cells in ("A1:D1", "A3:A5", "A6:A7", "B4:B5", "A8:D8"):
            page.merge_cells(cells)

    content = sheet(
        corner=(2, 1),
        then=merge,
        branch=["North", None, None, "South", None, "Closed ones", "South"],
        rent=[1, 2, None, 3, 4, None, 5],
        x=[1, 1, 2, 2, 3, None, 3],
    )
    found = contents(read(content).table)
    assert found["branch"] == ["north"] * 3 + ["south"] * 3
    assert found["rent"] == [1, 2, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("shown", "ids"),
    [("00000", ["00042", "123456"]), (r'"C"\-0000', ["C-0042", "C-123456"])],
)
def test_ids_are_joined_and_written_as_shown(save, csv_of, scored, shown, ids):
    rows = sheet({"id": shown}, id=[42, 123456], x=[1, 2])
    labels = save(csv_of(label=None, id=ids, left=[1, 0]))
    examples = read_examples(save(rows), Roles(), labels=labels)
    assert examples.positive.tolist() == [True, False]
    assert scored(rows, examples.schema)[1] == ids


@pytest.mark.parametrize("far", ["A1048576", "XFD1048576"])
def test_a_formatted_blank_far_away_is_nothing(read, contents, far):
    def paint(page):
        page[far].number_format = "0%"

    assert contents(read(sheet({"x": "0%"}, then=paint, x=[0.1, 0.2])).table) == {"x": [10, 20]}


@pytest.mark.parametrize("error", ["#SPILL!", "#CALC!", "#DIV/0!"])
def test_an_error_cell_is_missing_in_a_sheet_and_its_csv(read, csv_of, contents, error):
    def spoil(page):
        page["A3"].data_type = page["B3"].data_type = "e"

    columns = {"x": [1, error, 3, 4], "plan": ["a", error, "a", "b"]}
    for content in (sheet(then=spoil, **columns), csv_of(**columns)):
        assert contents(read(content).table) == {"x": [1, None, 3, 4], "plan": ["a", None, *"ab"]}


@pytest.mark.parametrize("names", [["x"], ["churn"], ["a", "x", "churn"]])
def test_formulas_with_no_values_are_named(read, names):
    columns = {"a": [1, 2], "x": [3, 4]} | dict.fromkeys(names, ("=1+1", "=1+2"))
    with pytest.raises(InputError, match=rf"'{names[0]}' were saved with no values. Open.*save"):
        read(sheet(**columns))


def test_formulas_are_read_by_their_saved_values_unless_those_are_stand_ins(read, contents):
    def book(*values):
        data = io.BytesIO()
        with xlsxwriter.Workbook(data, {"in_memory": True}) as written:
            page = written.add_worksheet()
            for row, cells in enumerate([["a", "x", "churn"], [1, None, 0], [2, None, 1]]):
                page.write_row(row, 0, cells)
            for row, value in enumerate(values, 1):
                page.write_formula(row, 1, f"=A{row + 1}*2", None, value)
        return data.getvalue()

    assert contents(read(book(2, 4)).table)["x"] == [2, 4]
    with pytest.raises(InputError, match="'x' were saved with no values"):
        read(book(0, 0))
    assert list(read(book(0, 0), drop="x").table.values) == ["a"]


def test_currencies_in_formats_must_agree(read, contents):
    dollars, yen = '_("$"* #,##0.00_)', "[$¥-411]#,##0"
    assert contents(read(sheet({"x": dollars}, x=[12, 0])).table) == {"x": [12, 0]}
    with pytest.raises(InputError, match=r"'x' mixes the currencies \$ and ¥"):
        read(sheet({"x": [dollars, yen]}, x=[12, 1300]))


def test_durations_are_days_and_the_last_date_is_missing(read, contents):
    content = sheet(span=[timedelta(413), time(6)], end=[date(9999, 12, 31), date(1970, 1, 3)])
    assert contents(read(content).table) == {"span": [413, 0.25], "end": [None, 2]}


def test_an_older_model_reads_a_sheet_as_it_always_did(read, csv_of, scored):
    schema = read(csv_of(x=[5, 6, 7], branch=list("aab"))).schema
    columns = tuple(msgspec.structs.replace(column, edition=1) for column in schema.columns)
    content = sheet(
        {"x": "0%"}, then=lambda page: page.merge_cells("B2:B3"), x=[0.12, 1.5], branch=["a", None]
    )
    found = scored(content, msgspec.structs.replace(schema, columns=columns))[0]
    assert found == {"x": [0.12, 1.5], "branch": ["a", None]}


STRICT = {
    "schemas.openxmlformats.org/spreadsheetml/2006/main": "purl.oclc.org/ooxml/spreadsheetml/main",
    "schemas.openxmlformats.org/officeDocument/2006/rel": "purl.oclc.org/ooxml/officeDocument/rel",
}


@pytest.mark.parametrize("changes", [STRICT, {'patternType="gray125"': 'patternType="plaid"'}])
def test_a_workbook_whose_formats_cannot_be_read_gives_its_values(read, scored, changes):
    content, changed = sheet({"rate": "0%"}, rate=[0.12, 0.5], plan=["a", "a"]), io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as parts, zipfile.ZipFile(changed, "w") as archive:
        for name in parts.namelist():
            text = parts.read(name).decode()
            for old, new in changes.items():
                text = text.replace(old, new)
            archive.writestr(name, text)
    examples = read(changed.getvalue())
    values, _, warnings = scored(changed.getvalue(), examples.schema)
    assert values == {"rate": [0.12, 0.5], "plan": ["a", "a"]}
    for [warning] in (examples.warnings, warnings):
        assert "formats could not be" in warning
