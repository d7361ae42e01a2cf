"""Choosing the held-out rows, and refusing early where either side has too few."""

import math

import numpy as np

from evoroc.errors import InputError
from evoroc.evidence.assessment import independent_rows
from evoroc.roc.guarantee import certified_rank
from evoroc.roc.splits import latest_holdout, random_holdout
from evoroc.settings import INNER_FOLDS, Settings
from evoroc.tables.table import Examples


def choose_holdout(examples: Examples, settings: Settings) -> np.ndarray:
    size = len(examples.positive)
    if settings.ordered and examples.times is not None:
        raise InputError("Give --time or --ordered, not both.")
    if settings.holdout == 0:
        return np.zeros(size, bool)
    times = np.arange(size) if settings.ordered else examples.times
    if times is None:
        return random_holdout(examples.positive, settings.holdout, settings.seed, examples.groups)
    return latest_holdout(times, settings.holdout, examples.groups)


def check_enough(examples: Examples, held_out: np.ndarray, settings: Settings, least: int) -> None:
    """`least` rows of each class must be left to train on."""
    share = settings.holdout
    needed = max(math.ceil(least / (1 - share)), math.floor(0.5 / share) + 1 if share else 0)
    for kind, members in (("positives", examples.positive), ("negatives", ~examples.positive)):
        training, holdout = int((members & ~held_out).sum()), int((members & held_out).sum())
        if training >= least and (holdout or not share):
            continue
        if training + holdout < needed:
            uses = f"one for each of {INNER_FOLDS} inner folds" + ", and some to hold out" * bool(
                share
            )
            raise InputError(
                f"{examples.source} has too few {kind}: {training + holdout}, where at least "
                f"{needed} are needed ({uses}). Add rows of that class."
            )
        raise InputError(
            f"This split of {examples.source} leaves {training} {kind} to train on and {holdout} "
            f"held out, where at least {least} and 1 are needed. Change --holdout, or the split's "
            "--time, --ordered or --group (is the file sorted by its label?)."
        )
    if settings.confidence:
        positive = examples.positive[held_out]
        if examples.groups is not None and len(positive):
            groups = examples.groups[held_out]
            positive = positive[
                independent_rows(positive, groups, settings.target, settings.base_rate)
            ]
        certified_rank(
            settings.target, int(positive.sum()), int((~positive).sum()), settings.confidence
        )
