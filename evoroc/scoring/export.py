"""The whole statement: read the columns, work out formulas, add the parts, and calibrate."""

import math
import re
from collections.abc import Callable, Sequence

import numpy as np

from evoroc.errors import InputError, warn_of
from evoroc.models.formulas.model import Formula, sources
from evoroc.models.formulas.sql import add_formulas
from evoroc.options import switch
from evoroc.scoring.export_warnings import export_warnings
from evoroc.scoring.exportable import refuse_unknown
from evoroc.scoring.file import StoredModel
from evoroc.scoring.reasons import REASONS
from evoroc.scoring.value import Value
from evoroc.settings import MOST_MONEY
from evoroc.sql.curves import curve
from evoroc.sql.dialects import dialect_named, table_parts
from evoroc.sql.generic import NEGLIGIBLE, Dialect
from evoroc.sql.inputs import Inputs
from evoroc.sql.layout import Query, case, total
from evoroc.sql.reasons import ReasonSteps
from evoroc.tables.schema import Column
from evoroc.tables.special import code_columns
from evoroc.wording import option

_NO_TEXT = re.compile("[\0\ud800-\udfff]")
RESULTS = ("score", "probability", "flag")


def python_warning(message: str) -> None:
    warn_of([message], depth=3)


def select(
    stored: StoredModel,
    dialect: str,
    table: str,
    id: str | None = None,
    warn: Callable[[str], None] = python_warning,
    reasons: bool = False,
) -> str:
    """`id` replaces the model's own id column."""
    if id is not None and not (isinstance(id, str) and id):
        raise InputError(f"{option('id')} takes a column's name, not {id!r}.")
    refuse_unknown(stored, stored.kind.sql_fields())
    query = Query(dialect_named(dialect), table_parts(table))
    sql, read = _statement(stored, query, id or stored.id, switch(option("reasons"), reasons))
    size = checked_text(sql, query.dialect)
    for message in export_warnings(stored, read, query.dialect.name, size):
        warn(message)
    if not (id or stored.id):
        warn(
            "This model has no id column, and a database returns rows in any order. Name the "
            f"column that tells them apart with {option('id')}."
        )
    return sql


def checked_text(sql: str, dialect: Dialect) -> int:
    """Its size in bytes, if the engine can take it."""
    if found := _NO_TEXT.search(sql):
        raise InputError(
            f"A name or a category holds the character {found[0]!r}, which SQL cannot. Retype the "
            f"name, or remove it from the data and train again."
        )
    if (size := len(sql.encode())) > dialect.most_bytes:
        raise InputError(
            f"This model's SQL has {size:,} bytes, and {dialect.name} allows "
            f"{dialect.most_bytes:,}. Train with a simpler {option('model')}, or with fewer "
            f"columns ({option('drop')})."
        )
    return size


def _statement(
    stored: StoredModel, query: Query, id_name: str | None, with_reasons: bool
) -> tuple[str, Sequence[Column]]:
    """With the columns that it reads."""
    dialect, basis, integer_scores = query.dialect, stored.basis, stored.basis.integer_scores
    id = {} if id_name is None else {id_name: query.new_name(id_name)}
    read, formulas = needed(stored)
    inputs = Inputs(query, read)
    inputs.names |= {formula.name: query.new_name(formula.name) for formula in formulas}
    parts = stored.kind.sql(basis, stored.weights, inputs)
    reasons = stored.kind.sql_reasons(basis, stored.weights, inputs) if with_reasons else []
    inputs.add_steps(id)
    add_formulas(query, formulas, inputs.names)

    kept, names = list(id.values()), [query.new_name(part.name) for part in parts]
    columns = [
        f"{part.value} AS {name}" + (f" {dialect.comment(part.comment)}" if part.comment else "")
        for part, name in zip(parts, names, strict=True)
    ]
    value, summed = (
        (query.new_name(n) for n in ("value", "risk")) if stored.value else ("", "score")
    )
    valued = [f"{customer_value(stored.value, inputs)} AS {value}"] if stored.value else []
    ranking = ReasonSteps(query, reasons)
    step = "points" if integer_scores else "contributions"
    query.step(step, [*kept, *valued, *columns, *ranking.columns])
    further = ranking.add(REASONS) if reasons else {}
    kept += further.values()
    risk = total(names) if integer_scores else dialect.double(total(names))
    probability = f"{_probability(stored, dialect, summed)} AS probability"
    notes = [
        f"An evoroc model ({stored.evidence.model}) for {stored.target}, in {dialect.name}.",
        f"The probability is that of {stored.label.name} = {stored.label.positive}.",
    ]
    if stored.value is None:
        query.step("scored", [*kept, f"{risk} AS score"])
    else:
        query.step("summed", [*kept, value, f"{risk} AS {summed}"])
        kept += [summed] * bool(basis.negated_as)
        query.step("calibrated", [*kept, value, probability])
        query.step("scored", [*kept, "probability", f"probability * {value} AS score"])
        probability = "probability"
        notes.append(f"The score is that probability times {stored.value.column}.")
    if basis.negated_as:
        further = {basis.negated_as: f"-{summed}"} | further
    threshold = math.ceil(stored.threshold) if stored.cuts_integers else stored.threshold
    flag = case([(f"score >= {dialect.number(threshold)}", "1")], "0")
    results = ["score", probability, f"{flag} AS flag"]
    results += [f"{own} AS {name}" for name, own in further.items()]
    ids = (_id_column(dialect, there, here, (*RESULTS, *further)) for there, here in id.items())
    return query.finish(notes, [*ids, *results]), inputs.columns


def needed(stored: StoredModel) -> tuple[list[Column], list[Formula]]:
    """Only the columns and formulas that a score needs."""
    used = [column for column, _ in stored.basis.uses()]
    formulas = [formula for formula in stored.formulas if formula.name in used]
    read = {*sources(used, formulas), *([stored.value.column] if stored.value else [])}
    read |= {column.name for name, column in code_columns(stored.columns).items() if name in read}
    return [column for column in stored.schema.columns if column.name in read], formulas


def customer_value(value: Value, inputs: Inputs) -> str:
    name, real = inputs.names[value.column], inputs.dialect.real
    limits = [(f"{name} < {NEGLIGIBLE}", 0), (f"{name} > {real(MOST_MONEY)}", MOST_MONEY)]
    branches = [(f"{name} IS NULL", value.fill), *limits]
    return case([(condition, real(amount)) for condition, amount in branches], name)


def _id_column(dialect: Dialect, there: str, here: str, results: Sequence[str]) -> str:
    """Named as in a scored file."""
    name = dialect.identifier(f"{there}_id" if there.casefold() in results else there)
    return here if name == here else f"{here} AS {name}"


def _probability(stored: StoredModel, dialect: Dialect, risk: str) -> str:
    """`risk` names the sum of the parts."""
    calibration = stored.calibration
    if not stored.basis.integer_scores:
        return dialect.double(curve(dialect, risk, calibration.scores, calibration.probabilities))
    possible = stored.basis.possible_scores(stored.weights)
    totals = np.arange(min(possible), max(possible) + 1)
    probabilities = list(map(dialect.real, calibration(totals)))
    changes = zip(totals, probabilities, probabilities[1:], strict=False)
    branches = [(f"{risk} <= {at}", own) for at, own, above in changes if own != above]
    return dialect.double(case(branches, probabilities[-1]))
