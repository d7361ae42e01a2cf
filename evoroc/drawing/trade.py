"""The trade: what models under several floors catch, against their impact ratios."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure

from evoroc.drawing.canvas import BLUE, GREY, ORANGE, RED, label_axes, legend, new_figure
from evoroc.target import Target


def trade_figure(title: str, trade: Mapping[str, Any], target: Target) -> Figure:
    """`trade` is the summary's. Of two rates it shows CA, since the threshold holds CR."""
    figure, [ax] = new_figure(title, (9, 4.2), right=0.72)
    measure, points = target.measures[0], trade["models"]
    line = sorted((point["ratio"], point[measure]) for point in points)
    others = "other floors" if len(points) > 2 else None
    ax.plot(*zip(*line, strict=True), "o-", color=GREY, markersize=5, linewidth=1, label=others)
    style: dict[str, Any]
    for point in points:
        place = point["ratio"], point[measure]
        if point["floor"] is None:
            name, style = "unconstrained", {"marker": "s", "color": ORANGE, "markersize": 12}
        elif point["chosen"]:
            name, style = "this model", {"marker": "o", "color": BLUE, "markersize": 10}
        else:
            continue
        ax.plot(*place, linestyle="", label=f"{name}:\n{place[1]:.1%} at {place[0]:.2f}", **style)
    label = f"the floor, {trade['floor']:.3g}" + "\n(not reached)" * (not trade["reached"])
    ax.axvline(trade["floor"], color=RED, linestyle=":", label=label)
    # Room for a few points either way, so that a small loss does not look like a cliff.
    low, high = min(rate for _, rate in line), max(rate for _, rate in line)
    spare = max(0.02, (high - low) / 5)
    ax.set_ylim(max(0, low - spare), min(1.005, high + spare))
    ax.set_xlim(max(0, min(line[0][0], trade["floor"]) - 0.02), 1.005)
    label_axes(ax, "impact ratio (1 is parity)", f"{target.measure_name(measure)}, %")
    legend(ax, (1.02, 0.35))
    return figure
