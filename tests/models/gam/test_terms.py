import json
from pathlib import Path

import pytest

import evoroc
from evoroc.models.formulas.model import Formula
from evoroc.models.gam.terms import OneHot
from evoroc.models.questions.model import OneOf

SAVED = Path(__file__).parents[2] / "saved/format-2"


def with_question(folder, **question):
    stored = json.loads((SAVED / "points/model.json").read_text(encoding="utf-8"))
    column = next(own for own in stored["columns"] if own["name"] == "plan")
    column["kind"] = "category"
    stored["basis"]["questions"][0] = {"asks": "one of", "column": "plan", **question}
    (folder / "model.json").write_text(json.dumps(stored))
    return evoroc.load(folder)


@pytest.mark.parametrize(
    ("key", "right"), [("Basic", "basic"), (" basic", "basic"), ("007", "7"), ("N/A", "")]
)
def test_a_key_that_no_cell_can_match_is_refused_with_its_spelling(key, right, tmp_path):
    with pytest.raises(evoroc.InputError, match=f"key '{key}': write it as '{right}'"):
        with_question(tmp_path, keys=["trial", key], names=["Trial", key])
    with pytest.raises(ValueError, match="no cell can match"):
        OneHot("plan", (key,), (key,), pooled=False)
    assert with_question(tmp_path, keys=[right], names=[key]).table()[0]["column"] == "plan"


def test_a_question_reads_one_way_whatever_its_categories_are_called():
    question = OneOf("doc", ("a or b", "c", "missing", ""), ("a or b", "C", "Missing", "missing"))
    assert str(question) == 'doc is "a or b", C, "Missing" or missing'
    levels = OneHot("doc", ("(missing)", ""), ("(missing)", "(missing)"), pooled=True)
    assert levels.labels == ['"(missing)"', "(missing)", "(others)"]


@pytest.mark.parametrize(
    ("columns", "text"),
    [
        (["fees+tax", "debt/income"], "[fees+tax] ÷ [debt/income]"),
        (["min(a, b)", "2024"], "[min(a, b)] ÷ [2024]"),
        (["a] ÷ [b", "c−d"], "[a]] ÷ [b] ÷ [c−d]"),
        (["net pay", "größe.1"], "net pay ÷ größe.1"),
    ],
)
def test_a_formula_brackets_each_name_that_is_more_than_words(columns, text):
    assert Formula.of(columns, ["column", "column", "/"], []).name == text
