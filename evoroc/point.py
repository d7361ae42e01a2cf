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
    """Find the threshold for a target on anyone's scores, and the rates that it gives.

    A row is flagged when its score is at least the threshold. The threshold keeps the target's CR
    (specificity) on these rows. If the target has no CR, it keeps its CA (recall), contact share or
    precision. Tied rows are never split, even where that leaves much of a budget unused.

    Parameters
    ----------
    scores : array-like of shape (rows,)
        A finite score for each row, from any model. Higher means more likely positive.
    y : array-like of shape (rows,)
        The outcomes, with two values and none missing. The positive one is 1, true or yes, or
        else the rarer. To choose it yourself, pass ``y == value``.
    target : Target
        The rates to aim for. Where both rates hold with room to spare, the threshold lies midway
        between the lowest and the highest that keep both.
    confidence : float, optional
        Above 0 and below 1, such as 0.95. The threshold then keeps its rate on new rows of the
        same population, with this confidence. That holds only if no training step saw these rows.
    weight : array-like of shape (rows,), optional
        How much each row counts, 0 or more. By default, all rows count alike.

    Returns
    -------
    OperatingPoint
        The `threshold`, with its `ca`, its `cr` and the share `flagged` on these rows. `met` says
        whether it meets the whole target on them.

    Raises
    ------
    InputError
        If the input is bad, or the rows are too few for the `confidence`.

    Examples
    --------
    A CR of 80% lets one of these five negatives be flagged. That catches four of five positives.

    >>> import evoroc
    >>> scores = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
    >>> y = [0, 0, 1, 0, 0, 1, 1, 0, 1, 1]
    >>> evoroc.operating_point(scores, y, evoroc.Target(cr=0.8))
    OperatingPoint(threshold=5.5, ca=0.8, cr=0.8, flagged=0.5, met=True)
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
