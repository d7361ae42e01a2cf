"""The labels that a rule search counts: outcomes blended with probabilities."""

from collections.abc import Iterable

import numpy as np
from scipy.special import rel_entr

from evoroc.roc.sample import Sample

# A row's outcome is mixed with its fitted probability, which counts as much at this many positives.
SMOOTHING_POSITIVES = 4000
# The best of millions of rules seldom passes this log likelihood ratio by chance.
SURPRISE = 12.0


def smoothed_labels(sample: Sample, probabilities: np.ndarray) -> np.ndarray:
    trust = sample.positives / (sample.positives + SMOOTHING_POSITIVES)
    return np.asarray(trust * sample.positive + (1 - trust) * probabilities)


def with_sure_rules(
    probabilities: np.ndarray, rules: Iterable[np.ndarray], sample: Sample
) -> np.ndarray:
    """Where a rule's rows hold far more positives than expected, they get its own precision.

    Boosted trees blur a rare, sharp pattern, which is just what a fraud team looks for.
    """
    probabilities = probabilities.copy()
    for fires in filter(np.any, rules):
        weight = np.ones(fires.sum()) if sample.weight is None else sample.weight[fires]
        shares = weight / weight.sum()
        found, expected = min(shares @ sample.positive[fires], 1), shares @ probabilities[fires]
        for_a_row = rel_entr(found, expected) + rel_entr(1 - found, 1 - expected)
        if found > expected and for_a_row / (shares @ shares) > SURPRISE:
            probabilities[fires] = np.maximum(probabilities[fires], found)
    return probabilities
