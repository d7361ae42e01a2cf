"""A card of yes/no questions with whole points."""

from typing import TYPE_CHECKING, Any, ClassVar

from evoroc.bases.basis import Fitted
from evoroc.bases.card import Card
from evoroc.errors import InputError
from evoroc.kinds.kind import ModelKind
from evoroc.settings import QUESTIONS, Settings
from evoroc.wording import option

if TYPE_CHECKING:
    from evoroc.search.folds import TrainingSet
    from evoroc.search.space import Space


class PointsKind(ModelKind):
    stored = Card
    unsearched_name = "stepwise card"
    # Gradient methods can only refit the points, which the search does faster.
    defaults: ClassVar[dict[str, Any]] = {
        "questions": QUESTIONS,
        "init": "logistic",
        "population": 128,
        "batch": 128,
    }

    def check(self, settings: Settings) -> None:
        own = {"fitness": callable(settings.fitness), "toolbox": settings.toolbox is not None}
        for name in filter(own.get, own):
            raise InputError(
                f"Your own {option(name)} works on vectors of weights, and a card is questions "
                f"with points. Leave it out, or use {option('model', 'linear')}."
            )

    def space(self, training: "TrainingSet", settings: Settings, start: Fitted | None) -> "Space":
        from evoroc.search.cards import CardSpace

        return CardSpace(training, settings, start)
