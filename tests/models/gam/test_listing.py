import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evoroc
from evoroc.errors import InputError

SAVED = Path(__file__).parents[2] / "saved/format-1"


@pytest.mark.parametrize("model", ["linear", "additive"])
def test_each_columns_lines_count_every_training_row_once(xy, model):
    X, y = xy()
    lines = pd.DataFrame(evoroc.fit(X, y, model=model, method="logistic", holdout=0).model.table())
    assert set(lines["column"]) >= set(X)
    for _, own in lines.groupby("column").head(999).groupby("column"):
        times = len(own) // 4 if "&" in own["column"].iloc[0] else 1
        assert own["rows"].sum() == times * len(X)
        assert (own["rows"] * own["positive_share"]).sum() == pytest.approx(times * y.sum())
    yearly = lines.set_index("values").loc["One year"]
    assert yearly["positive_share"] == pytest.approx(y[X["plan"] == "One year"].mean())
    assert any("&" in name for name in lines["column"]) == (model == "additive")


def test_contributions_differ_as_the_scores_do(xy):
    X, y = xy()
    model = evoroc.fit(X, y, method="logistic").model
    for column in ("usage", "plan", "bill"):
        lines = [line for line in model.table() if line["column"] == column and line["rows"]]
        values = [
            line["values"] if column == "plan" else float(line["at"] or "nan") for line in lines
        ]
        scores = model.scores(X.iloc[[0] * len(lines)].assign(**{column: values}))
        assert np.ptp(scores - [line["contribution"] for line in lines]) < 1e-9


def test_points_csv_holds_the_table(saved_run):
    with (saved_run.path / "points.csv").open(encoding="utf-8-sig") as stream:
        written = list(csv.DictReader(stream))
    table = evoroc.load(saved_run.path).table()
    assert [(r["values"], float(r["contribution"])) for r in written] == [
        (line["values"], line["contribution"]) for line in table
    ]


def test_a_model_of_format_1_lists_its_knots_without_counts():
    lines = evoroc.load(SAVED / "additive").table()
    assert len(lines) > 20 and {line["rows"] for line in lines} == {None}
    with pytest.raises(InputError, match=r"trees.*additive"):
        evoroc.load(SAVED / "blend").table()


@pytest.mark.filterwarnings("ignore::evoroc.InputWarning")
@pytest.mark.parametrize("model", ["linear", "additive"])
@pytest.mark.parametrize("whole", [False, True])
def test_the_lines_follow_a_curve_to_its_ends_and_say_that_they_are_samples(model, whole):
    rng, rows = np.random.default_rng(0), 4000
    amounts = np.where(rng.random(rows) < 0.94, 0, rng.exponential(6, rows))
    X = pd.DataFrame({"late": np.ceil(amounts) if whole else amounts.round(2)})
    y = X["late"] / 4 - 2 + rng.logistic(size=rows) > 0
    fitted = evoroc.fit(X, y, model=model, method="logistic", holdout=0).model
    *lines, gap = fitted.table()
    at, amounts = ([float(line[name]) for line in lines] for name in ("at", "contribution"))
    assert np.interp(X["late"], at, amounts) == pytest.approx(fitted.scores(X), abs=1e-6)
    assert len(lines) >= 8 and sum(line["rows"] for line in lines) == rows
    cuts = [float(line["values"].split()[-1]) for line in lines[1:3]]
    low, high = fitted.scores(pd.DataFrame({"late": cuts}))
    assert lines[2]["note"].startswith(
        f"a sample of a curve, which runs from {low:.3g} to {high:.3g}"
    )
    assert lines[0]["note"] is gap["note"] is None
