"""The kinds whose basis is made of terms: the linear model, the additive one, and a user's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from evoroc.bases.basis import Fitted
from evoroc.bases.linear import fit_linear
from evoroc.bases.scorecard import Scorecard
from evoroc.kinds.kind import ModelKind

if TYPE_CHECKING:
    from evoroc.search.folds import TrainingSet
    from evoroc.search.space import Space
    from evoroc.settings import Settings


def _additive(training: "TrainingSet") -> Scorecard:
    from evoroc.bases.additive import fit_additive

    return fit_additive(training.table, training.positives)


@dataclass(frozen=True)
class ScorecardKind(ModelKind):
    fit: Callable[["TrainingSet"], Scorecard]
    is_baseline: bool = False
    has_curves: bool = False
    stored = Scorecard

    def __call__(self, training: "TrainingSet") -> Scorecard:
        return self.fit(training)

    def space(self, training: "TrainingSet", settings: "Settings", start: Fitted | None) -> "Space":
        from evoroc.search.weights import WeightSpace

        basis = cast(Scorecard, start.basis) if start else self.fit(training)
        return WeightSpace(basis, basis.matrix(training.table), training, start)


LINEAR = ScorecardKind(lambda training: fit_linear(training.table), is_baseline=True)
ADDITIVE = ScorecardKind(_additive, has_curves=True)
