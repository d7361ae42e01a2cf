import re

import pytest
from matplotlib.figure import Figure

import evoroc
from evoroc.report import run_figures

NAMES = {
    "tenure": "<script>x</script>",
    "bill": r"_cost $\nope$ 顧客",
    "calls": "[red]calls[/blue]",
    "usage": "use\x1b[31m",
}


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
    assert re.findall(r'(?:src|href)="(.{14})', page) == ["data:image/png"] * 4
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


def test_every_figure_of_a_stand_in_says_synthetic(cli, monkeypatch):
    titles = []
    monkeypatch.setattr(
        run_figures, "png", lambda figure: titles.append(figure.texts[0].get_text()) or b""
    )
    cli("evolve", "--method", "logistic")
    assert len(titles) == 4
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
