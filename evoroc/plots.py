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

RATES = {"ca": "ca_at_cr", "cr": "cr_at_ca"}
RECORDED_BY = {
    **dict.fromkeys(("fitness", "diversity", "survival"), "a genetic search"),
    **dict.fromkeys(("feasible", "violation"), "a search with constraints"),
    **dict.fromkeys(RATES, "a fit for a target with that rate"),
}
FIELDS = {"fitness": "best"} | RATES  # of a record, where it has another name


def plot_trajectory(
    run: Any, *, label: str | None = None, show: str = "fitness", ax: Axes | None = None
) -> Axes:
    """Plot a search's fitness, diversity, survival or rates against the evaluations spent.

    Call it again with the same `ax` to overlay another search.

    Parameters
    ----------
    run : Run, Evolution or list of them
        The result of `fit` or of `evolve`. A list of results, or a fit's restarts, show as their
        median, with a band from the lowest to the highest.
    label : str, optional
        The line's name in the legend.
    show : {"fitness", "diversity", "survival", "feasible", "violation", "ca", "cr"}
        "fitness", the default, is the best value so far. For several objectives it shows
        the front that was found, one result at a time. "diversity" is how much the population's
        members differ. "survival" is the share of each batch that got into the population. Only a
        genetic search records those two. With constraints, "feasible" is the share of the
        population that meets them, and "violation" the least so far. "ca" and "cr" are a fit's
        rates at its target, on the training rows and, where the guard ran, on the inner folds'
        unseen rows.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import evoroc
    >>> def ones(W):
    ...     return W.sum(axis=1)
    >>> bits = evoroc.Bits(40)
    >>> runs = [evoroc.evolve(ones, genome=bits, evaluations=300, seed=seed) for seed in range(3)]
    >>> ax = evoroc.plot_trajectory(runs, label="three seeds")
    >>> ax.get_ylabel()
    'fitness (lower is better)'
    """
    field = FIELDS.get(choice(RECORDED_BY)(option("show"), show), show)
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
        label = label if results[0].feasible else f"{label or FRONT} (nothing feasible)"
    elif all(record.get(field) is None for record in search):
        raise InputError(f"This run cannot show {show!r}, which only {RECORDED_BY[show]} records.")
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
    """Plot the ROC curve as CR against CA, with the target marked.

    CA (recall) is the share of positives that are flagged, and runs along the x axis. CR
    (specificity) is the share of negatives that are left alone. So the best corner is the top
    right. Call it again with the same `ax` to overlay another curve.

    Parameters
    ----------
    scores : array-like of shape (rows,)
        A finite score for each row, from any model. Higher means more likely positive.
    y : array-like of shape (rows,)
        The outcomes, with two values and none missing. The positive one is 1, true or yes, or
        else the rarer. To choose it yourself, pass ``y == value``.
    target : Target, default Target(ca=0.5, cr=0.9)
        A target of both rates shows as a star, and any other as a dotted line. Only the first
        call on an `ax` marks its target.
    label : str, default "model"
        The curve's name in the legend.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> import evoroc
    >>> rng = np.random.default_rng(0)
    >>> y = rng.random(500) < 0.2
    >>> scores = 2 * y + rng.normal(size=500)
    >>> ax = evoroc.plot_roc(scores, y, evoroc.Target(cr=0.9), label="new")
    >>> ax = evoroc.plot_roc(scores + rng.normal(size=500), y, label="old", ax=ax)
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['new', 'target: CR 90%', 'old']
    """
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
    """Plot the share of positives caught (CA, or recall) against the share of rows contacted.

    This is the cumulative gains chart. Rows are contacted from the highest score down, and a
    diagonal shows contacting at random. Call it again with the same `ax` to overlay another curve.

    Parameters
    ----------
    scores : array-like of shape (rows,)
        A finite score for each row, from any model. Higher means more likely positive.
    y : array-like of shape (rows,)
        The outcomes, with two values and none missing. The positive one is 1, true or yes, or
        else the rarer. To choose it yourself, pass ``y == value``.
    target : Target, optional
        A contact share shows as a vertical line, and other targets are not marked. Only the first
        call on an `ax` marks its target.
    label : str, default "model"
        The curve's name in the legend.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> import evoroc
    >>> rng = np.random.default_rng(0)
    >>> y = rng.random(500) < 0.2
    >>> scores = 2 * y + rng.normal(size=500)
    >>> ax = evoroc.plot_lift(scores, y, evoroc.Target(contact=0.1), label="scorecard")
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['scorecard', 'at random', 'target: contact 10%']
    """
    curves, target = {label: checked_curve(scores, y)}, checked_target(target)
    draw_lift(ax := ax or _new_axes(), curves, target)
    return ax


def plot_score_line(
    scores: Any, y: Any, target: Target | None = None, *, ax: Axes | None = None
) -> Axes:
    """Plot a histogram of each class's scores, with the target's thresholds.

    theta_CA is the highest threshold that reaches the target's CA (recall). theta_CR is the lowest
    that keeps its CR (specificity). The scores between the two are shaded. Where theta_CA is the
    lower, that range is the gap, and no threshold meets both rates. Otherwise both hold in it.

    Parameters
    ----------
    scores : array-like of shape (rows,)
        A finite score for each row, from any model. Higher means more likely positive.
    y : array-like of shape (rows,)
        The outcomes, with two values and none missing. The positive one is 1, true or yes, or
        else the rarer. To choose it yourself, pass ``y == value``.
    target : Target, default Target(ca=0.5, cr=0.9)
        A target of both rates shows both thresholds. Any other shows its one threshold.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> import evoroc
    >>> rng = np.random.default_rng(0)
    >>> y = rng.random(500) < 0.2
    >>> scores = 2 * y + rng.normal(size=500)
    >>> ax = evoroc.plot_score_line(scores, y, evoroc.Target(ca=0.95, cr=0.95))
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['θ_CA', 'θ_CR', 'negatives', 'positives', 'the gap']
    """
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
