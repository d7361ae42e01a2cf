"""Exported SQL against Python, on real engines. One file, so that one server is started."""

from contextlib import nullcontext
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from functools import cache
from itertools import pairwise
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

import evoroc
from evoroc.models.blend.model import Blend, Member
from evoroc.models.blend.trees import Forest
from evoroc.models.card.model import Card
from evoroc.models.formulas.model import OPERATIONS, Formula
from evoroc.models.gam.model import Gam
from evoroc.models.gam.terms import Interaction, LinearSpline, Missing, OneHot
from evoroc.models.questions.model import Cut, IsMissing, OneOf
from evoroc.scoring.value import Value
from evoroc.sql import dialects
from evoroc.tables.schema import Column, Label
from evoroc.tables.words import category_key, display_name, fold, tidy
from scripts.benchmarks.sql_engines import typed
from tests.properties import tries

SAVED = Path(__file__).parents[2] / "saved/format-1"
DOUBLE = "DOUBLE PRECISION"
LARGEST = np.finfo(float).max.item()
KINDS = {
    "card": {"model": "points", "formulas": 1},
    "linear": {"model": "linear", "formulas": 1, "value": "debt", "increasing": ["joined"]},
    "additive": {"model": "additive", "special": {"debt": [96, 98]}},
    "blend": {"model": "blend", "special": {"debt": [96, 98]}},
}


def accounts(rows, seed, owners=("O'Neil", "Müller", "select", None)):
    """Synthetic, with a ratio of whole numbers and a pair to find."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"debt": rng.integers(0, 99, rows), "Pay (net)": rng.integers(0, 99, rows)})
    X["order"] = rng.choice(np.array(owners, object), rows)
    X["score"] = np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows))
    X["joined"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 10**8, rows), "s")
    X["paperless"] = rng.random(rows) < 0.5
    odds = 5 * (X["debt"] > X["Pay (net)"]) + 2 * (X["joined"].dt.year > 2021) - 4
    odds += 5 * ((X["order"] == "O'Neil") == X["paperless"]) + 2 * X["score"].isna() - 3
    return X, rng.logistic(size=rows) < odds


@cache
def trained(kind):
    with mock.patch("evoroc.models.blend.trees.MOST_TREES", 4):
        return evoroc.fit(*accounts(900, 0), method="logistic", threads=1, **KINDS[kind]).model


def scorecard(*terms):
    width = sum(term.width for term in terms)
    return Gam(terms, (0.25,) * width, (2.0,) * width), np.sin(np.arange(1, width + 1))


@pytest.mark.parametrize("kind", KINDS)
def test_a_trained_model_scores_new_rows_as_python_does(check, kind):
    model = trained(kind)
    X, _ = accounts(300, 1, (" o'neil", "MÜLLER", "select", "never seen", "N/A", None))
    X.loc[:9, "Pay (net)"], X.loc[5:14, "debt"], X.loc[15:19, "joined"] = 0, 0, pd.NaT
    found = check(model, typed(X), X)
    assert set(found["flag"]) == {0, 1}
    assert {type(score) for score in found["score"]} == {int if kind == "card" else float}
    assert bool(model._stored.formulas) == ("formulas" in KINDS[kind])
    if kind == "additive":
        assert any(isinstance(term, Interaction) for term in model._stored.basis.terms)


@pytest.mark.parametrize("kind", ["linear", "additive", "blend"])
def test_a_model_of_format_1_is_exported(check, kind):
    X = pd.read_csv(SAVED / "synthetic.csv", parse_dates=["joined"], dayfirst=True, nrows=200)
    check(evoroc.load(SAVED / kind), typed(X), X)


def test_a_name_that_the_table_lacks_is_an_error_and_never_a_text(engine):
    engine.load("other", {"customer": ("TEXT", ["C1"])})
    with pytest.raises(Exception, match="joined"):
        engine.run(evoroc.load(SAVED / "linear").sql(dialect=engine.dialect, table="other"))


def test_it_serves_as_a_view_of_a_table_in_a_schema_and_gives_the_models_id(engine):
    model, X = evoroc.load(SAVED / "linear"), pd.read_csv(SAVED / "synthetic.csv", nrows=3)
    engine.load("typed", typed(X.assign(joined=pd.to_datetime(X["joined"], dayfirst=True))))
    table = {"postgres": "public.typed", "spark": "typed"}.get(engine.dialect, "main.typed")
    sql = model.sql(dialect=engine.dialect, table=table)
    engine.run(f"CREATE {'TEMP ' * (engine.dialect == 'spark')}VIEW ranked AS {sql}")
    found = engine.run("SELECT * FROM ranked ORDER BY 1")
    engine.run("DROP VIEW ranked")
    assert found["customer"] == X["customer"].tolist()
    assert found["score"] == pytest.approx(model.scores(X))


AWKWARD = [
    *("order", "O'Neil", 'a"b', "a\\", "\\'", "*/ x /*", "/*/", "-- x", "a;b", "%s", ":x", "$1"),
    *("t", "t.x", "typed", "Score", "flag", "q1", "of x", "[a]", "`a`", "{x}", "é" * 31, "東京"),
]
letters = st.characters(exclude_categories=["Cs", "Cc", "Zl", "Zp", "Zs", "Cf"])
texts = st.sampled_from(AWKWARD) | st.text(letters | st.sampled_from(" '\"\\*/-"), max_size=12)
names = texts.map(tidy).filter(lambda name: 0 < len(name.encode()) < 64)


@tries(25)
@given(st.lists(names, min_size=4, max_size=4, unique_by=fold), st.booleans())
@example(["t", "score", "typed", "x"], False)
@example(["*/ x /*", "/*/", "points", "flag"], True)
@example(["a b", "a_b", "scored", "a-b"], False)
def test_any_name_stays_a_name(engine, check, built, given_names, as_card):
    assume(engine.dialect != "mysql" or max("".join(given_names)) <= "\uffff")  # it has no others
    number, text, table, id = given_names
    square = Formula.of([number, number], ["column", "column", "*"], given_names)
    if as_card:
        asked = Cut(square.name, ">", 2.0, False), OneOf(text, ("a",), (number,)), IsMissing(number)
        parts = Card(asked), [1, 2, -4]
    else:
        level, line = OneHot(text, ("a",), ("a",), True), LinearSpline(square.name, ((0, 9),), 1)
        parts = scorecard(level, Missing(number), Interaction((line, level.single(0)), (0.5, 0.1)))
    columns = Column(number, "number"), Column(text, "category")
    model = built(columns, *parts, formulas=(square,), label=Label(table, id, "no"))
    cells = {number: ("INTEGER", [1, 2, None]), text: ("TEXT", ["a", None, "b"])}
    found = check(model, cells, pl.DataFrame({k: v for k, (_, v) in cells.items()}), table, id)
    assert next(iter(found)) == (f"{id}_id" if fold(id) in ("score", "probability", "flag") else id)


def levels_of(column, seen):
    named = {category_key(text) or "": display_name(text) for text in seen}
    return scorecard(OneHot(column, tuple(named), tuple(named.values()), pooled=True))


@tries(25)
@given(st.lists(texts, min_size=1, max_size=6), st.lists(st.sampled_from(AWKWARD), max_size=3))
@example(AWKWARD, [])
@example(["Straße", "İzmir", "ΟΔΟΣ", "e\u0301", "NA"], ["STRASSE", "é", "É", " ", "#N/A", "null"])
@example(["two words", "東京 支店"], ["\tTWO \xa0words\r\n", "東京\u3000支店", "\ufefftwo words"])
@example(["7", "0", "010", "2.5", "x"], ["007", "7.0", "70", "00", "10", "2.50", "", "0x"])
@example(
    ["-3", "0.5", ".5", "100", "${x}"], ["0-3", "0-0", "0.500", "-3.000", "1.00", "100.0", "."]
)
@example(["Pena", "Peña", "Москва", "Казань"], ["PEÑA", "Péna"])
@example(["yes", "False", "maybe"], ["TRUE", "no", "y", "n/a"])
def test_any_category_stays_text_and_is_matched_as_python_matches_it(check, built, seen, new):
    model = built([Column("x", "category")], *levels_of("x", seen))
    cells = [*seen, *new, None]
    check(model, {"x": ("TEXT", cells)}, pl.DataFrame({"x": cells}))


@pytest.mark.parametrize("kind", ["INTEGER", "DECIMAL(9, 2)", "DECIMAL(19, 4)", DOUBLE])
def test_a_category_may_be_held_as_a_number(check, built, kind):
    model = built([Column("x", "category")], *levels_of("x", ["7", "0", "-3"]))
    cells = [7, 0, -3, 70, None]
    check(model, {"x": (kind, cells)}, pl.DataFrame({"x": cells}))


EDGES = [0.0, -0.0, 5e-324, -1e-200, 1e-162, 0.1, 1.0, -3.0, 1.4e154, 1e200, LARGEST, -LARGEST]
finite = st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from(EDGES)
cuts = st.floats(-1e15, 1e15).map(lambda cut: round(cut, 9))


def doubles(**columns):
    frame = pl.DataFrame(columns, dict.fromkeys(columns, pl.Float64))
    return {name: (DOUBLE, cells) for name, cells in columns.items()}, frame


@tries(20)
@given(st.lists(finite, min_size=2, max_size=4, unique=True), st.lists(st.floats(), max_size=5))
@example([-LARGEST, LARGEST], [])
@example([0.0, 1e-300, 1e300], [])
def test_any_number_lies_on_a_curve_where_python_puts_it(check, built, knots, others):
    knots = sorted({knot if abs(knot) > 1e-301 else 0.0 for knot in knots} | {1.0, 2.0})
    ramps = LinearSpline("x", tuple(pairwise(knots)), knots[0])
    pair = Interaction((ramps.single(0), ramps.single(ramps.width - 1)), (0.0, 0.0))
    model = built([Column("x", "number")], *scorecard(ramps, Missing("x"), pair))
    check(model, *doubles(x=[*knots, *others, *EDGES, np.inf, -np.inf, np.nan, None]))


@tries(20)
@given(cuts, st.booleans())
@example(0.1 + 0.2, True)
def test_a_cut_parts_neighbouring_numbers(check, built, cut, if_missing):
    asked = tuple(Cut("x", sign, cut, if_missing) for sign in (">", "<=", ">=", "<"))
    model = built([Column("x", "number")], Card(asked), [1, 2, 4, -5])
    check(model, *doubles(x=[np.nextafter(cut, -np.inf), cut, np.nextafter(cut, np.inf), None]))


@pytest.mark.parametrize("edition", [2, 3])
def test_a_real_is_read_to_the_last_bit_as_python_reads_a_float32(engine, check, built, edition):
    rng = np.random.default_rng(0)
    narrow = np.float32([0.7, -99.9, 0, *rng.normal(size=200) * 10.0 ** rng.integers(-6, 7, 200)])
    if engine.dialect == "duckdb":  # it prints 1513923.75 where 1513923.8 is shortest
        narrow = np.float32([f"{number:.7g}" for number in narrow])
    read = (narrow.astype(str) if edition == 3 else narrow).astype(float).tolist()
    gap = Formula.of(["real", "read"], ["column", "column", "-"], [])
    columns = [Column(name, "number", edition=edition) for name in gap.columns]
    asked = Cut(gap.name, "<=", 0.0, False), Cut(gap.name, ">=", 0.0, False)
    model = built(columns, Card(asked), [1, 1], formulas=(gap,))
    cells = {"real": ("REAL", read), "read": (DOUBLE, read)}
    found = check(model, cells, pd.DataFrame({"real": narrow, "read": read}))
    assert set(found["score"]) == {2}


@pytest.mark.parametrize("step", OPERATIONS)
def test_a_formula_is_missing_where_pythons_is_and_never_raises(check, built, step):
    inner = Formula.of(["a", "b"], ["column", "column", step], [])
    outer = Formula.of(["b", "a", "b"], ["column", "column", "column", step, "-"], [])
    asked = [Cut(inner.name, ">", cut, False) for cut in (0, 0.3, 1e300)]
    asked += [IsMissing(inner.name), IsMissing(outer.name), Cut(outer.name, "<", 0, False)]
    columns = Column("a", "number"), Column("b", "number")
    model = built(columns, Card(tuple(asked)), [1, 1, 1, -5, -4, 4], formulas=(inner, outer))
    values = [*EDGES, 2.0, LARGEST / 2, None]
    check(model, *doubles(a=[a for a in values for _ in values], b=values * len(values)))


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("SMALLINT", [32767, 1, -32768, None]),
        ("BIGINT", [2**63 - 1, 1, -(2**63), None]),
        ("DECIMAL(12, 2)", [Decimal("19.99"), Decimal("0.10"), None]),
    ],
)
def test_numbers_of_any_type_are_worked_on_as_doubles(check, built, kind, cells):
    inverse = Formula.of(["x"] * 3, ["column", "column", "column", "*", "/"], [])
    terms = LinearSpline(inverse.name, ((-1, 1),), 0.5), LinearSpline("x", ((0, 30),), 3)
    model = built([Column("x", "number")], *scorecard(*terms), formulas=(inverse,))
    check(model, {"x": (kind, cells)}, pd.DataFrame({"x": cells}, dtype=float))


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("BOOLEAN", [True, False, None]),
        ("INTEGER", [1, 0, 2, None]),
        (DOUBLE, [1.0, 0.0, 0.5, np.inf, None]),
        ("TEXT", ["Yes", " no", "TRUE", "f", "ja", "1", "0.0", "N/A", "unknown", "", None]),
    ],
)
def test_true_and_false_may_be_held_in_any_type(check, built, kind, cells):
    terms = LinearSpline("x", ((0, 2),), 1), Missing("x")
    model = built([Column("x", "number", unit="truth")], *scorecard(*terms))
    check(model, {"x": (kind, cells)}, pl.DataFrame({"x": cells}))


NOON = datetime(2024, 2, 29, 12)


@pytest.mark.parametrize("edition", [1, 2])
@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("DATE", [NOON.date(), date(1969, 7, 20), date(9999, 12, 31), date(1900, 1, 1)]),
        ("TIMESTAMP", [NOON, NOON - timedelta(milliseconds=250), datetime(1899, 12, 30)]),
        ("TIMESTAMPTZ", [NOON.replace(tzinfo=timezone(timedelta(hours=h))) for h in (-5, 0, 9)]),
    ],
)
def test_dates_are_days_in_utc_and_placeholders_are_missing(check, built, kind, cells, edition):
    terms = LinearSpline("x", ((-400, 19782), (19782, 19783)), 5), Missing("x")
    model = built([Column("x", "date", edition=edition)], *scorecard(*terms))
    in_utc = [cell.astimezone(UTC) if kind == "TIMESTAMPTZ" else cell for cell in cells]
    check(model, {"x": (kind, [*cells, None])}, pl.DataFrame({"x": [*in_utc, None]}))


def test_no_engine_guesses_the_order_of_day_and_month(engine, check, built):
    model = built([Column("x", "date")], *scorecard(Missing("x")))
    stops = engine.dialect in ("duckdb", "postgres", "spark")
    with pytest.raises(Exception, match="not an ISO date: 05/06/2024") if stops else nullcontext():
        check(model, {"x": ("TEXT", ["05/06/2024"])}, pd.DataFrame({"x": [None]}))


@pytest.mark.parametrize("asks_amount", [True, False])
def test_a_special_code_is_its_own_category_and_missing_elsewhere(check, built, asks_amount):
    column = Column("x", "number", special=(-1.0, 0.1 + 0.2, 98.0))
    twice = Formula.of(["x", "x"], ["column", "column", "+"], [])
    keys = ("none", "-1", "0.30000000000000004")
    terms = [OneHot(column.codes_name, keys, keys, pooled=True)]
    terms += [LinearSpline("x", ((0, 99),), 3), Missing(twice.name)] * asks_amount
    model = built([column], *scorecard(*terms), formulas=(twice,))
    found = check(model, *doubles(x=[*column.special, 97.0, 0.3, None]))
    assert len(set(found["score"])) == (6 if asks_amount else 4)


@pytest.mark.parametrize("basis", ["card", "scorecard"])
def test_with_a_value_the_score_is_the_expected_value(check, built, basis):
    columns = Column("risk", "number"), Column("value", "number", special=(999.0,))
    card = Card((Cut("risk", ">", 0.5, False),)), [2]
    parts = card if basis == "card" else scorecard(LinearSpline("risk", ((0, 1),), 0.5))
    model = built(columns, *parts, value=Value("value", 40.0), threshold=12.5)
    values = [70.0, 19.99, 0.0, -5.0, 5e-324, 1e300, np.inf, 999.0, None]
    risks = [risk for risk in (0.0, 0.7, 1.0) for _ in values]
    assert set(check(model, *doubles(risk=risks, value=values * 3))["flag"]) == {0, 1}


@pytest.mark.parametrize("engine", ["duckdb"], indirect=True)
def test_what_untested_dialects_are_given_is_right_where_it_can_be_run(check, monkeypatch):
    monkeypatch.setitem(dialects.TESTED, "duckdb", dialects.Dialect)
    X, _ = accounts(100, 2, ("o'neil\t", "MÜLLER", "never  seen", None))
    check(trained("linear"), typed(X), X)


def blend_of(built, forest, low=0.0):
    line = LinearSpline("x", ((low, low + 1),), low)
    member = Member((0.5, 0.1), (0.2, 0.3), forest)
    blend = Blend(scorecard(line)[0], (line,), (member,), (0.1, 0.2, 0.3))
    return built([Column("x", "number")], blend, [1, 2, 3])


@tries(15)
@given(st.floats(-1e9, 1e9), st.floats(-1e6, 1e6, width=32))
def test_a_tree_splits_where_float32_does(check, built, low, threshold):
    stump = Forest((0,), (0, -1, -1), (threshold, 0, 0), (2, 0, 0), (0, 1, -1))
    above = float(np.nextafter(np.float32(threshold), np.float32(np.inf)))
    edge = low + threshold + above  # the input is half the distance from `low`
    near = edge + np.arange(-3, 4) * np.spacing(edge)
    check(blend_of(built, stump, low), *doubles(x=[*near, -LARGEST, LARGEST, None]))


def test_more_trees_than_an_expression_may_nest_and_the_deepest_tree_still_run(check, built):
    # Fourteen splits, each inside the left side of the one before.
    chain = [(0, 14 - node, 28 - node, 0) for node in range(14)]
    chain += [(-1, 0, 0, np.sin(leaf)) for leaf in range(15)]
    stump = [(0, 3, 31, 0), (-1, 0, 0, 0.001), (-1, 0, 0, -0.002)]
    forest = Forest((0, *[29] * 1100), *zip(*chain, *stump, strict=True))
    check(blend_of(built, forest), *doubles(x=list(np.arange(31.0))))
