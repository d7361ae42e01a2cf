"""Searches that are drawn on one axes, a call at a time."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from evoroc.drawing.canvas import label_axes, legend, line_style, plain
from evoroc.drawing.trajectory import draw_runs, in_different_units
from evoroc.errors import InputError

FRONT = "front"
DECADES = 4  # a fitness that falls through more than these gets a logarithmic axis


@dataclass
class _Drawn:
    what: str
    searches: list[tuple[str | None, Any]] = field(default_factory=list)
    artists: list[Artist] = field(default_factory=list)
    logarithmic: bool = False


def overlay(ax: Axes, what: str, label: str | None, search: Any) -> None:
    """Add a history's field, or a FRONT's objectives. All are drawn anew, to fit them together."""
    what = f"{FRONT} of {search.shape[1]} objectives" if what == FRONT else what
    drawn: _Drawn | None = getattr(ax, "_evoroc_drawn", None)
    if drawn is None or not (earlier := set(drawn.artists) & set(ax.get_children())):
        drawn = _Drawn(what)
    elif drawn.what != what:
        raise InputError(f"These axes show the {drawn.what}, not the {what}. Use new ones.")
    else:
        for artist in earlier:
            artist.remove()
        ax.set_xscale("linear")
        ax.relim()
    drawn.searches.append((label, search))
    others = set(ax.get_children())
    if what.startswith(FRONT):
        _draw_fronts(ax, drawn.searches)
    else:
        draw_runs(ax, drawn.searches, what)
    if what == "best":
        _scale_fitness(ax, drawn)
    drawn.artists = [
        a for a in (*ax.lines, *ax.collections, *ax.patches, *ax.texts) if a not in others
    ]
    ax.autoscale(axis="y")
    if ax.get_yscale() == "symlog":
        ax.set_ylim(bottom=-getattr(ax.yaxis.get_transform(), "linthresh", 0) / 4)
    vars(ax)["_evoroc_drawn"] = drawn


def _scale_fitness(ax: Axes, drawn: _Drawn) -> None:
    best = np.array([record["best"] for _, history in drawn.searches for record in history])
    above = best[(best > 0) & (best < np.inf)]
    logarithmic = best.min() >= 0 and above.size > 0 and above.max() / 10**DECADES > above.min()
    logarithmic &= not in_different_units(drawn.searches)
    if logarithmic and best.min() == 0:
        decades = np.log10(above.max()) - np.log10(above.min())
        least = 10 ** np.floor(np.log10(above.min()))
        ax.set_yscale(
            "symlog", linthresh=least, linscale=max(1, decades / 8)
        )  # room for its labels
    elif logarithmic or drawn.logarithmic:
        ax.set_yscale("log" if logarithmic else "linear")
    drawn.logarithmic = bool(logarithmic)


def _draw_fronts(ax: Axes, fronts: list[tuple[str | None, np.ndarray]]) -> None:
    """Two objectives against each other, or more as a line a member, each over its own range."""
    every = np.ma.masked_invalid(np.vstack([front for _, front in fronts]))
    low, high, objectives = every.min(axis=0), every.max(axis=0), every.shape[1]
    for number, (label, front) in enumerate(fronts):
        name = (FRONT if len(fronts) == 1 else f"run {number + 1}") if label is None else label
        style = {"color": line_style(number)["color"], "label": plain(name, 50)}
        if objectives == 2:
            ax.plot(*front.T, "os^Dv"[number % 5], markersize=4, **style)
        else:
            # One line, which a NaN breaks after each member.
            shares = np.ma.filled((front - low) / np.where(high > low, high - low, 1), np.nan)
            broken = np.pad(shares, ((0, 0), (0, 1)), constant_values=np.nan).ravel()
            places = np.resize([*range(objectives), np.nan], broken.size)
            ax.plot(places, broken, linewidth=0.7, alpha=0.6, **style)
    if objectives == 2:
        label_axes(ax, "objective 1 (lower is better)", "objective 2 (lower is better)")
    else:
        low = np.ma.where(abs(low) < 1e-4 * (high - low), 0, low).filled(np.inf)
        ranges = enumerate(zip(low, high.filled(np.inf), strict=True), start=1)
        ticks = [f"{number}\n{least:.3g} to {most:.3g}" for number, (least, most) in ranges]
        ax.set_xticks(range(objectives), ticks)
        label_axes(ax, "objective (lower is better)", "place in its range, %")
    ax.autoscale(axis="x")
    legend(ax, "upper right")
