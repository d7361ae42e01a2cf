import csv
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import evoroc
from evoroc import InputError, Reals, evolve, plot_trajectory
from evoroc.drawing import canvas
from evoroc.drawing.canvas import png


def search(offset=0.0, evaluations=200, seed=0):
    def bowl(W):
        return offset + (W**2).sum(axis=1)

    return evolve(bowl, genome=Reals(-1, [2] * 3), evaluations=evaluations, seed=seed)


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def uncropped(ax):
    points, (left, right), (low, high) = (
        np.vstack([line.get_xydata() for line in ax.lines if line.get_color() != "black"]),
        ax.get_xlim(),
        ax.get_ylim(),
    )
    return ((points >= [left, low]) & (points <= [right, high])).all()


@pytest.fixture
def ax():
    return Figure().subplots()


def test_one_search_shows_its_population(ax):
    assert plot_trajectory(result := search(), ax=ax) is ax
    assert legend_of(ax) == ["best", "median", "worst"]
    assert [line.get_ydata().tolist() for line in ax.lines] == [
        result.logbook.select(field) for field in legend_of(ax)
    ]


def test_overlays_get_their_own_colours_and_labels_and_are_not_cropped(ax):
    ax.axhline(3, color="black")
    results = search(50, 1500), search(-7, 100), search(0, 400)
    for result, label in zip(results, ["_long", None, "$5"], strict=True):
        plot_trajectory(result, label=label, ax=ax)
    assert legend_of(ax) == ["_long", "run 2", r"\$5"]
    assert len({line.get_color() for line in ax.lines}) == len(ax.lines) == 4
    assert [line.get_ydata()[-1] for line in ax.lines[1:]] == [
        r.logbook[-1]["best"] for r in results
    ]
    assert uncropped(ax)
    ax.clear()
    assert legend_of(plot_trajectory(results[0], label="again", ax=ax))[:2] == ["again", "median"]


@pytest.mark.parametrize(("offset", "scale"), [(1, "linear"), (0, "log"), (-1e-3, "linear")])
def test_a_fitness_that_falls_through_decades_gets_a_logarithmic_axis(ax, offset, scale):
    plot_trajectory(search(offset, 2000), ax=ax)
    assert (ax.get_yscale(), uncropped(ax)) == (scale, True)
    plot_trajectory(evolve(lambda W: W.sum(axis=1), genome=evoroc.Bits(3), evaluations=99), ax=ax)
    assert uncropped(ax)


def test_a_list_of_results_shows_as_a_median_and_a_band(ax):
    results = [search(seed=seed) for seed in range(3)]
    bests = np.array([result.logbook.select("best") for result in results])
    plot_trajectory(results, ax=ax)
    [line], [band] = ax.lines, ax.collections
    assert line.get_ydata().tolist() == np.median(bests, axis=0).tolist()
    assert set(band.get_paths()[0].vertices[:, 1]) == {*bests.min(axis=0), *bests.max(axis=0)}


def test_a_runs_restarts_show_so_in_python_and_from_the_command_line(ax, xy, cli, monkeypatch):
    run = evoroc.fit(*xy(), restarts=3, refine=True, guard=False, evaluations=300)
    plot_trajectory(run, ax=ax)
    assert legend_of(ax) == ["best", "median and range of 3 restarts"]
    assert [text.get_text().strip() for text in ax.texts] == ["seeding", "evolution", "refinement"]
    ends = {record["restart"]: record["best"] for record in run.history}
    assert ax.lines[0].get_ydata()[-1] == np.median(list(ends.values()))

    run.save("new")
    rows = list(csv.DictReader(Path("new/history.csv").read_text().splitlines()))
    assert list(rows[0])[-5:-2] == ["restart", "diversity", "survival"]
    assert all(bool(r["diversity"] and r["survival"]) == (r["phase"] == "evolution") for r in rows)
    figures = []
    monkeypatch.setattr(canvas, "png", lambda figure: figures.append(figure) or b"")
    cli("plot", "new", Path(__file__).parents[1] / "saved/format-1/linear")
    top = figures[0].axes[0]
    assert (legend_of(top), len(top.collections), uncropped(top)) == (["new", "linear"], 1, True)
    assert top.lines[0].get_ydata().tolist() == ax.lines[0].get_ydata().tolist()


def test_a_count_and_a_balanced_fitness_can_both_be_read(ax, xy, cli, monkeypatch):
    for kind in ("count", "balanced"):
        run = evoroc.fit(*xy(), fitness=kind, init="random", guard=False, evaluations=300)
        run.save(kind)
        plot_trajectory(run, label=kind, ax=ax)
    figures = []
    monkeypatch.setattr(canvas, "png", lambda figure: figures.append(figure) or b"")
    cli("plot", "count", "balanced")
    for drawn in (ax, figures[0].axes[0]):
        assert [np.ptp(line.get_ydata()) for line in drawn.lines] == [1, 1]
        assert np.ptp(drawn.get_ylim()) < 1.2
        first, last = run.history[0]["best"], run.history[-1]["best"]
        assert legend_of(drawn)[1] == f"balanced: {first:.4g} to {last:.4g}"


@pytest.mark.parametrize("show", ["diversity", "survival"])
def test_diversity_and_survival_can_be_shown(ax, show):
    plot_trajectory(result := search(), show=show, ax=ax)
    assert ax.lines[0].get_ydata().tolist() == result.logbook.select(show)


@pytest.mark.parametrize("objectives", [2, 3])
def test_several_objectives_show_as_their_front(ax, objectives):
    for seed in range(2):
        result = evolve(np.cos, genome=Reals(0, [1] * objectives), evaluations=70, seed=seed)
        plot_trajectory(result, label=f"seed {seed}", ax=ax)
    drawn = ax.lines[1].get_xydata()
    if objectives == 2:
        assert drawn.tolist() == result.objectives.tolist()
    else:
        assert drawn[::4, 1].argsort().tolist() == result.objectives[:, 0].argsort().tolist()
    assert legend_of(ax) == ["seed 0", "seed 1"]
    assert png(ax.figure)
    with pytest.raises(InputError, match="Use new ones"):
        plot_trajectory(search(), ax=ax)


def test_what_cannot_be_drawn_is_refused_with_its_cause(ax, xy):
    for run, show, message in [
        ([], "fitness", "takes the result"),
        (search(), "best", "show= must be one of"),
        (evoroc.fit(*xy(300), method="logistic"), "survival", "only a genetic search"),
    ]:
        with pytest.raises(InputError, match=message):
            plot_trajectory(run, show=show, ax=ax)


@pytest.mark.parametrize("objectives", [1, 2])
def test_a_search_that_found_nothing_feasible_says_so(objectives):
    impossible = {"genome": evoroc.Bits(5), "constraints": lambda W: np.ones(len(W))}
    result = evoroc.evolve(lambda W: W[:, :objectives], **impossible)
    legend = evoroc.plot_trajectory(result, ax=Figure().subplots()).get_legend()
    assert any("nothing feasible" in text.get_text() for text in legend.get_texts())
