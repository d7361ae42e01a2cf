"""Gathering a run's figures into its summary."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoroc.evaluation.assessment import Scored
from evoroc.evaluation.budgets import with_ranking
from evoroc.evaluation.business import business
from evoroc.evaluation.cut_offs import cut_offs, far_from_target
from evoroc.evaluation.drivers import drivers
from evoroc.evaluation.headline import Outcome, Standing, below_break_even, headline, standing
from evoroc.evaluation.impact import by_notes, impact_warnings
from evoroc.evaluation.population import population
from evoroc.evaluation.structure import (
    Block,
    Blocks,
    Described,
    Gain,
    Guarantee,
    Search,
    Summary,
    deciding_block,
    rate_of,
)
from evoroc.evaluation.thresholds import Threshold
from evoroc.evaluation.ties import with_ties_split
from evoroc.evaluation.trade import Trade
from evoroc.evaluation.verdict import advice, verdict
from evoroc.evaluation.warnings import thin_threshold
from evoroc.models.registry import kinds
from evoroc.roc.curve import Curve
from evoroc.scoring.file import StoredModel
from evoroc.settings import Settings
from evoroc.tables.table import Examples, Table
from evoroc.targets.kind import NEAR
from evoroc.wording import listed, quoted


@dataclass(frozen=True)
class Findings:
    stored: StoredModel
    summary: Summary
    history: list[dict[str, Any]]
    deciding: Scored  # the held-out rows, where there are any
    champion: Curve | None = None  # of the same rows
    formula_history: Sequence[dict[str, Any]] = ()
    for_figures: Callable[[], Any] | None = None  # see `ModelKind.for_figures`
    population: np.ndarray | None = None  # the GA's last, best first, if its members are weights
    calibrated_here: bool = False  # the deciding rows also fitted the probabilities


def summarise(
    stored: StoredModel,
    examples: Examples,
    settings: Settings,
    training: Scored | None,
    holdout: Scored | None,
    threshold: Threshold | None,
    search: Search | None,
    warnings: list[str],
    held_out: np.ndarray | None = None,
    optimistic: bool = False,
    trade: Trade | None = None,
) -> Findings:
    """A certified model has only `holdout`; a run without a holdout, only `training`.

    With no `threshold`, the stored one is the user's. `optimistic`: training saw the holdout.
    """
    deciding, target = holdout or training, settings.target
    assert deciding is not None
    blocks, split = _blocks(training, holdout)
    block = deciding_block(blocks["model"])
    if threshold:
        block["set_here"] = target.held[0]
        warnings = [*warnings, *thin_threshold(threshold, target)]
    chosen: np.ndarray | slice = slice(None) if held_out is None else held_out
    if not holdout:  # training rows have their positives first
        chosen = np.argsort(~examples.positive, kind="stable")
    figures, champion = business(deciding, stored, examples, chosen, settings)
    gains = {name: split.gain(name) for name in blocks if split and name != "model"}
    certified = bool(settings.confidence)
    found = verdict(block, target, certified=certified, set_here=threshold is not None)
    stands = standing(block, found, deciding)
    if threshold and _is_far(threshold, deciding, stands):
        warnings.append(far_from_target(threshold, target, stored))
        stands = "far" if stands in ("held", "nearly") else stands
    summary: Any = {
        **described(examples),
        "settings": settings.recorded(),
        **blocks["model"],
        "threshold_set_on": threshold.set_on if threshold else None,
        **figures,
        "baseline": blocks.get("baseline"),
        "unsearched": blocks.get("unsearched"),
        "gain": gains.get("baseline"),
        "search_gain": gains.get("unsearched"),
        "money": holdout.money(settings, stored.calibration) if holdout else None,
        "verdict": found,
        "nearest_targets": target.kind.easier(
            block, deciding.deciding_curves["model"], settings.confidence
        ),
        "guarantee": _guarantee(deciding, block, population(examples)),
        "search": search,
        **model_fields(stored, examples.table, chosen, deciding, gains.get("baseline")),
        "notes": [*examples.notes, *_unused(stored, examples.table)],
        "warnings": [*warnings, *(champion.warnings if champion else ())],
    }
    summary |= {"trade": trade} if trade else {}
    summary["notes"] += by_notes(figures, stored.features)
    summary["warnings"] += impact_warnings(figures["impact"])
    outcome = Outcome(
        block,
        target,
        stands,
        below_break_even(block, stored, deciding.curves["model"]),
        examples.counted_by.get("value"),
        (champion.result,) if champion else (),
        summary["gain"],
        summary["money"],
        optimistic or not holdout,
        tuple(figures["impact"]),
    )
    summary["headline"], summary["advice"] = (
        headline(outcome),
        advice(summary, outcome, stored.kind),
    )
    return Findings(stored, summary, [], deciding, champion.curve if champion else None)


def _blocks(
    training: Scored | None, holdout: Scored | None
) -> tuple[dict[str, Blocks], Scored | None]:
    """Each model's figures, and the held-out rows as models are compared on them."""
    deciding = holdout or training
    assert deciding is not None
    seen, unseen = (rows and with_ties_split(rows) for rows in (training, holdout))
    blocks: dict[str, Blocks] = {}
    for name in deciding.scores:
        threshold = deciding.threshold(name)
        train = training.block(name, threshold) if training else None
        if train and seen and seen is not training:
            train["ties_split"] = seen.block(name, seen.target.kind.threshold(seen.curves[name]))
        held = with_ranking(holdout, name, threshold, unseen) if holdout else None
        blocks[name] = {"threshold": threshold, "train": train, "holdout": held}
    return blocks, unseen


def _is_far(threshold: Threshold, rows: Scored, stands: Standing) -> bool:
    """Whether ties keep every cut-off from the target. A guarantee keeps some distance anyway."""
    if not threshold.tied or rows.confidence:
        return threshold.tied and stands == "too few"
    curve = threshold.curve
    return bool(rows.target.kind.misses(*curve.counts)[curve.cut_at(threshold.score)] > NEAR)


def model_fields(
    stored: StoredModel,
    table: Table,
    chosen: np.ndarray | slice,
    rows: Scored | None,
    gain: Gain | None = None,
) -> dict[str, Any]:
    """Those that describe the model. `rows` are the `chosen` ones, or None with no outcomes."""
    dates = [column.name for column in stored.columns if column.kind == "date"]
    return {
        "columns": {column.name: column.describe() for column in stored.columns},
        "drivers": drivers(stored.fitted, stored.extended(table), dates),
        **_of_the_kind(stored, table, chosen, rows, gain),
        "formulas": [formula.name for formula in stored.formulas],
        "chosen": stored.evidence.model,
    }


def _of_the_kind(
    stored: StoredModel,
    table: Table,
    chosen: np.ndarray | slice,
    rows: Scored | None,
    gain: Gain | None,
) -> dict[str, Any]:
    """Every kind's own field, of which only this model's is filled."""
    fields = {kind.summary_field: None for kind in kinds().values() if kind.summary_field}
    if (name := stored.kind.summary_field) is None or rows is None:
        return fields
    listed = cut_offs(stored, table, chosen, rows) if stored.basis.integer_scores else []
    own = stored.kind.describe(stored.lines(), listed, gain)
    table = stored.extended(table.part(chosen))
    flags = rows.scores["model"] >= stored.threshold
    measured = stored.kind.measured(stored.fitted, table, rows.sample, flags)
    return fields | {name: own | measured if measured else own}


def described(examples: Examples) -> Described:
    return {
        "data": examples.source,
        "synthetic": examples.synthetic,
        "rows": len(examples.positive),
        "positives": int(examples.positive.sum()),
        "label": examples.schema.label.name,
        "positive": examples.schema.label.positive,
        "counted_by": dict(examples.counted_by),
    }


def _unused(stored: StoredModel, table: Table) -> list[str]:
    names = [
        quoted(c.name) for c in stored.columns if c.kind == "ignored" and c.name in table.values
    ]
    if not names or stored.evidence.unasked:  # it leaves most columns out by design
        return []
    return [f"Ignored {listed(names, 10)}: constant, or only rare values."]


def _guarantee(rows: Scored, block: Block, covers: str) -> Guarantee | None:
    held = rows.target.held[0]
    if rows.confidence is None or (held == "precision" and not block["flagged"]):
        return None
    other = "cr" if held == "ca" else "ca"
    plain = rows.block("model", rows.target.kind.threshold(rows.curves["model"]))
    cost = rate_of(plain, other) - rate_of(block, other)
    return Guarantee(rate=held, confidence=rows.confidence, cost_in=other, cost=cost, covers=covers)
