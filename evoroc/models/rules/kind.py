"""The rule set as a kind."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from evoroc.errors import InputError
from evoroc.models.kind import Section, Summary
from evoroc.models.questions.kind import SteeredKind
from evoroc.models.rules.options import CONDITIONS, RULES, RuleOptions, check_method
from evoroc.settings import Settings
from evoroc.wording import counted, option

if TYPE_CHECKING:
    from evoroc.models.base import Basis, Fitted
    from evoroc.models.edited import EditedTable
    from evoroc.models.space import Space
    from evoroc.models.training_set import TrainingSet


class RulesKind(SteeredKind):
    options = RuleOptions
    defaults: ClassVar[dict[str, Any]] = {
        "rules": RULES,
        "conditions": CONDITIONS,
        "init": "logistic",
        "population": 32,
        "batch": 256,
    }
    cost, complexity = 25, 12
    takes_floor = True
    summary_field, unsearched_name = "rule_set", "greedy rules"
    advice_if_behind = "Use these rules only if their simplicity is worth that"
    captions: ClassVar[dict[str, str]] = {
        "rules.png": "Each point adds the rule of that number to those before it."
    }

    @property
    def stored(self) -> type["Basis"]:
        from evoroc.models.rules.model import RuleSet

        return RuleSet

    def check(self, settings: Settings) -> None:
        super().check(settings)
        check_method(settings.method)
        if settings.seeds not in (("logistic",), ("random",)):
            raise InputError(
                f"{option('init', settings.init)} names methods that fit weights, and a rule set "
                "has none. Give logistic, for the greedy rules, or random."
            )
        options = RuleOptions.of(settings.kind_options)
        if len(options.require) > (most := options.limits[1]):
            raise InputError(
                f"{option('require')} names {len(options.require)} columns, and the rules have "
                f"room for {counted(most, 'condition')}. Allow more {option('rules')} and "
                f"{option('conditions')}, or require fewer."
            )

    def why_no_start_weights(self) -> str:
        return "a rule set has conditions, and no weights"

    def space(self, training: "TrainingSet", settings: Settings, start: "Fitted | None") -> "Space":
        from evoroc.models.rules.search import RuleSpace

        return RuleSpace(training, settings, start)

    def edited(self, model: Any, table: "EditedTable") -> "Fitted":
        from evoroc.models.rules.reading import edited

        return edited(model.basis, table)

    def sql(self, basis: Any, weights: Sequence[float], inputs: Any) -> list[Any]:
        from evoroc.models.rules import sql

        return sql.parts(basis, weights, inputs)

    def sql_flagged(self, basis: Any, weights: Sequence[float], least: int, inputs: Any) -> str:
        from evoroc.models.rules import sql

        return sql.flagged(basis, weights, least, inputs)

    def sql_reasons(self, basis: Any, weights: Sequence[float], inputs: Any) -> list[Any]:
        from evoroc.models.rules import sql

        return sql.reasons(basis, weights, inputs)

    def sql_fields(self) -> dict[type, str]:
        from evoroc.models.rules import sql

        return sql.FIELDS

    def describe(self, lines: list[Any], cut_offs: Sequence[Any], gain: Any) -> Any:
        return {"rules": lines, "cut_offs": cut_offs}

    def measured(self, model: Any, table: Any, sample: Any, flags: Any) -> dict[str, Any]:
        from evoroc.models.rules import report

        return report.measured(model.basis, table, sample, flags)

    def declines(self, field: Any) -> list[str]:
        from evoroc.models.rules import report

        return list(report.declines(field))

    def section(self, summary: Summary) -> Section:
        from evoroc.models.rules import report

        return report.section(summary)

    def guard_line(self, summary: Summary) -> str:
        from evoroc.models.rules import report

        return report.guard_line(summary)

    def remedies_for_ties(self) -> list[str]:
        return [f"allow more {option('rules')} and {option('conditions')}"]

    def figures(
        self, model: "Fitted", columns: Sequence[Any], summary: Summary, prepared: Any
    ) -> dict[str, Any]:
        from evoroc.models.rules.catch_curve import catch_figure

        return {"rules.png": partial(catch_figure, summary)}
