"""Drawing the searches for formulas."""

from collections.abc import Sequence
from itertools import groupby

from matplotlib.figure import Figure

from evoroc.drawing.canvas import GREY, RED, label_axes, legend, line_style, new_figure, plain
from evoroc.genetic.stopping import Record

NAMED = 7


def formulas_figure(title: str, history: Sequence[Record]) -> Figure:
    """The best of each search. Only one that passes the bar gives a formula."""
    below = 0.6 + 0.22 * (2 + min(NAMED, history[-1]["formula"]))  # inches, for the legend
    figure, [ax] = new_figure(title, (8, 3.4 + below), bottom=below / (3.4 + below))
    for number, own in groupby(history, key=lambda record: record["formula"]):
        records = list(own)
        name = records[-1]["admitted"]
        style = line_style(number - 1) if name else {"color": GREY, "linewidth": 1}
        label = plain(name or "not admitted", 95) if number <= NAMED else None
        spent, best = ([r[key] for r in records] for key in ("evaluations", "best"))
        ax.step(spent, [-value for value in best], where="post", label=label, **style)
    ax.axhline(-history[0]["bar"], color=RED, linestyle=":", label="the bar")
    ax.set_ylim(bottom=0)
    label_axes(ax, "evaluations", "explained, less a charge for length")
    legend(ax, (0, (0.1 - below) / 2.6))
    return figure
