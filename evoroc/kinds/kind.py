"""What the pipeline asks of a kind of model."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from evoroc.bases.basis import Basis, Fitted
from evoroc.errors import InputError
from evoroc.runtime.threads import on_threads
from evoroc.settings import INNER_FOLDS, Settings
from evoroc.wording import option

if TYPE_CHECKING:
    from evoroc.search.folds import TrainingSet
    from evoroc.search.space import Space
    from evoroc.search.trial import Oversight


class ModelKind(ABC):
    stored: ClassVar[type[Basis]]  # its form in model.json, which scores, explains and validates
    is_baseline: bool = False  # unsearched, it is logistic regression
    has_curves: bool = False  # it is drawn in scorecard.png
    has_interactions: ClassVar[bool] = False  # which `interactions` can turn off
    unsearched_name: ClassVar[str | None] = None  # where its logistic fit has a name of its own
    defaults: ClassVar[dict[str, Any]] = {}  # of options, where they are not the usual ones

    def check(self, settings: "Settings") -> None:
        """Refuse the options that mean nothing for this kind."""
        if settings.questions is not None:
            raise InputError(
                f"{option('questions')} is the length of a card. Add {option('model', 'points')}, "
                "or leave it out."
            )

    @abstractmethod
    def space(self, training: "TrainingSet", settings: "Settings", start: Fitted | None) -> "Space":
        """Fit what is smooth, and return what is left to search. `start` is a saved run's model."""

    def fold_scores(
        self, training: "TrainingSet", settings: Settings, oversight: "Oversight"
    ) -> list[np.ndarray]:
        """Each inner fold's scores by a model of this kind that never saw it."""
        space = self.space(training, settings, None)
        aimed = replace(space.aimed(settings, training), threads=1)
        checks = on_threads(
            lambda f: space.check(f, aimed, oversight), range(INNER_FOLDS), training.threads
        )
        return [
            space.fold_scores(genome, f) for f, genome in enumerate(space.in_folds(list(checks)))
        ]
