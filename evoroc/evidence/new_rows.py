"""A saved model on newly labelled rows: measuring it, and setting its threshold anew."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from evoroc.errors import InputError
from evoroc.evidence import cautions
from evoroc.evidence.assessment import Scored
from evoroc.evidence.budgets import with_ranking
from evoroc.evidence.business import business
from evoroc.evidence.copies import Copies, find_copies
from evoroc.evidence.counts import expanded
from evoroc.evidence.headline import Outcome, below_break_even, headline, standing
from evoroc.evidence.population import SEEN_SHARE, Familiarity
from evoroc.evidence.rivals import Duel, duel
from evoroc.evidence.structure import Evaluation, Summary
from evoroc.evidence.summary import Findings, summarise
from evoroc.evidence.thresholds import Threshold, set_threshold
from evoroc.evidence.ties import with_ties_split
from evoroc.evidence.verdict import verdict
from evoroc.model.drift import DriftWatch, population_weight
from evoroc.model.file import StoredModel
from evoroc.model.fingerprint import row_hashes
from evoroc.model.fitted import Model
from evoroc.model.value import valued
from evoroc.options import number
from evoroc.settings import Prices, Settings
from evoroc.tables.schema import Schema
from evoroc.tables.table import Examples
from evoroc.wording import option, percent

LARGEST_THRESHOLD = 1e100


class Other(NamedTuple):
    """Another run, with the same file as that run reads it."""

    name: str
    model: Model
    examples: Examples


def read_for(stored: StoredModel, read: Callable[[Schema], Examples]) -> Examples:
    """With all that training read, by which its rows are known; or else with what a card asks."""
    try:
        return read(stored.training_schema)
    except InputError:
        if not stored.evidence.unasked:
            raise
        return read(stored.schema)


def evaluate(
    model: Model, examples: Examples, base_rate: float | None, other: Other | None = None
) -> tuple[Evaluation, list[str]]:
    """The rates at the stored threshold, and any warnings."""
    other = other and other._replace(examples=expanded(other.examples, like=examples))
    examples = valued(expanded(examples), model._stored.value)
    rows, watch, warnings = _scored(model, examples, copies := find_copies(examples, base_rate))
    warnings += copies.warnings if copies.later.any() else []
    warnings += _familiar(model, examples)
    prices = Prices(**model._stored.prices)
    against = _against(rows, examples, other, prices) if other else None
    figures, champion = business(rows, model.threshold, examples, prices=prices)
    result: Evaluation = {
        **with_ranking(rows, "model", model.threshold, with_ties_split(rows)),
        **figures,
        "against": against.result if against else None,
        "psi": watch.psi(),
        "score_psi": watch.score_psi(),
    }
    result["verdict"] = found = verdict(result, model.target, certified=False, set_here=False)
    duels = [own for own in (champion, against) if own]
    result["headline"] = headline(
        Outcome(
            result,
            model.target,
            standing(result, found, rows),
            below_break_even(result, model._stored, rows.curves["model"]),
            examples.counted_by.get("value"),
            tuple(own.result for own in duels),
            optimistic=_share_seen(model, examples) > SEEN_SHARE,
        )
    )
    return result, warnings + [warning for own in duels for warning in own.warnings]


def _familiar(model: Model, examples: Examples) -> list[str]:
    if (seen := _share_seen(model, examples)) > SEEN_SHARE:
        return [f"{_overlap(examples, seen)}, so these figures are optimistic."]
    if (known := Familiarity.of(model._stored, examples)).is_high:
        return [f"{known.statement}, so these figures may not hold for new customers."]
    return []


def _against(rows: Scored, examples: Examples, other: Other, prices: Prices) -> Duel:
    if len(examples.positive) != len(other.examples.positive) and (examples.weight is None) != (
        other.examples.weight is None
    ):
        raise InputError(
            f"Only one of the two runs weighs its rows, and leaves out those of weight 0. Give "
            f"{option('weight')}, so that both are measured on the same rows."
        )
    if not np.array_equal(examples.positive, other.examples.positive):
        ours, theirs = (own.schema.label for own in (examples, other.examples))
        raise InputError(
            f"The run in {option('against')} catches {theirs.name} = {theirs.positive}, and this "
            f"one {ours.name} = {ours.positive}. Compare runs that predict the same outcome."
        )
    found = duel(rows, other.name, other.model._scores(other.examples.table), prices)
    if (seen := _share_seen(other.model, other.examples)) > SEEN_SHARE:
        found.warnings.append(
            f"{other.name} was trained on about {seen:.0%} of these rows, which flatters it."
        )
    return found


def certify(
    model: Model,
    examples: Examples,
    confidence: float,
    base_rate: float | None,
    history: list[dict[str, Any]],
) -> Findings:
    """The same weights, with a threshold that these rows guarantee."""
    examples = valued(expanded(examples), model._stored.value)
    if (seen := _share_seen(model, examples)) > SEEN_SHARE:
        raise InputError(
            f"{_overlap(examples, seen)}. A guarantee needs rows that training never saw: "
            f"give {option('data')} newly labelled rows only."
        )
    settings = _settings(model, confidence, base_rate)
    rows, _, warnings = _scored(model, examples, copies := find_copies(examples, base_rate))
    rows = dataclasses.replace(rows, confidence=settings.confidence)
    threshold = set_threshold("model", None, rows)
    warnings += [*cautions.trend(examples, copies, split_by_time=True), *copies.warnings]
    findings = _at_threshold(model, examples, settings, rows, threshold, warnings)
    if findings.summary["guarantee"] is None:
        raise InputError(
            f"{examples.source} proves nothing with {percent(confidence)} confidence: "
            f"{model.target.kind.why_nobody(threshold.curve, 'new', 0)} Give it more rows, lower "
            f"{option('confidence')}, or train for an easier target."
        )
    _say_whom_it_covers(findings.summary, Familiarity.of(model._stored, examples), examples)
    return dataclasses.replace(findings, history=history)


def revise(
    model: Model,
    examples: Examples,
    threshold: float,
    base_rate: float | None,
    history: list[dict[str, Any]],
) -> Findings:
    """The same weights with the user's own threshold, and no guarantee."""
    threshold = number(-LARGEST_THRESHOLD, LARGEST_THRESHOLD)(option("threshold"), threshold)
    examples, settings = (
        valued(expanded(examples), model._stored.value),
        _settings(model, None, base_rate),
    )
    rows, _, warnings = _scored(model, examples, copies := find_copies(examples, base_rate))
    warnings += [*copies.warnings, *_familiar(model, examples)]
    if before := model._stored.evidence.confidence:
        warnings.append(
            f"The earlier threshold was guaranteed with {percent(before)} confidence. This one "
            "has no guarantee."
        )
    findings = _at_threshold(model, examples, settings, rows, threshold, warnings)
    return dataclasses.replace(findings, history=history)


def _settings(model: Model, confidence: float | None, base_rate: float | None) -> Settings:
    return Settings(
        target=model.target,
        method=model._stored.evidence.method,
        model=model._stored.evidence.model,
        confidence=confidence,
        base_rate=base_rate,
        **model._stored.prices,
    )


def _at_threshold(
    model: Model,
    examples: Examples,
    settings: Settings,
    rows: Scored,
    threshold: Threshold | float,
    warnings: list[str],
) -> Findings:
    """The model with another threshold, and its evidence. A bare number is the user's own."""
    set_here, score = (
        (threshold, threshold.score) if isinstance(threshold, Threshold) else (None, threshold)
    )
    rows = dataclasses.replace(rows, thresholds={"model": score})
    point = model.target.kind.point(rows.curves["model"], score)
    evidence = model._stored.evidence.flagging(rows.scores["model"] >= score, rows.sample)
    evidence = replace(evidence, confidence=settings.confidence, ca=point.ca, cr=point.cr)
    stored = replace(model._stored, threshold=score, evidence=evidence)
    seen = _share_seen(model, examples) > SEEN_SHARE
    findings = summarise(
        stored, examples, settings, None, rows, set_here, None, warnings, optimistic=seen
    )
    recorded, kept = settings.recorded(), ("target", "method", "model", "confidence", "base_rate")
    findings.summary["settings"] = {name: recorded[name] for name in kept}
    return findings


def _say_whom_it_covers(summary: Summary, known: Familiarity, examples: Examples) -> None:
    guarantee = summary["guarantee"]
    assert guarantee is not None
    guarantee["covers"] = known.covered(examples)
    if known.share is not None:
        guarantee["ids_seen"] = known.share
    if known.statement:
        summary["warnings" if known.is_high else "notes"].append(known.for_guarantee())


def _scored(
    model: Model, examples: Examples, copies: Copies
) -> tuple[Scored, DriftWatch, list[str]]:
    scores, watch = model._scores(examples.table), model._drift_watch()
    watch.add(examples.table, scores, population_weight(copies.sample))
    warnings = [*examples.warnings, *watch.warnings()]
    if any(column.name not in examples.table.values for column in model._stored.evidence.unasked):
        warnings.append(
            f"{examples.source} lacks columns that training read, so nothing shows whether "
            "training saw its rows. If it did, these figures are optimistic."
        )
    if copies.sample.base_rate is None and (before := model._stored.evidence.base_rate):
        warnings.append(
            f"Training had {option('base_rate', before)}. Give it here too if the negatives of "
            f"{examples.source} were also sampled down."
        )
    warnings += cautions.lost_weights(model._stored, examples)
    return Scored({"model": scores}, copies.sample, model.target), watch, warnings


def _share_seen(model: Model, examples: Examples) -> float:
    hashes = row_hashes(examples.table, examples.table.values)
    return model._stored.evidence.rows.share_seen(hashes)


def _overlap(examples: Examples, seen: float) -> str:
    if seen == 1:
        return f"{examples.source} holds the rows that the model was trained on"
    return f"About {seen:.0%} of the rows of {examples.source} were used in training"
