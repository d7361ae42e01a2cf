"""The public plot functions. Each draws on `ax`, or on a new pyplot figure, and returns it."""

from typing import Any

from matplotlib.axes import Axes

from evoroc.drawing.canvas import legend
from evoroc.drawing.curves import draw_lift, draw_roc, draw_score_line
from evoroc.drawing.overlay import FRONT, overlay
from evoroc.errors import InputError
from evoroc.options import choice
from evoroc.point import checked_curve
from evoroc.target import Target, checked_target
from evoroc.wording import option

SHOWN = {"fitness": "best", "diversity": "diversity", "survival": "survival"}


def plot_trajectory(
    run: Any, *, label: str | None = None, show: str = "fitness", ax: Axes | None = None
) -> Axes:
    """The fitness, diversity or survival by evaluation, for the result of `fit` or of `evolve`.

    Call it again with the same `ax` to overlay. Restarts, or a list of results, show as a median
    and a band. The fitness of several objectives shows as the front that was found.
    """
    field = SHOWN[choice(SHOWN)(option("show"), show)]
    results = list(run) if isinstance(run, list | tuple) else [run]
    histories: list[Any] = [getattr(r, "history", getattr(r, "logbook", None)) for r in results]
    if not histories or not all(histories):
        raise InputError(
            "plot_trajectory takes the result of evoroc.fit or of evoroc.evolve, or a list of them."
        )
    fronts = [r.objectives for r in results if getattr(r, "objectives", None) is not None]
    search: Any = _as_restarts(histories)
    if fronts and len(results) > 1:
        raise InputError("Fronts have no median. Plot each result in turn, on the same axes.")
    if fronts and field == "best":
        field, search = FRONT, fronts[0]
    elif all(record.get(field) is None for record in search):
        raise InputError(f"This run has no {show}, which only a genetic search records.")
    overlay(ax := ax or _new_axes(), field, None if label is None else str(label), search)
    return ax


def plot_roc(
    scores: Any,
    y: Any,
    target: Target | None = None,
    *,
    label: str = "model",
    ax: Axes | None = None,
) -> Axes:
    """CR against CA, with the target marked. Call it again with the same `ax` to overlay."""
    curves, target = {label: checked_curve(scores, y)}, checked_target(target)
    draw_roc(ax := ax or _new_axes(), curves, target)
    legend(ax, "lower left")
    return ax


def plot_lift(
    scores: Any,
    y: Any,
    target: Target | None = None,
    *,
    label: str = "model",
    ax: Axes | None = None,
) -> Axes:
    """The share of positives caught, against the share of rows contacted."""
    curves, target = {label: checked_curve(scores, y)}, checked_target(target)
    draw_lift(ax := ax or _new_axes(), curves, target)
    return ax


def plot_score_line(
    scores: Any, y: Any, target: Target | None = None, *, ax: Axes | None = None
) -> Axes:
    """Both classes' scores, with theta_CA, theta_CR and the gap between them."""
    curve, target = checked_curve(scores, y), checked_target(target)
    draw_score_line(ax := ax or _new_axes(), curve, target)
    return ax


def _as_restarts(histories: list[Any]) -> list[dict[str, Any]]:
    return [
        record | {"restart": (number, record.get("restart", 1))}
        for number, history in enumerate(histories)
        for record in history
    ]


def _new_axes() -> Axes:
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]
