import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evoroc
from evoroc.scoring import fingerprint


def snapshots(seed=0):
    """300 customers in five months, with a coin flip for each one's label."""
    rng, who = np.random.default_rng(seed), np.arange(300).repeat(5)
    frame = pd.DataFrame(rng.normal(size=(300, 6))[who] + rng.normal(0, 0.05, (1500, 6)))
    frame = frame.add_prefix("x").assign(customer=who, month=np.tile(np.arange(5), 300))
    return frame, (rng.random(300) < 0.5)[who]


@pytest.mark.parametrize("split", [{}, {"time": "month"}, {"ordered": True}])
def test_a_blend_gains_nothing_by_remembering_customers_whose_ids_repeat(split):
    frame, y = snapshots()
    by_month = np.argsort(frame["month"], kind="stable").to_numpy()
    options = {"id": "customer", "model": "blend", "method": "logistic", "confidence": 0.8}
    summary = evoroc.fit(frame.iloc[by_month], y[by_month], **options, **split).summary
    assert summary["holdout"]["rows"] == pytest.approx(300, abs=10)
    assert summary["gain"]["finding"] != "gain"
    assert summary["headline"]["tone"] == "useless"
    assert "typical new customer" in summary["guarantee"]["covers"]


@pytest.fixture
def a_month_later(customers):
    def write(old):
        """Of training's 2,000 customers, so many come again with other values."""
        frame = customers(seed=1)
        frame.loc[: old - 1, "customer"] = customers()["customer"][:old]
        frame.sample(frac=1, random_state=0).to_csv("later.csv", index=False)
        return "--data", "later.csv"

    return write


@pytest.mark.parametrize("old", [2000, 1000])
def test_certify_says_whom_it_covers_when_training_saw_them(old, cli, saved_run, a_month_later):
    done = cli("certify", saved_run.path, *a_month_later(old), "--out", "sure")
    seen = json.loads(Path("sure/summary.json").read_text())["guarantee"]["ids_seen"]
    assert seen == pytest.approx(0.8 * old / 2000, abs=0.02)
    said = f"Training saw {seen:.0%} of the ids in later.csv ({old / 2000:.0%} with its held-out"
    assert f"Warning: {said}" in done.err
    assert "not new customers" in done.err
    assert f"of whom training saw {seen:.0%}" in done.out
    assert said in Path("sure/report.html").read_text(encoding="utf-8")
    assert said in cli("evaluate", saved_run.path, "--data", "later.csv").err


def test_certify_on_new_customers_covers_new_customers(cli, saved_run, a_month_later):
    done = cli("certify", saved_run.path, *a_month_later(0), "--out", "sure")
    assert "Training saw 0% of the ids in later.csv, so the guarantee covers new" in done.err
    assert "Warning" not in done.err


def test_certify_does_not_guess_where_ids_are_absent(cli, saved_run, customers):
    customers(seed=1).drop(columns="customer").to_csv("nameless.csv", index=False)
    done = cli("certify", saved_run.path, "--data", "nameless.csv", "--out", "sure", "--json")
    assert "no telling which ids" in done.err
    assert "ids_seen" not in done.json["guarantee"]


@pytest.mark.parametrize(
    ("roles", "said"),
    [
        ({"group": "customer", "id": "row"}, "covers new customers only if these are new"),
        ({"group": "customer"}, "Training saw 80% of the ids"),
        ({"id": "customer"}, "Training saw 80% of the ids"),
    ],
)
def test_certify_does_not_take_new_rows_for_new_customers(roles, said, cli):
    for seed in (0, 1):
        frame, y = snapshots(seed)
        frame = (
            frame.assign(row=[f"{seed}-{row}" for row in frame.index]) if "id" in roles else frame
        )
        if not seed:
            evoroc.fit(frame, y, method="logistic", **roles).save("run")
    frame.assign(y=y).to_csv("later.csv", index=False)
    err = cli("certify", "run", "--data", "later.csv", "--out", "sure").err
    assert said in err


def test_a_sample_of_a_large_files_ids_gives_about_their_share():
    ids = np.random.default_rng(0).integers(1, 2**64, 150_000, np.uint64)
    old, held_out = ids[:100_000], np.arange(100_000) % 5 == 0
    stored = fingerprint.Fingerprint.of(old, held_out, held_out, old)
    assert len(stored.ids) == 8 * fingerprint.SKETCH_SIZE
    assert stored.ids_seen(ids[50_000:]) == pytest.approx((0.4, 0.5), abs=0.02)
