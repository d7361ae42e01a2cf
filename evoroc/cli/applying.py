"""The commands that start from a saved run: score, evaluate, certify, revise and plot."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evoroc.cli import flags as f
from evoroc.cli.flags import OUTCOMES, READING, REFERENCES, Given, flag, flags_of, takes
from evoroc.errors import InputError
from evoroc.report.atomic import atomic_file, check_folder, refuse_to_overwrite
from evoroc.settings import CERTIFY_CONFIDENCE, Proof, Roles, Source

if TYPE_CHECKING:
    from evoroc.evaluation.new_rows import NewRows
    from evoroc.evaluation.summary import Findings
    from evoroc.scoring.file import StoredModel
    from evoroc.tables.examples import Checking
    from evoroc.tables.table import Examples


@takes(*flags_of(Roles, "id"), *READING)
def score(
    given: Given,
    run: f.Run,
    data: f.Data,
    out: Annotated[Path, flag("The CSV file to write.", "FILE")],
    top: Annotated[str | None, flag("Only the riskiest rows, with reasons.", "N|N%")] = None,
    reasons: Annotated[bool, flag("Give every row its reasons.", None, "--reasons")] = False,
) -> None:
    """Score new rows, or write a call list."""
    source, roles = Source.of(given | {"path": data}), Roles.of(given)
    from evoroc.report import terminal
    from evoroc.report.business_text import drift_line
    from evoroc.report.call_list import parse_top, score_file
    from evoroc.report.run_folder import files_of
    from evoroc.scoring.file import read_model
    from evoroc.scoring.stability import UNSTABLE
    from evoroc.tables.scoring import read_batches

    model = read_model(run)
    refuse_to_overwrite(out, [data, *files_of(run)])
    read = partial(
        read_batches,
        source,
        model.schema,
        roles.id,
        decimal=roles.decimal,
        dates=roles.dates,
    )
    scoring = score_file(model, read, out, None if top is None else parse_top(top), reasons)
    terminal.warn(scoring.warnings)
    drifted = max((scoring.score_psi, *scoring.psi.values())) > UNSTABLE
    listed = (
        "every row" if top is None else f"the riskiest {scoring.listed:,} (ties in input order)"
    )
    among = "in all" if top is None else "among them"
    terminal.say(
        [
            f"Scored {scoring.rows:,} rows, of which the threshold flags {scoring.flagged:,}.",
            f"Wrote {listed} to {out}. Expect about {scoring.expected:,.0f} positives {among}"
            + (", if the drift has changed no one's risk." if drifted else "."),
        ]
    )
    if top is not None and (unflagged := scoring.listed - scoring.flagged) > 0:
        terminal.say(
            [
                f"The last {unflagged:,} have flag 0: they fill the list, but score below the "
                f"threshold that was set for {model.target}."
            ]
        )
    terminal.say([drift_line(scoring.psi, scoring.score_psi)])


@takes(*OUTCOMES, *REFERENCES, *READING)
def evaluate(
    given: Given,
    run: f.Run,
    data: f.Data,
    json: f.Json = False,
    labels: f.Labels = None,
    against: Annotated[Path | None, flag("Compare with this other run.", "RUN")] = None,
    time: Annotated[str | None, flag("Also measure each period of this column.", "COL")] = None,
    out: Annotated[Path | None, flag("Write summary.json and report.html here.", "DIR")] = None,
    force: f.Force = False,
) -> None:
    """Measure a run on new rows at its stored threshold, and write a validation page."""
    from evoroc.evaluation.new_rows import Other
    from evoroc.report import terminal
    from evoroc.report.run_folder import as_json
    from evoroc.report.validation_folder import check_validation_folder, write_validation
    from evoroc.report.views import evaluation_view

    if out:
        refuse_to_overwrite(out, filter(None, [run, data, labels, against]))
        check_validation_folder(out, force)
    elif force:
        raise InputError("--force replaces an earlier validation, so it needs --out.")
    # Otherwise, missing outcomes are more likely a mistake.
    checking: Checking = (
        "with or without" if out or time or "protected" in given else "with outcomes"
    )
    model, examples = _model_and_examples(run, data, labels, given | {"time": time}, checking)
    other = None
    if against is not None:
        read = _model_and_examples(against, data, labels, given, checking, quietly=True)
        other = Other(str(against), *read)
    found = _new_rows(model, examples, given).evaluate(other)
    terminal.warn(found.warnings)
    if out:
        terminal.say(write_validation(found, given.command, out, force=force), stderr=True)
    if json:
        terminal.say([*found.notes, *[f"Saved in {out}."] * bool(out)], stderr=True)
        print(as_json(found.summary))
    else:
        saved = [f"Saved in {out}; open report.html there for the rest."] * bool(out)
        terminal.show([*evaluation_view(found), *saved])


@takes(*OUTCOMES, *REFERENCES, *READING)
def certify(
    given: Given,
    run: f.Run,
    data: f.Data,
    out: Annotated[Path, flag("The new run folder.", "DIR")],
    confidence: Annotated[float, flag("Of the guarantee.", "SHARE")] = CERTIFY_CONFIDENCE,
    force: f.Force = False,
    json: f.Json = False,
    verbose: f.Verbose = False,
    labels: f.Labels = None,
) -> None:
    """Set a guaranteed threshold from newly labelled rows, without retraining."""
    measure = methodcaller("certify", confidence)
    _save_anew(measure, given, run, data, labels, out, force=force, json=json, verbose=verbose)


@takes(*OUTCOMES, *REFERENCES, *READING)
def revise(
    given: Given,
    run: f.Run,
    data: f.Data,
    out: Annotated[Path, flag("The new run folder.", "DIR")],
    threshold: Annotated[
        float | None, flag("Flag this score or more, or this credit score or less.", "T")
    ] = None,
    table: Annotated[Path | None, flag("The run's points.csv, as you edited it.", "FILE")] = None,
    force: f.Force = False,
    json: f.Json = False,
    verbose: f.Verbose = False,
    labels: f.Labels = None,
) -> None:
    """Store a threshold or an edited table of your own, and measure it on labelled rows."""
    from evoroc.training.revising import revised

    refuse_to_overwrite(out, [table] if table else [])
    measure = partial(revised, threshold=threshold, table=table)
    _save_anew(measure, given, run, data, labels, out, force=force, json=json, verbose=verbose)


def _save_anew(
    measure: Callable[["NewRows"], "Findings"],
    given: Given,
    run: Path,
    data: Path,
    labels: Path | None,
    out: Path,
    *,
    force: bool,
    json: bool,
    verbose: bool,
) -> None:
    """Write the run with the threshold that `measure` gives it."""
    from evoroc.report import terminal
    from evoroc.report.run_folder import as_json, history_path, read_history, write_run
    from evoroc.scoring.file import FILE_NAME
    from evoroc.training.repeating import saved_recipe

    model, examples = _model_and_examples(run, data, labels, given)
    refuse_to_overwrite(out, [run, data, labels or data])
    check_folder(out, FILE_NAME, force)
    history = read_history(run) if history_path(run).exists() else []
    findings = measure(_new_rows(model, examples, given))
    findings = replace(findings, history=history)
    summary = findings.summary
    with suppress(InputError):  # a model.json alone has no recipe
        summary["recipe"] = saved_recipe(run)
    write_run(findings, given.command, out, force=force)
    terminal.say(summary["notes"][len(examples.notes) :], stderr=True)
    if json:
        terminal.warn(summary["warnings"])
        print(as_json(summary))
    else:
        terminal.show_run(summary, str(out), summary["warnings"], verbose=verbose)


def plot(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders.")],
    out: Annotated[Path, flag("The picture to write.", "FILE")] = Path("trajectories.png"),
) -> None:
    """Overlay the trajectories of several runs. Restarts show as a median and a band."""
    from evoroc.drawing.canvas import png
    from evoroc.drawing.fonts import choose_fonts
    from evoroc.drawing.trajectory import trajectory_figure
    from evoroc.report.run_folder import files_of, read_history
    from evoroc.report.terminal import say
    from evoroc.scoring.file import read_model

    if out.suffix.lower() != ".png":
        raise InputError(f"The picture is a PNG file, so end --out {out} with .png.")
    refuse_to_overwrite(out, [file for run in runs for file in files_of(run)])
    models = {run: read_model(run) for run in runs}
    names = [run.name if len({r.name for r in runs}) == len(runs) else str(run) for run in models]
    drawn = {
        name: (read_history(run), models[run].target)
        for name, run in zip(names, models, strict=True)
    }
    sources = ", ".join(dict.fromkeys(model.evidence.source for model in models.values()))
    figure, notes = trajectory_figure(f"Searches on {sources}", drawn), list[str]()
    choose_fonts([figure], notes)
    with atomic_file(out) as scratch:
        scratch.write_bytes(png(figure))
    say(notes, stderr=True)
    say([f"Wrote {out}."])


def _new_rows(model: "StoredModel", examples: "Examples", given: Given) -> "NewRows":
    from evoroc.evaluation.new_rows import NewRows

    return NewRows(model, examples, Proof.of(given).base_rate, given.get("favourable"))


def _model_and_examples(
    run: Path,
    data: Path,
    labels: Path | None,
    given: dict[str, Any],
    checking: "Checking" = None,
    *,
    quietly: bool = False,
) -> tuple["StoredModel", "Examples"]:
    from evoroc.evaluation.new_rows import read_for
    from evoroc.report.terminal import say
    from evoroc.scoring.file import read_model
    from evoroc.tables.examples import read_examples

    model, source = read_model(run), Source.of(given | {"path": data})
    outcomes = Source(labels, skip_bad_rows=source.skip_bad_rows) if labels else None
    read = partial(read_examples, source, Roles.of(given), labels=outcomes, checking=checking)
    examples = read_for(model, read)
    say(() if quietly else examples.notes, stderr=True)
    return model, examples
