"""The rates within each region, age band or other group of rows."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from evoroc.evaluation.bootstrap import LEVEL
from evoroc.evaluation.structure import Group
from evoroc.roc.curve import Curve
from evoroc.roc.guarantee import beta_interval
from evoroc.roc.sample import Sample
from evoroc.tables.round_cuts import date_cuts, number_cuts
from evoroc.tables.table import Categories, RoleColumn
from evoroc.tables.written import written

LEAST_ROWS = 30
MOST_GROUPS = 50
MOST_VALUES, BANDS = 12, 5  # a number with more values is cut into bands
POOLED, MISSING = "(others)", "(missing)"


class Shares(NamedTuple):
    """Some rows' share of all rows, of the positives and of the negatives."""

    rows: float
    positives: float
    negatives: float
    precision: float


def shares_of(members: np.ndarray, sample: Sample) -> Shares:
    curve = Curve.of(members.astype(np.float64), sample)
    cut = curve.cut_at(1)
    return Shares(float(curve.shares(cut)), curve.ca(cut), 1 - curve.cr(cut), curve.precision(cut))


def by_group(
    by: RoleColumn, chosen: np.ndarray | slice, flags: np.ndarray, sample: Sample
) -> list[Group]:
    """`flags` and `sample` are of the `chosen` rows of the column."""
    codes, names = _coded(by)
    codes = codes[chosen]
    counts = np.bincount(codes + 1, minlength=len(names) + 1)[1:]
    largest = np.argsort(-counts, kind="stable")[:MOST_GROUPS]
    own = np.sort(largest[counts[largest] >= LEAST_ROWS]).tolist()
    if isinstance(by.values, Categories):
        own.sort(key=lambda code: names[code].casefold())
    groups = [(names[code], codes == code) for code in own]
    groups += [(POOLED, (codes >= 0) & ~np.isin(codes, own)), (MISSING, codes < 0)]
    return [_group(name, members, flags, sample) for name, members in groups if members.any()]


def _coded(by: RoleColumn) -> tuple[np.ndarray, list[str]]:
    """Each row's place among the names, or -1."""
    if isinstance(by.values, Categories):
        return by.values.codes, list(by.values.names)
    gaps, is_date = np.isnan(by.values), by.column.kind == "date"
    known = np.sort(by.values[~gaps])
    if len(distinct := np.unique(known)) <= MOST_VALUES:
        names = [written(value, is_date) for value in distinct.tolist()]
        if by.column.unit == "truth":
            names = ["yes" if value else "no" for value in distinct]
        return np.where(gaps, -1, distinct.searchsorted(by.values)), names
    cuts = (date_cuts if is_date else number_cuts)(known, BANDS - 1, tails=())
    above, upto = ("from", "before") if is_date else ("above", "up to")
    names = [
        ", ".join([f"{above} {low}"] * bool(low) + [f"{upto} {high}"] * bool(high)) or "any value"
        for low, high in pairwise([None, *(written(cut, is_date) for cut in cuts), None])
    ]
    return np.where(gaps, -1, cuts.searchsorted(by.values, "right" if is_date else "left")), names


def _group(name: str, members: np.ndarray, flags: np.ndarray, sample: Sample) -> Group:
    """As ratios of shares of the whole sample, which alone knows what each row stands for."""
    whole, flagged = shares_of(members, sample), shares_of(members & flags, sample)
    rates = {
        "flagged": min(1.0, flagged.rows / whole.rows) if whole.rows else None,
        "ca": min(1.0, flagged.positives / whole.positives) if whole.positives else None,
        "cr": max(0.0, 1 - flagged.negatives / whole.negatives) if whole.negatives else None,
    }
    counted = {
        "flagged": members,
        "ca": members & sample.positive,
        "cr": members & ~sample.positive,
    }
    intervals = {
        rate: list(
            beta_interval(
                value,
                (sample if rate == "ca" else sample.by_heads).effective_units(counted[rate], flags),
                LEVEL,
            )
        )
        for rate, value in rates.items()
        if value is not None
    }
    if sample.base_rate and len(intervals) == len(rates):  # its rows are no sample of the group
        limits = zip(intervals["ca"], intervals["cr"][::-1], strict=True)
        share = whole.precision
        intervals["flagged"] = [share * ca + (1 - share) * (1 - cr) for ca, cr in limits]
    return {
        "group": name,
        "rows": int(members.sum()),
        "positives": int(counted["ca"].sum()),
        "flagged": rates["flagged"],
        "ca": rates["ca"],
        "cr": rates["cr"],
        "intervals": intervals,
    }
