from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evoroc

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
    y = odds + rng.logistic(size=rows) > 1
    plain = {"tenure": 55.0, "plan": "Basic", "joined": "2020-06-01", "moved": "no", "late": 0}
    return evoroc.fit(X, y, method="logistic", holdout=0, special={"late": [98]}).model, plain


@pytest.mark.parametrize(
    ("column", "cell", "value", "text"),
    [
        ("tenure", 2, 2, "tenure is 2 (typical: 31)"),
        ("tenure", np.nan, None, "tenure is missing (typical: 31)"),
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


def test_all_reasons_add_up_to_the_score_and_say_when_they_lower_it(risky):
    model, X = risky[0], pd.DataFrame([risky[1]])
    [reasons] = model.reasons(X, top=99)
    assert sorted(own["column"] for own in reasons) == sorted(X)
    assert sum(own["points"] for own in reasons) == pytest.approx(model.scores(X)[0])
    assert all(own["text"].endswith("lowers the score") == (own["points"] < 0) for own in reasons)
    with pytest.raises(evoroc.InputError, match="top="):
        model.reasons(X, top=0)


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
    assert every["text_2"].tolist() == [own[1]["text"] for own in reasons]
    assert f"The last {(top['flag'] == 0).sum()} have flag 0" in said


@pytest.mark.parametrize("kind", ["linear", "additive", "blend"])
def test_a_model_of_format_1_gives_a_range_for_want_of_a_typical_value(kind):
    reasons = evoroc.load(SAVED / kind).reasons(pd.read_csv(SAVED / "synthetic.csv")[:50])
    assert any("(usual range: " in own["text"] for row in reasons for own in row)
