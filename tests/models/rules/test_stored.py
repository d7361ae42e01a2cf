"""Rules as they are written, read back, and run as SQL."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

import evoroc
from evoroc.errors import InputError
from evoroc.model import Model
from evoroc.models.base import Fitted
from evoroc.models.edited import EditedLine, EditedTable
from evoroc.models.registry import kind_of
from evoroc.models.rules.bins import rules_in
from evoroc.models.rules.model import RuleSet
from evoroc.roc.sample import Sample
from evoroc.scoring.condition import where
from evoroc.scoring.export import select
from evoroc.tables.schema import Column
from evoroc.tables.table import Table
from scripts.benchmarks.sql_engines import started, typed

COLUMNS = [Column("age", "number"), Column("profit and loss", "number"), Column("land", "category")]


def read(rows, columns=COLUMNS, warn=pytest.fail):
    lines = [
        EditedLine("mine.csv", f"line {place}", {name: str(cell) for name, cell in row.items()})
        for place, row in enumerate(rows, start=2)
    ]
    keys = {"chad", "trinidad and tobago", *"abcdefg"}
    ages = np.arange(10.0)
    new = Table({"age": ages}, len(ages)), Sample(ages > 7)
    named = {c.name: c for c in columns}
    table = EditedTable("mine.csv", [*rows[0]], lines, named, lambda _: keys, warn, *new)
    saved = Fitted(RuleSet(()), np.zeros(0))
    return kind_of("rules").edited(saved, table)


def test_any_table_reads_back_as_the_model_that_it_lists(binned, bred):
    table, found, genome = binned()
    columns = [own.column for own in found.bins.columns]
    for own in bred(genome, 0, count=60):
        basis, weights = found.bins.fitted(rules_in(own))
        again = read(basis.lines(weights + 2, (), {}), columns)
        assert list(map(str, again.basis.rules)) == list(map(str, basis.rules))
        np.testing.assert_array_equal(
            again.basis.scores(table, again.weights), basis.scores(table, weights + 2)
        )


def test_a_person_may_write_rules_loosely():
    texts = ["Age>40 and land is Trinidad and Tobago", "age<=3 or missing AND profit and loss <= 0"]
    basis, weights = read([{"rule": text} for text in texts])
    assert (list(map(str, basis.rules)), weights.tolist()) == (
        [
            "age > 40 AND land is Trinidad and Tobago",
            "age ≤ 3 (or missing) AND profit and loss ≤ 0",
        ],
        [2, 1],
    )


def test_scores_order_the_rules_and_a_new_rule_goes_in_by_its_precision():
    rows = [{"rule": "age > 1", "score": 2}, {"rule": "age > 2"}, {"rule": "age > 3", "score": 5}]
    basis, weights = read(rows)
    assert list(map(str, basis.rules)) == ["age > 3", "age > 2", "age > 1"]
    assert weights.tolist() == [6, 5, 2]
    basis, weights = read([*rows, {"rule": "age > 7"}, {"rule": "age > 0"}])
    assert list(map(str, basis.rules)) == [f"age > {cut}" for cut in (7, 3, 2, 1, 0)]
    assert (np.diff(weights) < 0).all()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"rule": "age > 1 AND height > 2"}, "can read no column 'height'"),
        ({"rule": "age > 1 AND age > 2 AND age > 3 AND age > 4"}, "4 conditions"),
        ({"rule": "age > 1 OR age < 0"}, "is two rules"),
        ({"rule": "land is Chad or age > 3"}, "Give each side of an OR a line"),
        ({"rule": ""}, "rule is empty"),
        ({"rule": "AGE > 9"}, "on line 2 too"),
        ({"rule": "age > 1", "score": 0}, "delete the line"),
    ],
)
def test_a_bad_line_is_named(row, message):
    with pytest.raises(InputError, match=f"mine.csv, line 3: .*{message}"):
        read([{"rule": "age > 9"}, row])


@pytest.mark.parametrize("cell", [{"if_missing": "yes"}, {"deployed": "no"}], ids=str)
def test_a_cell_that_decides_nothing_gets_a_warning(cell):
    warnings = []
    read([{"rule": "age > 9"} | cell], warn=warnings.append)
    assert len(warnings) == 1 and "decides" in warnings[0]


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_the_sql_scores_flags_and_explains_as_python_does(xy, dialect):
    X, y = xy(500)
    stored = evoroc.fit(X, y, model="rules", method="logistic", require=list(X)).model._stored
    texts = ["bill > 70 (or missing) AND calls > 1", "bill ≤ 50 AND tenure > 9", "plan is One year"]
    basis, weights = read([{"rule": text} for text in texts], stored.columns, warn=lambda _: None)
    stored = replace(stored, basis=basis, weights=tuple(weights.tolist()), tallies=())
    frame = Model(stored).score_frame(X, reasons=True)
    with started(dialect) as engine:
        engine.load("t", typed(X.assign(n=range(len(X)))))
        sql = select(stored, dialect, "t", "n", warn=lambda _: None, reasons=True)
        found = pd.DataFrame(engine.run(sql + "ORDER BY 1"))
        for name in ("score", "reason_1", "reason_2"):
            assert found[name].fillna("").tolist() == frame[name].fillna("").tolist()
        for threshold in (-0.5, 0.5, 2, 3.5):
            condition = where(replace(stored, threshold=threshold), dialect, lambda _: None)
            rows = engine.run(f"SELECT n FROM t WHERE NOT {condition} ORDER BY 1")["n"]
            assert rows == np.flatnonzero(frame["score"] < threshold).tolist()
