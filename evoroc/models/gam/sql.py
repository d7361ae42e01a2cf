"""A `Gam`: one CASE for all of a column's terms, and one product an interaction."""

import math
from collections.abc import Sequence

import numpy as np

from evoroc.models.gam.model import Gam
from evoroc.models.gam.terms import Interaction, LinearSpline, Missing, OneHot, Single
from evoroc.sql.curves import curve
from evoroc.sql.inputs import Inputs
from evoroc.sql.layout import BREAK, Part, case
from evoroc.tables.table import Categories, Table

Weighted = tuple[Single, np.ndarray]  # a term, and a weight for each of its raw features
FIELDS: dict[type, str] = {
    Gam: "terms centres scales",
    LinearSpline: "column spans fill",
    Missing: "column",
    OneHot: "column keys names pooled",
    Interaction: "factors centres",
}


def gam_parts(gam: Gam, weights: Sequence[float], inputs: Inputs) -> list[Part]:
    """Each is a contribution: what the column or the interaction adds, against an average row."""
    scaled, centres = np.multiply(weights, gam.scales), np.array(gam.centres)
    by_column: dict[str, list[Weighted]] = {}
    offsets: dict[str, float] = {}
    interactions, start = [], 0
    for term in gam.terms:
        own = slice(start, start := start + term.width)
        offset = -float(scaled[own] @ centres[own])
        if isinstance(term, Interaction):
            interactions.append(_interaction(term, scaled[own][0], offset, inputs))
        else:
            by_column.setdefault(term.column, []).append((term, scaled[own]))
            offsets[term.column] = offsets.get(term.column, 0) + offset
    columns = (Part(f"of {c}", _sum(terms, offsets[c], inputs)) for c, terms in by_column.items())
    return [*columns, *interactions]


def _interaction(interaction: Interaction, weight: float, offset: float, inputs: Inputs) -> Part:
    factors = [
        _sum([(factor, np.eye(factor.width)[0])], -centre, inputs)
        for factor, centre in zip(interaction.factors, interaction.centres, strict=True)
    ]
    real = inputs.dialect.real
    product = f"{BREAK}* ".join([f"{real(offset)} + {real(weight)}", *factors])
    return Part(f"of {' and '.join(interaction.columns)}", product)


def _sum(terms: Sequence[Weighted], offset: float, inputs: Inputs) -> str:
    """The terms themselves are asked for their values: at each knot, or in each category."""
    column, dialect = terms[0][0].column, inputs.dialect

    def values(cells: np.ndarray | Categories, size: int) -> list[float]:
        table = Table({column: cells}, size)
        added = [weights @ np.array(list(term.features(table))) for term, weights in terms]
        return list(np.sum(added, axis=0) + offset)

    if levels := [term for term, _ in terms if isinstance(term, OneHot)]:
        named = {k: name for term in levels for k, name in zip(term.keys, term.names, strict=True)}
        keys = (*named, max(named, key=len) + " unseen")
        *known, unseen = values(Categories(np.arange(len(keys)), keys, keys), len(keys))
        conditions = (inputs.is_one_of(column, [key], [name]) for key, name in named.items())
        return case(
            list(zip(conditions, map(dialect.real, known), strict=True)), dialect.real(unseen)
        )
    knots = sorted(
        {k for t, _ in terms if isinstance(t, LinearSpline) for span in t.spans for k in span}
    )
    if knots and math.isinf(knots[-1] - knots[0]):  # so that no line's length overflows
        knots = sorted({*knots, 0.0})
    probes = np.array([np.nan, *(knots or [0.0])])
    missing, *known = values(probes, len(probes))
    name = inputs.names[column]
    if not knots:
        return case([(f"{name} IS NULL", dialect.real(missing))], dialect.real(known[0]))
    return curve(dialect, name, knots, known, [(f"{name} IS NULL", missing)])
