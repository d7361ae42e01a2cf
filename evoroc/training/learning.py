"""All that is learned from the training rows: the model, its baselines, and fair scores."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from evoroc.evaluation.trade import Trade
from evoroc.models.base import Fitted, scores_of
from evoroc.models.formulas.search import Found, with_formulas
from evoroc.models.monotone import against_monotone_constraints
from evoroc.models.registry import kind_of
from evoroc.models.space import Choice, Space
from evoroc.models.training_set import TrainingSet
from evoroc.roc.sample import Sample
from evoroc.runtime.deadline import now, within, within_share
from evoroc.runtime.workers import connect
from evoroc.scoring.calibration import at_same_ranks
from evoroc.scoring.file import StoredModel
from evoroc.search.monitor import Monitor
from evoroc.settings import AUTO, INNER_FOLDS, Settings
from evoroc.training.model_selection import Selection, select_model
from evoroc.training.optimisation import OUT_OF_TIME, Optimised, optimise
from evoroc.training.options import AutoSettings
from evoroc.training.start_weights import guard_note
from evoroc.training.trade import out_of_reach, trade_of

# Of the progress bar, and for formulas also of a time limit.
FORMULAS_SHARE, SELECTION_SHARE = 0.35, 0.4
SMOOTH_SHARE, EVIDENCE_SHARE = 0.1, 0.05
# Of the time that is left: for a stage before the search, and within that for the baseline.
BEFORE_SEARCH, BASELINE_SHARE = 0.7, 0.3
BEFORE_TRADE = 0.6  # the search's share of what is left of both, where there is a floor


class OutOfFold(NamedTuple):
    """Each model's scores of the training rows, by the inner fits that never saw them."""

    scores: dict[str, np.ndarray]
    sample: Sample


@dataclass(frozen=True)
class Learnt:
    """All that comes of the training rows, once their matrix is no longer needed."""

    models: dict[str, Fitted]  # 'model', 'baseline' and, where it is another, 'unsearched'
    scores: dict[str, np.ndarray]  # theirs, of the training rows
    optimised: Optimised
    out_of_fold: OutOfFold | None
    found: Found
    selection: Selection | None
    settings: Settings  # of the kind that was trained
    warnings: list[str]
    from_start: bool  # the guard falls back on a start, and not on the logistic fit
    trade: Trade | None
    stages: dict[str, Fitted]  # of a linear model's search, where it had several


def learn(
    training: TrainingSet,
    settings: Settings,
    monitor: Monitor,
    start: StoredModel | None,
    weights: np.ndarray | None = None,
) -> Learnt:
    """The search begins at a saved run's `start`, or at a user's rows of `weights`."""
    limit, done, found, tried = settings.time_limit, 0.0, Found(), None
    with (
        connect(settings.scheduler, training.threads) as workers,
        within(limit and _for_learning(limit, now() - monitor.began)) as deadline,
    ):
        if settings.formulas:
            stage = monitor.stage("finding formulas", 0, done := FORMULAS_SHARE)
            saved = start.formulas if start else None
            straight = settings.model != AUTO and kind_of(settings.model).is_baseline
            with within_share(FORMULAS_SHARE):
                training, found = with_formulas(
                    training, settings.formulas, stage, saved, straight=straight
                )
        if isinstance(settings, AutoSettings):
            stage = monitor.stage("trying each kind of model", done, done := done + SELECTION_SHARE)
            with within_share(BEFORE_SEARCH):
                tried = select_model(training, settings, stage)
            settings = settings.kinds[tried.chosen]
        kind, baseline = kind_of(settings.model), {}
        stage = monitor.stage("fitting what is smooth", done, done := done + SMOOTH_SHARE)
        with within_share(BEFORE_SEARCH):
            with within_share(BASELINE_SHARE):
                warnings = list(against_monotone_constraints(training))
                warnings += kind.warnings(training, settings)
                if found.formulas or not kind.is_baseline:
                    baseline = {"baseline": training.line.fitted}
            stage.report(BASELINE_SHARE)
            space = kind.space(training, settings, start.fitted if start else None)
        training.shared.clear()
        aimed = space.aimed(settings, training)
        from_start = start is not None if weights is None else space.start_at(weights, aimed)
        floor, trade = space.floor(settings, training), None
        share = BEFORE_TRADE if floor else 1
        stage = monitor.stage("searching", done, done := done + share * (1 - EVIDENCE_SHARE - done))
        with within_share(share):
            optimised = optimise(space, aimed, workers, stage)
        if floor:
            stage = monitor.stage("weighing the floor", done, 1 - EVIDENCE_SHARE)
            free = optimised.choice
            optimised = replace(optimised, choice=space.to_floor(free, floor, training.threads))
            trade = trade_of(space, free, optimised.choice, training.table, floor, aimed, stage)
            warnings += out_of_reach(trade)
    if deadline.cut_short and OUT_OF_TIME not in optimised.notes:
        optimised.notes.append(OUT_OF_TIME)
    if weights is not None and optimised.choice.kept is not None:
        optimised.notes.append(guard_note(from_start))
    monitor.stage("gathering the evidence", 1 - EVIDENCE_SHARE, 1)
    own = {
        "model": space.fitted(optimised.choice.genome),
        "unsearched" if baseline else "baseline": space.fitted(space.unsearched),
    }
    scores = space.training_scores(own, training.table) | scores_of(baseline, training.table)
    out_of_fold = _out_of_fold(space, optimised.choice, scores, training)
    models = own | baseline
    # With values, a stage's weights alone do not rank the rows.
    plain = kind.is_baseline and training.sample.value is None and len(optimised.milestones) > 1
    stages = {name: space.fitted(genome) for name, genome in optimised.milestones.items() if plain}
    return Learnt(
        models,
        scores,
        optimised,
        out_of_fold,
        found,
        tried,
        settings,
        warnings,
        from_start,
        trade,
        stages,
    )


def _for_learning(limit: float, spent: float) -> float:
    """The evidence and the report take about half as long as starting and reading did."""
    return max(limit / 4, (1 - EVIDENCE_SHARE) * limit - 1.5 * spent)


def _out_of_fold(
    space: Space, choice: Choice, final: dict[str, np.ndarray], training: TrainingSet
) -> OutOfFold | None:
    """Each fold's model has a scale of its own, but its ranks carry over to the final one."""
    if not choice.in_folds or space.folds is None:
        return None
    rows = list(map(space.folds.unseen_rows, range(INNER_FOLDS)))

    def in_fold(name: str, fold: int) -> np.ndarray:
        if name == "baseline" and "unsearched" in final:
            return training.line.fold_log_odds[fold][rows[fold]]
        genomes = choice.in_folds if name == "model" else choice.unsearched_in_folds
        return space.fold_scores(genomes[fold], fold)

    scores = {}
    for name, own in final.items():
        reference = np.sort(own)
        ranked = [at_same_ranks(in_fold(name, fold), reference) for fold in range(INNER_FOLDS)]
        scores[name] = np.concatenate(ranked)
    return OutOfFold(scores, training.sample.take(np.concatenate(rows)))
