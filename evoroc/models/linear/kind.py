"""The linear model as a kind."""

from typing import TYPE_CHECKING

from evoroc.models.gam.kind import GamKind

if TYPE_CHECKING:
    from evoroc.models.gam.model import Gam
    from evoroc.models.training_set import TrainingSet


class LinearKind(GamKind):
    cost, complexity = 10, 20
    is_baseline = True

    def __call__(self, training: "TrainingSet") -> "Gam":
        from evoroc.models.linear.fit import fit_linear

        return fit_linear(training.table, training.threads)


LINEAR = LinearKind()
