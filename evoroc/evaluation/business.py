"""Gathering what a manager asks of a set of rows: the champion, budgets and groups."""

import numpy as np

from evoroc.evaluation.assessment import Scored
from evoroc.evaluation.budgets import budgets
from evoroc.evaluation.champion import ReferenceModel, against_champion
from evoroc.evaluation.groups import Grouping
from evoroc.evaluation.impact import impacts
from evoroc.evaluation.opening import opening
from evoroc.evaluation.reliability import calibration_bands
from evoroc.evaluation.structure import Business, Groups
from evoroc.scoring.file import StoredModel
from evoroc.settings import Prices
from evoroc.tables.table import Examples


def business(
    rows: Scored,
    stored: StoredModel,
    examples: Examples,
    chosen: np.ndarray | slice = slice(None),
    prices: Prices | None = None,
) -> tuple[Business, ReferenceModel | None]:
    """`rows` are the `chosen` ones of the examples."""
    champion, risks = against_champion(rows, examples, chosen, prices), rows.scores["model"]
    if stored.value:
        risks = stored.scored(examples.table.part(chosen))[0]
    figures: Business = {
        "opening": opening(rows.curves["model"], stored.threshold, examples, rows.chance),
        "budgets": budgets(rows, champion.curve if champion else None, prices),
        "champion": champion.result if champion else None,
        **groups(rows, stored, examples, chosen),
        "calibration": calibration_bands(stored.calibration(risks), rows.sample),
        "counted_by": dict(examples.counted_by),
    }
    return figures, champion


def groups(
    rows: Scored, stored: StoredModel, examples: Examples, chosen: np.ndarray | slice = slice(None)
) -> Groups:
    """The part that needs no outcomes."""
    flags, rules = rows.scores["model"] >= stored.threshold, stored.evidence.impact
    by = {
        own.column.name: Grouping.of(own, rules).take(chosen).rates(flags, rows.sample)
        for own in examples.by
    }
    last = next(reversed(by), None)
    return {
        "by": None if last is None else by[last],
        "by_column": last,
        "by_columns": by,
        "impact": impacts(stored, examples, chosen, flags, rows.sample),
    }
