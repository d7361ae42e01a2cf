"""Comparing models on equal terms where rows share a score, as a card's do."""

from dataclasses import replace

import numpy as np

from evoroc.evaluation.assessment import Scored


def with_ties_split(rows: Scored) -> Scored:
    """A card or a grade reaches a target only in jumps, and would win or lose by where they fall.
    So where any of the scores has ties, they are split, as a call list splits them.
    """
    target = rows.target.kind
    if not any(target.has_ties(rows.scores[name], own) for name, own in rows.curves.items()):
        return rows
    untied = {name: _untied(own) for name, own in rows.scores.items()}
    return replace(rows, scores=untied, thresholds={})


def _untied(scores: np.ndarray) -> np.ndarray:
    """Ranks, with ties in a random order that is the same for every model."""
    order = np.lexsort((np.random.default_rng(0).random(len(scores)), scores))
    return np.argsort(order).astype(np.float64)
