"""Scores that are remembered, so that no candidate is scored twice."""

import hashlib
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from evoroc.genetic.genomes.genome import Genome
from evoroc.genetic.scores import Scores
from evoroc.runtime.compiled import kernel

CAPACITY = 250_000  # candidates, in about 30 MB. Past that, the older half is forgotten.
CHECKS = 8  # repeats that are scored again, to find out whether the fitness is noisy
ROUNDING = 1e-11  # a value's last digits may vary with its place in the batch
MUTATIONS = 3  # of a repeat, one after another, before a random candidate takes its place
# Draws for each known candidate, after which an unknown one is missed with a chance of e^-20.
DRAWS_TO_EXHAUST = 20


class Memory:
    """`known` maps a candidate's 64-bit fingerprint to its value, or else to a list of its
    objectives and constraints. With `by_key`, the genome's own `key` tells copies apart.
    """

    def __init__(
        self, genome: Genome, by_key: bool, rng: np.random.Generator, *, trusted: bool
    ) -> None:
        self._genome, self._by_key, self._rng = genome, by_key, rng
        self.known: dict[int, Any] = {}
        self.checks, self.noisy = 0 if trusted else CHECKS, False
        self.objectives, self.constraints = 0, 0  # how many there are, once a batch was scored

    def scored(
        self,
        children: np.ndarray,
        score: Callable[[np.ndarray], Scores],
        mutate: Callable[[np.ndarray], np.ndarray],
    ) -> tuple[np.ndarray, Scores, int] | None:
        """The children and a new candidate for each repeat, all their scores, and the cost.

        Gives None where no new candidate can be found.
        """
        if self.noisy:
            return children, score(children), len(children)
        keys, known = self._fingerprints(children), self.known
        new = {key: row for row, key in enumerate(keys) if key not in known}
        if len(new) == len(keys):
            self.remember(children, scores := score(children), keys)
            self._forget()
            return children, scores, len(keys)
        checked = self._to_check(keys) if self.checks else {}
        new |= checked
        repeats = np.ones(len(keys), bool)
        repeats[list(new.values())] = False
        candidates = np.concatenate((children, *self._fill(children[repeats], new, keys, mutate)))
        if not new:
            return None
        before = [known[key] for key in checked]
        unknown = candidates[list(new.values())]
        self.remember(unknown, score(unknown), list(new))
        scores = self._scores([known[key] for key in keys])
        if checked:
            after = [known[key] for key in checked]
            self.noisy = not np.allclose(before, after, rtol=ROUNDING, atol=0, equal_nan=True)
            self.checks -= len(checked)
        self._forget()
        return candidates, scores, len(new)

    def _to_check(self, keys: list[int]) -> dict[int, int]:
        repeats = {key: row for row, key in enumerate(keys) if key in self.known}
        finite = (key for key in repeats if np.isfinite(self.known[key]).all())
        return {key: repeats[key] for key in islice(finite, self.checks)}

    def _fill(
        self,
        repeats: np.ndarray,
        new: dict[int, int],
        keys: list[int],
        mutate: Callable[[np.ndarray], np.ndarray],
    ) -> Iterator[np.ndarray]:
        """Unknown candidates in place of the repeats. Each is added to `new` and to `keys`."""
        wanted = len(new) + len(repeats)

        def unknown(candidates: np.ndarray) -> list[int]:
            rows = []
            for row, key in enumerate(self._fingerprints(candidates)):
                if key not in self.known and key not in new and len(new) < wanted:
                    new[key] = len(keys)
                    keys.append(key)
                    rows.append(row)
            return rows

        for _ in range(MUTATIONS):
            if len(new) < wanted:
                repeats = mutate(repeats)
                yield repeats[unknown(repeats)]
        genome, drawn = self._genome, 0
        while len(new) < wanted and not (drawn and new):
            if drawn > DRAWS_TO_EXHAUST * max(len(self.known), 100):
                return
            count = max(len(repeats), min(1000, 10_000 // repeats.shape[1]))
            # A genome's samples need not cover its space, so the repeats also wander on.
            wandering = np.resize(repeats, (count, repeats.shape[1]))
            repeats = genome.repair(genome.mutate(wandering, self._rng)).astype(repeats.dtype)
            for candidates in (repeats, genome.repair(genome.sample(count, self._rng))):
                yield candidates[unknown(candidates)].astype(repeats.dtype)
            drawn += count

    def _fingerprints(self, candidates: np.ndarray) -> list[int]:
        if self._by_key:
            digests = (hashlib.sha256(self._genome.key(own)).digest()[:8] for own in candidates)
            return [int.from_bytes(digest, signed=True) for digest in digests]
        rows = np.ascontiguousarray(
            candidates + 0.0 if candidates.dtype.kind == "f" else candidates
        )
        return fingerprints(rows.view(f"u{min(rows.itemsize, 8)}")).tolist()

    def remember(self, candidates: np.ndarray, scores: Scores, keys: Any = None) -> None:
        rows, self.objectives = scores.values, scores.values[0].size
        if scores.constraints is not None:
            rows = np.column_stack((rows, scores.constraints))
            self.constraints = scores.constraints.shape[1]
        self.known.update(zip(keys or self._fingerprints(candidates), rows.tolist(), strict=True))

    def _scores(self, remembered: list[Any]) -> Scores:
        rows = np.array(remembered)
        if not self.constraints:
            return Scores(rows)
        values = rows[:, 0] if self.objectives == 1 else rows[:, : self.objectives]
        return Scores.of(values, rows[:, self.objectives :])

    def _forget(self) -> None:
        if self.noisy:
            self.known = {}
        elif len(self.known) > CAPACITY:
            self.known = dict(islice(self.known.items(), len(self.known) - CAPACITY // 2, None))

    @property
    def table(self) -> list[np.ndarray]:
        """`known` as a checkpoint holds it."""
        return [np.array(list(self.known), np.int64), np.array(list(self.known.values()))]

    @table.setter
    def table(self, saved: list[np.ndarray]) -> None:
        self.known = dict(zip(saved[0].tolist(), saved[1].tolist(), strict=True))


@kernel
def fingerprints(rows: np.ndarray) -> np.ndarray:
    """Each row of unsigned numbers, stirred in a number at a time by SplitMix64's finaliser."""
    prints = np.zeros(len(rows), np.uint64)
    for gene in range(rows.shape[1]):
        for row in range(len(rows)):
            bits = (prints[row] ^ np.uint64(rows[row, gene])) + np.uint64(0x9E3779B97F4A7C15)
            bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            prints[row] = bits ^ (bits >> np.uint64(31))
    return prints.view(np.int64)
