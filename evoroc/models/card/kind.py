"""The points card as a kind."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from evoroc.models.card import report
from evoroc.models.card.options import QUESTIONS, CardOptions
from evoroc.models.kind import Section, Summary
from evoroc.models.questions.kind import SteeredKind
from evoroc.settings import Settings
from evoroc.target import Target
from evoroc.wording import option

if TYPE_CHECKING:
    from evoroc.models.base import Basis, Fitted
    from evoroc.models.edited import EditedTable
    from evoroc.models.space import Space
    from evoroc.models.training_set import TrainingSet


class CardKind(SteeredKind):
    options = CardOptions
    # Gradient methods can only refit the points, which the search does faster.
    defaults: ClassVar[dict[str, Any]] = {
        "questions": QUESTIONS,
        "init": "logistic",
        "population": 128,
        "batch": 128,
    }
    cost, complexity = 20, 10
    takes_floor = True
    noun, summary_field, unsearched_name = "card", "card", "stepwise card"
    advice_if_behind = "Use this card only if its simplicity is worth that"
    captions: ClassVar[dict[str, str]] = {
        "questions.png": "What cards of each length deliver on rows that their search did not "
        "see, read across ties."
    }

    @property
    def stored(self) -> type["Basis"]:
        from evoroc.models.card.model import Card

        return Card

    def why_no_start_weights(self) -> str:
        return "a card's search chooses the questions too, and points alone do not name them"

    def space(self, training: "TrainingSet", settings: Settings, start: "Fitted | None") -> "Space":
        from evoroc.models.card.search import CardSpace

        return CardSpace(training, settings, start)

    def edited(self, model: Any, table: "EditedTable") -> "Fitted":
        from evoroc.models.card.edited import edited

        return edited(model.basis, table)

    def sql(self, basis: Any, weights: Sequence[float], inputs: Any) -> list[Any]:
        from evoroc.models.card.sql import card_parts

        return card_parts(basis, weights, inputs)

    def sql_reasons(self, basis: Any, weights: Sequence[float], inputs: Any) -> list[Any]:
        from evoroc.models.card.sql import card_reasons

        return card_reasons(basis, weights, inputs)

    def sql_fields(self) -> dict[type, str]:
        from evoroc.models.card.sql import FIELDS

        return FIELDS

    def describe(self, lines: list[Any], cut_offs: Sequence[Any], gain: Any) -> Any:
        return {"questions": lines, "cut_offs": cut_offs, "gain_across_ties": gain}

    def section(self, summary: Summary) -> Section:
        return report.section(summary)

    def guard_line(self, summary: Summary) -> str:
        return report.guard_line(summary)

    def remedies_for_ties(self) -> list[str]:
        return [f"allow more {option('questions')}"]

    def for_figures(
        self, training: "TrainingSet", target: Target, search: Summary
    ) -> Callable[[], Any] | None:
        from evoroc.models.card.ceiling import ceiling

        return ceiling(training, target) if search["lengths"] else None

    def figures(
        self, model: "Fitted", columns: Sequence[Any], summary: Summary, prepared: Any
    ) -> dict[str, Any]:
        from evoroc.models.card.length_curve import figures

        return figures(len(model.weights), summary, prepared)
