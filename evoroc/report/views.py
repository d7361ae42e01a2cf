"""What is shown of a run, a model, an evaluation and a comparison, as lines and tables."""

import math
from collections.abc import Sequence

from evoroc.evaluation.structure import (
    Business,
    Compared,
    Summary,
    deciding_block,
)
from evoroc.evaluation.validation import Validation
from evoroc.models.base import Basis, Line
from evoroc.models.kind import Section
from evoroc.models.registry import kind_of
from evoroc.report import business_text, impact_text, method_text, sentences, validation_text
from evoroc.runtime.display import Bold, View
from evoroc.scoring.file import StoredModel
from evoroc.wording import listed, percent

SHOWN_DRIVERS, SHOWN_LINES = 5, 16


def run_view(summary: Summary, *, verbose: bool = False) -> View:
    """What a user acts on: the result and the model."""
    target, kind = sentences.target_of(summary), kind_of(summary["chosen"])
    yield from map(
        Bold, [summary["opening"], f"{summary['headline']['text']}. {summary['advice']}"]
    )
    model = f"Target: {target}. Model: {sentences.model_name(summary)}."
    yield from ["", f"{sentences.data_line(summary)}. {model}", sentences.rows_line(summary)]
    integers = kind.stored.integer_scores and "value" not in summary["counted_by"]
    delivered = sentences.delivery_rows(deciding_block(summary), target, summary["counted_by"])
    yield _at(delivered, summary["threshold"], integers, kind.stored)
    for reference in filter(None, (summary.get("original"), summary["champion"])):
        yield business_text.reference_line(summary, reference, target)
    yield from [*sentences.baseline_lines(summary), *sentences.money_lines(summary)]
    yield from [*sentences.floor_lines(summary), *sentences.verdict_lines(summary), ""]
    if section := kind.section(summary):
        yield from [section.table, Bold(section.rule), *filter(None, [section.in_brief])]
    elif summary["synthetic"] and method_text.method_rows(summary):
        yield from method_text.stand_in_view(summary)
    else:
        yield business_text.driver_rows(summary["drivers"][:SHOWN_DRIVERS])
        yield from [f"Formulas: {'; '.join(summary['formulas'])}"] * bool(summary["formulas"])
    yield from ["", *_groups(summary)]
    if verbose:
        yield from _details(summary, section)
    yield from sentences.search_notes(summary)


def _details(summary: Summary, section: Section | None) -> View:
    yield from _budgets(summary)
    if champion := summary["champion"]:
        yield from [business_text.switch_rows(champion), ""]
    if section and section.details and not section.in_brief:
        yield from [list(section.details), ""]
    if summary["search"] and summary["search"]["models"]:
        yield from [sentences.selection_table(summary), sentences.SELECTION_NOTE, ""]
    if not summary["synthetic"] and (methods := method_text.method_rows(summary)):
        yield from [methods, ""]
    yield sentences.rate_table(summary)
    yield from business_text.ranking_lines(deciding_block(summary), summary["counted_by"])
    yield from [*sentences.unsearched_lines(summary), *sentences.search_lines(summary), ""]


def model_view(model: StoredModel) -> View:
    """What it is, and the first lines of its table."""
    evidence, label = model.evidence, model.label
    name = f"{evidence.model} {model.kind.noun or 'model'}"
    yield Bold(f"An evoroc {name} for {model.target}, trained by {evidence.method}.")
    at = f"from a {model.basis.score_noun} of {math.ceil(model.threshold)}"
    if not model.cuts_integers:
        at = f"from a score of {model.threshold:,.6g}"
    elif model.basis.negated_as:
        at = model.flagged_scores(model.threshold)
    sure = (
        evidence.confidence
        and f", which is guaranteed with {percent(evidence.confidence)} confidence"
    )
    yield f"It looks for {label.name} = {label.positive}, and flags {at}{sure or ''}."
    yield f"It reads {listed(model.features, 20)}."
    if lines := model.lines():
        yield line_rows(lines[:SHOWN_LINES])
    if len(lines) > SHOWN_LINES:
        yield f"These are {SHOWN_LINES} of the {len(lines):,} lines of model.table()."


def line_rows(lines: Sequence[Line]) -> list[list[str]]:
    """Lines of a model's table under their header, or nothing where there are none."""
    if not lines:
        return []
    names = [n for n in lines[0] if n != "note" and any(own.get(n) is not None for own in lines)]
    return [names, *([_cell(line.get(name)) for name in names] for line in lines)]


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return listed(value)
    return "" if value is None else str(value)


def evaluation_view(found: Validation) -> View:
    result, model, labelled = found.summary, found.stored, found.labelled
    target, counted_by = model.target, result["counted_by"]
    yield Bold(result["opening"])
    useless = labelled and result["headline"]["tone"] == "useless"
    if labelled:
        yield Bold(f"{result['headline']['text']}{', so do not use it' * useless}.")
    yield from [Bold(result["recommendation"]["text"]), ""]
    yield validation_text.rows_line(result, found.source) + sentences.counting(counted_by)
    yield from [f"Target: {target}. Brackets hold 95% intervals.", ""]
    yield from _budgets(result) if labelled else ()
    for reference in filter(None, (result["champion"], result["against"])):
        yield business_text.reference_line(result, reference, target)
        yield from [business_text.switch_rows(reference), ""]
    yield from [*_groups(result), *found.notes]
    yield from [validation_text.period_rows(result), ""] if result["periods"] else ()
    delivered = validation_text.promise_rows(result, model)
    yield _at(delivered, model.threshold, model.cuts_integers, type(model.basis))
    yield from business_text.ranking_lines(result, counted_by) if labelled else ()
    for measure in target.measures if labelled else ():
        name = sentences.measure_name(target, measure, counted_by)
        name += ", if these rows set the threshold"
        name += sentences.TIES_SPLIT * ("ties_split" in result)
        yield f"{name}: {sentences.with_interval(sentences.as_compared(result), measure)}"
    yield business_text.drift_line(result["psi"], result["score_psi"])
    # One rate can hold by flagging too few, so there the headline alone judges.
    if labelled and target.two_sided and (not useless or result["verdict"] == "missed"):
        yield f"On these rows the target is {'met' if result['met'] else 'missed'}."
        yield Bold(f"Verdict for more rows like them: {result['verdict']}.")


def comparison_view(summary: Compared) -> View:
    yield f"{sentences.data_line(summary)}. {sentences.label_line(summary)}"
    yield f"Target: {sentences.target_of(summary)}"
    yield f"Held-out % over {summary['folds']} folds, ± one standard error; 95% intervals."
    yield from ["", sentences.comparison_table(summary), "", *sentences.comparison_lines(summary)]


def with_warnings(view: View, warnings: list[str]) -> View:
    return [*view, *(f"Warning: {message}" for message in warnings)]


def _budgets(figures: Business) -> View:
    title = f"Flagging the riskiest first, {business_text.EACH}:"
    return [title, business_text.budget_rows(figures), ""]


def _groups(figures: Business) -> View:
    counted_by = figures["counted_by"]
    for impact in figures["impact"]:
        yield impact_text.impact_rows(impact, counted_by)
        yield from [*impact_text.impact_lines(impact), ""]
    for column, groups in figures["by_columns"].items():
        yield from [business_text.group_rows(column, groups, counted_by), ""]


def _at(
    rows: list[list[str]], threshold: float, integers: bool, basis: type[Basis]
) -> list[list[str]]:
    """The rates' table, with the threshold in its first cell."""
    (name, *header), total = rows[0], math.ceil(threshold)
    at = f"From a {basis.score_noun} of {total}" if integers else f"{name} {threshold:,.6g}"
    if integers and basis.negated_as:
        at = f"Up to a {basis.negated_as.replace('_', ' ')} of {-total}"
    return [[at, *header], *rows[1:]]
