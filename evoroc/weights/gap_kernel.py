"""The compiled fitness: score the rows, find both thresholds, count the rows between.

`cells` holds a `Matrix`'s numbers and codes, positives first. Every score is one chain of sums
over the columns in order, so identical rows tie exactly wherever they lie. A BLAS product does
not promise that, and a search exploits the difference.

A count is a sum of the rows' whole `row_weights`, or of ones where that array is empty.
"""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from evoroc.runtime.compiled import callee, frugal_kernel, inlined
from evoroc.weights.matrix import Matrix, aligned

TILE = 64  # rows; a tile stays in the nearest cache while a group's candidates pass over it
LINE = 16  # floats in a cache line
QUAD = 4  # candidates whose sums share the registers
GROUP = 16  # candidates with a score buffer at any one time
FEW = 96  # scores that are quicker to pick out and order than to count again
LOWEST = np.finfo(np.float32).min
WORD = ir.IntType(32)
# A result's fields. ABOVE counts the budgeted rows at or above the lowest positive that is caught.
GAP, CAUGHT, ALARMS, THETA_CA, LAST_CAUGHT, ABOVE = range(6)

Interaction = tuple[np.ndarray, np.ndarray]


class Question(NamedTuple):
    """What to count. gap = (per_alarm * alarms - per_catch * caught + offset) / divisor."""

    positives: int
    rows: int
    needed: int  # k; alarms are the negatives at or above theta_CA. 0: not asked.
    allowed: (
        int  # m; caught are the positives above the (m+1)-th highest budgeted row. -1: not asked.
    )
    first_budgeted: int  # the budgeted rows begin here: the negatives, or all for a contact share
    per_alarm: int
    per_catch: int
    offset: int
    divisor: int
    # For a precision, the alarms that each catch allows; m then follows from that. 0: not asked.
    alarms_a_catch: float
    bias: float  # where rows have values, they rank by value * sigmoid(score + bias)


def _spread(builder: Any, number: Any, lanes: int) -> Any:
    """LLVM code for a vector with this number in every lane."""
    vector = builder.insert_element(ir.VectorType(number.type, lanes)(None), number, WORD(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(WORD, lanes)(None))


@intrinsic
def _score_tile(
    _: Any,
    tile: Any,
    weights: Any,
    scores: Any,
    features: Any,
    stride: Any,
    upcoming: Any,
    pace: Any,
) -> Any:
    """scores[c * stride + r] = sum over f of weights[c * features + f] * tile[f * TILE + r].

    For c < QUAD and r < TILE; the first three arguments are addresses of float32. LLVM will
    not keep a block of sums in registers unprompted, so this spells the loop out in its
    portable vectors, which it lowers to whatever the processor has.

    Meanwhile it prefetches from the address `upcoming` on: `pace` bytes for each cache line of the
    tile that it reads. A prefetch past an array's end is harmless.
    """

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        *addresses, features, stride, upcoming, pace = arguments
        number, index = ir.FloatType(), features.type
        tile, weights, scores = (builder.inttoptr(a, number.as_pointer()) for a in addresses)
        # As many rows at once as leave the sums room in the registers.
        lanes = TILE if "+avx512f" in context.codegen().magic_tuple()[2] else LINE
        vector = ir.VectorType(number, lanes)
        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{lanes}f32"
        )
        prefetch_type = ir.FunctionType(ir.VoidType(), [number.as_pointer(), WORD, WORD, WORD])
        prefetch = cgutils.get_or_insert_function(builder.module, prefetch_type, "llvm.prefetch.p0")

        def at(base: Any, line: Any, width: Any, place: Any, kind: Any = vector) -> Any:
            offset = builder.add(builder.mul(line, width), place)
            return builder.bitcast(builder.gep(base, [offset]), kind.as_pointer())

        fetching = cgutils.alloca_once_value(builder, upcoming)
        for row in map(index, range(0, TILE, lanes)):
            sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in range(QUAD)]
            for c, line in itertools.product(range(QUAD), range(0, lanes, LINE)):
                next_tile = builder.add(row, index(TILE + line))
                place = at(scores, index(c), stride, next_tile, number)
                builder.call(prefetch, [place, WORD(1), WORD(3), WORD(1)])  # to be written
            with cgutils.for_range(builder, features) as loop:
                values = builder.load(at(tile, loop.index, index(TILE), row), align=4)
                for _ in range(lanes // LINE):
                    address = builder.load(fetching)
                    place = builder.inttoptr(address, number.as_pointer())
                    builder.call(prefetch, [place, WORD(0), WORD(2), WORD(1)])
                    builder.store(builder.add(address, pace), fetching)
                for c, total in enumerate(sums):
                    weight = builder.load(at(weights, index(c), features, loop.index, number))
                    operands = [_spread(builder, weight, lanes), values, builder.load(total)]
                    builder.store(builder.call(multiply_add, operands), total)
            for c, total in enumerate(sums):
                builder.store(builder.load(total), at(scores, index(c), stride, row), align=4)

    return types.void(*[types.intp] * 7), generate


@intrinsic
def _add_codes(
    _: Any, codes: Any, by_code: Any, scores: Any, columns: Any, stride: Any, live: Any
) -> Any:
    """scores[c * stride + r] += sum over k of by_code[codes[k * TILE + r] * GROUP + c].

    For c < live and r < GROUP; the first three arguments are addresses. One load serves a code
    for the whole group, and the square of sums is then turned over in the registers.
    """

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        codes, by_code, scores, columns, stride, live = arguments
        vector, index = ir.VectorType(ir.FloatType(), GROUP), columns.type
        codes = builder.inttoptr(codes, ir.IntType(16).as_pointer())
        by_code = builder.inttoptr(by_code, vector.as_pointer())
        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in range(GROUP)]
        with cgutils.for_range(builder, columns) as loop:
            column = builder.gep(codes, [builder.mul(loop.index, index(TILE))])
            for row, total in enumerate(sums):
                code = builder.zext(builder.load(builder.gep(column, [index(row)])), index)
                added = builder.load(builder.gep(by_code, [code]), align=4)
                builder.store(builder.fadd(builder.load(total), added), total)
        square, half = list(map(builder.load, sums)), GROUP // 2
        zipped = [lane // 2 + GROUP * (lane % 2) for lane in range(2 * GROUP)]
        halves = [ir.VectorType(WORD, GROUP)(own) for own in (zipped[:GROUP], zipped[GROUP:])]
        for _ in range(half.bit_length()):  # so many perfect shuffles are a transposition
            pairs = zip(square[:half], square[half:], strict=True)
            square = [builder.shuffle_vector(a, b, own) for a, b in pairs for own in halves]
        for c, added in enumerate(square):
            with builder.if_then(builder.icmp_signed("<", index(c), live), likely=True):
                address = builder.add(scores, builder.mul(index(4 * c), stride))
                place = builder.inttoptr(address, vector.as_pointer())
                builder.store(builder.fadd(builder.load(place, align=4), added), place, align=4)

    return types.void(*[types.intp] * 6), generate


@callee
def _score_rows(
    cells: Interaction, loaded: Interaction, scores: np.ndarray, live: int, start: int, stop: int
) -> None:
    """Fill scores[:live] for tiles start to stop. Both arrays are padded to whole QUADs."""
    (tiles, codes), (weights, by_code) = cells, loaded
    quads, size = (live + QUAD - 1) // QUAD, 4 * TILE * tiles.shape[1]
    # Each quad fetches its share of the tile after next, so that memory is never left idle.
    share, pace = size // quads, (4 * LINE + quads - 1) // quads
    for tile in range(start, stop):
        for quad in range(quads):
            _score_tile(  # type: ignore[call-arg]
                tiles.ctypes.data + tile * size,
                weights.ctypes.data + quad * QUAD * 4 * weights.shape[1],
                scores.ctypes.data + quad * QUAD * scores.strides[0] + tile * 4 * TILE,
                tiles.shape[1],
                scores.shape[1],
                tiles.ctypes.data + (tile + 2) * size + quad * share,
                pace,
            )
        for row in range(0, TILE if codes.shape[1] else 0, GROUP):
            _add_codes(  # type: ignore[call-arg]
                codes.ctypes.data + tile * codes.strides[0] + 2 * row,
                by_code.ctypes.data,
                scores.ctypes.data + 4 * (tile * TILE + row),
                codes.shape[1],
                scores.shape[1],
                live,
            )


@callee
def _count_from(scores: np.ndarray, threshold: np.float32) -> int:
    count = np.int32(0)
    for row in range(len(scores)):
        count = np.int32(count + (scores[row] >= threshold))
    return np.int64(count)  # type: ignore[return-value]


@callee
def _weigh_from(
    scores: np.ndarray, row_weights: np.ndarray, threshold: np.float32
) -> tuple[int, int]:
    """The weight at or above the threshold, and the rows."""
    if not len(row_weights):
        rows = _count_from(scores, threshold)
        return rows, rows
    row_weight, count = np.int32(0), np.int32(0)
    for row in range(len(scores)):
        flagged = np.int32(scores[row] >= threshold)
        row_weight, count = (
            np.int32(row_weight + (row_weights[row] & -flagged)),
            np.int32(count + flagged),
        )
    return np.int64(row_weight), np.int64(count)  # type: ignore[return-value]


@callee
def _expect(scores: np.ndarray, values: np.ndarray, bias: np.float32) -> None:
    """value * sigmoid(score + bias), in place. By a series, since exp would not vectorise."""
    one, limit = np.float32(1), np.float32(20)
    for row in range(len(scores)):
        small = min(max(scores[row] + bias, -limit), limit) * np.float32(-1 / 64)
        odds = np.float32(1 / 6) + small * np.float32(1 / 24)
        odds = one + small * (one + small * (np.float32(0.5) + small * odds))
        for _ in range(6):
            odds *= odds
        scores[row] = values[row] / (one + odds)


@callee
def _flip(bits: np.int32) -> np.int32:
    """A float's bits as an integer that sorts as the float does, and back."""
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@callee
def _above(score: np.float32) -> np.float32:
    return np.nextafter(score, np.float32(np.inf))


@callee
def _extremes(scores: np.ndarray, low: np.float32, high: np.float32) -> tuple[Any, Any]:
    """The least and the greatest score in [low, high). On integers, this vectorises."""
    least, most = np.int32(0x7FFFFFFF), np.int32(-0x80000000)
    for row in range(len(scores)):
        key = _flip(np.float32(scores[row]).view(np.int32))
        least = min(least, key if scores[row] >= low else np.int32(0x7FFFFFFF))
        most = max(most, key if scores[row] < high else np.int32(-0x80000000))
    return np.int32(_flip(least)).view(np.float32), np.int32(_flip(most)).view(np.float32)


@intrinsic
def _inside(_: Any, scores: Any, low: Any, high: Any) -> Any:
    """A bit for each of the TILE floats at this address: is it in [low, high)?"""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        address, low, high = arguments
        vector = ir.VectorType(ir.FloatType(), TILE)
        values = builder.load(builder.inttoptr(address, vector.as_pointer()), align=4)
        from_low = builder.fcmp_ordered(">=", values, _spread(builder, low, TILE))
        under_high = builder.fcmp_ordered("<", values, _spread(builder, high, TILE))
        return builder.bitcast(builder.and_(from_low, under_high), ir.IntType(TILE))

    return types.uint64(types.intp, types.float32, types.float32), generate


@inlined
def _pick(
    scores: np.ndarray, row_weights: np.ndarray, low: np.float32, high: np.float32, few: Interaction
) -> None:
    """Copy the scores in [low, high) to the front of few[0], and their weights to few[1]."""
    weighted, (picked, heavy) = len(row_weights) > 0, few
    found = 0
    whole = len(scores) - len(scores) % TILE
    for start in range(0, whole, TILE):
        bits: Any = _inside(scores.ctypes.data + 4 * start, low, high)  # type: ignore[call-arg]
        while bits:
            row = start + np.int64(trailing_zeros(bits))
            picked[found], heavy[found] = scores[row], row_weights[row] if weighted else 1
            found += 1
            bits &= bits - np.uint64(1)
    for row in range(whole, len(scores)):
        if low <= scores[row] < high:
            picked[found], heavy[found] = scores[row], row_weights[row] if weighted else 1
            found += 1


@callee
def _log_odds(count: float, rows: int) -> float:
    return float(np.log((count + 0.5) / (rows - count + 0.5)))


@callee
def _secant(a: tuple[Any, float], b: tuple[Any, float], count: float, rows: int) -> np.float32:
    """The score with this count, by two (score, count) pairs: log odds are nearly linear."""
    odds_a, odds_b = _log_odds(a[1], rows), _log_odds(b[1], rows)
    return np.float32(a[0] + (b[0] - a[0]) * (odds_a - _log_odds(count, rows)) / (odds_a - odds_b))


@callee
def kth_highest(
    scores: np.ndarray, row_weights: np.ndarray, k: int, few: Interaction
) -> np.float32:
    """Exactly, without moving a score: narrow a bracket by branch-free counts.

    `from_low` scores are at or above `low`, `from_high` at or above `high`, and always
    from_high < k <= from_low. With weights those are sums, and the rows are counted beside them.
    """
    rows = len(scores)
    low, high = np.float32(-np.inf), np.float32(np.inf)
    from_low, from_high = _weigh_from(scores, row_weights, low)[0] if len(row_weights) else rows, 0
    rows_low, rows_high, unit = rows, 0, rows / from_low  # the secant works in rows
    if from_low < k:  # a head of light rows, which bounds nothing
        return LOWEST
    stalled, passes = True, 0
    latest = earlier = (low, from_low * unit)
    while rows_low - rows_high > FEW:
        if stalled:  # at first, and at a block of ties or an empty stretch
            low, most = _extremes(scores, low, high)
            if low == most:
                return low
            high = _above(most)
            latest, earlier = (low, from_low * unit), (high, from_high * unit)
        passes += 1
        if passes > 6 and passes % 2:  # halving bounds the work on any distribution
            ends = _flip(np.float32(low).view(np.int32)), _flip(np.float32(high).view(np.int32))
            pivot = np.int32(_flip(np.int32((ends[0] + ends[1]) // 2))).view(np.float32)
        else:
            # Aim past k, to pull in the farther end. By the latest counts rather than the
            # bracket's, since on skewed scores one end of the bracket would never move.
            aim = k * unit + (FEW / 3 if from_low - k > k - from_high else -FEW / 3)
            pivot = _secant(latest, earlier, aim, rows)
            if not low < pivot < high:
                pivot = _secant((low, from_low * unit), (high, from_high * unit), aim, rows)
        pivot = max(_above(low), min(pivot, np.nextafter(high, low)))
        count, flagged = _weigh_from(scores, row_weights, pivot)
        stalled = count in (from_low, from_high)
        latest, earlier = (pivot, count * unit), latest
        if count >= k:
            low, from_low, rows_low = pivot, count, flagged
        else:
            high, from_high, rows_high = pivot, count, flagged
    _pick(scores, row_weights, low, high, few)
    picked, heavy = few[0][: rows_low - rows_high], few[1][: len(row_weights)]
    for score in picked:
        if score > low and _weigh_from(picked, heavy, score)[0] >= k - from_high:
            low = score
    return low


@frugal_kernel
def count_gaps(
    cells: Interaction,
    sample_weights: tuple[np.ndarray, ...],
    asked: tuple[Any, ...],
    candidates: np.ndarray,
    head: int,
    limit: float,
    room: tuple[np.ndarray, ...],
    results: np.ndarray,
) -> None:
    """Fill in each candidate's result, which stays NaN for one that is not finite.

    The first `head` rows (whole tiles, or all rows) are read first. More negatives can only
    widen the gap, so a candidate already past `limit` is left with that lower bound.
    `sample_weights` holds the arrays of a `SampleWeights`, and `room` those of `room_for`.
    """
    question = Question(*asked)  # Numba takes a plain tuple far quicker than a named one
    (row_weights, weighted_values, values), (scores, weights, by_code, owners, few, heavy) = (
        sample_weights,
        room,
    )
    start: Any = np.int64(0)  # not a literal, for which Numba would compile each callee again
    stop = head
    while start < stop:
        live = 0
        for candidate in range(len(candidates)):
            waiting = start == 0 or results[candidate, GAP] <= limit
            if waiting and _load(
                candidates[candidate], weights[live], by_code[:, live], len(values) == 0
            ):
                owners[live] = candidate
                live += 1
            if live < GROUP and candidate < len(candidates) - 1:
                continue
            scored = stop + TILE - 1  # the rows from here on have their scores
            for slot in range(live):
                own, result, first = scores[slot, :stop], results[owners[slot]], start
                for last in (stop, start):  # the second time only where the head is needed again
                    if first < scored:
                        _score_rows(
                            cells, (weights, by_code), scores, live, first // TILE, scored // TILE
                        )
                        scored = first
                    if len(values):
                        _expect(own[first:last], values[first:], np.float32(question.bias))
                    if _tally(
                        question, own, row_weights, weighted_values, first, (few, heavy), result
                    ):
                        break
                    first = np.int64(0)
            live = 0
        start, stop = stop, question.rows


def room_for(cells: Matrix) -> tuple[np.ndarray, ...]:
    """What one thread works in."""
    # An odd number of cache lines keeps the candidates in different cache sets.
    scores = aligned((GROUP, len(cells.numbers) * TILE + LINE))
    weights, by_code = aligned((GROUP, cells.plain)), aligned((len(cells.layout.centres), GROUP))
    weights[:] = by_code[:] = 0
    few, heavy = np.empty(FEW, np.float32), np.empty(FEW, np.int32)
    return scores, weights, by_code, np.empty(GROUP, np.int64), few, heavy


@inlined
def _tally(
    q: Question,
    scores: np.ndarray,
    row_weights: np.ndarray,
    weighted_values: np.ndarray,
    start: int,
    few: Interaction,
    result: np.ndarray,
) -> bool:
    """Fill in a result from the first rows, or from `start` on, add to it.

    False where the added rows push theta_CR past a positive: all rows must then be tallied.
    """
    positives = scores[: q.positives]
    if q.alarms_a_catch:
        if start:
            return False
        theta, result[ALARMS] = _lowest_precise(q, scores, row_weights, few)
        result[CAUGHT] = _weigh_from(positives, weighted_values, theta)[0]
        result[LAST_CAUGHT] = np.inf
    elif start == 0:
        result[CAUGHT] = result[ALARMS] = result[ABOVE] = 0
        result[LAST_CAUGHT] = np.inf
        if q.needed:
            result[THETA_CA] = kth_highest(positives, weighted_values, q.needed, few)
        if q.allowed >= 0:
            first = q.first_budgeted
            theta_cr = _above(kth_highest(scores[first:], row_weights[first:], q.allowed + 1, few))
            result[CAUGHT] = _weigh_from(positives, weighted_values, theta_cr)[0]
            if result[CAUGHT] and len(scores) < q.rows:
                result[LAST_CAUGHT] = _extremes(positives, theta_cr, theta_cr)[0]
    if result[LAST_CAUGHT] < np.inf:
        first, last = max(start, q.first_budgeted), np.float32(result[LAST_CAUGHT])
        result[ABOVE] += _weigh_from(scores[first:], row_weights[first:], last)[0]
        if result[ABOVE] > q.allowed:
            return False
    if q.needed:
        first, theta_ca = max(start, q.positives), np.float32(result[THETA_CA])
        result[ALARMS] += _weigh_from(scores[first:], row_weights[first:], theta_ca)[0]
    total = q.per_alarm * result[ALARMS] - q.per_catch * result[CAUGHT] + q.offset
    result[GAP] = total / q.divisor
    return True


@inlined
def _lowest_precise(
    q: Question, scores: np.ndarray, row_weights: np.ndarray, few: Interaction
) -> tuple[np.float32, int]:
    """The lowest threshold that holds the precision, and the alarms that it may have.

    Allow the alarms that all positives would pay for; that catches fewer, who pay for fewer. No
    step passes a threshold that holds, so the first that changes nothing is the lowest.
    """
    positives, negatives, theirs = (
        scores[: q.positives],
        scores[q.positives :],
        row_weights[q.positives :],
    )
    theta = np.float32(-np.inf)
    every, caught = _weigh_from(negatives, theirs, theta)[0], -1
    while True:
        before, caught = caught, _weigh_from(positives, row_weights, theta)[0]
        allowed: Any = np.int64(min(q.alarms_a_catch * caught, every))
        if caught == before or allowed == every:
            return theta, allowed
        theta = _above(kth_highest(negatives, theirs, allowed + 1, few))


@callee
def _load(candidate: np.ndarray, weights: np.ndarray, by_code: np.ndarray, scale: bool) -> bool:
    """Cast to float32, scaled by a power of two, which changes no rank. False if NaN."""
    largest = 0.0
    for weight in candidate:
        if not np.isfinite(weight):
            return False
        largest = max(largest, abs(weight))
    exponent = math.frexp(largest)[1] if scale else 0
    # In two steps, since the factor for the smallest weights is past the largest float.
    first, second = math.ldexp(1.0, -exponent // 2), math.ldexp(1.0, -exponent - -exponent // 2)
    for place in range(len(weights)):
        weights[place] = candidate[place] * first * second
    for place in range(len(by_code)):
        by_code[place] = candidate[len(weights) + place] * first * second
    return True
