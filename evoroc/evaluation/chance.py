"""What rows would be flagged with no model: at random, or with values, the most valuable."""

import math

import numpy as np
from scipy.special import ndtri

from evoroc.evaluation.bootstrap import LEVEL
from evoroc.evaluation.structure import Block
from evoroc.roc.curve import Curve, last_within
from evoroc.roc.sample import Sample


def chance_curve(sample: Sample) -> Curve:
    return Curve.of(np.zeros(len(sample)) if sample.value is None else sample.value, sample)


def beats_chance(block: Block, flags: np.ndarray, sample: Sample) -> bool:
    """Whether these flags surely find more than as many flags by chance would.

    Positives must be flagged more often than all rows are, and than negatives are. The second test
    joins the two rates' intervals as Newcombe does for a difference.
    """
    if sample.value is not None:
        return _beats_value_alone(block["flagged"], flags, sample)
    ca, cr, intervals = block["ca"], block["cr"], block["intervals"]
    reach = math.hypot(ca - intervals["ca"][0], cr - intervals["cr"][0])
    return intervals["ca"][0] > block["flagged"] and ca - (1 - cr) > reach


def _beats_value_alone(share: float, flags: np.ndarray, sample: Sample) -> bool:
    """A paired test, on the value of the positives that only one side flags."""
    assert sample.value is not None and sample.weighted_value is not None
    curve = chance_curve(sample)
    shares = curve.shares()
    cut = min(last_within(shares, share), len(curve.scores) - 1)
    of_the_tie = (share - shares[cut]) / (shares[cut + 1] - shares[cut])
    by_value = (sample.value > curve.scores[cut]) + of_the_tie * (sample.value == curve.scores[cut])
    gains = np.bincount(sample.units, sample.positive * sample.weighted_value * (flags - by_value))
    return bool(gains.sum() > ndtri((1 + LEVEL) / 2) * np.linalg.norm(gains))
