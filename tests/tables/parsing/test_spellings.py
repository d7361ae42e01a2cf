from datetime import date
from math import nan

import numpy as np
import polars as pl
import pytest

from evoroc.report.spreadsheet import spreadsheet_safe
from evoroc.tables.parsing.dates import read_date, read_iso_dates
from evoroc.tables.parsing.numbers import read_number
from evoroc.tables.words import category_key

JUNE_5, MAY_6 = ((date(2024, *day) - date(1970, 1, 1)).days for day in [(6, 5), (5, 6)])


@pytest.mark.parametrize(
    ("text", "point", "comma"),
    [
        (" 12 ", 12, 12),
        ("2.5", 2.5, nan),
        ("2,5", nan, 2.5),
        ("0,125", nan, 0.125),
        ("1,234", 1234, 1.234),
        ("1.234,5", nan, 1234.5),
        ("1\u202f234,5 €", nan, 1234.5),
        ("CHF 1'234.50", 1234.5, nan),
        ("₹1,23,456", 123456, nan),
        ("($7)", -7, -7),
        ("$(7)", -7, -7),
        ("-$7", -7, -7),
        ("7-", -7, -7),
        ("−7", -7, -7),
        ("１２", 12, 12),
        ("12 %", 12, 12),
        ("1,234E+3", nan, 1234),
        ('="12"', 12, 12),
    ],
)
def test_a_number_is_read_under_both_decimal_marks(text, point, comma):
    np.testing.assert_equal(read_number(text), (point, comma))


@pytest.mark.parametrize("text", ["", "1,2,3", "12 kg", "(7", "--7", "1_000", "3-4", "1 2", "$"])
def test_near_numbers_are_not_numbers(text):
    assert np.isnan(read_number(text)).all()


@pytest.mark.parametrize(
    "text",
    [
        *("2024-06-05", "2024/6/5", "2024-06-05T00:00:00Z", "2024-06-05 02:00:00.000+02:00"),
        *("5 June 2024", "05-Jun-24", "05JUN2024:00:00:00", "Wed, Jun 5th, 2024 12:00 AM"),
    ],
)
def test_a_clear_date_reads_one_way(text):
    assert read_date(text) == (JUNE_5, JUNE_5)


def test_a_slashed_date_reads_both_ways_where_both_exist():
    assert read_date("5/6/24 6:00 PM") == (JUNE_5 + 0.75, MAY_6 + 0.75)
    assert np.isnan(read_date("25/04/2024")).tolist() == [False, True]
    assert np.isnan(read_date("31/02/2024")).all()


def test_iso_dates_read_the_same_in_bulk_as_one_by_one():
    stamps = np.random.default_rng(0).integers(-(10**15), 2 * 10**15, 50).astype("datetime64[us]")
    texts = [str(stamp)[:cut] for stamp in stamps for cut in (10, 19, 23, 26)]
    texts += ["2024-06-05 10:00:00+00:00", "2024-06-05T10:00:00Z", "NA"]
    np.testing.assert_equal(read_iso_dates(texts), [read_date(text)[0] for text in texts])


def test_category_keys_ignore_what_exports_rewrite_and_nothing_else():
    same = [("Month-to-month", " MONTH-TO-MONTH\u00a0"), ("7", "7.0"), ("007", "7,0")]
    same += [("True", "YES"), ("café", "cafe\u0301")]
    assert all(category_key(a) == category_key(b) for a, b in same)
    different = ["None", "7", "70", "7.5", "-7", "7,000", "9007199254740995", "9007199254740996"]
    assert len(set(map(category_key, different)) - {None}) == len(different)


def test_only_formulas_get_an_apostrophe():
    formulas = ["=1+1", "+1+1", "-A1", "@SUM(A1)", "\t=1", " =1", "-1-1"]
    ordinary = ["007", "-5", "-2.50", "-1e-7", "a=b", "", None]
    safe = spreadsheet_safe(pl.Series("id", formulas + ordinary))
    assert (safe.name, safe.to_list()) == ("id", [f"'{text}" for text in formulas] + ordinary)
