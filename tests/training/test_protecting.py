import numpy as np
import pytest

import evoroc
from evoroc.training import pipeline

QUICK = {"method": "logistic", "contact": 0.2}


@pytest.fixture
def people(xy):
    X, y = xy()
    rng = np.random.default_rng(1)
    sex = np.where(rng.random(len(y)) < 0.4 + 0.4 * y, "M", "F").astype(object)
    sex[:10], sex[10:60] = "X", None
    return X.assign(sex=sex, age=rng.integers(18, 80, len(y)), code=np.arange(len(y)) % 20), y


@pytest.fixture
def trained_on(monkeypatch):
    seen, learn = [], pipeline.learn
    monkeypatch.setattr(pipeline, "learn", lambda t, *rest: seen.append(t) or learn(t, *rest))
    return seen


def test_a_protected_column_is_as_good_as_dropped_and_scoring_needs_none(people):
    X, y = people
    run = evoroc.fit(X, y, protected=["SEX ", "age"], formulas=1, **QUICK)
    dropped = evoroc.fit(X, y, drop=["sex", "age"], formulas=1, **QUICK)
    assert (run.model.scores(X.drop(columns=["sex", "age"])) == dropped.model.scores(X)).all()
    assert run.summary["columns"]["sex"] == "ignored (protected)"


def test_training_rows_know_their_groups(people, trained_on):
    X, y = people
    evoroc.fit(X, y, protected=["sex", "code"], categorical="code", holdout=0, **QUICK)
    groups, rows = trained_on[0].sample.protected, X.iloc[trained_on[0].table.selection]
    assert groups.dtype == np.int16
    assert (groups[:, 0] == rows["sex"].map({"F": 0, "M": 1}).fillna(-1)).all()
    assert (groups[:, 1] == rows["code"]).all()


@pytest.mark.parametrize(
    "options, message",
    [
        ({"min_impact_ratio": 0.9}, "Name one with protected="),
        ({"favourable": "flagged"}, "Name one with protected="),
        ({"protected": "sex", "favourable": "yes"}, "takes unflagged or flagged"),
        ({"protected": "sex", "min_impact_ratio": 80}, "above 0 and at most 1"),
        ({"protected": "gender"}, "no column 'gender' for protected="),
        ({"protected": np.zeros(2000)}, "takes a column's name"),
        ({"protected": "age", "increasing": "age"}, r"ignored \(protected\)"),
        ({"protected": "one", "min_impact_ratio": 0.9}, "fewer than two"),
        *(
            ({"protected": "age", role: "age"}, f"both protected= and the {role}=")
            for role in ("value", "weight", "champion", "id", "time", "group")
        ),
    ],
)
def test_refusals(people, options, message):
    with pytest.raises(evoroc.InputError, match=message):
        evoroc.fit(people[0].assign(one="all"), people[1], **options)


def test_the_label_cannot_be_protected(cli, saved_run):
    flags = ["--data", saved_run.data, "--label", "churn", "--protected", "churn"]
    assert "both the label and the protected" in cli("evolve", *flags, status=2).err


def test_start_and_like_keep_the_protection(people):
    first = evoroc.fit(*people, protected="sex", favourable="flagged", evaluations=50)
    for again in ({"start": first}, {"like": first}):
        options = evoroc.fit(*people, evaluations=50, **again).summary["recipe"]["options"]
        assert (options["protected"], options["favourable"]) == (["sex"], "flagged")
    with pytest.raises(evoroc.InputError, match="protected= cannot change"):
        evoroc.fit(*people, start=first, protected="age")


def test_cuts_make_a_protected_numbers_groups_with_any_model(people, trained_on, tmp_path):
    X, y = people
    for model in ("linear", "points"):
        run = evoroc.fit(X, y, protected="age", cuts={"age": [30, 61]}, model=model, **QUICK)
        run.model.save(tmp_path / model)
        assert evoroc.load(tmp_path / model).threshold == run.model.threshold
        age = X["age"].iloc[trained_on[-1].table.selection]
        assert (trained_on[-1].sample.protected[:, 0] == (age > 30) * 1 + (age > 61)).all()
    with pytest.raises(evoroc.InputError, match="read as a category"):
        evoroc.fit(X, y, protected="sex", cuts={"sex": [1]})
