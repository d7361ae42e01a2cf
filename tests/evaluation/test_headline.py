import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evoroc
from evoroc import Target
from evoroc.evaluation.assessment import Scored
from evoroc.roc.sample import Sample

SURE = ("--method", "logistic", "--confidence", "95%")
DEAR = ("--value", 5, "--save-rate", "10%", "--contact-cost", 20)
CHEAP = ("--value", 500, "--save-rate", "30%", "--contact-cost", 1)


def without_figures(text):
    return re.sub(r"\d[\d.]*", "N", text)


@pytest.fixture
def headline(cli):
    """Runs a command, and gives the headline that its terminal and its page agree on."""

    def run(*arguments):
        out = cli(*arguments, "--out", "run", "--force").out
        page = Path("run/report.html").read_text(encoding="utf-8")
        tone, text = re.search(r'<header class="(\w+)">.*<h1>(.*)</h1>', page, re.S).groups()
        assert out.splitlines()[1].startswith(f"{text}. ")
        assert ("target is met" in out + page) == (tone == "good")
        return tone, text

    return run


@pytest.mark.parametrize("target", [("--contact", "10%"), ("--ca", "50%")])
def test_a_guarantee_earns_no_praise_for_a_model_of_shuffled_labels(target, headline, customers):
    frame = customers()
    frame["churn"] = np.random.default_rng(0).permutation(frame["churn"])
    frame.to_csv("shuffled.csv", index=False)
    found = headline("evolve", "--data", "shuffled.csv", *target, *SURE)
    assert found == ("useless", "The model may be no better than chance")
    assert '"verdict": "met"' in Path("run/summary.json").read_text()


@pytest.mark.parametrize(("prices", "tone"), [(DEAR, "useless"), (CHEAP, "good")])
def test_a_loss_leads_in_training_and_on_new_rows(prices, tone, headline, cli, customers):
    customers().to_csv("train.csv", index=False)
    customers(seed=1).to_csv("new.csv", index=False)
    trained = headline("evolve", "--data", "train.csv", "--cr", "90%", *SURE, *prices)
    assert trained[0] == tone
    assert ("loses money" in trained[1]) == (tone == "useless")
    Path("run").rename("first")
    tone_then, certified = headline("certify", "first", "--data", "new.csv")
    assert (tone_then, without_figures(certified)) == (tone, without_figures(trained[1]))
    evaluated = cli("evaluate", "first", "--data", "new.csv").out.splitlines()[1]
    budgets = cli("evaluate", "first", "--data", "new.csv", "--json").json["budgets"]
    assert (budgets[0]["money"] < 0) == (tone == "useless")
    ending = ", so do not use it." if tone == "useless" else "."
    assert without_figures(evaluated) == without_figures(trained[1]) + ending


def test_beating_a_baseline_that_is_worse_than_chance_is_no_gain():
    rng, positive = np.random.default_rng(0), np.arange(2000) < 500
    noise = rng.normal(size=2000)
    for separation, finding in ((0, "none shown"), (0.5, "gain")):
        scores = {"model": noise + separation * positive, "baseline": noise - positive}
        gain = Scored(scores, Sample(positive), Target(ca=0.5, cr=0.9)).gain("baseline")
        assert gain["interval"][0] > 0
        assert gain["finding"] == finding


def even(rows=6000, seed=0):
    """Synthetic: twelve numbers that matter alike, which no short card can follow."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 12))).add_prefix("x")
    return X, X.sum(axis=1) + rng.logistic(size=rows) > 4


def test_a_card_that_beats_the_champion_still_says_what_it_costs(cli):
    X, y = even()
    X.assign(old=np.arange(len(y)) % 97, label=y).to_csv("rows.csv", index=False)
    options = "--contact", "10%", "--model", "points", "--evaluations", 500, "--champion", "old"
    shown = cli("evolve", "--data", "rows.csv", *options, *CHEAP, "--out", "run").out
    summary = json.loads(Path("run/summary.json").read_text())
    text, loss = summary["headline"]["text"], -100 * summary["gain"]["estimate"]
    assert summary["headline"]["tone"] == "unsure" and "simplicity" in summary["advice"]
    assert text.startswith("The model beats old by")
    assert f"does worse than logistic regression by {loss:.1f}" in text
    assert f"earns {-summary['money']['gain']:,.0f} less than" in text
    assert f"flags {summary['holdout']['flagged']:.1%}" in text
    assert summary["gain"] == summary["card"]["gain_across_ties"]
    page = Path("run/report.html").read_text(encoding="utf-8")
    for reference in ("old", "logistic regression"):
        assert shown.count(f"Against {reference}") == page.count(f"Against {reference}") == 1
    assert len(shown.splitlines()) <= 25 and "The threshold was set on all 6,000 rows" in shown
    assert "guard" not in shown and "the guard chose" in page


@pytest.mark.parametrize(
    ("share", "verdict", "tone", "says"),
    [
        (0.04, "met", "unsure", "far fewer rows than the target allows"),
        (0.09, "met", "good", "flags 9.0% of the rows"),
        (0.11, "missed", "unsure", "flags 11.0% of the rows.*a little over the 10% asked for"),
        (0.2, "missed", "bad", "the target is missed"),
    ],
)
def test_only_the_verdict_field_calls_flagging_too_few_met(share, verdict, tone, says, tenth, cli):
    X, y = even(20_000, seed=1)
    run = tenth.revise(X, y, threshold=np.quantile(tenth.scores(X), 1 - share))
    assert (run.summary["verdict"], run.summary["headline"]["tone"]) == (verdict, tone)
    assert re.search(says, run.summary["headline"]["text"])
    run.save("run")
    X.assign(y=y).to_parquet("new.parquet")
    shown = cli("evaluate", "run", "--data", "new.parquet", "--label", "y").out
    assert re.search(says, shown)
    assert not re.search(r"\bmet\b", shown + Path("run/report.html").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def tenth():
    return evoroc.fit(*even(), method="logistic", target=Target(contact=0.1)).model
