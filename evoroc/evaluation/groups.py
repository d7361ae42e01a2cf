"""The rates within each region, age band or other group of rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from evoroc.evaluation.bootstrap import LEVEL
from evoroc.evaluation.structure import Group
from evoroc.roc.curve import Curve
from evoroc.roc.guarantee import beta_interval, share_interval, share_of
from evoroc.roc.sample import Sample
from evoroc.scoring.fairness import ImpactRules
from evoroc.tables.round_cuts import date_cuts, number_cuts
from evoroc.tables.table import Categories, RoleColumn
from evoroc.tables.words import fold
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


@dataclass(frozen=True)
class Grouping:
    """A column's groups: its categories, its few values, or bands of its many."""

    codes: np.ndarray  # each row's place among the names, or -1
    names: list[str]  # in the order that they are listed in

    @classmethod
    def of(cls, by: RoleColumn, rules: ImpactRules | None = None) -> "Grouping":
        if isinstance(cells := by.values, Categories):
            order = sorted(range(len(cells.names)), key=lambda code: cells.names[code].casefold())
            return cls(np.r_[np.argsort(order), -1][cells.codes], [cells.names[c] for c in order])
        rules, key = rules or ImpactRules(), fold(by.column.name)
        cuts = next((np.array(own) for name, own in rules.cuts.items() if fold(name) == key), None)
        gaps, is_date = np.isnan(cells), by.column.kind == "date"
        distinct = np.unique(known := np.sort(cells[~gaps]))
        if cuts is None and (len(distinct) <= MOST_VALUES or key in map(fold, rules.categorical)):
            names = [written(value, is_date) for value in distinct.tolist()]
            if by.column.unit == "truth":
                names = ["yes" if value else "no" for value in distinct]
            return cls(np.where(gaps, -1, distinct.searchsorted(cells)), names)
        if cuts is None:
            cuts = (date_cuts if is_date else number_cuts)(known, BANDS - 1, tails=())
        codes = cuts.searchsorted(cells, "right" if is_date else "left")
        return cls(np.where(gaps, -1, codes), band_names(cuts.tolist(), is_date))

    def take(self, rows: np.ndarray | slice) -> "Grouping":
        return Grouping(self.codes[rows], self.names)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]

    @cached_property
    def large(self) -> list[int]:
        """The groups that have enough rows to be judged."""
        largest = np.argsort(-self.sizes, kind="stable")[:MOST_GROUPS]
        return list(np.sort(largest[self.sizes[largest] >= LEAST_ROWS]).tolist())

    @cached_property
    def judged(self) -> np.ndarray:
        """Each row's place among the `large` groups, or -1."""
        places = np.full(len(self.names) + 1, -1)
        places[self.large] = range(len(self.large))
        return np.asarray(places[self.codes])

    def rates(self, flags: np.ndarray, sample: Sample) -> list[Group]:
        """Of the large groups, then of the others pooled, and of the rows in none."""
        groups = [(self.names[code], self.codes == code) for code in self.large]
        groups += [(POOLED, (self.codes >= 0) & (self.judged < 0)), (MISSING, self.codes < 0)]
        return [_group(name, rows, flags, sample) for name, rows in groups if rows.any()]


def band_names(cuts: Sequence[float], is_date: bool) -> list[str]:
    above, upto = ("from", "before") if is_date else ("above", "up to")
    return [
        ", ".join([f"{above} {low}"] * bool(low) + [f"{upto} {high}"] * bool(high)) or "any value"
        for low, high in pairwise([None, *(written(cut, is_date) for cut in cuts), None])
    ]


def _group(name: str, members: np.ndarray, flags: np.ndarray, sample: Sample) -> Group:
    """As ratios of shares of the whole sample, which alone knows what each row stands for."""
    if not sample.positives:  # there are no outcomes
        return {
            "group": name,
            "rows": int(members.sum()),
            "positives": None,
            "flagged": share_of(sample, members, flags),
            "ca": None,
            "cr": None,
            "intervals": {"flagged": list(share_interval(sample, members, flags, LEVEL))},
        }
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
