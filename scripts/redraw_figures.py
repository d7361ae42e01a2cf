"""Redraw docs/figures/, or only the parts named: speed, trajectory, paper.

The speed chart shows speed.csv there, which scripts/benchmarks/speed.py measures.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl

from evoroc.drawing.canvas import BLUE, GREY, new_figure, png

FIGURES = Path(__file__).resolve().parents[1] / "docs/figures"


def from_command(command: str, pattern: str) -> None:
    """The pictures that a command draws with its defaults, on synthetic set 1."""
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([sys.executable, "-m", "evoroc", command, "--out", scratch], check=True)
        for picture in Path(scratch).glob(pattern):
            shutil.copy(picture, FIGURES)


def speed_chart() -> None:
    timings = pl.read_csv(FIGURES / "speed.csv")
    title = "Microseconds on one thread, synthetic 50,000 × 35 (shorter is faster)"
    figure, axes = new_figure(title, (9, 2.8), columns=2, left=0.15, wspace=0.5, bottom=0.05)
    names = {"fitness": "scoring a candidate", "search": "a whole search, for each child"}
    for ax, (task, name) in zip(axes, names.items(), strict=True):
        rows = timings.filter(task=task)
        costs = dict(zip(rows["peer"], rows["theirs"], strict=True)) | {"evoroc": rows["ours"][0]}
        bars = ax.barh(list(costs), list(costs.values()), color=[GREY] * len(rows) + [BLUE])
        ax.bar_label(bars, fmt="{:,.0f}", padding=3)
        ax.set(xticks=[], xlim=(0, 1.2 * max(costs.values())))
        ax.set_title(name, size=10)
        ax.spines["bottom"].set_visible(False)
        ax.invert_yaxis()
    (FIGURES / "speed.png").write_bytes(png(figure))


PARTS = {
    "speed": speed_chart,
    "trajectory": lambda: from_command("evolve", "trajectory.png"),
    "paper": lambda: from_command("compare", "figure*.png"),
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
