"""One table, stored in every ordinary way, gets the same flags from every kind of model."""

import warnings
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache
from unittest import mock

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evoroc
from evoroc.models.gam.model import Gam
from evoroc.models.gam.terms import LinearSpline, Missing
from evoroc.models.registry import MODELS
from evoroc.scoring.fingerprint import row_hashes
from evoroc.settings import Roles, Source
from evoroc.tables.examples import frame_examples, read_examples
from evoroc.tables.scoring import read_batches
from tests.properties import tries

# Synthetic, as a CSV file spells it. No number has more digits than a float32 keeps.
CELLS = {
    "share": [f"0.{tenths}" for tenths in range(10)],
    "amount": ["-99.9", "0.3", "0.6", "1.1", "2.5", "19.99", "1234.567"],
    "count": ["-2", "0", "1", "7", "1000000"],
    "code": ["0", "7", "10", "-3", "0.5", "-0.25", "2.1", "12000000"],
    "city": ["Pena", "Peña", "Москва", "Казань"],
    "joined": ["1943-02-03", "1969-12-31", "2020-01-01", "2023-06-29"],
    "paperless": ["yes", "no"],
}
OPTIONS = {"categorical": ["code"], "special": {"amount": [-99.9]}}
TEXT = pa.string(), "TEXT", str
FLOATS = st.sampled_from([(pa.float32(), "REAL", float), (pa.float64(), "DOUBLE PRECISION", float)])
DECIMALS = st.integers(3, 30).map(
    lambda s: (pa.decimal128(s + 8, s), f"DECIMAL({s + 8}, {s})", Decimal)
)
NUMBERS = FLOATS | DECIMALS | st.just(TEXT)
MOMENT = pa.timestamp("us"), "TIMESTAMP", lambda t: datetime.combine(date.fromisoformat(t), time())
# Each is a type in Arrow, one in SQL, and what makes a cell of it from the text.
TYPES = st.fixed_dictionaries(
    dict.fromkeys(("share", "amount", "code"), NUMBERS)
    | {"count": NUMBERS | st.just((pa.int32(), "INTEGER", int)), "city": st.just(TEXT)}
    | {"joined": st.sampled_from([TEXT, (pa.date32(), "DATE", date.fromisoformat), MOMENT])}
    | {"paperless": st.sampled_from([TEXT, (pa.bool_(), "BOOLEAN", "yes".__eq__)])}
)
SEEDS = st.integers(0, 99)


def texts(rows, seed):
    rng = np.random.default_rng(seed)
    return {name: rng.choice(np.array([*own, None]), rows).tolist() for name, own in CELLS.items()}


def outcomes(table):
    """Every column counts, and some only beside another."""
    X = pl.DataFrame(table).fill_null("0").to_dict()
    share, amount = (X[name].cast(float).to_numpy() for name in ("share", "amount"))
    odds = 4 * (share > 0.7) + 3 * (amount == -99.9) + 2 * (amount > 2 * share) - 7
    marked = {"code": CELLS["code"][::2], "city": ["Peña", "Казань"], "paperless": ["yes"]}
    marked |= {"joined": CELLS["joined"][:1], "count": CELLS["count"][3:]}
    odds += 2 * sum(X[name].is_in(own).to_numpy() for name, own in marked.items())
    return np.random.default_rng(0).logistic(size=len(share)) < odds


def stored(table, types):
    """As an Arrow table, and as columns for a database."""
    cells = {name: [c and types[name][2](c) for c in own] for name, own in table.items()}
    arrow = pa.table({name: pa.array(own, types[name][0]) for name, own in cells.items()})
    return arrow, {name: (types[name][1], own) for name, own in cells.items()}


def frames(arrow):
    return arrow.to_pandas(), arrow.to_pandas(types_mapper=pd.ArrowDtype), pl.from_arrow(arrow)


def files(folder, table, arrow):
    pl.DataFrame(table).write_csv(folder / "rows.csv")
    pyarrow.parquet.write_table(arrow, folder / "rows.parquet")
    return Source(folder / "rows.csv"), Source(folder / "rows.parquet")


@cache
def trained(kind):
    table = texts(700, 100)
    formulas = {"formulas": 1} if kind in ("linear", "points") else {}
    options = OPTIONS | formulas | {"model": kind, "method": "logistic", "threads": 1}
    with mock.patch("evoroc.models.blend.trees.MOST_TREES", 4):
        return evoroc.fit(pl.DataFrame(table), outcomes(table), **options).model


@tries(15)
@given(TYPES, SEEDS)
def test_training_reads_the_same_rows_from_every_door(tmp_path_factory, types, seed):
    table = texts(60, seed)
    arrow, labels = stored(table, types)[0], ["0", "1"] * 30
    arrow, roles = arrow.append_column("label", [labels]), Roles.of(OPTIONS)
    sources = files(tmp_path_factory.getbasetemp(), table | {"label": labels}, arrow)
    csv, *others = (
        *(read_examples(source, roles) for source in sources),
        *(frame_examples(X, None, roles) for X in frames(arrow)),
    )
    for other in others:
        assert row_hashes(other.table, CELLS).tolist() == row_hashes(csv.table, CELLS).tolist()


@tries(10)
@given(TYPES, SEEDS)
def test_files_and_frames_get_the_same_scores(tmp_path_factory, types, seed):
    table = texts(60, seed)
    arrow = stored(table, types)[0]
    sources = files(tmp_path_factory.getbasetemp(), table, arrow)
    for model in map(trained, MODELS):
        batches = (batch for own in sources for batch in read_batches(own, model._stored.schema))
        csv, *others = (
            *(model._stored.scored(b.table)[1] for b in batches),
            *map(model.scores, frames(arrow)),
        )
        assert [scores.tolist() for scores in others] == [csv.tolist()] * 4


@tries(6)
@given(TYPES, SEEDS)
def test_a_database_gets_the_same_flags(check, types, seed):
    table = texts(60, seed)
    for model in map(trained, MODELS):
        assert set(check(model, stored(table, types)[1], pl.DataFrame(table))["flag"]) == {0, 1}


SPELLINGS = {
    "plain": ["1", " 2.5", "-3e2", "+.5", "7.", "N/A", "inf"],
    "truth": ["Yes", " no", "TRUE", "N/A"],
    "iso": ["2023-06-29", "2023-06-29T10:20", "2023-06-29 10:20:30.5Z", "N/A"],
    "offset": ["2023-06-29 10:20:30+02:00", "2023-06-29T10:20:30-05:30"],
}
FORMATTED = [
    *("2023/06/29", "29 Jun 2023", "2023-06", "2023-6-9", "2023-06-29 10:20:30+00", "25/06/2023"),
    *("2023-06-29 10:20:30 UTC", "2023-06-29 9:20", " 2023-06-29", "413 days", "0:21:15", "(7)"),
    *("7-", "−7", "1 234", "$7", "2,5", "7\xa0", "12%"),
]


@pytest.mark.parametrize("case", [*SPELLINGS, *FORMATTED])
def test_the_export_warns_of_just_the_texts_that_an_engine_cannot_read(engine, check, built, case):
    usual = ["2023-06-01", "2023-06-02"] if "2023" in case else ["3", "40"]
    X = pl.DataFrame({"x": SPELLINGS.get(case, [*usual, case]) * 2})
    examples = frame_examples(X, np.arange(len(X)) % 2, Roles())
    line = LinearSpline("x", ((-400, 19600),), 5)
    model = built(examples.schema.columns, Gam((line, Missing("x")), (0, 0), (1, 1)), [1, 2])
    with warnings.catch_warnings(record=True, action="always") as caught:
        model.sql(dialect=engine.dialect, table="customers", id="row")
    columns = {"x": ("TEXT", X["x"].to_list())}
    if case in SPELLINGS:
        assert not caught
        check(model, columns, X)
        return
    assert f"'x' ({case!r})" in str(caught[0].message)
    if engine.dialect == "sqlite":
        with pytest.raises(AssertionError):
            check(model, columns, X)


def test_training_notes_such_text_in_a_value_column_that_is_no_feature():
    X = pl.DataFrame({"x": [1, 2, 3, 4], "bill": ["3", "(7)", "4", "9"]})
    examples = frame_examples(X, [0, 1, 0, 1], Roles(value="bill", drop=["bill"]))
    assert [column.formatted for column in examples.schema.columns] == [None, "(7)"]
