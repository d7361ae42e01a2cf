import gzip
import io
import logging
import zipfile

import polars as pl
import pytest
import xlsxwriter

from evoroc.errors import InputError
from evoroc.settings import Roles, Source
from evoroc.tables import limits
from evoroc.tables.examples import read_examples
from evoroc.tables.sources import text

CLEAN = "plan,fee,churn\na,1.5,0\nb,2.5,1\na,4,0\n"
TYPED = {"plan": ["a", "b", "a"], "fee": [1.5, 2.5, 4]}


def workbook(**sheets):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return data.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        "Report, by plan\n\n" + CLEAN,
        "# Exported on Monday, 5 June, by Ann\n" + CLEAN,
        '"Churn" report\n' + CLEAN,
        "Exported:,today,\n" + CLEAN,
        CLEAN + "Total,8,1\n" + ",,\n" * 300,
        CLEAN + "\n(3 rows)\n",
        CLEAN.rstrip(),
        "plan,fee,churn\na,1.5,0\nplan,fee,churn\nb,2.5,1\n , , \na,4,0\n",
        "plan,fee,churn\na,1.5,0,\nb,2.5,1\na,4,0,,\n",
        '"plan" , "fee" , "churn"\n"a" , 1.5 , 0\n"b" , 2.5 , 1\n"a" , 4 , 0\n',
        "'plan','fee','churn'\n'a','1.5','0'\n'b','2.5','1'\n'a','4','0'\n",
        "Unnamed: 0,plan,,fee,churn\n0,a,,1.5,0\n1,b,,2.5,1\n2,a,,4,0\n",
        "plan,fee,churn,\na,1.5,0,x\nb,2.5,1,y\na,4,0,z\n",
    ],
)
def test_what_surrounds_a_table_does_not_change_it(read, contents, content):
    assert contents(read(content).table) == TYPED


def test_a_category_called_total_is_data(read):
    assert len(read("plan,fee,churn\nTotal,1,0\nBasic,2,1\nTotal,3,0\n").table) == 3


def test_names_are_kept_as_written(save):
    source = save('"bill, [EUR]",^x$,*,churn\n1,2,3,0\n2,3,4,1\n', "[q3] *.csv")
    assert list(read_examples(source, Roles()).table.values) == ["bill, [EUR]", "^x$", "*"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_in_the_last_row_of_a_long_file(read, encoding):
    content = "town,churn\n" + "Paris,0\n" * 80_000 + "Besançon,1\n"
    assert read(content.encode(encoding)).table.categories("town").names == ("Besançon", "Paris")


def test_flags_name_a_rare_encoding_and_separator(save):
    content = "город:churn\nОмск:0\nОмск:1\n".encode("cp1251")
    examples = read_examples(save(content, encoding="cp1251", separator=":"), Roles())
    assert examples.table.categories("город").names == ("Омск",)
    for options in ({"encoding": "utf-8"}, {"encoding": "klingon"}, {"separator": "::"}):
        with pytest.raises(InputError, match=f"--{next(iter(options))}"):
            read_examples(save(content, **options), Roles())


@pytest.mark.parametrize("block", [7, 2**20])
@pytest.mark.parametrize("broken", ["b,2", "b,2,1,9", '"b,2,1', '"b"c,2,1'])
def test_broken_rows_are_named_by_line_or_skipped(save, contents, monkeypatch, broken, block):
    monkeypatch.setattr(text, "BLOCK", block)
    content = f'Title\nplan,fee,churn\n"a\n",1.5,0\n{broken}\nb,2.5,1\n{broken}\na,4,0\n'
    with pytest.raises(InputError, match=r"line 5 has.*broken: line 7\..*--skip-bad-rows"):
        read_examples(save(content), Roles())
    examples = read_examples(save(content, skip_bad_rows=True), Roles())
    assert contents(examples.table) == TYPED
    assert "skipped 2 broken rows, on lines 5, 7" in examples.warnings[0]


def test_a_row_that_spills_past_a_trailing_separator_is_broken(read):
    with pytest.raises(InputError, match="line 3 has 3 cells where the header has 2"):
        read("x\tchurn\t\n1\t0\t\nJO\t2\t1\n3\t1\t\n4\t1\t\n")


def test_inch_marks_in_bare_cells_join_no_rows(read, contents):
    examples = read('size,churn\n5" disk,0\n8" disk,1\n5" disk,0\n8" disk,1\n')
    assert contents(examples.table) == {"size": ['5" disk', '8" disk'] * 2}


@pytest.mark.parametrize("block", [500, 2**20])
@pytest.mark.parametrize(("late", "value"), [("2.5", 2.5), ("NA", None), ('"$1,000.50"', 1000.5)])
def test_types_are_decided_over_all_rows(read, contents, monkeypatch, block, late, value):
    monkeypatch.setattr(text, "BLOCK", block)
    rows = "7,0\n" * 300
    assert contents(read(f"x,churn\n{rows}{late},1\n{rows}").table)["x"][299:302] == [7, value, 7]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n ,\n", "is empty"),
        (b"x,churn\n", "no rows"),
        (b"1.5,7,0\n2.5,8,1\n", "no header"),
        (b"fee,x, FEE,churn\n1,2,3,0\n", "columns 1 and 3 are both named 'FEE'"),
        (b'"x,fee,churn\n1,2,0\n', "line 1 has a quote out of place"),
        (bytes(range(256)), "binary"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged or cut short"),
        (b"PAR1\x15\x00 and no more", "damaged Parquet"),
        (b"PK\x03\x04 and no more", "not an Excel workbook"),
        (b"x,churn\n1,0\n" + b"a" * 100_001 + b",1\n", "line 3.*limit is 100,000"),
        (b"x,churn\n" + b"a" * 5_000_000, "line longer than the limit"),
        (",".join(f"c{n}" for n in range(10_001)).encode(), "10,001 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_by_name(read, content, message):
    with pytest.raises(InputError, match=rf"table\.csv.*{message}"):
        read(content)


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"no file .*absent\.csv"):
        read_examples(Source(tmp_path / "absent.csv"), Roles())
    with pytest.raises(InputError, match="is a folder"):
        read_examples(Source(tmp_path), Roles())


def test_a_file_that_unpacks_too_far_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED", 1000)
    rows = b"x,churn\n" + b"1,0\n" * 500_000
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", rows)
    for packed in (gzip.compress(rows), archive.getvalue()):
        with pytest.raises(InputError, match="unpacks to more than the limit"):
            read(packed)


def test_a_sheet_with_a_stray_far_cell_is_refused(read):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "x")
        sheet.write("XFD1048576", 1)
    with pytest.raises(InputError, match="limit of 100,000,000 cells"):
        read(data.getvalue())


def test_a_sheet_is_chosen_by_name_or_by_being_the_only_table(save, read, contents):
    rows = [["plan", "fee", "churn"], ["a", 1.5, 0], ["b", 2.5, 1], ["a", 4, 0]]
    assert contents(read(workbook(Cover=[["Hello"]], Data=rows)).table) == TYPED
    both = workbook(Old=rows[:3], New=rows)
    with pytest.raises(InputError, match=r"'Old', 'New'.*--sheet"):
        read(both)
    for sheet in ("new", "2"):
        assert contents(read_examples(save(both, sheet=sheet), Roles()).table) == TYPED
    with pytest.raises(InputError, match="no sheet 'Q4'"):
        read_examples(save(both, sheet="Q4"), Roles())


def test_a_sheets_numbers_keep_their_digits_beside_text(read, contents, caplog):
    rows = [
        ["rate", None, "fee", "tiny", "plan", "churn"],
        [1.234, None, "2,5", 1.5e-12, "None", 0],
        [2.345, None, "1.234", 0.123456789012345, "None", 1],
        [2.345, None, "1", "?", None, 1],
    ]
    with caplog.at_level(logging.WARNING):
        assert contents(read(workbook(Data=rows)).table) == {
            "rate": [1.234, 2.345, 2.345],
            "fee": [2.5, 1234, 1],
            "tiny": [1.5e-12, 0.123456789012345, None],
            "plan": ["none", "none", None],
        }
    assert not caplog.records


def test_a_nested_parquet_column_can_be_dropped(read):
    data = io.BytesIO()
    pl.DataFrame({"tags": [[1], [2]], "^x$": [1, 2], "churn": [0, 1]}).write_parquet(data)
    with pytest.raises(InputError, match=r"'tags'.*--drop"):
        read(data.getvalue())
    assert list(read(data.getvalue(), drop="tags").table.values) == ["^x$"]


@pytest.mark.parametrize(
    "content",
    [
        '"plan" "fee" "churn"\n"1" "a" 1.5 0\n"2" "b" 2.5 1\n"3" "a" 4 0\n',
        '"plan","fee","churn"\n"7","a",1.5,0\n"3","b",2.5,1\n"9","a",4,0\n',
        "plan\tfee\tchurn\nAnn\ta\t1.5\t0\nBo\tb\t2.5\t1\nCy\ta\t4\t0\n",
        '"plan";"fee";"churn"\n"1";"a";1,5;0\n"2";"b";2,5;1\n"3";"a";4;0\n',
        CLEAN.replace(",", " "),
        CLEAN.replace(",", " ").replace(".", ","),
        "plan   fee churn\n   a   1.5     0 \n   b   2.5     1\n\n   a     4     0\n",
        "  plan  fee  churn\n0    a  1.5      0\n1    b  2.5      1\n2    a  4.0      0\n",
        " plan fee churn\n0 a 1.5 0\n1 b 2.5 1\n2 a 4 0\n",
    ],
)
def test_row_names_and_spaces_do_not_change_a_table(read, contents, content):
    examples = read(content)
    assert contents(examples.table) == TYPED and not examples.warnings


def test_single_spaces_may_hold_an_empty_cell_and_quotes_a_comma(read, contents):
    content = 'plan fee churn\n"a, b"  0\n"a, b" 2.5 1\nc 4 0\n'
    assert contents(read(content).table) == {"plan": ["a, b", "a, b", "c"], "fee": [None, 2.5, 4]}


def test_spaces_inside_cells_separate_nothing(read):
    content = "Churn report\nsign up,churn\n5 Jun 2024,0\n6 Jun 2024,1\n"
    assert list(read(content).table.values) == ["sign up"]


def test_row_names_that_may_be_a_decimal_comma_get_a_warning(read):
    assert "one cell more" in read("id,fee,churn\n1,12,5,0\n2,7,25,1\n").warnings[0]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("name", ["BMI", "MZ", "ID3", "OTTO"])
def test_a_header_may_begin_like_a_binary_file(read, name, encoding):
    content = f"{name},town,churn\n21,Besançon,0\n21,Besançon,1\n".encode(encoding)
    assert read(content).table.categories("town").names == ("Besançon",)
