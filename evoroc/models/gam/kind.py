"""What the kinds that are stored as a `Gam` share."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from evoroc.models.kind import KindOptions, ModelKind
from evoroc.options import declare, switch
from evoroc.runtime.deadline import within_share
from evoroc.settings import Settings
from evoroc.wording import on_command_line, option

if TYPE_CHECKING:
    from evoroc.models.base import Fitted
    from evoroc.models.gam.model import Gam
    from evoroc.models.space import Space
    from evoroc.models.training_set import TrainingSet
    from evoroc.sql.inputs import Inputs
    from evoroc.sql.layout import Part


@dataclass(frozen=True, kw_only=True)
class InteractionOptions(KindOptions):
    interactions: bool = declare(
        True, "Let one column's effect depend on another: additive, blend or auto.", None, switch
    )

    @classmethod
    def refusal(cls, name: str, model: str) -> str:
        off = option("no_interactions") if on_command_line.get() else option(name, False)
        return (
            f"{option('model', model)} adds no interactions, so {off} has none to turn off. "
            f"Leave it out, or use {option('model', 'additive')}."
        )


class GamKind(ModelKind):
    takes_floor = True

    @abstractmethod
    def __call__(self, training: TrainingSet) -> Gam:
        """Its terms, for these rows."""

    def fit_for(self, settings: Settings) -> Callable[[TrainingSet], Gam]:
        return self

    @property
    def stored(self) -> type[Gam]:
        from evoroc.models.gam.model import Gam

        return Gam

    def space(self, training: TrainingSet, settings: Settings, start: Fitted | None) -> Space:
        from evoroc.models.training_set import FoldFits
        from evoroc.models.value_space import space_for

        fit = self.fit_for(settings)
        with within_share(0.5):
            basis: Any = start.basis if start else fit(training)
        apart = FoldFits.of(training, fit) if training.fold_tables else None
        matrix = basis.tiled(training.table)
        return space_for(training.sample)(basis, matrix, training, start, apart=apart)

    def sql(self, basis: Gam, weights: Sequence[float], inputs: Inputs) -> list[Part]:
        from evoroc.models.gam.sql import gam_parts

        return gam_parts(basis, weights, inputs)

    def sql_fields(self) -> dict[type, str]:
        from evoroc.models.gam.sql import FIELDS

        return FIELDS


@dataclass(frozen=True)
class FunctionKind(GamKind):
    fit: Any

    def __call__(self, training: TrainingSet) -> Gam:
        return self.fit(training)
