"""Speed and memory, as ratios within one run. Run it on an otherwise idle machine.

With no parts named, it runs them all and redraws docs/figures/speed.png.
"""

import argparse
import os
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

# A pinned BLAS kernel would slow the peers, and must go before NumPy loads.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import numpy as np
import pandas as pd
import speed_commands
import speed_fits
import speed_kernels
import speed_search
from markdown_tables import markdown
from public_tables import TABLES
from speed_checkout import beside
from speed_timing import Timing
from threadpoolctl import threadpool_limits

import evoroc

ROOT = Path(__file__).resolve().parents[2]
PARTS: dict[str, Callable[..., Iterator[Timing]]] = {
    "fitness": speed_search.fitness,
    "search": speed_search.search,
    "race": speed_search.race,
    "emphasis": speed_search.emphasis,
    "kernels": speed_kernels.kernels,
    "wide": speed_fits.wide,
    "scoring": speed_fits.scoring,
    "threads": speed_fits.threads,
    "command": speed_commands.command,
    "first": speed_commands.first,
    "answers": speed_commands.answers,
    "reading": speed_commands.reading,
    "categories": speed_commands.categories,
    "limit": speed_commands.limit,
    "scale": speed_commands.scale,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES, help="of the race")
    parser.add_argument("--beside", type=Path, help="time the gap and the search in this checkout")
    asked = parser.parse_args()
    if unknown := set(asked.parts) - set(PARTS):
        parser.error(f"no part is called {min(unknown)}")
    everything = not asked.parts and not asked.beside
    parts = PARTS | {"race": partial(speed_search.race, asked.tables)}
    runs = [parts[name]() for name in (parts if everything else asked.parts)]
    runs += [beside(asked.beside)] if asked.beside else []
    warnings.simplefilter("ignore", evoroc.InputWarning)
    with threadpool_limits(1):
        timings = pd.DataFrame(timing for run in runs for timing in run)
    timings["ratio"] = timings["theirs"] / timings["ours"]
    shown = timings.set_index("task")[["data", "peer"]]
    for side in ("theirs", "ours"):
        amounts = zip(timings[side], timings["unit"], strict=True)
        shown[side] = [
            f"{float(f'{n:.3g}'):,g} {unit}" if n < np.inf else "never" for n, unit in amounts
        ]
    shown["theirs ÷ ours"] = [f"{ratio:.2f}" for ratio in timings["ratio"]]
    shown["ours ÷ theirs"] = [f"{ratio:.2f}" for ratio in timings["ours"] / timings["theirs"]]
    print(markdown(shown))
    for peer, ratios in timings[timings["task"] == "race"].groupby("peer")["ratio"]:
        print(f"\nThe race's median ratio against {peer}: {ratios.median():.1f}")
    if everything:
        charted = timings.query("data == 'set1' and task in ('fitness', 'search')")
        charted[["task", "peer", "theirs", "ours"]].round(1).to_csv(
            ROOT / "docs/figures/speed.csv", index=False
        )
        subprocess.run([sys.executable, ROOT / "scripts/redraw_figures.py", "speed"], check=True)


if __name__ == "__main__":
    main()
