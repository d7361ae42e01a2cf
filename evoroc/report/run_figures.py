"""A run's pictures, as PNG files by name."""

from collections.abc import Callable
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from evoroc.drawing.calibration import calibration_figure
from evoroc.drawing.canvas import new_figure, png
from evoroc.drawing.catch import catch_figure
from evoroc.drawing.curves import draw_score_line, roc_figure
from evoroc.drawing.fonts import choose_fonts
from evoroc.drawing.trade import trade_figure
from evoroc.drawing.trajectory import has_unseen_rates, trajectory_figure
from evoroc.evaluation.structure import BASELINE
from evoroc.evaluation.summary import Findings
from evoroc.models.formulas.report import formulas_figure
from evoroc.report.sentences import model_name, search_name, target_of, unsearched_name
from evoroc.roc.curve import Curve
from evoroc.runtime.background import Forks
from evoroc.scoring.file import StoredModel
from evoroc.target import Target

Maker = Callable[[], Figure]


def draw_run(findings: Findings, forks: int = 0) -> dict[str, bytes]:
    """Adds to the summary's notes where a font is missing. Only a fork may ask for `forks`."""
    return draw_all(_makers(findings), findings.summary["notes"], forks)


def draw_all(makers: dict[str, Maker], notes: list[str], forks: int = 0) -> dict[str, bytes]:
    with Forks(min(forks, len(makers))) as pool:
        begun = [pool.begin(partial(_drawn, make)) for make in makers.values()]
        pictures, remarks = zip(*(result() for result in begun), strict=True)
    notes += {note for own in remarks for note in own}.difference(notes)
    return dict(zip(makers, pictures, strict=True))


def _drawn(make: Maker) -> tuple[bytes, list[str]]:
    choose_fonts([figure := make()], notes := list[str]())
    return png(figure), notes


def _score_line(title: str, curve: Curve, target: Target, stored: StoredModel) -> Figure:
    figure, [ax] = new_figure(title, (7, 4))
    draw_score_line(ax, curve, target, stored.threshold)
    if stored.cuts_integers and (name := stored.basis.negated_as):
        ax.xaxis.set_major_formatter(lambda score, _: f"{0 - score:g}")
        ax.set_xlabel(f"{name.replace('_', ' ')}, the safest first")
    return figure


def _makers(findings: Findings) -> dict[str, Maker]:
    summary, stored = findings.summary, findings.stored
    target, name, data = target_of(summary), model_name(summary), summary["data"]
    rows = (
        f"{data}, {'held-out' if summary['holdout'] else 'training'} rows"
        if summary["train"]
        else data
    )
    names = {
        "model": name,
        "baseline": BASELINE,
        "unsearched": unsearched_name(summary),
    }
    curves = {label: c for key, label in names.items() if (c := findings.deciding.curves.get(key))}
    compared = {"this model": curves[name]}
    if (baseline := curves.get(BASELINE)) and not np.array_equal(baseline.won, curves[name].won):
        compared[BASELINE] = baseline
    if summary["champion"] and findings.champion:
        compared[f"{summary['champion']['name']}, in use"] = findings.champion
    catch = compared, findings.deciding.chance, stored.threshold, target
    value = summary["counted_by"].get("value")
    figures: dict[str, Maker] = {
        "catch.png": partial(catch_figure, f"What flagging finds: {rows}", *catch, value),
        "roc.png": partial(roc_figure, f"ROC: {rows}", curves, target, stored.threshold, False),
        "score-line.png": partial(_score_line, f"Scores: {rows}", curves[name], target, stored),
        "calibration.png": partial(
            calibration_figure, f"Calibration: {rows}", summary["calibration"]
        ),
    }
    if findings.history:
        searched = search_name(summary)
        title = f"{searched} on {stored.evidence.source}, training rows"
        title += " and inner folds" * has_unseen_rates(findings.history)
        figures["trajectory.png"] = partial(
            trajectory_figure, title, {searched: (findings.history, target)}
        )
    prepared = findings.for_figures() if findings.for_figures else None
    figures |= stored.kind.figures(stored.fitted, stored.columns, summary, prepared)
    if findings.formula_history:
        title = f"Formulas: {data}, training rows"
        figures["formulas.png"] = partial(formulas_figure, title, findings.formula_history)
    if (trade := summary.get("trade")) and trade["models"]:
        title = f"What the floor costs: {data}, inner folds"
        figures["trade.png"] = partial(trade_figure, title, trade, target)
    return figures
