"""Writing what `evaluate` found: summary.json and report.html."""

import json
from pathlib import Path

from evoroc.errors import InputError
from evoroc.evaluation.validation import Validation
from evoroc.report.atomic import atomic_folder, check_folder
from evoroc.report.run_folder import as_json
from evoroc.scoring.file import FILE_NAME
from evoroc.wording import option

FILES = SUMMARY_FILE, PAGE_FILE = "summary.json", "report.html"


def check_validation_folder(path: Path, force: bool) -> None:
    """A run folder has files of the same names, and so may a user's own."""
    check_folder(path, SUMMARY_FILE, True)
    if not (path / SUMMARY_FILE).exists():
        return
    if (path / FILE_NAME).exists() or not _is_validation(path / SUMMARY_FILE):
        raise InputError(
            f"{path} holds a run or other files, which a validation never replaces. Give "
            f"{option('out')} a new or an empty folder."
        )
    if not force:
        raise InputError(
            f"{path} already holds a validation. Add {option('force', True)}, or change "
            f"{option('out')}."
        )


def _is_validation(file: Path) -> bool:
    try:
        return {"recommendation", "promised", "psi"} <= json.loads(file.read_bytes()).keys()
    except (OSError, ValueError, AttributeError, RecursionError):
        return False


def write_validation(found: Validation, recipe: str, path: Path, *, force: bool) -> list[str]:
    """Returns any note on the figures."""
    from evoroc.report.page import render_validation
    from evoroc.report.run_figures import draw_all
    from evoroc.report.validation_figures import validation_makers

    check_validation_folder(path, force)
    pictures = draw_all(validation_makers(found), notes := list[str]())
    with atomic_folder(path, FILES, force) as folder:
        (folder / SUMMARY_FILE).write_text(as_json(found.summary) + "\n", encoding="utf-8")
        page = render_validation(found, pictures, recipe)
        (folder / PAGE_FILE).write_text(page, encoding="utf-8", errors="replace")
        check_validation_folder(path, force)  # a run may have been saved there meanwhile
    return notes
