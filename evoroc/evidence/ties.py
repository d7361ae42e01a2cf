"""Rows that share a score, as a card's do. A threshold can only take all of them or none."""

from dataclasses import replace

import numpy as np

from evoroc.evidence.assessment import Scored
from evoroc.roc.curve import Curve
from evoroc.targets.kind import TargetKind

LEAST_ROWS = 4
LEAST_SHARE = 0.02  # of the rows on the smaller side of the cut


def has_ties(scores: np.ndarray, curve: Curve, target: TargetKind) -> bool:
    """Whether a large block of equal scores lies within two steps of a cut of the target."""
    if len(curve.scores) > len(scores) - LEAST_ROWS + 1:
        return False
    rows, shares = np.unique(scores, return_counts=True)[1][::-1], curve.shares()
    for cut in target.cuts(curve).values():
        large = np.diff(shares) > LEAST_SHARE * min(shares[cut], 1 - shares[cut])
        if (large & (rows >= LEAST_ROWS))[max(0, cut - 2) : cut + 2].any():
            return True
    return False


def with_ties_split(rows: Scored) -> Scored:
    """A card or a grade reaches a target only in jumps, and would win or lose by where they fall.
    So where any of the scores has ties, they are split, as a call list splits them.
    """
    target = rows.target.kind
    if not any(has_ties(rows.scores[name], own, target) for name, own in rows.curves.items()):
        return rows
    untied = {name: _untied(own) for name, own in rows.scores.items()}
    return replace(rows, scores=untied, thresholds={})


def _untied(scores: np.ndarray) -> np.ndarray:
    """Ranks, with ties in a random order that is the same for every model."""
    order = np.lexsort((np.random.default_rng(0).random(len(scores)), scores))
    return np.argsort(order).astype(np.float64)
