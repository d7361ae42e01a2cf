"""The kinds of model. Scoring imports this, so a kind imports its training code only to fit."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from evoroc.bases.scorecard import Scorecard
from evoroc.kinds.blend import BlendKind
from evoroc.kinds.kind import ModelKind
from evoroc.kinds.points import PointsKind
from evoroc.kinds.scorecards import ADDITIVE, LINEAR, ScorecardKind

if TYPE_CHECKING:
    from evoroc.search.folds import TrainingSet

MODELS: dict[str, "ModelKind | Callable[[TrainingSet], Scorecard]"] = {
    "linear": LINEAR,
    "additive": ADDITIVE,
    "blend": BlendKind(),
    "points": PointsKind(),
}


def kind_of(name: str) -> ModelKind:
    """An entry that is a bare function fits a scorecard."""
    entry = MODELS[name]
    return entry if hasattr(entry, "space") else ScorecardKind(entry)  # type: ignore[return-value]
