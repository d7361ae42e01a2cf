"""Speed and memory, as ratios within one run. Run it on an otherwise idle machine.

With no parts named, it runs them all and redraws figures/speed.png.
"""

import argparse
import os
from pathlib import Path

# A pinned BLAS kernel would slow the peers, and must go before NumPy loads.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import numpy as np
import pandas as pd
import speed_commands
import speed_search
from markdown_tables import markdown
from threadpoolctl import threadpool_limits

from evoroc.report.canvas import BLUE, GREY, new_figure, png

CHART = Path(__file__).resolve().parents[2] / "figures" / "speed.png"
PARTS = {
    "fitness": speed_search.fitness,
    "search": speed_search.search,
    "race": speed_search.race,
    "emphasis": speed_search.emphasis,
    "threads": speed_search.threads,
    "command": speed_commands.command,
    "reading": speed_commands.reading,
    "scale": speed_commands.scale,
}


def draw_chart(timings: pd.DataFrame) -> None:
    title = "Microseconds on one thread, synthetic 50,000 × 35 (shorter is faster)"
    figure, axes = new_figure(title, (9, 2.8), columns=2, left=0.15, wspace=0.5, bottom=0.05)
    names = {"fitness": "scoring a candidate", "search": "a whole search, for each child"}
    for ax, (task, name) in zip(axes, names.items(), strict=True):
        rows = timings[(timings["task"] == task) & (timings["data"] == "set1")]
        costs = dict(zip(rows["peer"], rows["theirs"], strict=True)) | {
            "evoroc": rows["ours"].iloc[0]
        }
        bars = ax.barh(list(costs), list(costs.values()), color=[GREY] * len(rows) + [BLUE])
        ax.bar_label(bars, fmt="{:,.0f}", padding=3)
        ax.set(xticks=[], xlim=(0, 1.15 * max(costs.values())))
        ax.set_title(name, size=10)
        ax.spines["bottom"].set_visible(False)
        ax.invert_yaxis()
    CHART.write_bytes(png(figure))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parts = parser.parse_args().parts
    with threadpool_limits(1):
        timings = pd.DataFrame(timing for part in parts or PARTS for timing in PARTS[part]())
    timings["ratio"] = timings["theirs"] / timings["ours"]
    shown = timings.set_index("task")[["data", "peer"]]
    for side in ("theirs", "ours"):
        amounts = zip(timings[side], timings["unit"], strict=True)
        shown[side] = [
            f"{float(f'{n:.3g}'):,g} {unit}" if n < np.inf else "never" for n, unit in amounts
        ]
    print(markdown(shown.assign(ratio=[f"{ratio:.2f}" for ratio in timings["ratio"]])))
    for peer, ratios in timings[timings["task"] == "race"].groupby("peer")["ratio"]:
        print(f"\nThe race's median ratio against {peer}: {ratios.median():.1f}")
    if not parts:
        draw_chart(timings)


if __name__ == "__main__":
    main()
