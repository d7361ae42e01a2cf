"""A question from its text, as a person may have edited it."""

import re
from typing import Any

from evoroc.models.edited import EditedLine, EditedTable
from evoroc.models.questions.model import DATE_WORDS, SIGNS, Cut, IsMissing, OneOf, Question
from evoroc.tables.schema import Column
from evoroc.tables.words import MISSING_KEY, TRUTH, category_key, fold, tidy
from evoroc.wording import option, quoted

_COMPARISONS: dict[str, Any] = {
    text: comparison for words in (SIGNS, DATE_WORDS) for comparison, text in words.items()
}
_JOINT = re.compile(r" ?(<=|>=|[<>≤≥=?]) ?| (is on or \w+|is before|is after|is) ", re.IGNORECASE)
_NAME = re.compile(r'"((?:[^"]|"")*)"(?=, | or |$)|(?!, | or )(.+?)(?=, | or |$)')


def question_from(text: str, if_missing: bool, line: EditedLine, table: EditedTable) -> Question:
    """The reverse of `str`. Only a cut's text leaves open what a missing value answers."""
    text, known = tidy(text), set(map(fold, table.columns))
    if not (joints := list(_JOINT.finditer(text))):
        raise line.error(
            f"{quoted(text)} is no question. Write it as 'age > 40', 'age <= 40', 'plan is basic "
            "or plus' or 'age is missing'."
        )
    # A column's name may itself hold "is" or a sign.
    joint = next((j for j in reversed(joints) if fold(text[: j.start()]) in known), joints[0])
    column = table.column(text[: joint.start()], line)
    if column.kind == "category":
        if not joint[2]:
            raise line.error(f"{quoted(column.name)} holds categories. Ask '{column.name} is …'.")
        return _one_of(column, text[joint.start() + len(" is ") :], line, table)
    word, rest = fold(joint[1] or joint[2]), text[joint.end() :]
    if word == "is" and fold(rest) == "missing":
        return IsMissing(column.name)
    if word == "is" and column.unit == "truth" and (key := category_key(rest)) in TRUTH:
        return Cut(column.name, ">" if TRUTH[str(key)] else "<=", 0.0, if_missing, "truth")
    if (comparison := _COMPARISONS.get(word, word)) not in SIGNS:
        lost = " If it was ≤, the spreadsheet lost it: save as CSV UTF-8." * (word in "=?")
        codes = f" If its numbers are codes, train with {option('categorical', column.name)}."
        hint = codes if word == "is" and column.kind == "number" else lost
        raise line.error(f"{quoted(text)} must compare by >, <=, >= or <.{hint}")
    holds: Any = "date" if column.kind == "date" else "number"
    return Cut(column.name, comparison, line.value(rest, column), if_missing, holds)


def _one_of(column: Column, text: str, line: EditedLine, table: EditedTable) -> OneOf:
    names, place = {}, 0
    while found := _NAME.match(text, place):
        name = found[2] or found[1].replace('""', '"')
        is_gap = found[2] is not None and fold(name) == "missing"
        names[MISSING_KEY if is_gap else table.key(name, column, line)] = name
        place = found.end() + len(", " if text.startswith(", ", found.end()) else " or ")
        place += len("or ") * text.startswith(", or ", found.end())
    if not names or place < len(text):
        raise line.error(f"{quoted(text)} is no list of categories, such as 'a, b or c'.")
    return OneOf(column.name, tuple(names), tuple(names.values()))
