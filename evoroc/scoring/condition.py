"""The flag alone, as one Boolean expression to put after WHERE."""

import math
from collections.abc import Callable

import numpy as np

from evoroc.errors import InputError
from evoroc.models.formulas.sql import inline_formula
from evoroc.scoring.export import checked_text, customer_value, needed, python_warning
from evoroc.scoring.export_warnings import export_warnings
from evoroc.scoring.exportable import refuse_unknown
from evoroc.scoring.file import StoredModel
from evoroc.sql.dialects import dialect_named
from evoroc.sql.inline import InlineInputs
from evoroc.sql.layout import BREAK, Query, bracketed, indented


def where(stored: StoredModel, dialect: str, warn: Callable[[str], None] = python_warning) -> str:
    """True for the flagged rows, and false, never NULL, for the others."""
    if not stored.basis.integer_scores:
        raise InputError(
            "One condition can hold a card, a scorecard or a rule set, and this model is "
            f"{stored.evidence.model}. Export the whole SELECT, and keep its rows where flag = 1."
        )
    refuse_unknown(stored, stored.kind.sql_fields())
    columns, formulas = needed(stored)
    inputs = InlineInputs(Query(dialect_named(dialect), ()), columns)
    for formula in formulas:
        inputs.names[formula.name] = inline_formula(inputs.dialect, formula, inputs.names)
    sql = _flagged(stored, inputs).replace(BREAK, "\n")
    size = checked_text(sql, inputs.dialect)
    for message in export_warnings(stored, columns, inputs.dialect.name, size):
        warn(message)
    return sql


def _flagged(stored: StoredModel, inputs: InlineInputs) -> str:
    dialect, kind, least = inputs.dialect, stored.kind, math.ceil(stored.threshold)
    if not stored.value and (own := kind.sql_flagged(stored.basis, stored.weights, least, inputs)):
        return dialect.is_true(indented(BREAK + own))
    terms = (
        f"{dialect.comment(part.comment)}{BREAK}" * bool(part.comment) + part.value
        for part in kind.sql(stored.basis, stored.weights, inputs)
    )
    total = bracketed(f"{BREAK}+ ".join(terms))
    if not stored.value:
        return f"{total} >= {dialect.number(least)}"
    totals = sorted(stored.basis.possible_scores(stored.weights))
    probabilities = map(dialect.real, stored.calibration(np.array(totals)))
    branches = (f"WHEN {at} THEN {own}" for at, own in zip(totals, probabilities, strict=True))
    probability = dialect.double(indented(BREAK.join([f"CASE {total}", *branches])) + " END")
    value = customer_value(stored.value, inputs)
    return f"{probability}{BREAK}* {value} >= {dialect.number(stored.threshold)}"
