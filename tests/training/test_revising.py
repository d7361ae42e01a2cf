import csv
import json
import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import evoroc
from evoroc.errors import InputError

KINDS = ("points", "scorecard", "rules")
OPTIONS = {"id": "customer", "cr": 0.9, "evaluations": 300, "special": {"calls": [0]}}


def awkward(frame):
    frame = frame.replace({"Month-to-month": "=Monthly; or so", "One year": "007"})
    frame["joined"] = pd.Timestamp("2024-01-15") - pd.to_timedelta(30 * frame.pop("tenure"), "D")
    return frame.assign(usage=frame["usage"] * 10.5).rename(columns={"usage": "@usage is"})


@pytest.fixture(scope="module")
def runs(tmp_path_factory, customers):
    folder = tmp_path_factory.mktemp("edits")
    frame, new = awkward(customers(3000)), awkward(customers(3000, 1))
    frame.to_csv(folder / "train.csv", index=False)
    new.to_csv(folder / "new.csv", index=False)
    for kind in KINDS:
        run = evoroc.fit(frame.drop(columns="churn"), frame["churn"], model=kind, **OPTIONS)
        run.save(folder / kind)
    return folder, new.drop(columns="churn"), new["churn"]


@pytest.fixture
def card(runs):
    folder, X, y = runs
    return evoroc.load(folder / "points"), X, y


def resaved(path, form):
    """As a spreadsheet saves it."""
    rows = list(csv.reader(path.read_text(encoding="utf-8-sig").splitlines()))
    is_number = re.compile(r"-?[1-9]?\d*\.\d+|-?[1-9]\d*|0").fullmatch
    if form == "workbook":
        book = openpyxl.Workbook()
        for row in rows:
            truths = [{"True": True, "False": False}.get(cell, cell or None) for cell in row]
            book.active.append([float(c) if is_number(str(c)) else c for c in truths])
        book.save("edited.xlsx")
        return "edited.xlsx"
    if form == "german":
        words = {"True": "WAHR", "False": "FALSCH"}
        rows = [
            [f"{float(c):.15g}".replace(".", ",") if is_number(c) else words.get(c, c) for c in row]
            for row in rows
        ]
    encoding, separator = {"german": ("utf-8-sig", ";"), "unicode": ("utf-16", "\t")}[form]
    with Path("edited.csv").open("w", encoding=encoding, newline="") as stream:
        csv.writer(stream, delimiter=separator).writerows([*rows, [""] * len(rows[0])])
    return "edited.csv"


@pytest.mark.parametrize("form", ["as written", "german", "unicode", "workbook"])
@pytest.mark.parametrize("kind", KINDS)
def test_an_untouched_table_gives_the_same_scores(runs, cli, kind, form):
    folder, X, _ = runs
    table = folder / kind / "points.csv"
    table = table if form == "as written" else resaved(table, form)
    data = "--data", folder / "new.csv"
    summary = cli("revise", folder / kind, "--table", table, *data, "--out", "own", "--json").json
    assert (evoroc.load("own").scores(X) == evoroc.load(folder / kind).scores(X)).all()
    assert summary["original"]["finding"] == "none shown"
    assert not [text for text in summary["warnings"] if "edited" in text or "points.csv" in text]


@pytest.mark.parametrize("kind", KINDS)
def test_the_rows_of_table_serve_as_a_list_or_a_frame(runs, kind):
    folder, X, y = runs
    model = evoroc.load(folder / kind)
    for shape in (list, pd.DataFrame):
        assert (
            model.revise(X, y, table=shape(model.table())).model.scores(X) == model.scores(X)
        ).all()


def test_an_edited_card_is_the_one_that_was_typed(card):
    model, X, y = card
    table = pl.DataFrame(
        {
            "question": [
                "@USAGE is>=2,800",
                'plan is "=Monthly; or so", 7 or missing',
                "bill < 40.5",
            ],
            "points": [5, 2, -1],
            "if_missing": ["no", None, "yes"],
        }
    )
    run = model.revise(X, y, table=table)
    total = 5 * (X["@usage is"] >= 2800) + 2 * (X["plan"] != "Two year") - 1 * ~(X["bill"] >= 40.5)
    assert run.model.scores(X[["@usage is", "plan", "bill"]]).tolist() == total.tolist()
    flagged = run.model.flags(X)[y == "No"].mean()
    shares = [np.mean(total[y == "No"] >= cut) for cut in range(9)]
    assert flagged == min(shares, key=lambda share: abs(share - 0.1))
    assert run.model.probabilities(X).mean() == pytest.approx(np.mean(y == "Yes"), abs=0.01)
    assert run.model.table()[0]["question"] == "@usage is ≥ 2800"
    assert run.model.table()[0]["rows"] == (X["@usage is"] >= 2800).sum()
    assert model.revise(X, y, table=table, threshold=2).model.threshold == 2


def test_a_harmful_edit_is_called_a_loss_on_rows_that_training_held_out(runs, cli):
    folder, *_ = runs
    lines = pd.read_csv(folder / "points/points.csv")
    lines[~lines["column"].str.contains("usage")].to_csv("edited.csv", index=False)
    given = "--table", "edited.csv", "--data", folder / "train.csv", "--out", "own"
    said = cli("revise", folder / "points", *given)
    original = json.loads(Path("own/summary.json").read_text())["original"]
    assert original["finding"] == "loss" and original["model"]["rows"] == 600
    assert "The edit is a real loss" in said.out and "the original" in said.out
    assert "What the edit gained or cost" in Path("own/report.html").read_text()
    cli("evolve", "--data", folder / "train.csv", "--start", "own", "--evaluations", 100)


def test_an_edit_that_breaks_a_monotone_constraint_drops_its_claim(xy):
    X, y = xy()
    model = evoroc.fit(X, y, model="points", method="logistic", increasing="usage").model
    kept, broken = (
        model.revise(X, y, table=[{"question": text, "points": 1, "if_missing": False}]).summary
        for text in ("usage > 250", "usage ≤ 250")
    )
    assert (kept["columns"]["usage"], broken["columns"]["usage"]) == (
        "number, increasing",
        "number",
    )
    assert "was increasing in 'usage', and the edited model is not" in " ".join(broken["warnings"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("bil > 3,1,no", "no column 'bil'. Did you mean 'bill'?"),
        ("customer is C1,1,no", "no column 'customer'"),
        ("bill > lots,1,no", "'lots' is no value of 'bill'"),
        ("bill = 3,1,no", "save as CSV UTF-8"),
        ("bill > 3,1.5,no", "Give a whole number"),
        ("bill > 3,,no", "points is empty"),
        ("bill > 3,6,no", "-5 to 5 points"),
        ("bill > 3,1,", "if_missing is empty"),
        ("bill > 3,1,perhaps", "Write yes or no"),
        ("bill > 9,1,no", "line 2 asks this too"),
        ("plan > 3,1,no", "'plan' holds categories"),
        ("plan is 007,1,yes", "if_missing says otherwise"),
        ("joined is before 02/03/2021,1,no", "its day or its month first"),
        ("anything,1,no", "is no question"),
    ],
)
def test_a_faulty_line_is_named_and_nothing_is_written(runs, cli, line, message):
    folder, *_ = runs
    Path("edited.csv").write_text(f"question,points,if_missing\nbill > 9,2,no\n{line}\n")
    given = "--table", "edited.csv", "--data", folder / "new.csv", "--out", "own"
    said = " ".join(cli("revise", folder / "points", *given, status=2).err.split())
    assert "edited.csv, line 3: " in said and message in said
    assert not Path("own").exists()


def test_a_mistyped_category_is_warned_of(card):
    model, X, y = card
    run = model.revise(X, y, table=[{"question": "plan is Two yaer or 007", "points": 1}])
    assert "table=, row 0: no row has 'Two yaer' in 'plan'" in " ".join(run.summary["warnings"])


def test_what_cannot_be_revised_is_refused(card, xy):
    model, X, y = card
    for table, message in ((None, "Say what to revise"), ([], "no lines"), (3, "not this int")):
        with pytest.raises(InputError, match=message):
            model.revise(X, y, table=table)
    linear = evoroc.fit(*xy(), method="logistic").model
    with pytest.raises(InputError, match="a model that is its table"):
        linear.revise(*xy(), table=linear.table())


def test_a_rule_typed_as_a_bare_last_line_is_added_and_the_edit_is_on_record(runs, tmp_path):
    folder, X, y = runs
    table = tmp_path / "mine.csv"
    table.write_bytes((folder / "rules/points.csv").read_bytes() + b"bill > 150 AND calls > 2\n")
    run = evoroc.load(folder / "rules").revise(X, y, table=table)
    assert "bill > 150 AND calls > 2" in [line["rule"] for line in run.model.table()]
    assert any("added bill > 150 AND calls > 2" in note for note in run.summary["notes"])
    run.model.evaluate(X, y).save(tmp_path / "check")
    page = (tmp_path / "check/report.html").read_text(encoding="utf-8")
    assert "A person then edited its table" in page and "added bill &gt; 150" in page
