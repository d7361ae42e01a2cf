"""The compiled walks down a forest. `columns` is float32 (inputs, rows)."""

import numpy as np

from evoroc.runtime.compiled import kernel

BLOCK = 512  # rows at a time, so that their inputs stay in a near cache while all trees pass


@kernel
def leaf_sums(columns: np.ndarray, forest: tuple[np.ndarray, ...]) -> np.ndarray:
    """Each row's sum of leaves.

    A row's own path is a chain of branches that no processor can predict. So each split is put
    to a whole block instead, in vectors, and moves on the rows that have come to it.
    """
    roots, feature, threshold, right, value = forest
    sums, places = np.zeros(columns.shape[1]), np.empty(BLOCK, np.uint32)
    for start in range(0, len(sums), BLOCK):
        own = sums[start : start + BLOCK]
        for root in roots:
            for row in range(len(own)):
                places[row] = root
            node = last = root
            while node <= last:
                if feature[node] >= 0:
                    inputs, cut = columns[feature[node], start : start + BLOCK], threshold[node]
                    here, low, high = np.uint32(node), np.uint32(node + 1), np.uint32(right[node])
                    for row in range(len(own)):
                        place, child = places[row], low if inputs[row] <= cut else high
                        # Children follow their parent, so max keeps the store unconditional.
                        places[row] = max(place, child if place == here else np.uint32(0))
                    last = max(last, right[node])
                node += 1
            for row in range(len(own)):
                own[row] += value[places[row]]
    return sums


@kernel
def add_credits(columns: np.ndarray, forest: tuple[np.ndarray, ...], credits: np.ndarray) -> None:
    """Add each step's change in value to the input that was split on; `credits` is like `columns`.

    A row's credits and the roots' values add up to its sum of leaves.
    """
    roots, feature, threshold, right, value = forest
    for row in range(columns.shape[1]):
        for root in roots:
            node = root
            while feature[node] >= 0:
                split = feature[node]
                child = node + 1 if columns[split, row] <= threshold[node] else right[node]
                credits[split, row] += value[child] - value[node]
                node = child


@kernel
def add_reasons(
    columns: np.ndarray, forest: tuple[np.ndarray, ...], sources: np.ndarray, falls: np.ndarray
) -> None:
    """Add how far each leaf lies above the mean of those that other values of one column reach.

    `sources` numbers each input's column, and `falls` is (those columns, rows). At a split on the
    column both ways are taken, each for its share of training rows, which the nodes' means imply.
    """
    roots, feature, threshold, right, value = forest
    nodes, shares = np.empty(len(feature) + 1, np.int64), np.empty(len(feature) + 1)
    path, done = np.empty(len(feature), np.int64), np.full(len(falls), -1)
    for row in range(columns.shape[1]):
        for tree, root in enumerate(roots):
            leaf, depth, visit = root, 0, row * len(roots) + tree
            while feature[leaf] >= 0:
                path[depth], depth = leaf, depth + 1
                leaf = leaf + 1 if columns[feature[leaf], row] <= threshold[leaf] else right[leaf]
            for first in path[:depth]:
                source = sources[feature[first]]
                if done[source] == visit:
                    continue
                done[source], nodes[0], shares[0], waiting = visit, first, 1.0, 1
                while waiting:
                    waiting -= 1
                    node, share = nodes[waiting], shares[waiting]
                    while feature[node] >= 0:
                        low, high = node + 1, right[node]
                        if sources[feature[node]] == source:
                            spread = value[low] - value[high]
                            left = (value[node] - value[high]) / spread if spread else 0.5
                            left = min(max(left, 0.0), 1.0)
                            nodes[waiting], shares[waiting] = high, share * (1 - left)
                            node, share, waiting = low, share * left, waiting + 1
                        else:
                            node = low if columns[feature[node], row] <= threshold[node] else high
                    falls[source, row] += share * (value[leaf] - value[node])
