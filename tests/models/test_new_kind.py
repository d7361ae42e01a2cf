"""A kind of model needs only its own classes and one registry entry."""

import json
import sqlite3
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evoroc
from evoroc.models.base import Basis, weighted_sum
from evoroc.models.kind import KindOptions, ModelKind, Section
from evoroc.models.registry import MODELS
from evoroc.models.value_space import space_for
from evoroc.options import declare, number
from evoroc.sql.layout import Part, case


class Bands(Basis, frozen=True, tag="bands"):
    """A feature for each column: 1 where it lies within `reach` of 0."""

    columns: tuple[str, ...]
    reach: float

    @property
    def width(self):
        return len(self.columns)

    def uses(self):
        return [(column, False) for column in self.columns]

    def features(self, table):
        return [np.abs(table.numbers(column)) < self.reach for column in self.columns]

    def scores(self, table, weights):
        return weighted_sum(self.features(table), weights)

    def contributions(self, table, weights):
        return dict(zip(self.columns, weights[:, None] * self.features(table), strict=True))

    def lines(self, weights, tallies, columns):
        return [{"column": c, "points": w} for c, w in zip(self.columns, weights, strict=True)]


@dataclass(frozen=True, kw_only=True)
class BandOptions(KindOptions):
    reach: float = declare(1.0, "Half of a band's width.", "X", number(0))


class BandKind(ModelKind):
    stored, options, complexity, summary_field = Bands, BandOptions, 0, "bands"

    def space(self, training, settings, start):
        reach = BandOptions.of(settings.kind_options).reach
        basis = start.basis if start else Bands(tuple(training.table.values), reach)
        matrix = np.array(basis.features(training.table), np.float32).T
        return space_for(training.sample)(basis, matrix - matrix.mean(axis=0), training, start)

    def sql(self, basis, weights, inputs):
        inside = (f"ABS({inputs.names[column]}) < {basis.reach}" for column in basis.columns)
        amounts = map(inputs.dialect.real, weights)
        return [Part("band", case([own], "0")) for own in zip(inside, amounts, strict=True)]

    def describe(self, lines, cut_offs, gain):
        return [line["column"] for line in lines]

    def section(self, summary):
        return Section("The bands", [["Column"], *map(list, summary["bands"])], "Add the bands.")


@pytest.fixture
def rows(monkeypatch):
    monkeypatch.setitem(MODELS, "bands", BandKind())
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1500, 2)), columns=["a", "b"])
    return X, 5 * (X["a"].abs() < 0.5) + 3 * (X["b"].abs() < 0.5) + rng.logistic(size=1500) > 5


def test_it_trains_saves_loads_explains_and_exports(rows, cli):
    X, y = rows
    run = evoroc.fit(X, y, model="bands", reach=0.5, evaluations=100)
    run.save("run")
    model, page = evoroc.load("run"), Path("run/report.html").read_text(encoding="utf-8")
    assert run.summary["holdout"]["auc"] > 0.9 and run.summary["bands"] == ["a", "b"]
    assert (model.scores(X) == run.model.scores(X)).all()
    assert "<h2>The bands</h2>" in page and [line["column"] for line in model.table()] == ["a", "b"]
    [reasons] = model.reasons(pd.DataFrame({"a": [0.1], "b": [2.0]}))
    assert [reason["column"] for reason in reasons] == ["a"]

    X.assign(id=X.index).to_sql("rows", database := sqlite3.connect(":memory:"))
    found = pd.read_sql(model.sql(dialect="sqlite", table="rows", id="id"), database)
    assert (found.sort_values("id")["flag"].to_numpy() == model.flags(X)).all()

    X.assign(y=y).to_csv("rows.csv", index=False)
    command = "--data", "rows.csv", "--label", "y", "--threshold", 1, "--out", "own"
    assert "Add the bands." in cli("revise", "run", *command).out
    assert json.loads(Path("own/model.json").read_text())["basis"]["reach"] == 0.5


def test_its_option_is_kept_for_it_and_refused_by_other_kinds(rows):
    first = evoroc.fit(*rows, model="bands", reach=0.5, method="logistic")
    for again in ({"like": first}, {"start": first}):
        assert evoroc.fit(*rows, method="logistic", **again).summary["settings"]["reach"] == 0.5
    with pytest.raises(evoroc.InputError, match="reach= is no option of model='linear'"):
        evoroc.fit(*rows, reach=0.5)


def test_auto_tries_it(rows, monkeypatch):
    monkeypatch.delitem(MODELS, "blend")
    options = {"reach": 0.5, "questions": 2, "formulas": 0, "evaluations": 100}
    target = evoroc.Target(ca=0.99)  # near one of its few cut-offs, so that ties cost it nothing
    summary = evoroc.fit(*rows, model="auto", target=target, **options).summary
    assert [tried["model"] for tried in summary["search"]["models"]][:2] == ["bands", "points"]
    assert summary["chosen"] == "bands"
