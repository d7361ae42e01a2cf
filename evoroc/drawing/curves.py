"""Drawing scores: the ROC curve, the lift curve and the score line."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evoroc.drawing.canvas import (
    BLUE,
    GREY,
    ORANGE,
    RED,
    label_axes,
    legend,
    line_style,
    new_figure,
    plain,
)
from evoroc.roc.curve import Curve
from evoroc.target import Target

CA_LABEL, CR_LABEL = "CA: positives caught, %", "CR: negatives left alone, %"
VALUE_LABEL = "CA: the positives' value reached, %"
FALSE_POSITIVES_LABEL = "false positive rate (1 − CR), %"


def draw_roc(ax: Axes, curves: Mapping[str, Curve], target: Target, paper: bool = True) -> None:
    """CR against CA, as the `paper` draws it, or else CA against the false positive rate.

    In steps, since no threshold splits a tie.
    """
    earlier, first = (
        sum(line.get_gid() == "curve" for line in ax.lines),
        next(iter(curves.values())),
    )
    for number, (name, curve) in enumerate(curves.items(), start=earlier):
        ax.plot(
            *_placed(curve.cas, 1 - curve.alarms / curve.negatives, paper),
            label=plain(name),
            gid="curve",
            drawstyle="steps-pre" if paper else "steps-post",
            zorder=3 - number / 10,
            **line_style(number),
        )
    if not earlier:
        _mark_target(ax, first, target, paper)
    ax.set(xlim=(0, 1), ylim=(0, 1.01))
    ca = CA_LABEL if first.reached is None else VALUE_LABEL
    label_axes(ax, *((ca, CR_LABEL) if paper else (FALSE_POSITIVES_LABEL, ca)))


def _placed(ca: Any, cr: Any, paper: bool) -> tuple[Any, Any]:
    """As x and y."""
    return (ca, cr) if paper else (1 - np.asarray(cr), ca)


def _mark_target(ax: Axes, curve: Curve, target: Target, paper: bool) -> None:
    label, (cas, crs) = f"target: {target}", target.kind.on_roc(curve.positive_share)
    if len(cas) == 1:
        ax.plot(*_placed(cas, crs, paper), "*", color=RED, markersize=13, label=label, zorder=4)
    # A slanted line trades heads for heads, so it is no line where CA counts value.
    elif curve.reached is None or cas[0] == cas[1] or crs[0] == crs[1]:
        ax.plot(*_placed(cas, crs, paper), color=RED, linestyle=":", label=label)


def roc_figure(
    title: str,
    curves: Mapping[str, Curve],
    target: Target,
    threshold: float | None,
    paper: bool = True,
) -> Figure:
    """The whole curves, and a close-up. `threshold` is the first curve's."""
    figure, (whole, close) = new_figure(title, (9, 4.5), columns=2, wspace=0.25)
    first = next(iter(curves.values()))
    cuts = [(curve, cut) for curve in curves.values() for cut in target.kind.cuts(curve).values()]
    if threshold is not None:
        cuts.append((first, first.cut_at(threshold)))
    for ax, name in ((whole, "whole curve"), (close, "close-up")):
        draw_roc(ax, curves, target, paper)
        ax.set_title(name, size=10, y=1)
        if threshold is not None:
            cut = first.cut_at(threshold)
            point = _placed(first.ca(cut), first.cr(cut), paper)
            ax.plot(*point, "ko", markersize=5, label="threshold", zorder=5)
    cas, crs = zip(*((curve.ca(cut), curve.cr(cut)) for curve, cut in cuts), strict=True)
    cas = max(0, min(cas) - 0.06), min(1, max(cas) + 0.06)
    crs = max(0, min(crs) - 0.03), min(1.002, max(crs) + 0.03)
    x, y = map(sorted, _placed(cas, crs, paper))
    close.set(xlim=x, ylim=y)
    legend(whole, "lower left" if paper else "lower right")
    return figure


def draw_lift(ax: Axes, curves: Mapping[str, Curve], target: Target) -> None:
    earlier = sum(line.get_gid() == "curve" for line in ax.lines)
    for number, (name, curve) in enumerate(curves.items(), start=earlier):
        ax.plot(curve.shares(), curve.cas, label=plain(name), gid="curve", **line_style(number))
    if not earlier:
        ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, label="at random")
        if share := target.kind.promises.get("flagged"):
            ax.axvline(share, color=RED, linestyle=":", label=f"target: {target}")
    ax.set(xlim=(0, 1), ylim=(0, 1.01))
    label_axes(ax, "customers contacted, riskiest first, %", CA_LABEL)
    legend(ax, "lower right")


def draw_score_line(ax: Axes, curve: Curve, target: Target, stored: float | None = None) -> None:
    """Each class's scores, the two thresholds, and the gap between them.

    A target of one rate has one threshold, which is the `stored` one if there is one.
    """
    marks = {name: curve.threshold(cut) for name, cut in target.kind.cuts(curve).items()}
    if len(marks) == 1 and stored is not None:
        marks = dict.fromkeys(marks, stored)
    classes: dict[str, tuple[np.ndarray, dict[str, Any]]] = {
        "negatives": (
            curve.alarms / curve.negatives,
            {"color": ORANGE, "fill": True, "alpha": 0.45},
        ),
        "positives": (curve.caught / curve.positives, {"color": BLUE, "linewidth": 1.8}),
    }
    # The outer half percent of each class goes into the end bins, so outliers flatten nothing.
    ends = [
        curve.scores[above[1:].searchsorted(q)]
        for above, _ in classes.values()
        for q in (0.005, 0.995)
    ]
    low, high = min(*ends, *marks.values()), max(*ends, *marks.values())
    count = int(np.clip(1.5 * math.sqrt(min(curve.positives, curve.negatives)), 12, 50))
    bins = np.histogram_bin_edges([low, high if high - low > 1e-9 * abs(low) else low + 1], count)
    if 0 < high - low <= 100 and not (curve.scores % 1).any():  # a card's totals
        bins = np.arange(math.floor(low), math.ceil(high) + 2) - 0.5
    for name, (above, style) in classes.items():
        shares = np.histogram(curve.scores.clip(low, high), bins, weights=np.diff(above))[0]
        ax.stairs(shares, bins, label=name, **style)
    for (name, score), dashes in zip(marks.items(), ("--", ":"), strict=False):
        ax.axvline(score, color="black", linestyle=dashes, linewidth=1.2, label=name)
    if len(marks) == 2:
        name = "the gap" if marks["θ_CA"] < marks["θ_CR"] else "both rates hold"
        ax.axvspan(*sorted(marks.values()), color=GREY, alpha=0.22, linewidth=0, label=name)
    label_axes(ax, "score", "share of the class, %")
    legend(ax, "upper right")
