"""What the commands print. Users' text is never read as markup or as escape codes."""

import math
from collections.abc import Iterable

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from evoroc.evidence.structure import (
    Block,
    Business,
    Compared,
    Evaluation,
    Rival,
    Summary,
    deciding_block,
)
from evoroc.report import business_text, card_text, sentences
from evoroc.report.sentences import visible
from evoroc.target import Target

WIDEST_TABLE = 120
SHOWN_DRIVERS = 5


def say(lines: Iterable[str], *, aside: bool = False, style: str = "") -> None:
    """To standard output, or with `aside` to standard error."""
    console = Console(stderr=aside, soft_wrap=True)
    for line in lines:
        console.print(Text(visible(line), style))


def warn(messages: Iterable[str]) -> None:
    say((f"Warning: {message}" for message in messages), aside=True, style="yellow")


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
        say([f"Read as {reading}: {', '.join(names[:most])}{rest}"], aside=True, style="dim")


def show_run(summary: Summary, folder: str, warnings: list[str], *, verbose: bool = False) -> None:
    """What a manager asks comes first, then the cautions, then the search."""
    target, headline = sentences.target_of(summary), f"{summary['headline']['text']}."
    say([summary["opening"], f"{headline} {summary['advice']}", ""], style="bold")
    say(
        [sentences.data_line(summary), f"Target: {target}. Model: {sentences.model_name(summary)}."]
    )
    say([sentences.rows_line(summary), ""])
    _show_budgets(summary)
    _show_rival(summary, summary["champion"], target)
    if card := summary["card"]:
        show_table(card_text.question_rows(card))
        say([card_text.rule(summary), ""], style="bold")
        _show_part(card_text.cut_off_rows(summary, 5))
    else:
        _show_part(business_text.driver_rows(summary["drivers"][:SHOWN_DRIVERS]))
    if summary["formulas"] and not card:
        say(["Formulas:", *(f"  {formula}" for formula in summary["formulas"]), ""])
    _show_groups(summary)
    block = deciding_block(summary)
    whole = bool(card) and "value" not in summary["counted_by"]
    _show_delivery(block, target, summary["threshold"], whole)
    say([*sentences.money_lines(summary), *sentences.verdict_lines(summary)])
    warn(warnings)
    say([""])
    if summary["search"] and summary["search"]["models"]:
        _show_part(sentences.contest_table(summary), [sentences.CONTEST])
    details = [*sentences.gain_lines(summary), *sentences.search_lines(summary)]
    _show_part(sentences.rate_table(summary), details)
    say([f"{headline} Saved in {folder}; open report.html there."], style="bold")


def show_evaluation(
    result: Evaluation, source: str, target: Target, threshold: float, *, whole: bool
) -> None:
    """`whole` says that the scores are a card's totals."""
    useless = result["headline"]["tone"] == "useless"
    headline = result["headline"]["text"] + ", so do not use it" * useless
    say([result["opening"], f"{headline}.", ""], style="bold")
    counting = sentences.counting(result["counted_by"])
    say([f"{source}: {result['rows']:,} rows, {result['positives']:,} positive{counting}"])
    say([f"Target: {target}. Brackets hold 95% intervals.", ""])
    _show_budgets(result)
    _show_rival(result, result["champion"], target)
    _show_rival(result, result["against"], target)
    _show_groups(result)
    _show_delivery(result, target, threshold, whole)
    for measure in target.measures:
        name = f"{target.measure_name(measure)}, at a threshold set anew"
        name += " that keeps the target and splits no total" * whole
        say([f"{name}: {sentences.with_interval(result, measure)}"])
    say([business_text.drift_line(result["psi"], result["score_psi"])])
    if not useless or result["verdict"] == "missed":
        say([f"On these rows the target is {'met' if result['met'] else 'missed'}."])
        say([f"Verdict for more rows like them: {result['verdict']}."], style="bold")


def show_comparison(summary: Compared, folder: str) -> None:
    say([sentences.data_line(summary), f"Target: {sentences.target_of(summary)}"])
    say([f"Held-out % over {summary['folds']} folds, ± one standard error; 95% intervals.", ""])
    show_table(sentences.comparison_table(summary))
    say(["", *sentences.comparison_lines(summary), f"Saved in {folder}."])


def _show_part(rows: list[list[str]], lines: Iterable[str] = ()) -> None:
    show_table(rows)
    say([*lines, ""])


def _show_budgets(figures: Business) -> None:
    say([f"Contacting the riskiest first, {business_text.EACH}:"])
    _show_part(business_text.budget_rows(figures))


def _show_rival(figures: Business, rival: Rival | None, target: Target) -> None:
    if rival:
        say(business_text.rival_lines(figures, rival, target))
        _show_part(business_text.rival_rows(rival))


def _show_groups(figures: Business) -> None:
    if figures["by"]:
        _show_part(business_text.group_rows(figures))


def _show_delivery(block: Block, target: Target, threshold: float, whole: bool) -> None:
    header, *rows = sentences.delivery_rows(block, target)
    at = f"From a total of {math.ceil(threshold)}" if whole else f"{header[0]} {threshold:.4g}"
    show_table([[at, *header[1:]], *rows])
    say(business_text.ranking_lines(block))
