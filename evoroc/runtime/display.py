"""Showing a result in the terminal or in a notebook. Users' text is never read as markup."""

import html
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from evoroc.options import switch
from evoroc.wording import option, visible

WIDEST_TABLE = 120


class Bold(str):
    """A line that stands out."""


View = Iterable[str | Sequence[Sequence[str]]]  # lines, and tables with a header row


class Viewable:
    """A result that prints as text, and shows as HTML in a notebook."""

    def __view__(self) -> View:
        raise NotImplementedError

    def __str__(self) -> str:
        from rich.console import Console

        console = Console(width=WIDEST_TABLE, color_system=None, force_jupyter=False)
        with console.capture() as captured:
            print_view(self.__view__(), console)
        return "\n".join(line.rstrip() for line in captured.get().splitlines()).strip()

    def _repr_html_(self) -> str:
        # Notebooks typeset what stands between two dollar signs, except in these classes.
        parts = "".join(_as_html(part) for part in self.__view__() if part)
        return f'<div class="tex2jax_ignore mathjax_ignore" style="max-width:60em">{parts}</div>'


def print_view(view: View, console: Any) -> None:
    """On a console of Rich's."""
    from rich.table import Column, Table
    from rich.text import Text

    for part in view:
        if isinstance(part, str):
            console.print(Text(visible(part), "bold" * isinstance(part, Bold)), soft_wrap=True)
            continue
        table = Table(*(Column(Text(visible(name))) for name in part[0]), box=None, pad_edge=False)
        for row in part[1:]:
            table.add_row(*(Text(visible(cell)) for cell in row))
        console.print(table)


def _as_html(part: str | Sequence[Sequence[str]]) -> str:
    def element(tag: str, text: str, style: str = "text-align:left") -> str:
        return f'<{tag} style="{style}">{html.escape(visible(text))}</{tag}>'

    if isinstance(part, str):
        return element("p", part, "margin:.3em 0" + ";font-weight:bold" * isinstance(part, Bold))
    header, *rows = (
        f"<tr>{''.join(element('td' if place else 'th', cell) for cell in row)}</tr>"
        for place, row in enumerate(part)
    )
    body = f"<thead>{header}</thead><tbody>{''.join(rows)}</tbody>"
    return f'<table style="margin:.6em 0;table-layout:auto">{body}</table>'


@contextmanager
def python_progress(doing: str, wanted: object) -> Iterator[Callable[[float], None] | None]:
    """A bar on standard error, to be called with the share that is done.

    It is tqdm's, since Rich's needs widgets in a notebook.
    """
    if wanted is None or not switch(option("progress"), wanted):
        yield None
        return
    from tqdm import tqdm

    with tqdm(desc=doing, total=100, miniters=1, bar_format="{l_bar}{bar:30}| {elapsed}") as bar:
        yield lambda share: bar.update(max(0, min(100, int(100 * share)) - bar.n))
        bar.update(100 - bar.n)
