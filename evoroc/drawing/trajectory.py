"""Drawing a search's history."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from evoroc.drawing.canvas import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    SKY,
    label_axes,
    legend,
    line_style,
    new_figure,
    plain,
)
from evoroc.target import Target

History = Sequence[Mapping[str, Any]]
Runs = Sequence[tuple[str | None, History]]  # each with its label, if it has one

# For each field of a record that can be drawn, the label of its axis.
LABELS = {
    "best": "fitness (lower is better)",
    "diversity": "diversity",
    "survival": "children that survive, %",
    "feasible": "feasible members, %",
    "violation": "least violation of the constraints",
    "ca_at_cr": "CA at the target, %",
    "cr_at_ca": "CR at the target, %",
}
OWN_RANGE = "fitness (lower is better),\nin each run's own range, %"
LARGEST_SHARE = 2  # of a balanced fitness, which adds a share of each class
UNSEEN = {"ca_at_cr": "unseen_ca_at_cr", "cr_at_ca": "unseen_cr_at_ca"}
UNSEEN_LABEL = "inner folds' unseen rows"
# Seeding and refinement take few evaluations, so each is drawn this wide against evolution.
SHORT_PHASE = 0.16


def trajectory_figure(title: str, runs: Mapping[str, tuple[History, Target]]) -> Figure:
    """Fitness, the count in the gap and the rates, on training rows: one run, or several.

    Where the guard ran, the rates are also drawn on the inner folds' unseen rows.
    """
    targets = [target for _, target in runs.values()]
    measures = sorted({measure for target in targets for measure in target.measures})
    unseen = any(has_unseen_rates(history) for history, _ in runs.values())
    tall = 1.4 if unseen else 1
    figure, axes = new_figure(
        title,
        (8, 4.4 + 1.3 * tall * len(measures)),
        rows=2 + len(measures),
        sharex=True,
        height_ratios=[2, 1, *[tall] * len(measures)],
        hspace=0.16,
    )
    fitness, gap, *rates = axes
    draw_runs(fitness, [(name if len(runs) > 1 else None, h) for name, (h, _) in runs.items()])
    for number, (history, _) in enumerate(runs.values()):
        best, style = _best_restart(history), line_style(number)
        spent, kept = _series(best, "evaluations"), np.argmin([record["best"] for record in best])
        for ax, field in zip(axes[1:], ("in_gap", *measures), strict=True):
            values = _series(best, field)
            ax.step(spent, values, **_steps(best, number))
            ax.plot(spent[kept], values[kept], "o", color=style["color"], label="the fittest")
            _draw_unseen(ax, best, field, number, alone=len(runs) == 1)
    if unseen:
        _say_which_rows(rates[0], alone=len(runs) == 1)
    if len(runs) == 1:
        legend(gap, "upper right")
    fitness.set_xlabel("")
    counted = "in the gap" if all(target.two_sided for target in targets) else "in error"
    label_axes(gap, "", f"rows\n{counted}")
    for ax, measure in zip(rates, measures, strict=True):
        _mark_aims(ax, {t.ca if measure == "ca_at_cr" else t.cr for t in targets if t.two_sided})
        label_axes(ax, "", f"{targets[0].kind.measure_name(measure, short=True)}, %")
    for ax in axes[1:]:
        ax.yaxis.set_major_locator(MaxNLocator(3, integer=ax is gap))
    axes[-1].set_xlabel("evaluations")
    return figure


def has_unseen_rates(history: History) -> bool:
    return any(record.get(field) is not None for record in history for field in UNSEEN.values())


def _draw_unseen(ax: Axes, history: History, field: str, number: int, *, alone: bool) -> None:
    """The line breaks off where the folds' searches, which are shorter, ended."""
    if field not in UNSEEN or np.isnan(_series(history, UNSEEN[field])).all():
        return
    spent = np.unique(_series(history, "evaluations"))
    restarts = [own for own in _restarts(history) if has_unseen_rates(own)]
    line = np.median([_held(restart, UNSEEN[field], spent) for restart in restarts], axis=0)
    ends = np.flatnonzero(~np.isnan(line) & np.isnan(np.append(line[1:], np.nan)))
    label = UNSEEN_LABEL if alone else None
    style = _unseen_style(ORANGE if alone else line_style(number)["color"], alone=alone)
    ax.step(spent, line, where="post", markevery=ends.tolist(), label=label, **style)


def _unseen_style(colour: str, *, alone: bool) -> dict[str, Any]:
    """Among several runs, colours and dashes are taken, so it is broad and pale."""
    shade = {"linewidth": 1.5} if alone else {"linewidth": 3.5, "alpha": 0.4}
    return {"color": colour, "marker": "s", "markersize": 5, **shade}


def _say_which_rows(ax: Axes, *, alone: bool) -> None:
    """Above the axes, where it hides no line."""
    handles = [
        Line2D([], [], color=BLUE if alone else GREY, label="training rows"),
        Line2D([], [], label=UNSEEN_LABEL, **_unseen_style(ORANGE if alone else GREY, alone=alone)),
    ]
    place: dict[str, Any] = {"bbox_to_anchor": (1, 1), "borderpad": 0, "borderaxespad": 0.1}
    ax.legend(handles=handles, loc="lower right", ncols=2, fontsize=9, frameon=False, **place)


def _mark_aims(ax: Axes, aims: set[Any]) -> None:
    for aim in aims:
        ax.axhline(aim, color=RED, linestyle=":")
    if aims:
        name = "target " if len(aims) == 1 else "targets "
        place = ax.get_yaxis_transform()
        ax.annotate(
            name, (1, max(aims)), xycoords=place, color=RED, size=9, ha="right", va="bottom"
        )
    ax.margins(y=0.25)
    low, high = ax.get_ylim()
    ax.set_ylim(max(low, -0.02), min(high, 1.02))


def draw_runs(ax: Axes, runs: Runs, field: str = "best") -> None:
    """A line a run, or its restarts' median and range. A lone run also shows its population."""
    if rescaled := field == "best" and in_different_units(runs):
        runs = [_in_own_range(number, *run) for number, run in enumerate(runs)]
    for number, (label, history) in enumerate(runs):
        restarts, style = _restarts(history), _steps(history, number)
        own = "training rows" if field in UNSEEN else field
        name = own if len(runs) == 1 else f"run {number + 1}"
        name = name if label is None else plain(label, 80 if rescaled else 50)
        if len(restarts) == 1:
            spent, line = _series(history, "evaluations"), _series(history, field)
        else:
            spent = np.unique(_series(history, "evaluations"))
            held = [_held(restart, field, spent) for restart in restarts]
            low, line, high = np.min(held, 0), np.median(held, 0), np.max(held, 0)
            band = f"median and range of {len(restarts)} restarts" if len(runs) == 1 else None
            ax.fill_between(
                spent, low, high, step="post", color=style["color"], alpha=0.2, lw=0, label=band
            )
        name += " (nothing feasible)" * bool(_best_restart(history)[-1].get("violation"))
        ax.step(spent, line, label=name, linewidth=2 if field == "best" else 1, zorder=3, **style)
        if len(runs) == len(restarts) == 1 and field == "best":
            _draw_population(ax, history)
        _draw_unseen(ax, history, field, number, alone=len(runs) == 1)
    _lay_out_phases(
        ax,
        [_best_restart(history) for _, history in runs],
        max(record["evaluations"] for _, history in runs for record in history),
    )
    label_axes(ax, "evaluations", OWN_RANGE if rescaled else LABELS[field])
    if len(runs) > 1 and field in UNSEEN and any(has_unseen_rates(h) for _, h in runs):
        ax.plot([], [], label=UNSEEN_LABEL, **_unseen_style(GREY, alone=False))
    legend(ax, "best" if field in UNSEEN else "upper right")
    restarted = any(len(_restarts(history)) > 1 for _, history in runs)
    if restarted and len(runs) > 1 and (box := ax.get_legend()):
        box.set_title("restarts: median and range")
        box.get_title().set_fontsize(9)


def in_different_units(runs: Runs) -> bool:
    """Whether some of these fits count rows and others shares, which one scale cannot show."""
    if not all("in_gap" in history[0] for _, history in runs):
        return False
    sizes = [np.nan_to_num(abs(_series(history, "best"))).max() for _, history in runs]
    return bool(min(sizes) <= LARGEST_SHARE < max(sizes))


def _in_own_range(number: int, label: str | None, history: History) -> tuple[str, History]:
    """The fitness from 0, the run's lowest, to 1. The label keeps the values at both ends."""
    best = np.ma.masked_invalid(_series(history, "best"))
    low, high = best.min(), best.max()
    shares = ((best - low) / ((high - low) or 1)).filled(np.inf)
    name = f"run {number + 1}" if label is None else label[:50]
    records = [{**record, "best": share} for record, share in zip(history, shares, strict=True)]
    return f"{name}: {high:.4g} to {low:.4g}", records


def _draw_population(ax: Axes, history: History) -> None:
    spent, median = _series(history, "evaluations"), _series(history, "median")
    if any(record["phase"] == "evolution" for record in history):
        ax.plot(spent, median, color=SKY, linestyle="--", label="median")
        ax.plot(spent, _series(history, "worst"), color=GREY, linestyle=":", label="worst")
    else:
        ax.plot(spent, median, ".", color=SKY, label="this round")
    if not np.isnan(feasible := _series(history, "feasible")).all():
        style: dict[str, Any] = {"color": GREEN, "alpha": 0.12, "lw": 0, "step": "post"}
        label = "feasible share (full height is 100%)"
        ax.fill_between(spent, feasible, transform=ax.get_xaxis_transform(), label=label, **style)


def _held(history: History, field: str, spent: np.ndarray) -> np.ndarray:
    """The field's latest value at each of these counts of evaluations."""
    latest = _series(history, "evaluations").searchsorted(spent, "right") - 1
    return _series(history, field)[np.maximum(latest, 0)]


def _lay_out_phases(ax: Axes, histories: list[History], last: int) -> None:
    def end_of(phase: str) -> int:
        return max(
            (r["evaluations"] for h in histories for r in h if r["phase"] == phase), default=0
        )

    seeded, evolved = end_of("seeding"), end_of("evolution")
    refined = len(histories) == 1 and end_of("refinement") == last
    stops = [seeded + 0.5 if seeded else 0.5, evolved + 0.5 if refined else last + 0.5]
    if len(histories) > 1 and last > 10 * min(history[-1]["evaluations"] for history in histories):
        ax.set_xscale("log")  # or a gradient method's few rounds would vanish beside a GA
        ax.set_xlim(0.9 * min(history[0]["evaluations"] for history in histories), 1.05 * last)
        return
    if evolved > 10 * max(seeded, 5) and (seeded or refined):
        knots = np.array([0, *stops, last + 1.0])
        places = np.cumsum(
            [0, SHORT_PHASE if seeded else 1e-6, 1, SHORT_PHASE if refined else 1e-6]
        )
        ax.set_xscale(
            "function",
            functions=(
                lambda x: np.interp(x, knots, places),
                lambda p: np.interp(p, places, knots),
            ),
        )
        ax.set_xticks(
            [
                t
                for t in MaxNLocator(6, integer=True).tick_values(0, evolved if refined else last)
                if seeded < t <= stops[1]
            ]
        )
    else:
        ax.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    ax.set_xlim(0, last + 1)
    if len(histories) > 1 or {record["phase"] for record in histories[0]} == {"evolution"}:
        return
    began = 0.0
    ends = {record["phase"]: record["evaluations"] + 0.5 for record in histories[0]}
    for phase, end in ends.items():
        if phase in ("seeding", "refinement"):
            ax.axvspan(began, end, color=BLUE, alpha=0.07, linewidth=0)
        ax.annotate(
            f" {phase}", (began, 1.02), xycoords=ax.get_xaxis_transform(), size=9, color=GREY
        )
        began = end


def _steps(history: History, number: int) -> dict[str, Any]:
    return {"where": "post", "marker": "o" if len(history) == 1 else "", **line_style(number)}


def _restarts(history: History) -> list[History]:
    numbers = sorted({record.get("restart", 1) for record in history})
    return [[record for record in history if record.get("restart", 1) == n] for n in numbers]


def _best_restart(history: History) -> History:
    return min(_restarts(history), key=lambda restart: restart[-1]["best"])


def _series(history: History, field: str) -> np.ndarray:
    values = np.array([record.get(field) for record in history], dtype=float)
    return np.where(np.isfinite(values), values, np.nan)
