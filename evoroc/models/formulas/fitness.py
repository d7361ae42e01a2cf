"""A formula's fitness: what it explains that a model did not, less a charge for its length."""

import numpy as np

from evoroc.gradient.residuals import Residuals
from evoroc.models.formulas.kernel import EDGE_ROWS, chi_squares

# Each input past two costs this much chi-square, and this share of what is left.
INPUT_CHARGE, INPUT_SHARE = 8.0, 0.1
TURNS = 8


class FormulaFitness:
    """Lower is better: minus the chi-square of the residuals over the formula's quantile bins."""

    def __init__(
        self,
        inputs: np.ndarray,
        lone: np.ndarray,
        positive: np.ndarray,
        probabilities: np.ndarray,
        counts: np.ndarray | None = None,
    ) -> None:
        """`lone` marks the inputs that are formulas by themselves."""
        errors, _, noise = Residuals.of(positive, probabilities, counts)
        self._arguments = inputs, errors.astype(np.float32), noise.astype(np.float32)
        self._lone, self._known = lone, dict[bytes, float]()

    def __call__(self, formulas: np.ndarray) -> np.ndarray:
        """Each formula is counted once: among so few genes, many children are bred again."""
        keys = [genes.tobytes() for genes in formulas]
        if new := {key: place for place, key in enumerate(keys) if key not in self._known}:
            own = formulas[list(new.values())]
            values = self._charged(own, chi_squares(*self._arguments, own))
            self._known.update(zip(new, values.tolist(), strict=True))
        return np.array([self._known[key] for key in keys])

    def smoothed(self, formulas: np.ndarray) -> np.ndarray:
        """With the bins' edges set by other rows in turn, so that no lucky edge decides."""
        turns = (
            chi_squares(*(np.roll(own, -turn * EDGE_ROWS, -1) for own in self._arguments), formulas)
            for turn in range(1, 1 + TURNS)
        )
        return self._charged(formulas, np.mean(list(turns), axis=0))

    def _charged(self, formulas: np.ndarray, results: np.ndarray) -> np.ndarray:
        explained, missing = results.T
        inputs = (formulas >= 0).sum(axis=1)
        more = np.maximum(inputs - 2, -0.1)  # a little less for one, so that it wins a tie
        values = INPUT_CHARGE * more - explained * (1 - missing) * (1 - INPUT_SHARE) ** more
        return np.where((inputs > 1) | self._lone[formulas[:, 0]], values, np.inf)
