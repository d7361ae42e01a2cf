from datetime import date
from pathlib import Path

import openpyxl
import polars as pl
import pytest

from evoroc.cli import prefetch
from evoroc.errors import InputError
from evoroc.evaluation.champion import champion_scores
from evoroc.settings import Roles, Source
from evoroc.tables.examples import read_examples
from evoroc.tables.scoring import read_batches

FIRST = "x,w,churn\n1,1,0\n2,1,1\n2,2,0\n"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


def read(pattern="m*", **roles):
    return read_examples(Source(Path(pattern)), Roles(**roles))


def test_months_train_score_and_evaluate_as_their_concatenation(cli, customers):
    rows = customers(600)
    rows.to_csv("all.csv", index=False)
    rows[400:].to_csv("m3.csv", index=False, sep=";", encoding="utf-16")
    rows[200:400].iloc[:, ::-1].rename(columns=str.upper).to_csv("m2.csv", index=False)
    rows[:200].to_csv("m1.csv", index=False)
    results = []
    for data, run in (("all.csv", "one"), ("m?.csv", "many")):
        cli("evolve", "--data", data, "--method", "logistic", "--ordered", "--out", run)
        cli("score", run, "--data", data, "--reasons", "--out", "scores.csv")
        model = Path(run, "model.json").read_text().replace(data, "")
        measured = cli("evaluate", run, "--data", data, "--json").out.replace(data, "")
        results.append((model, Path("scores.csv").read_text(), measured))
    assert results[0] == results[1]


def test_other_columns_are_refused_by_file():
    write({"m1.csv": FIRST, "m2.csv": FIRST, "m3.csv": FIRST.replace("w", "age")})
    with pytest.raises(InputError, match=r"m3.csv has .* m1.csv: it lacks 'w' and adds 'age'"):
        read()


def test_a_real_name_wins_over_the_pattern_also_for_a_folder():
    write({"m[1].csv": FIRST, "m1.csv": FIRST + "5,1,1\n", "[a]/1.csv": FIRST, "[a]/2.csv": FIRST})
    assert len(read("m[1].csv").table) == 3
    assert len(read("[a]/*.csv").table) == 6


def test_hidden_files_do_not_match_and_no_match_is_refused():
    write({".m1.csv": FIRST})
    with pytest.raises(InputError, match=r"no file that matches \*.csv"):
        read("*.csv")


@pytest.mark.parametrize(
    ("row", "roles", "said"),
    [
        ("3,1,maybe", {}, "line 3 of m2.csv"),
        ("3,-1,1", {"weight": "w"}, "negative on line 3 of m2.csv"),
        (",1,1", {"time": "x"}, "no date or number on line 3 of m2.csv"),
        ("3,1,1,7", {}, "^m2.csv: line 3 has 4 cells"),
    ],
)
def test_a_refusal_names_the_file_and_its_own_line(row, roles, said):
    write({"m1.csv": FIRST, "m2.csv": f"x,w,churn\n4,1,1\n{row}\n" + "5,1,0\n" * 9})
    with pytest.raises(InputError, match=said):
        read(**roles)


def test_a_warning_names_the_file_and_its_own_line():
    write({"m1.csv": FIRST + "3,1,\n", "m2.csv": "x,w,churn\n4,1,\nlots,1,1\n5,,0\nTotal,3,1\n"})
    examples = read(champion="w")
    said = "\n".join([*examples.warnings, *champion_scores(examples)[2]])
    assert "no label, on lines 5 of m1.csv, 2 of m2.csv." in said
    assert "('lots'), first on line 3 of m2.csv." in said
    assert "no score for 1 row, on line 4 of m2.csv." in said
    assert said.count("m2.csv: left out 1 row of totals") == 1


def test_files_of_one_name_are_told_apart_by_their_folders():
    write({"m1/rows.csv": FIRST, "m2/rows.csv": FIRST + "1,2,3,4\n"})
    with pytest.raises(InputError, match=r"^In m2: rows.csv: line 5"):
        read("m*/rows.csv")


def test_a_later_file_settles_the_dates_of_an_earlier_one_in_scoring(contents):
    write({"train.csv": "day,churn\n2024-01-01,0\n2024-01-01,1\n"})
    write(
        {"m1.csv": "day,n\n02/01/1970,1\n", "m2.csv": "day,n\n", "m3.csv": "day,n\n25/01/1970,2\n"}
    )
    (batch,) = read_batches(Source(Path("m*")), read("train.csv").schema, "n")
    assert contents(batch.table) == {"day": [1, 24]}
    assert batch.ids.to_list() == ["1", "2"]


def test_sheets_keep_their_formats_beside_text(contents):
    for name, share in (("m1.xlsx", 0.12), ("m3.xlsx", 0.5)):
        book = openpyxl.Workbook()
        for row in (["use", "churn"], [share, 0], [share, 1]):
            book.active.append(row)
        book.active["A2"].number_format = book.active["A3"].number_format = "0%"
        book.save(name)
    write({"m2.csv": "use,churn\n30%,1\n"})
    examples = read()
    assert contents(examples.table) == {"use": [12, 12, 30, 50, 50]}
    assert examples.schema.columns[0].unit == "percent" and not examples.warnings


def test_typed_dates_outlast_an_empty_month_but_not_one_of_numbers(contents):
    pl.DataFrame({"day": [date(1970, 1, 3)] * 2, "churn": [0, 1]}).write_parquet("m1.parquet")
    write({"m2.csv": "day,churn\n,1\n"})
    assert contents(read().table) == {"day": [2, 2, None]}
    assert read().schema.columns[0].kind == "date"
    write({"m2.csv": "day,churn\n45000,1\n"})
    with pytest.raises(InputError, match=r"'day' has a number on row 2 of m2.csv"):
        read()


def test_a_month_of_serial_numbers_among_dates_gets_a_warning():
    dates = "".join(f"2024-01-{day},{day % 2}\n" for day in [*range(10, 31), 10])
    write({"m1.csv": f"day,churn\n{dates}", "m2.csv": "day,churn\n45000,1\n45001,0\n"})
    (warning,) = read().warnings
    assert "holds dates, but also 2 cells with a number, first on line 2 of m2.csv" in warning


def test_out_replaces_no_file_that_matches(cli, saved_run, customers):
    for name in ("m1.csv", "m2.csv"):
        customers(50).to_csv(name, index=False)
    before = Path("m2.csv").read_bytes()
    err = cli("score", saved_run.path, "--data", "m*.csv", "--out", "m2.csv", status=2).err
    assert "would overwrite m2.csv" in err and Path("m2.csv").read_bytes() == before


def test_a_pattern_that_the_shell_expanded_gets_a_hint(cli):
    write({"m1.csv": FIRST, "m2.csv": FIRST})
    assert "pattern in quotes" in cli("evolve", "--data", "m1.csv", "m2.csv", status=2).err


def test_files_are_prefetched_only_if_small_together(monkeypatch):
    write({"m1.csv": FIRST, "m2.csv": FIRST})
    monkeypatch.setattr(prefetch, "MOST_BYTES_PREFETCHED", len(FIRST) + 1)
    assert prefetch._are_small([Path("m1*")]) and not prefetch._are_small([Path("m*")])
