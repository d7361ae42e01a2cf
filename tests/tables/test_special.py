import numpy as np
import pandas as pd
import pytest

import evoroc
from evoroc import InputError, InputWarning

SPECIAL = {"Late": [96, 98]}


@pytest.fixture(scope="module")
def bureau():
    """Synthetic: late payments raise the risk, code 96 is very risky, and code 98 very safe."""
    rng, rows = np.random.default_rng(0), 3000
    late = rng.choice([*range(6), 96, 98, np.nan], rows, p=[0.13] * 6 + [0.08, 0.1, 0.04])
    debt, income = rng.lognormal(size=(2, rows))
    odds = np.select([late == 96, late == 98, np.isnan(late)], [3, -6, 0], late / 2 - 2)
    y = rng.logistic(size=rows) < odds + 2.0 * (debt > 2 * income) - 1
    return pd.DataFrame({"late": late, "debt": debt, "income": income}), y


@pytest.mark.usefixtures("few_trees")
@pytest.mark.parametrize("model", ["linear", "additive", "blend", "points"])
def test_each_code_is_scored_apart_from_the_scale_and_survives_saving(model, bureau, tmp_path):
    run = evoroc.fit(*bureau, model=model, special=SPECIAL, method="logistic", formulas=1)
    run.save(tmp_path / "run")
    rows = pd.DataFrame({"late": [98, 2, 96, 97, 500], "debt": 1.0, "income": 1.0})
    safe, plain, risky, *amounts = scores = evoroc.load(tmp_path / "run").scores(rows)
    assert safe < plain < risky
    assert amounts[0] == amounts[1]  # clipped, as any large amount is
    assert (scores == run.model.scores(rows)).all()


def test_the_table_has_a_line_for_each_code_that_gives_its_whole_contribution(bureau):
    X, y = bureau
    model = evoroc.fit(X, y, special=SPECIAL, method="logistic", holdout=0).model
    lines = {line["values"]: line for line in model.table() if line["column"].startswith("late")}
    names, values = ["up to 0", "(missing)", "code 96", "code 98"], [0, np.nan, 96, 98]
    scores = model.scores(pd.DataFrame({"late": values, "debt": 1.0, "income": 1.0}))
    assert np.ptp(scores - [lines[name]["contribution"] for name in names]) < 1e-9
    assert sum(line["rows"] for line in lines.values()) == len(X)
    assert lines["(missing)"]["positive_share"] == y[X["late"].isna()].mean()
    assert lines["code 96"]["positive_share"] == y[X["late"] == 96].mean()


def test_the_warning_about_a_sentinel_suggests_the_flag_that_ends_it(bureau, cli):
    X, y = bureau
    X.replace({96: 999, 98: 1}).assign(bad=y).to_csv("loans.csv", index=False)
    train = "evolve", "--data", "loans.csv", "--label", "bad", "--method", "logistic"
    assert "--special late=999" in cli(*train).err
    assert "Warning" not in cli(*train, "--special", "late=999", "--out", "run").err
    assert "Warning" not in cli("score", "run", "--data", "loans.csv", "--out", "s.csv").err
    assert "trained on" in cli("evaluate", "run", "--data", "loans.csv").err
    cli(*train, "--start", "run", "--special", "late=999")
    assert "cannot change" in cli(*train, "--start", "run", "--special", "late=1", status=2).err


@pytest.mark.parametrize(
    ("special", "message"),
    [
        ({"lat": [96]}, "no column 'lat'"),
        ({"late": []}, "a column with its codes"),
        ("late=many", "a column with its codes"),
        ({"late": [np.nan]}, "a column with its codes"),
        ({"kind": [1]}, "'kind' is read as: category"),
    ],
)
def test_codes_that_mean_nothing_are_refused(special, message, bureau):
    X, y = bureau
    with pytest.raises(InputError, match=message):
        evoroc.fit(X.assign(kind=np.where(X["debt"] > 1, "a", "b")), y, special=special)


def test_a_code_that_no_row_has_is_pointed_out(bureau):
    with pytest.warns(InputWarning, match="no row has the special code 97"):
        evoroc.fit(*bureau, special={"late": [96, 97, 98]}, method="logistic")


def test_a_star_gives_the_codes_to_every_column_of_amounts():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1000, 3)), columns=["late", "debt", "worth"]).abs()
    X["owner"], y = X.index % 2, X["late"] + X["debt"] + rng.normal(size=1000) > 2
    X.loc[:99, "late"] = -9
    options = {"value": "worth", "method": "logistic"}
    run = evoroc.fit(X, y, special={"*": [-8, -9]}, **options)
    coded = [name for name, reading in run.summary["columns"].items() if "codes -9 -8" in reading]
    assert coded == ["late", "debt"]
    assert not [name for name in run.model.feature_names if name.startswith("debt (code)")]
    [warning] = [own for own in run.summary["warnings"] if "special" in own]
    assert "-8 in any column" in warning
    assert (run.model.scores(X.assign(debt=-9)) == run.model.scores(X.assign(debt=np.nan))).all()
    again = evoroc.fit(X, y, start=run, special={"*": [-8, -9]}, **options)
    assert again.summary["columns"] == run.summary["columns"]
