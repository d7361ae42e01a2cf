"""The operating point of anyone's scores."""

from typing import Any

from evoroc.roc.curve import Curve, OperatingPoint
from evoroc.tables.arrays import checked_numbers, checked_outcomes
from evoroc.target import Target, checked_share, checked_target


def operating_point(
    scores: Any, y: Any, target: Target, confidence: float | None = None
) -> OperatingPoint:
    """The threshold for `target` on these rows, and its rates. Higher scores are flagged.

    With `confidence`, the threshold keeps the target's CR (else its CA or contact share) on new
    rows of the same population with that confidence, if no training step saw these rows.
    """
    curve, target = checked_curve(scores, y), checked_target(target)
    confidence = None if confidence is None else checked_share("confidence", confidence)
    return curve.point(target, curve.choose_threshold(target, confidence))


def checked_curve(scores: Any, y: Any) -> Curve:
    scores = checked_numbers("scores", scores, dimensions=1)
    return Curve.of(scores, checked_outcomes(y, len(scores)))
