"""A scorecard's options and limits."""

from dataclasses import dataclass
from typing import Any

from evoroc.models.questions.options import SteeringOptions
from evoroc.options import count, declare, number
from evoroc.wording import option

DEFAULTS: dict[str, Any] = {
    "max_cuts": 30,
    "min_bin": 0.01,
    "base_score": 600.0,
    "base_odds": 50.0,
    "pdo": 20.0,
}
MOST_CUTS, MOST_POINTS = 100, 1_000_000


def _declared(name: str, help: str, metavar: str, check: Any) -> Any:
    return declare(None, f"{help} Default: {DEFAULTS[name]:g}.", metavar, check)


@dataclass(frozen=True, kw_only=True)
class ScorecardOptions(SteeringOptions):
    max_cuts: int | None = _declared(
        "max_cuts", "A scorecard's most cuts, in all.", "N", count(1, MOST_CUTS)
    )
    min_bin: float | None = _declared(
        "min_bin", "The least share of rows in a bin.", "SHARE", number(0, 0.5)
    )
    base_score: float | None = _declared(
        "base_score", "The credit score at the base odds.", "N", number(-100_000, 100_000)
    )
    base_odds: float | None = _declared(
        "base_odds", "Negatives to one positive there.", "N", number(1e-6, 1e6)
    )
    pdo: float | None = _declared("pdo", "Points that double the odds.", "N", number(1, 1000))

    @classmethod
    def refusal(cls, name: str, model: str) -> str:
        if name not in DEFAULTS:
            return super().refusal(name, model)
        scorecard = option("model", "scorecard")
        return f"{option(name)} shapes a scorecard. Add {scorecard}, or leave it out."
