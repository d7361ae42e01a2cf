"""The manual's examples, run as typed on shorter samples."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from matplotlib import pyplot
from nbclient import NotebookClient

import evoroc
from evoroc.tables.customers import customers

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.S)


@pytest.fixture
def follow(cli):
    """Types a page's commands, then runs its Python, and gives what each command printed."""

    def run(page, training=()):
        said = []
        for line in (
            "".join(blocks(page, "sh")).replace("\\\n", "").replace("\n\n", "\n").splitlines()
        ):
            line = re.sub(r"^python scripts/(\w+)\.py", r"evoroc \1", line)
            program, *words = shlex.split(line, comments=True)
            if program == "cp":
                shutil.copy(*words)
            elif program == "evoroc":
                done = cli(*words, *training * (words[0] in ("evolve", "compare")))
                said.append(done.out + done.err)
        exec("\n".join(blocks(page, "python")), {"__name__": "__main__"})
        return said

    pyplot.switch_backend("Agg")
    yield run
    pyplot.close("all")


@pytest.fixture
def few_customers(monkeypatch):
    monkeypatch.setattr("evoroc.tables.customers.customers", partial(customers, rows=5000))


@pytest.mark.slow
@pytest.mark.usefixtures("few_customers")
def test_the_retention_guide_ends_in_a_retrained_and_certified_card(follow):
    said = follow(DOCS / "guides/retention.md", ("--evaluations", 500, "--no-guard"))
    *_, trained, listed, _, checked, drifted, retrained, compared, _ = said
    assert "last_bill ÷ usual_bill >" in trained
    assert "The model beats old_score" in trained and "The model beats old_score" in checked
    assert "has drifted" not in listed and "Column 'age' has drifted" in drifted
    assert "dropped_calls >" in retrained and "Against runs/january" in compared
    assert pd.read_csv("calls.csv")["rank"].tolist() == list(range(1, 501))
    assert Path("runs/certified/model.json").exists()


@pytest.mark.slow
def test_the_scorecard_guide_ends_in_a_moved_threshold(follow):
    _, _, built, steered, _, validated, *_ = follow(DOCS / "guides/scorecard.md")
    assert "The impact ratio for sex" in built and "purpose" not in built.partition("Read as")[0]
    assert "≤ 20,000" in steered and "purpose" in steered.partition("Read as")[0]
    assert "Move the threshold to a credit score of" in validated
    decisions = pd.read_csv("decisions.csv")
    assert decisions["flag"].tolist() == (decisions["credit_score"] <= 530).tolist()
    assert decisions["flag"].mean() == pytest.approx(0.15, abs=0.02)


@pytest.mark.slow
def test_the_guide_to_alert_rules_finds_three_and_drops_one(follow):
    _, found, *_ = follow(DOCS / "guides/alert-rules.md")
    assert "amount ≤ 10 AND payments_last_hour > 3" in found
    assert pd.read_csv("runs/two-rules/points.csv")["deployed"].tolist() == [True, True, False]
    assert " OR " in Path("rules.sql").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_papers_guide_gives_each_methods_rates_and_the_figures(follow):
    first, *_ = follow(DOCS / "guides/paper.md", ("--evaluations", 200, "--rounds", 2))
    for method in ("logistic regression", "emphasis", "deemphasis", "constrained", "GA, seeded"):
        assert re.search(rf"^{method}\D*(\d\d\.\d% *){{4}}$", first, re.M)
    assert "--refine" in first and Path("trajectories.png").exists()
    assert len(list(Path("runs/methods").glob("figure*.png"))) == 4


@pytest.mark.slow
@pytest.mark.usefixtures("few_customers")
def test_the_toolkits_guide_runs(follow, capsys):
    follow(DOCS / "guides/toolkit.md")
    assert "True [3.3  9.65]" in capsys.readouterr().out
    assert Path("front.png").exists() and Path("tours.png").exists()


@pytest.mark.slow
def test_the_notebook_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    notebook = nbformat.read(DOCS / "guides/retention-notebook.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert "The model beats old_score" in nbformat.writes(notebook)
    assert (tmp_path / "checks/notebook/report.html").exists()


@pytest.mark.slow
@pytest.mark.usefixtures("few_customers")
@pytest.mark.parametrize(
    "page",
    [ROOT / "README.md", *(p for p in PAGES if p.parent.name == "reference" and blocks(p, "sh"))],
    ids=name_of,
)
def test_the_other_pages_examples_run(follow, page):
    follow(page, ("--evaluations", 200))
    assert list(Path().glob("runs/*/model.json"))


def test_the_toolkits_reference_runs(follow):
    follow(DOCS / "reference/toolkit.md")
    assert pyplot.get_fignums()


@pytest.mark.slow
def test_extended_runs_load_without_the_code_that_made_them(cli):
    command = [sys.executable, "-c", "\n".join(blocks(DOCS / "reference/extending.md", "python"))]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Wrote" in cli("plot", "runs/sparse", "runs/means", "runs/two-slopes").out


def test_the_api_page_has_every_public_name():
    page = (DOCS / "reference/api.md").read_text(encoding="utf-8")
    assert set(re.findall(r":: evoroc\.(\w+)$", page, re.M)) == set(evoroc.__all__)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / path if path else page
        assert linked.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.M)
            slugs = [re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in headings]
            assert anchor in slugs, path
