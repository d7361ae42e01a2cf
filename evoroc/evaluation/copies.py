"""Telling copied rows, such as oversampled positives, from rows that repeat by nature.

Copies on both sides of a split let a model pass by memory, so they are made a group.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import pdtrc

from evoroc.evaluation.counts import Expanded
from evoroc.roc.sample import Sample
from evoroc.scoring.fingerprint import row_hashes, share_of_copies
from evoroc.tables.table import Categories, Examples, Table
from evoroc.wording import counted, option

RISK = 0.001
LEAST_SHARE = 0.01  # of a class: fewer copies cannot move its rate by a percentage point
WARNING_SHARE = 0.05
# How far nature may exceed each estimate of chance. Columns depend on each other, and rows
# that are alike tend to share a label; but once one class is copied, the other is suspect.
FOR_DEPENDENCE, FOR_SIGNAL, FOR_SIGNAL_IF_SUSPECT = 3, 10, 2
SURELY_NATURAL = 2  # times what independent columns explain
ROWS_A_VALUE = 4  # enough to know the shares of a block's values
LEAST_MULTIPLES = 20
COMMON_ROWS = 10


@dataclass(frozen=True)
class Copies:
    source: str  # the table's name, for a refusal that copies may be the cause of
    sample: Sample  # with each set of copies in one group
    later: np.ndarray  # a mask over the copies, without their originals
    warnings: list[str]


@dataclass(frozen=True)
class _Repeats:
    """Of one class's distinct rows: how many occur again, and how many would by chance."""

    found: int
    share: float  # of the class's rows, those that repeat an earlier one
    by_columns: float  # if columns were independent
    by_other_class: float  # going by how often they occur in the other class
    multiplied: bool  # every row's count is a multiple of one number

    def exceed(self, chance: float) -> bool:
        return self.share >= LEAST_SHARE and pdtrc(self.found - 1, chance) < RISK

    def are_copies(self, signal: float) -> bool:
        chance = max(FOR_DEPENDENCE * self.by_columns, signal * self.by_other_class)
        return self.multiplied or self.exceed(chance)


def find_copies(examples: Examples, base_rate: float | None) -> Copies:
    sample = Sample(examples.positive, examples.groups, base_rate, examples.weight, examples.value)
    as_it_is = Copies(examples.source, sample, np.zeros(len(sample), bool), [])
    if isinstance(examples, Expanded) or not examples.labelled:
        return as_it_is
    hashes = row_hashes(examples.table, examples.table.values)
    if not (share := share_of_copies(hashes)):
        return as_it_is
    _, first, pattern = np.unique(hashes, return_index=True, return_inverse=True)
    sets = 2 * pattern + sample.positive
    counts = _units_in(sets, sample, 2 * len(first)).reshape(-1, 2).T  # by class, then pattern
    repeats = [_repeats(examples.table.take(first), counts[c], counts[1 - c]) for c in (0, 1)]
    if not any(own.are_copies(FOR_SIGNAL) for own in repeats):
        unexplained = any(own.exceed(SURELY_NATURAL * own.by_columns) for own in repeats)
        warn = unexplained and share >= WARNING_SHARE and sample.groups is None
        return replace(as_it_is, warnings=[_may_be_copies(share)] * warn)

    copied = np.array([[own.are_copies(FOR_SIGNAL_IF_SUSPECT)] for own in repeats]) & (counts > 1)
    # Such as the row of a customer with no history, which both classes have in plenty.
    common = counts >= np.maximum(COMMON_ROWS, LEAST_SHARE * counts.sum(axis=1, keepdims=True))
    rows = np.flatnonzero((copied & ~common.all(axis=0)).T.ravel()[sets])
    if not len(rows):
        return replace(as_it_is, warnings=[_may_be_copies(share)])
    _, original, which = np.unique(sets[rows], return_index=True, return_inverse=True)
    later = np.zeros(len(sample), bool)
    later[np.delete(rows, original)] = True
    groups = _joined(sample.units, rows, rows[original][which])
    source = f"{examples.source}, where a row and its copies are one group,"
    return Copies(source, replace(sample, groups=groups), later, [_warning(sample, later)])


def _units_in(sets: np.ndarray, sample: Sample, size: int) -> np.ndarray:
    """Rows that repeat within one group are together already, so they count once."""
    if sample.groups is not None:
        sets = np.unique(sample.units * size + sets) % size
    return np.bincount(sets, minlength=size)


def _repeats(patterns: Table, own: np.ndarray, other: np.ndarray) -> _Repeats:
    """`own` and `other` count each distinct row in the two classes."""
    present, found = np.flatnonzero(own), int((own > 1).sum())
    share = 1 - len(present) / own.sum()
    both = np.count_nonzero(other[present])
    by_other_class = (both + 1) * len(present) / np.count_nonzero(other)
    by_columns = _chance_repeats(patterns.take(present)) if share >= LEAST_SHARE else found
    multiplied = len(present) >= LEAST_MULTIPLES and np.gcd.reduce(own) > 1
    return _Repeats(found, share, by_columns, by_other_class, multiplied)


def _chance_repeats(distinct: Table) -> float:
    """The sum over n rows of 1 - exp(-n p), where p is the product of its blocks' shares."""
    twins = np.full(len(distinct), float(len(distinct)))
    for block in _blocks(distinct):
        twins *= np.bincount(block)[block] / len(distinct)
        if twins.sum() < RISK:
            break
    return float(-np.expm1(-twins).sum())


def _blocks(table: Table) -> Iterator[np.ndarray]:
    """Codes for runs of neighbouring columns, such as one category's dummies, read as one."""
    block = np.zeros(len(table), np.int64)
    for column, values in table.values.items():
        is_text = isinstance(values, Categories)
        codes = _codes(table.categories(column).codes if is_text else table.numbers(column))
        wider = _codes(block * len(table) + codes)
        if wider.max() > len(table) / ROWS_A_VALUE:
            yield block
            wider = codes
        block = wider
    yield block


def _codes(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]


def _joined(units: np.ndarray, rows: np.ndarray, originals: np.ndarray) -> np.ndarray:
    """Each row's group, once every copy's group is merged with its original's."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = int(units.max()) + 1
    links = coo_array((np.ones(len(rows)), (units[rows], units[originals])), shape=(size, size))
    return np.asarray(connected_components(links, directed=False)[1][units], np.int64)


def _warning(sample: Sample, later: np.ndarray) -> str:
    found = " and ".join(
        f"{count:,} of the {counted(int(members.sum()), kind.removesuffix('s'))}"
        for kind, members in sample.classes.items()
        if (count := int((later & members).sum()))
    )
    share = f"{later.mean():.0%}" if later.mean() >= 0.01 else "Under 1%"
    return (
        f"{share} of the rows are copies of other rows ({found}), far more than chance explains. "
        "A row and its copies stay on one side of every split, and count as one in intervals and "
        "guarantees. If they were oversampled, remove them, or give the true share of positives "
        f"in {option('base_rate')}."
    )


def _may_be_copies(share: float) -> str:
    return (
        f"{share:.0%} of the rows are copies of other rows. If they are the same customers, "
        f"that voids the intervals and any guarantee: remove them, or use {option('group')}."
    )
