"""Fitting the points of a set of cuts, and choosing cuts step by step.

Near a smooth fit, the logistic deviance is a quadratic in the jumps at the cuts. So nothing here
reads a row. A card is (2, max_cuts) whole numbers: its cuts in rising order, then the jump in the
score at each. Zeros fill both up.
"""

import math
from typing import NamedTuple

import numpy as np

from evoroc.runtime.compiled import callee, kernel

PASSES = 3
FAILURES = 4  # additions that may disappoint, before a pass gives up adding


class Cuts(NamedTuple):
    """Every possible cut. Cut first[c] + b sets column c's bins from rank b on above the others.

    Those from apart[c] on set its gaps and codes apart. A column that is used has all of these.
    """

    column: np.ndarray  # of each cut
    below: np.ndarray  # the share of rows in the mergeable bins below it
    gram: np.ndarray  # the deviance is x·gram·x - 2 moments·x, for jumps x in log odds
    moments: np.ndarray
    first: np.ndarray  # of each column, as are the next four
    apart: np.ndarray
    mergeable: np.ndarray  # the share of rows in its mergeable bins
    signs: np.ndarray  # that its jumps must have; 0 where they are free
    anchors: np.ndarray  # a cut to fall back on, or 0 if it is not required
    spare: int  # a cut for a card that has none
    max_cuts: int
    min_bin: float
    factor: float  # points for one unit of log odds
    cut_charge: float  # in deviance
    column_charge: float
    turn_charge: float  # for a column's first change of direction; the nth costs n times this


@callee
def _fits(cuts: Cuts, chosen: np.ndarray, cut: int) -> bool:
    """Whether this cut of mergeable bins leaves enough rows on both sides."""
    column = cuts.column[cut]
    room = min(cuts.below[cut], cuts.mergeable[column] - cuts.below[cut])
    for own in chosen:
        if cuts.column[own] == column:
            room = min(room, abs(cuts.below[own] - cuts.below[cut]))
    return room >= cuts.min_bin


@callee
def _uses(cuts: Cuts, chosen: np.ndarray, column: int) -> int:
    """How many of these cuts are that column's."""
    count = 0
    for own in chosen:
        count += cuts.column[own] == column
    return count


@callee
def _admit(cuts: Cuts, chosen: np.ndarray, count: int, cut: int) -> int:
    """Add a cut to the first `count` of `chosen` if the limits allow, and return their number."""
    column = cuts.column[cut]
    mergeable, end = cut < cuts.apart[column], cuts.first[column + 1]
    begin = end if _uses(cuts, chosen[:count], column) else cuts.apart[column]
    if count + mergeable + end - begin > cuts.max_cuts:
        return count
    if mergeable and not _fits(cuts, chosen[:count], cut):
        return count
    for own in range(begin - mergeable, end):
        place, new = count, cut if own < begin else own
        while place and chosen[place - 1] > new:
            chosen[place] = chosen[place - 1]
            place -= 1
        chosen[place], count = new, count + 1
    return count


@kernel
def _solve(cuts: Cuts, chosen: np.ndarray, pinned: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """The jumps with the least deviance, by Cholesky's method. Pinned ones are 0.

    If `moments` are not those of `cuts`, they set the jumps' proportions but not their scale.
    """
    size = len(chosen)
    lower, jumps = np.empty((size, size)), np.empty(size)
    for j in range(size):
        for k in range(j + 1):
            entry = cuts.gram[chosen[j], chosen[k]] + 1e30 * (j == k and pinned[j])
            for i in range(k):
                entry -= lower[j, i] * lower[k, i]
            lower[j, k] = entry / lower[k, k] if k < j else math.sqrt(max(entry, 1e-9))
        entry = moments[chosen[j]]
        for k in range(j):
            entry -= lower[j, k] * jumps[k]
        jumps[j] = entry / lower[j, j]
    true = aimed = 0.0
    for j in range(size - 1, -1, -1):
        for k in range(j + 1, size):
            jumps[j] -= lower[k, j] * jumps[k]
        jumps[j] /= lower[j, j]
        true, aimed = (
            true + jumps[j] * cuts.moments[chosen[j]],
            aimed + jumps[j] * moments[chosen[j]],
        )
    for j in range(size):
        jumps[j] *= max(true, 0) / max(aimed, 1e-300)
    return jumps


@kernel
def _fitted_card(cuts: Cuts, wishes: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """With as many of these cuts as the limits allow, the first first, and with fitted jumps.

    A cut goes if its jump has the wrong sign or rounds to 0. But a required column keeps its last
    one, as does the card, with a jump of one point.
    """
    card, count = np.zeros((2, cuts.max_cuts), np.int32), np.int64(0)
    chosen, pinned = card[0], np.zeros(cuts.max_cuts, np.bool_)
    for anchor in cuts.anchors:
        if anchor:
            column, before = cuts.column[anchor], count
            for cut in wishes:
                if count == before and anchor < cuts.apart[column] and cuts.column[cut] == column:
                    count = _admit(cuts, chosen, count, np.int64(cut))
            if count == before:
                count = _admit(cuts, chosen, count, anchor)
    for cut in wishes:
        count = _admit(cuts, chosen, count, np.int64(cut))
    if not count:
        count = _admit(cuts, chosen, count, cuts.spare)
    while True:
        jumps, worst, least = _solve(cuts, chosen[:count], pinned, moments), -1, 0.5
        for place in range(count):
            column, points = cuts.column[chosen[place]], jumps[place] * cuts.factor
            size = cuts.signs[column] * points if cuts.signs[column] else abs(points)
            if pinned[place]:
                points = cuts.signs[column] or math.copysign(1, cuts.moments[chosen[place]])
            elif chosen[place] < cuts.apart[column] and size <= least:
                worst, least = place, size
            card[1, place] = round(points)
        if worst < 0:
            return card
        column = cuts.column[chosen[worst]]
        if count == 1 or (cuts.anchors[column] and _uses(cuts, chosen[:count], column) == 1):
            pinned[worst] = True
            continue
        count -= 1
        for place in range(worst, count):
            chosen[place], pinned[place] = chosen[place + 1], pinned[place + 1]
        card[0, count] = card[1, count] = 0


@kernel
def fitted_cards(cuts: Cuts, wishes: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """`moments` has a row for each row of `wishes`, or one for all."""
    cards = np.empty((len(wishes), 2, cuts.max_cuts), np.int32)
    for child in range(len(wishes)):
        card = _fitted_card(cuts, wishes[child], moments[child % len(moments)])
        for place in range(cuts.max_cuts):
            cards[child, 0, place], cards[child, 1, place] = card[0, place], card[1, place]
    return cards


@callee
def _turn_charges(cuts: Cuts, card: np.ndarray, column: int, cut: int, jump: float) -> float:
    """Of one column, as if the card also had this cut, unless its jump is 0."""
    turns, before = 0, 0.0
    for place in range(cuts.max_cuts + 1):
        own = card[0, place] if place < cuts.max_cuts else 0
        if jump and (own > cut or not own):
            turns, before, jump = turns + (before * jump < 0), jump, 0.0
        if not own:
            break
        if cuts.first[column] < own < cuts.apart[column] and card[1, place]:
            turns, before = turns + (before * card[1, place] < 0), card[1, place]
    return cuts.turn_charge * turns * (turns + 1) / 2


@callee
def _loss(cuts: Cuts, card: np.ndarray) -> float:
    """The deviance, with the charges for cuts, columns and changes of direction."""
    total = 0.0
    for j in range(cuts.max_cuts):
        cut = card[0, j]
        if cut:
            pull = -2 * cuts.moments[cut]
            for k in range(cuts.max_cuts):
                pull += cuts.gram[cut, card[0, k]] * card[1, k] / cuts.factor
            total += pull * card[1, j] / cuts.factor + cuts.cut_charge
            if j == 0 or cuts.column[cut] != cuts.column[card[0, j - 1]]:
                total += cuts.column_charge
                total += _turn_charges(cuts, card, cuts.column[cut], np.int64(0), 0.0)
    return total


@kernel
def losses(cuts: Cuts, cards: np.ndarray) -> np.ndarray:
    values = np.empty(len(cards))
    for child in range(len(cards)):
        values[child] = _loss(cuts, cards[child])
    return values


@callee
def _project_out(
    cuts: Cuts, left: np.ndarray, basis: np.ndarray, done: int, cut: int, begin: int, end: int
) -> float:
    """A step of Gram and Schmidt on the cuts from `begin` to `end`. Returns the deviance gained.

    `left` holds each cut's moment and variance, less what the `done` rows of `basis` explain.
    """
    root = math.sqrt(max(left[1, cut], 1e-9))
    moment, new, gram = left[0, cut] / root, basis[done, begin:end], cuts.gram[cut, begin:end]
    for k in range(end - begin):
        new[k] = gram[k] / root
    for j in range(done):
        overlap, old = basis[j, cut] / root, basis[j, begin:end]
        for k in range(end - begin):
            new[k] -= overlap * old[k]
    moments, variances = left[0, begin:end], left[1, begin:end]
    for k in range(end - begin):
        moments[k] -= moment * new[k]
        variances[k] -= new[k] * new[k]
    return moment * moment


@kernel
def gains(cuts: Cuts, card: np.ndarray) -> np.ndarray:
    """How far each further cut would lower the loss, for each cut that it takes, by the score test.

    It is minus infinity where the limits forbid that cut.
    """
    size, count = len(cuts.column), np.int64(0)
    left, basis, found = np.empty((2, size)), np.empty((cuts.max_cuts, size)), np.empty(size)
    for cut in range(size):
        left[0, cut], left[1, cut], found[cut] = cuts.moments[cut], cuts.gram[cut, cut], -math.inf
    while count < cuts.max_cuts and card[0, count]:
        _project_out(cuts, left, basis, count, np.int64(card[0, count]), np.int64(0), size)
        count += 1
    for column in range(len(cuts.apart)):
        begin, apart, end = cuts.first[column], cuts.apart[column], cuts.first[column + 1]
        used = _uses(cuts, card[0, :count], column)
        gained = 0.0 if used else -cuts.column_charge
        taken = 0 if used else end - apart
        if taken and count + taken <= cuts.max_cuts:
            for step in range(taken):
                gained += _project_out(cuts, left, basis, count + step, apart + step, begin, end)
            found[apart] = gained / taken - cuts.cut_charge
        if count + taken >= cuts.max_cuts:
            continue
        charged = _turn_charges(cuts, card, column, np.int64(0), 0.0)
        for cut in range(begin + 1, apart):
            jump = left[0, cut] / max(left[1, cut], 1e-9)
            if cuts.signs[column] * jump >= 0 and _fits(cuts, card[0, : count * (used > 0)], cut):
                gain = gained + jump * left[0, cut]
                if used:
                    gain += charged - _turn_charges(cuts, card, column, cut, jump)
                found[cut] = gain / (taken + 1) - cuts.cut_charge
    return found


@kernel
def _changed(cuts: Cuts, card: np.ndarray, dropped: int, added: int) -> np.ndarray:
    """0 is no cut. Dropping one that sets gaps or codes apart drops its whole column."""
    wishes, column = np.empty(cuts.max_cuts + 1, np.int32), cuts.column[dropped]
    whole = dropped >= cuts.apart[column]
    for place in range(cuts.max_cuts):
        own = card[0, place]
        wishes[place + 1] = 0 if own == dropped or (whole and cuts.column[own] == column) else own
    wishes[0] = added
    return _fitted_card(cuts, wishes, cuts.moments)


@kernel
def _grown(cuts: Cuts, card: np.ndarray) -> np.ndarray:
    """With the best further cut, for as long as that lowers the loss."""
    for _ in range(cuts.max_cuts):
        found, before = gains(cuts, card), _loss(cuts, card)
        for failures in range(FAILURES + 1):
            cut = found.argmax()
            if found[cut] <= 0 or failures == FAILURES:
                return card
            longer, found[cut] = _changed(cuts, card, np.int64(0), cut), 0
            if _loss(cuts, longer) < before:
                card = longer
                break
    return card


@kernel
def stepwise_card(cuts: Cuts) -> np.ndarray:
    """Add cuts while they pay. Then drop each in turn, or swap it for a better one, and repeat."""
    card = _fitted_card(cuts, np.zeros(1, np.int32), cuts.moments)
    for _ in range(PASSES):
        card = before = _grown(cuts, card)
        for cut in before[0]:
            if cut:
                other = _changed(cuts, card, np.int64(cut), np.int64(0))
                other = _grown(cuts, other)
                if _loss(cuts, other) < _loss(cuts, card) - 1e-9:
                    card = other
        if _loss(cuts, card) >= _loss(cuts, before):
            break
    return card
