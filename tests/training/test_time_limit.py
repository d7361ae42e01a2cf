import itertools

import pytest

import evoroc
from evoroc.models.blend.trees import HURRIED_TREES
from evoroc.runtime import deadline
from evoroc.runtime.threads import sharing_time
from evoroc.search.monitor import Monitor
from evoroc.settings import Roles
from evoroc.tables.examples import frame_examples
from evoroc.training.pipeline import train
from evoroc.training.request import Request


def test_waves_of_threads_share_the_time_and_none_outlasts_its_caller(monkeypatch):
    monkeypatch.setattr(deadline, "now", lambda: 0)
    with deadline.within(60) as whole:
        assert sharing_time(lambda _: deadline.seconds_left(), 5, 2) == [20, 20, 30, 30, 60]
        with deadline.within(100):
            assert (deadline.seconds_left(), deadline.overdue()) == (60, False)
        assert not whole.cut_short
        with deadline.within_share(0):
            assert deadline.overdue()
    assert whole.cut_short and not deadline.overdue()


def test_with_no_time_at_all_a_blend_has_no_interactions_and_few_trees_but_still_ranks(xy):
    run = evoroc.fit(*xy(), model="blend", time_limit=0.001)
    blend = run.model._stored.basis
    assert all(len(term.columns) == 1 for term in blend.scorecard.terms)
    assert all(len(member.trees.roots) <= HURRIED_TREES + 1 for member in blend.members)
    assert run.summary["search"]["notes"] == ["The time limit ended the search early."]
    assert run.summary["holdout"]["ca_at_cr"] > 0.4


def test_every_stage_is_announced_and_progress_only_rises(xy):
    stages, shares = [], []
    request = Request.of({"formulas": 1, "evaluations": 100, "threads": 1})
    monitor = Monitor(progress=shares.append, announce=stages.append)
    train(frame_examples(*xy(400), Roles()), request, monitor)
    assert [stage.split()[0] for stage in stages] == [
        "finding",
        "fitting",
        "searching",
        "gathering",
    ]
    assert all(a <= b + 1e-9 for a, b in itertools.pairwise(shares))
    assert (shares[0], shares[-1]) == pytest.approx((0, 1))
