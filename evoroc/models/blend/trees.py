"""Boosted trees as plain, validated arrays. LightGBM grows them, but never reads a model file."""

from typing import Any

import msgspec
import numpy as np

from evoroc.errors import import_extra
from evoroc.roc.sample import Sample, mean_one
from evoroc.runtime.deadline import overdue, within_share
from evoroc.wording import option

MOST_TREES = 600
PATIENCE = 30
HURRIED_TREES = 3  # that are grown however late it is
GROWTH = {
    "objective": "binary",
    "learning_rate": 0.05,
    "num_leaves": 15,
    "feature_fraction": 0.6,
    "bagging_fraction": 0.8,
    "bagging_freq": 1,
    "lambda_l2": 5.0,
    # One thread a model: folds run side by side, and no result depends on the core count.
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


class Forest(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Nodes in pre-order, so a node's left child is the next one.

    A row goes left when its input `feature` is at most `threshold`, else to node `right`.
    A leaf has feature -1. `value` is a leaf's score, or the training rows' mean below a node.
    """

    roots: tuple[int, ...]
    feature: tuple[int, ...]
    threshold: tuple[float, ...]
    right: tuple[int, ...]
    value: tuple[float, ...]

    def __post_init__(self) -> None:
        nodes = len(self.feature)
        if not nodes == len(self.threshold) == len(self.right) == len(self.value):
            raise ValueError("a forest's arrays differ in length")
        # Children come after their parent, so every walk ends, inside the arrays.
        links = enumerate(zip(self.feature, self.right, strict=True))
        linked = all(
            node + 1 < right < nodes if feature >= 0 else (feature, right) == (-1, 0)
            for node, (feature, right) in links
        )
        if not linked or not all(0 <= root < nodes for root in self.roots):
            raise ValueError("a forest's nodes do not form trees")

    def arrays(self) -> tuple[np.ndarray, ...]:
        """Thresholds are rounded down to float32, which sends every float32 the same way."""
        kinds = (np.int64, np.int64, np.float64, np.int64, np.float64)
        roots, feature, exact, right, value = map(np.array, msgspec.structs.astuple(self), kinds)
        with np.errstate(over="ignore"):
            nearest = exact.astype(np.float32)
            threshold = np.where(nearest > exact, np.nextafter(nearest, -np.inf), nearest)
        return roots, feature, threshold, right, value


def import_lightgbm() -> Any:
    return import_extra("lightgbm", "blend", option("model", "blend"))


def grow(
    inputs: np.ndarray,
    sample: Sample,
    watched: np.ndarray,
    seed: int,
    signs: np.ndarray | None = None,
    apart: list[list[int]] | None = None,
) -> Forest:
    """Find the number of trees by early stopping on the `watched` rows, then grow on all.

    `apart` lists groups of inputs, of which a tree may then use only one.
    """
    lightgbm = import_lightgbm()
    options = GROWTH | {"seed": seed % 2**31}
    if signs is not None:
        options["monotone_constraints"] = signs.astype(int).tolist()
    if apart:
        options["interaction_constraints"] = apart
    weight = mean_one(sample.weight)
    whole = lightgbm.Dataset(inputs, sample.positive, weight=weight, params=options).construct()

    def in_time(state: Any) -> None:
        if state.iteration >= HURRIED_TREES and overdue():
            raise lightgbm.EarlyStopException(state.iteration, state.evaluation_result_list or [])

    with within_share(0.5):
        trial = lightgbm.train(
            options,
            whole.subset(np.flatnonzero(~watched)),
            MOST_TREES,
            valid_sets=[whole.subset(np.flatnonzero(watched))],
            callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False), in_time],
        )
    trees = max(1, round(1.15 * trial.best_iteration))  # more rows bear a few more
    return forest_of(lightgbm.train(options, whole, trees, callbacks=[in_time]))


def forest_of(booster: Any) -> Forest:
    nodes: list[Any] = []

    def add(node: dict[str, Any]) -> tuple[float, int]:
        """Append the subtree, and return its mean value and its rows."""
        place = len(nodes)
        nodes.append((-1, 0.0, 0, float(node.get("leaf_value", 0))))
        if "leaf_value" in node:
            return node["leaf_value"], max(1, node.get("leaf_count", 1))
        left_value, left_rows = add(node["left_child"])
        right = len(nodes)
        right_value, right_rows = add(node["right_child"])
        rows = left_rows + right_rows
        value = (left_value * left_rows + right_value * right_rows) / rows
        nodes[place] = (node["split_feature"], float(node["threshold"]), right, value)
        return value, rows

    roots = []
    for tree in booster.dump_model()["tree_info"]:
        roots.append(len(nodes))
        add(tree["tree_structure"])
    return Forest(tuple(roots), *zip(*nodes, strict=True))
