"""The commands that start from a table: evolve, compare and sample."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evoroc.cli import flags as f
from evoroc.cli.flags import flag, share_flag, source_from, target_from
from evoroc.output.whole import check_folder, refuse_to_overwrite, unused_folder, whole_file
from evoroc.settings import COMPARE_FOLDS, Settings, checked_choice, options_from
from evoroc.tables.options import Roles

if TYPE_CHECKING:
    from evoroc.tables.schema import Schema
    from evoroc.tables.table import Examples

STAND_INS = ("set1", "set2")
INTERRUPTED = 130


def evolve(
    context: typer.Context,
    data: f.TrainingData = None,
    label: f.Label = None,
    positive: f.Positive = None,
    id: f.Id = None,
    drop: f.Drop = None,
    categorical: f.Categorical = None,
    ca: f.Ca = None,
    cr: f.Cr = None,
    contact: f.Contact = None,
    method: Annotated[
        str, flag("ga, logistic, std, emphasis, deemphasis or constrained.", "NAME")
    ] = Settings.method,
    model: f.ModelName = Settings.model,
    refine: Annotated[bool, flag("Then climb the smooth fitness.", None, "--refine")] = False,
    guard: Annotated[bool, flag("Keep only what holds on inner folds.")] = Settings.guard,
    start: Annotated[Path | None, flag("Go on from this run, on the same data.", "RUN")] = None,
    out: f.OutFolder = None,
    force: f.Force = False,
    json: f.Json = False,
    holdout: Annotated[float, share_flag("Rows kept out of training.")] = Settings.holdout,
    time: Annotated[str | None, flag("Hold out the latest rows by this column.", "COL")] = None,
    ordered: Annotated[bool, flag("Hold out the file's last rows.", None, "--ordered")] = False,
    group: f.Group = None,
    confidence: Annotated[float | None, share_flag("Guarantee the threshold's rate.")] = None,
    base_rate: f.BaseRate = None,
    value: Annotated[float | None, flag("What a saved customer is worth.", "MONEY")] = None,
    save_rate: Annotated[float | None, share_flag("Contacted positives who are saved.")] = None,
    contact_cost: Annotated[float | None, flag("What one contact costs.", "MONEY")] = None,
    fitness: Annotated[str, flag("balanced, or the paper's count.", "KIND")] = str(
        Settings.fitness
    ),
    init: Annotated[str, flag("The GA's seeds, with commas, or random.", "SEEDS")] = Settings.init,
    evaluations: f.Evaluations = None,
    population: Annotated[int, flag("The GA's population.", "N")] = Settings.population,
    bias: Annotated[float, flag("Selection bias, from 1 to 2.", "B")] = Settings.bias,
    batch: Annotated[int, flag("Children bred at a time.", "N")] = Settings.batch,
    restarts: Annotated[int, flag("Independent searches.", "N")] = Settings.restarts,
    rounds: f.Rounds = Settings.rounds,
    kappa_e: Annotated[float, flag("Emphasis's factor.", "X")] = Settings.kappa_e,
    kappa_d: Annotated[float, flag("Deemphasis's factor.", "X")] = Settings.kappa_d,
    beta: Annotated[float, flag("Constrained: the smooth step's slope.", "X")] = Settings.beta,
    mu: Annotated[float, flag("Constrained: the penalty.", "X")] = Settings.mu,
    nu: Annotated[float, flag("Constrained: the first multiplier.", "X")] = Settings.nu,
    seed: f.Seed = Settings.seed,
    threads: f.Threads = None,
    time_limit: Annotated[float | None, flag("End the search in time.", "SECONDS")] = None,
    scheduler: f.Scheduler = None,
    encoding: f.Encoding = None,
    separator: f.Separator = None,
    sheet: f.Sheet = None,
    skip_bad_rows: f.SkipBadRows = False,
    decimal: f.DecimalMark = None,
    dates: f.Dates = None,
) -> None:
    """Train for a target, and write a run folder."""
    given = dict(locals())
    settings = options_from(Settings, given, target=(target := target_from(given)))
    from evoroc.cli.watching import progress_bar, stop_on_interrupt
    from evoroc.model.file import FILE_NAME, read_model
    from evoroc.output.run_folder import as_json, write_run
    from evoroc.report import terminal
    from evoroc.search.trial import Oversight
    from evoroc.training.pipeline import check_names, train
    from evoroc.training.resuming import resumed

    check_names(settings)
    out = _checked_out(given, "run", FILE_NAME)
    saved = None if start is None else read_model(start)
    settings, roles = resumed(
        saved, settings, options_from(Roles, given), target_given=bool(target)
    )
    examples = _read(given, roles, saved.schema if saved else None)
    with stop_on_interrupt() as stop:
        terminal.show_columns(
            {column.name: column.describe() for column in examples.schema.columns}
        )
        with progress_bar("Training") as progress:
            findings = train(examples, settings, Oversight(None, progress, stop), saved)
        write_run(findings, shlex.join(["evoroc", *context.obj]), out, force=force)
    summary = findings.summary
    terminal.say(summary["notes"][len(examples.notes) :], aside=True)
    terminal.warn(summary["warnings"][len(examples.warnings) :])
    if json:
        terminal.say([f"Saved in {out}."], aside=True)
        print(as_json(summary))
    else:
        terminal.show_run(summary, str(out))
    if summary["search"]["interrupted"]:
        raise typer.Exit(INTERRUPTED)


def compare(
    data: f.TrainingData = None,
    label: f.Label = None,
    positive: f.Positive = None,
    id: f.Id = None,
    drop: f.Drop = None,
    categorical: f.Categorical = None,
    group: f.Group = None,
    ca: f.Ca = None,
    cr: f.Cr = None,
    contact: f.Contact = None,
    base_rate: f.BaseRate = None,
    folds: Annotated[int, flag("Folds of cross-validation.", "N")] = COMPARE_FOLDS,
    model: f.ModelName = Settings.model,
    evaluations: f.Evaluations = None,
    rounds: f.Rounds = Settings.rounds,
    out: f.OutFolder = None,
    force: f.Force = False,
    json: f.Json = False,
    seed: f.Seed = Settings.seed,
    threads: f.Threads = None,
    scheduler: f.Scheduler = None,
    encoding: f.Encoding = None,
    separator: f.Separator = None,
    sheet: f.Sheet = None,
    skip_bad_rows: f.SkipBadRows = False,
    decimal: f.DecimalMark = None,
    dates: f.Dates = None,
) -> None:
    """Cross-validate every method, and draw the paper's figures."""
    given = dict(locals())
    settings = options_from(Settings, given, target=target_from(given))
    from evoroc.cli.watching import progress_bar
    from evoroc.output.comparison_folder import SUMMARY_FILE, write_comparison
    from evoroc.output.run_folder import as_json
    from evoroc.report import terminal
    from evoroc.training import comparison

    out = _checked_out(given, "compare", SUMMARY_FILE)
    examples = _read(given, options_from(Roles, given), None)
    with progress_bar("Comparing") as progress:
        result = comparison.compare(examples, settings, folds, progress)
    write_comparison(result, out, force=force)
    terminal.warn(result.summary["warnings"][len(examples.warnings) :])
    if json:
        terminal.say([f"Saved in {out}."], aside=True)
        print(as_json(result.summary))
    else:
        terminal.show_comparison(result.summary, str(out))


def sample(
    name: Annotated[str, typer.Argument(metavar="set1|set2")],
    out: Annotated[Path, flag("The CSV file to write.", "FILE")],
) -> None:
    """Write a synthetic stand-in for one of the paper's two data sets."""
    checked_choice("The sample", name, STAND_INS)
    from evoroc.report.terminal import say
    from evoroc.tables.synthetic import stand_in

    frame = stand_in(name)
    with whole_file(out) as scratch:
        scratch.write_bytes(frame.write_csv().encode())
    say([f"Wrote {len(frame):,} synthetic rows to {out}."])


def _checked_out(given: Mapping[str, Any], stem: str, marker: str) -> Path:
    """Before any work, so that none is wasted."""
    out = given["out"] or unused_folder(stem)
    refuse_to_overwrite(out, [given["data"]] if given["data"] else [])
    check_folder(out, marker, given["force"])
    return out


def _read(given: Mapping[str, Any], roles: Roles, stored: "Schema | None") -> "Examples":
    from evoroc.report import terminal
    from evoroc.tables.examples import read_examples
    from evoroc.tables.synthetic import synthetic_examples

    data = given["data"]
    if data is None or (str(data) in [f"{name}.csv" for name in STAND_INS] and not data.exists()):
        name, why = (data.stem, f"there is no file {data}") if data else (STAND_INS[0], "no --data")
        terminal.say([f"Using a synthetic stand-in for the paper's {name} ({why})."], aside=True)
        examples = synthetic_examples(name, roles, stored)
    else:
        examples = read_examples(source_from(given), roles, stored)
    terminal.say(examples.notes, aside=True)
    terminal.warn(examples.warnings)
    return examples
