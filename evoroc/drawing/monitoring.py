"""A model over time: each period's figures, and distributions then and now."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from evoroc.drawing.canvas import BLUE, GREY, RED, label_axes, legend, new_figure, plain

MOST_TICKS, COLUMNS = 12, 2


class Panel(NamedTuple):
    """One figure of the periods, and a level to compare it with."""

    key: str
    label: str
    level: float | None = None
    level_name: str = "in training"


class Bars(NamedTuple):
    title: str
    names: Sequence[str]
    then: Sequence[float]
    now: Sequence[float]


def periods_figure(
    title: str, periods: Sequence[Mapping[str, Any]], panels: Sequence[Panel]
) -> Figure:
    height, places = 1.7 + 1.35 * len(panels), np.arange(len(periods))
    grid: dict[str, Any] = {"hspace": 0.25, "bottom": 1 / height, "top": 1 - 0.55 / height}
    figure, axes = new_figure(title, (9, height), len(panels), sharex=True, right=0.82, **grid)
    for ax, panel in zip(axes, panels, strict=True):
        values = np.array([period[panel.key] for period in periods], float)
        limits = [period["intervals"].get(panel.key, [np.nan] * 2) for period in periods]
        ax.vlines(places, *np.array(limits).T, color=BLUE, linewidth=1.2)
        ax.plot(places, values, "o-", color=BLUE, markersize=4, linewidth=1, clip_on=False)
        if panel.level is not None:
            ax.axhline(panel.level, color=RED, linestyle="--", linewidth=1, label=panel.level_name)
            legend(ax, (1.01, 0.4))
        low, high = ax.get_ylim()
        ax.set_ylim(low if np.nanmin(values) < 0 else 0, 1.1 * high)
        label_axes(ax, "", panel.label)
    shown = places[:: math.ceil(len(places) / MOST_TICKS)]
    names = [plain(periods[place]["period"], 20) for place in shown]
    axes[-1].set_xticks(shown, names, rotation=30, ha="right")
    axes[-1].set_xlim(-0.5, len(places) - 0.5)
    return figure


def drift_figure(title: str, panels: Sequence[Bars]) -> Figure:
    rows = math.ceil(len(panels) / COLUMNS)
    height = 0.7 + 2.7 * rows
    grid: dict[str, Any] = {"hspace": 0.8, "bottom": 1 / height, "top": 1 - 0.8 / height}
    figure, axes = new_figure(title, (9, height), rows, min(COLUMNS, len(panels)), **grid)
    for ax, bars in zip(axes, panels, strict=False):
        places = np.arange(len(bars.names))
        for side, shares, colour, name in (
            (-1, bars.then, GREY, "training"),
            (1, bars.now, BLUE, "now"),
        ):
            drawn = ax.bar(places + side / 5, shares, 0.4, color=colour, alpha=0.75 + side / 4)
            drawn[0].set_label(name)
        names = [plain(name, 16) for name in bars.names]
        ax.set_xticks(places, names, rotation=40, ha="right", size=8, rotation_mode="anchor")
        ax.set_title(plain(bars.title, 48), size=10, y=1)
        ax.margins(y=0.45 if ax is axes[0] else 0.05)  # room for the legend
        label_axes(ax, "", "rows, %")
        ax.xaxis.grid(False)
    legend(axes[0], "best")
    for ax in axes[len(panels) :]:
        ax.set_visible(False)
    return figure
