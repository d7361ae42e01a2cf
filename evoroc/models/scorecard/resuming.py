"""A saved scorecard as the start of a search. A person may have edited it since."""

from dataclasses import replace
from typing import cast

import numpy as np

from evoroc.models.base import Fitted
from evoroc.models.questions.steering import Steering
from evoroc.models.scorecard.bins import Ranges
from evoroc.models.scorecard.fine_bins import FineBins
from evoroc.models.scorecard.model import Scorecard
from evoroc.models.scorecard.options import MOST_CUTS
from evoroc.models.scorecard.rows import BinnedRows
from evoroc.models.scorecard.stepwise import fitted_cards
from evoroc.tables.table import Table


def with_saved_cuts(steering: Steering, bins: FineBins, start: Fitted) -> Steering:
    """The same object, if the fine bins have all of the start's cuts or may have no others."""
    fine = {c.binned.column: c.binned.cuts for c in bins.columns if isinstance(c.binned, Ranges)}
    wider = {
        own.column: np.union1d(fine[own.column], own.cuts[:MOST_CUTS])
        for own in cast(Scorecard, start.basis).columns
        if isinstance(own, Ranges) and not set(own.cuts) <= set(fine.get(own.column, own.cuts))
    }
    return replace(steering, cuts=wider | dict(steering.cuts)) if wider else steering


def saved_by_bin(start: Fitted, bins: FineBins, table: Table) -> np.ndarray:
    """Its weight for each fine bin. One without rows gets that of a bin that it must share."""
    saved = {b.column: (b, own) for b, own in cast(Scorecard, start.basis).by_column(start.weights)}
    amounts = np.zeros(bins.first[-1])
    for column, codes, own in zip(bins.columns, bins.codes, bins.by_column(amounts), strict=True):
        if column.binned.column in saved:
            binned, weights = saved[column.binned.column]
            if isinstance(binned, Ranges) and isinstance(fine := column.binned, Ranges):
                own[: column.mergeable] = weights[
                    np.searchsorted(binned.cuts, [*fine.cuts, np.inf])
                ]
            elif not isinstance(binned, Ranges):
                own[0] = weights[binned.other]
            filled, rows = np.unique(codes, return_index=True)
            read = column.is_category | (filled >= column.mergeable)
            own[filled[read]] = weights[binned.bins(table.take(rows[read]))]
    return amounts


def saved_card(by_bin: np.ndarray, rows: BinnedRows) -> np.ndarray:
    """As it was saved, if that keeps the limits; or else fitted anew to the cuts that do."""
    cuts, ranked = rows.cuts, rows.ranked
    amounts = rows.bins.by_column(by_bin)
    by_rank = [amounts[c][order] for c, order in zip(ranked.kept, ranked.orders, strict=True)]
    jumps = np.concatenate([np.diff(own, prepend=own[0]) for own in by_rank])
    wishes = np.flatnonzero(jumps).astype(np.int32)[None]
    # With the least deviance at the saved jumps, a fit changes only what breaks a limit.
    at_saved = cuts._replace(moments=cuts.gram @ jumps / cuts.factor)
    [card] = fitted_cards(at_saved, wishes, at_saved.moments[None])
    same = np.array_equal(np.bincount(card[0], card[1], len(jumps)), jumps)
    return np.asarray(card.ravel() if same else rows.with_fitted_points(wishes)[0])
