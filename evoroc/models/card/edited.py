"""A card from its table, as a person edited it."""

import numpy as np

from evoroc.errors import InputError
from evoroc.models.base import Fitted
from evoroc.models.card.model import Card
from evoroc.models.card.options import MOST_POINTS, MOST_QUESTIONS
from evoroc.models.edited import EditedLine, EditedTable
from evoroc.models.questions.model import Cut, OneOf, Question
from evoroc.models.questions.reading import question_from
from evoroc.tables.words import fold, tidy
from evoroc.wording import quoted


def edited(card: Card, table: EditedTable) -> Fitted:
    """A question of 0 points is dropped."""
    table.need("question", "points")
    asked: dict[Question, tuple[EditedLine, int]] = {}
    for line in table.lines:
        if abs(points := line.whole("points")) > MOST_POINTS:
            raise line.error(
                f"a question is worth -{MOST_POINTS} to {MOST_POINTS} points, not {points}."
            )
        if not points:
            continue
        if (question := _question(card, line, table)) in asked:
            raise line.error(f"{asked[question][0].place} asks this too. Add up their points.")
        if len(asked) == MOST_QUESTIONS:
            raise line.error(f"a card has at most {MOST_QUESTIONS} questions. Drop some.")
        asked[question] = line, points
    if not asked:
        raise InputError(f"{table.source} has no question that is worth any points. Add one.")
    return Fitted(Card(tuple(asked)), np.array([own for _, own in asked.values()], np.float64))


def _question(card: Card, line: EditedLine, table: EditedTable) -> Question:
    text, said = tidy(line.text("question")), bool(line.text("if_missing"))
    if_missing = line.truth("if_missing")
    same = [own for own in card.questions if tidy(str(own)) == text]
    untouched = (own for own in same if not said or own.if_missing == if_missing)
    question = next(untouched, None) or question_from(text, if_missing, line, table)
    if isinstance(question, Cut) and not said and not same:
        raise line.error("if_missing is empty. Say what a missing value answers: yes or no.")
    if said and question.if_missing != if_missing:
        raise line.error(
            f"{quoted(text)} answers {'yes' if question.if_missing else 'no'} for a missing value, "
            "but if_missing says otherwise. Make them agree: a list of categories takes a missing "
            "value by naming it, as in 'plan is basic or missing'."
        )
    if isinstance(question, OneOf) and line.truth("if_unseen"):
        raise line.error("if_unseen must stay no: only the listed categories answer yes.")
    if (named := line.text("column")) and fold(named) != fold(question.column):
        raise line.error(
            f"the question is about {quoted(question.column)}, but its column is given as "
            f"{quoted(table.column(named, line).name)}. Make them agree."
        )
    return question
