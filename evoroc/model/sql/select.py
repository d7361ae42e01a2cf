"""The whole statement: read the columns, work out formulas, add the parts, and calibrate."""

import math
import re
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from evoroc.bases.card import Card
from evoroc.bases.formula import sources
from evoroc.bases.scorecard import Scorecard
from evoroc.errors import InputError, InputWarning
from evoroc.kinds.blend import Blend
from evoroc.model.file import StoredModel
from evoroc.model.sql.blends import blend_parts
from evoroc.model.sql.cards import card_parts
from evoroc.model.sql.curves import curve
from evoroc.model.sql.dialects import TESTED, Dialect, dialect_named, table_parts
from evoroc.model.sql.formulas import add_formulas
from evoroc.model.sql.inputs import Inputs
from evoroc.model.sql.known import refuse_unknown
from evoroc.model.sql.layout import Part, Query, case, total
from evoroc.model.sql.scorecards import scorecard_parts
from evoroc.tables.schema import Column
from evoroc.wording import listed, option, quoted

PARTS: dict[type, Callable[[Any, Any, Inputs], list[Part]]] = {
    Card: card_parts,
    Scorecard: scorecard_parts,
    Blend: blend_parts,
}
_NO_TEXT = re.compile("[\0\ud800-\udfff]")
RESULTS = ("score", "probability", "flag")


def _python_warning(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=4)


def select(
    stored: StoredModel,
    dialect: str,
    table: str,
    id: str | None = None,
    warn: Callable[[str], None] = _python_warning,
) -> str:
    """`id` replaces the model's own id column."""
    if id is not None and not (isinstance(id, str) and id):
        raise InputError(f"{option('id')} takes a column's name, not {id!r}.")
    refuse_unknown(stored)
    query = Query(dialect_named(dialect), table_parts(table))
    sql = _statement(stored, query, id or stored.id)
    if found := _NO_TEXT.search(sql):
        raise InputError(
            f"A name or a category holds the character {found[0]!r}, which SQL cannot. Retype the "
            f"name, or remove it from the data and train again."
        )
    if query.dialect.name not in TESTED:
        warn(
            f"SQL for {query.dialect.name} is untested. Before you rely on it, compare its scores "
            "with evoroc's on some rows."
        )
    if query.dialect.name == "sqlite" and (dressed := list(filter(_is_dressed, stored.columns))):
        warn(
            "SQLite reads only bare numbers and ISO dates, and any other text counts as missing. "
            "Check how the table holds these, which were written otherwise in training: "
            f"{listed([quoted(column.name) for column in dressed])}."
        )
    if not (id or stored.id):
        warn(
            "This model has no id column, and a database returns rows in any order. Name the "
            f"column that tells them apart with {option('id')}."
        )
    return sql


def _is_dressed(column: Column) -> bool:
    """Whether training met such cells as 05/06/2024, 2,5 or $7."""
    marks = column.order, column.thousands, column.currency
    return any(marks) or column.decimal == "comma" or column.unit == "percent"


def _statement(stored: StoredModel, query: Query, id_name: str | None) -> str:
    dialect, used = query.dialect, [column for column, _ in stored.basis.uses()]
    formulas = [formula for formula in stored.formulas if formula.name in used]
    read = set(sources(used, formulas))
    id = {} if id_name is None else {id_name: query.new_name(id_name)}
    inputs = Inputs(query, [column for column in stored.columns if column.name in read])
    inputs.names |= {formula.name: query.new_name(formula.name) for formula in formulas}
    parts = PARTS[type(stored.basis)](stored.basis, stored.weights, inputs)

    inputs.add_steps(id)
    add_formulas(query, formulas, inputs.names)
    names = [query.new_name(part.name) for part in parts]
    columns = [
        f"{part.value} AS {name}" + (f" {dialect.comment(part.comment)}" if part.comment else "")
        for part, name in zip(parts, names, strict=True)
    ]
    whole = stored.basis.whole
    query.step("points" if whole else "contributions", [*id.values(), *columns])
    score = total(names) if whole else dialect.double(total(names))
    query.step("scored", [*id.values(), f"{score} AS score"])

    threshold = dialect.number(math.ceil(stored.threshold) if whole else stored.threshold)
    heading = f"An evoroc model ({stored.evidence.model}) for {stored.target}, in {dialect.name}."
    meaning = f"The probability is that of {stored.label.name} = {stored.label.positive}."
    return query.finish(
        [heading, meaning],
        [
            *(_id_column(dialect, there, here) for there, here in id.items()),
            "score",
            f"{dialect.double(_probability(stored, dialect))} AS probability",
            f"{case([(f'score >= {threshold}', '1')], '0')} AS flag",
        ],
    )


def _id_column(dialect: Dialect, there: str, here: str) -> str:
    """Named as in a scored file."""
    name = dialect.identifier(f"{there}_id" if there.casefold() in RESULTS else there)
    return here if name == here else f"{here} AS {name}"


def _probability(stored: StoredModel, dialect: Dialect) -> str:
    calibration = stored.calibration
    if not stored.basis.whole:
        return curve(dialect, "score", calibration.scores, calibration.probabilities)
    points = np.array(stored.weights, int)
    totals = np.arange(points[points < 0].sum(), points[points > 0].sum() + 1)
    chances = list(map(dialect.real, calibration(totals)))
    changes = zip(totals, chances, chances[1:], strict=False)
    return case([(f"score <= {t}", own) for t, own, above in changes if own != above], chances[-1])
