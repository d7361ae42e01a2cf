"""The training rows, their inner folds, and the logistic fit that those folds tune."""

from dataclasses import dataclass

import numpy as np

from evoroc.gradient.descent import Rows
from evoroc.gradient.logistic import (
    UNTUNED_RIDGE,
    Logistic,
    cross_validated,
    fit_logistic,
)
from evoroc.roc.sample import Sample
from evoroc.roc.splits import every_fold_has_both, random_holdout, stratified_folds
from evoroc.runtime.threads import on_threads
from evoroc.settings import INNER_FOLDS
from evoroc.tables.table import Table

# Inner folds use a sample once it can be this large and still hold this many of each class.
# By then little overfits, and every running fold costs a copy of its rows.
SAMPLE_ROWS = 150_000
SAMPLE_OF_A_CLASS = 5_000


@dataclass(frozen=True)
class InnerFolds:
    fold_of: np.ndarray  # -1 for a row outside the sample

    def seen(self, rows: Rows, fold: int) -> Rows:
        return rows.take(np.flatnonzero((self.fold_of != fold) & (self.fold_of >= 0)))

    def unseen(self, rows: Rows, fold: int) -> Rows:
        return rows.take(np.flatnonzero(self.fold_of == fold))


@dataclass(frozen=True)
class TrainingSet:
    """The only rows that anything is learned from, positives first."""

    table: Table
    sample: Sample
    seed: int
    threads: int

    @classmethod
    def of(
        cls, table: Table, sample: Sample, chosen: np.ndarray, seed: int, threads: int
    ) -> "TrainingSet":
        rows = np.concatenate([np.flatnonzero(chosen & own) for own in sample.classes.values()])
        return cls(table.take(rows), sample.take(rows), seed, threads)

    @property
    def positive(self) -> np.ndarray:
        return self.sample.positive

    @property
    def positives(self) -> int:
        return self.sample.positives

    def inner_folds(self) -> InnerFolds | None:
        """None where some fold would lack a class."""
        sample = self.sample
        fold_of = stratified_folds(sample, INNER_FOLDS, self.seed)
        rarer = min(sample.positives, sample.negatives)
        if (share := max(SAMPLE_ROWS / len(sample), SAMPLE_OF_A_CLASS / rarer)) < 1:
            fold_of[~random_holdout(Sample(sample.positive), share, self.seed)] = -1
        usable = fold_of >= 0
        if every_fold_has_both(sample.take(usable), fold_of[usable], INNER_FOLDS):
            return InnerFolds(fold_of)
        return None


def tuned_logistic(
    rows: Rows, folds: InnerFolds | None, threads: int
) -> tuple[Logistic, list[Logistic]]:
    """The fit to all rows at the cross-validated ridge, and each fold's fit at that ridge."""
    if folds is None:
        return fit_logistic(rows, UNTUNED_RIDGE), []
    pairs = on_threads(
        lambda f: (folds.seen(rows, f), folds.unseen(rows, f)), range(INNER_FOLDS), threads
    )
    fits = cross_validated(list(pairs), threads)
    start = np.mean([fit.parameters for fit in fits], axis=0)
    return fit_logistic(rows, fits[0].ridge, start), fits
