"""A compiled population, for genomes whose copies are simply their equals."""

import math
from typing import Any

import numpy as np

from evoroc.genetic.population import Population
from evoroc.runtime.compiled import kernel


class PackedPopulation(Population):
    """It admits just what a `Population` does, but takes no constraints and rejects none early."""

    def clear(self) -> None:
        super().clear()
        self._values = self._marks = np.empty(0)

    def __len__(self) -> int:
        return len(self._values)

    def offer(self, children: np.ndarray, values: Any, violations: Any = None) -> int:
        members = children[:0] if self._joined is None else self._joined
        self._joined, self._values, self._marks, entered = admit(
            members, self._values, self._marks, children, values, self.size
        )
        self.values = self._values.tolist()
        return entered


@kernel
def admit(
    members: np.ndarray,
    values: np.ndarray,
    marks: np.ndarray,
    children: np.ndarray,
    offered: np.ndarray,
    size: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """The new members, values and marks, best first, and the count of children that got in.

    A mark is a weighted sum of the genes, so only rows with equal marks need to be compared.
    """
    held, genes, entered = len(values), children.shape[1], 0
    room = min(size, held + len(children))
    # A source is a member's row, or ~ a child's.
    sources, ranked, marked = np.arange(room), np.empty(room), np.empty(room)
    for rank in range(held):
        ranked[rank], marked[rank] = values[rank], marks[rank]
    for child in range(len(children)):
        if not offered[child] <= (ranked[-1] if held == size else math.inf):
            continue
        mark, copy = 0.0, False
        for gene in range(genes):
            mark += children[child, gene] * (gene + 0.1) ** 2
        for rank in range(held):
            if marked[rank] == mark and not copy:
                twin = members[sources[rank]] if sources[rank] >= 0 else children[~sources[rank]]
                copy = True
                for gene in range(genes):
                    copy &= twin[gene] == children[child, gene]
        if copy:
            continue
        held, entered = min(held + 1, size), entered + 1
        rank = held - 1
        while rank and ranked[rank - 1] >= offered[child]:
            sources[rank], ranked[rank] = sources[rank - 1], ranked[rank - 1]
            marked[rank] = marked[rank - 1]
            rank -= 1
        sources[rank], ranked[rank], marked[rank] = ~child, offered[child], mark
    rows = np.empty((held, genes), children.dtype)
    for rank in range(held):
        row = members[sources[rank]] if sources[rank] >= 0 else children[~sources[rank]]
        for gene in range(genes):
            rows[rank, gene] = row[gene]
    return rows, ranked[:held], marked[:held], entered
