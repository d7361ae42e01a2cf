"""Drawing a search's history."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evoroc.report.canvas import (
    BLUE,
    GREY,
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

FITNESS_LABEL = "fitness (lower is better)"
# Seeding and refinement take few evaluations, so each is drawn this wide against evolution.
SHORT_PHASE = 0.16


def trajectory_figure(title: str, runs: Mapping[str, tuple[History, Target]]) -> Figure:
    """Fitness, the count in the gap and the rates, on training rows: one run, or several."""
    targets = [target for _, target in runs.values()]
    measures = sorted({measure for target in targets for measure in target.measures})
    figure, axes = new_figure(
        title,
        (8, 4.4 + 1.3 * len(measures)),
        rows=2 + len(measures),
        sharex=True,
        height_ratios=[2, 1, *[1] * len(measures)],
        hspace=0.16,
    )
    fitness, gap, *rates = axes
    draw_fitness(fitness, {name: history for name, (history, _) in runs.items()})
    for number, (history, _) in enumerate(runs.values()):
        best, style = _best_restart(history), line_style(number)
        spent, kept = _series(best, "evaluations"), np.argmin([record["best"] for record in best])
        for ax, field in zip(axes[1:], ("in_gap", *measures), strict=True):
            values = _series(best, field)
            ax.step(spent, values, **_steps(best, number))
            ax.plot(spent[kept], values[kept], "o", color=style["color"], label="the fittest")
    if len(runs) == 1:
        legend(gap, "upper right")
    fitness.set_xlabel("")
    counted = "in the gap" if all(target.two_sided for target in targets) else "wrong side"
    label_axes(gap, "", f"rows\n{counted}")
    for ax, measure in zip(rates, measures, strict=True):
        _mark_aims(ax, {t.ca if measure == "ca_at_cr" else t.cr for t in targets if t.two_sided})
        label_axes(ax, "", f"{targets[0].kind.measure_name(measure, short=True)}, %")
    for ax in axes[1:]:
        ax.yaxis.set_major_locator(MaxNLocator(3, integer=ax is gap))
    axes[-1].set_xlabel("evaluations")
    return figure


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


def draw_fitness(ax: Axes, histories: Mapping[str, History]) -> None:
    """One run shows its population and phases; several show each one's best."""
    alone = len(histories) == 1
    for number, (name, history) in enumerate(histories.items()):
        best, style = _best_restart(history), line_style(number)
        spent = _series(best, "evaluations")
        label = "best" if alone else plain(name, 50)
        ax.step(
            spent, _series(best, "best"), label=label, linewidth=2, zorder=3, **_steps(best, number)
        )
        if alone and any(record["phase"] == "evolution" for record in best):
            ax.plot(spent, _series(best, "median"), color=SKY, linestyle="--", label="median")
            ax.plot(spent, _series(best, "worst"), color=GREY, linestyle=":", label="worst")
        elif alone:
            ax.plot(spent, _series(best, "median"), ".", color=SKY, label="this round")
        if len(restarts := _restarts(history)) > 1:
            grid = np.unique(_series(history, "evaluations"))
            bests = [
                _series(r, "best")[
                    np.maximum(_series(r, "evaluations").searchsorted(grid, "right") - 1, 0)
                ]
                for r in restarts
            ]
            band = f"best of each of {len(restarts)} restarts" if alone else None
            ax.fill_between(
                grid,
                np.min(bests, 0),
                np.max(bests, 0),
                step="post",
                color=style["color"],
                alpha=0.2,
                linewidth=0,
                label=band,
            )
    _lay_out_phases(
        ax,
        [_best_restart(h) for h in histories.values()],
        max(r["evaluations"] for h in histories.values() for r in h),
    )
    label_axes(ax, "evaluations", FITNESS_LABEL)
    legend(ax, "upper right")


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
        ax.set_xlim(0.9, 1.05 * last)
        return
    if evolved > 10 * max(seeded, 5):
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
                for t in MaxNLocator(6, integer=True).tick_values(0, evolved)
                if seeded < t <= stops[1]
            ]
        )
    else:
        ax.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    ax.set_xlim(0, last + 1)
    if len(histories) > 1:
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
    values = np.array([record[field] for record in history], dtype=float)
    return np.where(np.isfinite(values), values, np.nan)
