"""The manual's examples, run as typed on a synthetic table with the public one's columns."""

import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

from evoroc.tables.customers import customers

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)


def examples_of(page):
    return "\n".join(blocks(page, "python"))


@pytest.fixture
def run_python(tmp_path, monkeypatch):
    rng, rows = np.random.default_rng(0), 1000
    table = pd.DataFrame(
        {
            "state": rng.choice(["KS", "OH", "NJ"], rows),
            "account_length": rng.integers(1, 200, rows),
        }
    )
    table["area_code"] = rng.choice(["area_code_408", "area_code_415"], rows)
    for plan in ("international_plan", "voice_mail_plan"):
        table[plan] = rng.choice(["no", "yes"], rows)
    table["number_vmail_messages"] = rng.poisson(8, rows)
    for time in ("day", "eve", "night", "intl"):
        for amount in ("minutes", "calls", "charge"):
            table[f"total_{time}_{amount}"] = rng.normal(100, 20, rows).round(1)
    table["number_customer_service_calls"] = rng.poisson(1.5, rows)
    table["churn"] = np.where(
        table["total_day_minutes"] + rng.normal(0, 20, rows) > 130, "yes", "no"
    )
    (tmp_path / "data").mkdir()
    table.to_csv(tmp_path / "data/mlc.csv", index=False)
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("Agg")
    yield lambda page: exec(examples_of(page), {"__name__": "__main__"})
    pyplot.close("all")


@pytest.mark.slow
def test_the_walkthrough_ends_in_a_retrained_and_certified_card(cli, monkeypatch):
    monkeypatch.setattr("evoroc.tables.customers.customers", partial(customers, rows=5000))
    said = []
    for line in "".join(blocks("docs/walkthrough.md", "sh")).replace("\\\n", "").splitlines():
        done = cli(*line.split()[1:], *["--evaluations", 500, "--no-guard"] * (" evolve " in line))
        said.append(done.out + done.err)
    *_, trained, _, listed, checked, drifted, retrained, compared, _ = said
    assert "last_bill ÷ usual_bill >" in trained
    assert "The model beats old_score" in trained and "The model beats old_score" in checked
    assert "has drifted" not in listed and "Column 'age' has drifted" in drifted
    assert "dropped_calls >" in retrained and "Against runs/january" in compared
    assert pd.read_csv("calls.csv")["rank"].tolist() == list(range(1, 501))
    assert Path("runs/certified/model.json").exists()


@pytest.mark.slow
def test_the_python_examples_run(run_python, tmp_path):
    run_python("docs/python.md")
    assert (tmp_path / "roc.png").exists()


def test_the_toolkits_examples_run(run_python, tmp_path):
    run_python("docs/toolkit.md")
    assert (tmp_path / "front.png").exists()


@pytest.mark.slow
def test_extended_runs_load_without_the_code_that_made_them(cli):
    command = [sys.executable, "-c", examples_of("docs/extending.md")]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Wrote" in cli("plot", "runs/sparse", "runs/means", "runs/two-slopes").out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / path if path else page
        assert linked.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
