"""All that is learned from the training rows, and how it scores other rows."""

import time
from dataclasses import dataclass, replace

import numpy as np

from evoroc.bases.scorecard import weighted_sum
from evoroc.evidence.assessment import Scored
from evoroc.kinds.blend import Basis, Blend
from evoroc.model.calibration import Calibration, at_same_ranks, calibrate
from evoroc.model.file import StoredModel
from evoroc.roc.curve import Curve
from evoroc.runtime.workers import connect
from evoroc.search.folds import TrainingSet
from evoroc.search.optimisation import Optimised, optimise
from evoroc.search.preparation import Prepared, prepare
from evoroc.search.trial import Oversight
from evoroc.settings import Settings
from evoroc.tables.table import Examples, Table


@dataclass(frozen=True)
class Learnt:
    """All that comes of the training rows, once their matrix is no longer needed."""

    basis: Basis
    optimised: Optimised
    weights: dict[str, np.ndarray]  # over `basis`: the model's, and the logistic fit's
    baseline: tuple[Basis, np.ndarray] | None  # where logistic regression has another basis
    scored: Scored
    out_of_fold: tuple[np.ndarray, np.ndarray] | None  # scores and outcomes


def search_settings(settings: Settings, prepared: Prepared) -> Settings:
    """With a base rate, a contact share of the population is another share of these rows."""
    target, rows = settings.target, prepared.rows
    if settings.base_rate is None or target.contact is None:
        return settings
    curve = Curve.of(rows.scores(prepared.logistic.weights), rows.positive, settings.base_rate)
    share = replace(curve, base_rate=None).shares(max(1, curve.held_cut(target)))
    return replace(settings, target=replace(target, contact=min(float(share), 1 - 1 / len(rows))))


def learn(
    training: TrainingSet, settings: Settings, oversight: Oversight, start: StoredModel | None
) -> Learnt:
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
    out_of_fold = _out_of_fold(prepared, optimised.fold_weights, scores["model"])
    return Learnt(basis, optimised, weights, baseline, scored, out_of_fold)


def _out_of_fold(
    prepared: Prepared, fold_weights: list[np.ndarray], final_scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """Each fold's model has a scale of its own, but its ranks carry over to the final one."""
    if not fold_weights or prepared.folds is None:
        return None
    reference, ranked, outcomes = np.sort(final_scores), [], []
    for fold, weights in enumerate(fold_weights):
        unseen = prepared.folds.unseen(prepared.rows, fold)
        ranked.append(at_same_ranks(weighted_sum(unseen.matrix.T, weights), reference))
        outcomes.append(unseen.positive)
    return np.concatenate(ranked), np.concatenate(outcomes)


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


def score_holdout(learnt: Learnt, examples: Examples, held_out: np.ndarray) -> Scored:
    table = examples.table.take(np.flatnonzero(held_out))
    return replace(
        learnt.scored,
        scores=_scores(learnt.basis, learnt.weights, learnt.baseline, table),
        positive=examples.positive[held_out],
        groups=None if examples.groups is None else examples.groups[held_out],
    )


def calibration_of(learnt: Learnt, holdout: Scored | None, by_time: bool) -> Calibration:
    """On rows that the weights never saw, where there are any; in time order, on the latest."""
    if learnt.out_of_fold and not (holdout and by_time):
        return calibrate(*learnt.out_of_fold, learnt.scored.base_rate)
    rows = holdout or learnt.scored
    return calibrate(rows.scores["model"], rows.positive, rows.base_rate)
