import re
from pathlib import Path

import numpy as np
import pytest

from evoroc import Target
from evoroc.evidence.assessment import Scored
from evoroc.roc.sample import Sample

SURE = ("--method", "logistic", "--confidence", "95%")
DEAR = ("--value", 5, "--save-rate", "10%", "--contact-cost", 20)
CHEAP = ("--value", 500, "--save-rate", "30%", "--contact-cost", 1)


def without_figures(text):
    return re.sub(r"\d[\d.]*", "N", text)


@pytest.fixture
def headline(cli, undrawn):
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
