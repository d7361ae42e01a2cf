"""The manager's chart: the positives found against the share of rows flagged."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from evoroc.drawing.canvas import GREY, RED, label_axes, legend, line_style, new_figure, plain
from evoroc.roc.curve import Curve
from evoroc.target import Target

LEAST_WIDTH, WIDTH_OVER_FLAGGED = 0.1, 3.0
LONGEST_NAME = 26


def catch_figure(
    title: str,
    curves: Mapping[str, Curve],
    chance: Curve,
    threshold: float,
    target: Target,
    value: str | None,
) -> Figure:
    """`threshold` is the first curve's. Lines are straight across ties, as a list splits them."""
    figure, [ax] = new_figure(title, (9, 4.2), right=0.72)
    model = next(iter(curves.values()))
    cut = model.cut_at(threshold)
    share, found = float(model.shares(cut)), model.ca(cut)
    for number, (name, curve) in enumerate(curves.items()):
        style = line_style(number)
        style.update(linewidth=1.5 if number else 2.4, zorder=3 - number / 10)
        ax.plot(curve.shares(), curve.cas, label=plain(name, LONGEST_NAME), **style)
    no_model = f"sorting by\n{plain(value, LONGEST_NAME - 6)} alone" if value else "at random"
    ax.plot(chance.shares(), chance.cas, color=GREY, linewidth=0.8, label=no_model)
    if target.contact:
        ax.axvline(target.contact, color=RED, linestyle=":", label="the budget")
    point = f"the threshold:\nflags {share:.1%}, finds {found:.0%}"
    ax.plot(share, found, "ko", markersize=8, label=point, zorder=5, clip_on=False)
    width = min(1, max(LEAST_WIDTH, WIDTH_OVER_FLAGGED * max(share, target.contact or 0)))
    highest = max(curve.caught_within(width) for curve in (*curves.values(), chance))
    ax.set(xlim=(0, width), ylim=(0, min(1.01, 1.1 * highest)))
    what = plain(f"positives' {value}", 36) if value else "positives"
    label_axes(ax, "rows flagged, riskiest first, %", f"{what} found, %")
    legend(ax, (1.02, 0.4))  # beside the chart, where it can hide nothing
    return figure
