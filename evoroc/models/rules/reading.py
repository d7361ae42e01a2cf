"""A rule set from its table, as a person may have edited it."""

import re
from collections.abc import Sequence

import numpy as np

from evoroc.models.base import Fitted
from evoroc.models.edited import EditedLine, EditedTable
from evoroc.models.questions.model import OneOf, Question
from evoroc.models.questions.reading import question_from
from evoroc.models.rules.model import AND, HIGHEST_SCORE, OR_MISSING, Rule, RuleSet
from evoroc.models.rules.options import LONGEST_RULE, MOST_RULES
from evoroc.tables.words import fold, tidy
from evoroc.wording import quoted

_AND = re.compile(f"({AND})", re.IGNORECASE)
_OR = re.compile(" or ", re.IGNORECASE)
_ASKS = r"( is | ?[<>≤≥=?])"
_OR_MISSING = re.compile(r" ?\(or missing\)$| or missing$", re.IGNORECASE)


def edited(saved: RuleSet, table: EditedTable) -> Fitted:
    """A rule keeps its `score`, or else is placed by precision. With no scores, order decides."""
    table.need("rule")
    unchanged = {tidy(str(rule)): rule for rule in saved.rules}
    read: dict[str, tuple[Rule, EditedLine]] = {}
    for line in table.lines:
        text = tidy(line.text("rule"))
        rule = unchanged.get(text) or _rule(text, line, table)
        if str(rule) in read:
            raise line.error(f"this rule is on {read[str(rule)][1].place} too. Delete one of them.")
        if len(read) == MOST_RULES:
            raise line.error(f"a rule set has at most {MOST_RULES} rules. Delete some.")
        said = line.text("if_missing")
        if said not in ("", rule.if_missing) and (text in unchanged or said.startswith("yes")):
            problem = (
                f"if_missing is {quoted(said)}, but the rule's text decides, and gives "
                f"{quoted(rule.if_missing)}. A cut that ends in '{OR_MISSING.strip()}' takes gaps."
            )
            table.warn(str(line.error(problem)))
        if line.text("deployed") and not line.truth("deployed"):
            problem = "deployed is no, but the threshold decides. Delete the line to drop the rule."
            table.warn(str(line.error(problem)))
        read[str(rule)] = rule, line
    rules, lines = zip(*read.values(), strict=True)
    given = list(map(_score, lines))
    scores = _filled(given, rules, table) if any(given) else np.arange(len(given), 0, -1)
    order = np.argsort(-scores, kind="stable")
    return Fitted(RuleSet(tuple(rules[place] for place in order)), scores[order].astype(float))


def _filled(given: list[int | None], rules: Sequence[Rule], table: EditedTable) -> np.ndarray:
    """A new rule goes in below the lowest rule that is more precise, and those above move up."""
    if all(given):
        return np.array(given)
    weight, positive = table.sample.population_weight, table.sample.positive
    counted = [weight * rule.fires(table.rows) for rule in rules]
    precisions = np.array([own[positive].sum() / (own.sum() or 1) for own in counted])
    scores = np.array([own or 0 for own in given])
    for new in np.flatnonzero(scores == 0):
        above = scores[(scores > 0) & (precisions >= precisions[new])]
        place = min(above, default=scores.max() + 1)
        scores += scores >= place
        scores[new] = place
    return np.asarray(scores.clip(max=HIGHEST_SCORE))


def _score(line: EditedLine) -> int | None:
    if not line.text("score"):
        return None
    if not 1 <= (score := line.whole("score")) <= HIGHEST_SCORE:
        raise line.error(
            f"score is {score}. Give one from 1 to {HIGHEST_SCORE}, or delete the line to drop "
            "the rule."
        )
    return score


def _rule(text: str, line: EditedLine, table: EditedTable) -> Rule:
    if not text:
        raise line.error("rule is empty. Write one such as 'age > 40 AND plan is basic'.")
    texts = _conditions_in(text, table)
    if len(texts) > LONGEST_RULE:
        raise line.error(
            f"this rule has {len(texts)} conditions, and {LONGEST_RULE} is the most. Delete one."
        )
    return Rule(tuple(dict.fromkeys(_condition(own, line, table) for own in texts)))


def _conditions_in(text: str, table: EditedTable) -> list[str]:
    """A column's name or a category may hold an 'and' of its own, as 'Trinidad and Tobago' does."""
    parts = _AND.split(text)
    texts = [parts[0]]
    for place in range(1, len(parts), 2):
        joint, part, rest = parts[place], parts[place + 1], "".join(parts[place + 1 :])
        in_a_name = any(fold(n).startswith(fold(texts[-1] + joint) + " ") for n in table.columns)
        # One that names no column is still parted, so that its error says which name is wrong.
        is_condition = _begins(rest, table) or re.search(_ASKS, fold(part))
        if is_condition and not in_a_name:
            texts.append(part)
        else:
            texts[-1] += joint + part
    return texts


def _begins(text: str, table: EditedTable) -> bool:
    """Whether it begins as a condition on one of the columns does."""
    return any(re.match(re.escape(fold(name)) + _ASKS, fold(text)) for name in table.columns)


def _condition(text: str, line: EditedLine, table: EditedTable) -> Question:
    plain = _OR_MISSING.sub("", text)
    if any(_begins(side, table) for side in _OR.split(plain)[1:]):
        raise line.error(f"{quoted(text)} is two rules. Give each side of an OR a line of its own.")
    question = question_from(plain, plain != text, line, table)
    if plain != text and isinstance(question, OneOf):
        return question_from(f"{plain} or missing", True, line, table)
    return question
