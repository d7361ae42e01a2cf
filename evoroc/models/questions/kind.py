"""What holds for every kind of model that chooses its own columns and cuts."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from evoroc.errors import InputError
from evoroc.models.kind import ModelKind
from evoroc.settings import Settings
from evoroc.wording import option

if TYPE_CHECKING:
    from evoroc.models.training_set import TrainingSet


class SteeredKind(ModelKind):
    """Its options extend `SteeringOptions`."""

    searches_weights = False

    def check(self, settings: Settings) -> None:
        own = {"fitness": callable(settings.fitness), "toolbox": settings.toolbox is not None}
        for name in filter(own.get, own):
            raise InputError(
                f"Your own {option(name)} works on vectors of weights, and this model chooses "
                f"columns and cuts. Leave it out, or use {option('model', 'linear')}."
            )

    def warnings(self, training: "TrainingSet", settings: Settings) -> Sequence[str]:
        from evoroc.models.questions.steering import Steering

        return Steering.of(training, settings).warnings
