"""What each row counts for in the gap: its weight, and the value that it ranks and counts by."""

from dataclasses import dataclass, replace

import numpy as np

from evoroc.roc.sample import Sample, integer_weights
from evoroc.weights.matrix import Matrix, in_tiles


@dataclass(frozen=True)
class SampleWeights:
    """In the order of the tiles' rows. An empty array means that all rows are alike in it.

    The others are padded with zeros to whole tiles.
    """

    row_weight: np.ndarray  # int32, of each row
    weighted_value: np.ndarray  # int32, of each positive: what CA counts
    value: np.ndarray  # float32, of each row

    @classmethod
    def of(cls, sample: Sample) -> "SampleWeights":
        """The sample has its positives first."""
        none, value = np.empty(0, np.int32), np.empty(0, np.float32)
        if sample.weighted_value is None:
            return cls(none, none, value)
        weight = np.ones(len(sample)) if sample.weight is None else sample.weight
        weighted_value = sample.weighted_value[: sample.positives]
        if sample.value is not None:
            value = _padded(sample.value.astype(np.float32))
            weighted_value = weighted_value * (
                weight[: sample.positives].sum() / (weighted_value.sum() or 1)
            )
        whole = integer_weights(weight), integer_weights(weighted_value, weight.sum())
        return cls(_padded(whole[0]), _padded(whole[1]), value)

    def reordered(self, order: np.ndarray) -> "SampleWeights":
        """`order` leaves the positives in their places."""
        row_weight, value = (
            _padded(own[order]) if len(own) else own for own in (self.row_weight, self.value)
        )
        return replace(self, row_weight=row_weight, value=value)


def _padded(by_row: np.ndarray) -> np.ndarray:
    return in_tiles(by_row).reshape(-1)


@dataclass(frozen=True)
class LogOdds:
    """To give probabilities, a candidate's scores are moved to a logistic fit's mean and spread."""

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
