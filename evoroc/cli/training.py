"""The commands that start from a table: evolve, compare and sample."""

import itertools
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evoroc.cli import flags as f
from evoroc.cli.flags import OUTCOMES, READING, Given, flag, flags_of, takes
from evoroc.errors import INTERRUPTED, InputError
from evoroc.options import choice, count
from evoroc.report.atomic import atomic_file, check_folder, refuse_to_overwrite, unused_folder
from evoroc.settings import COMPARE_FOLDS, Roles, Settings, Source
from evoroc.target import Target
from evoroc.wording import option

if TYPE_CHECKING:
    from evoroc.tables.schema import Schema
    from evoroc.tables.table import Examples

STAND_INS = ("set1", "set2")


@takes(*flags_of(Target), *flags_of(Roles), *flags_of(Settings), *f.KIND_OPTIONS, *flags_of(Source))
def evolve(
    given: Given,
    data: f.TrainingData = None,
    labels: f.Labels = None,
    start: Annotated[Path | None, flag("Go on from this run, on the same data.", "RUN")] = None,
    like: Annotated[Path | None, flag("Repeat this run's settings on new data.", "RUN")] = None,
    out: f.OutFolder = None,
    force: f.Force = False,
    json: f.Json = False,
    verbose: f.Verbose = False,
) -> None:
    """Train for a target, and write a run folder."""
    from evoroc.cli.prefetch import Prefetcher

    prefetcher, files = Prefetcher(given), _files(data, labels)
    # Another run's columns and roles are only known after the imports.
    reading = (
        None
        if start or like
        else prefetcher.read(files, partial(_examples, data, labels, dict(given)))
    )
    prefetcher.begin_compiling()
    from evoroc.cli.watching import progress_bar, stop_on_interrupt
    from evoroc.report import terminal
    from evoroc.report.run_folder import as_json, write_run
    from evoroc.scoring.file import FILE_NAME
    from evoroc.search.monitor import Monitor
    from evoroc.training.pipeline import train
    from evoroc.training.repeating import saved_start
    from evoroc.training.request import Request

    prefetcher.prepare()
    saved = None if start is None else saved_start(start)
    request = Request.of(given if like is None else _like(like, data, labels, given), saved)
    out = _checked_out(out or unused_folder("run"), files, FILE_NAME, force)
    examples = _read(
        data, reading or partial(_examples, data, labels, given, request.roles, request.schema)
    )
    with stop_on_interrupt() as stop:
        terminal.show_columns(
            {column.name: column.describe() for column in examples.schema.columns}
        )
        with progress_bar("Training") as progress:
            prefetcher.finish_compiling(progress.announce)
            monitor = Monitor(None, progress, stop, progress.announce, prefetcher.began)
            findings = train(examples, request, monitor)
        pictures, asked = prefetcher.draw(findings), out
        if stop.is_set() and (out / FILE_NAME).exists():
            out, force = _unused_beside(out), False
        write_run(findings, given.command, out, force=force, pictures=pictures)
    if out != asked:
        terminal.say(
            [f"Kept the earlier run in {asked}, since this one was interrupted."], stderr=True
        )
    summary = findings.summary
    terminal.say(summary["notes"][len(examples.notes) :], stderr=True)
    warnings = summary["warnings"][len(examples.warnings) :]
    if json:
        terminal.warn(warnings)
        terminal.say([f"Saved in {out}."], stderr=True)
        print(as_json(summary))
    else:
        terminal.show_run(summary, str(out), warnings, verbose=verbose)
    if out != asked or (summary["search"] and summary["search"]["interrupted"]):
        raise typer.Exit(INTERRUPTED)


@takes(
    *flags_of(Target),
    *OUTCOMES,
    *flags_of(Roles, "drop", "categorical", "special", "increasing", "decreasing"),
    *flags_of(
        Settings,
        "model",
        "formulas",
        "value",
        "evaluations",
        "rounds",
        "seed",
        "threads",
        "scheduler",
    ),
    *f.KIND_OPTIONS,
    *READING,
)
def compare(
    given: Given,
    data: f.TrainingData = None,
    labels: f.Labels = None,
    folds: Annotated[int, flag("Folds of cross-validation.", "N")] = COMPARE_FOLDS,
    out: f.OutFolder = None,
    force: f.Force = False,
    json: f.Json = False,
) -> None:
    """Cross-validate every method, and draw the paper's figures."""
    from evoroc.cli.watching import progress_bar
    from evoroc.report import terminal
    from evoroc.report.comparison_folder import SUMMARY_FILE, write_comparison
    from evoroc.report.run_folder import as_json
    from evoroc.training import comparison

    settings = comparison.settings_for(given)
    out = _checked_out(out or unused_folder("compare"), _files(data, labels), SUMMARY_FILE, force)
    examples = _read(data, partial(_examples, data, labels, given))
    with progress_bar("Comparing") as progress:
        result = comparison.compare(examples, settings, folds, progress)
    terminal.say(write_comparison(result, out, force=force), stderr=True)
    terminal.warn(result.summary["warnings"][len(examples.warnings) :])
    if json:
        terminal.say([f"Saved in {out}."], stderr=True)
        print(as_json(result.summary))
    else:
        terminal.show_comparison(result.summary, str(out))


def sample(
    name: Annotated[str, typer.Argument(metavar="customers|loans|transactions|set1|set2")],
    out: Annotated[Path, flag("The CSV file to write.", "FILE")],
    month: Annotated[
        int | None, flag("From 1: the customers' month, or the first of the loans' twelve.", "N")
    ] = None,
    force: Annotated[
        bool, flag("Replace a file that is not this sample.", None, "--force")
    ] = False,
) -> None:
    """Write a synthetic table: customers, loans, transactions, or a stand-in for a paper's set."""
    choice(("customers", "loans", "transactions", *STAND_INS))("The sample", name)
    if month is not None and name not in ("customers", "loans"):
        raise InputError(f"Only customers and loans have months. Leave out --month for {name}.")
    month = count(1, 99)("--month", 1 if month is None else month)
    from evoroc.report.terminal import say
    from evoroc.tables.customers import customers
    from evoroc.tables.loans import loans
    from evoroc.tables.synthetic import stand_in
    from evoroc.tables.transactions import transactions

    makers = {
        "customers": partial(customers, month),
        "loans": partial(loans, month),
        "transactions": partial(transactions),
    }
    frame = stand_in(name) if name in STAND_INS else makers[name]()
    with atomic_file(out) as scratch:
        if not force and _holds_another_table(out, frame.columns):
            raise InputError(
                f"{out} exists, and is not this sample. Change --out, or add --force to replace it."
            )
        scratch.write_bytes(frame.write_csv().encode())
    say([f"Wrote {len(frame):,} synthetic rows to {out}."])


def _holds_another_table(path: Path, columns: list[str]) -> bool:
    if not path.exists():
        return False
    header = ",".join(columns)
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        return stream.readline(len(header) + 1) not in ("", header, f"{header}\n")


def _unused_beside(run: Path) -> Path:
    names = (Path(f"{run}-interrupted-{number}") for number in itertools.count(1))
    return next(name for name in names if not name.exists())


def _like(run: Path, data: Path | None, labels: Path | None, given: Given) -> dict[str, Any]:
    from evoroc.report import terminal
    from evoroc.scoring.file import read_model
    from evoroc.tables.sources.files import open_file
    from evoroc.training.repeating import repeated, saved_recipe, with_outcomes

    if data is None:
        raise InputError("--like repeats a run's settings on new rows. Name them with --data.")
    recipe = saved_recipe(run)
    table = None if _is_stand_in(data) else open_file(Source.of(given | {"path": data}))
    options, warnings = repeated(recipe, given, table.look_up if table else str)
    if table:
        outcomes = open_file(_labels_source(labels, given)) if labels else None
        options = with_outcomes(options, given, read_model(run), table, outcomes)
    taken = [own for name in options if name not in given for own in _as_flags(name, options[name])]
    terminal.say([f"As in {run}: {' '.join(taken) or 'the defaults'}"], stderr=True)
    terminal.warn(warnings)
    return options


def _as_flags(name: str, value: Any) -> list[str]:
    if isinstance(value, Target):
        return [option(rate, share) for rate, share in vars(value).items() if share is not None]
    if name in ("special", "cuts"):
        value = [
            f"{column}={','.join(str(own).removesuffix('.0') for own in listed)}"
            for column, listed in value
        ]
    if value is False:
        return [option(f"no_{name}")]
    return [option(name, own) for own in (value if isinstance(value, list) else [value])]


def _is_stand_in(data: Path) -> bool:
    return str(data) in [f"{name}.csv" for name in STAND_INS] and not data.exists()


def _files(data: Path | None, labels: Path | None) -> list[Path]:
    if labels and (data is None or _is_stand_in(data)):
        why = f"there is no file {data}" if data else "no --data is given"
        raise InputError(
            f"--labels is joined on the ids of your own rows, but {why}, and a synthetic stand-in "
            "has its own outcomes. Name your rows with --data, or leave out --labels."
        )
    return [file for file in (data, labels) if file]


def _labels_source(labels: Path, given: dict[str, Any]) -> Source:
    """The encoding, the separator and the sheet that were typed are those of --data."""
    return Source(labels, skip_bad_rows=given.get("skip_bad_rows", False))


def _checked_out(out: Path, files: list[Path], marker: str, force: bool) -> Path:
    """Before any work, so that none is wasted."""
    refuse_to_overwrite(out, files)
    check_folder(out, marker, force)
    return out


def _read(data: Path | None, reading: Callable[[], "Examples"]) -> "Examples":
    from evoroc.report import terminal

    if data is None or _is_stand_in(data):
        name, why = (data.stem, f"there is no file {data}") if data else (STAND_INS[0], "no --data")
        terminal.say([f"Using a synthetic stand-in for the paper's {name} ({why})."], stderr=True)
    examples = reading()
    terminal.say(examples.notes, stderr=True)
    terminal.warn(examples.warnings)
    return examples


def _examples(
    data: Path | None,
    labels: Path | None,
    given: dict[str, Any],
    roles: Roles | None = None,
    stored: "Schema | None" = None,
) -> "Examples":
    from evoroc.tables.examples import read_examples
    from evoroc.tables.synthetic import synthetic_examples

    roles = roles or Roles.of(given)
    if data is None or _is_stand_in(data):
        return synthetic_examples(data.stem if data else STAND_INS[0], roles, stored)
    outcomes = _labels_source(labels, given) if labels else None
    return read_examples(Source.of(given | {"path": data}), roles, stored, labels=outcomes)
