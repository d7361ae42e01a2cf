"""Most tests leave a run undrawn, so these draw one of each sort."""

import base64
import io
import re
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

import evoroc
from evoroc import Target

pytestmark = pytest.mark.usefixtures("drawn", "few_trees")


def drawn_in(run):
    """The pictures in the folder by name, and how many the page holds. None may be blank."""
    run.save("run")
    page = Path("run/report.html").read_text(encoding="utf-8")
    shown = list(map(base64.b64decode, re.findall(r'base64,([^"]*)"', page)))
    files = {path.stem: path.read_bytes() for path in Path("run").glob("*.png")}
    assert set(files.values()) <= set(shown)
    assert all(imread(io.BytesIO(picture)).std() > 0.05 for picture in shown)
    return set(files), len(shown)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "own"),
    [
        (
            {"model": "points", "questions": 2, "champion": "old", "formulas": 1},
            {"questions", "formulas"},
        ),
        ({"model": "additive", "value": "tenure", "target": Target(contact=0.1)}, {"scorecard"}),
        ({"model": "blend", "weight": "w", "target": Target(precision=0.5), "holdout": 0}, set()),
    ],
    ids=["points", "additive", "blend"],
)
def test_a_trained_run_has_its_pictures(options, own, xy):
    X, y = xy(800)
    X = X.assign(old=X["usage"] // 50, w=1 + np.arange(800) % 3, due=X["usage"] * X["tenure"])
    run = evoroc.fit(X, y, evaluations=100, init="logistic", **options)
    assert drawn_in(run) == ({"roc", "trajectory"} | own, 5 + len(own))


def test_a_run_with_no_search_has_no_trajectory(saved_run, xy):
    model = evoroc.load(saved_run.path)
    assert drawn_in(model.revise(*xy(seed=1), threshold=model.threshold)) == ({"roc"}, 4)


@pytest.mark.parametrize("threshold", [0.25, 1e100])
def test_the_score_line_marks_the_threshold_that_is_stored(threshold, xy, monkeypatch):
    model = evoroc.fit(*xy(), contact=0.1, method="logistic").model
    marked = []

    def look(make):
        lines = make().axes[0].lines
        marked.extend(own.get_xdata()[0] for own in lines if own.get_linestyle() == "--")
        return b"", []

    monkeypatch.setattr("evoroc.report.run_figures._drawn", look)
    model.revise(*xy(seed=1), threshold=threshold).save("run")
    assert threshold in marked
