import json
from pathlib import Path

import numpy as np
import pytest

import evoroc

SAVED = Path(__file__).parents[1] / "saved"


@pytest.mark.parametrize(
    "run", sorted(SAVED.glob("format-[12]/*/model.json")), ids=lambda path: str(path.parts[-3:-1])
)
def test_any_stored_model_takes_a_threshold_and_changes_nothing_else(run, cli):
    data, before = run.parents[1] / "synthetic.csv", json.loads(run.read_text())
    threshold = before["threshold"] - 1
    command = ("revise", run.parent, "--data", data, "--threshold", threshold, "--out", "own")
    summary, after = cli(*command, "--json").json, json.loads(Path("own/model.json").read_text())
    assert (after["threshold"], summary["threshold_set_on"]) == (threshold, None)
    for field in ("format", "basis", "weights", "calibration", "target"):
        assert after[field] == before[field]
    assert summary["holdout"]["ca"] == cli("evaluate", "own", "--data", data, "--json").json["ca"]


@pytest.fixture(scope="module")
def guaranteed(xy):
    target = evoroc.Target(cr=0.9)
    return evoroc.fit(*xy(), model="points", evaluations=300, target=target, confidence=0.95).model


def test_it_is_measured_on_those_rows_and_the_guarantee_is_gone(guaranteed, xy, tmp_path):
    (X, y), before = xy(seed=1), guaranteed.threshold
    weight = 1.0 + np.arange(len(y)) % 3
    with pytest.warns(evoroc.InputWarning, match="no guarantee"):
        run = guaranteed.revise(X, y, threshold=2, weight=weight, by="plan")
    flags, block = guaranteed.scores(X) >= 2, run.summary["holdout"]
    assert (run.model.flags(X) == flags).all() and guaranteed.threshold == before
    assert block["ca"] == pytest.approx(np.average(flags[y], weights=weight[y]))
    assert "set_here" not in block and len(run.summary["by"]) == 3
    assert [row["total"] for row in run.summary["card"]["cut_offs"] if row["chosen"]] == [2]
    run.save(tmp_path / "own")
    assert run.summary["guarantee"] is None
    assert evoroc.load(tmp_path / "own")._stored.evidence.confidence is None
    assert "Guaranteed" not in (tmp_path / "own/report.html").read_text(encoding="utf-8")
    assert evoroc.fit(X, y, like=run, evaluations=100).model.target == guaranteed.target


def test_training_rows_earn_no_praise(guaranteed, xy):
    with pytest.warns(evoroc.InputWarning, match="optimistic"):
        summary = guaranteed.revise(*xy(), threshold=guaranteed.threshold).summary
    assert summary["headline"]["tone"] == "unsure" and summary["advice"].startswith("Do not plan")


def test_a_threshold_that_is_no_number_and_an_unknown_keyword_are_refused(
    guaranteed, xy, cli, saved_run
):
    command = ("revise", saved_run.path, "--data", saved_run.data, "--out", "own")
    assert "--threshold must be" in cli(*command, "--threshold", "nan", status=2).err
    assert not Path("own").exists()
    with pytest.raises(TypeError, match="confidence"):
        guaranteed.revise(*xy(), threshold=2, confidence=0.95)
