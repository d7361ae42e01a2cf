"""One table, saved in many forms, reads the same. A damaged one is read or cleanly refused."""

import csv
import gzip
import io
from datetime import date, timedelta
from unittest import mock

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from evoroc.errors import InputError
from evoroc.settings import Roles
from evoroc.tables.examples import read_examples
from evoroc.tables.scoring import read_batches
from evoroc.tables.sources import text
from evoroc.tables.sources.delimited import DelimitedTable
from tests.properties import tries

PLANS = ["Month-to-month", 'Café, "plus"', "Two; or\nthree years", "None"]
NUMBER_STYLES = {
    "plain": lambda x: f"{x}",
    "comma": lambda x: f"{x}".replace(".", ","),
    "american": lambda x: f"${x:,}",
    "german": lambda x: f"{x:,} €".translate(str.maketrans(",.", ".,")),
    "french": lambda x: f"{x:,}".translate(str.maketrans(",.", "\u00a0,")),
}


def subscribers(seed, size):
    random = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "id": [f"C{row:03}" for row in range(size)],
            "joined": [date(2023, 1, 25) + timedelta(23 * row) for row in range(size)],
            "plan": [None if row == 5 else PLANS[row % 4] for row in range(size)],
            "bill": [1234.5, None, *random.uniform(-50, 3000, size - 2).round(2)],
            "rate": random.uniform(0.5, 20, size).round(3),
            "income": random.integers(500, 90_000, size),
            "autopay": [True, False, *(random.random(size - 2) < 0.5).tolist()],
            "churn": [row % 3 == 0 for row in range(size)],
        }
    )


def expected(frame):
    typed = frame.select("bill", "rate", "income", pl.col("joined", "autopay").cast(pl.Int64))
    plans = [plan and " ".join(plan.lower().split()) for plan in frame["plan"]]
    return {**typed.to_dict(as_series=False), "plan": plans}


@st.composite
def pages(draw, frame, spell=True):
    """The frame's rows as someone would lay them out, and the order that they took."""

    def pick(*choices):
        return draw(st.sampled_from(choices))

    number = NUMBER_STYLES[pick(*NUMBER_STYLES)]
    day = pick("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%Y-%m-%dT00:00:00")
    gap, case = pick("", "NA", "NULL", "#N/A"), pick(str, str.upper, " {} ".format)
    truth = pick(("0", "1"), ("no", "yes"), ("FALSE", "TRUE"), ("N", "Y"))

    def cell(value):
        if value is None or isinstance(value, str):
            return gap if value is None else case(value)
        if isinstance(value, date):
            return value.strftime(day)
        if not spell:
            return value
        return truth[value] if isinstance(value, bool) else number(value)

    order = draw(st.permutations(range(frame.height)))
    rows = [list(map(case, frame.columns)), *(list(map(cell, row)) for row in frame[order].rows())]
    if pick(False, True):
        rows.append(["Total", "", "", cell(5000.25), "", cell(70), "", ""])
    if pick(False, True):
        rows = [["" if at in (0, frame.height + 1) else at, *row] for at, row in enumerate(rows)]
    if pick(False, True):
        rows.insert(3, pick([], [""] * len(rows[0])))
    if pick(False, True):
        rows = [[*row, ""] for row in rows]
    return [*pick([], [["Churn report"], []], [[], ["Saved by", "Ann"]]), *rows], order


def as_csv(rows, separator=",", ending="\n", quoting=csv.QUOTE_MINIMAL):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator="\n", quoting=quoting).writerows(rows)
    return out.getvalue().replace("\n", ending)


def as_workbook(rows):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return data.getvalue()


def as_parquet(frame):
    data = io.BytesIO()
    frame.write_parquet(data)
    return data.getvalue()


@pytest.fixture(scope="module")
def check(save, contents):
    def check(content, frame):
        """The file gives the frame's values, in training and under the clean file's types."""
        source = save(content)
        examples = read_examples(source, Roles())
        assert {k.lower(): v for k, v in contents(examples.table).items()} == expected(frame)
        assert examples.positive.tolist() == frame["churn"].to_list()
        stored = read_examples(save(as_parquet(frame)), Roles()).schema
        assert contents(read_examples(source, Roles(), stored).table) == expected(frame)

    return check


@tries(80)
@given(st.data(), st.integers(0, 99), st.sampled_from([8, 70, 130]))
def test_every_text_form_gives_the_same_table(check, data, seed, size):
    def pick(*choices):
        return data.draw(st.sampled_from(choices))

    frame = subscribers(seed, size)
    rows, order = data.draw(pages(frame))
    separator = pick(",", ";", "\t", "|")
    content = pick("", "", f"sep={separator}\n") + as_csv(
        rows, separator, pick("\n", "\r\n", "\r"), pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    )
    encoded = content.encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))
    with mock.patch.object(text, "BLOCK", pick(2**20, 3000)):
        check(pick(bytes, gzip.compress)(encoded), frame[order])


@tries(25)
@given(st.data(), st.booleans())
def test_every_workbook_form_gives_the_same_table(check, data, spell):
    frame = subscribers(0, 12)
    rows, order = data.draw(pages(frame, spell))
    check(as_workbook(rows), frame[order])


def test_typed_containers_give_the_same_table(check):
    frame, book = subscribers(0, 12), io.BytesIO()
    frame.write_excel(book)
    check(book.getvalue(), frame)
    check(as_parquet(frame), frame)
    cast = {"joined": pl.Datetime("ns", "UTC"), "plan": pl.Categorical, "bill": pl.Decimal(9, 2)}
    check(as_parquet(frame.cast(cast)), frame)


@tries(120)
@given(
    st.lists(st.sampled_from([*'1,,,""\n a', "2.5", "NA", "1,2.5,a\n", '1,2,"a"\n']), max_size=20)
)
def test_the_quick_parser_agrees_with_the_exact_one(save, contents, pieces):
    body = "1,2.5,a\nNA,NA,a\n" * 60 + "".join(pieces) + "\n2,3,b\n"
    source = save("x,y,z\n" + body, separator=",", skip_bad_rows=True)

    def outcome():
        examples = read_examples(source, Roles(label="z", positive="a"))
        return contents(examples.table), examples.warnings

    def attempt():
        try:
            return outcome()
        except InputError as error:
            return str(error)

    quick = attempt()
    with mock.patch.object(DelimitedTable, "_parse_quickly", return_value=None):
        assert attempt() == quick


SMALL = subscribers(0, 12)
WHOLE_FILES = {
    "csv": SMALL.write_csv().encode(),
    "utf-16": SMALL.write_csv(separator=";").encode("utf-16"),
    "gzip": gzip.compress(SMALL.write_csv().encode(), mtime=0),
    "parquet": as_parquet(SMALL),
    "excel": as_workbook([SMALL.columns, *SMALL.cast({"joined": pl.String}).rows()]),
}


@pytest.mark.parametrize("form", WHOLE_FILES)
@tries(50)
@given(
    place=st.integers(0, 10**6),
    cut=st.sampled_from([0, 1, 9, 10**6]),
    junk=st.binary(max_size=4) | st.sampled_from([b'"', b"\n", b",", b"\r"]),
)
def test_a_damaged_file_is_read_or_cleanly_refused(save, read, form, place, cut, junk):
    whole = WHOLE_FILES[form]
    place %= len(whole)
    source = save(whole[:place] + junk + whole[place + cut :])
    try:
        examples = read_examples(source, Roles())
        batches = list(read_batches(source, examples.schema, warn=lambda _: None))
    except InputError as error:
        assert "table.csv" in str(error)
    else:
        assert sum(len(batch.table) for batch in batches) >= len(examples.positive) > 1
