"""Cross-validation of every method on identical folds: the paper's experiment."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import stdtrit

from evoroc.errors import InputError
from evoroc.evaluation.bootstrap import LEVEL
from evoroc.evaluation.copies import find_copies
from evoroc.evaluation.counts import expanded
from evoroc.evaluation.structure import Compared
from evoroc.evaluation.summary import described
from evoroc.evaluation.warnings import leaks, trend
from evoroc.models.formulas.model import extended
from evoroc.models.formulas.search import with_formulas
from evoroc.models.registry import kind_of, kind_options
from evoroc.models.training_set import TrainingSet
from evoroc.options import count
from evoroc.roc.curve import Curve
from evoroc.roc.sample import Sample
from evoroc.roc.splits import every_fold_has_both, stratified_folds
from evoroc.runtime.threads import single_threaded_blas, thread_count
from evoroc.runtime.workers import Workers, connect
from evoroc.scoring.calibration import calibrate
from evoroc.scoring.value import value_for, valued
from evoroc.search.monitor import Monitor
from evoroc.settings import AUTO, INNER_FOLDS, Roles, Settings
from evoroc.tables.special import with_codes
from evoroc.tables.table import Examples
from evoroc.training.optimisation import optimise
from evoroc.training.options import settings_of
from evoroc.wording import on_command_line, option

COMPARED: dict[str, dict[str, Any]] = {
    "std": {"method": "std"},
    "logistic": {"method": "logistic"},
    "emphasis": {"method": "emphasis"},
    "deemphasis": {"method": "deemphasis"},
    "constrained": {"method": "constrained"},
    "ga-paper": {"fitness": "count", "init": "logistic", "guard": False},
    "ga": {},
    "ga-refined": {"refine": True},
}
MEASURES = ("ca_at_cr", "cr_at_ca")


@dataclass(frozen=True)
class FoldResult:
    fold: int
    method: str
    rates: tuple[float, float] = (math.nan, math.nan)
    scores: np.ndarray = field(default_factory=lambda: np.empty(0))  # of the fold's rows
    history: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    error: str | None = None


@dataclass(frozen=True)
class CrossValidation:
    summary: Compared
    results: list[FoldResult]
    samples: list[Sample]  # of each fold's rows


@dataclass(frozen=True)
class _Experiment:
    examples: Examples
    sample: Sample
    fold_of: np.ndarray
    settings: Settings


def settings_for(given: Mapping[str, Any]) -> Settings:
    if isinstance(Roles.of(given).value, float):
        raise InputError(f"compare counts no money, so its {option('value')} must name a column.")
    if (settings := settings_of(given)).model == AUTO:
        training = "evolve" if on_command_line.get() else "fit"
        raise InputError(
            f"compare sets methods side by side on one kind of model, so {option('model')} must "
            f"name it. {training}'s auto compares the kinds."
        )
    return settings


def compare(
    examples: Examples, settings: Settings, folds: int, progress: Callable[[float], None] | None
) -> CrossValidation:
    examples = expanded(examples)
    examples = valued(examples, value_for(examples, settings, None))
    copies = find_copies(examples, settings.base_rate)
    sample, folds = copies.sample, count(2)(option("folds"), folds)
    fold_of = _folds(copies.source, sample, folds, settings.seed)
    results: list[FoldResult] = []
    with connect(settings.scheduler, thread_count(settings.threads)) as workers:
        # Methods of one fold share its basis, so they are parted only to fill idle workers.
        parts = min(len(COMPARED), math.ceil(workers.count / folds))
        jobs = [(fold, list(COMPARED)[p::parts]) for fold in range(folds) for p in range(parts)]
        experiment = _Experiment(examples, sample, fold_of, settings)
        for finished in workers.map(_run_fold, experiment, jobs, processes=True):
            results += finished
            Monitor(progress=progress).report(len(results) / (folds * len(COMPARED)))
    if all(result.error for result in results):
        raise InputError(f"No method could be trained on {examples.source}: {results[0].error}")
    results.sort(key=lambda result: (list(COMPARED).index(result.method), result.fold))
    summary: Compared = {
        **described(examples),
        "folds": folds,
        "settings": {
            name: settings.recorded()[name]
            for name in (
                "target",
                "model",
                "formulas",
                *kind_options(),
                "seed",
                "evaluations",
                "rounds",
                "base_rate",
            )
        },
        "methods": {name: _method_summary(name, results) for name in COMPARED},
        "warnings": [
            *examples.warnings,
            *leaks(examples.table, sample, examples.counted_by.get("value")),
            *trend(examples, copies, split_by_time=True),
            *copies.warnings,
        ],
    }
    return CrossValidation(summary, results, [sample.take(fold_of == f) for f in range(folds)])


def paired_difference(differences: np.ndarray, folds: int) -> dict[str, Any] | None:
    """The mean over folds, with Nadeau and Bengio's interval for overlapping training sets."""
    differences = differences[~np.isnan(differences)]
    if (known := len(differences)) < 2:
        return None
    mean = float(differences.mean())
    error = math.sqrt((1 / known + 1 / (folds - 1)) * differences.var(ddof=1))
    reach = float(stdtrit(known - 1, (1 + LEVEL) / 2)) * error
    finding = "noise" if abs(mean) <= reach else "better" if mean > 0 else "worse"
    return {"estimate": mean, "interval": [mean - reach, mean + reach], "finding": finding}


def _folds(source: str, sample: Sample, folds: int, seed: int) -> np.ndarray:
    needed = max(folds, math.ceil(INNER_FOLDS * folds / (folds - 1)))
    for kind, members in sample.classes.items():
        if (found := int(members.sum())) < needed:
            raise InputError(
                f"{source} has {found} {kind}, and {folds} folds need at least {needed}. "
                f"Add rows of that class, or lower {option('folds')}."
            )
    fold_of = stratified_folds(sample, folds, seed)
    if not every_fold_has_both(sample, fold_of, folds):
        raise InputError(
            f"The groups of {source} are too few or too uneven to give each of {folds} "
            f"folds both classes. Lower {option('folds')}."
        )
    return fold_of


def _run_fold(experiment: _Experiment, job: tuple[int, list[str]]) -> list[FoldResult]:
    (fold, methods), sample, common = job, experiment.sample, experiment.settings
    unseen = experiment.fold_of == fold
    training = TrainingSet.of(experiment.examples, sample, ~unseen, common.seed, 1)
    table, space, results = experiment.examples.table.take(np.flatnonzero(unseen)), None, []
    table = with_codes(table, experiment.examples.schema.columns)
    with single_threaded_blas():
        if common.formulas:
            training, admitted = with_formulas(
                training,
                common.formulas,
                Monitor(),
                straight=kind_of(common.model).is_baseline,
            )
            table = extended(table, admitted.formulas)
        for method in methods:
            try:
                space = space or kind_of(common.model).space(training, common, None)
                settings = replace(space.aimed(common, training), **COMPARED[method])
                found = optimise(space, settings, Workers(1), Monitor())
                model = space.fitted(found.choice.genome)
                scores = model.basis.scores(table, model.weights)
                if sample.value is not None:
                    seen = space.training_scores({"": model}, training.table)[""]
                    scores = calibrate(seen, training.sample)(scores) * sample.value[unseen]
                aim, curve = common.target.kind, Curve.of(scores, sample.take(unseen))
                rates = (aim.rates_across_ties if aim.has_ties(scores, curve) else aim.rates)(curve)
                results.append(FoldResult(fold, method, rates, scores, found.history, found.notes))
            except Exception as error:  # one method's failure must not cost the others' results
                results.append(FoldResult(fold, method, error=str(error) or type(error).__name__))
    return results


def _method_summary(name: str, results: list[FoldResult]) -> dict[str, Any]:
    own, baseline = ([r for r in results if r.method == method] for method in (name, "logistic"))
    summary: dict[str, Any] = {"folds": {}, "difference": {}}
    for place, measure in enumerate(MEASURES):
        rates, theirs = (np.array([r.rates[place] for r in side]) for side in (own, baseline))
        known = rates[~np.isnan(rates)]
        summary[measure] = float(known.mean()) if len(known) else None
        summary[f"{measure}_se"] = standard_error(known) if len(known) > 1 else None
        summary["folds"][measure] = [None if math.isnan(rate) else rate for rate in rates.tolist()]
        summary["difference"][measure] = paired_difference(rates - theirs, len(own))
    return summary | {
        "failures": [f"fold {r.fold + 1}: {r.error}" for r in own if r.error],
        "notes": [f"fold {r.fold + 1}: {note}" for r in own for note in r.notes],
    }


def standard_error(values: np.ndarray) -> float:
    return float(values.std(ddof=1) / math.sqrt(len(values)))
