import json
import re
import shutil
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evoroc
from evoroc import InputError
from evoroc.model import Model
from evoroc.models.registry import MODELS
from evoroc.scoring import file as model_file
from tests.properties import tries

SAVED = Path(__file__).parents[1] / "saved"
RUNS = sorted(path.parent for path in SAVED.glob("format-*/*/model.json"))
BUILT_IN = tuple(MODELS)  # before any test adds one
JUNK = st.sampled_from(
    [None, True, -1, 0, 7, 10**30, 1e308, -1e308, 0.5, "", "usage", [], {}, [[]], [0]]
)


def test_every_format_has_a_saved_example_of_every_model():
    kinds = {1: ("additive", "blend", "linear"), 2: ("additive", "blend", "linear", "points")}
    kinds[model_file.FORMAT] = sorted(BUILT_IN)
    expected = [(f"format-{n}", kind) for n in range(1, model_file.FORMAT + 1) for kind in kinds[n]]
    assert [(run.parent.name, run.name) for run in RUNS] == expected


@pytest.mark.usefixtures("few_trees")
@pytest.mark.parametrize("run", RUNS)
def test_a_saved_run_still_scores_plots_and_knows_its_rows(run, cli, monkeypatch):
    monkeypatch.setattr("evoroc.drawing.canvas.png", lambda _: b"")  # made, but not rendered
    data = run.parent / "synthetic.csv"
    cli("score", run, "--data", data, "--out", "now.csv", "--top", 20)
    now, then = pd.read_csv("now.csv"), pd.read_csv(run / "top.csv")
    if run.name != "linear" and run.parent.name != f"format-{model_file.FORMAT}":
        then = then.loc[:, :"reason_1"].iloc[:, :-1]  # their reasons were worked out otherwise
    pd.testing.assert_frame_equal(now.iloc[:, : then.shape[1]], then, rtol=1e-9)
    cli("plot", run)
    cli("evolve", "--data", data, "--start", run, "--method", "logistic")
    assert "trained on" in cli("certify", run, "--data", data, "--out", "sure", status=2).err


@cache
def first_rows(folder):
    return pd.read_csv(folder / "synthetic.csv", nrows=30)


def places(node):
    keys = (
        node
        if isinstance(node, dict)
        else range(min(len(node), 4))
        if isinstance(node, list)
        else ()
    )
    for key in keys:
        yield node, key
        yield from places(node[key])


@pytest.mark.parametrize("run", RUNS)
@tries(250)
@given(st.data())
def test_a_damaged_model_is_refused_or_still_scores(run, tmp_path_factory, data):
    stored = json.loads((run / "model.json").read_text())
    spots = list(places(stored))
    parent, key = spots[data.draw(st.integers(0, len(spots) - 1))]
    if data.draw(st.booleans()):
        del parent[key]
    else:
        parent[key] = data.draw(JUNK)
    path = tmp_path_factory.getbasetemp() / "damaged.json"
    path.write_text(json.dumps(stored))
    try:
        with warnings.catch_warnings(action="ignore"):
            chances = evoroc.load(path).probabilities(first_rows(run.parent))
    except InputError:
        return
    assert ((chances >= 0) & (chances <= 1)).all()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "damaged"),
        (b"\x80\x04pickle", "damaged"),
        (b'{"format": 1, "columns": [', "damaged"),
        (b'{"format": 1, "x": ' + b"[" * 100_000, "damaged"),
        (b'{"format": 99, "all": "new"}', "newer evoroc"),
        (b" " * 200_001, "the limit"),
    ],
    ids=range(6),
)
def test_a_file_that_is_no_usable_model_says_why(content, message, cli, monkeypatch):
    monkeypatch.setattr(model_file, "MOST_BYTES", 200_000)
    Path("model.json").write_bytes(content)
    assert message in cli("evaluate", "model.json", "--data", "any.csv", status=2).err


def test_a_model_file_works_alone_and_after_an_editor_adds_a_byte_order_mark(
    saved_run, tmp_path, xy
):
    alone = Path(shutil.copy(saved_run.path / "model.json", tmp_path))
    alone.write_text(alone.read_text(), encoding="utf-8-sig", newline="\r\n")
    X, _ = xy()
    np.testing.assert_array_equal(
        evoroc.load(alone).scores(X), evoroc.load(saved_run.path).scores(X)
    )


@pytest.mark.parametrize("run", RUNS)
def test_an_unknown_field_is_refused_at_every_level(run):
    stored = json.loads((run / "model.json").read_text())
    parents = {id(parent): parent for parent, _ in places(stored) if isinstance(parent, dict)}
    assert id(stored["target"]) in parents
    for parent in parents.values():
        parent["surprise"] = 0.5
        with pytest.raises(InputError, match="damaged"):
            model_file.decode(json.dumps(stored).encode(), "model.json")
        del parent["surprise"]


@pytest.mark.parametrize("run", [run for run in RUNS if run.parent.name == "format-1"])
def test_a_model_of_format_1_is_written_again_as_it_was(run):
    written = model_file.encode(model_file.read_model(run))
    assert json.loads(written) == json.loads((run / "model.json").read_text())


@pytest.fixture(scope="module")
def tenths():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"share": rng.integers(0, 10, 600) / 10})
    return X, rng.random(600) < np.where(X["share"] > 0.3, 0.99, 0.02)


def card_of(X, y, as_format_2=False):
    model = evoroc.fit(X, y, model="points", questions=1, method="logistic", threads=1).model
    text = model_file.encode(model._stored)
    if as_format_2:
        text = re.sub('"edition": .', '"edition": 2', re.sub('"format": .', '"format": 2', text))
    return Model(model_file.decode(text.encode(), "model.json"))


@pytest.mark.parametrize(("trained_on", "old"), [("f4", False), ("f8", False), ("f8", True)])
def test_float32_gets_the_flags_of_its_digits_whichever_trained(tenths, trained_on, old):
    X, y = tenths
    card = card_of(X.astype(trained_on), y, old)
    assert card._stored.basis.questions[0].cut == 0.3
    with warnings.catch_warnings(action="error"):
        for scored in ("f4", "f8"):
            assert card.flags(X.astype(scored)).tolist() == (X["share"] > 0.3).tolist()


def test_a_model_of_format_2_that_learnt_from_float32_keeps_its_flags(tenths):
    X, y = tenths[0].astype("f4"), tenths[1]
    card = card_of(X.astype("f8"), y, as_format_2=True)  # the binary values, as format 2 read them
    assert card._stored.basis.questions[0].cut == 0.4
    assert card.flags(X).tolist() == (tenths[0]["share"] > 0.3).tolist()
