"""Choosing the held-out rows, and refusing early where either side has too few."""

import math

import numpy as np

from evoroc.errors import InputError
from evoroc.evaluation.assessment import FEW_ROWS
from evoroc.models.training_set import TrainingSet
from evoroc.roc.sample import Sample
from evoroc.roc.splits import latest_holdout, random_holdout
from evoroc.settings import INNER_FOLDS, Settings
from evoroc.tables.table import Examples
from evoroc.wording import counted, option, quoted


def groups_were_named(examples: Examples) -> bool:
    """By the user, rather than found from repeated ids or from copies."""
    schema = examples.schema
    return examples.groups is not None and schema.column_for("group") not in (None, schema.id)


def choose_holdout(
    sample: Sample, times: np.ndarray | None, settings: Settings, named_groups: bool
) -> np.ndarray:
    if settings.holdout == 0:
        return np.zeros(len(sample), bool)
    if times is None:
        return random_holdout(sample, settings.holdout, settings.seed)
    tie_seed = None if named_groups else settings.seed
    return latest_holdout(sample, settings.holdout, times, tie_seed)


def check_enough(
    source: str, sample: Sample, held_out: np.ndarray, settings: Settings, least: int
) -> None:
    """`least` rows of each class must be left to train on."""
    share = settings.holdout
    needed = max(math.ceil(least / (1 - share)), math.floor(0.5 / share) + 1 if share else 0)
    for kind, members in sample.classes.items():
        training, holdout = int((members & ~held_out).sum()), int((members & held_out).sum())
        if training >= least and (holdout or not share):
            continue
        if training + holdout < needed:
            uses = f"one for each of {INNER_FOLDS} inner folds" + ", and some to hold out" * bool(
                share
            )
            raise InputError(
                f"{source} has too few {kind}: {training + holdout}, where at least "
                f"{needed} are needed ({uses}). Add rows of that class."
            )
        raise InputError(
            f"This split of {source} leaves {training} {kind} to train on and {holdout} "
            f"held out, where at least {least} and 1 are needed. Change {option('holdout')}, or "
            f"the split's {option('time')}, {option('ordered')} or {option('group')} "
            "(is the file sorted by its label?)."
        )
    if settings.confidence:
        settings.target.kind.certifiable(sample.take(held_out), settings.confidence)


def check_values(examples: Examples, training: TrainingSet, held_out: np.ndarray) -> list[str]:
    """Every search and the holdout need a positive that has a value. Warns where they have few."""
    if examples.value is None or training.sample.value is None:
        return []
    worthwhile = examples.positive & (examples.value > 0)
    in_training, folds = training.positive & (training.sample.value > 0), training.inner_folds()
    parts = [in_training[folds.seen_rows(fold)] for fold in range(INNER_FOLDS) if folds]
    parts += [in_training, worthwhile[held_out] if held_out.any() else in_training]
    problem = (
        f"{examples.source}: the {option('value')} column {quoted(examples.counted_by['value'])} "
        f"is above 0 for only {counted(int(worthwhile.sum()), 'positive row')}"
    )
    if not all(part.any() for part in parts):
        raise InputError(
            f"{problem}, too few for the holdout and each inner fold to have one. Name a column "
            "of what every row is worth, or add rows."
        )
    few = parts[-1].sum() < FEW_ROWS and not worthwhile[examples.positive].all()
    return [f"{problem}, so a handful of rows decides the value that is reached."] * bool(few)
