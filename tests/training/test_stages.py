import pytest

import evoroc
from evoroc.report.method_text import method_rows

QUICK = {"evaluations": 200, "init": "logistic,emphasis", "threads": 1}


@pytest.mark.parametrize("target", [{"ca": 0.5, "cr": 0.9}, {"contact": 0.1}, {"ca": 0.5}])
def test_a_stages_held_out_rates_are_those_of_the_model_that_it_would_be(xy, target):
    summary = evoroc.fit(*xy(), guard=False, **target, **QUICK).summary
    stages = summary["search"]["stages"]
    for name, blocks in (("ga", summary), ("logistic", summary["baseline"])):
        assert tuple(stages[name]["holdout"]) == evoroc.Target(**target).measures
        for measure, rate in stages[name]["holdout"].items():
            assert rate == pytest.approx(blocks["holdout"][measure], abs=0.015)
    assert stages["ga"]["holdout"] != stages["logistic"]["holdout"]
    assert [row[0] for row in method_rows(summary)[1:]] == [
        "logistic regression",
        "emphasis",
        "GA, seeded by the above",
    ]


@pytest.mark.parametrize("options", [{"holdout": 0}, {"value": "usage"}, {"model": "additive"}])
def test_no_table_of_methods_is_shown_where_their_held_out_rates_are_not_known(xy, options):
    assert method_rows(evoroc.fit(*xy(), guard=False, **options, **QUICK).summary) == []
