"""A question as a condition."""

from evoroc.models.questions.model import Cut, IsMissing, OneOf, Question
from evoroc.sql.inputs import Inputs

QUESTION_FIELDS: dict[type, str] = {
    Cut: "column comparison cut if_missing holds",
    OneOf: "column keys names",
    IsMissing: "column",
}


def yes(question: Question, inputs: Inputs) -> str:
    """True for a yes, and false or NULL for a no. It may hold an OR outside any bracket."""
    match question:
        case OneOf():
            return inputs.is_one_of(question.column, question.keys, question.names)
        case IsMissing():
            return f"{inputs.number(question.column, ())} IS NULL"
        case Cut():
            value = inputs.number(question.column, [question.cut])
            known = f"{value} {question.comparison} {inputs.dialect.number(question.cut)}"
            return f"{known} OR {value} IS NULL" if question.if_missing else known
