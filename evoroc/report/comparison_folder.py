"""Writing what `compare` found."""

import csv
import math
from pathlib import Path

from evoroc.report.atomic import atomic_folder, check_folder
from evoroc.report.paper_figures import FILES, draw_comparison
from evoroc.report.run_folder import as_json
from evoroc.training.comparison import MEASURES, CrossValidation

SUMMARY_FILE, FOLDS_FILE = "compare.json", "folds.csv"


def write_comparison(comparison: CrossValidation, path: Path, *, force: bool) -> list[str]:
    """Returns any note on the figures."""
    check_folder(path, SUMMARY_FILE, force)
    notes: list[str] = []
    pictures = draw_comparison(comparison, notes)
    with atomic_folder(path, (SUMMARY_FILE, FOLDS_FILE, *FILES), force) as folder:
        (folder / SUMMARY_FILE).write_text(as_json(comparison.summary) + "\n", encoding="utf-8")
        with (folder / FOLDS_FILE).open("w", newline="", encoding="utf-8") as stream:
            writer = csv.writer(stream, lineterminator="\n")
            writer.writerow(["method", "fold", *MEASURES, "failed"])
            for result in comparison.results:
                rates = ("" if math.isnan(rate) else rate for rate in result.rates)
                writer.writerow([result.method, result.fold + 1, *rates, int(bool(result.error))])
        for name, content in pictures.items():
            (folder / name).write_bytes(content)
    return notes
