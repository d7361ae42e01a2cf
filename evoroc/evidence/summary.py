"""What summary.json holds. docs/run-folder.md describes each field."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoroc.evidence.assessment import Block, Scored
from evoroc.evidence.cautions import thin_threshold
from evoroc.evidence.verdict import advice, nearest_targets, verdict
from evoroc.model.file import StoredModel
from evoroc.settings import Settings
from evoroc.tables.table import Examples, Table
from evoroc.wording import listed, quoted

DRIVER_ROWS = 2_500


@dataclass(frozen=True)
class Findings:
    stored: StoredModel
    summary: dict[str, Any]
    history: list[dict[str, Any]]
    deciding: Scored  # the rows that set the threshold


def summarise(
    stored: StoredModel,
    examples: Examples,
    settings: Settings,
    training: Scored | None,
    holdout: Scored | None,
    search: dict[str, Any] | None,
    warnings: list[str],
) -> dict[str, Any]:
    """A certified model has only `holdout`; a run without a holdout, only `training`."""
    deciding, target = holdout or training, settings.target
    assert deciding is not None
    blocks: dict[str, dict[str, Any]] = {}
    for name in deciding.scores:
        threshold = deciding.threshold(name)
        blocks[name] = {
            "threshold": threshold,
            "train": training and training.block(name, threshold),
            "holdout": holdout and holdout.block_with_intervals(name, threshold),
        }
    block = blocks["model"]["holdout"] or blocks["model"]["train"]
    block["set_here"] = target.held[0]
    rows = "held-out" if holdout else "training"
    warnings = [
        *warnings,
        *thin_threshold(deciding.curves["model"], target, stored.threshold, rows),
    ]
    summary = {
        "data": examples.source,
        "synthetic": examples.synthetic,
        "rows": len(examples.positive),
        "positives": int(examples.positive.sum()),
        "label": examples.schema.label.name,
        "positive": examples.schema.label.positive,
        "settings": settings.recorded(),
        **blocks["model"],
        "baseline": blocks.get("baseline"),
        "unsearched": blocks.get("unsearched"),
        "gain": holdout.gain("baseline") if holdout and "baseline" in blocks else None,
        "search_gain": holdout.gain("unsearched") if holdout and "unsearched" in blocks else None,
        "money": holdout.money(settings) if holdout else None,
        "verdict": verdict(block, target, certified=bool(settings.confidence), set_here=True),
        "nearest_targets": nearest_targets(block, target, settings.confidence),
        "guarantee": _guarantee(deciding, block),
        "search": search,
        "columns": {column.name: column.describe() for column in stored.columns},
        "drivers": _drivers(stored, examples.table),
        "notes": [*examples.notes, *_unused(stored, examples.table)],
        "warnings": warnings,
    }
    return summary | {"advice": advice(summary, target)}


def _unused(stored: StoredModel, table: Table) -> list[str]:
    names = [
        quoted(c.name) for c in stored.columns if c.kind == "ignored" and c.name in table.values
    ]
    return [f"Ignored {listed(names, 10)}: constant, or only rare values."] if names else []


def _guarantee(rows: Scored, block: Block) -> Block | None:
    if rows.confidence is None:
        return None
    held = rows.target.held[0]
    other = "cr" if held == "ca" else "ca"
    cost = (
        rows.block("model", rows.curves["model"].choose_threshold(rows.target))[other]
        - block[other]
    )
    return {"rate": held, "confidence": rows.confidence, "cost_in": other, "cost": cost}


def _drivers(stored: StoredModel, table: Table) -> list[Block]:
    """Columns by the spread of their part of the score, strongest first."""
    sample = table.take(np.arange(0, len(table), math.ceil(len(table) / DRIVER_ROWS)))
    points = stored.basis.points(sample, np.array(stored.weights))
    spreads = {column: float(own.std()) for column, own in points.items()}
    return [
        {
            "column": column,
            "share": spreads[column] / (sum(spreads.values()) or 1),
            "raised_by": _raised_by(sample, column, points[column]),
        }
        for column in sorted(spreads, key=lambda column: -spreads[column])
    ]


def _raised_by(table: Table, column: str, points: np.ndarray) -> str:
    if not isinstance(table.values[column], np.ndarray):
        cells = table.categories(column)
        counts = np.bincount(cells.codes + 1)
        means = np.bincount(cells.codes + 1, points) / np.maximum(counts, 1)
        common = np.flatnonzero(counts >= min(10, counts.max()))
        best = common[means[common].argmax()]
        return f"'{cells.names[best - 1]}'" if best else "a missing value"
    numbers = table.numbers(column)
    known = ~np.isnan(numbers)
    if not known.all() and (not known.any() or points[known].std() < points.std() / 2):
        raises = points[~known].mean() > points.mean()
        return "a missing value" if raises else "a value that is filled in"
    ranks = np.sort(numbers[known]).searchsorted(numbers[known])
    agreement = (
        np.corrcoef(ranks, points[known])[0, 1] if ranks.any() and np.ptp(points[known]) else 0
    )
    if abs(agreement) < 0.3:
        return "no one direction"
    if np.isin(numbers[known], (0, 1)).all():
        return "yes (1)" if agreement > 0 else "no (0)"
    return "higher values" if agreement > 0 else "lower values"
