"""The blend as a kind."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from evoroc.models.gam.kind import InteractionOptions
from evoroc.models.kind import ModelKind
from evoroc.settings import Settings
from evoroc.wording import option

if TYPE_CHECKING:
    from evoroc.models.base import Basis, Fitted
    from evoroc.models.space import Space
    from evoroc.models.training_set import TrainingSet


class BlendKind(ModelKind):
    options = InteractionOptions
    cost, complexity = 40, 40

    @property
    def stored(self) -> type["Basis"]:
        from evoroc.models.blend.model import Blend

        return Blend

    def space(self, training: "TrainingSet", settings: Settings, start: "Fitted | None") -> "Space":
        from evoroc.models.blend.search import blend_space

        return blend_space(training, settings, start)

    def fold_scores(self, training: "TrainingSet", settings: Settings, monitor: Any) -> list[Any]:
        from evoroc.models.blend.search import fold_scores

        return fold_scores(training, settings)

    def sql(self, basis: Any, weights: Sequence[float], inputs: Any) -> list[Any]:
        from evoroc.models.blend.sql import blend_parts

        return blend_parts(basis, weights, inputs)

    def sql_fields(self) -> dict[type, str]:
        from evoroc.models.blend.sql import FIELDS

        return FIELDS

    def sql_warnings(self, dialect: str) -> list[str]:
        by_dialect = {
            "postgres": "Run SET jit = off before this statement. On a large table, PostgreSQL "
            "otherwise compiles a blend's trees first, which is slow.",
            "tsql": "SQL Server allows 65,535 names and constants in an expression, and a blend "
            f"may have more. If it gives error 8632, train with {option('model', 'additive')}.",
        }
        return [by_dialect[dialect]] if dialect in by_dialect else []

    def why_no_floor(self) -> str:
        return "its search sets only the mix of three models, none of which knows of groups"

    def why_no_table(self) -> str:
        return f"It has trees. For one that can be read, train with {option('model', 'additive')}."
