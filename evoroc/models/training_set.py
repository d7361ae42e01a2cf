"""The training rows, their inner folds, and the logistic fit that those folds tune."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from evoroc.gradient.descent import Rows
from evoroc.gradient.logistic import (
    UNTUNED_RIDGE,
    Logistic,
    cross_validated,
    fit_logistic,
)
from evoroc.models.base import Fitted
from evoroc.models.gam.model import Gam
from evoroc.models.linear.fit import fit_linear
from evoroc.roc.sample import Sample
from evoroc.roc.splits import every_fold_has_both, random_holdout, stratified_folds
from evoroc.runtime.threads import on_threads
from evoroc.settings import INNER_FOLDS
from evoroc.tables.schema import Column
from evoroc.tables.special import with_codes
from evoroc.tables.table import Categories, Examples, Table

# Inner folds use a sample once it can be this large and still hold this many of each class.
# By then little overfits, and every running fold costs a copy of its rows.
SAMPLE_ROWS = 150_000
SAMPLE_OF_A_CLASS = 5_000


@dataclass(frozen=True)
class InnerFolds:
    fold_of: np.ndarray  # -1 for a row outside the sample

    def seen_rows(self, fold: int) -> np.ndarray:
        return np.flatnonzero((self.fold_of != fold) & (self.fold_of >= 0))

    def unseen_rows(self, fold: int) -> np.ndarray:
        return np.flatnonzero(self.fold_of == fold)

    def seen(self, rows: Rows, fold: int) -> Rows:
        return rows.take(self.seen_rows(fold))

    def unseen(self, rows: Rows, fold: int) -> Rows:
        return rows.take(self.unseen_rows(fold))


@dataclass(frozen=True)
class StraightLine:
    """Logistic regression on the linear basis, and every row's log odds by it."""

    fitted: Fitted
    log_odds: np.ndarray
    fold_log_odds: list[np.ndarray]  # by the fit without each inner fold


@dataclass(frozen=True)
class TrainingSet:
    """The only rows that anything is learned from, positives first."""

    table: Table
    sample: Sample
    seed: int
    threads: int
    columns: Mapping[str, Column] = field(default_factory=dict)  # how each was read
    # Where the table has formulas: for each inner fold, the table with those found without it.
    fold_tables: tuple[Table, ...] = ()
    plain: "TrainingSet | None" = None  # and these rows without any
    shared: dict[object, Any] = field(default_factory=dict, init=False)  # work that kinds share

    @classmethod
    def of(
        cls, examples: Examples, sample: Sample, chosen: np.ndarray, seed: int, threads: int
    ) -> "TrainingSet":
        rows = np.concatenate([np.flatnonzero(chosen & own) for own in sample.classes.values()])
        columns = {column.name: column for column in examples.schema.columns}
        # A dropped column is still read where it holds the rows' values.
        dropped = {name for name, column in columns.items() if column.reason}
        table = with_codes(examples.table, (c for c in columns.values() if not c.reason))
        table = replace(table, values={n: v for n, v in table.values.items() if n not in dropped})
        return cls(table.take(rows), sample.take(rows), seed, threads, columns)

    @property
    def positive(self) -> np.ndarray:
        return self.sample.positive

    @property
    def positives(self) -> int:
        return self.sample.positives

    def take(self, rows: np.ndarray) -> "TrainingSet":
        """`rows` is ascending."""
        tables = tuple(table.take(rows) for table in self.fold_tables)
        table, sample = self.table.take(rows), self.sample.take(rows)
        return replace(self, table=table, sample=sample, fold_tables=tables, plain=None)

    def rows(self, basis: Gam) -> Rows:
        return Rows.of(basis.tiled(self.table), self.sample, basis.signs(self.columns))

    def narrowed(self, most: int) -> "TrainingSet":
        """A copy, with only the `most` columns that alone say most about the outcome."""
        names = list(self.table.values)
        if len(names) > most:
            names = sorted(names, key=lambda name: -_dependence(self.table, name, self.positive))
        table = Table({name: self.table.column(name) for name in names[:most]}, len(self.table))
        return replace(self, table=table, fold_tables=(), plain=None)

    def in_fold(self, fold: int) -> "TrainingSet":
        """All rows, with only those formulas that were found without this inner fold."""
        if not self.fold_tables:
            return self
        return replace(self, table=self.fold_tables[fold], fold_tables=())

    @cached_property
    def line(self) -> StraightLine:
        """Without formulas."""
        if self.plain:
            return self.plain.line
        basis = fit_linear(self.table, self.threads)
        rows = self.rows(basis)
        fit, fold_fits = tuned_logistic(rows, self.inner_folds(), self.threads)
        log_odds = [rows.scores(each.parameters) for each in (fit, *fold_fits)]
        return StraightLine(Fitted(basis, fit.weights), log_odds[0], log_odds[1:])

    def parted(self, fold: int) -> tuple["TrainingSet", "TrainingSet"]:
        """The rows outside an inner fold and those in it, with formulas from the former alone."""
        folds, own = self.inner_folds(), self.in_fold(fold)
        assert folds is not None
        return own.take(folds.seen_rows(fold)), own.take(folds.unseen_rows(fold))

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


@dataclass(frozen=True)
class FoldFits:
    """A basis and its logistic fit for each inner fold, both made without that fold."""

    rows: list[tuple[Rows, Rows]]  # seen and unseen
    fits: list[Logistic]

    @classmethod
    def of(cls, training: TrainingSet, fit: Callable[[TrainingSet], Gam]) -> "FoldFits":
        def rows(fold: int) -> tuple[Rows, Rows]:
            parts = training.parted(fold)
            basis = fit(parts[0])
            return parts[0].rows(basis), parts[1].rows(basis)

        if fit not in training.shared:
            pairs = list(on_threads(rows, range(INNER_FOLDS), training.threads))
            training.shared[fit] = cls(pairs, cross_validated(pairs, training.threads))
        return cast(FoldFits, training.shared[fit])

    def log_odds(self) -> list[np.ndarray]:
        """Of each fold's unseen rows."""
        pairs = zip(self.rows, self.fits, strict=True)
        return [r.cells.exact_scores(fit.weights) + fit.parameters[-1] for (_, r), fit in pairs]


def _dependence(table: Table, name: str, positive: np.ndarray) -> float:
    """The chi-square of the outcome over a column's categories or deciles, in standard errors."""
    if isinstance(cells := table.column(name), Categories):
        codes = cells.codes + 1
    else:
        codes = np.sort(cells)[:: max(1, len(cells) // 10)].searchsorted(cells)
    rows, share = np.bincount(codes), positive.mean()
    excess = np.bincount(codes, positive - share)[rows > 0]
    statistic = (excess**2 / rows[rows > 0]).sum() / (share * (1 - share))
    return float((statistic - len(excess) + 1) / np.sqrt(2 * len(excess)))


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
