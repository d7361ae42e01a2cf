import html
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evoroc
from evoroc.models.registry import MODELS
from evoroc.report.validation_figures import validation_makers

SAVED = Path(__file__).parents[1] / "saved"


def text_of(folder):
    page = Path(folder, "report.html").read_text(encoding="utf-8")
    assert set(re.findall(r'(?:src|href)="(.)', page)) <= {"d", "#"} and "<script" not in page
    return html.unescape(re.sub(r"<[^>]*>", "", page[page.index("<body>") :])).strip()


@pytest.fixture
def new(cli, customers):
    frame = customers(900, seed=1)
    frame["day"] = np.datetime64("2025-01-01") + frame.index.to_numpy() // 10
    frame["who"] = np.where(frame.index % 2, "<script>$a_{$", "B")
    frame.to_csv("new.csv", index=False)
    return frame


@pytest.mark.usefixtures("drawn")
def test_the_command_writes_the_summary_and_the_page(cli, saved_run, new):
    asked = "--time", "day", "--protected", "who", "--by", "plan", "--champion", "usage"
    done = cli("evaluate", saved_run.path, "--data", "new.csv", *asked, "--out", "check", "--json")
    assert sorted(file.name for file in Path("check").iterdir()) == ["report.html", "summary.json"]
    assert json.loads(Path("check/summary.json").read_text()) == done.json
    text = text_of("check")
    assert text.startswith(done.json["recommendation"]["text"])
    for part in (
        "2025-03",
        "Against usage",
        "<script>$a_{$",
        "By plan",
        "2,000 rows",
        "a random 20%",
    ):
        assert part in text
    assert Path("check/report.html").read_text(encoding="utf-8").count("data:image/png") == 3
    roles = {"time": "day", "protected": "who", "by": "plan", "champion": "usage"}
    assert evoroc.load(saved_run.path).evaluate(new, new["churn"], **roles).summary == done.json


@pytest.mark.parametrize("blank", [False, True])
def test_rows_with_no_outcomes_get_what_needs_none(cli, saved_run, new, blank):
    (new.assign(churn="") if blank else new.drop(columns="churn")).to_csv("new.csv", index=False)
    evaluate = "evaluate", saved_run.path, "--data", "new.csv"
    cli(*evaluate, status=2)
    done = cli(*evaluate, "--out", "check", "--time", "day", "--against", saved_run.path)
    assert "has no outcomes in 'churn'" in done.err and "--against needs them too" in done.err
    text = text_of("check")
    assert "Drift since" in text and "2025-03" in text and "probabilities hold" not in text
    assert "None" not in text + done.out


def test_only_an_earlier_validation_is_replaced_and_only_by_force(cli, saved_run, new):
    def evaluate(out, *more, status=2):
        return cli(
            "evaluate", saved_run.path, "--data", "new.csv", "--out", out, *more, status=status
        ).err

    evaluate("check", status=0)
    Path("check/minutes.txt").write_text("mine")
    assert "already holds a validation" in evaluate("check")
    evaluate("check", "--force", status=0)
    assert Path("check/minutes.txt").read_text() == "mine"
    evoroc.fit(new[["usage"]], new["churn"], method="logistic").save("run")
    for folder, name in (("own", "summary.json"), ("site", "report.html")):
        Path(folder).mkdir()
        Path(folder, name).write_text("[1]")
    before = {file: file.read_bytes() for file in Path().glob("*/*")}
    for folder in ("run", "own", "site", "new.csv", saved_run.path):
        evaluate(folder, "--force")
    assert before == {file: file.read_bytes() for file in Path().glob("*/*")}


@pytest.mark.usefixtures("few_trees")
@pytest.mark.parametrize("kind", MODELS)
def test_every_kind_is_shown_with_its_holdout_by_time(kind, new):
    X, y = new.drop(columns="churn"), new["churn"]
    model = evoroc.fit(X, y, model=kind, method="logistic", time="day", guard=False).model
    shown = "No table can hold" if kind == "blend" else next(iter(model.table()[0].values()))
    for outcomes in (y, None):
        check = model.evaluate(X, outcomes)
        check.save("check", force=True)
        assert str(shown) in (text := text_of("check"))
        assert "by time: the latest 180 rows by day, from 2025-03-14 to 2025-03-31" in text
        assert all(make().axes for make in validation_makers(check._found).values())


@pytest.mark.parametrize(
    "run", sorted(SAVED.glob("format-[12]/*/model.json")), ids=lambda p: "-".join(p.parts[-3:-1])
)
def test_an_old_model_file_alone_is_enough(run, cli):
    Path("alone.json").write_bytes(run.read_bytes())
    done = cli(
        "evaluate", "alone.json", "--data", run.parents[1] / "synthetic.csv", "--out", "c", "--json"
    )
    held_out = json.loads(run.with_name("summary.json").read_text())["holdout"]
    assert done.json["promised"]["ca"] == held_out["ca"]
    assert f"{held_out['rows']:,} rows" in text_of("c")


def test_the_drift_figure_shows_the_worst_column_then_and_now(saved_run, customers):
    frame = customers(seed=1).assign(plan="Two year")
    found = evoroc.load(saved_run.path).evaluate(frame)._found
    ax = validation_makers(found)["drift.png"]().axes[1]
    names = [tick.get_text() for tick in ax.get_xticklabels()]
    then, now = (pd.Series([bar.get_height() for bar in bars], names) for bars in ax.containers)
    assert ax.get_title().endswith("plan") and now["two year"] == 1
    assert then["two year"] == pytest.approx(0.2, abs=0.03)
