"""Drawing an additive model: what each column's values contribute to the score."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from evoroc.drawing.canvas import BLUE, GREY, ORANGE, new_figure, plain
from evoroc.models.base import Fitted
from evoroc.models.gam import listing
from evoroc.models.gam.model import Gam
from evoroc.models.gam.terms import Interaction, LinearSpline, Missing, OneHot
from evoroc.models.kind import Summary
from evoroc.tables.schema import Column
from evoroc.wording import counted

COLUMNS = 4
MOST_PANELS, HURRIED_PANELS = 100, 8  # the second under a time limit, since each is slow to draw
MOST_BARS = 8
BUNCHED = 0.15  # of an axis

Parts = list[listing.Weighted]


def figures(model: Fitted, columns: Sequence[Column], summary: Summary) -> dict[str, Any]:
    names = [driver["column"] for driver in summary["drivers"]]
    most = HURRIED_PANELS if summary["settings"].get("time_limit") else MOST_PANELS
    title = f"The additive model: {summary['data']}"
    title += f", the {most} strongest columns" * (len(names) > most)
    return {"scorecard.png": partial(curves_figure, title, model, columns, names[:most])}


def curves_figure(title: str, model: Fitted, columns: Sequence[Column], shown: list[str]) -> Figure:
    """All on one scale. Interactions, which no curve can show, are counted in a panel's title."""
    gam = cast(Gam, model.basis)
    weighted = gam.by_column(model.weights)
    parts = {
        part[0][0].columns[0]: part for part in weighted if not isinstance(part[0][0], Interaction)
    }
    rows = math.ceil(len(shown) / COLUMNS)
    figure, axes = new_figure(
        title,
        (11, 1 + 2.3 * rows),
        rows,
        COLUMNS,
        hspace=0.85,
        wspace=0.25,
        bottom=0.9 / (1 + 2.3 * rows),
    )
    dates = {column.name for column in columns if column.kind == "date"}
    for ax, column in zip(axes, shown, strict=False):
        if isinstance(parts[column][0][0], OneHot):
            _draw_bars(ax, parts[column])
        else:
            _draw_curve(ax, parts[column], column in dates)
        interactions = sum(
            isinstance(term, Interaction) and column in term.columns for term in gam.terms
        )
        ax.set_title(
            plain(column, 26)
            + (f"\nalso in {counted(interactions, 'interaction')}" if interactions else ""),
            size=9,
            y=1,
        )
        ax.axhline(0, color=GREY, linewidth=0.6)
        ax.tick_params(labelsize=8)
    limits = np.array([ax.get_ylim() for ax in axes[: len(shown)]])
    for place, ax in enumerate(axes):
        ax.set(ylim=(limits.min(), limits.max()), visible=place < len(shown))
        ax.yaxis.set_major_locator(MaxNLocator(3))
        ax.set_ylabel("" if place % COLUMNS else "contribution")
    return figure


def _draw_bars(ax: Axes, parts: Parts) -> None:
    [(levels, slopes, base)] = parts
    assert isinstance(levels, OneHot)
    names = levels.labels
    strongest = np.sort(np.argsort(-np.abs(slopes + base))[:MOST_BARS])
    places = np.arange(len(strongest))
    ax.bar(places, slopes[strongest] + base, color=BLUE)
    ax.set_xticks(places, [plain(names[s], 14) for s in strongest], rotation=35, ha="right")


def _draw_curve(ax: Axes, parts: Parts, is_date: bool) -> None:
    splines = [term for term, _, _ in parts if isinstance(term, LinearSpline)]
    knots = np.unique([span for term in splines for span in term.spans] or [(0, 0)])
    amounts, uneven = listing.curve(parts, np.append(knots, np.nan)), _are_bunched(knots)
    ax.plot(np.arange(len(knots)) if uneven else knots, amounts[:-1], color=BLUE, marker=".")
    if any(isinstance(term, Missing) for term, _, _ in parts):
        ax.axhline(amounts[-1], color=ORANGE, linestyle="--")
        ax.annotate(
            "missing",
            (1, amounts[-1]),
            xycoords=ax.get_yaxis_transform(),
            size=8,
            ha="right",
            va="bottom",
        )
    if uneven:
        places = range(0, len(knots), len(knots) - 1 if is_date else math.ceil(len(knots) / 4))
        ax.set_xticks(places, [_tick(knots[place], is_date) for place in places])
        ax.set_xlabel("uneven scale", size=7, color=GREY, labelpad=1)
        return
    ax.xaxis.set_major_locator(MaxNLocator(2 if is_date else 4, integer=not (knots % 1).any()))
    if knots.tolist() == [0, 1]:
        ax.set_xticks(knots)
    if is_date:
        ax.xaxis.set_major_formatter(FuncFormatter(lambda day, _: _tick(day, is_date)))


def _are_bunched(knots: np.ndarray) -> bool:
    """Whether a long tail would squash half of them together. They are then spaced evenly."""
    half = len(knots) // 2
    return half > 1 and bool((knots[half:] - knots[:-half]).min() < BUNCHED * np.ptp(knots))


def _tick(value: float, is_date: bool) -> str:
    if is_date:
        return str(np.datetime64(int(value), "D"))
    return f"{value:,.0f}" if 100 <= abs(value) < 1e6 else f"{value:.2g}"
