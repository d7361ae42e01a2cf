"""Setting the threshold that is stored.

The held-out rows set it, at the best cut that keeps the target. But a model with ties would lose a
whole block of rows whenever those few rows put it a little over. So without a guarantee, it gets
the cut-off that is expected to lie nearest the target, on either side.
"""

from dataclasses import dataclass, replace

import numpy as np

from evoroc.evaluation.assessment import Scored
from evoroc.evaluation.structure import SetOn
from evoroc.roc.curve import Curve
from evoroc.roc.sample import Sample


@dataclass(frozen=True)
class Threshold:
    """A threshold, and the rows that set it."""

    score: float
    set_on: SetOn
    scores: np.ndarray
    sample: Sample
    curve: Curve  # as it is expected on new rows
    tied: bool


def set_threshold(
    name: str,
    seen: Scored | None,
    holdout: Scored | None,
    out_of_fold: Scored | None = None,
) -> Threshold:
    """For the model of this name. `out_of_fold` scores the `seen` rows as if they were unseen."""
    deciding = holdout or seen
    assert deciding is not None
    target, scores, curve = deciding.target.kind, deciding.scores[name], deciding.curves[name]
    strict = Threshold(
        _just_below_a_total(curve, deciding.threshold(name)),
        "held-out" if holdout else "training",
        scores,
        deciding.sample,
        curve,
        target.has_ties(scores, curve),
    )
    if deciding.confidence:
        return strict
    nearest = strict
    if seen and holdout:
        scores = np.r_[seen.scores[name], scores]
        sample = Sample.joined([seen.sample, holdout.sample])
        curve = Curve.of(scores, sample)
        nearest = Threshold(0, "all", scores, sample, curve, target.has_ties(scores, curve))
    if not nearest.tied:
        return replace(strict, tied=False)
    if seen and out_of_fold:
        curve = _without_optimism(curve, seen.curves[name], out_of_fold.curves[name])
    score = _just_below_a_total(curve, curve.threshold(target.nearest_cut(curve)))

    def meets(threshold: float) -> list[bool]:
        return [target.point(own, threshold).met for own in (curve, strict.curve)]

    if deciding.target.two_sided and meets(strict.score) > meets(score):
        score = strict.score
    return replace(nearest, score=score, curve=curve)


def _without_optimism(curve: Curve, seen: Curve, unseen: Curve) -> Curve:
    """Each cut keeps its number of rows, which needs no labels. But the training rows among them
    find only as many positives as the same share of the inner folds' unseen rows does.
    """
    cuts = np.r_[0, (-seen.scores).searchsorted(-curve.scores, "right")]
    shares, fold_shares = (replace(own, base_rate=None).shares() for own in (seen, unseen))

    def excess(own: np.ndarray, in_folds: np.ndarray) -> np.ndarray:
        expected = own[-1] * np.interp(shares, fold_shares, in_folds / in_folds[-1])
        return np.asarray(own - expected)[cuts]

    lucky = excess(seen.caught, unseen.caught)
    reached = None if curve.reached is None else curve.reached - excess(seen.won, unseen.won)
    return replace(curve, caught=curve.caught - lucky, alarms=curve.alarms + lucky, reached=reached)


def _just_below_a_total(curve: Curve, threshold: float) -> float:
    """Where whole scores skip a number, midway would name a total that no row has."""
    if (curve.scores % 1).any() or abs(threshold) > 2**50:
        return threshold
    cut = curve.cut_at(threshold)
    return float(curve.scores[cut - 1] - 0.5 if cut else curve.scores[0] + 0.5)
