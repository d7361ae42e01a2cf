"""What the first release offered by a module's name still works."""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from sklearn.base import clone

import evoroc

SAVED = Path(__file__).parent / "saved"


def unpickled(name):
    return pickle.loads((SAVED / f"pickles-1/{name}.pickle").read_bytes())


@pytest.mark.usefixtures("few_trees")
@pytest.mark.parametrize("model", ["linear", "additive", "blend"])
def test_old_pickles_predict_score_refit_and_pickle_again(model):
    X = pd.read_csv(SAVED / "format-1/synthetic.csv")
    y, expected = X.pop("churn"), json.loads((SAVED / "pickles-1/expected.json").read_text())[model]
    old = unpickled(model)
    for estimator in (old, pickle.loads(pickle.dumps(old))):
        assert estimator.decision_function(X[:20]) == pytest.approx(expected["decisions"])
        assert estimator.predict_proba(X[:20])[:, 1] == pytest.approx(expected["probabilities"])
        assert unpickled("scorer")(estimator, X, y) == expected["scorer"]
    assert clone(old).fit(X, y).summary_["settings"]["model"] == model


def test_a_pickled_model_holds_its_file_and_names_none_of_its_parts(saved_run):
    pickled = pickle.dumps(evoroc.load(saved_run.path))
    assert (saved_run.path / "model.json").read_bytes() in pickled
    assert pickled.count(b"evoroc.") == 1


@pytest.mark.slow
@pytest.mark.parametrize("release", [1, 2])
def test_the_released_manuals_extensions_still_run(release, tmp_path):
    command = [sys.executable, SAVED / f"extending-{release}.txt"]
    environment = os.environ | {"PYTHONPATH": str(Path(evoroc.__file__).parents[1])}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "by means" in repr(evoroc.load(tmp_path / "runs/means"))
    assert "two-slopes" in repr(evoroc.load(tmp_path / "runs/two-slopes"))
