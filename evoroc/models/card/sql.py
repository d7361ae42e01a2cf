"""A card: whole points for each question."""

from collections.abc import Sequence

from evoroc.models.card.model import Card
from evoroc.models.questions.sql import QUESTION_FIELDS, yes
from evoroc.sql.inputs import Inputs
from evoroc.sql.layout import Part, case

FIELDS: dict[type, str] = {Card: "questions"} | QUESTION_FIELDS


def card_parts(card: Card, weights: Sequence[float], inputs: Inputs) -> list[Part]:
    asked = enumerate(zip(card.questions, weights, strict=True), 1)
    return [
        Part(f"q{place}", case([(yes(question, inputs), str(int(points)))], "0"), str(question))
        for place, (question, points) in asked
    ]
