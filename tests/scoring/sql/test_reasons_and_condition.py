import numpy as np
import pandas as pd
import pytest
import sqlglot

import evoroc
from evoroc.errors import InputError
from scripts.benchmarks.sql_engines import typed

RESULTS = [f"{name}_{place}" for place in (1, 2, 3) for name in ("reason", "points")]
OPTIONS = {
    "plain": {},
    "valued": {"value": "tenure", "formulas": 1, "special": {"calls": [0, 1]}, "contact": 0.1},
}


@pytest.fixture(scope="module")
def trained(xy):
    X, y = xy(3000)
    X = X.rename(columns={"bill": "credit_score", "usage": "reason_1"})
    return X[:400], {
        (kind, name): evoroc.fit(X, y, model=kind, method="logistic", **options).model
        for kind in ("points", "scorecard", "rules")
        for name, options in OPTIONS.items()
    }


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("kind", ["points", "scorecard", "rules"])
def test_reasons_and_the_condition_are_pythons(trained, engine, check, kind, options):
    X, models = trained
    model = models[kind, options]
    assert set(check(model, typed(X), X)["flag"]) == {0, 1}
    sql = model.sql(dialect=engine.dialect, table="customers", id="row", reasons=True)
    found, frame = engine.run(sql + "ORDER BY 1"), model.score_frame(X, reasons=True)
    names = ["credit_score"] * (kind == "scorecard") + RESULTS
    assert list(found)[4:] == names
    assert frame["reason_1" if kind == "rules" else "reason_2"].notna().any()
    for name in names:
        assert found[name] == [None if pd.isna(cell) else cell for cell in frame[name]], name


@pytest.mark.parametrize("dialect", ["mysql", "clickhouse", "spark", "tsql", "oracle", "bigquery"])
def test_a_condition_is_one_expression_in_any_dialect(trained, dialect):
    for model in trained[1].values():
        tree = sqlglot.parse_one(model.where(dialect=dialect), read=dialect)
        assert isinstance(tree, sqlglot.exp.Condition) and not tree.find(sqlglot.exp.Select)


def test_a_column_that_the_table_lacks_is_an_error_in_a_condition(trained, engine):
    engine.load("other", {"customer": ("TEXT", ["C1"])})
    condition = trained[1]["points", "plain"].where(dialect=engine.dialect)
    with pytest.raises(Exception, match=r"reason_1|calls|plan|tenure"):
        engine.run(f"SELECT 1 FROM other WHERE {condition}")


def test_a_model_of_smooth_scores_has_no_condition_and_no_reasons_in_sql():
    X = np.random.default_rng(0).normal(size=(300, 2))
    model = evoroc.fit(X, X[:, 0] > 1, method="logistic").model
    with pytest.raises(InputError, match="where flag = 1"):
        model.where(dialect="duckdb")
    with pytest.raises(InputError, match="whole points"):
        model.sql(dialect="duckdb", table="t", reasons=True)


def test_the_command_writes_either_and_ignores_no_flag(trained, cli):
    model = trained[1]["points", "plain"]
    model.save("model.json")
    export = "export", "model.json", "--sql", "duckdb"
    assert cli(*export, "--where").out == model.where(dialect="duckdb") + "\n"
    assert "AS reason_3" in cli(*export, "--table", "t", "--reasons").out
    assert "no use for --table" in cli(*export, "--where", "--table", "t").err
    assert "--reasons" in cli(*export, "--where", "--reasons", status=2).err
    assert "--table" in cli(*export, status=2).err
