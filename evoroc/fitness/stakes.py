"""What each row counts for in the gap: its weight, and the value that it ranks and counts by."""

from dataclasses import dataclass, replace

import numpy as np

from evoroc.fitness.gap_kernel import TILE
from evoroc.fitness.matrix import Matrix
from evoroc.roc.sample import Sample, whole_masses


@dataclass(frozen=True)
class Stakes:
    """In the order of the tiles' rows. An empty array means that all rows are alike in it."""

    mass: np.ndarray  # int32, of each row
    worth: np.ndarray  # int32, of each positive: what CA counts
    value: np.ndarray  # float32, of each row, padded to whole tiles

    @classmethod
    def of(cls, sample: Sample) -> "Stakes":
        """The sample has its positives first."""
        none, value = np.empty(0, np.int32), np.empty(0, np.float32)
        if sample.worth is None:
            return cls(none, none, value)
        weight = np.ones(len(sample)) if sample.weight is None else sample.weight
        worth = sample.worth[: sample.positives]
        if sample.value is not None:
            value = np.pad(sample.value, (0, -len(sample) % TILE)).astype(np.float32)
            worth = worth * (weight[: sample.positives].sum() / (worth.sum() or 1))
        return cls(whole_masses(weight), whole_masses(worth, weight.sum()), value)

    def reordered(self, order: np.ndarray) -> "Stakes":
        """`order` leaves the positives in their places."""
        padded = np.pad(order, (0, -len(order) % TILE))
        mass = self.mass[order] if len(self.mass) else self.mass
        return replace(self, mass=mass, value=self.value[padded] if len(self.value) else self.value)


@dataclass(frozen=True)
class LogOdds:
    """To give chances, a candidate's scores are moved to a logistic fit's mean and spread."""

    covariance: np.ndarray  # of the matrix's columns, which are centred
    mean: float
    spread: float

    @classmethod
    def of(cls, matrix: Matrix, log_odds: np.ndarray) -> "LogOdds":
        pieces = (piece.columns() for _, piece in matrix.pieces())
        covariance = np.asarray(sum((own @ own.T).astype(float) for own in pieces)) / len(matrix)
        return cls(covariance, float(log_odds.mean()), float(log_odds.std()))

    def scaled(self, candidates: np.ndarray) -> np.ndarray:
        variances = np.array([own @ self.covariance @ own for own in candidates])
        return candidates * (self.spread / np.sqrt(variances.clip(1e-30)))[:, None]
