import numpy as np
import pytest

from evoroc import InputError
from evoroc.roc.sample import Sample
from evoroc.roc.splits import latest_holdout, random_holdout, stratified_folds

POSITIVE = np.arange(1000) < 50


def test_a_holdout_takes_its_share_of_each_class():
    held_out = random_holdout(Sample(POSITIVE), 0.2, seed=0)
    assert (held_out[POSITIVE].sum(), held_out[~POSITIVE].sum()) == (10, 190)
    assert (held_out != random_holdout(Sample(POSITIVE), 0.2, seed=1)).any()


def test_folds_share_each_class_evenly():
    fold_of = stratified_folds(Sample(POSITIVE), 10, seed=0)
    assert np.bincount(fold_of[POSITIVE]).tolist() == [5] * 10
    assert np.bincount(fold_of[~POSITIVE]).tolist() == [95] * 10


def test_no_split_parts_a_group():
    groups = np.random.default_rng(0).integers(200, size=1000)
    for sides in (
        random_holdout(Sample(POSITIVE, groups), 0.2, 0),
        stratified_folds(Sample(POSITIVE, groups), 4, 0),
        latest_holdout(Sample(POSITIVE, groups), 0.2, np.arange(1000.0)),
    ):
        assert len(set(sides)) > 1
        assert len(set(zip(groups, sides, strict=True))) == len(set(groups))


def test_the_latest_rows_are_held_out_and_equal_times_stay_together():
    times = np.array([3, 1, 4, 4, 2, 1, 2, 3, 4, 1])
    assert (latest_holdout(Sample(POSITIVE[:10]), 0.2, times) == (times == 4)).all()
    with pytest.raises(InputError, match="same time"):
        latest_holdout(Sample(POSITIVE[:10]), 0.2, np.ones(10))


@pytest.mark.parametrize("newcomers", [0, 10])
def test_snapshots_that_begin_together_can_be_parted_at_random_with_the_newest_first(newcomers):
    groups, months = np.arange(200).repeat(5), np.tile(np.arange(5.0), 200)
    months[: 5 * newcomers] += 1
    held_out = latest_holdout(Sample(POSITIVE, groups), 0.2, months, tie_seed=0)
    assert held_out.mean() == pytest.approx(0.2, abs=0.01)
    assert held_out[: 5 * newcomers].all()
    assert not set(groups[held_out]) & set(groups[~held_out])
