"""The operating point of anyone's scores."""

from typing import Any

from evoroc.options import share
from evoroc.roc.curve import Curve, OperatingPoint
from evoroc.roc.sample import Sample
from evoroc.tables.arrays import checked_numbers, checked_outcomes
from evoroc.target import Target, checked_target


def operating_point(
    scores: Any, y: Any, target: Target, confidence: float | None = None
) -> OperatingPoint:
    """The threshold for `target` on these rows, and its rates. Higher scores are flagged.

    With `confidence`, the threshold keeps the target's CR (else its CA or contact share) on new
    rows of the same population with that confidence, if no training step saw these rows.
    """
    curve, kind = checked_curve(scores, y), checked_target(target).kind
    confidence = None if confidence is None else share("confidence", confidence)
    return kind.point(curve, kind.threshold(curve, confidence))


def checked_curve(scores: Any, y: Any) -> Curve:
    scores = checked_numbers("scores", scores, dimensions=1)
    return Curve.of(scores, Sample(checked_outcomes(y, len(scores))))
