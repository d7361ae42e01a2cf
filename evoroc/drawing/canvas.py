"""One look for all figures, without pyplot and without touching Matplotlib's global settings."""

import io
import re
import threading
import warnings
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from evoroc.wording import visible

# Okabe and Ito's palette, which colour-blind readers can tell apart. Dashes differ as well.
BLUE, ORANGE, GREEN, PURPLE, SKY, RED, GREY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#666666",
)
COLOURS = (BLUE, ORANGE, GREEN, PURPLE, RED, SKY, GREY)
DASHES = ("-", "--", "-.", ":")
PERCENT = "%"

_rendering = threading.Lock()


def plain(text: str, most: int = 70) -> str:
    """Users' text as a label: short, and never taken for mathematics."""
    shown = visible(text)
    return (shown if len(shown) <= most else shown[: most - 1] + "…").replace("$", r"\$")


def line_style(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number % len(COLOURS)], "linestyle": DASHES[number % len(DASHES)]}


def new_figure(
    title: str, size: tuple[float, float], rows: int = 1, columns: int = 1, **grid: Any
) -> tuple[Figure, list[Axes]]:
    """With fixed margins: a layout engine would draw everything twice."""
    figure, (width, height) = Figure(size, dpi=100), size
    margins = {
        "left": 0.9 / width,
        "right": 1 - 0.25 / width,
        "bottom": 0.6 / height,
        "top": 1 - 0.7 / height,
    }
    sharex = grid.pop("sharex", False)
    axes = figure.subplots(rows, columns, sharex=sharex, squeeze=False, gridspec_kw=margins | grid)
    figure.text(0.5, 1 - 0.3 / height, plain(title, int(11 * width)), ha="center", size=11.5)
    for ax in axes.flat:
        ax.spines[["top", "right"]].set_visible(False)
        ax.set_title("", y=1)  # a fixed place spares a pass over every tick
    return figure, list(axes.flat)


def label_axes(ax: Axes, x: str, y: str) -> None:
    """A label that ends in PERCENT gets its ticks as percentages."""
    for axis, label in ((ax.xaxis, x), (ax.yaxis, y)):
        axis.set_label_text(label)
        if label.endswith(PERCENT):
            axis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:.4g}"))
    ax.grid(color="#e8e8e8")
    ax.set_axisbelow(True)


def legend(ax: Axes, place: Any) -> None:
    """Labels are set afterwards, since Matplotlib hides one that begins with an underscore."""
    drawn = (*ax.lines, *ax.patches, *ax.collections)
    artists = [a for a in drawn if not re.fullmatch(r"(_child\d+|_nolegend_)?", str(a.get_label()))]
    box = ax.legend(artists, [" "] * len(artists), loc=place, fontsize=9, edgecolor="#cccccc")
    for text, artist in zip(box.get_texts(), artists, strict=True):
        text.set_text(artist.get_label())


def png(figure: Figure) -> bytes:
    stream = io.BytesIO()
    with _rendering, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(
            stream, format="png", metadata={"Software": None}, pil_kwargs={"compress_level": 3}
        )
    return stream.getvalue()
