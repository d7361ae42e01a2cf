import csv
import io

import numpy as np
import pytest

from evoroc import InputError
from evoroc.models.edited import EditedLine, EditedTable
from evoroc.report.spreadsheet import as_csv
from evoroc.roc.sample import Sample
from evoroc.tables.scoring import frame_table


@pytest.fixture
def lines(run):
    return list(csv.DictReader(io.StringIO(as_csv(run.model.table()).decode("utf-8-sig"))))


@pytest.fixture
def change(run, awkward):
    """In the credit score of each awkward row, by these lines."""
    stored = run.model._stored
    table = stored.extended(frame_table(awkward, stored.schema))

    def read(lines, warn=pytest.fail):
        edited = [EditedLine("mine.csv", f"line {n}", own) for n, own in enumerate(lines, start=2)]
        columns = {column.name: column for column in stored.columns if column.kind != "ignored"}
        new = table, Sample(np.arange(len(table)) % 2 == 0)
        given = EditedTable(
            "mine.csv", [*lines[0]], edited, columns, lambda _: {"rare"}, warn, *new
        )
        basis, weights = stored.kind.edited(stored.fitted, given)
        return run.model.scores(awkward) - basis.scores(table, weights)

    return read


def of(lines, column):
    return [line for line in lines if line["column"] == column]


def test_an_untouched_table_gives_the_same_scores_in_any_order_or_encoding(lines, change):
    assert not change(lines).any() and not change(lines[::-1]).any()
    low = of(lines, "income")[1]
    low["low"] = repr(float(np.nextafter(float(low["low"]), 0)))
    assert not change([line | {"bin": line["bin"].replace("≤", "?")} for line in lines]).any()


def test_points_cuts_and_lines_can_change(lines, change, awkward):
    first, second, *_ = of(lines, "age")
    step, cut, age = (
        int(first["points"]) - int(second["points"]),
        float(first["high"]),
        awkward["age"],
    )
    first["high"] = second["low"] = str(cut + 1)
    assert change(lines).tolist() == (step * (age == cut + 1)).tolist()
    first["high"] = second["low"] = str(cut)
    lines.append(first | {"high": "19", "points": str(int(first["points"]) - 7), "missing": "no"})
    first["low"] = "19"
    assert change(lines).tolist() == (-7 * (age <= 19)).tolist()


def test_a_whole_column_can_go_with_a_warning_about_the_scale(lines, change, awkward):
    no, yes = (int(line["points"]) for line in of(lines, "owner"))
    found = change([line for line in lines if line["column"] != "owner"], (said := []).append)
    assert found.tolist() == np.where(awkward["owner"] == 1, -yes, -no).tolist()
    assert f"add {-round(found.mean()):+} to every bin of one column" in said[0]


def test_a_dropped_code_counts_as_missing_with_a_warning(lines, change, awkward):
    *ranges, code = of(lines, "late")
    [gap] = (line for line in ranges if line["missing"].lower() in ("true", "yes"))
    found = change([line for line in lines if line is not code], (warnings := []).append)
    assert (
        found.tolist()
        == ((int(gap["points"]) - int(code["points"])) * (awkward["late"] == 97)).tolist()
    )
    assert "no line lists the code 97" in warnings[0]


@pytest.mark.parametrize(
    ("column", "place", "cells", "message"),
    [
        ("age", 1, {"low": "18.5"}, "overlaps that of line"),
        ("age", 0, {"low": "5"}, "no bin takes values up to 5"),
        ("age", -1, {"low": "500"}, "has a gap from"),
        ("age", 1, {"high": "1"}, "low must be below high"),
        ("age", 0, {"column": "agee"}, "Did you mean 'age'"),
        ("age", 0, {"bin": "≤ 21.5"}, "only a label"),
        ("age", 0, {"points": "3.5"}, "whole number"),
        ("age", 0, {"other": "yes"}, "other must be no"),
        ("income", -1, {"missing": "no", "categories": "5"}, "no special code"),
        ("late", -1, {"categories": "97, 98"}, "put a semicolon between"),
        ("job", -1, {"categories": "nurse"}, "both take 'nurse'"),
        ("job", 0, {"low": "3"}, "holds categories"),
    ],
)
def test_a_bad_line_is_named(lines, change, column, place, cells, message):
    (line := of(lines, column)[place]).update(cells)
    with pytest.raises(InputError, match=message) as error:
        change(lines)
    assert f"line {lines.index(line) + 2}" in str(error.value)


def test_missing_values_need_a_bin(lines, change):
    lines.remove(of(lines, "income")[-1])
    with pytest.raises(InputError, match="no bin takes a missing value"):
        change(lines)
