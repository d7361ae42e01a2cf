"""A card's options and limits."""

from dataclasses import dataclass

from evoroc.models.questions.options import SteeringOptions
from evoroc.options import count, declare
from evoroc.wording import option

QUESTIONS, MOST_QUESTIONS, MOST_POINTS = 6, 16, 5


@dataclass(frozen=True, kw_only=True)
class CardOptions(SteeringOptions):
    questions: int | None = declare(
        None,
        f"A points card's most questions. Default: {QUESTIONS}.",
        "N",
        count(1, MOST_QUESTIONS),
    )

    @classmethod
    def refusal(cls, name: str, model: str) -> str:
        if name != "questions":
            return super().refusal(name, model)
        card = option("model", "points")
        return f"{option(name)} is the length of a card. Add {card}, or leave it out."
