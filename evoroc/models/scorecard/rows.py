"""Training rows in fine bins, with all that is known of them before a search."""

import math

import numpy as np
from scipy.special import expit

from evoroc.models.base import Fitted
from evoroc.models.scorecard.fine_bins import FineBins, FineColumn
from evoroc.models.scorecard.kernel import sums_above
from evoroc.models.scorecard.model import Scale, Scorecard
from evoroc.models.scorecard.smoothing import smooth_fit
from evoroc.models.scorecard.stepwise import Cuts, fitted_card, gains, stepwise_card
from evoroc.roc.sample import Sample

MOST_COLUMNS = 30  # that stay in the running, unless more cuts than this are allowed
LINE_SHARE = 0.25  # of the linear model in the smooth log odds
# A row's outcome is mixed with its smooth probability, which counts as much at this many positives.
SMOOTHING_POSITIVES = 2000
CUT_CHARGE, TURN_CHARGE = 2.0, 8.0  # in deviance
RIDGE = 0.5  # on each jump
APART_RIDGE = 0.5  # draws the bin of a gap or a code toward its column's mean
NEWTON_STEPS = 20


class BinnedRows:
    """A card here is as in stepwise.py, flattened. Its cuts lie between `ranks`: a number's bins
    in their own order, or a category's from the safest to the riskiest.
    """

    def __init__(
        self,
        bins: FineBins,
        sample: Sample,
        line: np.ndarray,
        scale: Scale,
        saved: np.ndarray | None = None,
    ) -> None:
        """`line` holds the rows' log odds by the linear model, and `saved` a saved scorecard's
        weight for each fine bin, which some card must be able to give.
        """
        self.bins, self.sample, self.scale = bins, sample, scale
        self.weight = _as_evidence(sample)
        smooth = smooth_fit(bins, sample.positive, self.weight)
        self.log_odds = smooth.log_odds + LINE_SHARE * (line - smooth.log_odds)
        probabilities, rarer = expit(self.log_odds), min(sample.positives, sample.negatives)
        trust = rarer / (rarer + SMOOTHING_POSITIVES)
        self.labels = probabilities + trust * (sample.positive - probabilities)

        effects = np.split(smooth.effects, bins.first[1:-1])
        given = np.split(0 * smooth.effects if saved is None else saved, bins.first[1:-1])
        self.kept = _strongest(bins, effects, given)
        self.columns = [bins.columns[c] for c in self.kept]
        self._orders = [
            _order(bins.columns[c], effects[c], given[c], bins.min_bin) for c in self.kept
        ]
        self.ranks = bins.codes[self.kept]
        for column, ranks, order in zip(self.columns, self.ranks, self._orders, strict=True):
            if column.is_category:
                ranks[:] = order.argsort().astype(np.uint8).take(ranks)

        self.cuts = self._cuts_around(self.log_odds)
        card = stepwise_card(self.cuts)
        # The quadratic is only near the deviance, so one exact fit sets the scale of all points.
        slope = self.calibration(self.totals(card) / scale.factor)[0]
        self.cuts = self.cuts._replace(gram=self.cuts.gram / slope)
        self.stepwise = fitted_card(self.cuts, card[0]).ravel()

    def answers(self, card: np.ndarray) -> np.ndarray:
        """(cuts, rows): whether a row is above each of a card's cuts."""
        cuts = card.reshape(2, -1)[0]
        columns = self.cuts.column[cuts := cuts[cuts > 0]]
        return np.asarray(self.ranks[columns] >= (cuts - self.cuts.first[columns])[:, None])

    def by_bin(self, card: np.ndarray) -> np.ndarray:
        """A card's part of the score for each fine bin, counted from each column's first rank."""
        amounts, first = np.zeros(self.bins.first[-1]), self.cuts.first
        jumps = np.bincount(*card.reshape(2, -1), first[-1])
        for own in np.unique(self.cuts.column[np.flatnonzero(jumps)]):
            places = self.bins.first[self.kept[own]] + self._orders[own]
            amounts[places] = jumps[first[own] : first[own + 1]].cumsum()
        return amounts

    def totals(self, card: np.ndarray) -> np.ndarray:
        return self.bins.totals(self.by_bin(card))

    def card_of(self, amounts: np.ndarray) -> np.ndarray:
        """The reverse of `by_bin`. It may have too many cuts."""
        starts = zip(self.bins.first[self.kept], self._orders, strict=True)
        by_rank = [amounts[start + order] for start, order in starts]
        jumps = np.concatenate([np.diff(own, prepend=own[0]) for own in by_rank])
        column = self.cuts.column
        used = np.bincount(column, jumps != 0)[column] > 0
        cuts = np.flatnonzero(
            (jumps != 0) | (used & (np.arange(len(jumps)) >= self.cuts.apart[column]))
        )
        card = np.zeros((2, max(len(cuts), self.cuts.max_cuts)), np.int32)
        card[:, : len(cuts)] = cuts, jumps[cuts]
        return card.ravel()

    def calibration(self, log_odds: np.ndarray, *, sloped: bool = True) -> tuple[float, float]:
        """The slope and the offset that fit these log odds to the labels best."""
        values, places = np.unique(log_odds, return_inverse=True)
        rows, hits = (np.bincount(places, self.weight * own) for own in (1, self.labels))
        centre, share = np.average(values, weights=rows), hits.sum() / rows.sum()
        terms = np.array([values - centre, np.ones(len(values))])
        fit, prior = (
            np.array([1, math.log(share / (1 - share))]),
            np.array([1 if sloped else 1e12, 0]),
        )
        for _ in range(NEWTON_STEPS):
            p = expit(fit @ terms)
            curvature = terms * (rows * p * (1 - p) + 1e-12) @ terms.T + np.diag(prior)
            step = np.linalg.solve(curvature, terms @ (hits - rows * p) - prior * (fit - 1))
            fit += step / max(1, abs(step).max())
            if abs(step).max() < 1e-6:
                break
        slope = max(float(fit[0]), 0.05)
        return slope, float(fit[1] - slope * centre)

    def fitted(self, card: np.ndarray) -> Fitted:
        """The strongest column first. Each has an equal part of the constant, on average."""
        cuts, first, parts = card.reshape(2, -1)[0], self.cuts.first, []
        amounts = np.split(self.by_bin(card), self.bins.first[1:-1])
        for own in np.unique(self.cuts.column[cuts[cuts > 0]]):
            column, by_bin = self.columns[own], amounts[self.kept[own]]
            bin_of = np.isin(np.arange(first[own] + 1, first[own + 1]), cuts).cumsum()
            bin_of = np.r_[0, bin_of][self._orders[own].argsort()]
            mean = column.shares @ by_bin
            weights = by_bin[np.unique(bin_of, return_index=True)[1]]
            spread = column.shares @ (by_bin - mean) ** 2
            parts.append((spread, column.binned.merged(bin_of.tolist()), weights, round(mean)))
        _, columns, weights, means = zip(*sorted(parts, key=lambda part: -part[0]), strict=True)
        offset = self.calibration(self.totals(card) / self.scale.factor, sloped=False)[1]
        constant = -round(self.scale.credit_score(offset + math.log(self.sample.prior_odds)))
        each, more = divmod(constant + sum(means), len(parts))
        shifted = [own - means[c] + each + (c < more) for c, own in enumerate(weights)]
        return Fitted(Scorecard(columns, self.scale), np.concatenate(shifted))

    def _cuts_around(self, log_odds: np.ndarray) -> Cuts:
        columns, probabilities = self.columns, expit(log_odds)
        curvatures = self.weight * np.maximum(probabilities * (1 - probabilities), 1e-4)
        pulls = curvatures * log_odds + self.weight * (self.labels - probabilities)
        pulls -= curvatures * (pulls.sum() / curvatures.sum())
        first = np.cumsum([0, *map(len, self._orders)])
        gram = sums_above(self.ranks, first, curvatures)
        gram -= np.outer(gram[0], gram[0] / gram[0, 0])  # every row is above cut 0
        gram.flat[:: len(gram) + 1] += RIDGE
        below, moments = [], []
        for own, (column, order) in enumerate(zip(columns, self._orders, strict=True)):
            places = np.arange(len(order))
            shares = column.shares[order] * (places < column.mergeable)
            below.append(shares.cumsum() - shares)
            moments.append(np.bincount(self.ranks[own], pulls, len(order))[::-1].cumsum()[::-1])
            if column.apart:
                from_mean = (
                    (places[column.mergeable :, None] >= places) - 1 + below[-1] / shares.sum()
                )
                block = slice(first[own], first[own + 1])
                gram[block, block] += APART_RIDGE * from_mean.T @ from_mean
        cuts = Cuts(
            column=np.repeat(np.arange(len(columns)), np.diff(first)),
            below=np.concatenate(below),
            gram=gram,
            moments=np.concatenate(moments),
            first=first,
            apart=first[:-1] + [column.mergeable for column in columns],
            mergeable=np.array([own.shares[: own.mergeable].sum() for own in columns]),
            signs=np.array([1 if column.is_category else column.sign for column in columns]),
            anchors=np.zeros(len(columns), np.int64),
            spare=0,
            max_cuts=self.bins.max_cuts,
            min_bin=self.bins.min_bin,
            factor=self.scale.factor,
            cut_charge=CUT_CHARGE,
            turn_charge=TURN_CHARGE,
        )
        return _with_fallbacks(cuts, [column.required for column in columns])


def _with_fallbacks(cuts: Cuts, required: list[bool]) -> Cuts:
    """Those are the best cuts on their own, in the allowed direction if there is one."""
    empty = np.zeros((2, cuts.max_cuts), np.int32)
    lawful, alone = gains(cuts, empty), gains(cuts._replace(signs=0 * cuts.signs), empty)
    alone = np.where(np.isfinite(lawful), lawful, alone - alone.max() - cuts.cut_charge - 1)
    anchors = cuts.anchors.copy()
    for column in np.flatnonzero(required):
        begin, apart, end = cuts.first[column], cuts.apart[column], cuts.first[column + 1]
        anchors[column] = apart if apart < end else begin + alone[begin:end].argmax()
    return cuts._replace(anchors=anchors, spare=int(alone.argmax()))


def _as_evidence(sample: Sample) -> np.ndarray:
    """The rows' weights, in the unit in which the deviance measures evidence as it does without."""
    if sample.weight is None:
        return np.ones(len(sample))
    weight = sample.weight / sample.weight.mean()
    squares = weight * (sample.positive - np.average(sample.positive, weights=weight)) ** 2
    return np.asarray(weight * squares.sum() / (weight @ squares))


def _strongest(bins: FineBins, effects: list[np.ndarray], saved: list[np.ndarray]) -> list[int]:
    """The columns that must stay, and those whose smooth effects vary most."""
    spreads = [
        math.inf
        if column.required or np.ptp(given)
        else column.shares @ (own - column.shares @ own) ** 2
        for column, own, given in zip(bins.columns, effects, saved, strict=True)
    ]
    most = max(MOST_COLUMNS, bins.max_cuts, spreads.count(math.inf))
    return sorted(np.argsort(np.negative(spreads), kind="stable")[:most].tolist())


def _order(
    column: FineColumn, effects: np.ndarray, saved: np.ndarray, min_bin: float
) -> np.ndarray:
    """A column's bin at each rank."""
    order = np.arange(len(effects))
    if column.is_category:
        own = slice(column.mergeable)
        order[own] = np.lexsort((effects[own], saved[own]))
        if not column.apart and not column.open_cuts(min_bin, order).any():
            order = column.shares.argsort(kind="stable")  # one category has nearly all rows
    return order
