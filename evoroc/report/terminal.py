"""What the commands print. Users' text is never read as markup or as escape codes."""

from collections.abc import Iterable

from rich.console import Console
from rich.table import Table
from rich.text import Text

from evoroc.evidence.structure import Block, Compared, Summary, deciding_block
from evoroc.report import card_text, sentences
from evoroc.report.sentences import visible
from evoroc.target import Target

WIDEST_TABLE = 120


def say(lines: Iterable[str], *, aside: bool = False, style: str = "") -> None:
    """To standard output, or with `aside` to standard error."""
    console = Console(stderr=aside, soft_wrap=True)
    for line in lines:
        console.print(Text(visible(line), style))


def warn(messages: Iterable[str]) -> None:
    say((f"Warning: {message}" for message in messages), aside=True, style="yellow")


def show_table(rows: list[list[str]]) -> None:
    table = Table(*rows[0], box=None, pad_edge=False)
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


def show_run(summary: Summary, folder: str) -> None:
    say([sentences.data_line(summary), f"Target: {sentences.target_of(summary)}", ""])
    if summary["formulas"]:
        say(["Formulas:", *(f"  {formula}" for formula in summary["formulas"]), ""])
    if summary["search"] and summary["search"]["models"]:
        show_table(sentences.contest_table(summary))
        say([sentences.CONTEST, ""])
    if card := summary["card"]:
        show_table(card_text.question_rows(card))
        say([card_text.rule(summary), ""], style="bold")
        show_table(card_text.cut_off_rows(card, 5))
        say([""])
    show_table(sentences.rate_table(summary))
    say(["", *sentences.search_lines(summary), *sentences.gain_lines(summary), ""])
    block = deciding_block(summary)
    rows = f"{block['rows']:,} {'held-out' if summary['holdout'] else 'training'} rows"
    _show_threshold(summary["threshold"], rows, block)
    say([*sentences.verdict_lines(summary), f"Saved in {folder}; open report.html there.", ""])
    say([f"{summary['headline']['text']}.", summary["advice"]], style="bold")


def show_evaluation(block: Block, source: str, target: Target, threshold: float) -> None:
    say([f"{source}: {block['rows']:,} rows, {block['positives']:,} positive", f"Target: {target}"])
    say(f"{target.measure_name(m)}: {sentences.with_interval(block, m)}" for m in target.measures)
    _show_threshold(threshold, "these rows", block)
    useless = block["headline"]["tone"] == "useless"
    if not useless or block["verdict"] == "missed":
        say([f"On these rows the target is {'met' if block['met'] else 'missed'}."])
        say([f"Verdict for more rows like them: {block['verdict']}."], style="bold")
    if useless:
        say([f"{block['headline']['text']}, so do not use it."], style="bold")


def show_comparison(summary: Compared, folder: str) -> None:
    say([sentences.data_line(summary), f"Target: {sentences.target_of(summary)}"])
    say([f"Held-out % over {summary['folds']} folds, ± one standard error; 95% intervals.", ""])
    show_table(sentences.comparison_table(summary))
    say(["", *sentences.comparison_lines(summary), f"Saved in {folder}."])


def _show_threshold(threshold: float, rows: str, block: Block) -> None:
    ranges = " (95% intervals)" if "intervals" in block else ""
    say([f"At the threshold {threshold:.4g}, on {rows}{ranges}:"])
    say(f"  {name:14}{text}" for name, text in sentences.threshold_rates(block))
