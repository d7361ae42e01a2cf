"""A run's pictures, as PNG files by name."""

from collections.abc import Callable
from functools import partial

from matplotlib.figure import Figure

from evoroc.evidence.summary import Findings
from evoroc.kinds import MODELS, kind_of
from evoroc.report.brevity import brevity_figure
from evoroc.report.canvas import new_figure, png
from evoroc.report.curves import draw_lift, draw_score_line, roc_figure
from evoroc.report.fonts import choose_fonts
from evoroc.report.formula_search import formulas_figure
from evoroc.report.scorecard import HURRIED_PANELS, MOST_PANELS, scorecard_figure
from evoroc.report.sentences import model_name, search_name, target_of, unsearched_name
from evoroc.report.trajectory import trajectory_figure
from evoroc.runtime.sideline import on_forks

Maker = Callable[[], Figure]


def draw_run(findings: Findings, processes: int = 1) -> dict[str, bytes]:
    """Adds to the summary's notes where a font is missing."""
    makers, notes = _makers(findings), findings.summary["notes"]
    pictures, remarks = zip(*on_forks(_drawn, list(makers.values()), processes), strict=True)
    notes += {note for own in remarks for note in own}.difference(notes)
    return dict(zip(makers, pictures, strict=True))


def _drawn(make: Maker) -> tuple[bytes, list[str]]:
    choose_fonts([figure := make()], notes := list[str]())
    return png(figure), notes


def _panel(title: str, draw: Callable[..., None], *shown: object) -> Figure:
    figure, [ax] = new_figure(title, (5.5, 4))
    draw(ax, *shown)
    return figure


def _makers(findings: Findings) -> dict[str, Maker]:
    summary, stored = findings.summary, findings.stored
    target, name, data = target_of(summary), model_name(summary), summary["data"]
    rows = f"{data}, {'held-out' if summary['holdout'] else 'training'} rows"
    names = {
        "model": name,
        "baseline": "logistic regression",
        "unsearched": unsearched_name(summary),
    }
    curves = {label: c for key, label in names.items() if (c := findings.deciding.curves.get(key))}
    figures: dict[str, Maker] = {
        "roc.png": partial(roc_figure, f"ROC: {rows}", curves, target, stored.threshold),
        "lift.png": partial(_panel, f"Lift: {rows}", draw_lift, curves, target),
        "score-line.png": partial(_panel, f"Scores: {rows}", draw_score_line, curves[name], target),
    }
    if findings.history:
        searched = search_name(summary)
        title = f"{searched} on {stored.evidence.source}, training rows"
        figures["trajectory.png"] = partial(
            trajectory_figure, title, {searched: (findings.history, target)}
        )
    if stored.evidence.model in MODELS and kind_of(stored.evidence.model).has_curves:
        columns = [driver["column"] for driver in summary["drivers"]]
        most = HURRIED_PANELS if summary["settings"].get("time_limit") else MOST_PANELS
        title = f"Scorecard: {data}" + f", the {most} strongest columns" * (len(columns) > most)
        figures["scorecard.png"] = partial(scorecard_figure, title, stored, columns[:most])
    if summary["card"] and summary["search"] and (lengths := summary["search"]["lengths"]):
        ceiling = findings.ceiling() if findings.ceiling else None
        title, asked = f"What brevity costs: {data}, inner folds", len(stored.weights)
        figures["questions.png"] = partial(brevity_figure, title, lengths, asked, ceiling, target)
    if findings.formula_history:
        title = f"Formulas: {data}, training rows"
        figures["formulas.png"] = partial(formulas_figure, title, findings.formula_history)
    return figures
