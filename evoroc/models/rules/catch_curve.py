"""Drawing the catch as rules are added."""

from matplotlib.figure import Figure

from evoroc.drawing.canvas import BLUE, GREY, label_axes, legend, new_figure, plain
from evoroc.models.kind import Summary
from evoroc.models.rules.report import FIELD, deployed


def catch_figure(summary: Summary) -> Figure:
    rows = "held-out" if summary["holdout"] else "training"
    figure, [ax] = new_figure(
        f"The catch as rules are added: {summary['data']}, {rows} rows", (7, 4)
    )
    measured, kept = summary[FIELD]["measured"], deployed(summary)
    flagged, found = (
        [0, *(m[key] or 0 for m in measured)] for key in ("flagged_so_far", "ca_so_far")
    )
    if kept < len(measured):
        style = {"linestyle": "--", "marker": "o", "markerfacecolor": "white"}
        ax.plot(flagged[kept:], found[kept:], color=GREY, label="dropped rules", **style)  # type: ignore[arg-type]
    ax.plot(flagged[: kept + 1], found[: kept + 1], color=BLUE, marker="o", label="deployed rules")
    if not (value := summary["counted_by"].get("value")):
        ax.plot([0, flagged[-1]], [0, flagged[-1]], color=GREY, linestyle=":", label="chance")
    for number, point in enumerate(zip(flagged[1:], found[1:], strict=True), start=1):
        ax.annotate(str(number), point, (-4, 7), textcoords="offset points", size=9)
    ax.set_xlim(0, 1.05 * flagged[-1] or 1)
    ax.set_ylim(0, 1.15 * max(*found, flagged[-1]) or 1)
    label_axes(
        ax, "rows flagged, %", f"positives{f', by {plain(value, 25)},' if value else ''} found, %"
    )
    legend(ax, "upper left")
    return figure
