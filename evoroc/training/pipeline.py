"""The one pipeline: holdout, basis, start, method, refinement, guard, threshold, evidence."""

import time
from dataclasses import dataclass, replace

import numpy as np

from evoroc.bases.blend import Basis, Blend
from evoroc.bases.scorecard import weighted_sum
from evoroc.calibration import Calibration, at_same_ranks, calibrate
from evoroc.drift import profile
from evoroc.errors import InputError
from evoroc.evidence import cautions
from evoroc.evidence.assessment import Scored
from evoroc.evidence.summary import Findings, summarise
from evoroc.fingerprint import Fingerprint, row_hashes
from evoroc.model_file import Evidence, StoredModel
from evoroc.roc import Curve
from evoroc.settings import INNER_FOLDS, Settings, checked_choice
from evoroc.tables.schema import Column
from evoroc.tables.table import Examples, Table
from evoroc.threads import single_threaded_blas, thread_count
from evoroc.training.folds import TrainingSet
from evoroc.training.holdout import check_enough, choose_holdout
from evoroc.training.methods import METHODS
from evoroc.training.optimisation import Optimised, optimise
from evoroc.training.preparation import MODELS, Prepared, prepare
from evoroc.training.resuming import saved_holdout
from evoroc.training.trial import Oversight
from evoroc.training.workers import connect


@dataclass(frozen=True)
class _Learnt:
    """All that comes of the training rows, once their matrix is no longer needed."""

    basis: Basis
    optimised: Optimised
    weights: dict[str, np.ndarray]  # over `basis`: the model's, and the logistic fit's
    baseline: tuple[Basis, np.ndarray] | None  # where logistic regression has another basis
    scored: Scored
    out_of_fold: tuple[np.ndarray, np.ndarray] | None  # scores and outcomes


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
        learnt = _learn(training, settings, oversight, start)
    holdout = _score_holdout(learnt, examples, held_out) if held_out.any() else None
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
        calibration=_calibration(learnt, holdout, by_time),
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


def search_settings(settings: Settings, prepared: Prepared) -> Settings:
    """With a base rate, a contact share of the population is another share of these rows."""
    target, rows = settings.target, prepared.rows
    if settings.base_rate is None or target.contact is None:
        return settings
    curve = Curve.of(rows.scores(prepared.logistic.weights), rows.positive, settings.base_rate)
    share = replace(curve, base_rate=None).shares(max(1, curve.held_cut(target)))
    return replace(settings, target=replace(target, contact=min(float(share), 1 - 1 / len(rows))))


def _learn(
    training: TrainingSet, settings: Settings, oversight: Oversight, start: StoredModel | None
) -> _Learnt:
    began = time.monotonic()
    with connect(settings.scheduler, training.threads) as workers:
        baseline = None
        if settings.model != "linear":
            prepared = prepare(training, "linear")
            baseline = (prepared.basis, prepared.logistic.weights)
        prepared = prepare(training, settings.model, start.basis if start else None)
        left = settings.time_limit and max(0.001, settings.time_limit - (time.monotonic() - began))
        aimed = replace(search_settings(settings, prepared), time_limit=left)
        origin = None if start is None else np.array(start.weights)
        optimised = optimise(prepared, aimed, workers, oversight, origin)

    basis, rows = prepared.basis, prepared.rows
    weights = {"model": optimised.weights}
    weights["unsearched" if baseline else "baseline"] = prepared.logistic.weights
    out_of_fold_matrix = rows.matrix if isinstance(basis, Blend) else None
    scores = _scores(basis, weights, baseline, training.table, out_of_fold_matrix)
    scored = Scored(
        scores,
        rows.positive,
        training.groups,
        settings.target,
        settings.base_rate,
        settings.confidence,
        training.threads,
    )
    out_of_fold = None
    if optimised.fold_weights and prepared.folds:
        # Each fold's model has a scale of its own, but ranks carry over to the final one.
        reference, pieces = np.sort(scores["model"]), []
        for fold, fold_weights in enumerate(optimised.fold_weights):
            unseen = prepared.folds.unseen(rows, fold)
            ranked = at_same_ranks(weighted_sum(unseen.matrix.T, fold_weights), reference)
            pieces.append((ranked, unseen.positive))
        ranked, positive = map(np.concatenate, zip(*pieces, strict=True))
        out_of_fold = (ranked, positive)
    return _Learnt(basis, optimised, weights, baseline, scored, out_of_fold)


def _scores(
    basis: Basis,
    weights: dict[str, np.ndarray],
    baseline: tuple[Basis, np.ndarray] | None,
    table: Table,
    matrix: np.ndarray | None = None,
) -> dict[str, np.ndarray]:
    together = np.array(list(weights.values())).T[:, :, None]
    own = basis.scores(table, together) if matrix is None else weighted_sum(matrix.T, together)
    scores = dict(zip(weights, own, strict=True))
    return scores | ({"baseline": baseline[0].scores(table, baseline[1])} if baseline else {})


def _score_holdout(learnt: _Learnt, examples: Examples, held_out: np.ndarray) -> Scored:
    table = examples.table.take(np.flatnonzero(held_out))
    return replace(
        learnt.scored,
        scores=_scores(learnt.basis, learnt.weights, learnt.baseline, table),
        positive=examples.positive[held_out],
        groups=None if examples.groups is None else examples.groups[held_out],
    )


def _calibration(learnt: _Learnt, holdout: Scored | None, by_time: bool) -> Calibration:
    """On rows that the weights never saw, where there are any; in time order, on the latest."""
    if learnt.out_of_fold and not (holdout and by_time):
        return calibrate(*learnt.out_of_fold, learnt.scored.base_rate)
    rows = holdout or learnt.scored
    return calibrate(rows.scores["model"], rows.positive, rows.base_rate)


def _as_used(column: Column, used: list[str]) -> Column:
    """A column that the model has no use for need not be in a new file."""
    if column.name in used or column.kind == "ignored":
        return column
    return Column(column.name, "ignored")
