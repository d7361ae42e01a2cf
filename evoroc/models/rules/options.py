"""A rule set's options and limits."""

from dataclasses import dataclass

from evoroc.errors import InputError
from evoroc.models.questions.options import SteeringOptions
from evoroc.options import count, declare
from evoroc.wording import option

RULES, MOST_RULES = 5, 20
LONGEST_RULE = 3  # conditions
CONDITIONS, MOST_CONDITIONS = 12, LONGEST_RULE * MOST_RULES


@dataclass(frozen=True, kw_only=True)
class RuleOptions(SteeringOptions):
    rules: int | None = declare(
        None, f"A rule set's most rules. Default: {RULES}.", "N", count(1, MOST_RULES)
    )
    conditions: int | None = declare(
        None,
        f"Its most conditions, in all rules together. Default: {CONDITIONS}.",
        "N",
        count(1, MOST_CONDITIONS),
    )

    @property
    def limits(self) -> tuple[int, int]:
        """The most rules and conditions, as each limits the other."""
        rules, conditions = self.rules or RULES, self.conditions or CONDITIONS
        return min(rules, conditions), min(conditions, LONGEST_RULE * rules)

    @classmethod
    def refusal(cls, name: str, model: str) -> str:
        if name in cls.binding:
            return super().refusal(name, model)
        rules = option("model", "rules")
        return f"{option(name)} is the size of a rule set. Add {rules}, or leave it out."


def check_method(method: str) -> None:
    if method not in ("ga", "logistic"):
        raise InputError(
            f"{option('method', method)} fits weights, and a rule set has none. Use ga, or "
            "logistic for the greedy rules alone."
        )
