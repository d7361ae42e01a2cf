"""The paper's four figures, from a comparison on any table."""

import numpy as np
from matplotlib.figure import Figure

from evoroc.drawing.canvas import (
    BLUE,
    GREY,
    ORANGE,
    label_axes,
    legend,
    line_style,
    new_figure,
    png,
)
from evoroc.drawing.curves import draw_score_line, roc_figure
from evoroc.drawing.fonts import choose_fonts
from evoroc.report.sentences import target_of
from evoroc.roc.curve import Curve
from evoroc.roc.sample import Sample
from evoroc.training.comparison import CrossValidation, FoldResult, standard_error

FILES = ("figure1-roc.png", "figure2-score-line.png", "figure3-emphasis.png", "figure4-methods.png")


def draw_comparison(comparison: CrossValidation, notes: list[str]) -> dict[str, bytes]:
    """A figure whose methods failed on every fold is left out."""
    figures = [draw(comparison) for draw in (_roc, _score_line, _emphasis, _methods)]
    choose_fonts(figures, notes)
    return {file: png(figure) for file, figure in zip(FILES, figures, strict=True) if figure}


def _finished(comparison: CrossValidation, method: str) -> list[FoldResult]:
    return [r for r in comparison.results if r.method == method and r.error is None]


def _roc(comparison: CrossValidation) -> Figure | None:
    curves, summary = {}, comparison.summary
    for method in ("ga", "std", "constrained"):
        if results := _finished(comparison, method):
            # Pooled by rank, since each fold's scores have a scale of their own.
            ranks = [np.sort(r.scores).searchsorted(r.scores) / len(r.scores) for r in results]
            pooled = Sample.joined([comparison.samples[r.fold] for r in results])
            curves[method] = Curve.of(np.concatenate(ranks), pooled)
    title = f"ROC curves: {summary['data']}, all folds' held-out rows"
    return roc_figure(title, curves, target_of(summary), None) if curves else None


def _score_line(comparison: CrossValidation) -> Figure | None:
    if not (results := _finished(comparison, "std")):
        return None
    summary, first = comparison.summary, results[0]
    figure, [ax] = new_figure(f"Scores of std: {summary['data']}, one fold's held-out rows", (8, 4))
    curve = Curve.of(first.scores, comparison.samples[first.fold])
    draw_score_line(ax, curve, target_of(summary))
    return figure


def _emphasis(comparison: CrossValidation) -> Figure | None:
    histories = [result.history for result in _finished(comparison, "emphasis")]
    if len(histories) < 2:
        return None
    target, rounds = target_of(comparison.summary), range(max(map(len, histories)))
    title = f"Emphasis: {comparison.summary['data']}, training rows, ±1 standard error"
    figure, axes = new_figure(title, (9, 4), columns=len(target.measures), wspace=0.28)
    # A fold that met the target early stays where it stopped.
    latest = [[history[min(r, len(history) - 1)] for history in histories] for r in rounds]
    kept = [
        [min(h[: r + 1], key=lambda record: record["median"]) for h in histories] for r in rounds
    ]
    for ax, measure in zip(axes, target.measures, strict=True):
        for number, (name, records) in enumerate(
            (("this round", latest), ("the fittest so far", kept))
        ):
            rates = np.array([[record[measure] for record in folds] for folds in records])
            means, errors = rates.mean(axis=1), np.array(list(map(standard_error, rates)))
            style = line_style(number)
            ax.fill_between(rounds, means - errors, means + errors, color=style["color"], alpha=0.2)
            ax.plot(rounds, means, label=name, **style)
        # Close in on the gain, even where late rounds fall far below it.
        reach = np.ptp(means) + 2 * errors.max() + 0.002
        ax.set_ylim(max(ax.get_ylim()[0], means.min() - 2 * reach), means.max() + reach / 2)
        label_axes(ax, "round (0 is std)", f"{target.measure_name(measure)}, %")
        legend(ax, "lower right")
    return figure


def _methods(comparison: CrossValidation) -> Figure:
    summary, target = comparison.summary, target_of(comparison.summary)
    title = f"{summary['folds']}-fold held-out rates: {summary['data']}, ±1 standard error"
    figure, axes = new_figure(
        title, (9, 4.4), columns=len(target.measures), wspace=0.28, bottom=0.22
    )
    methods = summary["methods"]
    for ax, measure in zip(axes, target.measures, strict=True):
        means, errors = (
            np.array([method[field] for method in methods.values()], dtype=float)
            for field in (measure, f"{measure}_se")
        )
        colours = [
            GREY if n in ("std", "logistic") else BLUE if n in ("ga", "ga-refined") else ORANGE
            for n in methods
        ]
        ax.bar(range(len(methods)), means, yerr=errors, color=colours, capsize=3)
        ax.set_xticks(range(len(methods)), list(methods), rotation=35, ha="right")
        reach = 2 * np.nan_to_num(errors).max() + 0.005
        ax.set_ylim(max(0, np.nanmin(means) - 1.5 * reach), min(1, np.nanmax(means) + reach))
        label_axes(ax, "", f"{target.measure_name(measure)} (axis cut), %")
    return figure
