"""All that is learned from the training rows: the model, its baselines, and fair scores."""

import time
from dataclasses import dataclass, replace

import numpy as np

from evoroc.bases.basis import Fitted, scores_of
from evoroc.kinds import kind_of
from evoroc.kinds.scorecards import LINEAR
from evoroc.model.calibration import at_same_ranks
from evoroc.roc.sample import Sample
from evoroc.runtime.workers import connect
from evoroc.search.folds import TrainingSet
from evoroc.search.optimisation import Optimised, optimise
from evoroc.search.space import Space
from evoroc.search.trial import Oversight
from evoroc.settings import Settings
from evoroc.target import Target


@dataclass(frozen=True)
class Learnt:
    """All that comes of the training rows, once their matrix is no longer needed."""

    models: dict[str, Fitted]  # 'model', 'baseline' and, where it is another, 'unsearched'
    scores: dict[str, np.ndarray]  # theirs, of the training rows
    optimised: Optimised
    out_of_fold: tuple[np.ndarray, Sample] | None


def learn(
    training: TrainingSet, settings: Settings, oversight: Oversight, start: Fitted | None
) -> Learnt:
    began, kind, baseline = time.monotonic(), kind_of(settings.model), {}
    with connect(settings.scheduler, training.threads) as workers:
        if not kind.is_baseline:
            space = LINEAR.space(training, settings, None)
            baseline["baseline"] = space.fitted(space.unsearched)
        space = kind.space(training, settings, start)
        left = settings.time_limit and max(0.001, settings.time_limit - (time.monotonic() - began))
        aimed = replace(settings, target=aim(settings.target, space, training), time_limit=left)
        optimised = optimise(space, aimed, workers, oversight)
    own = {
        "model": space.fitted(optimised.choice.genome),
        "unsearched" if baseline else "baseline": space.fitted(space.unsearched),
    }
    scores = space.training_scores(own, training.table) | scores_of(baseline, training.table)
    out_of_fold = _out_of_fold(space, optimised.choice.in_folds, scores["model"], training.sample)
    return Learnt(own | baseline, scores, optimised, out_of_fold)


def aim(target: Target, space: Space, training: TrainingSet) -> Target:
    """The target in the form that the search must take it."""

    def unsearched() -> np.ndarray:
        return space.training_scores({"": space.fitted(space.unsearched)}, training.table)[""]

    rates = target.kind.for_search(training.sample, unsearched)
    return Target(**rates) if rates else target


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
