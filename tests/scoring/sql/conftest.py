import os
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

import evoroc
from evoroc.model import Model
from evoroc.scoring.condition import where
from evoroc.sql.dialects import dialect_named, table_parts
from scripts.benchmarks.sql_engines import DIALECTS, advised, started
from scripts.benchmarks.sql_optional_engines import OPTIONAL

SAVED = Path(__file__).parents[2] / "saved/format-1"
ENGINES = os.environ.get("SQL_ENGINES", "").split() or DIALECTS  # `make sql` names the others
EMBEDDED = ("sqlite", "duckdb")


@pytest.fixture(
    scope="session",
    params=[pytest.param(e, marks=[] if e in EMBEDDED else pytest.mark.slow) for e in ENGINES],
)
def engine(request):
    name = request.param
    with ExitStack() as stack:
        try:
            running = stack.enter_context(OPTIONAL[name]() if name in OPTIONAL else started(name))
        except FileNotFoundError as missing:
            pytest.skip(f"{missing}, so the SQL of {name} is not tested")
        yield running


@pytest.fixture(scope="session")
def check(engine):
    """Asserts that the engine scores these typed columns as Python scores X."""

    def compare(model, columns, X, table="customers", id="row"):
        scores = model.scores(X)
        engine.load(table, {id: ("INTEGER", range(len(scores))), **columns})
        typed = '"' + table.replace('"', '""') + '"'
        found = engine.run(advised(model, engine, typed, id) + "ORDER BY 1")
        assert list(found)[1:4] == ["score", "probability", "flag"]
        assert next(iter(found.values())) == list(range(len(scores)))
        assert found["score"] == pytest.approx(scores.tolist(), rel=1e-12, abs=1e-10)
        chances = model.probabilities(X).tolist()
        assert found["probability"] == pytest.approx(chances, rel=0, abs=1e-10)
        assert found["flag"] == (scores >= model.threshold).tolist()
        if model._stored.basis.integer_scores:
            check_condition(model, typed, id, found["flag"])
        return found

    def check_condition(model, table, id, flags):
        dialect = dialect_named(engine.dialect)
        table, id = dialect.table(table_parts(table)), dialect.identifier(id)
        condition = where(model._stored, engine.dialect)
        for flag, word in enumerate(("NOT", "")):
            found = engine.run(f"SELECT {id} FROM {table} WHERE {word} {condition} ORDER BY 1")
            rows = [row for row, own in enumerate(flags) if own == flag]
            assert next(iter(found.values()), []) == rows

    return compare


@pytest.fixture(scope="session")
def built():
    """A model of these parts, with no training."""
    stored = evoroc.load(SAVED / "linear")._stored
    stored = replace(stored, id=None, evidence=replace(stored.evidence, profiles={}))

    def build(columns, basis, weights, **others):
        weights = tuple(np.array(weights, float).tolist())
        return Model(
            replace(stored, columns=tuple(columns), basis=basis, weights=weights, **others)
        )

    return build
