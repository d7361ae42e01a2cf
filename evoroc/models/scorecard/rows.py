"""Training rows in fine bins, their stepwise scorecard, and the model that any card stands for."""

import math

import numpy as np
from scipy.special import expit, logit

from evoroc.models.base import Fitted
from evoroc.models.scorecard.candidates import Ranked, cuts_of
from evoroc.models.scorecard.fine_bins import FineBins
from evoroc.models.scorecard.model import Scale, Scorecard
from evoroc.models.scorecard.smoothing import smooth_fit
from evoroc.models.scorecard.stepwise import fitted_cards, stepwise_card
from evoroc.roc.sample import Sample

NEWTON_STEPS, LEAST_SLOPE = 30, 0.05


class BinnedRows:
    """A card here is as in stepwise.py, flattened. A genome may have further genes after it."""

    def __init__(
        self,
        bins: FineBins,
        sample: Sample,
        line: np.ndarray,
        scale: Scale,
        saved: np.ndarray | None = None,
    ) -> None:
        """`line` holds the rows' log odds by the linear model, and `saved` a saved scorecard's
        weight for each fine bin.
        """
        self.bins, self.sample, self.scale = bins, sample, scale
        self.weight = _as_evidence(sample)
        self.smooth = smooth_fit(bins, sample.positive, self.weight, line)
        self.ranked = Ranked.of(bins, self.smooth.effects, saved)
        self.cuts = cuts_of(self.ranked, bins, self.smooth, self.weight, scale.factor)
        card = stepwise_card(self.cuts)
        # The quadratic is only near the deviance, so one exact fit sets the scale of all points.
        slope = self.calibration(self.totals(card.ravel()) / scale.factor)[0]
        self.cuts = self.cuts._replace(gram=self.cuts.gram / slope)
        self.stepwise = self.with_fitted_points(card[:1])[0]

    def unpacked(self, genomes: np.ndarray) -> np.ndarray:
        """(..., 2, max_cuts): a copy of their cuts and their jumps."""
        width = self.cuts.max_cuts
        return genomes[..., : 2 * width].reshape(*genomes.shape[:-1], 2, width).copy()

    def with_fitted_points(
        self, wishes: np.ndarray, moments: np.ndarray | None = None
    ) -> np.ndarray:
        """A card for each row of cuts. With `moments`, each is fitted to its own row of those."""
        aims = self.cuts.moments[None] if moments is None else moments
        cards = fitted_cards(self.cuts, np.ascontiguousarray(wishes, np.int32), aims)
        return np.asarray(cards.reshape(len(wishes), 2 * self.cuts.max_cuts))

    def answers(self, card: np.ndarray) -> np.ndarray:
        """(cuts, rows): whether a row is above each of a card's cuts."""
        cuts = np.trim_zeros(self.unpacked(card)[0])
        columns = self.cuts.column[cuts]
        return np.asarray(self.ranked.ranks[columns] >= (cuts - self.cuts.first[columns])[:, None])

    def by_bin(self, card: np.ndarray) -> np.ndarray:
        """A card's part of the score for each fine bin, counted from each column's first rank."""
        amounts, first, ranked = np.zeros(self.bins.first[-1]), self.cuts.first, self.ranked
        cuts, own_jumps = self.unpacked(card)
        jumps = np.bincount(cuts, own_jumps, first[-1])
        for own in set(self.cuts.column[cuts].tolist()):
            places = self.bins.first[ranked.kept[own]] + ranked.orders[own]
            amounts[places] = jumps[first[own] : first[own + 1]].cumsum()
        return amounts

    def totals(self, card: np.ndarray) -> np.ndarray:
        return self.bins.totals(self.by_bin(card))

    def calibration(self, log_odds: np.ndarray, *, sloped: bool = True) -> tuple[float, float]:
        """The slope and the offset that fit these log odds to the smoothed labels best."""
        values, places = np.unique(log_odds, return_inverse=True)
        rows, hits = (np.bincount(places, self.weight * own) for own in (1, self.smooth.labels))
        centre = np.average(values, weights=rows)
        terms = np.array([values - centre, np.ones(len(values))])
        fit = np.array([1, logit(hits.sum() / rows.sum())])
        ridge = np.array([1 if sloped else 1e12, 0])  # which draws the slope toward 1
        for _ in range(NEWTON_STEPS):
            p = expit(fit @ terms)
            curvature = terms * (rows * p * (1 - p) + 1e-12) @ terms.T + np.diag(ridge)
            step = np.linalg.solve(curvature, terms @ (hits - rows * p) - ridge * (fit - 1))
            fit += step / max(1, abs(step).max())
            if abs(step).max() < 1e-6:
                break
        slope = max(float(fit[0]), LEAST_SLOPE)
        return slope, float(fit[1] - slope * centre)

    def fitted(self, card: np.ndarray) -> Fitted:
        """The strongest column first. Each has an equal part of the constant, on average."""
        cuts, first, ranked = np.trim_zeros(self.unpacked(card)[0]), self.cuts.first, self.ranked
        amounts, parts = self.bins.by_column(self.by_bin(card)), []
        for own in np.unique(self.cuts.column[cuts]):
            column, by_bin = ranked.columns[own], amounts[ranked.kept[own]]
            by_rank = np.isin(np.arange(first[own], first[own + 1]), cuts).cumsum()
            bin_of = by_rank[ranked.orders[own].argsort()]
            weights = by_bin[np.unique(bin_of, return_index=True)[1]]
            binned, mean = column.binned.merged(bin_of.tolist()), round(column.shares @ by_bin)
            parts.append((column.variance(by_bin), binned, weights - mean, mean))
        _, columns, centred, means = zip(*sorted(parts, key=lambda part: -part[0]), strict=True)
        offset = self.calibration(self.totals(card) / self.scale.factor, sloped=False)[1]
        constant = -round(self.scale.credit_score(offset + math.log(self.sample.prior_odds)))
        each, more = divmod(constant + sum(means), len(parts))
        shifted = [own + each + (place < more) for place, own in enumerate(centred)]
        return Fitted(Scorecard(columns, self.scale), np.concatenate(shifted))


def _as_evidence(sample: Sample) -> np.ndarray:
    """The rows' weights, in the unit in which the deviance measures evidence as it does without."""
    if sample.weight is None:
        return np.ones(len(sample))
    weight = sample.weight / sample.weight.mean()
    squares = weight * (sample.positive - np.average(sample.positive, weights=weight)) ** 2
    return np.asarray(weight * squares.sum() / (weight @ squares))
