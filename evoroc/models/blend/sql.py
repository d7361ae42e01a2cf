"""A blend: its linear and additive parts as one, and a CASE for each tree."""

import struct
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from evoroc.errors import InputError
from evoroc.models.blend.model import Blend, Member
from evoroc.models.blend.trees import Forest
from evoroc.models.gam.sql import FIELDS as GAM_FIELDS
from evoroc.models.gam.sql import gam_parts
from evoroc.models.gam.terms import LinearSpline, Missing, OneHot, Term
from evoroc.sql.generic import LARGEST
from evoroc.sql.inputs import Inputs
from evoroc.sql.layout import Part, total

MOST_NODES = 500  # of a tree, which is walked by recursion. Training grows 29.
CLIP = 1e30  # of the trees' inputs
ALWAYS, NEVER = "1 = 1", "1 = 0"

Split = Callable[[int, float], tuple[str, str]]  # `_sides` of an input at a threshold
FIELDS: dict[type, str] = GAM_FIELDS | {
    Blend: "scorecard tree_terms members centres",
    Member: "linear additive trees",
    Forest: "roots feature threshold right value",
}


def blend_parts(blend: Blend, weights: Sequence[float], inputs: Inputs) -> list[Part]:
    lines = np.mean([(member.linear, member.additive) for member in blend.members], 0)
    *mixed, bias = np.array(weights[:2]) @ lines
    real = inputs.dialect.real
    parts = [Part("constant", real(bias - np.dot(weights, blend.centres)))]
    parts += gam_parts(blend.scorecard, mixed, inputs)
    features = [(term, place) for term in blend.tree_terms for place in range(term.width)]
    split = cache(lambda feature, threshold: _sides(*features[feature], threshold, inputs))
    for place, member in enumerate(blend.members, 1):
        forest, weight = member.trees, weights[2] / len(blend.members)
        leaves = [real(value * weight) for value in forest.value]
        if trees := [_tree(forest, root, split, leaves) for root in forest.roots]:
            parts.append(Part(f"trees {place}", total(trees)))
    return parts


def _tree(forest: Forest, root: int, split: Split, leaves: Sequence[str]) -> str:
    """The larger side of a split continues its CASE: SQLite's parser bears little nesting."""
    visits = 0

    def below(node: int) -> tuple[list[str], str]:
        """A CASE's branches, and its last value."""
        nonlocal visits
        if (visits := visits + 1) > MOST_NODES:
            raise InputError("This blend has a tree that is too large for SQL. Train it again.")
        if forest.feature[node] < 0:
            return [], leaves[node]
        condition, opposite = split(forest.feature[node], forest.threshold[node])
        inner, outer = below(node + 1), below(forest.right[node])
        if len(inner[0]) > len(outer[0]):
            inner, outer, condition = outer, inner, opposite
        return [f"WHEN {condition} THEN {written(*inner)}", *outer[0]], outer[1]

    def written(branches: list[str], otherwise: str) -> str:
        return f"CASE {' '.join(branches)} ELSE {otherwise} END" if branches else otherwise

    return written(*below(root))


def _sides(term: Term, place: int, threshold: float, inputs: Inputs) -> tuple[str, str]:
    """The conditions for going left and for going right. One that is NULL does not hold."""
    value, number = inputs.names[term.columns[0]], inputs.dialect.number
    match term:
        case LinearSpline():
            cut = _last_on_the_left(term.spans[place][0], threshold)
            if cut is None:
                return NEVER, ALWAYS
            filled = f"COALESCE({value}, {number(term.fill)})"
            left, right = (filled, value) if term.fill <= cut else (value, filled)
            return f"{left} <= {number(cut)}", f"{right} > {number(cut)}"
        case Missing():
            sides = f"{value} IS NOT NULL", f"{value} IS NULL"
        case OneHot():
            pooled = place == len(term.keys)
            own = slice(None) if pooled else slice(place, place + 1)
            named = inputs.is_one_of(term.column, term.keys[own], term.names[own])
            sides = (named, f"NOT ({named})") if pooled else (f"NOT ({named})", named)
        case _:
            raise InputError(
                "This blend's trees split on a pair, which has no SQL. Train it again."
            )
    if 0 <= threshold < 1:
        return sides
    return (NEVER, ALWAYS) if threshold < 0 else (ALWAYS, NEVER)


def _last_on_the_left(low: float, threshold: float) -> float | None:
    """The largest number whose tree input is at most the threshold.

    The input is rounded to float32, as not every engine can, so the cut is found by bisection.
    """

    def number_at(rank: int) -> float:
        size = struct.unpack("d", struct.pack("q", abs(rank)))[0]
        return float(size if rank >= 0 else -size)

    def goes_left(number: float) -> bool:
        return float(np.float32(min(max(number / 2 - low / 2, -CLIP), CLIP))) <= threshold

    if not goes_left(-LARGEST):
        return None
    last = struct.unpack("q", struct.pack("d", LARGEST))[0]
    left, right = -last, last + 1
    while right - left > 1:
        middle = (left + right) // 2
        left, right = (middle, right) if goes_left(number_at(middle)) else (left, middle)
    return number_at(left)
