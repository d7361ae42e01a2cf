"""What each cut-off delivers, where scores are few and so the threshold moves in blocks."""

import math

import numpy as np

from evoroc.evaluation.assessment import Scored
from evoroc.evaluation.structure import CutOff
from evoroc.evaluation.thresholds import Threshold
from evoroc.roc.curve import Curve
from evoroc.scoring.file import StoredModel
from evoroc.tables.table import Table
from evoroc.target import Target
from evoroc.wording import on_command_line, option, percent


def cut_offs(
    stored: StoredModel, table: Table, chosen: np.ndarray | slice, rows: Scored
) -> list[CutOff]:
    """For each integer score, from the highest: what flagging it and all higher ones delivers.

    `rows` are the `chosen` ones of the table.
    """
    curve, cut_off = rows.curves["model"], None
    totals = stored.basis.possible_scores(stored.weights)
    if stored.value:  # no total is a cut-off, but each has its probability
        curve = Curve.of(stored.scored(table)[0][chosen], rows.sample)
    else:
        cut_off = math.ceil(stored.threshold)
        totals = {*map(int, curve.scores), *[cut_off] * (cut_off <= max(totals))}
    return [
        {
            "total": total,
            "flagged": float(curve.shares(cut := curve.cut_at(total))),
            "ca": curve.ca(cut),
            "cr": curve.cr(cut),
            "precision": curve.precision(cut),
            "probability": float(stored.calibration(np.array(total))),
            "chosen": total == cut_off,
        }
        for total in sorted(totals, reverse=True)
    ]


def far_from_target(threshold: Threshold, target: Target, stored: StoredModel) -> str:
    """What the stored cut-off gives, what the next toward the target would, and how to take it."""
    totals = stored.cuts_integers
    curve, (held, aim) = threshold.curve, target.held
    rates, cut = target.kind.held_rates(*curve.counts), curve.cut_at(threshold.score)
    rising = held in ("flagged", "ca")  # as the threshold falls
    other = cut + (1 if cut == 0 or (rates[cut] < aim) == rising else -1)
    name = {"flagged": "a share flagged of", "precision": "a precision of"}.get(held, held.upper())

    def lowest(cut: int) -> float:
        if totals:
            return math.ceil(curve.scores[cut - 1])
        return short_threshold(curve.threshold(cut), curve)

    sides = [own for own in (cut, other) if 0 < own < len(rates)]
    gives = ", and ".join(f"{stored.flagged_scores(lowest(c))} gives {rates[c]:.1%}" for c in sides)
    remedies = stored.kind.remedies_for_ties()
    if other in sides and other < len(rates) - 1:  # the last flags everybody
        given = option("threshold", stored.as_typed(lowest(other)))
        call = f"evoroc revise {given}" if on_command_line.get() else f"model.revise(X, y, {given})"
        remedies.insert(0, f"store the {'other' if cut else 'latter'} with {call}")
    return (
        f"No cut-off lies near {name} {percent(aim)}, since rows with one score are never split: "
        f"{gives}. You can {', or '.join(remedies or ['add columns that tell more rows apart'])}."
    )


def short_threshold(threshold: float, curve: Curve) -> float:
    """With as few digits as flag the same rows."""
    rounded = (float(f"{threshold:.{digits}g}") for digits in range(2, 18))
    return next(own for own in rounded if curve.cut_at(own) == curve.cut_at(threshold))
