"""Gathering what a manager asks of a set of rows: the champion, budgets and groups."""

import numpy as np

from evoroc.evaluation.assessment import Scored
from evoroc.evaluation.budgets import budgets
from evoroc.evaluation.champion import ReferenceModel, against_champion
from evoroc.evaluation.groups import Grouping
from evoroc.evaluation.opening import opening
from evoroc.evaluation.structure import Business
from evoroc.settings import Prices
from evoroc.tables.table import Examples


def business(
    rows: Scored,
    threshold: float,
    examples: Examples,
    chosen: np.ndarray | slice = slice(None),
    prices: Prices | None = None,
) -> tuple[Business, ReferenceModel | None]:
    """`rows` are the `chosen` ones of the examples."""
    champion = against_champion(rows, examples, chosen, prices)
    flags = rows.scores["model"] >= threshold
    by = {
        own.column.name: Grouping.of(own).take(chosen).rates(flags, rows.sample)
        for own in examples.by
    }
    last = next(reversed(by), None)
    figures: Business = {
        "opening": opening(rows.curves["model"], threshold, examples, rows.chance),
        "budgets": budgets(rows, champion.curve if champion else None, prices),
        "champion": champion.result if champion else None,
        "by": None if last is None else by[last],
        "counted_by": dict(examples.counted_by),
        "by_column": last,
        "by_columns": by,
    }
    return figures, champion
