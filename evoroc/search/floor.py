"""The floor on the impact ratio, as a constraint on candidate models."""

from collections.abc import Sequence

import numpy as np

from evoroc.roc.curve import Curve
from evoroc.roc.impact import impact_ratios
from evoroc.roc.sample import Sample
from evoroc.settings import Fairness
from evoroc.target import Target

# In standard errors of the ratio. A search ends on the floor of its own rows, and has picked
# whatever lifts the ratio there by luck.
MARGIN = 1.0
MOST_MARGIN = 0.5  # of the way from the floor to 1, so that small groups leave it within reach
# Of the step between two cut-offs. If the target is this near its middle, either may be stored.
TOSS_UP = 0.15
TINY = 1e-12


class Floor:
    """On one set of rows. A shortfall is how far a ratio lies below the floor and its margin.

    Each method gives one for each protected column, on its last axis. The floor holds where all
    are 0 or less, so they serve as the `constraints` of a `Trial` as they are.
    """

    def __init__(
        self, ratio: float, favourable: str, sample: Sample, cut_off: Target, margin: float = MARGIN
    ) -> None:
        """`cut_off` is the target in the population, at which the threshold will be stored."""
        assert sample.protected is not None
        self.ratio, self.favourable, self.margin = ratio, favourable, margin
        self.sample, self.cut_off = sample, cut_off
        self.members: list[np.ndarray] = []  # the rows of each group, column after column
        self.columns: list[slice] = []  # of those groups
        for groups in sample.protected.T:
            first = len(self.members)
            self.members += [np.flatnonzero(groups == g) for g in np.unique(groups[groups >= 0])]
            self.columns.append(slice(first, len(self.members)))
        weights = [sample.population_weight[rows] for rows in self.members]
        self.parts = [own / own.sum() for own in weights]  # each row's, of its group
        self._sizes = np.array([1 / (own @ own) for own in self.parts])  # Kish's

    @classmethod
    def of(cls, settings: Fairness, sample: Sample, cut_off: Target) -> "Floor | None":
        ratio = settings.min_impact_ratio
        return None if ratio is None else cls(ratio, settings.favourable, sample, cut_off)

    def at(self, ratio: float, rows: np.ndarray | None = None) -> "Floor":
        """Another floor, on these of its rows or on all."""
        sample = self.sample if rows is None else self.sample.take(rows)
        return Floor(ratio, self.favourable, sample, self.cut_off, self.margin)

    def ratio_of(self, scores: Sequence[np.ndarray], samples: Sequence[Sample]) -> float:
        """The lowest of the columns' ratios, over sets of rows that each have their own cut-off."""
        flags = [flags_at(*own, self.cut_off) for own in zip(scores, samples, strict=True)]
        ratios = impact_ratios(np.concatenate(flags), Sample.joined(samples), self.favourable)
        return float(ratios.min())

    def shares(self, flags: np.ndarray) -> np.ndarray:
        """(..., groups): the share of each that is flagged, from flags of shape (..., rows)."""
        shares = np.empty((*flags.shape[:-1], len(self.members)))
        for group, (rows, parts) in enumerate(zip(self.members, self.parts, strict=True)):
            shares[..., group] = flags.take(rows, axis=-1) @ parts
        return shares

    def of_shares(self, flagged: np.ndarray) -> np.ndarray:
        """From (..., groups), the share of each of `members` that is flagged."""
        return np.stack([own.max((-2, -1), initial=-1) for own in self.by_pairs(flagged)], -1)

    def by_pairs(self, flagged: np.ndarray) -> list[np.ndarray]:
        """For each column, (..., groups, groups): the shortfall of one's share over another's."""
        favoured, pairs = self.favoured(flagged), []
        variances = (favoured * (1 - favoured)).clip(0) / self._sizes
        for own in self.columns:
            low, high = favoured[..., own, None], favoured[..., None, own]
            errors = np.sqrt(variances[..., own, None] + self.ratio**2 * variances[..., None, own])
            margins = np.minimum(self.margin * errors / high, MOST_MARGIN * (1 - self.ratio))
            pairs.append(self.ratio + margins - low / high)
        return pairs

    def favoured(self, flagged: np.ndarray) -> np.ndarray:
        """The shares with the favourable outcome. Never 0, so that 0 over 0 is a ratio of 1."""
        return (flagged if self.favourable == "flagged" else 1 - flagged).clip(TINY)

    def of_scores(self, scores: np.ndarray) -> np.ndarray:
        """Of one model, exactly, and too slowly for a GA. With values, these are expected ones."""
        return self.of_shares(self.shares(flags_at(scores, self.sample, self.cut_off)))

    def of_cuts(self, counts: tuple[np.ndarray, ...], flagged: np.ndarray) -> np.ndarray:
        """Of candidates with few scores, from what flagging each and all higher ones does.

        `counts` are as `Curve.counts`, each of shape (candidates, scores), and `flagged` is
        (candidates, scores, groups). The highest score comes first, and one may have no rows.
        """
        places = _places(self.cut_off, *(np.pad(own, ((0, 0), (1, 0))) for own in counts))
        flagged, each = np.pad(flagged, ((0, 0), (1, 0), (0, 0))), np.c_[: len(flagged)]
        above, below = (flagged[each, side(places).astype(int)] for side in (np.floor, np.ceil))
        return self.of_shares(above + (below - above) * (places % 1)[..., None]).max(axis=1)


def threshold_at(scores: np.ndarray, sample: Sample, cut_off: Target) -> float:
    """That of the cut-off nearest the target."""
    curve = Curve.of(scores, sample)
    return curve.threshold(cut_off.kind.nearest_cut(curve))


def flags_at(scores: np.ndarray, sample: Sample, cut_off: Target) -> np.ndarray:
    return np.asarray(scores >= np.float64(threshold_at(scores, sample, cut_off)))


def _places(target: Target, caught: np.ndarray, alarms: np.ndarray, won: np.ndarray) -> np.ndarray:
    """(candidates, places): the cuts at which the floor must hold. A fraction splits a tie.

    They are those that may be stored, and the target itself: a fitness reads its rates there, so
    a model could otherwise meet the floor by having no cut-off near it.
    """
    over = target.kind.held_rates(caught, alarms, won) - target.held[1]
    before, after, each = over[:, :-1], over[:, 1:], np.arange(len(over))
    crosses = (before * after <= 0) & (before != after)
    last = crosses.shape[1] - 1 - crosses[:, ::-1].argmax(axis=1)
    start, step = before[each, last], (before - after)[each, last]
    exact = last + start / np.where(crosses.any(axis=1), step, 1)
    # Only a precision can be out of reach, or be held by flagging everybody.
    exact = np.where(crosses.any(axis=1), exact, crosses.shape[1] * (over[:, -1] > 0))
    places = [exact, np.rint(exact - TOSS_UP), np.rint(exact + TOSS_UP)]
    if target.two_sided:  # where both rates hold with room, the threshold shares it
        at_ca = (won >= target.kind.promises["ca"] * won[:, -1:]).argmax(axis=1)
        places.append(np.where(at_ca <= last, (at_ca + last + 1) // 2, exact))
    return np.column_stack(places)


def violations(shortfalls: np.ndarray) -> np.ndarray:
    """As the GA ranks them: 0 where the floor holds."""
    return np.asarray(shortfalls.clip(0).sum(axis=-1))
