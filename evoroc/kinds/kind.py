"""What the pipeline asks of a kind of model."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

from evoroc.bases.basis import Basis, Fitted

if TYPE_CHECKING:
    from evoroc.search.folds import TrainingSet
    from evoroc.search.space import Space
    from evoroc.settings import Settings


class ModelKind(ABC):
    stored: ClassVar[type[Basis]]  # its form in model.json, which scores, explains and validates
    is_baseline: bool = False  # unsearched, it is logistic regression
    has_curves: bool = False  # it is drawn in scorecard.png

    @abstractmethod
    def space(self, training: "TrainingSet", settings: "Settings", start: Fitted | None) -> "Space":
        """Fit what is smooth, and return what is left to search. `start` is a saved run's model."""
