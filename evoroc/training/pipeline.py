"""The one pipeline: holdout, learning, threshold, the stored model, and its evidence."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evoroc.errors import InputError
from evoroc.evaluation.assessment import Scored
from evoroc.evaluation.champion import check_champion
from evoroc.evaluation.copies import find_copies
from evoroc.evaluation.counts import expanded
from evoroc.evaluation.structure import Search
from evoroc.evaluation.summary import Findings, summarise
from evoroc.evaluation.thresholds import Threshold, set_threshold
from evoroc.evaluation.warnings import leaks, lost_weights, overlap_in_time, too_good, trend
from evoroc.models.base import Fitted, scores_of
from evoroc.models.formulas.model import extended
from evoroc.models.training_set import TrainingSet
from evoroc.roc.sample import Sample
from evoroc.runtime.threads import granting, single_threaded_blas, thread_count
from evoroc.scoring.calibration import Calibration
from evoroc.scoring.file import StoredModel
from evoroc.scoring.value import value_for, valued
from evoroc.search.monitor import Monitor
from evoroc.settings import INNER_FOLDS, Settings
from evoroc.tables.special import with_codes
from evoroc.tables.table import Examples, Table
from evoroc.training.calibrating import expected, plain_calibration, value_calibrations
from evoroc.training.holdout import check_enough, check_values, choose_holdout, groups_were_named
from evoroc.training.learning import Learnt, learn
from evoroc.training.protecting import impact_rules, with_groups
from evoroc.training.repeating import recipe_of
from evoroc.training.request import Request
from evoroc.training.resuming import saved_holdout
from evoroc.training.stages import with_held_out_rates
from evoroc.training.start_weights import holdout_warning
from evoroc.training.storing import stored_model
from evoroc.wording import option


def train(
    examples: Examples, request: Request, monitor: Monitor, *, folds_optional: bool = False
) -> Findings:
    """The examples were read by the request's roles and schema."""
    settings, start = request.settings, request.start.stored if request.start else None
    check_champion(examples, settings)
    examples = expanded(examples, ordered=settings.ordered)
    examples = valued(
        examples, value := value_for(examples, settings, start.value if start else None)
    )
    copies, times = find_copies(examples, settings.base_rate), _times(examples, settings)
    impact = impact_rules(examples, request)
    sample, warnings = with_groups(copies.sample, examples, impact), list(examples.warnings)
    if start:
        held_out = saved_holdout(start, examples, sample, warnings.append)
    else:
        held_out = choose_holdout(sample, times, settings, groups_were_named(examples))
    check_enough(copies.source, sample, held_out, settings, 1 if folds_optional else INNER_FOLDS)
    seed, threads = start.evidence.seed if start else settings.seed, thread_count(settings.threads)
    training = TrainingSet.of(examples, sample, ~held_out, seed, threads)
    warnings += _too_few_for_folds(copies.source, training, folds_optional)
    warnings += check_values(examples, training, held_out)

    with single_threaded_blas():
        learnt = learn(training, settings, monitor, start, request.weights)
    warnings += learnt.warnings
    if request.weights is not None and held_out.any():
        warnings.append(holdout_warning())

    by_time = times is not None
    # Where time matters, the latest rows alone say what the next will be like.
    latest = by_time and bool(held_out.any())
    table = with_codes(examples.table, examples.schema.columns).part(held_out)
    unseen = (table, sample.take(held_out)) if held_out.any() else None
    seen, holdout, chosen, calibrations = _decided(learnt, training, unseen, settings, latest)
    basis, weights = learnt.models["model"]
    if not value and (kept := basis.deployed(weights, chosen.score)):
        learnt = _reduced(learnt, kept, chosen.score)
        seen, holdout, chosen, calibrations = _decided(learnt, training, unseen, settings, latest)
    deciding = holdout or seen
    calibration = calibrations["model"] if value else plain_calibration(learnt, deciding, latest)
    stored = stored_model(
        learnt,
        examples,
        training,
        held_out,
        deciding,
        chosen.score,
        calibration,
        value,
        impact,
    )

    table = extended(training.table, learnt.found.formulas)
    found = list(
        leaks(table, training.sample, examples.counted_by.get("value"), learnt.found.formulas)
    )
    warnings += found or too_good(holdout)
    warnings += [*trend(examples, copies, by_time), *copies.warnings]
    warnings += lost_weights(start, examples) if start else ()
    warnings += overlap_in_time(times, held_out)
    search = _search(learnt, stored)
    if unseen:
        search["stages"] = with_held_out_rates(learnt, *unseen)
    findings = summarise(
        stored,
        examples,
        settings,
        seen,
        holdout,
        chosen,
        search,
        warnings,
        held_out,
        trade=learnt.trade,
    )
    findings.summary["recipe"], for_figures = recipe_of(stored, request), None
    if not settings.time_limit:
        rows = replace(training, table=table)
        for_figures = stored.kind.for_figures(rows, settings.target, search)
    monitor.report(1)
    return replace(
        findings,
        history=learnt.optimised.history,
        formula_history=learnt.found.history,
        for_figures=for_figures,
        calibrated_here=not holdout or (not value and (latest or not learnt.out_of_fold)),
        population=learnt.optimised.population,
    )


def _decided(
    learnt: Learnt,
    training: TrainingSet,
    unseen: tuple[Table, Sample] | None,
    settings: Settings,
    latest: bool,
) -> tuple[Scored, Scored | None, Threshold, dict[str, Calibration]]:
    """The training and the held-out rows at each model's threshold, and how the model's was set."""
    calibrations = value_calibrations(learnt, training.sample)  # none without values
    scores = expected(learnt.scores, calibrations, training.sample)
    seen = Scored(scores, training.sample, settings.target, settings.confidence, training.threads)
    holdout = out_of_fold = None
    if unseen:
        table, sample = extended(unseen[0], learnt.found.formulas), unseen[1]
        with granting(training.threads):
            risks = scores_of(learnt.models, table)
        holdout = replace(seen, scores=expected(risks, calibrations, sample), sample=sample)
    if folds := learnt.out_of_fold:
        scores = expected(folds.scores, calibrations, folds.sample)
        out_of_fold = replace(seen, scores=scores, sample=folds.sample)
    earlier = None if latest else seen
    chosen = {name: set_threshold(name, earlier, holdout, out_of_fold) for name in seen.scores}
    if learnt.models["model"].basis.deployed_whole and settings.target.held[0] == "precision":
        # Past their own last rule the folds' precision collapses, which is not this model's luck.
        chosen["model"] = set_threshold("model", earlier, holdout)
    thresholds = {name: own.score for name, own in chosen.items()}
    holdout = holdout and replace(holdout, thresholds=thresholds)
    return replace(seen, thresholds=thresholds), holdout, chosen["model"], calibrations


def _reduced(learnt: Learnt, model: Fitted, least: float) -> Learnt:
    """With the part of its model that scores `least` or more. Other rows score 0."""

    def floored(scores: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        return scores | {"model": np.where(scores["model"] >= least, scores["model"], 0.0)}

    folds = learnt.out_of_fold
    folds = folds and folds._replace(scores=floored(folds.scores))
    models = learnt.models | {"model": model}
    return replace(learnt, models=models, scores=floored(learnt.scores), out_of_fold=folds)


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


def _search(learnt: Learnt, stored: StoredModel) -> Search:
    optimised, selection = learnt.optimised, learnt.selection
    spent = (r["evaluations"] for r in optimised.history if r["phase"] != "refinement")
    return {
        "evaluations": max(spent),
        "stages": optimised.stages,
        "kept": optimised.choice.kept,
        "interrupted": optimised.interrupted,
        "resumed": learnt.from_start,
        "notes": [
            *_on_formulas(learnt, stored),
            *(selection.notes if selection else ()),
            *optimised.notes,
        ],
        "lengths": list(optimised.choice.lengths),
        "models": selection.tried if selection else [],
    }


def _on_formulas(learnt: Learnt, stored: StoredModel) -> Iterator[str]:
    found = learnt.found
    if found.cut_short:
        yield "The search for formulas ended early."
    elif learnt.settings.formulas and not found.formulas:
        yield "No formula explains more than chance would, so none is admitted."
    if unused := [formula.name for formula in found.formulas if formula not in stored.formulas]:
        yield f"Admitted, but not needed by this model: {'; '.join(unused)}."
