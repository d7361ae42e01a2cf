"""What each cut-off of a card delivers. Its totals are few, so its threshold moves in blocks."""

import math
from collections.abc import Iterable

import numpy as np

from evoroc.evidence.structure import CutOff
from evoroc.evidence.thresholds import Threshold
from evoroc.model.calibration import Calibration
from evoroc.roc.curve import Curve
from evoroc.target import Target
from evoroc.wording import on_command_line, option, percent


def possible_totals(points: Iterable[float]) -> set[int]:
    totals = {0}
    for own in map(int, points):
        totals |= {total + own for total in totals}
    return totals


def cut_offs(
    curve: Curve, calibration: Calibration, totals: Iterable[int], chosen: int | None
) -> list[CutOff]:
    """For each total, from the highest: what flagging it and all higher ones delivers."""
    return [
        {
            "total": total,
            "flagged": float(curve.shares(cut := curve.cut_at(total))),
            "ca": curve.ca(cut),
            "cr": curve.cr(cut),
            "precision": curve.precision(cut),
            "probability": float(calibration(np.array(total))),
            "chosen": total == chosen,
        }
        for total in sorted(totals, reverse=True)
    ]


def far_from_target(threshold: Threshold, target: Target, is_card: bool) -> str:
    """What the stored cut-off gives, what the next toward the target would, and how to take it."""
    curve, (held, aim) = threshold.curve, target.held
    rates, cut = target.kind.held_rates(*curve.counts), curve.cut_at(threshold.score)
    rising = held in ("flagged", "ca")  # as the threshold falls
    other = cut + (1 if cut == 0 or (rates[cut] < aim) == rising else -1)
    name = {"flagged": "a share flagged of", "precision": "a precision of"}.get(held, held.upper())

    def lowest(cut: int) -> float:
        if is_card:
            return math.ceil(curve.scores[cut - 1])
        return _short(curve.threshold(cut), curve)

    unit = "a total" if is_card else "a score"
    sides = [own for own in (cut, other) if 0 < own < len(rates)]
    gives = ", and ".join(f"{unit} of {lowest(c)} or more gives {rates[c]:.1%}" for c in sides)
    remedies = [f"allow more {option('questions')}"] * is_card
    if other in sides:
        given = option("threshold", lowest(other))
        call = f"evoroc revise {given}" if on_command_line.get() else f"model.revise(X, y, {given})"
        remedies.insert(0, f"store the {'other' if cut else 'latter'} with {call}")
    return (
        f"No cut-off lies near {name} {percent(aim)}, since rows with one score are never split: "
        f"{gives}. You can {', or '.join(remedies or ['add columns that tell more rows apart'])}."
    )


def _short(threshold: float, curve: Curve) -> float:
    """With as few digits as flag the same rows."""
    rounded = (float(f"{threshold:.{digits}g}") for digits in range(2, 18))
    return next(own for own in rounded if curve.cut_at(own) == curve.cut_at(threshold))
