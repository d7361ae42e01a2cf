"""The additive model as a kind."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from evoroc.models.gam.kind import GamKind, InteractionOptions
from evoroc.models.kind import Summary
from evoroc.settings import Settings

if TYPE_CHECKING:
    from evoroc.models.base import Fitted
    from evoroc.models.gam.model import Gam
    from evoroc.models.training_set import TrainingSet


class AdditiveKind(GamKind):
    options = InteractionOptions
    cost, complexity = 30, 30
    captions: ClassVar[dict[str, str]] = {
        "scorecard.png": "What each value contributes to the score, against an average row."
    }

    def __call__(self, training: "TrainingSet", interactions: bool = True) -> "Gam":
        from evoroc.models.additive.fit import fit_additive

        return fit_additive(training.table, training.sample, training.columns, interactions)

    def fit_for(self, settings: Settings) -> Callable[["TrainingSet"], "Gam"]:
        return self if self.options.of(settings.kind_options).interactions else self._main_effects

    def _main_effects(self, training: "TrainingSet") -> "Gam":
        return self(training, interactions=False)

    def fold_scores(self, training: "TrainingSet", settings: Settings, monitor: Any) -> list[Any]:
        """With each fold's own interactions, and unsearched: the search adds little here."""
        from evoroc.models.floor_in_folds import unseen_scores
        from evoroc.models.training_set import FoldFits

        fits = FoldFits.of(training, self.fit_for(settings))
        if settings.min_impact_ratio is None:
            return fits.log_odds()
        return unseen_scores(fits, training, settings)

    def figures(
        self, model: "Fitted", columns: Sequence[Any], summary: Summary, prepared: Any
    ) -> dict[str, Any]:
        from evoroc.models.additive.report import figures

        return figures(model, columns, summary)


ADDITIVE = AdditiveKind()
