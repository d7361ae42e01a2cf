"""The scorecard as a kind."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from evoroc.models.kind import Section, Summary
from evoroc.models.questions.kind import SteeredKind
from evoroc.models.scorecard import report
from evoroc.models.scorecard.options import DEFAULTS, ScorecardOptions
from evoroc.settings import Settings
from evoroc.wording import option

if TYPE_CHECKING:
    from evoroc.models.base import Basis, Fitted
    from evoroc.models.edited import EditedTable
    from evoroc.models.space import Space
    from evoroc.models.training_set import TrainingSet


class ScorecardKind(SteeredKind):
    options = ScorecardOptions
    defaults: ClassVar[dict[str, Any]] = DEFAULTS | {"init": "logistic", "batch": 64}
    cost, complexity = 15, 15
    takes_floor = True
    summary_field, unsearched_name = "scorecard", "stepwise scorecard"
    advice_if_behind = "Use this scorecard only if its simplicity is worth that"
    captions: ClassVar[dict[str, str]] = {
        "bins.png": "Each column's bins: their points, and their training rows, share of positives "
        "and weight of evidence. Points allow for the other columns, and WoE does not."
    }

    @property
    def stored(self) -> type["Basis"]:
        from evoroc.models.scorecard.model import Scorecard

        return Scorecard

    def why_no_start_weights(self) -> str:
        return "a scorecard's search chooses the bins too, and points alone do not name them"

    def space(self, training: "TrainingSet", settings: Settings, start: "Fitted | None") -> "Space":
        from evoroc.models.scorecard.search import ScorecardSpace

        return ScorecardSpace(training, settings, start)

    def warnings(self, training: "TrainingSet", settings: Settings) -> Sequence[str]:
        from evoroc.models.questions.steering import Steering
        from evoroc.models.scorecard.fine_bins import closed_cuts, rare_codes

        steering, min_bin = Steering.of(training, settings), settings.kind_options["min_bin"]
        table, weight = training.table, training.sample.weight
        return [*steering.warnings, *rare_codes(table, training.columns.values())] + [
            warning
            for name, cuts in steering.cuts.items()
            for warning in closed_cuts(table, weight, training.columns[name], cuts, min_bin)
        ]

    def edited(self, model: Any, table: "EditedTable") -> "Fitted":
        from evoroc.models.scorecard.edited import edited

        return edited(model.basis, model.weights, table)

    def sql(self, basis: Any, weights: Sequence[float], inputs: Any) -> list[Any]:
        from evoroc.models.scorecard.sql import parts

        return parts(basis, weights, inputs)

    def sql_reasons(self, basis: Any, weights: Sequence[float], inputs: Any) -> list[Any]:
        from evoroc.models.scorecard.sql import reasons

        return reasons(basis, weights, inputs)

    def sql_fields(self) -> dict[type, str]:
        from evoroc.models.scorecard.sql import FIELDS

        return FIELDS

    def describe(self, lines: list[Any], cut_offs: Sequence[Any], gain: Any) -> Any:
        in_credit_scores = [
            {"credit_score": -row["total"]} | {n: own for n, own in row.items() if n != "total"}
            for row in cut_offs
        ]
        cuts = len(lines) - len(report.by_column(lines))
        return {"bins": lines, "cuts": cuts, "cut_offs": in_credit_scores}

    def measured(self, model: "Fitted", table: Any, sample: Any, flags: Any) -> dict[str, Any]:
        from msgspec.structs import asdict

        from evoroc.models.scorecard.bands import score_bands

        basis: Any = model.basis
        bands = score_bands(-basis.scores(table, model.weights), sample, basis.scale)
        return {"scale": asdict(basis.scale), "bands": bands}

    def section(self, summary: Summary) -> Section:
        return report.section(summary)

    def guard_line(self, summary: Summary) -> str:
        return report.guard_line(summary)

    def remedies_for_ties(self) -> list[str]:
        return [f"raise {option('max_cuts')} or {option('pdo')}"]

    def figures(
        self, model: "Fitted", columns: Sequence[Any], summary: Summary, prepared: Any
    ) -> dict[str, Any]:
        from evoroc.models.scorecard.figure import bins_figure

        title = f"The scorecard's bins: {summary['data']}"
        return {"bins.png": partial(bins_figure, title, summary["scorecard"]["bins"])}
