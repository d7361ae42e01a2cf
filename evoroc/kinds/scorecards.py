"""The kinds whose basis is made of terms: the linear model, the additive one, and a user's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import numpy as np

from evoroc.bases.basis import Fitted
from evoroc.bases.linear import fit_linear
from evoroc.bases.scorecard import Scorecard
from evoroc.kinds.kind import ModelKind
from evoroc.runtime.deadline import within_share

if TYPE_CHECKING:
    from evoroc.search.folds import TrainingSet
    from evoroc.search.space import Space
    from evoroc.search.trial import Oversight
    from evoroc.settings import Settings


def _linear(training: "TrainingSet") -> Scorecard:
    return fit_linear(training.table, training.threads)


def _additive(training: "TrainingSet") -> Scorecard:
    from evoroc.bases.additive import fit_additive

    return fit_additive(training.table, training.sample, training.columns)


def _without_pairs(training: "TrainingSet") -> Scorecard:
    from evoroc.bases.additive import fit_additive

    return fit_additive(training.table, training.sample, training.columns, interactions=False)


@dataclass(frozen=True)
class ScorecardKind(ModelKind):
    fit: Callable[["TrainingSet"], Scorecard]
    is_baseline: bool = False
    has_curves: bool = False
    stored = Scorecard

    def __call__(self, training: "TrainingSet") -> Scorecard:
        return self.fit(training)

    def fit_for(self, settings: "Settings") -> Callable[["TrainingSet"], Scorecard]:
        return self.fit

    def space(self, training: "TrainingSet", settings: "Settings", start: Fitted | None) -> "Space":
        from evoroc.search.folds import FoldFits
        from evoroc.search.values import space_for

        fit = self.fit_for(settings)
        with within_share(0.5):
            basis = cast(Scorecard, start.basis) if start else fit(training)
        apart = FoldFits.of(training, fit) if training.fold_tables else None
        return space_for(training.sample)(
            basis, basis.tiled(training.table), training, start, apart=apart
        )


class _AdditiveKind(ScorecardKind):
    has_interactions = True

    def fit_for(self, settings: "Settings") -> Callable[["TrainingSet"], Scorecard]:
        return self.fit if settings.interactions else _without_pairs

    def fold_scores(
        self, training: "TrainingSet", settings: "Settings", oversight: "Oversight"
    ) -> list[np.ndarray]:
        """With each fold's own pairs, and unsearched: the search is slow here, and adds little."""
        from evoroc.search.folds import FoldFits

        return FoldFits.of(training, self.fit_for(settings)).log_odds()


LINEAR = ScorecardKind(_linear, is_baseline=True)
ADDITIVE = _AdditiveKind(_additive, has_curves=True)
