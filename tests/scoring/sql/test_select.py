import re
from pathlib import Path

import msgspec
import pytest
import sqlglot

import evoroc
from evoroc import InputError, InputWarning
from evoroc.models.card import sql as card_sql
from evoroc.models.card.model import Card
from evoroc.models.formulas.model import Formula
from evoroc.models.gam.model import Gam
from evoroc.models.gam.terms import Missing
from evoroc.models.questions.model import Cut, IsMissing, OneOf
from evoroc.models.registry import kinds
from evoroc.scoring import exportable as known
from evoroc.sql.dialects import UNTESTED
from evoroc.tables.schema import Column

SAVED = Path(__file__).parents[2] / "saved/format-1"


@pytest.fixture(scope="module")
def card(built):
    columns = Column("order", "category"), Column("n", "number", unit="truth"), Column("d", "date")
    ratio = Formula.of(["d", "n"], ["column", "column", "/"], [])
    asked = OneOf("order", ("o'neil", "7"), ("O'Neil", "7")), Cut(ratio.name, ">", 2.5, True)
    return built(columns, Card(asked), [3, -2], formulas=(ratio,), id="key")


def test_a_card_reads_as_its_questions(card):
    sql = card.sql(dialect="duckdb", table="customers")
    assert """CASE WHEN "order" IN ('o''neil', '7') THEN 3 ELSE 0 END""" in sql
    assert "/* order is O'Neil or 7 */" in sql
    assert "/* d ÷ n > 2.5 */" in sql


@pytest.mark.parametrize("dialect", ["bigquery", "databricks", "oracle", "snowflake", "tsql"])
def test_another_dialect_is_offered_as_untested_and_parses_as_one_select(card, dialect):
    with pytest.warns(InputWarning, match=f"{dialect} is untested"):
        [parsed] = sqlglot.parse(card.sql(dialect=dialect, table="sales.customers"), dialect)
    assert parsed.named_selects == ["key", "score", "probability", "flag"]
    assert "o'neil" in {literal.this for literal in parsed.find_all(sqlglot.exp.Literal)}


def test_no_dialect_prints_or_logs(card, caplog, capfd):
    assert all(card.sql(dialect=dialect, table="customers") for dialect in UNTESTED)
    assert (caplog.text, *capfd.readouterr()) == ("", "", "")


def test_sql_server_keeps_letters_beyond_its_code_page(built):
    asked = OneOf("city", ("москва",), ("Москва",))
    sql = built([Column("city", "category")], Card((asked,)), [1]).sql(dialect="tsql", table="t")
    assert "[city] = N'москва'" in sql
    assert "AS NVARCHAR(4000)) COLLATE Latin1_General_100_BIN2" in sql
    assert not re.search(r"\bVARCHAR|(?<!N)'[^\0-\x7f]", sql)


def test_oracle_gets_only_what_its_manual_has(card, built):
    assert not re.search(
        "CLOB|DATEDIFF|TRY_CAST|PRECISION|e.308", card.sql(dialect="oracle", table="t")
    )
    far = built([Column("x", "number")], Card((Cut("x", ">", 2.0**500, False),)), [1])
    [digits] = re.findall(
        r"> TO_BINARY_DOUBLE\('(\d+e\d+)'\)", far.sql(dialect="oracle", table="t")
    )
    assert float(digits) == 2.0**500


def test_snowflake_takes_a_word_for_missing_and_is_warned_of_upper_case(card):
    with pytest.warns(InputWarning, match="upper case"):
        assert 'TRY_TO_DOUBLE("n_raw")' in card.sql(dialect="snowflake", table="customers")


def test_a_statement_too_long_for_an_engine_is_refused_or_says_what_to_set(built):
    keys = tuple(f"{code}{'x' * 4000}" for code in range(150))
    model = built([Column("x", "category")], Card((OneOf("x", keys, keys),)), [1])
    with pytest.raises(InputError, match="bigquery allows 1,048,576"):
        model.sql(dialect="bigquery", table="customers")
    with pytest.warns(InputWarning, match="SET max_query_size = 100000000, "):
        model.sql(dialect="clickhouse", table="customers")


@pytest.mark.parametrize(
    ("table", "written"),
    [("order", '"order"'), ("a.b.C d", '"a"."b"."C d"'), ('"a.b"."c""d"', '"a.b"."c""d"')],
)
def test_dots_part_a_tables_name_except_within_quotes(card, table, written):
    assert f"FROM {written} t\n" in card.sql(dialect="PostgreSQL", table=table)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"dialect": "access"}, f"dialect= must be one of duckdb, postgres, sqlite.*{UNTESTED[0]}"),
        *(({"table": name}, "table= takes a name") for name in ("", "a..b", "a.b.c.d", '"a', None)),
        *(({"id": name}, "id= takes a column's name") for name in ("", 3)),
        *(({"table": name}, "holds the character") for name in ("a\udc80", "a\0")),
        ({"dialect": "oracle", "id": 'a"b'}, "oracle allows in no name"),
        ({"dialect": "mysql", "id": "\U00020bb7"}, "mysql allows in no name"),
    ],
)
def test_bad_input_is_refused(card, typed, message):
    with pytest.raises(InputError, match=message):
        card.sql(**{"dialect": "duckdb", "table": "customers"} | typed)


def test_rows_that_could_not_be_told_apart_get_a_warning(built):
    model = built([Column("x", "number")], Card((IsMissing("x"),)), [1])
    with pytest.warns(InputWarning, match="no id column"):
        sql = model.sql(dialect="duckdb", table="customers")
    assert sqlglot.parse_one(sql, "duckdb").named_selects == ["score", "probability", "flag"]


def test_sqlite_is_warned_of_text_that_it_would_take_for_missing():
    with pytest.warns(InputWarning, match="ISO dates.*: 'joined'.$"):
        evoroc.load(SAVED / "linear").sql(dialect="sqlite", table="customers")


def test_postgres_is_warned_not_to_compile_a_blend():
    with pytest.warns(InputWarning, match="SET jit = off"):
        evoroc.load(SAVED / "blend").sql(dialect="postgres", table="customers")


def test_a_model_too_wide_for_an_engine_is_refused_with_one_that_takes_it(built):
    names = [f"x{place}" for place in range(1601)]
    wide = Gam(tuple(map(Missing, names)), (0.0,) * 1601, (1.0,) * 1601)
    model = built([Column(name, "number") for name in names], wide, [1] * 1601)
    with pytest.raises(InputError, match=r"1,601 columns.*postgres allows 1,600.*duckdb"):
        model.sql(dialect="postgres", table="customers")


def test_every_stored_field_is_known_to_the_export():
    of_kinds = [pair for kind in kinds().values() for pair in kind.sql_fields().items()]
    for kind, followed in (*known.FIELDS.items(), *of_kinds):
        listed = f"{followed} {known.NOT_IN_A_SCORE.get(kind, '')}".split()
        stored = {field.name for field in msgspec.structs.fields(kind)}
        assert stored <= set(listed), "teach the export this field: see scoring/exportable.py"


def test_a_field_or_a_part_that_it_does_not_know_is_refused(card, built, monkeypatch):
    monkeypatch.setitem(known.FIELDS, Column, "name kind")
    plain = built([Column("x", "number")], Card((IsMissing("x"),)), [1])
    assert plain.sql(dialect="duckdb", table="customers")
    with pytest.raises(InputError, match="the field 'unit' of Column"):
        card.sql(dialect="duckdb", table="customers")
    monkeypatch.delitem(card_sql.FIELDS, IsMissing)
    with pytest.raises(InputError, match="a part of the kind IsMissing"):
        plain.sql(dialect="duckdb", table="customers")
