"""Cells mean what their writers meant, or a message names the column."""

from datetime import date, timedelta

import msgspec
import numpy as np
import pandas as pd
import polars as pl
import pytest

from evoroc.errors import InputError
from evoroc.settings import Roles
from evoroc.tables.examples import frame_examples
from evoroc.tables.schema import Column, Label, Schema
from evoroc.tables.scoring import frame_table


def days(*dates):
    return [(date.fromisoformat(text) - date(1970, 1, 1)).days for text in dates]


@pytest.fixture
def learnt(read, csv_of, contents):
    def learnt(cells):
        examples = read(csv_of(";", x=cells), dates="dmy")
        return contents(examples.table)["x"], " ".join(examples.warnings)

    return learnt


@pytest.fixture
def applied(read, csv_of, contents):
    """New cells, by a stored column or by what these training cells give."""

    def applied(training, cells):
        schema = Schema((training,), Label("churn", "1", "0"))
        if not isinstance(training, Column):
            schema = read(csv_of(";", x=training), dates="dmy").schema
        warnings = []
        table = frame_table([[cell] for cell in cells], schema, warnings.append)
        return contents(table)["x"], " ".join(warnings)

    return applied


@pytest.mark.parametrize(
    "blank", ["9999-12-31", "31/12/9999 23:59:59", "2999-01-01", "0001-01-01", "1900-01-01"]
)
def test_a_placeholder_date_is_missing_with_a_warning(learnt, applied, blank):
    real = ["2024-06-05", "2061-01-01"]
    for values, warning in (learnt([*real, blank]), applied(real, [*real, blank])):
        assert values == [*days(*real), None] and "'x' has 1 placeholder date" in warning


def test_two_digit_years_lie_together(learnt, applied):
    births = ["14/03/47", "14/03/85", "14/03/03", "14/03/66"]
    assert learnt(births) == (days("1947-03-14", "1985-03-14", "2003-03-14", "1966-03-14"), "")
    assert applied(births, ["14/03/38"]) == (days("1938-03-14"), "")
    assert applied(["1941-01-01", "2001-01-01"], ["14-Mar-47"]) == (days("1947-03-14"), "")
    assert learnt(["14/03/98", "14/03/24"]) == (days("1998-03-14", "2024-03-14"), "")


@pytest.mark.parametrize("cells", [["14/03/47"] * 2, ["14/03/26", "14/03/41", "14/03/55"]])
def test_two_digit_years_far_in_the_future_get_a_warning(learnt, cells):
    values, warning = learnt(cells)
    assert min(values) > days("2026-01-01")[0] and "'x' has 2 two-digit years" in warning


@pytest.mark.parametrize("form", ["%b-%y", "%B %y", "%b'%y", "%b%Y", "%Y-%b", "%YM%m"])
def test_a_month_is_its_first_day(learnt, form):
    months = [date(1998, 3, 1), date(2005, 11, 1)]
    assert learnt([f"{month:{form}}" for month in months]) == (days(*map(str, months)), "")


@pytest.mark.parametrize(
    "cells",
    [
        ["413 days", "1 day", "-2 days", "0.25 days"],
        ["413 days 00:00:00", "1 days 00:00:00", "-2 days +00:00:00", "0 days 06:00:00"],
        ["413 days, 0:00:00", "1 day, 0:00:00", "-2 days, 0:00:00", "6:00:00"],
        ["59 weeks", "24 Hours", "-2d", "5 hours 60 minutes"],
    ],
)
def test_a_duration_is_a_number_of_days(learnt, cells):
    assert learnt(cells) == ([413, 1, -2, 0.25], "")


def test_typed_durations_are_days_in_any_frame(contents):
    spans = [timedelta(413), None, timedelta(hours=6)]
    for X in (
        pl.DataFrame({"x": spans}),
        pd.DataFrame({"x": spans}),
        pd.DataFrame({"x": spans}, dtype=object),
        pd.DataFrame({"x": spans}, dtype="duration[s][pyarrow]"),
    ):
        assert contents(frame_examples(X, [0, 1, 0], Roles()).table) == {"x": [413, None, 0.25]}


@pytest.mark.parametrize("cells", [["09:00:00", "14:00:00"], ["2D", "3D"], ["36 months", "1 year"]])
def test_slots_and_codes_are_no_durations(learnt, cells):
    assert learnt(cells * 2)[0] == [cell.lower() for cell in cells * 2]


@pytest.mark.parametrize(
    ("cells", "signs"),
    [(["$12.00", "¥1,300"], r"\$ and ¥"), (["12,50 EUR", "7", "9,50 CHF"], "CHF and EUR")],
)
def test_two_currencies_in_a_column_are_refused(learnt, applied, cells, signs):
    with pytest.raises(InputError, match=f"'x' mixes the currencies {signs}"):
        learnt(cells)
    with pytest.raises(InputError, match=f"'x' mixes the currencies {signs}"):
        applied([1.5, 2], cells)


def test_one_currency_may_have_two_spellings_and_a_new_one_is_named(learnt, applied):
    assert learnt(["$12.50", "USD 3", "4"]) == ([12.5, 3, 4], "")
    assert applied(["$1", "$2"], ["3 USD", "4"]) == ([3, 4], "")
    assert "'x' is in €, but was in $ in training" in applied(["$1", "$2"], ["3 €"])[1]


@pytest.mark.parametrize("zero", [" $-   ", "$ -", "- €", " -   "])
def test_an_accountants_dash_is_zero_and_a_bare_one_is_missing(learnt, zero):
    assert learnt([" 12.50 ", zero, "-", " (3.25)"]) == ([12.5, 0, None, -3.25], "")


@pytest.mark.parametrize("code", [-999, -9999.0, -99, 99999, 999.9])
def test_a_number_that_stands_for_unknown_gets_a_warning(learnt, applied, code):
    amounts = np.random.default_rng(0).uniform(5, 90, 95).round(2).tolist()
    for _, warning in (learnt(amounts + [code] * 5), applied(amounts, amounts + [code] * 5)):
        assert f"'x' has {code:g} in 5 rows" in warning


@pytest.mark.parametrize(
    "cells", [[9, 19, 99] * 9, [*range(0, 99, 2), 99, 99, 99], [*range(-990, 990, 9), *[-999] * 3]]
)
def test_nines_that_belong_to_their_column_pass(learnt, cells):
    assert learnt(cells)[1] == ""


def test_a_column_of_an_older_model_reads_as_it_always_did(applied):
    amounts = [" $-   ", "413 days", "$2.50", "¥3"]
    values, warning = applied(Column("x", "number"), amounts)
    assert values == [None, None, 2.5, 3] and "mixes the currencies" in warning
    values, _ = applied(Column("x", "date"), ["9999-12-31", "14/03/47", "Mar-98"])
    assert values == [*days("9999-12-31", "2047-03-14"), None]
    assert applied(Column("x", "category"), ["#SPILL!"])[0] == ["#spill!"]
    assert msgspec.to_builtins(Column("x", "date")) == {"name": "x", "kind": "date"}


@pytest.mark.parametrize("part", [Column("x", "number"), Label("churn", "1", "0")])
def test_an_unknown_stored_field_is_refused(part):
    with pytest.raises(msgspec.ValidationError, match="unknown field `scale`"):
        msgspec.convert(msgspec.to_builtins(part) | {"scale": 2}, type(part))
