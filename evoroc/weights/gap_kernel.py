"""The compiled fitness: score the rows, find both thresholds, count the rows between.

`cells` holds a `Matrix`'s numbers and codes, positives first. Every score is one chain of sums
over the columns in order, so identical rows tie exactly wherever they lie. A BLAS product does
not promise that, and a search exploits the difference.

A count is a sum of the rows' whole `row_weights`, or of ones where that array is empty.

A first run waits for this file to compile. So it passes pointers and ranges of rows, for which
Numba makes far less code than for arrays and slices. Every array by row is padded to whole tiles.
"""

import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros

from evoroc.runtime.compiled import callee, frugal_kernel, intrinsic, keep_small
from evoroc.weights.matrix import Matrix, aligned

TILE = 64  # rows; a tile stays in the nearest cache while a group's candidates pass over it
LINE = 16  # floats in a cache line
QUAD = 4  # candidates whose sums share the registers
GROUP = 16  # candidates with a score buffer at any one time
FEW = 40  # scores that are quicker to pick out and order than to count again
INFINITY = np.float32(np.inf)
WORD = ir.IntType(32)
MOST_WEIGHT = 2**31  # more than all rows weigh
GAP, CAUGHT, ALARMS, THETA_CA, THETA_CR, FIELDS = range(6)  # of a result

Pointer = Any  # from `at`
# Where `kth_highest` works: FEW scores, their weights, and its guess for the next call.
Scratch = tuple[Pointer, Pointer, Pointer]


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


def _has_wide_vectors(context: Any) -> bool:
    return "+avx512f" in context.codegen().magic_tuple()[2]


@intrinsic
def at(_: Any, array: Any, place: Any) -> Any:
    """A pointer to this place of a flattened array. It is null where the array is empty."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        own = context.make_array(array)(context, builder, arguments[0])
        pointer = builder.gep(own.data, [arguments[1]])
        return builder.select(cgutils.is_null(builder, own.nitems), pointer.type(None), pointer)

    return types.CPointer(array.dtype)(array, types.intp), generate


@intrinsic
def _is_null(_: Any, pointer: Any) -> Any:
    return types.boolean(pointer), lambda _, builder, __, own: cgutils.is_null(builder, own[0])


@intrinsic
def _move(_: Any, to: Any, source: Any, floats: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        cgutils.raw_memmove(builder, arguments[0], arguments[1], arguments[2], itemsize=4)

    return types.void(to, source, types.intp), generate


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

    For c < QUAD and r < TILE. LLVM will not keep a block of sums in registers unprompted, so this
    spells the loop out in its portable vectors, which it lowers to whatever the processor has.

    Meanwhile it prefetches from `upcoming` on: `pace` bytes for each cache line of the
    tile that it reads. A prefetch past an array's end is harmless.
    """

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        tile, weights, scores, features, stride, upcoming, pace = arguments
        number, index = ir.FloatType(), features.type
        # As many rows at once as leave the sums room in the registers.
        lanes = TILE if _has_wide_vectors(context) else LINE
        vector = ir.VectorType(number, lanes)
        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{lanes}f32"
        )
        prefetch_type = ir.FunctionType(ir.VoidType(), [number.as_pointer(), WORD, WORD, WORD])
        prefetch = cgutils.get_or_insert_function(builder.module, prefetch_type, "llvm.prefetch.p0")

        def place_in(base: Any, line: Any, width: Any, place: Any, kind: Any = vector) -> Any:
            offset = builder.add(builder.mul(line, width), place)
            return builder.bitcast(builder.gep(base, [offset]), kind.as_pointer())

        fetching = cgutils.alloca_once_value(builder, upcoming)
        for row in map(index, range(0, TILE, lanes)):
            sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in range(QUAD)]
            for c, line in itertools.product(range(QUAD), range(0, lanes, LINE)):
                next_tile = builder.add(row, index(TILE + line))
                place = place_in(scores, index(c), stride, next_tile, number)
                builder.call(prefetch, [place, WORD(1), WORD(3), WORD(1)])  # to be written
            with cgutils.for_range(builder, features) as loop:
                values = builder.load(place_in(tile, loop.index, index(TILE), row), align=4)
                for _ in range(lanes // LINE):
                    place = builder.load(fetching)
                    builder.call(prefetch, [place, WORD(0), WORD(2), WORD(1)])
                    builder.store(cgutils.pointer_add(builder, place, pace), fetching)
                for c, total in enumerate(sums):
                    weight = builder.load(place_in(weights, index(c), features, loop.index, number))
                    operands = [_spread(builder, weight, lanes), values, builder.load(total)]
                    builder.store(builder.call(multiply_add, operands), total)
            for c, total in enumerate(sums):
                builder.store(builder.load(total), place_in(scores, index(c), stride, row), align=4)

    return types.void(tile, weights, scores, features, stride, upcoming, pace), generate


@intrinsic
def _add_codes(
    _: Any, codes: Any, by_code: Any, scores: Any, columns: Any, stride: Any, live: Any
) -> Any:
    """scores[c * stride + r] += sum over k of by_code[codes[k * TILE + r] * GROUP + c].

    For c < live and r < GROUP. One load serves a code for the whole group, and the square of sums
    is then turned over in the registers.
    """

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        codes, by_code, scores, columns, stride, live = arguments
        vector, index = ir.VectorType(ir.FloatType(), GROUP), columns.type
        by_code = builder.bitcast(by_code, vector.as_pointer())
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
                first = builder.gep(scores, [builder.mul(index(c), stride)])
                place = builder.bitcast(first, vector.as_pointer())
                builder.store(builder.fadd(builder.load(place, align=4), added), place, align=4)

    return types.void(codes, by_code, scores, columns, stride, live), generate


@intrinsic
def _expect(_: Any, scores: Any, values: Any, bias: Any) -> Any:
    """value * sigmoid(score + bias) for LINE rows, in place. exp(x) is a series in x / 64, squared
    six times, since a call would not vectorise.
    """

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        *pointers, bias = arguments
        vector = ir.VectorType(ir.FloatType(), LINE)
        scores, values = (builder.bitcast(own, vector.as_pointer()) for own in pointers)
        log_odds = builder.fadd(builder.load(scores, align=4), _spread(builder, bias, LINE))
        for beyond, limit in ((">", vector(20.0)), ("<", vector(-20.0))):
            clipped = builder.fcmp_ordered(beyond, log_odds, limit)
            log_odds = builder.select(clipped, limit, log_odds)
        small, odds = builder.fmul(log_odds, vector(-1 / 64)), vector(1 / 24)
        for coefficient in (1 / 6, 1 / 2, 1.0, 1.0):
            odds = builder.fadd(vector(coefficient), builder.fmul(small, odds))
        for _ in range(6):
            odds = builder.fmul(odds, odds)
        expected = builder.fdiv(builder.load(values, align=4), builder.fadd(vector(1.0), odds))
        builder.store(expected, scores, align=4)

    return types.void(scores, values, types.float32), generate


class _Pass:
    """LLVM code for a pass over the rows from `first` to `stop`, in aligned vectors."""

    def __init__(self, context: Any, builder: Any, first: Any, stop: Any) -> None:
        self._builder, self._first, self._stop = builder, first, stop
        self.lanes = TILE if _has_wide_vectors(context) else 2 * LINE

    def spread(self, number: Any) -> Any:
        return _spread(self._builder, number, self.lanes)

    def load(self, pointer: Any, row: Any) -> Any:
        builder, vector = self._builder, ir.VectorType(pointer.type.pointee, self.lanes)
        place = builder.bitcast(builder.gep(pointer, [row]), vector.as_pointer())
        return builder.load(place, align=4)

    def run(self, visit: Callable[[Any, Any], None]) -> None:
        """`visit` gets each vector's first row, and a mask of the lanes that are in the range."""
        builder, first, stop = self._builder, self._first, self._stop
        step, lanes = first.type(self.lanes), ir.VectorType(WORD, self.lanes)
        start, last = (builder.and_(row, builder.neg(step)) for row in (first, stop))
        size = self.spread(builder.trunc(builder.sub(stop, first), WORD))

        def visit_an_end(row: Any, wanted: Any) -> None:
            with builder.if_then(builder.and_(wanted, builder.icmp_signed("<", row, stop))):
                past_first = self.spread(builder.trunc(builder.sub(row, first), WORD))
                places = builder.add(past_first, lanes(list(range(self.lanes))))
                visit(row, builder.icmp_unsigned("<", places, size))

        visit_an_end(start, cgutils.true_bit)
        with cgutils.for_range_slice(builder, builder.add(start, step), last, step) as (row, _):
            visit(row, self.spread(cgutils.true_bit))
        visit_an_end(last, builder.icmp_signed("<", start, last))

    def reduce(self, name: str, vector: Any) -> Any:
        """Over the lanes. `name` is LLVM's, with {} for their number."""
        signature = ir.FunctionType(vector.type.element, [vector.type])
        name = "llvm.vector.reduce." + name.format(self.lanes)
        function = cgutils.get_or_insert_function(self._builder.module, signature, name)
        return self._builder.call(function, [vector])


@intrinsic
def _count_rows(_: Any, scores: Any, weights: Any, first: Any, stop: Any, threshold: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        scores, weights, first, stop, threshold = arguments
        rows = _Pass(context, builder, first, stop)
        zero, level = rows.spread(WORD(0)), rows.spread(threshold)
        weight, count = (cgutils.alloca_once_value(builder, zero) for _ in range(2))

        def add(total: Any, amounts: Any) -> None:
            builder.store(builder.add(builder.load(total), amounts), total)

        def tally(row: Any, inside: Any) -> Any:
            flags = builder.and_(inside, builder.fcmp_ordered(">=", rows.load(scores, row), level))
            add(count, builder.zext(flags, zero.type))
            return flags

        def weigh(row: Any, inside: Any) -> None:
            add(weight, builder.select(tally(row, inside), rows.load(weights, row), zero))

        with builder.if_else(cgutils.is_null(builder, weights)) as (alike, weighted):
            with alike:
                rows.run(tally)
                add(weight, builder.load(count))
            with weighted:
                rows.run(weigh)
        sums = (rows.reduce("add.v{}i32", builder.load(total)) for total in (weight, count))
        wide = [builder.sext(total, first.type) for total in sums]
        return context.make_tuple(builder, signature.return_type, wide)

    return types.UniTuple(types.intp, 2)(scores, weights, first, stop, threshold), generate


@callee
def _weigh_from(
    scores: Pointer, row_weights: Pointer, first: int, stop: int, threshold: np.float32
) -> tuple[int, int]:
    """The weight at or above the threshold, and the rows. One copy serves all its callers."""
    keep_small()
    return _count_rows(scores, row_weights, first, stop, threshold)


@intrinsic
def _extremes(_: Any, scores: Any, first: Any, stop: Any, low: Any, high: Any) -> Any:
    """The least score from `low` up, and the greatest under `high`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        scores, first, stop, low, high = arguments
        rows = _Pass(context, builder, first, stop)
        ends = [rows.spread(low.type(end)) for end in (math.inf, -math.inf)]
        least, most = (cgutils.alloca_once_value(builder, end) for end in ends)
        sides = (least, ">=", rows.spread(low), "<"), (most, "<", rows.spread(high), ">")

        def visit(row: Any, inside: Any) -> None:
            values = rows.load(scores, row)
            for (extreme, within, edge, beyond), end in zip(sides, ends, strict=True):
                wanted = builder.and_(inside, builder.fcmp_ordered(within, values, edge))
                new, old = builder.select(wanted, values, end), builder.load(extreme)
                further = builder.fcmp_ordered(beyond, new, old)
                builder.store(builder.select(further, new, old), extreme)

        rows.run(visit)
        names = {"fmin.v{}f32": least, "fmax.v{}f32": most}
        found = [rows.reduce(name, builder.load(extreme)) for name, extreme in names.items()]
        return context.make_tuple(builder, signature.return_type, found)

    return types.UniTuple(types.float32, 2)(scores, first, stop, low, high), generate


@intrinsic
def _inside(_: Any, scores: Any, row: Any, low: Any, high: Any) -> Any:
    """A bit for each of the TILE scores from this row on: is it in [low, high)?"""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        scores, row, low, high = arguments
        vector = ir.VectorType(ir.FloatType(), TILE).as_pointer()
        values = builder.load(builder.bitcast(builder.gep(scores, [row]), vector), align=4)
        from_low = builder.fcmp_ordered(">=", values, _spread(builder, low, TILE))
        under_high = builder.fcmp_ordered("<", values, _spread(builder, high, TILE))
        return builder.bitcast(builder.and_(from_low, under_high), ir.IntType(TILE))

    return types.int64(scores, row, low, high), generate


@callee
def kth_highest(
    scores: Pointer, row_weights: Pointer, first: int, stop: int, k: int, scratch: Scratch
) -> np.float32:
    """Exactly, without moving a score: narrow a bracket by branch-free counts.

    `from_low` scores are at or above `low`, `from_high` at or above `high`, and always
    from_high < k <= from_low. With weights those are sums, and the rows are counted beside them.

    The log odds of a count are nearly linear in the score. A search's children are much alike, so
    the first pivot and that slope are those of the call before. They only set the pace.
    """
    keep_small()
    picked, heavy, guess = scratch
    low, high, pivot, slope = -INFINITY, INFINITY, guess[0], np.float64(guess[1])
    alike, total, rows_low = _is_null(row_weights), stop - first, stop - first
    if not alike:
        total, _ = _weigh_from(scores, row_weights, first, stop, low)
    if total < k:  # a head of light rows, which bounds nothing
        return low
    from_low, from_high, rows_high, passes = total, 0, 0, 0
    past = FEW / 4 * total / rows_low
    last_pivot, last_count, last_odds = pivot, k, 0.0
    while rows_low - rows_high > FEW:
        passes += 1
        if not low < pivot < high or (passes > 6 and passes % 2):
            # Halving bounds the work on any distribution, and a block of ties ends it.
            low, most = _extremes(scores, first, stop, low, high)
            if low == most:
                guess[0] = low
                return low
            high, pivot = np.nextafter(most, INFINITY), np.float32(0.5 * low + 0.5 * most)
            if pivot == low:
                pivot = most
        count, flagged = _weigh_from(scores, row_weights, first, stop, pivot)
        stalled = (count == from_low) | (count == from_high)
        if count >= k:
            low, from_low, rows_low = pivot, count, flagged
        else:
            high, from_high, rows_high = pivot, count, flagged
        odds = math.log((count + 0.5) / (total - count + 0.5))
        if passes > 1 and abs(count - last_count) > 3 * past:
            slope = (pivot - last_pivot) / (odds - last_odds)
        last_pivot, last_count, last_odds = pivot, count, odds
        if not stalled:
            # Aim past k, to pull in the farther end.
            aim = k + past if from_low - k > k - from_high else k - past
            pivot = np.float32(pivot + slope * (math.log((aim + 0.5) / (total - aim + 0.5)) - odds))
    found = np.intp(0)
    for tile in range(first - first % TILE, stop, TILE):
        bits = _inside(scores, tile, low, high)
        while bits:
            row = tile + trailing_zeros(bits)  # type: ignore[call-arg]
            picked[found], heavy[found] = scores[row], 1 if alike else row_weights[row]
            found += (row >= first) & (row < stop)
            bits &= bits - 1
    for place in range(found):
        score = picked[place]
        if low < score < high:
            count, _ = _weigh_from(picked, heavy, np.intp(0), found, score)
            if count >= k - from_high:
                low = score
            else:
                high = score
    guess[0], guess[1] = low, slope
    return low


@callee
def _tally(
    q: Question,
    scores: Pointer,
    counted: tuple[Pointer, Pointer],
    stop: int,
    again: bool,
    scratch: tuple[Scratch, Scratch],
    result: Pointer,
) -> None:
    """Fill in a result from the rows up to `stop`. With `again`, it holds that of fewer rows.

    For a precision, allow the alarms that all positives would pay for. That catches fewer, who pay
    for fewer. No step passes a threshold that holds, so the first to change nothing is the lowest.
    """
    keep_small()
    (row_weights, weighted_values), (for_ca, for_cr), zero = counted, scratch, np.intp(0)
    alarms, caught, theta_cr = zero, zero, -INFINITY
    if again:
        _, _, guess = for_cr
        guess[0] = result[THETA_CR]
    elif q.needed:
        result[THETA_CA] = kth_highest(scores, weighted_values, zero, q.positives, q.needed, for_ca)
    if q.needed:
        alarms, _ = _weigh_from(
            scores, row_weights, q.positives, stop, np.float32(result[THETA_CA])
        )
    if q.alarms_a_catch:
        caught, _ = _weigh_from(scores, row_weights, zero, q.positives, theta_cr)
    while q.per_catch:
        allowed, before = np.intp(q.allowed), caught
        if q.alarms_a_catch:
            paid_for = q.alarms_a_catch * caught
            allowed = alarms = np.intp(paid_for if paid_for < MOST_WEIGHT else MOST_WEIGHT)
        rival = kth_highest(scores, row_weights, q.first_budgeted, stop, allowed + 1, for_cr)
        result[THETA_CR], theta_cr = rival, np.nextafter(rival, INFINITY)
        if q.alarms_a_catch:
            caught, _ = _weigh_from(scores, row_weights, zero, q.positives, theta_cr)
        if not q.alarms_a_catch or caught == before:
            caught, _ = _weigh_from(scores, weighted_values, zero, q.positives, theta_cr)
            break
    result[CAUGHT], result[ALARMS] = caught, alarms
    result[GAP] = (
        q.per_alarm * result[ALARMS] - q.per_catch * result[CAUGHT] + q.offset
    ) / q.divisor


@callee
def _load(
    candidate: Pointer, weights: Pointer, plain: int, by_code: Pointer, slots: int, scale: bool
) -> bool:
    """Cast to float32, scaled by a power of two, which changes no rank. False if NaN."""
    keep_small()
    largest = 0.0
    for place in range(plain + slots):
        size = abs(candidate[place])
        if not size < math.inf:
            return False
        largest = size if size > largest else largest
    _, exponent = math.frexp(largest if scale else 0.0)
    # In two steps, since the factor for the smallest weights is past the largest float.
    first, second = math.ldexp(1.0, -exponent // 2), math.ldexp(1.0, -exponent - -exponent // 2)
    for place in range(plain):
        weights[place] = candidate[place] * first * second
    for place in range(slots):
        by_code[place * GROUP] = candidate[plain + place] * first * second
    return True


@frugal_kernel
def count_gaps(
    cells: tuple[np.ndarray, np.ndarray],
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
    keep_small()
    question = Question(*asked)  # Numba takes a plain tuple far quicker than a named one
    (tiles, codes), (scores, weights, by_code, owners, slots, picked, heavy, guesses) = cells, room
    row_weight, weighted_value, value = sample_weights
    counted, valued = (at(row_weight, 0), at(weighted_value, 0)), value.size > 0
    few, theirs = at(picked, 0), at(heavy, 0)
    scratch = (few, theirs, at(guesses, 0)), (few, theirs, at(guesses, 2))
    (count, genes), (_, plain, _), (_, coded, _) = candidates.shape, tiles.shape, codes.shape
    (_, stride), owner = scores.shape, at(owners, 0)
    for group in range(0, count, GROUP):
        start, stop = 0, head
        while start < stop:
            live = 0
            for candidate in range(group, count if count < group + GROUP else group + GROUP):
                if start and not at(results, candidate * FIELDS)[GAP] <= limit:
                    continue
                own, by_slot = at(weights, live * plain), at(by_code, live)
                genome = at(candidates, candidate * genes)
                if _load(genome, own, plain, by_slot, genes - plain, not valued):
                    slot = at(slots, candidate - group)
                    _move(at(scores, live * stride), at(scores, slot[0] * stride), start)
                    owner[live], slot[0] = candidate, live
                    live += 1
            quads = (live + QUAD - 1) // QUAD
            if not live:
                break
            # Each quad fetches its share of the tile after next, so that memory is never left idle.
            share, pace = TILE * plain // quads, (4 * LINE + quads - 1) // quads
            for row in range(start, stop, TILE):
                for quad in range(quads):
                    _score_tile(
                        at(tiles, row * plain),
                        at(weights, quad * QUAD * plain),
                        at(scores, quad * QUAD * stride + row),
                        plain,
                        stride,
                        at(tiles, (row + 2 * TILE) * plain + quad * share),
                        pace,
                    )
                for part in range(0, TILE if coded else 0, GROUP):
                    tile, sums = at(codes, row * coded + part), at(scores, row + part)
                    _add_codes(tile, at(by_code, 0), sums, coded, stride, live)
                for part in range(0, TILE * live if valued else 0, LINE):
                    place = row + part % TILE
                    sums = at(scores, part // TILE * stride + place)
                    _expect(sums, at(value, place), question.bias)
            for place in range(live):
                own, result = at(scores, place * stride), at(results, owner[place] * FIELDS)
                _tally(question, own, counted, stop, start > 0, scratch, result)
            start, stop = stop, question.rows


def room_for(cells: Matrix) -> tuple[np.ndarray, ...]:
    """What one thread works in."""
    # An odd number of cache lines keeps the candidates in different cache sets.
    scores = aligned((GROUP, len(cells.numbers) * TILE + LINE))
    weights, by_code = aligned((GROUP, cells.plain)), aligned((len(cells.layout.centres), GROUP))
    weights[:] = by_code[:] = 0
    picked, heavy = aligned((FEW + TILE,)), aligned((FEW + TILE,), np.int32)
    owners, slots = np.zeros((2, GROUP), np.intp)
    guesses = np.zeros(4, np.float32)
    return scores, weights, by_code, owners, slots, picked, heavy, guesses
