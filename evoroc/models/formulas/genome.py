"""Formulas: small trees of operations on numbered inputs."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from evoroc.genetic.genomes.genome import Genome
from evoroc.runtime.compiled import kernel

# A gene is an input's number, one of these operations, or END after the last step.
END, ADD, SUBTRACT, MULTIPLY, DIVIDE, LEAST, GREATEST = range(-1, -8, -1)
_INVERSE = {ADD: SUBTRACT, MULTIPLY: DIVIDE}
MATING = 0.25
# A move grafts an operation onto a subtree, or prunes one away, or else changes one gene.
GRAFT, PRUNE = 0.4, 0.12

Tree = int | tuple[int, Any, Any]  # an input, or (operation, left, right)


class Formulas(Genome):
    """A formula is its steps in postfix order. Inputs and operations are drawn by their odds."""

    def __init__(self, most_inputs: int, input_odds: np.ndarray, operations: np.ndarray) -> None:
        self._genes, self.operations = 2 * most_inputs - 1, operations
        self._odds = input_odds.cumsum() / input_odds.sum()

    def padded(self, steps: np.ndarray) -> np.ndarray:
        return np.hstack([steps, np.full((len(steps), self._genes - steps.shape[1]), END)])

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Two inputs and an operation."""
        (left, operation), (right, _) = self._drawn(count, rng), self._drawn(count, rng)
        return self.padded(np.column_stack([left, right, operation]))

    def mate(
        self, mothers: np.ndarray, fathers: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        _swap_subtrees(mothers, fathers, rng.random((len(mothers), 3)))
        return mothers

    def mutate(self, children: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        _move(children, *self._drawn(len(children), rng), rng.random((len(children), 3)))
        return children

    def key(self, candidate: np.ndarray) -> bytes:
        """a + b and b + a are copies."""
        return _key(tuple(candidate.tolist()))

    def _drawn(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        inputs = self._odds.searchsorted(rng.random(count)).clip(max=len(self._odds) - 1)
        return inputs, self.operations[rng.integers(len(self.operations), size=count)]


@lru_cache(maxsize=4096)
def _key(genes: tuple[int, ...]) -> bytes:
    return repr(simplified(genes)).encode()


def simplified(genes: tuple[int, ...]) -> tuple[int, ...]:
    """With terms and factors in order, and those that cancel left out. Empty for a constant."""
    tree = _simplest(_tree(genes))
    return () if tree is None else tuple(_steps(tree))


def either_way_up(genes: tuple[int, ...]) -> list[tuple[int, ...]]:
    """A simplified formula and, if it is a ratio, its reciprocal."""
    tree = _tree(genes)
    if isinstance(tree, int) or tree[0] != DIVIDE:
        return [genes]
    return [genes, simplified(tuple(_steps((DIVIDE, tree[2], tree[1]))))]


def pruned(genes: tuple[int, ...]) -> list[tuple[int, ...]]:
    """Each formula that is left when one operation gives way to one of its operands."""

    def forms(tree: Tree) -> Iterator[Tree]:
        if not isinstance(tree, int):
            operation, left, right = tree
            yield from (left, right)
            yield from ((operation, own, right) for own in forms(left))
            yield from ((operation, left, own) for own in forms(right))

    return [tuple(_steps(form)) for form in forms(_tree(genes))]


def _tree(genes: tuple[int, ...]) -> Tree:
    stack: list[Tree] = []
    for gene in genes:
        if gene >= 0:
            stack.append(gene)
        elif gene != END:
            stack[-2:] = [(gene, *stack[-2:])]  # type: ignore[list-item]
    return stack[0]


@lru_cache(maxsize=4096)
def _simplest(tree: Tree) -> Tree | None:
    if isinstance(tree, int):
        return tree
    operation = {SUBTRACT: ADD, DIVIDE: MULTIPLY}.get(tree[0], tree[0])
    counts: Counter[Tree | None] = Counter()
    for operand, sign in _operands(tree, operation, 1):
        simplest = _simplest(operand)
        for part, own in (
            [(None, sign)] if simplest is None else _operands(simplest, operation, sign)
        ):
            counts[part] = counts[part] + own if operation in _INVERSE else 1
    ordered = sorted(counts, key=lambda part: (-np.sign(counts[part]), _order(part)))
    if None in counts or counts[ordered[0]] <= 0:  # no constant can be written
        return None
    parts = [(part, counts[part] > 0) for part in ordered for _ in range(abs(counts[part]))]
    joined = parts[0][0]
    for part, upright in parts[1:]:
        joined = (operation if upright else _INVERSE[operation], joined, part)
    return joined


@lru_cache(maxsize=4096)
def _order(part: Tree | None) -> tuple[int, tuple[int, ...]]:
    steps = () if part is None else tuple(_steps(part))
    return len(steps), steps


def _operands(tree: Tree, operation: int, sign: int) -> Iterator[tuple[Tree, int]]:
    """Of a chain of one operation and its inverse, each with -1 where it is inverted."""
    if isinstance(tree, int) or tree[0] not in (operation, _INVERSE.get(operation)):
        yield tree, sign
    else:
        yield from _operands(tree[1], operation, sign)
        yield from _operands(tree[2], operation, sign if tree[0] == operation else -sign)


def _steps(tree: Tree) -> Iterator[int]:
    if isinstance(tree, int):
        yield tree
    else:
        yield from (*_steps(tree[1]), *_steps(tree[2]), tree[0])


@kernel
def _subtree(genes: np.ndarray, die: float) -> tuple[int, int, int]:
    """Where a random subtree starts and ends, and where the formula ends."""
    length = 0
    while length < len(genes) and genes[length] != END:
        length += 1
    end = 1 + int(die * length)
    return _start(genes, end), end, length


@kernel
def _start(genes: np.ndarray, end: int) -> int:
    wanted = 1
    while wanted:
        end -= 1
        wanted += 1 if genes[end] < 0 else -1
    return end


@kernel
def _splice(genes: np.ndarray, start: int, end: int, length: int, steps: np.ndarray) -> bool:
    """Put these steps in place of genes[start:end], if they fit."""
    if length - (end - start) + len(steps) > len(genes):
        return False
    before, given = genes.copy(), steps.copy()
    for place in range(start, len(genes)):
        later = place - start - len(given) + end
        kept = before[later] if end <= later < length else END
        genes[place] = given[place - start] if place - start < len(given) else kept
    return True


@kernel
def _swap_subtrees(mothers: np.ndarray, fathers: np.ndarray, dice: np.ndarray) -> None:
    for child in range(len(mothers)):
        if dice[child, 0] < MATING:
            start, end, length = _subtree(mothers[child], dice[child, 1])
            first, last, _ = _subtree(fathers[child], dice[child, 2])
            _splice(mothers[child], start, end, length, fathers[child, first:last])


@kernel
def _move(
    children: np.ndarray, inputs: np.ndarray, operations: np.ndarray, dice: np.ndarray
) -> None:
    graft = np.empty(children.shape[1] + 2, np.int64)
    for child in range(len(children)):
        genes, after = children[child], dice[child, 2] < 0.5
        start, end, length = _subtree(genes, dice[child, 1])
        if dice[child, 0] < GRAFT:
            size = end - start
            for place in range(size):
                graft[place + (not after)] = genes[start + place]
            graft[size if after else 0], graft[size + 1] = inputs[child], operations[child]
            if _splice(genes, start, end, length, graft[: size + 2]):
                continue
        if dice[child, 0] < GRAFT + PRUNE and end - start > 1:
            middle = _start(genes, end - 1)
            _splice(
                genes, start, end, length, genes[middle : end - 1] if after else genes[start:middle]
            )
        else:
            genes[end - 1] = inputs[child] if genes[end - 1] >= 0 else operations[child]
