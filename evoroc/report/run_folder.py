"""Writing a run folder, and reading its history back."""

import csv
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec

from evoroc.errors import InputError
from evoroc.models.registry import kinds
from evoroc.report.atomic import atomic_folder, check_folder
from evoroc.report.spreadsheet import as_csv
from evoroc.scoring.file import FILE_NAME, encode

if TYPE_CHECKING:
    from evoroc.evaluation.summary import Findings


def file_names() -> tuple[str, ...]:
    """All that a run folder may hold."""
    figures = ["trajectory.png", "roc.png", "formulas.png", "trade.png"]
    figures += [name for kind in kinds().values() for name in kind.captions]
    return FILE_NAME, "summary.json", "history.csv", "points.csv", "report.html", *figures


class _HistoryRow(msgspec.Struct):
    phase: str
    evaluations: int
    best: float
    median: float
    worst: float
    in_gap: int
    ca_at_cr: float | None
    cr_at_ca: float | None
    restart: int
    diversity: float | None = None
    survival: float | None = None
    unseen_ca_at_cr: float | None = None
    unseen_cr_at_ca: float | None = None


def write_run(
    findings: "Findings",
    recipe: str,
    path: Path,
    *,
    force: bool,
    pictures: dict[str, bytes] | None = None,
) -> None:
    """`pictures` are those of `draw_run`, where they have been drawn elsewhere."""
    from evoroc.report.page import render_page

    check_folder(path, FILE_NAME, force)
    if pictures is None:
        from evoroc.report.run_figures import draw_run

        pictures = draw_run(findings)
    with atomic_folder(path, file_names(), force) as folder:
        (folder / FILE_NAME).write_text(encode(findings.stored), encoding="utf-8")
        (folder / "summary.json").write_text(as_json(findings.summary) + "\n", encoding="utf-8")
        with (folder / "history.csv").open("w", newline="", encoding="utf-8") as stream:
            writer = csv.DictWriter(stream, _HistoryRow.__struct_fields__, lineterminator="\n")
            writer.writeheader()
            writer.writerows(findings.history)
        if lines := findings.stored.lines():
            (folder / "points.csv").write_bytes(as_csv(lines))
        for name in set(file_names()) & set(pictures):
            (folder / name).write_bytes(pictures[name])
        page = render_page(findings, pictures, recipe)
        (folder / "report.html").write_text(page, encoding="utf-8", errors="replace")


def as_json(value: Any) -> str:
    return json.dumps(value, indent=2, allow_nan=False)


def files_of(run: Path) -> list[Path]:
    """Here and below, `run` is a run folder or its model.json."""
    return [run, *(history_path(run).with_name(name) for name in file_names())]


def history_path(run: Path) -> Path:
    return (run if run.is_dir() else run.parent) / "history.csv"


def read_history(run: Path) -> list[dict[str, Any]]:
    path = history_path(run)
    try:
        with path.open(newline="", encoding="utf-8-sig") as stream:
            rows = [
                {name: cell or None for name, cell in row.items()} for row in csv.DictReader(stream)
            ]
        return list(
            map(
                msgspec.structs.asdict,
                msgspec.convert(
                    rows, Annotated[list[_HistoryRow], msgspec.Meta(min_length=1)], strict=False
                ),
            )
        )
    except (OSError, UnicodeError, csv.Error, msgspec.ValidationError) as error:
        raise InputError(f"Cannot read {path} ({error}). Name a whole run folder.") from None
