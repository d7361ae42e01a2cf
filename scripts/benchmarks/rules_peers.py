"""The learners that rule sets are compared with. Each is held to the same size.

A peer gives scores for the training rows and the new ones, at each false positive rate.
"""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from held_out import Fold, timed

import evoroc
from evoroc.point import checked_curve

Size = tuple[int, int]  # the most rules, and the most conditions in all
DECILES = np.r_[0, 0.02, np.arange(1, 10) / 10, 0.98]  # and the tails
CANDIDATES = 14  # of a peer's rules, among which every subset is tried; a depth-3 tree has as many


class Scores(NamedTuple):
    seen: np.ndarray
    new: np.ndarray
    seconds: float
    threshold: float | None = None  # where the learner stores one of its own


class Candidate(NamedTuple):
    conditions: int
    fires: np.ndarray  # on the training rows, and then the new ones


def numeric(fold: Fold) -> pd.DataFrame:
    """Training rows and then new ones: one-hot categories, and medians with a mark for gaps."""
    both = pd.concat([fold.X, fold.X_new], ignore_index=True)
    numbers = both.select_dtypes("number")
    gaps = numbers.loc[:, numbers.isna().any()].isna()
    filled = numbers.fillna(numbers[: len(fold.X)].median()).fillna(0)
    others = both.drop(columns=numbers.columns).astype(str).fillna("missing")
    common = others.apply(lambda c: c.where(c.map(c[: len(fold.X)].value_counts()) >= 10, "rare"))
    parts = [filled, gaps, *([pd.get_dummies(common)] if len(common.columns) else [])]
    matrix = pd.concat(parts, axis=1).astype(float)
    return matrix.set_axis([f"x{place}" for place in range(matrix.shape[1])], axis=1)


def best_subset(
    candidates: list[Candidate], y: np.ndarray, size: Size, target: evoroc.Target
) -> np.ndarray:
    """Scores of all rows by the rules that catch most on the training rows, most precise first."""
    if not candidates:
        return np.zeros(1)
    ranked = sorted(candidates, key=lambda own: y[own.fires[: len(y)]].mean())
    fires = np.array([own.fires for own in ranked]) * np.arange(1, len(ranked) + 1)[:, None]
    patterns, pattern_of = np.unique(fires[:, : len(y)], axis=1, return_inverse=True)
    counts = [np.bincount(pattern_of, own) for own in (~y, y)]

    def caught(subset: tuple[int, ...]) -> float:
        scores = patterns[list(subset)].max(axis=0)
        alarms, hits = (np.r_[0, np.bincount(scores, own)[::-1].cumsum()] for own in counts)
        return float(np.interp(target.kind.budget_share * alarms[-1], alarms, hits))

    subsets = (
        subset
        for length in range(1, size[0] + 1)
        for subset in combinations(range(len(ranked)), length)
        if sum(ranked[place].conditions for place in subset) <= size[1]
    )
    return np.asarray(fires[list(max(subsets, key=caught))].max(axis=0))


def tree(fold: Fold, size: Size, seed: int) -> tuple[list[Candidate], float]:
    """Every node of a depth-3 tree."""
    from sklearn.tree import DecisionTreeClassifier

    matrix = numeric(fold)
    learner = DecisionTreeClassifier(max_depth=3, min_samples_leaf=20, random_state=seed)
    _, seconds = timed(lambda: learner.fit(matrix[: len(fold.X)], fold.y))
    nodes = learner.decision_path(matrix).toarray().T.astype(bool)
    depths = learner.tree_.compute_node_depths() - 1
    return [Candidate(*node) for node in zip(depths[1:], nodes[1:], strict=True)], seconds


def ripper(fold: Fold, size: Size, seed: int) -> tuple[list[Candidate], float]:
    """On yes/no questions at the deciles. Its own bins are intervals, and catch less.

    Its rules are too narrow for a budget, so each one's first conditions are candidates too.
    """
    from wittgenstein import RIPPER

    questions = {
        f"{name} > {cut}": column > cut
        for name, column in numeric(fold).items()
        for cut in column[: len(fold.X)].quantile(DECILES, "lower").unique()
        if cut < column[: len(fold.X)].max()
    }
    answers = pd.DataFrame(questions).astype(int)
    learner = RIPPER(
        max_rules=size[0], max_total_conds=size[1], max_rule_conds=3, random_state=seed
    )
    seen, y = answers[: len(fold.X)], fold.y.to_numpy()
    _, seconds = timed(lambda: learner.fit(seen, y, pos_class=True))
    begun = (
        rule.conds[:n] for rule in learner.ruleset_.rules for n in range(1, len(rule.conds) + 1)
    )
    distinct = dict.fromkeys(frozenset((c.feature, c.val) for c in conds) for conds in begun)
    return [
        Candidate(len(rule), np.all([answers[name] == value for name, value in rule], axis=0))
        for rule in distinct
    ], seconds


def skope(fold: Fold, size: Size, seed: int) -> tuple[list[Candidate], float]:
    """Its best rules. By default it keeps only those with a precision of 50%, and so often none."""
    from imodels import SkopeRulesClassifier

    matrix = numeric(fold)
    learner = SkopeRulesClassifier(precision_min=1.5 * fold.y.mean(), random_state=seed)
    seen, y = matrix[: len(fold.X)].to_numpy(), fold.y.to_numpy(int)
    _, seconds = timed(lambda: learner.fit(seen, y, feature_names=list(matrix)))
    return [
        Candidate(str(rule).count(" and ") + 1, matrix.eval(str(rule)).to_numpy())
        for rule in learner.rules_[:CANDIDATES]
    ], seconds


def from_rules(learn: Callable[..., tuple[list[Candidate], float]]) -> Callable[..., list[Scores]]:
    def peer(fold: Fold, size: Size, targets: list[evoroc.Target], seed: int) -> list[Scores]:
        (candidates, seconds), y = learn(fold, size, seed), fold.y.to_numpy()
        candidates = [own for own in candidates if own.fires[: len(y)].any()]
        found = (best_subset(candidates, y, size, target) for target in targets)
        whole = (np.broadcast_to(own, len(y) + len(fold.y_new)) for own in found)
        return [Scores(own[: len(y)], own[len(y) :], seconds) for own in whole]

    return peer


def figs(fold: Fold, size: Size, targets: list[evoroc.Target], seed: int) -> list[Scores]:
    """A sum of trees, with as many splits as the rules have conditions."""
    from imodels import FIGSClassifier

    seen, new = np.split(numeric(fold).to_numpy(), [len(fold.X)])
    learner = FIGSClassifier(max_rules=size[1], random_state=seed)
    _, seconds = timed(lambda: learner.fit(seen, fold.y.to_numpy(int)))
    seen, new = (learner.predict_proba(own)[:, 1] for own in (seen, new))
    return [Scores(seen, new, seconds)] * len(targets)


def nearest_threshold(scores: np.ndarray, y: pd.Series, target: evoroc.Target) -> float:
    """For a peer that stores none: the cut-off nearest the target on the training rows."""
    curve = checked_curve(scores, y)
    return curve.threshold(target.kind.nearest_cut(curve))


PEERS = {
    "tree": from_rules(tree),
    "RIPPER": from_rules(ripper),
    "SkopeRules": from_rules(skope),
    "FIGS": figs,
}
