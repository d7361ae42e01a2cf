"""The compiled walk down a forest."""

import numpy as np

from evoroc.runtime.compiled import kernel


@kernel
def walk(inputs: np.ndarray, forest: tuple[np.ndarray, ...], credits: np.ndarray) -> np.ndarray:
    """Each row's sum of leaves.

    If `credits` has the shape of `inputs`, each step's change in value is added to the input
    that was split on. A row's credits and the roots' values then add up to its sum.
    """
    roots, feature, threshold, right, value = forest
    sums = np.zeros(len(inputs))
    for row in range(len(inputs)):
        for node in roots:
            while feature[node] >= 0:
                child = node + 1 if inputs[row, feature[node]] <= threshold[node] else right[node]
                if len(credits):
                    credits[row, feature[node]] += value[child] - value[node]
                node = child
            sums[row] += value[node]
    return sums
