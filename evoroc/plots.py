"""The public plot functions. Each draws on `ax`, or on a new pyplot figure, and returns it."""

from typing import Any

from matplotlib.axes import Axes

from evoroc.errors import InputError
from evoroc.point import checked_curve
from evoroc.report.canvas import legend
from evoroc.report.curves import draw_lift, draw_roc, draw_score_line
from evoroc.report.trajectory import draw_fitness
from evoroc.target import Target, checked_target


def plot_trajectory(run: Any, *, ax: Axes | None = None) -> Axes:
    """Best, median and worst fitness by evaluation, for the result of `fit` or of `evolve`."""
    history = getattr(run, "history", None) or getattr(run, "logbook", None)
    if history is None:
        raise InputError("plot_trajectory takes the result of evoroc.fit or of evoroc.evolve.")
    draw_fitness(ax := ax or _new_axes(), {"run": history})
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


def _new_axes() -> Axes:
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]
