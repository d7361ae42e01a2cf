"""A card: whole points for each question."""

from collections.abc import Sequence

from evoroc.models.card.model import Card, Cut, IsMissing, OneOf, Question
from evoroc.sql.inputs import Inputs
from evoroc.sql.layout import Part, case

FIELDS: dict[type, str] = {
    Card: "questions",
    Cut: "column comparison cut if_missing holds",
    OneOf: "column keys names",
    IsMissing: "column",
}


def card_parts(card: Card, weights: Sequence[float], inputs: Inputs) -> list[Part]:
    asked = enumerate(zip(card.questions, weights, strict=True), 1)
    return [
        Part(f"q{place}", case([(_yes(question, inputs), str(int(points)))], "0"), str(question))
        for place, (question, points) in asked
    ]


def _yes(question: Question, inputs: Inputs) -> str:
    value = inputs.names[question.column]
    match question:
        case OneOf():
            return inputs.is_one_of(question.column, question.keys, question.names)
        case IsMissing():
            return f"{value} IS NULL"
        case Cut():
            known = f"{value} {question.comparison} {inputs.dialect.number(question.cut)}"
            return f"{known} OR {value} IS NULL" if question.if_missing else known
