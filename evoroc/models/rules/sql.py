"""A rule set: the score of the first rule that fires, and the OR of those that are deployed."""

from collections.abc import Sequence

from evoroc.models.questions.model import Cut, Question
from evoroc.models.questions.sql import QUESTION_FIELDS, yes
from evoroc.models.rules.model import Rule, RuleSet
from evoroc.sql.inputs import Inputs
from evoroc.sql.layout import BREAK, Part, Reason, case

FIELDS: dict[type, str] = {RuleSet: "rules", Rule: "conditions"} | QUESTION_FIELDS


def parts(basis: RuleSet, weights: Sequence[float], inputs: Inputs) -> list[Part]:
    scored = zip(basis.rules, weights, strict=True)
    branches = [(_fires(rule, inputs), str(int(score))) for rule, score in scored]
    return [Part("first_rule", case(branches, "0"), "the score of the first rule that fires")]


def flagged(basis: RuleSet, weights: Sequence[float], least: int, inputs: Inputs) -> str:
    if least <= 0:
        return "1 = 1"
    deployed = (rule for rule, score in zip(basis.rules, weights, strict=True) if score >= least)
    lines = [
        f"{inputs.dialect.comment(str(rule))}{BREAK}{'OR ' * bool(place)}({_fires(rule, inputs)})"
        for place, rule in enumerate(deployed)
    ]
    return BREAK.join(lines) or "1 = 0"


def reasons(basis: RuleSet, weights: Sequence[float], inputs: Inputs) -> list[Reason]:
    return [
        Reason(inputs.dialect.text(str(rule)), case([(_fires(rule, inputs), str(int(score)))], "0"))
        for rule, score in zip(basis.rules, weights, strict=True)
    ]


def _fires(rule: Rule, inputs: Inputs) -> str:
    def condition(question: Question) -> str:
        has_or = isinstance(question, Cut) and question.if_missing
        return f"({yes(question, inputs)})" if has_or else yes(question, inputs)

    return " AND ".join(map(condition, rule.conditions))
