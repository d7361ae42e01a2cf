import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import evoroc
from evoroc.drawing.curves import roc_figure
from evoroc.models.additive.report import curves_figure
from evoroc.report import run_figures, sentences
from evoroc.roc.curve import Curve
from evoroc.roc.sample import Sample

NAMES = {
    "tenure": "<script>x</script>",
    "bill": r"_cost $\nope$ 顧客",
    "calls": "[red]calls[/blue]",
    "usage": "use\x1b[31m",
}


@pytest.mark.usefixtures("drawn")
def test_users_text_stays_text_in_the_terminal_the_figures_and_the_page(cli, customers, tmp_path):
    customers().rename(columns=NAMES).to_csv("[b] $a_{b$.csv", index=False)
    done = cli(
        "evolve",
        "--data",
        "[b] $a_{b$.csv",
        "--model",
        "additive",
        "--method",
        "logistic",
        "--out",
        "run",
    )
    page = (tmp_path / "run/report.html").read_text(encoding="utf-8")
    assert "[red]calls[/blue]" in done.err
    assert "\n[b] $a_{b$.csv" in done.out
    assert "&lt;script&gt;x&lt;/script&gt;" in page
    assert "<script" not in page
    assert "\x1b" not in done.out + done.err + page


def test_the_page_stands_alone_with_the_verdict_first_and_the_drivers_in_order(saved_run):
    page, summary = (saved_run.path / "report.html").read_text(encoding="utf-8"), saved_run.summary
    assert re.findall(r'(?:src|href)="(.{14})', page) == ["data:image/png"] * 5
    assert page.index(summary["advice"]) < page.index("<h2>")
    assert (summary["drivers"][0]["column"], summary["drivers"][0]["raised_by"]) == (
        "usage",
        "higher values",
    )
    places = [page.index(f'<td class="name">{driver["column"]}<') for driver in summary["drivers"]]
    assert places == sorted(places)
    assert "evoroc evolve --data" in page


def test_the_page_gives_the_money_gained_with_its_interval(xy, tmp_path):
    run = evoroc.fit(
        *xy(6000), model="additive", method="logistic", value=500, save_rate=0.3, contact_cost=10
    )
    run.save(tmp_path / "run")
    money, page = run.summary["money"], (tmp_path / "run/report.html").read_text(encoding="utf-8")
    assert 0 < money["interval"][0] < money["gain"] < money["interval"][1]
    assert f"{money['gain']:+,.0f} ({money['interval'][0]:+,.0f} to" in page


@pytest.mark.usefixtures("drawn")
def test_every_figure_of_a_stand_in_says_synthetic(cli, monkeypatch):
    titles = []
    monkeypatch.setattr(
        run_figures, "png", lambda figure: titles.append(figure.texts[0].get_text()) or b""
    )
    cli("evolve", "--method", "logistic")
    assert len(titles) == 5
    assert all("synthetic" in title for title in titles)


@pytest.mark.parametrize("plot", ["plot_roc", "plot_lift", "plot_score_line"])
@pytest.mark.parametrize(
    "rates", [{"ca": 0.5, "cr": 0.9}, {"cr": 0.9}, {"ca": 0.5}, {"contact": 0.1}]
)
@pytest.mark.parametrize("scores", [[4, 2, 3, 1], [1, 1, 1, 1]])
def test_plot_functions_draw_on_the_axes_that_they_are_given(plot, rates, scores):
    ax = Figure().subplots()
    assert getattr(evoroc, plot)(scores, [1, 1, 0, 0], evoroc.Target(**rates), ax=ax) is ax
    assert ax.lines


def test_the_roc_plot_shows_the_curve_and_keeps_an_underscored_label():
    ax = evoroc.plot_roc([4, 2, 3, 1], [1, 1, 0, 0], label="_mine", ax=Figure().subplots())
    assert ax.lines[0].get_xydata().tolist() == [[0, 1], [0.5, 1], [0.5, 0.5], [1, 0.5], [1, 0]]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [
        "_mine",
        "target: CA 50% and CR 90%",
    ]


def test_the_page_opens_with_the_plain_sentence_and_ends_with_the_search(saved_run):
    page, summary = (saved_run.path / "report.html").read_text(encoding="utf-8"), saved_run.summary
    block, text = summary["holdout"], re.sub(r"<[^>]*>", "", page[page.index("<body>") :]).strip()
    flagged = 1000 * block["flagged"]
    assert text.startswith(
        f"Of every 1,000 rows, the model flags {flagged:.0f}, and "
        f"{flagged * block['precision']:.0f} of them are positives."
    )
    for_the_manager = page[page.index("<body>") : page.index("For the analyst")]
    assert for_the_manager.index("<img") < for_the_manager.index("<h2>")
    assert not re.search("customer|churn|Yes", re.sub(r"<[^>]*>", "", for_the_manager))
    parts = ("What each budget", "What drives", "Read before relying", "For the analyst", "Seeds")
    assert [text.index(part) for part in parts] == sorted(map(text.index, parts))
    assert ">none<" not in page


@pytest.mark.parametrize(
    ("kept", "name"), [(0, "logistic regression (search not kept)"), (1, "GA")]
)
def test_the_model_is_named_for_what_was_saved(kept, name, saved_run):
    search = saved_run.summary["search"] | {"kept": kept}
    assert sentences.model_name(saved_run.summary | {"search": search}) == name


def test_a_long_tail_gets_an_uneven_scale_and_a_valley_gets_a_direction():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"debt": rng.lognormal(0, 3, 3000), "age": rng.uniform(20, 80, 3000)})
    y = np.log(X["debt"]) / 3 + ((X["age"] - 50) / 18) ** 2 + rng.logistic(size=3000) > 3
    run = evoroc.fit(X, y, model="additive", method="logistic")
    debt, age, *_ = curves_figure(
        "", (stored := run.model._stored).fitted, stored.columns, ["debt", "age"]
    ).axes
    assert set(np.diff(debt.lines[0].get_xdata())) == {1}
    assert (debt.get_xlabel(), age.get_xlabel()) == ("uneven scale", "")
    directions = {own["column"]: own["raised_by"] for own in run.summary["drivers"]}
    assert directions == {"debt": "higher values", "age": "both low and high values"}


@pytest.mark.parametrize(("value", "drawn"), [(None, True), (np.arange(1.0, 5), False)])
def test_a_contact_share_is_a_line_on_the_roc_only_where_ca_counts_heads(value, drawn):
    curve = Curve.of(np.arange(4.0), Sample(np.arange(4) % 2 == 1, value=value))
    whole, _ = roc_figure("", {"model": curve}, evoroc.Target(contact=0.5), None).axes
    assert any(line.get_label().startswith("target") for line in whole.lines) == drawn


def test_the_pages_roc_is_the_usual_way_up():
    curve = Curve.of(np.array([4.0, 2, 3, 1]), Sample(np.arange(4) < 2))
    whole, _ = roc_figure("", {"model": curve}, evoroc.Target(cr=0.5), 3.5, paper=False).axes
    assert whole.lines[0].get_xydata().tolist() == [[0, 0], [0, 0.5], [0.5, 0.5], [0.5, 1], [1, 1]]
    assert whole.lines[-1].get_xydata().tolist() == [[0, 0.5]]


def test_the_managers_chart_marks_the_threshold_among_the_references(xy):
    X, y = xy()
    options = {"model": "points", "evaluations": 300, "guard": False, "champion": "old"}
    run = evoroc.fit(X.assign(old=X["usage"]), y, **options)
    [ax] = run_figures._makers(run._findings)["catch.png"]().axes
    *curves, point = ax.lines
    names = ["this model", "logistic regression", "old, in use", "at random"]
    assert [line.get_label() for line in curves] == names
    block = run.summary["holdout"]
    assert point.get_xydata().tolist() == [[block["flagged"], block["ca"]]]
