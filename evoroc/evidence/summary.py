"""Gathering a run's figures into its summary."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoroc.evidence.assessment import Scored
from evoroc.evidence.budgets import with_ranking
from evoroc.evidence.business import business
from evoroc.evidence.cautions import thin_threshold
from evoroc.evidence.cut_offs import cut_offs, far_from_target
from evoroc.evidence.drivers import drivers
from evoroc.evidence.headline import BASELINE, below_break_even, headline
from evoroc.evidence.population import population
from evoroc.evidence.rivals import with_ties_split
from evoroc.evidence.structure import (
    Block,
    Blocks,
    CardSummary,
    Described,
    Guarantee,
    Search,
    Summary,
    deciding_block,
    rate_of,
)
from evoroc.evidence.verdict import advice, verdict
from evoroc.model.file import StoredModel
from evoroc.roc.curve import Curve
from evoroc.settings import Settings
from evoroc.tables.table import Examples, Table
from evoroc.wording import listed, quoted


@dataclass(frozen=True)
class Findings:
    stored: StoredModel
    summary: Summary
    history: list[dict[str, Any]]
    deciding: Scored  # the rows that set the threshold
    formula_history: Sequence[dict[str, Any]] = ()
    ceiling: Callable[[], float | None] | None = None  # a card's; fitted only to be drawn


def summarise(
    stored: StoredModel,
    examples: Examples,
    settings: Settings,
    training: Scored | None,
    holdout: Scored | None,
    search: Search | None,
    warnings: list[str],
    held_out: np.ndarray | None = None,
) -> Summary:
    """A certified model has only `holdout`; a run without a holdout, only `training`."""
    deciding, target = holdout or training, settings.target
    assert deciding is not None
    blocks: dict[str, Blocks] = {}
    for name in deciding.scores:
        threshold = deciding.threshold(name)
        blocks[name] = {
            "threshold": threshold,
            "train": training.block(name, threshold) if training else None,
            "holdout": with_ranking(holdout, name, threshold) if holdout else None,
        }
    block = deciding_block(blocks["model"])
    block["set_here"] = target.held[0]
    rows = "held-out" if holdout else "training"
    warnings = [
        *warnings,
        *thin_threshold(deciding.curves["model"], deciding.sample, target, stored.threshold, rows),
    ]
    chosen: np.ndarray | slice = slice(None) if held_out is None else held_out
    if not holdout:  # training rows have their positives first
        chosen = np.argsort(~examples.positive, kind="stable")
    rival = {BASELINE: holdout.curves["baseline"]} if holdout and "baseline" in blocks else {}
    figures, doubts = business(deciding, stored.threshold, examples, rival, chosen, settings)
    warnings += doubts
    card: CardSummary | None = None
    if stored.basis.whole:
        totals, cut_off = deciding.curves["model"], stored.threshold
        if stored.value:  # no total is a cut-off, but each has its probability
            totals = Curve.of(stored.scored(examples.table)[0][chosen], deciding.sample)
            cut_off = math.inf
        table = cut_offs(totals, stored.calibration, cut_off)
        across = with_ties_split(holdout).gain("baseline") if holdout and rival else None
        card = {"questions": stored.lines(), "cut_offs": table, "gain_across_ties": across}
        warnings += () if stored.value else far_from_target(table, target)
    dates = [column.name for column in stored.columns if column.kind == "date"]
    summary: Summary = {
        **described(examples),
        "settings": settings.recorded(),
        **blocks["model"],
        **figures,
        "baseline": blocks.get("baseline"),
        "unsearched": blocks.get("unsearched"),
        "gain": holdout.gain("baseline") if holdout and "baseline" in blocks else None,
        "search_gain": holdout.gain("unsearched") if holdout and "unsearched" in blocks else None,
        "money": holdout.money(settings, stored.calibration) if holdout else None,
        "verdict": verdict(block, target, certified=bool(settings.confidence), set_here=True),
        "nearest_targets": target.kind.easier(
            block, deciding.deciding_curves["model"], settings.confidence
        ),
        "guarantee": _guarantee(deciding, block, population(examples)),
        "search": search,
        "columns": {column.name: column.describe() for column in stored.columns},
        "drivers": drivers(stored.fitted, stored.extended(examples.table), dates),
        "card": card,
        "formulas": [formula.name for formula in stored.formulas],
        "chosen": stored.evidence.model,
        "notes": [*examples.notes, *_unused(stored, examples.table)],
        "warnings": warnings,
    }
    money = summary["money"]
    loses = (
        money["model"] <= 0 if money else below_break_even(block, stored, deciding.curves["model"])
    )
    summary["headline"] = headline(
        block, summary["verdict"], loses, target, summary["champion"], summary["gain"]
    )
    summary["advice"] = advice(summary, target, loses)
    return summary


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
    if not names or stored.evidence.unasked:  # a card leaves most columns out by design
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
