import numpy as np
import pandas as pd
import pytest

from evoroc.search import methods
from evoroc.training.comparison import paired_difference

QUICK = ("--folds", 3, "--evaluations", 200, "--rounds", 3)


@pytest.mark.usefixtures("drawn")
def test_compare_reports_every_method_on_the_same_folds(cli, customers, tmp_path):
    customers(600).to_csv("rows.csv", index=False)
    found = cli("compare", "--data", "rows.csv", *QUICK, "--json", "--out", "c").json["methods"]
    assert list(found) == [
        "std",
        "logistic",
        "emphasis",
        "deemphasis",
        "constrained",
        "ga-paper",
        "ga",
        "ga-refined",
    ]
    folds = pd.read_csv("c/folds.csv").groupby("method")["ca_at_cr"]
    for name, method in found.items():
        assert (method["ca_at_cr"], method["ca_at_cr_se"]) == pytest.approx(
            (folds.mean()[name], folds.sem()[name])
        )
        assert method["difference"]["ca_at_cr"]["estimate"] == pytest.approx(
            method["ca_at_cr"] - found["logistic"]["ca_at_cr"]
        )
    assert len(list(tmp_path.glob("c/figure?-*.png"))) == 4


@pytest.mark.slow
def test_threads_do_not_change_a_comparison(cli, customers):
    customers(600).to_csv("rows.csv", index=False)
    quick = "--folds", 2, "--evaluations", 100, "--rounds", 2
    command = "compare", "--data", "rows.csv", *quick, "--json", "--threads"
    assert cli(*command, 1).json["methods"] == cli(*command, 2).json["methods"]


@pytest.mark.usefixtures("drawn")
def test_a_failing_method_is_reported_and_the_rest_finish(cli, saved_run, monkeypatch):
    monkeypatch.setitem(methods.METHODS, "emphasis", lambda *_: 1 / 0)
    out = cli(
        "compare",
        "--data",
        saved_run.data,
        *QUICK,
        "--threads",
        1,
        "--contact",
        "10%",
        "--out",
        "c",
    ).out
    assert "emphasis failed on fold 2: division by zero" in out
    assert "is only noise" in out
    assert pd.read_csv("c/folds.csv")["ca_at_cr"].count() == 7 * 3


def test_fewer_positives_than_folds_says_how_many_are_needed(cli):
    pd.DataFrame({"x": np.arange(100) % 7, "y": np.arange(100) < 8}).to_csv("few.csv", index=False)
    assert (
        "8 positives, and 10 folds need at least 10"
        in cli("compare", "--data", "few.csv", status=2).err
    )


def test_the_interval_allows_for_overlapping_folds():
    # The variance is 10 / 9, so the corrected error is sqrt((1/10 + 1/9) * 10/9); t(9) is 2.262.
    difference = paired_difference(np.array([0.0, 2.0] * 5), folds=10)
    assert difference["interval"] == pytest.approx([1 - 1.0956, 1 + 1.0956], abs=1e-3)
    assert difference["finding"] == "noise"
