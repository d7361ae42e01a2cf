import dataclasses

import numpy as np
import pandas as pd
import pytest

import evoroc
from evoroc import InputError, InputWarning
from evoroc.evaluation.copies import find_copies
from evoroc.models import training_set as folds
from evoroc.models.blend import search as blend
from evoroc.settings import Roles
from evoroc.tables.examples import frame_examples
from evoroc.training import comparison, holdout, pipeline

ROWS = np.arange(2000)
POSITIVE = ROWS < 60
NUMBERS = np.random.default_rng(0).normal(size=(2000, 6))
CODES = np.random.default_rng(0).integers(0, 4, (2000, 8))
YES_NO = np.random.default_rng(0).integers(0, 2, (2000, 8))
FOUR_MORE = np.r_[ROWS, ROWS[:60].repeat(4)]
BALANCED = np.r_[ROWS, np.random.default_rng(0).integers(0, 60, 1880)]


def copies_in(X, y, **roles):
    return find_copies(frame_examples(X, y, Roles(**roles)), None)


def is_whole(sides, originals):
    return len(set(zip(originals, sides, strict=True))) == len(set(originals))


@pytest.mark.parametrize(
    ("X", "rows"),
    [
        (NUMBERS, FOUR_MORE),
        (NUMBERS, BALANCED),
        (NUMBERS, np.r_[ROWS, ROWS]),
        (NUMBERS, np.r_[ROWS, ROWS[:8]]),
        (NUMBERS, np.r_[ROWS, ROWS[1000:]]),
        (NUMBERS, np.random.default_rng(0).choice(ROWS, 2000)),
        (CODES, BALANCED),
        (CODES.astype(str), FOUR_MORE),
        (YES_NO, FOUR_MORE),
    ],
    ids=["x5", "balanced", "doubled", "few", "negatives", "bootstrap", "codes", "text", "yes-no"],
)
def test_copies_join_their_originals_in_a_group(X, rows):
    copies = copies_in(X[rows], POSITIVE[rows])
    assert is_whole(copies.sample.groups, rows)
    assert copies.sample.count_units() > 0.98 * len(set(rows))
    assert "far more than chance" in copies.warnings[0]


@pytest.mark.parametrize(
    ("X", "y"),
    [
        (YES_NO[:, :3], POSITIVE),
        (YES_NO[:, :3], YES_NO[:, :3].sum(axis=1) > 1),
        (YES_NO, POSITIVE),
        (CODES[:, :5], CODES[:, 0] + CODES[:, 1] > 4),
        (pd.get_dummies(pd.DataFrame(CODES[:, :4].astype(str))), CODES[:, 0] == CODES[:, 1]),
    ],
    ids=["three", "three-decide", "eight", "codes-decide", "dummies"],
)
def test_rows_that_repeat_by_nature_are_left_alone(X, y):
    copies = copies_in(X, y)
    assert (copies.sample.groups, copies.warnings) == (None, [])


@pytest.mark.parametrize("X", [NUMBERS[ROWS % 500], np.where(ROWS[:, None] % 4, NUMBERS, 0)])
def test_repeats_with_labels_of_their_own_only_get_a_warning(X):
    copies = copies_in(X, np.random.default_rng(0).random(2000) < 0.3)
    assert copies.sample.groups is None
    assert "If they are the same customers" in copies.warnings[0]


def test_a_row_that_both_classes_have_in_plenty_is_no_copy_among_copies():
    blank = ROWS % 4 == 0
    X = np.where(blank[:, None], 0, NUMBERS)[FOUR_MORE]
    groups, plain = copies_in(X, POSITIVE[FOUR_MORE]).sample.groups, ~blank[FOUR_MORE]
    assert is_whole(groups[plain], FOUR_MORE[plain])
    assert np.bincount(groups).max() == 5


def test_copies_merge_the_groups_that_they_span_but_are_no_news_within_one():
    frame = pd.DataFrame(NUMBERS[FOUR_MORE])
    assert not copies_in(frame.assign(who=FOUR_MORE), POSITIVE[FOUR_MORE], group="who").warnings
    pairs = np.arange(len(frame)) // 2
    groups = copies_in(frame.assign(who=pairs), POSITIVE[FOUR_MORE], group="who").sample.groups
    assert is_whole(groups, FOUR_MORE) and is_whole(groups, pairs)


@pytest.fixture
def splits(monkeypatch):
    """Each split that is made, by its place, as whether it kept every group whole."""
    made = {}

    def watch(module, name):
        def watched(sample, *arguments):
            sides = split(sample, *arguments)
            whole = sample.groups is not None and is_whole(sides, sample.groups)
            made.setdefault(f"{module.__name__.split('.')[-1]}.{name}", set()).add(whole)
            return sides

        split = getattr(module, name)
        monkeypatch.setattr(module, name, watched)

    for module in (blend, holdout):
        watch(module, "random_holdout")
    for module in (blend, folds, comparison):
        watch(module, "stratified_folds")
    return made


def test_a_blend_cannot_pass_any_split_by_remembering_copied_positives(splits):
    with pytest.warns(InputWarning, match="240 of the 300 positives") as caught:
        run = evoroc.fit(NUMBERS[FOUR_MORE], POSITIVE[FOUR_MORE], model="blend", evaluations=200)
    assert list(splits.values()) == [{True}] * 4
    assert run.summary["gain"]["finding"] != "gain"
    assert run.summary["holdout"]["ca"] < 0.4
    assert not [warning for warning in caught if "last tenth" in str(warning.message)]


def test_compare_keeps_copies_in_one_fold(splits, cli):
    frame = pd.DataFrame(NUMBERS[FOUR_MORE]).assign(churn=POSITIVE[FOUR_MORE])
    frame.to_csv("copied.csv", index=False)
    quick = ("--folds", 2, "--evaluations", 70, "--rounds", 2, "--threads", 1)
    assert "far more than chance" in cli("compare", "--data", "copied.csv", *quick).err
    assert splits == {f"{own}.stratified_folds": {True} for own in ("comparison", "training_set")}


def test_three_yes_no_columns_still_train_on_every_pattern():
    y = np.random.default_rng(1).random(2000) < 0.05 + 0.8 * YES_NO[:, :3].all(axis=1)
    summary = evoroc.fit(YES_NO[:, :3], y, method="logistic").summary
    assert summary["holdout"]["rows"] == 400
    assert summary["holdout"]["ca"] > 0.5
    assert not summary["warnings"]


def test_too_few_originals_are_refused_by_name():
    rows = np.r_[ROWS[56:], ROWS[56:60].repeat(30)]
    with pytest.raises(InputError, match="a row and its copies are one group"):
        evoroc.fit(NUMBERS[rows], POSITIVE[rows])


def test_copies_neither_narrow_an_evaluation_nor_cheapen_a_certificate(cli, saved_run, customers):
    fresh = customers(600, seed=1).drop(columns="customer")
    fresh.to_csv("once.csv", index=False)
    pd.concat([fresh] * 5).to_csv("copied.csv", index=False)
    found = [
        (
            cli("evaluate", saved_run.path, "--data", name, "--json").json["intervals"]["ca"],
            cli("certify", saved_run.path, "--data", name, "--out", name[0], "--json").json,
        )
        for name in ("once.csv", "copied.csv")
    ]
    assert found[0][0] == pytest.approx(found[1][0])
    assert found[0][1]["threshold"] == found[1][1]["threshold"]


@pytest.mark.parametrize(("copied", "outcome"), [(12, "are training rows now"), (60, "be tested")])
def test_a_start_that_parted_copies_is_not_tested_on_them(copied, outcome, monkeypatch):
    rows = np.r_[ROWS, ROWS[:copied].repeat(9)]
    data = NUMBERS[rows], POSITIVE[rows]

    def as_in_format_1(examples, base_rate):
        copies = find_copies(examples, base_rate)
        return dataclasses.replace(copies, sample=dataclasses.replace(copies.sample, groups=None))

    with monkeypatch.context() as earlier:
        earlier.setattr(pipeline, "find_copies", as_in_format_1)
        first = evoroc.fit(*data, method="logistic")
    expected = pytest.raises(InputError, match=outcome)
    with expected if copied == 60 else pytest.warns(InputWarning, match=outcome):
        again = evoroc.fit(*data, start=first, method="logistic")
        assert again.summary["holdout"]["positives"] < 15 < first.summary["holdout"]["positives"]
