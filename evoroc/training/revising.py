"""A saved model with a threshold, or a table, that a person chose."""

from collections.abc import Callable, Iterator
from typing import Any

import msgspec
import numpy as np

from evoroc.errors import InputError
from evoroc.evaluation.assessment import Scored
from evoroc.evaluation.champion import compare_with
from evoroc.evaluation.new_rows import NewRows
from evoroc.evaluation.summary import Findings
from evoroc.evaluation.thresholds import set_threshold
from evoroc.models.base import Fitted
from evoroc.models.edited import EditedTable
from evoroc.roc.sample import Sample
from evoroc.scoring.calibration import calibrate
from evoroc.scoring.drift import CategoryProfile, profile
from evoroc.scoring.edited_lines import EditedLines, edited_lines
from evoroc.scoring.edits import edits_between
from evoroc.scoring.file import FORMAT, StoredModel
from evoroc.scoring.fingerprint import row_hashes
from evoroc.scoring.reasons import typical_values
from evoroc.scoring.stability import Histogram
from evoroc.settings import Prices
from evoroc.tables.schema import Column
from evoroc.tables.special import code_columns
from evoroc.tables.table import Table
from evoroc.training.storing import as_used, columns_read, population_of
from evoroc.wording import listed, option, quoted

ORIGINAL = "the original"
COSTLY = "The edit is a real loss, so keep the original unless you need the change."
SWEPT_ROWS, SWEPT_VALUES = 100, 500  # to see whether a monotone constraint still holds
changed = msgspec.structs.replace


def revised(new_rows: NewRows, threshold: float | None, table: Any) -> Findings:
    """An edited `table` with no `threshold` gets the one that these rows set for its target."""
    if table is None:
        if threshold is None:
            raise InputError(
                f"Say what to revise: give {option('threshold')} or {option('table')}."
            )
        return new_rows.revise(threshold)
    (stored, rows, sample), lines = new_rows.parts, edited_lines(table)
    warnings = list(lines.warnings)
    whole = changed(stored, columns=_readable(stored, rows.table))
    fitted = stored.kind.edited(
        stored.fitted, _table(whole, rows.table, sample, lines, warnings.append)
    )
    whole = changed(whole, columns=tuple(_lawful(whole, fitted, rows.table, warnings.append)))
    hashes = row_hashes(rows.table, rows.table.values)
    held_out = stored.evidence.rows.held_out_rows(hashes, rows.positive)
    edited = _stored(whole, fitted, rows.table, sample, held_out)
    if edits := list(edits_between(stored, edited)):
        evidence = changed(edited.evidence, edits=(*stored.evidence.edits, *edits))
        edited = changed(edited, evidence=evidence)

    (risks, scores), (earlier_risks, earlier) = (own.scored(rows.table) for own in (edited, stored))
    if not (untouched := np.array_equal(risks, earlier_risks)):
        edited = changed(edited, calibration=calibrate(risks, sample))
        scores = edited.scored(rows.table)[1]
    scored = Scored({"model": scores}, sample, stored.target)
    findings = new_rows.under(_with_scores(edited, rows.table, scored)).revise(threshold)

    # The original was fitted to its training rows, so only the others compare the two fairly.
    fair = held_out if held_out is not None and held_out.any() else np.ones(len(sample), bool)
    unseen = Scored({"model": scores[fair]}, sample.take(fair), stored.target)
    found = compare_with(unseen, ORIGINAL, earlier[fair], Prices(**stored.prices))
    summary = findings.summary
    summary["original"] = found.result
    summary["warnings"] += [*warnings, *_undeployed(findings.stored)]
    summary["notes"] += [f"Edited: {edit}." for edit in edits]
    if found.result["finding"] == "loss":
        summary["advice"] = f"{COSTLY} {summary['advice']}"
    if untouched:
        summary["notes"].append(f"{lines.source} gives these rows the scores that they had.")
    if not fair.all():
        summary["notes"].append(
            f"The edit is compared with the original on the {fair.sum():,} rows that training "
            "held out."
        )
    return findings


def _undeployed(stored: StoredModel) -> list[str]:
    if not stored.cuts_integers or not stored.basis.deployed(
        stored.fitted.weights, stored.threshold
    ):
        return []
    names = zip(stored.feature_names(), stored.weights, strict=True)
    dropped = [quoted(name) for name, score in names if score < stored.threshold]
    return [
        f"The threshold leaves out {listed(dropped)}, and the comparison with the original counts "
        f"only what fits the target. To deploy the whole table, add "
        f"{option('threshold', int(min(stored.weights)))}."
    ]


def _readable(stored: StoredModel, table: Table) -> tuple[Column, ...]:
    """With those that the model left out, where the new rows have them."""
    pairs = zip(stored.training_schema.columns, stored.columns, strict=True)
    return tuple(
        read if own.kind == "ignored" and own.name in table.values else own for read, own in pairs
    )


def _table(
    stored: StoredModel,
    table: Table,
    sample: Sample,
    lines: EditedLines,
    warn: Callable[[str], None],
) -> EditedTable:
    read = [column for column in stored.columns if column.kind != "ignored" and not column.reason]
    derived = [Column(name, "category") for name in code_columns(read)]
    derived += [Column(formula.name, "number") for formula in stored.formulas]
    extended = stored.extended(table)

    def keys_of(column: str) -> set[str]:
        before = stored.evidence.profiles.get(column)
        known = before.keys if isinstance(before, CategoryProfile) else None
        return {*extended.categories(column).keys, *(known or ())}

    columns = {column.name: column for column in (*read, *derived)}
    return EditedTable(
        lines.source, lines.fields, lines.lines, columns, keys_of, warn, extended, sample
    )


def _lawful(
    stored: StoredModel, fitted: Fitted, table: Table, warn: Callable[[str], None]
) -> Iterator[Column]:
    """The columns, each without a monotone constraint that the edit breaks."""
    some = np.linspace(0, len(table) - 1, min(len(table), SWEPT_ROWS)).astype(np.intp)
    for column in stored.columns:
        if column.sign and column.name in table.values:
            values = np.setdiff1d(table.numbers(column.name), column.special)
            values = values[~np.isnan(values)]
            values = values[
                np.linspace(0, len(values) - 1, min(len(values), SWEPT_VALUES), dtype=int)
            ]
            rows = table.take(some.repeat(len(values)))
            cells = {name: rows.column(name) for name in rows.values}
            swept = Table(cells | {column.name: np.tile(values, len(some))}, len(rows))
            scores = fitted.basis.scores(stored.extended(swept), fitted.weights)
            if (column.sign * np.diff(scores.reshape(len(some), len(values))) < 0).any():
                warn(
                    f"The original was {column.direction} in {quoted(column.name)}, and the edited "
                    "model is not. It no longer claims that monotone constraint."
                )
                column = changed(column, direction=None)
        yield column


def _stored(
    whole: StoredModel, fitted: Fitted, table: Table, sample: Sample, held_out: np.ndarray | None
) -> StoredModel:
    """Its table counts the training rows if these are those, and otherwise all of these."""
    basis, evidence = fitted.basis, whole.evidence
    read, formulas, used = columns_read(basis, whole.columns, whole.formulas, whole.value)
    extended, columns = whole.extended(table), {column.name: column for column in whole.columns}
    counted = np.arange(len(table)) if held_out is None else np.flatnonzero(~held_out)
    tallies = basis.tallies(extended.take(counted), sample.take(counted), columns)
    unasked = {c.name: c for c in (*evidence.unasked, *whole.columns) if c.kind != "ignored"}
    profiles = profile(table, used) | evidence.profiles
    typical = typical_values(extended, read) | evidence.typical
    return changed(
        whole,
        format=FORMAT,
        columns=tuple(as_used(column, used) for column in whole.columns),
        basis=basis,
        weights=tuple(fitted.weights.tolist()),
        formulas=formulas,
        tallies=tallies,
        evidence=changed(
            evidence,
            unasked=tuple(column for name, column in unasked.items() if name not in used),
            profiles={name: own for name, own in profiles.items() if name in used},
            typical={name: own for name, own in typical.items() if name in read},
            population=None,
        ),
    )


def _with_scores(stored: StoredModel, table: Table, rows: Scored) -> StoredModel:
    """From here on, new scores are compared with these, since training's had another scale."""
    threshold, scores = set_threshold("model", None, rows).score, rows.scores["model"]
    evidence = changed(
        stored.evidence,
        scores=Histogram.of(scores),
        population=population_of(
            table, list(stored.evidence.profiles), rows.sample, rows, threshold
        ),
    )
    evidence = evidence.flagging(scores >= threshold, rows.sample)
    return changed(stored, threshold=threshold, evidence=evidence)
