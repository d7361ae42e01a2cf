"""The figures of each month, or other period, at the one stored threshold."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, stdtrit

from evoroc.errors import InputError
from evoroc.evaluation.assessment import FEW_ROWS
from evoroc.evaluation.bootstrap import LEVEL
from evoroc.evaluation.groups import MISSING, band_names
from evoroc.evaluation.structure import Period
from evoroc.roc.curve import Curve
from evoroc.roc.guarantee import share_interval, share_of
from evoroc.roc.sample import Sample
from evoroc.scoring.drift import DriftWatch
from evoroc.scoring.stability import LEAST_ROWS
from evoroc.tables.round_cuts import number_cuts
from evoroc.tables.table import Categories, RoleColumn
from evoroc.wording import option, quoted

MOST_PERIODS, BANDS = 36, 12


@dataclass(frozen=True)
class Calendar:
    """The periods of a time column, in order."""

    names: list[str]
    keys: tuple[str, ...] = ()  # of text, one for each period
    ends: tuple[float, ...] = ()  # or else the latest time of each

    @classmethod
    def of(cls, time: RoleColumn) -> "Calendar":
        if isinstance(time.values, Categories):
            return cls._of_texts(time.column.name, time.values)
        known = np.sort(time.values[~np.isnan(time.values)])
        distinct = np.unique(known)
        if time.column.kind == "date":
            names = _date_periods(distinct)
        elif len(distinct) <= MOST_PERIODS:
            names = np.array([f"{own:.15g}" for own in distinct])
        else:
            cuts = number_cuts(known, BANDS - 1, tails=())
            names = np.array(band_names(cuts.tolist(), False))[cuts.searchsorted(distinct)]
        last = np.r_[names[1:] != names[:-1], True][: len(names)]
        return cls(names[last].tolist(), ends=tuple(distinct[last].tolist()))

    @classmethod
    def _of_texts(cls, column: str, cells: Categories) -> "Calendar":
        """Names such as 2025-Q1 are sorted. Any others keep the order of the rows."""
        codes, firsts = np.unique(cells.codes[cells.codes >= 0], return_index=True)
        order = codes[firsts.argsort()].tolist()
        if len(order) > MOST_PERIODS:
            raise InputError(
                f"The {option('time')} column {quoted(column)} has {len(order):,} texts, such as "
                f"{quoted(cells.names[order[0]])}. Write dates as 2024-06-05, or name at most "
                f"{MOST_PERIODS} periods."
            )
        if all(cells.keys[own][:4].isdigit() for own in order):
            order.sort(key=lambda own: (cells.keys[own][:4], len(cells.keys[own]), cells.keys[own]))
        return cls([cells.names[own] for own in order], tuple(cells.keys[own] for own in order))

    def members(self, time: RoleColumn) -> Iterator[tuple[str, np.ndarray]]:
        """Each period with a mask of its rows, and then the rows that have no time."""
        if isinstance(cells := time.values, Categories):
            places = (self.keys.index(key) if key in self.keys else -1 for key in cells.keys)
            codes = np.array([*places, -1])[cells.codes]
        else:
            codes = np.where(np.isnan(cells), -1, np.searchsorted(self.ends, cells))
        for code, name in (*enumerate(self.names), (-1, MISSING)):
            yield name, codes == code


def _date_periods(rising: np.ndarray) -> np.ndarray:
    """The name of each date's period: its month, unless that gives too many or hides a few days."""
    days = np.floor(rising).astype(np.int64).astype("datetime64[D]")
    months, years = days.astype("datetime64[M]"), days.astype("datetime64[Y]").astype(str)
    day_count, month_count = len(np.unique(days)), len(np.unique(months))
    if month_count < day_count <= BANDS:
        return days.astype(str)
    if month_count == 1 < day_count:
        mondays = days - (days.astype(np.int64) + 3) % 7
        return np.strings.add("week of ", mondays.astype(str))
    if month_count <= MOST_PERIODS:
        return months.astype(str)
    quarter = np.strings.add("-Q", (months.astype(np.int64) % 12 // 3 + 1).astype(str))
    quarters = np.strings.add(years, quarter)
    return quarters if len(np.unique(quarters)) <= MOST_PERIODS else years


def period_figures(
    name: str,
    scores: np.ndarray,
    sample: Sample,
    labelled: bool,
    threshold: float,
    watch: DriftWatch,
) -> Period:
    """`sample` has any base rate in its weights, so that each period has a rate of its own."""
    flags, everyone, heads = scores >= threshold, np.ones(len(scores), bool), sample.by_heads
    period: Period = {
        "period": name,
        "rows": len(sample),
        "positives": sample.positives if labelled else None,
        "flagged": None,
        "ca": None,
        "precision": None,
        "gini": None,
        "score_psi": None,
        "intervals": {},
    }
    for rate, counted, rows, hits in (
        ("flagged", heads, everyone, flags),
        ("ca", sample, sample.positive, flags),
        ("precision", heads, flags, sample.positive),
    ):
        if counted.effective_units(rows) and (labelled or rate == "flagged"):
            period[rate] = share_of(counted, rows, hits)  # type: ignore[literal-required]
            period["intervals"][rate] = list(share_interval(counted, rows, hits, LEVEL))
    if period["ca"] is not None and sample.negatives:
        period["gini"], limits = gini_with_interval(scores, sample)
        period["intervals"] |= {"gini": limits} if limits else {}
    if len(sample) >= LEAST_ROWS:
        period["score_psi"], limits = watch.part_psi(scores, heads, LEVEL)
        period["intervals"]["score_psi"] = limits
    return period


def gini_with_interval(scores: np.ndarray, sample: Sample) -> tuple[float, list[float] | None]:
    """DeLong's variance with each group's rows summed, on the logit of the AUC.

    There is no interval where a class is too small, or where the classes do not overlap.
    """
    curve = Curve.of(scores, sample)
    area, units = curve.area, min(map(sample.effective_units, sample.classes.values()))
    if units < FEW_ROWS or not 1e-9 < area < 1 - 1e-9:
        return 2 * area - 1, None
    place, alarms = (-curve.scores).searchsorted(-scores), curve.alarms / curve.negatives
    outscored = 1 - (alarms[place] + alarms[place + 1]) / 2  # the negatives under a positive
    outscoring = (curve.cas[place] + curve.cas[place + 1]) / 2
    influence = np.where(
        sample.positive,
        (outscored - area) / curve.won[-1],
        (outscoring - area) / curve.negatives,
    )
    weight = 1 if sample.weighted_value is None else sample.weighted_value
    variance = (np.bincount(sample.units, influence * weight) ** 2).sum() * units / (units - 1)
    reach = stdtrit(units - 1, (1 + LEVEL) / 2) * math.sqrt(variance) / (area * (1 - area))
    return 2 * area - 1, [float(2 * expit(logit(area) + side * reach) - 1) for side in (-1, 1)]
