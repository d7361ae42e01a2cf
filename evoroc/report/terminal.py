"""What the commands print. Users' text is never read as markup or as escape codes."""

import math
from collections.abc import Iterable

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from evoroc.evaluation.structure import (
    Block,
    Business,
    Compared,
    Evaluation,
    Summary,
    deciding_block,
)
from evoroc.models.kind import Section
from evoroc.models.registry import kind_of
from evoroc.report import business_text, sentences
from evoroc.target import Target
from evoroc.wording import visible

WIDEST_TABLE = 120
SHOWN_DRIVERS = 5


def say(lines: Iterable[str], *, stderr: bool = False, style: str = "") -> None:
    """To standard output, or with `stderr` to standard error."""
    console = Console(stderr=stderr, soft_wrap=True)
    for line in lines:
        console.print(Text(visible(line), style))


def warn(messages: Iterable[str]) -> None:
    say((f"Warning: {message}" for message in messages), stderr=True, style="yellow")


def show_table(rows: list[list[str]]) -> None:
    table = Table(*(Column(Text(visible(name))) for name in rows[0]), box=None, pad_edge=False)
    for row in rows[1:]:
        table.add_row(*(Text(visible(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = WIDEST_TABLE
    console.print(table)


def show_columns(columns: dict[str, str], most: int = 8) -> None:
    by_reading: dict[str, list[str]] = {}
    for name, reading in columns.items():
        by_reading.setdefault(reading, []).append(name)
    for reading, names in by_reading.items():
        rest = f" and {len(names) - most:,} more (see summary.json)" if len(names) > most else ""
        say([f"Read as {reading}: {', '.join(names[:most])}{rest}"], stderr=True, style="dim")


def show_run(summary: Summary, folder: str, warnings: list[str], *, verbose: bool = False) -> None:
    """What a user acts on: the result, the model, the warnings, and where it is saved."""
    target, kind = sentences.target_of(summary), kind_of(summary["chosen"])
    say([summary["opening"], f"{summary['headline']['text']}. {summary['advice']}"], style="bold")
    model = f"Target: {target}. Model: {sentences.model_name(summary)}."
    say(["", f"{sentences.data_line(summary)}. {model}", sentences.rows_line(summary)])
    integers = kind.stored.integer_scores and "value" not in summary["counted_by"]
    _show_delivery(summary, deciding_block(summary), target, summary["threshold"], integers)
    if champion := summary["champion"]:
        say([business_text.reference_line(summary, champion, target)])
    say([*sentences.baseline_lines(summary), *sentences.money_lines(summary)])
    say([*sentences.verdict_lines(summary), ""])
    _show_model(summary, section := kind.section(summary))
    _show_groups(summary)
    if verbose:
        _show_details(summary, section)
    say(sentences.search_notes(summary))
    warn(warnings)
    say([f"Saved in {folder}; open report.html there for the rest."], style="bold")


def _show_model(summary: Summary, section: Section | None) -> None:
    if section:
        show_table(section.table)
        say([section.rule], style="bold")
        say([section.in_brief] * bool(section.in_brief))
    else:
        show_table(business_text.driver_rows(summary["drivers"][:SHOWN_DRIVERS]))
        say([f"Formulas: {'; '.join(summary['formulas'])}"] * bool(summary["formulas"]))
    say([""])


def _show_details(summary: Summary, section: Section | None) -> None:
    _show_budgets(summary)
    if champion := summary["champion"]:
        _show_part(business_text.switch_rows(champion))
    if section and section.details and not section.in_brief:
        _show_part(list(section.details))
    if summary["search"] and summary["search"]["models"]:
        _show_part(sentences.selection_table(summary), [sentences.SELECTION_NOTE])
    ranking = business_text.ranking_lines(deciding_block(summary), summary["counted_by"])
    details = [*ranking, *sentences.unsearched_lines(summary), *sentences.search_lines(summary)]
    _show_part(sentences.rate_table(summary), details)


def show_evaluation(
    result: Evaluation, source: str, target: Target, threshold: float, *, integers: bool
) -> None:
    """`integers` says that the scores are integers."""
    useless, counted_by = result["headline"]["tone"] == "useless", result["counted_by"]
    headline = result["headline"]["text"] + ", so do not use it" * useless
    say([result["opening"], f"{headline}.", ""], style="bold")
    counting = sentences.counting(counted_by)
    say([f"{source}: {result['rows']:,} rows, {result['positives']:,} positive{counting}"])
    say([f"Target: {target}. Brackets hold 95% intervals.", ""])
    _show_budgets(result)
    for reference in filter(None, (result["champion"], result["against"])):
        say([business_text.reference_line(result, reference, target)])
        _show_part(business_text.switch_rows(reference))
    _show_groups(result)
    _show_delivery(result, result, target, threshold, integers)
    say(business_text.ranking_lines(result, counted_by))
    for measure in target.measures:
        name = f"{sentences.measure_name(target, measure, counted_by)}, at a threshold set anew"
        name += sentences.TIES_SPLIT * ("ties_split" in result)
        say([f"{name}: {sentences.with_interval(sentences.as_compared(result), measure)}"])
    say([business_text.drift_line(result["psi"], result["score_psi"])])
    # One rate can hold by flagging too few, so there the headline alone judges.
    if target.two_sided and (not useless or result["verdict"] == "missed"):
        say([f"On these rows the target is {'met' if result['met'] else 'missed'}."])
        say([f"Verdict for more rows like them: {result['verdict']}."], style="bold")


def show_comparison(summary: Compared, folder: str) -> None:
    say([f"{sentences.data_line(summary)}. {sentences.label_line(summary)}"])
    say([f"Target: {sentences.target_of(summary)}"])
    say([f"Held-out % over {summary['folds']} folds, ± one standard error; 95% intervals.", ""])
    show_table(sentences.comparison_table(summary))
    say(["", *sentences.comparison_lines(summary), f"Saved in {folder}."])


def _show_part(rows: list[list[str]], lines: Iterable[str] = ()) -> None:
    show_table(rows)
    say([*lines, ""])


def _show_budgets(figures: Business) -> None:
    say([f"Flagging the highest scores first, {business_text.EACH}:"])
    _show_part(business_text.budget_rows(figures))


def _show_groups(figures: Business) -> None:
    if figures["by"]:
        _show_part(business_text.group_rows(figures))


def _show_delivery(
    figures: Business, block: Block, target: Target, threshold: float, integers: bool
) -> None:
    header, *rows = sentences.delivery_rows(block, target, figures["counted_by"])
    at = f"From a total of {math.ceil(threshold)}" if integers else f"{header[0]} {threshold:,.6g}"
    show_table([[at, *header[1:]], *rows])
