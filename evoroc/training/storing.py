"""Putting what was learnt into the form of model.json."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from operator import call
from typing import Any

import numpy as np

from evoroc.evaluation.assessment import Scored
from evoroc.models.base import Basis
from evoroc.models.formulas.model import Formula, extended, sources
from evoroc.models.training_set import TrainingSet
from evoroc.roc.sample import Sample
from evoroc.runtime.threads import on_threads
from evoroc.scoring.calibration import Calibration
from evoroc.scoring.drift import PROFILE_ROWS, Reference, drawn, population_weight, profile
from evoroc.scoring.fairness import ImpactRules
from evoroc.scoring.file import FORMAT, Evidence, Split, StoredModel
from evoroc.scoring.fingerprint import Fingerprint, row_hashes
from evoroc.scoring.reasons import typical_values
from evoroc.scoring.stability import Histogram
from evoroc.scoring.value import Value
from evoroc.settings import Prices
from evoroc.tables.schema import Column
from evoroc.tables.special import code_columns
from evoroc.tables.table import Examples, Table
from evoroc.tables.written import written
from evoroc.training.learning import Learnt
from evoroc.training.options import defaults


def stored_model(
    learnt: Learnt,
    examples: Examples,
    training: TrainingSet,
    held_out: np.ndarray,
    deciding: Scored,
    threshold: float,
    calibration: Calibration,
    value: Value | None,
    impact: ImpactRules | None,
) -> StoredModel:
    """`deciding` holds the rows that set the `threshold`."""
    (basis, weights), settings = learnt.models["model"], learnt.settings
    read, formulas, used = columns_read(
        basis, examples.schema.columns, learnt.found.formulas, value
    )
    point = settings.target.kind.point(deciding.curves["model"], threshold)
    # A few columns cannot tell rows apart, so the rows are known by all that they had.
    unasked = [name for name in examples.table.values if basis.selects_columns and name not in used]
    table = extended(training.table, formulas)
    as_typed = replace(training.table, values=examples.table.values)
    passes: tuple[Callable[[], Any], ...] = (
        partial(basis.tallies, table, training.sample, training.columns),
        partial(profile, as_typed, used),
        partial(row_hashes, examples.table, used + unasked),
        partial(typical_values, table, dict.fromkeys(read)),
    )
    tallies, profiles, hashes, typical = on_threads(call, passes, training.threads)
    usual = defaults()
    changed = {name: own for name, own in settings.kind_options.items() if own != usual[name]}
    return StoredModel(
        format=FORMAT,
        columns=tuple(as_used(column, used) for column in examples.schema.columns),
        label=examples.schema.label,
        id=examples.schema.id,
        basis=basis,
        weights=tuple(weights.tolist()),
        threshold=threshold,
        target=settings.target,
        calibration=calibration,
        evidence=Evidence(
            source=examples.source,
            synthetic=examples.synthetic,
            model=settings.model,
            method=settings.method,
            seed=training.seed,
            holdout=settings.holdout,
            ordered=settings.ordered,
            base_rate=settings.base_rate,
            confidence=settings.confidence,
            ca=point.ca,
            cr=point.cr,
            flagged=float(np.mean(deciding.scores["model"] >= threshold)),
            profiles=profiles,
            rows=Fingerprint.of(hashes, examples.positive, held_out, examples.ids),
            prices=_fixed_prices(settings),
            weighted=examples.weight is not None,
            formulas=settings.formulas,
            unasked=tuple(training.columns[name] for name in unasked),
            scores=Histogram.of(deciding.scores["model"]),
            typical=typical,
            population=population_of(as_typed, used, training.sample, deciding, threshold),
            split=_split(examples, held_out),
            impact=impact,
        ).with_kind_options(changed),
        formulas=formulas,
        tallies=tallies,
        value=value,
    )


def columns_read(
    basis: Basis, columns: Sequence[Column], found: Sequence[Formula], value: Value | None
) -> tuple[list[str], tuple[Formula, ...], list[str]]:
    """What the basis reads, the formulas among that, and the columns that a file must then have."""
    coded = code_columns(columns)
    read = [coded[name].name if name in coded else name for name, _ in basis.uses()]
    formulas = tuple(formula for formula in found if formula.name in read)
    return read, formulas, sources(read + ([value.column] if value else []), formulas)


def _split(examples: Examples, held_out: np.ndarray) -> Split:
    rows, positives = len(held_out), int(examples.positive.sum())
    if (times := examples.times) is None or not held_out.any():
        return Split(rows, positives)
    is_date = examples.by_role["time"].column.kind == "date"
    first, cut, last = (
        written(float(own), True) if is_date else f"{own:.15g}"
        for own in (times.min(), times[held_out].min(), times.max())
    )
    return Split(rows, positives, (first, cut, last))


def population_of(
    table: Table, used: list[str], sample: Sample, deciding: Scored, threshold: float
) -> Reference | None:
    """None where the rows are a plain sample of it."""
    if (weight := population_weight(deciding.sample)) is None:
        return None
    scores, (rows, counts_as) = deciding.scores["model"], drawn(weight, PROFILE_ROWS)
    return Reference(
        profile(table, used, population_weight(sample)),
        float(np.average(scores >= threshold, weights=weight)),
        Histogram.of(scores[rows], counts_as),
    )


def _fixed_prices(prices: Prices) -> tuple[float, float, float] | None:
    if (
        not isinstance(prices.value, float)
        or prices.save_rate is None
        or prices.contact_cost is None
    ):
        return None
    return prices.value, prices.save_rate, prices.contact_cost


def as_used(column: Column, used: list[str]) -> Column:
    """A column that the model has no use for need not be in a new file."""
    if column.name in used or column.kind == "ignored":
        return column
    return Column(column.name, "ignored")
