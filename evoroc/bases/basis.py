"""The stored form of a model: what every kind must be able to do without its training code."""

from typing import NamedTuple

import msgspec
import numpy as np

from evoroc.tables.table import Table

LARGEST_NUMBER = 1e50  # of weights, centres and scales, so that no score overflows


class Basis(msgspec.Struct, frozen=True, tag_field="basis", forbid_unknown_fields=True):
    """Turns a table into `width` features. A score is their sum, each times its weight."""

    @property
    def width(self) -> int:
        raise NotImplementedError

    def uses(self) -> list[tuple[str, bool]]:
        """The columns that it reads, and whether it reads each as a category."""
        raise NotImplementedError

    def scores(self, table: Table, weights: np.ndarray) -> np.ndarray:
        """`weights` is (features,), or (features, models, 1) for a row of scores for each model."""
        raise NotImplementedError

    def contributions(self, table: Table, weights: np.ndarray) -> dict[str, np.ndarray]:
        """Each column's part of the scores, which are these plus one constant."""
        raise NotImplementedError

    def check(self, weights: tuple[float, ...]) -> None:
        """Raise ValueError unless a file's weights suit this basis."""
        if len(weights) != self.width:
            raise ValueError("the weights do not fit the basis")
        refuse_huge(weights)


class Fitted(NamedTuple):
    basis: Basis
    weights: np.ndarray


def refuse_huge(numbers: tuple[float, ...]) -> None:
    if max(map(abs, numbers)) > LARGEST_NUMBER:
        raise ValueError("a weight or a scale is impossibly large")


def scores_of(models: dict[str, Fitted], table: Table) -> dict[str, np.ndarray]:
    """Models that share a basis are scored in one pass over its features."""
    scores: dict[str, np.ndarray] = {}
    for basis in {id(model.basis): model.basis for model in models.values()}.values():
        sharing = {name: model.weights for name, model in models.items() if model.basis is basis}
        together = np.array(list(sharing.values())).T[:, :, None]
        scores |= zip(sharing, basis.scores(table, together), strict=True)
    return {name: scores[name] for name in models}
