"""What each cut-off of a card delivers. Its totals are few, so its threshold moves in blocks."""

import math
from collections.abc import Iterator

from evoroc.evidence.structure import CutOff
from evoroc.model.calibration import Calibration
from evoroc.roc.curve import Curve
from evoroc.target import Target
from evoroc.wording import option

NEAR = 0.25  # of the way from the target's rate to the nearer of 0 and 1


def cut_offs(curve: Curve, calibration: Calibration, threshold: float) -> list[CutOff]:
    """For each total, from the highest: what flagging it and all higher ones delivers."""
    chosen, chances = curve.cut_at(threshold), calibration(curve.scores)
    return [
        {
            "total": int(curve.scores[cut - 1]),
            "flagged": float(curve.shares(cut)),
            "ca": curve.ca(cut),
            "cr": curve.cr(cut),
            "precision": curve.precision(cut),
            "probability": float(chances[cut - 1]),
            "chosen": cut == chosen,
        }
        for cut in range(1, len(curve.scores) + 1)
    ]


def far_from_target(table: list[CutOff], target: Target) -> Iterator[str]:
    """Says so where the cut-offs step over the rate that the threshold must hold."""
    held, aim = target.held
    rates = {row["total"]: dict[str, float](row)[held] for row in table}  # type: ignore[arg-type]
    keeping = {t: r for t, r in rates.items() if (r <= aim if held == "flagged" else r >= aim)}
    if not keeping or math.isclose(aim, 1):
        return
    total = min(keeping, key=lambda total: abs(keeping[total] - aim))
    if abs(rates[total] - aim) <= NEAR * min(aim, 1 - aim):
        return
    beyond = sorted(rates.keys() - keeping.keys(), key=lambda total: abs(rates[total] - aim))[:1]
    name = {"flagged": "a share flagged of", "precision": "a precision of"}.get(held, held.upper())
    sides = "; ".join(f"a total of {t} or more gives {rates[t]:.1%}" for t in (total, *beyond))
    yield (
        f"No cut-off of this card that keeps {name} {aim:.1%} lies near it: {sides}. Rows with one "
        f"total are never split, so take one of these, or allow more {option('questions')}."
    )
