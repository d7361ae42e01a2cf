from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evoroc
from evoroc.models.blend.kernel import add_reasons
from evoroc.models.blend.trees import Forest

SAVED = Path(__file__).parents[1] / "saved/format-1"
pytestmark = pytest.mark.filterwarnings("ignore::evoroc.InputWarning")


@pytest.fixture(scope="module")
def risky():
    """A model in which each column raises the score, and a plain customer."""
    rng, rows = np.random.default_rng(0), 1500
    X = pd.DataFrame(
        {
            "tenure": np.tile(np.arange(1.0, 61), 25),
            "plan": rng.choice(["Basic", "O'Neil"], rows, p=[0.8, 0.2]),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 999, rows), "D"),
            "moved": rng.choice(["no", "yes"], rows, p=[0.8, 0.2]),
            "late": rng.choice([0, 1, 2, 98], rows, p=[0.6, 0.2, 0.1, 0.1]),
        }
    )
    odds = -X["tenure"] / 15 + (X["joined"].dt.year - 2021) + 2.0 * (X["plan"] != "Basic")
    odds += 2 * (X["moved"] == "yes") + 3 * (X["late"] == 98)
    X["income"] = np.where(rng.random(rows) < 0.2, np.nan, 900.0)
    y = odds + 2 * X["income"].isna() + rng.logistic(size=rows) > 1
    plain = {"tenure": 55.0, "plan": "Basic", "joined": "2020-06-01", "moved": "no", "late": 0}
    plain["income"] = 900.0
    return evoroc.fit(X, y, method="logistic", holdout=0, special={"late": [98]}).model, plain


@pytest.mark.parametrize(
    ("column", "cell", "value", "text"),
    [
        ("tenure", 2, 2, "tenure is 2 (typical: 31)"),
        ("income", np.nan, None, "income is missing (typical: 900)"),
        ("plan", "O'Neil", "O'Neil", "plan is O'Neil (typical: Basic)"),
        ("joined", "2022-09-01", "2022-09-01", "joined is 2022-09-01 (typical: 2021-0"),
        ("moved", "yes", True, "moved is yes (typical: no)"),
        ("late", 98, 98, "late is 98 (a special code)"),
    ],
)
def test_a_reason_gives_the_column_the_value_and_a_sentence(column, cell, value, text, risky):
    model, plain = risky
    [[first]] = model.reasons(pd.DataFrame([plain | {column: cell}]), top=1)
    assert (first["column"], first["value"]) == (column, value)
    assert first["text"].startswith(text)


def test_a_row_has_only_the_reasons_that_count_against_it(risky):
    model, plain = risky
    X = pd.DataFrame([plain, plain | {"moved": "yes", "tenure": 2}])
    named = [{own["column"] for own in row} for row in model.reasons(X, top=99)]
    assert named == [set(), {"moved", "tenure"}]
    with pytest.raises(evoroc.InputError, match="top="):
        model.reasons(X, top=0)


def borrowers(rows=3000):
    """Either kind of late payment is bad, and both are little worse than one."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({name: rng.poisson(0.25, rows) for name in ("late30", "late90")})
    X["debt"] = rng.random(rows).round(1)
    odds = -3.5 + 4 * ((X["late30"] > 0) | (X["late90"] > 0)) + X["debt"]
    return X, odds + rng.logistic(size=rows) > 0


@pytest.mark.parametrize("kind", ["additive", "blend"])
def test_a_clean_record_is_never_a_reason(kind):
    (X, y), late = borrowers(), ["late30", "late90"]
    model = evoroc.fit(X, y, model=kind, method="logistic", increasing=late).model
    rows = [(r["column"], r["value"]) for row in model.reasons(X) for r in row]
    assert {("late30", 1), ("late90", 1)} <= set(rows)
    assert not {("late30", 0), ("late90", 0)} & set(rows)


def test_points_are_how_far_the_score_would_fall_with_an_average_value():
    X, y = borrowers()
    model = evoroc.fit(X, y, model="additive", method="logistic", holdout=0).model
    assert "late30 & late90" in {line["column"] for line in model.table()}
    for row, reasons in enumerate(model.reasons(X[:30])):
        copies = X.iloc[[row] * len(X)].reset_index(drop=True)
        own = model.scores(copies[:1])[0]
        falls = {c: own - model.scores(copies.assign(**{c: X[c]})).mean() for c in X}
        expected = {column: fall for column, fall in falls.items() if fall > 1e-9}
        assert {r["column"]: r["points"] for r in reasons} == pytest.approx(expected)


def test_a_tree_blames_a_column_for_what_its_other_values_would_change():
    # a > 0 scores 4. Else b > 0 scores 8, in a quarter of those rows. Half the rows have a > 0.
    forest = Forest((0,), (0, 1, -1, -1, -1), (0,) * 5, (4, 3, 0, 0, 0), (3, 2, 0, 8, 4))
    rows, falls = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], np.float32), np.zeros((2, 4))
    add_reasons(np.asfortranarray(rows).T, forest.arrays(), np.arange(2), falls)
    assert falls.T.tolist() == [[-2, -2], [2, 6], [2, 0], [-2, 0]]


def test_a_card_gives_one_reason_a_column_with_its_points_added(cli):
    run = SAVED.with_name("format-2") / "points"
    cli("score", run, "--data", run.with_name("synthetic.csv"), "--top", 1, "--out", "top.csv")
    first = pd.read_csv("top.csv").iloc[0]
    assert first["reason_1"] == "income ÷ debt > 0.45; income ÷ debt ≤ 1.3; income ÷ debt ≤ 1.2"
    assert first["points_1"] == 5 + 3 + 3
    for row in evoroc.load(run).reasons(pd.read_csv(run.with_name("synthetic.csv"))):
        assert len({own["column"] for own in row}) == len(row)


@pytest.mark.parametrize("kind", ["linear", "points"])
def test_a_category_spelled_missing_is_told_from_a_gap(kind):
    rng = np.random.default_rng(0)
    doc = rng.choice(["missing", "held", None], 900, p=[0.2, 0.2, 0.6])
    X, y = pd.DataFrame({"doc": doc}), rng.random(900) < np.where(doc == "missing", 0.8, 0.1)
    model = evoroc.fit(X, y, model=kind, method="logistic").model
    [[reason]] = model.reasons(pd.DataFrame({"doc": ["missing"]}))
    assert (reason["value"], reason["text"]) == ("missing", 'doc is "missing" (typical: missing)')
    if kind == "points":
        first = model.table()[0]
        assert (first["question"], first["if_missing"]) == ('doc is "missing"', "no")


def test_every_row_gets_the_reasons_of_python_after_the_older_columns(cli, saved_run, customers):
    (frame := customers(300, seed=1)).to_csv("new.csv", index=False)
    score = ("score", saved_run.path, "--data", "new.csv", "--out")
    cli(*score, "plain.csv")
    cli(*score, "all.csv", "--reasons")
    said = cli(*score, "top.csv", "--top", 200).out
    plain, every, top = map(pd.read_csv, ("plain.csv", "all.csv", "top.csv"))
    pd.testing.assert_frame_equal(every.iloc[:, :5], plain)
    pd.testing.assert_frame_equal(every.sort_values("rank", ignore_index=True)[:200], top)
    reasons = evoroc.load(saved_run.path).reasons(frame)
    assert every["text_2"].fillna("").tolist() == [
        own[1]["text"] if own[1:] else "" for own in reasons
    ]
    assert f"The last {(top['flag'] == 0).sum()} have flag 0" in said


@pytest.mark.parametrize("kind", ["linear", "additive", "blend"])
def test_a_model_of_format_1_gives_a_range_for_want_of_a_typical_value(kind):
    reasons = evoroc.load(SAVED / kind).reasons(pd.read_csv(SAVED / "synthetic.csv")[:50])
    assert any("(usual range: " in own["text"] for row in reasons for own in row)
