"""What the commands print. Users' text is never read as markup or as escape codes."""

from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from evoroc.evaluation.structure import Compared, Summary
from evoroc.report.views import comparison_view, run_view
from evoroc.runtime.display import WIDEST_TABLE, View, print_view
from evoroc.wording import visible


def say(lines: Iterable[str], *, stderr: bool = False, style: str = "") -> None:
    """To standard output, or with `stderr` to standard error."""
    console = Console(stderr=stderr, soft_wrap=True)
    for line in lines:
        console.print(Text(visible(line), style))


def warn(messages: Iterable[str]) -> None:
    say((f"Warning: {message}" for message in messages), stderr=True, style="yellow")


def show(view: View) -> None:
    console = Console()
    if not console.is_terminal:
        console.width = WIDEST_TABLE
    print_view(view, console)


def show_columns(columns: dict[str, str], most: int = 12) -> None:
    by_reading: dict[str, list[str]] = {}
    for name, reading in columns.items():
        by_reading.setdefault(reading, []).append(name)
    for reading, names in by_reading.items():
        rest = f" and {len(names) - most:,} more (see summary.json)" if len(names) > most else ""
        say([f"Read as {reading}: {', '.join(names[:most])}{rest}"], stderr=True, style="dim")


def show_run(summary: Summary, folder: str, warnings: list[str], *, verbose: bool = False) -> None:
    show(run_view(summary, verbose=verbose))
    warn(warnings)
    say([f"Saved in {folder}; open report.html there for the rest."], style="bold")


def show_comparison(summary: Compared, folder: str) -> None:
    show([*comparison_view(summary), f"Saved in {folder}."])
