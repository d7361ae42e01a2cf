"""The operating point of anyone's scores."""

from typing import Any

import numpy as np

from evoroc.options import share
from evoroc.roc.curve import Curve, OperatingPoint
from evoroc.roc.sample import Sample
from evoroc.tables.arrays import checked_numbers, checked_outcomes, checked_weight
from evoroc.target import Target, checked_target


def operating_point(
    scores: Any, y: Any, target: Target, confidence: float | None = None, *, weight: Any = None
) -> OperatingPoint:
    """The threshold for `target` on these rows, and its rates. Higher scores are flagged.

    With `confidence`, the threshold keeps the target's CR (else its one rate) on new
    rows of the same population with that confidence, if no training step saw these rows.
    Rows count by their `weight`, if they have one.
    """
    (scores, sample), kind = checked_rows(scores, y, weight), checked_target(target).kind
    confidence = None if confidence is None else share("confidence", confidence)
    threshold = kind.threshold(kind.deciding_curve(scores, sample, confidence), confidence)
    return kind.point(Curve.of(scores, sample), threshold)


def checked_curve(scores: Any, y: Any) -> Curve:
    return Curve.of(*checked_rows(scores, y, None))


def checked_rows(
    scores: Any, y: Any, weight: Any, value: np.ndarray | None = None, name: str = "weight"
) -> tuple[np.ndarray, Sample]:
    """Without the rows whose weight is 0."""
    scores = checked_numbers("scores", scores, dimensions=1)
    positive = checked_outcomes(y, len(scores))
    sample = Sample(positive, weight=checked_weight(name, weight, positive), value=value)
    if sample.weight is None:
        return scores, sample
    return scores[sample.weight > 0], sample.take(sample.weight > 0)
