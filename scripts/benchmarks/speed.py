"""Speed and memory, as ratios within one run. Run it on an otherwise idle machine.

With no parts named, it runs them all and redraws figures/speed.png.
"""

import argparse
import os
import subprocess
import sys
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

ROOT = Path(__file__).resolve().parents[2]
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
        charted = timings.query("data == 'set1' and task in ('fitness', 'search')")
        charted[["task", "peer", "theirs", "ours"]].round(1).to_csv(
            ROOT / "figures/speed.csv", index=False
        )
        subprocess.run([sys.executable, ROOT / "scripts/redraw_figures.py", "speed"], check=True)


if __name__ == "__main__":
    main()
