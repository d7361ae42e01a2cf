"""Drawing a scorecard: each column's bins, with their points, rows and share of positives."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evoroc.drawing.canvas import BLUE, GREY, ORANGE, plain
from evoroc.models.scorecard.report import by_column

WIDTH, LINE_HEIGHT, TOP, BOTTOM = 9.0, 0.2, 0.95, 0.35  # in inches
LABELS, PANEL, BETWEEN = 3.4, 1.1, 0.28
MOST_LINES = 90
PANELS = (
    ("points", "Points", "{:,}", BLUE),
    ("share", "Share of rows", "{:.1%}", GREY),
    ("positive_share", "Positive", "{:.1%}", ORANGE),
    ("woe", "WoE", "{:+.2f}", GREY),
)


def bins_figure(title: str, bins: list[dict[str, Any]]) -> Figure:
    """One long list, so that all columns share each scale."""
    headings, lines, place = dict[float, str](), dict[float, dict[str, Any]](), 0.0
    columns = by_column(bins)
    for name, own in columns.items():
        if lines and place + len(own) > MOST_LINES:
            title += f", the first {len(headings)} of {len(columns)} columns"
            break
        rows, iv = (sum(line[field] or 0 for line in own) for field in ("rows", "iv"))
        headings[place] = plain(name, 80) + f"   (IV {iv:.3f})" * bool(rows)
        for step, line in enumerate(own[:MOST_LINES], start=1):
            lines[place + step] = line | {"share": line["rows"] / rows if rows else None}
        place = max(lines) + 1.4
    height = TOP + BOTTOM + LINE_HEIGHT * place
    figure = Figure((WIDTH, height), dpi=100)
    figure.text(0.5, 1 - 0.3 / height, plain(title, 95), ha="center", size=11.5)
    for number, panel in enumerate(PANELS):
        left = (LABELS + number * (PANEL + BETWEEN)) / WIDTH
        ax = figure.add_axes((left, BOTTOM / height, PANEL / WIDTH, LINE_HEIGHT * place / height))
        ax.set_ylim(place - 0.5, -0.5)
        _draw_panel(ax, lines, *panel)

    def level(at: float) -> float:
        return 1 - (TOP + LINE_HEIGHT * (at + 0.5)) / height

    for at, heading in headings.items():
        figure.text(0.15 / WIDTH, level(at), heading, va="center", size=9, weight="bold")
    for at, line in lines.items():
        figure.text(0.3 / WIDTH, level(at), plain(line["bin"], 48), va="center", size=8.5)
    return figure


def _draw_panel(
    ax: Axes, lines: dict[float, dict[str, Any]], field: str, name: str, form: str, colour: str
) -> None:
    figures = {at: line[field] for at, line in lines.items() if line[field] is not None}
    low, high = min([0, *figures.values()]), max([0, *figures.values()])
    span = high - low or 1
    ax.hlines(list(figures), 0, list(figures.values()), colour, linewidth=9)
    for at, own in figures.items():
        ax.text(max(own, 0) + 0.03 * span, at, form.format(own), va="center", size=8)
    ax.set_xlim(low, high + 0.25 * span)
    ax.set_title(name, loc="left", size=10, y=1)
    ax.set_axis_off()
