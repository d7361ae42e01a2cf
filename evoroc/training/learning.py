"""All that is learned from the training rows: the model, its baselines, and fair scores."""

import time
from dataclasses import dataclass, replace

import numpy as np

from evoroc.bases.basis import Fitted, scores_of
from evoroc.kinds import kind_of
from evoroc.model.calibration import at_same_ranks
from evoroc.model.file import StoredModel
from evoroc.roc.sample import Sample
from evoroc.runtime.workers import connect
from evoroc.search.folds import TrainingSet
from evoroc.search.formulas import Found, with_formulas
from evoroc.search.optimisation import Optimised, optimise
from evoroc.search.space import Space
from evoroc.search.trial import Oversight
from evoroc.settings import AUTO, Settings
from evoroc.training.asking import AutoSettings
from evoroc.training.choosing import Contest, contest

# Of the progress bar, and for formulas also of a time limit.
FORMULAS_SHARE, CONTEST_SHARE = 0.35, 0.4


@dataclass(frozen=True)
class Learnt:
    """All that comes of the training rows, once their matrix is no longer needed."""

    models: dict[str, Fitted]  # 'model', 'baseline' and, where it is another, 'unsearched'
    scores: dict[str, np.ndarray]  # theirs, of the training rows
    optimised: Optimised
    out_of_fold: tuple[np.ndarray, Sample] | None
    found: Found
    contest: Contest | None
    settings: Settings  # of the kind that was trained


def learn(
    training: TrainingSet, settings: Settings, oversight: Oversight, start: StoredModel | None
) -> Learnt:
    began, limit, done, found, tried = time.monotonic(), settings.time_limit, 0.0, Found(), None

    def left() -> float | None:
        return limit and max(0.001, limit - (time.monotonic() - began))

    with connect(settings.scheduler, training.threads) as workers:
        if settings.formulas:
            stage = oversight.between(0, done := FORMULAS_SHARE)
            saved = start.formulas if start else None
            seconds = limit and FORMULAS_SHARE * limit
            straight = settings.model != AUTO and kind_of(settings.model).is_baseline
            training, found = with_formulas(
                training, settings.formulas, seconds, stage, saved, straight=straight
            )
        if isinstance(settings, AutoSettings):
            stage = oversight.between(done, done := done + CONTEST_SHARE)
            tried = contest(training, settings, left(), stage)
            settings = settings.kinds[tried.chosen]
        kind = kind_of(settings.model)
        baseline = (
            {} if kind.is_baseline and not found.formulas else {"baseline": training.line.fitted}
        )
        space = kind.space(training, settings, start.fitted if start else None)
        training.shared.clear()
        aimed = replace(space.aimed(settings, training), time_limit=left())
        optimised = optimise(space, aimed, workers, oversight.between(done, 1))
    own = {
        "model": space.fitted(optimised.choice.genome),
        "unsearched" if baseline else "baseline": space.fitted(space.unsearched),
    }
    scores = space.training_scores(own, training.table) | scores_of(baseline, training.table)
    out_of_fold = _out_of_fold(space, optimised.choice.in_folds, scores["model"], training.sample)
    return Learnt(own | baseline, scores, optimised, out_of_fold, found, tried, settings)


def _out_of_fold(
    space: Space, genomes: list[np.ndarray], final_scores: np.ndarray, sample: Sample
) -> tuple[np.ndarray, Sample] | None:
    """Each fold's model has a scale of its own, but its ranks carry over to the final one."""
    if not genomes or space.folds is None:
        return None
    reference, ranked, rows = np.sort(final_scores), [], []
    for fold, genome in enumerate(genomes):
        ranked.append(at_same_ranks(space.fold_scores(genome, fold), reference))
        rows.append(np.flatnonzero(space.folds.fold_of == fold))
    return np.concatenate(ranked), sample.take(np.concatenate(rows))
