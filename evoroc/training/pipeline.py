"""The one pipeline: holdout, basis, start, method, refinement, guard, threshold, evidence."""

import numpy as np

from evoroc.errors import InputError
from evoroc.evidence import cautions
from evoroc.evidence.summary import Findings, summarise
from evoroc.model.drift import profile
from evoroc.model.file import Evidence, StoredModel
from evoroc.model.fingerprint import Fingerprint, row_hashes
from evoroc.runtime.threads import single_threaded_blas, thread_count
from evoroc.search.folds import TrainingSet
from evoroc.search.methods import METHODS
from evoroc.search.preparation import MODELS
from evoroc.search.trial import Oversight
from evoroc.settings import INNER_FOLDS, Settings, checked_choice
from evoroc.tables.schema import Column
from evoroc.tables.table import Examples
from evoroc.training.holdout import check_enough, choose_holdout
from evoroc.training.learning import calibration_of, learn, score_holdout
from evoroc.training.resuming import saved_holdout


def check_names(settings: Settings) -> None:
    checked_choice("method", settings.method, METHODS)
    checked_choice("model", settings.model, MODELS)


def train(
    examples: Examples,
    settings: Settings,
    oversight: Oversight,
    start: StoredModel | None = None,
    *,
    folds_optional: bool = False,
) -> Findings:
    """`start` is a saved run to go on from; the settings and examples then follow `resumed`."""
    check_names(settings)
    if start is None:
        held_out = choose_holdout(examples, settings)
    else:
        held_out = saved_holdout(start, examples)
    check_enough(examples, held_out, settings, least=1 if folds_optional else INNER_FOLDS)
    seed = settings.seed if start is None else start.evidence.seed
    training = TrainingSet.of(examples, ~held_out, seed, thread_count(settings.threads))
    warnings = list(examples.warnings)
    if training.inner_folds() is None:
        problem = (
            f"{examples.source} has too few rows or groups of a class for {INNER_FOLDS} inner folds"
        )
        if not folds_optional:
            raise InputError(
                f"{problem}: at least {INNER_FOLDS} groups must hold each class. Add rows."
            )
        warnings.append(f"{problem}, so the ridge is not tuned and the guard is off.")

    with single_threaded_blas():
        learnt = learn(training, settings, oversight, start)
    holdout = score_holdout(learnt, examples, held_out) if held_out.any() else None
    deciding = holdout or learnt.scored
    threshold = deciding.threshold("model")
    point = deciding.curves["model"].point(settings.target, threshold)

    used = list(dict.fromkeys(c for term in learnt.basis.all_terms() for c in term.columns))
    fingerprint = Fingerprint.of(row_hashes(examples.table, used), examples.positive, held_out)
    times = np.arange(len(held_out)) if settings.ordered else examples.times
    by_time = times is not None
    stored = StoredModel(
        columns=tuple(_as_used(column, used) for column in examples.schema.columns),
        label=examples.schema.label,
        id=examples.schema.id,
        basis=learnt.basis,
        weights=tuple(learnt.optimised.weights.tolist()),
        threshold=threshold,
        target=settings.target,
        calibration=calibration_of(learnt, holdout, by_time),
        evidence=Evidence(
            source=examples.source,
            synthetic=examples.synthetic,
            model=settings.model,
            method=settings.method,
            seed=seed,
            holdout=settings.holdout,
            ordered=settings.ordered,
            base_rate=settings.base_rate,
            confidence=settings.confidence,
            ca=point.ca,
            cr=point.cr,
            flagged=float(np.mean(deciding.scores["model"] >= threshold)),
            profiles=profile(training.table, used),
            rows=fingerprint,
        ),
    )
    warnings += cautions.leaks(training.table, training.positive)
    warnings += cautions.dependence(examples, fingerprint.copies, by_time)
    warnings += cautions.overlap_in_time(times, held_out)
    optimised = learnt.optimised
    search = {
        "evaluations": max(
            r["evaluations"] for r in optimised.history if r["phase"] != "refinement"
        ),
        "stages": optimised.stages,
        "kept": optimised.kept,
        "interrupted": optimised.interrupted,
        "resumed": start is not None,
        "notes": optimised.notes,
    }
    summary = summarise(stored, examples, settings, learnt.scored, holdout, search, warnings)
    return Findings(stored, summary, optimised.history, deciding)


def _as_used(column: Column, used: list[str]) -> Column:
    """A column that the model has no use for need not be in a new file."""
    if column.name in used or column.kind == "ignored":
        return column
    return Column(column.name, "ignored")
