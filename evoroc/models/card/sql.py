"""A card: whole points for each question."""

from collections.abc import Sequence

from evoroc.models.card.model import Card
from evoroc.models.questions.model import Question
from evoroc.models.questions.sql import QUESTION_FIELDS, yes
from evoroc.sql.inputs import Inputs
from evoroc.sql.layout import Part, Reason, case
from evoroc.tables.special import code_columns

FIELDS: dict[type, str] = {Card: "questions"} | QUESTION_FIELDS


def card_parts(card: Card, weights: Sequence[float], inputs: Inputs) -> list[Part]:
    asked = enumerate(zip(card.questions, weights, strict=True), 1)
    return [
        Part(f"q{place}", case([(yes(question, inputs), str(int(points)))], "0"), str(question))
        for place, (question, points) in asked
    ]


def card_reasons(card: Card, weights: Sequence[float], inputs: Inputs) -> list[Reason]:
    """For each column, the questions that scored and their points."""
    dialect, coded = inputs.dialect, code_columns(inputs.columns)
    by_column: dict[str, list[tuple[Question, Part]]] = {}
    for question, part in zip(card.questions, card_parts(card, weights, inputs), strict=True):
        column = coded[question.column].name if question.column in coded else question.column
        by_column.setdefault(column, []).append((question, part))

    def name(questions: list[Question]) -> str:
        if len(questions) == 1:
            return dialect.text(str(questions[0]))
        texts = [case([(yes(own, inputs), dialect.text(f"; {own}"))], "''") for own in questions]
        return dialect.joined(texts, len("; "))

    return [
        Reason(name([question for question, _ in own]), " + ".join(part.value for _, part in own))
        for own in by_column.values()
    ]
