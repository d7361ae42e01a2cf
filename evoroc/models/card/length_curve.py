"""Drawing the length curve: what a card of each length delivers."""

from functools import partial
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evoroc.drawing.canvas import BLUE, GREY, ORANGE, label_axes, legend, new_figure
from evoroc.models.kind import Summary
from evoroc.target import Target


def figures(asked: int, summary: Summary, ceiling: float | None) -> dict[str, Any]:
    if not (lengths := summary["search"] and summary["search"]["lengths"]):
        return {}
    title = f"What each length delivers: {summary['data']}, inner folds"
    target = Target(**summary["settings"]["target"])
    return {"questions.png": partial(length_curve_figure, title, lengths, asked, ceiling, target)}


def length_curve_figure(
    title: str, delivered: list[dict[str, Any]], asked: int, ceiling: float | None, target: Target
) -> Figure:
    figure, [ax] = new_figure(title, (7, 4))
    lengths = [length["questions"] for length in delivered]
    if ceiling is not None:
        ax.axhline(ceiling, color=GREY, linestyle=":", label="additive model")
    for key, name, colour, dashes in (
        ("search", "searched card", BLUE, "-"),
        ("stepwise", "stepwise card", ORANGE, "--"),
    ):
        rates = [length[key] for length in delivered]
        ax.plot(lengths, rates, color=colour, linestyle=dashes, marker="o", label=name)
    ax.axvspan(asked - 0.12, asked + 0.12, color=BLUE, alpha=0.12, linewidth=0, label="this card")
    ax.xaxis.set_major_locator(MaxNLocator(16, integer=True, min_n_ticks=1))
    ax.set_xlim(0.5, lengths[-1] + 0.5)
    rate = " and ".join(map(target.measure_name, target.measures))
    label_axes(
        ax, "questions, at most", "mean of the two rates, %" if target.two_sided else f"{rate}, %"
    )
    legend(ax, "lower center")
    return figure
