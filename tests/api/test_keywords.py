import inspect
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpydoc.docscrape import NumpyDocString

import evoroc
from evoroc.api import keywords
from evoroc.cli import applying, training

OF_FIT = dict(list(inspect.signature(evoroc.fit).parameters.items())[2:])
OF_FILES = (
    "context run data labels label out force json verbose encoding sheet skip_bad_rows separator"
)


def test_the_types_name_every_keyword_of_fit():
    assert keywords.FitKeywords.__annotations__.keys() == OF_FIT.keys()


@pytest.mark.parametrize(
    "command, typed, others",
    [
        (training.evolve, keywords.FitKeywords, "target progress toolbox callback"),
        (training.compare, keywords.CompareKeywords, "target progress folds"),
        (applying.evaluate, keywords.RoleKeywords, "against time"),
        (applying.certify, keywords.RoleKeywords, "confidence"),
        (applying.revise, keywords.RoleKeywords, "threshold table"),
        (applying.score, keywords.ReadingKeywords, "top reasons"),
    ],
)
def test_a_function_takes_the_flags_of_its_command(command, typed, others):
    flags = inspect.signature(command).parameters.keys() - OF_FILES.split()
    assert flags ^ typed.__annotations__.keys() == set(others.split())


def test_the_everyday_keywords_come_first_and_the_papers_constants_last(cli):
    documented = NumpyDocString(inspect.getdoc(evoroc.fit))["Parameters"][2:]
    for names in (list(OF_FIT), [entry.name for entry in documented]):
        assert names[:3] + names[-3:] == ["ca", "cr", "contact", "beta", "mu", "nu"]
    assert cli("evolve", "--help").out.rsplit("\n  --", 1)[1].startswith("nu ")
    for entry in documented:
        if isinstance(default := OF_FIT[entry.name].default, int | float):
            assert entry.type.endswith((f"default {default}", f"default {default:g}")), entry.name


def test_the_estimator_takes_the_keywords_of_fit():
    parameters = evoroc.EvoROCClassifier().get_params()
    assert parameters.keys() == OF_FIT.keys() - {"like", "start"}
    changed = [n for n, own in parameters.items() if own not in (None, OF_FIT[n].default)]
    assert changed == ["holdout"]


def test_the_estimator_honours_them_and_its_model_is_saved(xy, tmp_path):
    X, y = xy()
    options = {"contact": 0.1, "holdout": 0.3, "drop": "bill", "by": "plan", "weight": "tenure"}
    options |= {"model": "points", "evaluations": 300, "init": "random", "bias": 1.2}
    classifier, run = evoroc.EvoROCClassifier(**options).fit(X, y), evoroc.fit(X, y, **options)
    classifier.model_.save(tmp_path / "model.json")
    assert classifier.summary_ == run.summary
    assert (evoroc.load(tmp_path / "model.json").flags(X) == classifier.predict(X)).all()
    with pytest.raises(evoroc.InputError, match="weight= or sample_weight"):
        classifier.fit(X, y, sample_weight=np.ones(len(y)))


@pytest.mark.parametrize("model", ["linear", "points"])
def test_importances_follow_the_columns_through_formulas_and_codes(model):
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=(2000, 5))
    X[:, 0], X[:200, 4] = 1, 99
    y = (np.abs(np.log(X[:, 1] / X[:, 3])) + rng.normal(0, 0.1, 2000) > 2) | (X[:, 4] == 99)
    options = {"formulas": 1, "special": {"x4": [99]}, "method": "logistic", "model": model}
    shares = evoroc.EvoROCClassifier(**options).fit(X, y).feature_importances_
    assert shares.sum() == pytest.approx(1) and shares[0] == 0
    assert shares[[1, 3, 4]].min() > 3 * shares[2]


def test_a_rate_is_a_keyword_and_overrules_an_earlier_runs_target(xy):
    first = evoroc.fit(*xy(), contact=0.1, method="logistic")
    assert first.model.target == evoroc.Target(contact=0.1)
    assert evoroc.fit(*xy(), like=first, cr=0.8).model.target == evoroc.Target(cr=0.8)


@pytest.mark.parametrize("typed, meant", [("modle", "model"), ("random_state", "seed")])
def test_a_misspelt_keyword_gets_the_right_one(typed, meant):
    for function in (evoroc.fit, evoroc.compare):
        with pytest.raises(TypeError, match=f"argument '{typed}'. Did you mean '{meant}'"):
            function(None, None, **{typed: 1})


PROGRAM = """import evoroc
run = evoroc.fit([[1]], [1], contact=0.1, model="points", drop=["a"], special={"a": [9]})
evoroc.fit([[1]], [1], like=run, start=run.model.weights).model.evaluate(1, 1, by="a", against=run)
evoroc.fit([[1]], [1], modle="points")
evoroc.fit([[1]], [1], contact="10%")
evoroc.fitt
run.model.evaluate(1, 1, champoin="a")
evoroc.compare(1, 1, holdout=0.1)
"""


@pytest.mark.slow
def test_mypy_rejects_a_misspelling_and_a_wrong_type(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", program]
    said = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    errors = {int(line.split(":")[1]) for line in said.stdout.splitlines() if ": error:" in line}
    assert errors == {4, 5, 6, 7, 8}, said.stdout
