"""The cuts that a scorecard may make, and the quadratic that stands for the deviance of any set."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from evoroc.models.scorecard.fine_bins import FineBins, FineColumn
from evoroc.models.scorecard.kernel import sums_above
from evoroc.models.scorecard.smoothing import Smooth
from evoroc.models.scorecard.stepwise import Cuts, gains

MOST_COLUMNS = 30  # that stay in the running, unless more cuts than this are allowed
# In deviance. A cut must also add CUT_SHARE of all that the smooth fit explains.
CUT_CHARGE, CUT_SHARE, COLUMN_CHARGE, TURN_CHARGE = 0.25, 0.002, 4.0, 8.0
RIDGE = 1.0  # on each jump
APART_RIDGE = 0.5  # draws the bin of a gap or a code toward its column's mean
LEAST_CURVATURE = 1e-4


@dataclass(frozen=True)
class Ranked:
    """The strongest columns, each with its bins in a row, so that every cut parts low from high.

    A number's bins keep their order, and a category's go from the safest to the riskiest.
    """

    kept: list[int]  # their places among all columns
    columns: list[FineColumn]
    orders: list[np.ndarray]  # each one's bin at each rank
    ranks: np.ndarray  # uint8, (columns, rows)

    @classmethod
    def of(cls, bins: FineBins, effects: np.ndarray, saved: np.ndarray | None) -> "Ranked":
        """`effects` and `saved` have an entry for each fine bin. Some card can give the latter."""
        smooth, given = map(bins.by_column, (effects, 0 * effects if saved is None else saved))
        spreads = [
            np.inf if column.required or np.ptp(must) else column.variance(own)
            for column, own, must in zip(bins.columns, smooth, given, strict=True)
        ]
        most = max(MOST_COLUMNS, bins.max_cuts, spreads.count(np.inf))
        kept = sorted(np.argsort(np.negative(spreads), kind="stable")[:most].tolist())
        columns, ranks = [bins.columns[c] for c in kept], bins.codes[kept]
        orders = [_order(bins.columns[c], smooth[c], given[c], bins.min_bin) for c in kept]
        for column, own, order in zip(columns, ranks, orders, strict=True):
            if column.is_category:
                own[:] = order.argsort().astype(np.uint8).take(own)
        return cls(kept, columns, orders, ranks)

    @cached_property
    def first(self) -> np.ndarray:
        """Each column's first cut, which all rows are above, and then the number of cuts."""
        return np.cumsum([0, *map(len, self.orders)])

    def sums(self, amounts: np.ndarray | None) -> np.ndarray:
        """For each cut, of the rows above it. None counts them."""
        pairs = zip(self.ranks, self.orders, strict=True)
        by_rank = (np.bincount(ranks, amounts, len(order)) for ranks, order in pairs)
        return np.concatenate([own[::-1].cumsum()[::-1] for own in by_rank])


def curvatures_of(log_odds: np.ndarray, weight: np.ndarray) -> np.ndarray:
    probabilities = expit(log_odds)
    return np.asarray(weight * np.maximum(probabilities * (1 - probabilities), LEAST_CURVATURE))


def cuts_of(
    ranked: Ranked, bins: FineBins, smooth: Smooth, weight: np.ndarray, factor: float
) -> Cuts:
    """The deviance of the smoothed labels, to second order around the smooth fit."""
    columns, first, curvatures = (
        ranked.columns,
        ranked.first,
        curvatures_of(smooth.log_odds, weight),
    )
    centred = smooth.log_odds - np.average(smooth.log_odds, weights=curvatures)
    pulls = curvatures * centred + weight * (smooth.labels - expit(smooth.log_odds))
    pulls -= curvatures * (pulls.sum() / curvatures.sum())
    gram = sums_above(ranked.ranks, first, curvatures)
    gram -= np.outer(gram[0], gram[0] / gram[0, 0])  # the constant is free
    gram.flat[:: len(gram) + 1] += RIDGE
    below, mergeable = [], []
    for column, order, begin in zip(columns, ranked.orders, first, strict=False):
        ranks, block = np.arange(len(order)), slice(begin, begin + len(order))
        shares = column.shares[order] * (ranks < column.mergeable)
        below.append(shares.cumsum() - shares)
        mergeable.append(shares.sum())
        if column.apart:
            from_mean = (ranks[column.mergeable :, None] >= ranks) - 1 + below[-1] / mergeable[-1]
            gram[block, block] += APART_RIDGE * from_mean.T @ from_mean
    cuts = Cuts(
        column=np.repeat(np.arange(len(columns)), np.diff(first)),
        below=np.concatenate(below),
        gram=gram,
        moments=ranked.sums(pulls),
        first=first,
        apart=first[:-1] + [column.mergeable for column in columns],
        mergeable=np.array(mergeable),
        signs=np.array([1 if column.is_category else column.sign for column in columns]),
        anchors=np.zeros(len(columns), np.int64),
        spare=0,
        max_cuts=bins.max_cuts,
        min_bin=bins.min_bin,
        factor=factor,
        cut_charge=CUT_CHARGE + CUT_SHARE * float(curvatures @ centred**2),
        column_charge=COLUMN_CHARGE * smooth.trust**2,  # as the labels' noise goes
        turn_charge=TURN_CHARGE,
    )
    return _with_fallbacks(cuts, columns)


def _with_fallbacks(cuts: Cuts, columns: Sequence[FineColumn]) -> Cuts:
    """Those are the best cuts on their own, in the allowed direction if there is one."""
    empty = np.zeros((2, cuts.max_cuts), np.int32)
    lawful, free = gains(cuts, empty), gains(cuts._replace(signs=0 * cuts.signs), empty)
    merits = np.lexsort((-free, np.isfinite(free), lawful)).argsort()
    anchors = cuts.anchors.copy()
    for own in np.flatnonzero([column.required for column in columns]):
        begin, apart, end = cuts.first[own], cuts.apart[own], cuts.first[own + 1]
        anchors[own] = apart if apart < end else begin + merits[begin:end].argmax()
    return cuts._replace(anchors=anchors, spare=int(merits.argmax()))


def _order(column: FineColumn, smooth: np.ndarray, saved: np.ndarray, min_bin: float) -> np.ndarray:
    order = np.arange(len(smooth))
    if column.is_category:
        own = slice(column.mergeable)
        order[own] = np.lexsort((smooth[own], saved[own]))
        if not column.apart and not column.open_cuts(min_bin, order).any():
            order = column.shares.argsort(kind="stable")  # one category has nearly all rows
    return order
