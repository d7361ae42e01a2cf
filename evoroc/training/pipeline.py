"""The one pipeline: holdout, learning, threshold, the stored model, and its evidence."""

from dataclasses import replace

import numpy as np

from evoroc.bases.basis import scores_of
from evoroc.errors import InputError
from evoroc.evidence import cautions
from evoroc.evidence.assessment import Scored
from evoroc.evidence.copies import find_copies
from evoroc.evidence.structure import Search
from evoroc.evidence.summary import Findings, summarise
from evoroc.kinds import MODELS
from evoroc.model.calibration import Calibration, calibrate
from evoroc.model.drift import profile
from evoroc.model.file import Evidence, StoredModel
from evoroc.model.fingerprint import Fingerprint, row_hashes
from evoroc.options import choice
from evoroc.runtime.threads import single_threaded_blas, thread_count
from evoroc.search.folds import TrainingSet
from evoroc.search.methods import METHODS
from evoroc.search.optimisation import Optimised
from evoroc.search.trial import Oversight
from evoroc.settings import INNER_FOLDS, Settings
from evoroc.tables.schema import Column
from evoroc.tables.table import Examples
from evoroc.training.holdout import check_enough, choose_holdout, groups_were_named
from evoroc.training.learning import Learnt, learn
from evoroc.training.resuming import saved_holdout
from evoroc.wording import option


def check_names(settings: Settings) -> None:
    choice(METHODS)(option("method"), settings.method)
    choice(MODELS)(option("model"), settings.model)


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
    copies, times = find_copies(examples, settings.base_rate), _times(examples, settings)
    sample, warnings = copies.sample, list(examples.warnings)
    if start:
        held_out = saved_holdout(start, examples, sample, warnings.append)
    else:
        held_out = choose_holdout(sample, times, settings, groups_were_named(examples))
    check_enough(copies.source, sample, held_out, settings, 1 if folds_optional else INNER_FOLDS)
    seed, threads = start.evidence.seed if start else settings.seed, thread_count(settings.threads)
    training = TrainingSet.of(examples.table, sample, ~held_out, seed, threads)
    warnings += _too_few_for_folds(copies.source, training, folds_optional)

    with single_threaded_blas():
        learnt = learn(training, settings, oversight, start.fitted if start else None)

    seen = Scored(learnt.scores, training.sample, settings.target, settings.confidence, threads)
    holdout = None
    if held_out.any():
        scores = scores_of(learnt.models, examples.table.take(np.flatnonzero(held_out)))
        holdout = replace(seen, scores=scores, sample=sample.take(held_out))
    deciding = holdout or seen
    threshold = deciding.threshold("model")

    basis, weights = learnt.models["model"]
    used = list(dict.fromkeys(column for column, _ in basis.uses()))
    point = settings.target.kind.point(deciding.curves["model"], threshold)
    hashes = row_hashes(examples.table, used)
    by_time = times is not None
    stored = StoredModel(
        columns=tuple(_as_used(column, used) for column in examples.schema.columns),
        label=examples.schema.label,
        id=examples.schema.id,
        basis=basis,
        weights=tuple(weights.tolist()),
        threshold=threshold,
        target=settings.target,
        calibration=_calibration(learnt, deciding, latest=by_time and holdout is not None),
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
            rows=Fingerprint.of(hashes, examples.positive, held_out, examples.ids),
            break_even=settings.break_even,
        ),
    )
    warnings += cautions.leaks(training.table, training.sample)
    warnings += [*cautions.trend(examples, copies, by_time), *copies.warnings]
    warnings += cautions.overlap_in_time(times, held_out)
    search = _search(learnt.optimised, resumed=start is not None)
    summary = summarise(stored, examples, settings, seen, holdout, search, warnings)
    return Findings(stored, summary, learnt.optimised.history, deciding)


def _times(examples: Examples, settings: Settings) -> np.ndarray | None:
    if settings.ordered and examples.times is not None:
        raise InputError(f"Give {option('time')} or {option('ordered')}, not both.")
    return np.arange(len(examples.positive)) if settings.ordered else examples.times


def _too_few_for_folds(source: str, training: TrainingSet, optional: bool) -> list[str]:
    if training.inner_folds() is not None:
        return []
    problem = f"{source} has too few rows or groups of a class for {INNER_FOLDS} inner folds"
    if not optional:
        raise InputError(
            f"{problem}: at least {INNER_FOLDS} groups must hold each class. Add rows."
        )
    return [f"{problem}, so the ridge is not tuned and the guard is off."]


def _calibration(learnt: Learnt, deciding: Scored, latest: bool) -> Calibration:
    """On rows that the weights never saw, where there are any; in time order, on the latest."""
    if learnt.out_of_fold and not latest:
        return calibrate(*learnt.out_of_fold)
    return calibrate(deciding.scores["model"], deciding.sample)


def _search(optimised: Optimised, resumed: bool) -> Search:
    spent = (r["evaluations"] for r in optimised.history if r["phase"] != "refinement")
    return {
        "evaluations": max(spent),
        "stages": optimised.stages,
        "kept": optimised.choice.kept,
        "interrupted": optimised.interrupted,
        "resumed": resumed,
        "notes": optimised.notes,
    }


def _as_used(column: Column, used: list[str]) -> Column:
    """A column that the model has no use for need not be in a new file."""
    if column.name in used or column.kind == "ignored":
        return column
    return Column(column.name, "ignored")
