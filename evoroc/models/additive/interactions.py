"""Screening the products of two features, in time that is nearly linear in the features."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtri, expit

from evoroc.gradient.descent import Rows
from evoroc.gradient.logistic import Logistic
from evoroc.gradient.residuals import Residuals
from evoroc.models.gam.model import Gam
from evoroc.models.gam.terms import Interaction, LinearSpline, OneHot

INTERACTIONS_A_ROUND = 5
RISK = 0.01  # of finding an interaction in a table that has none
MOST_FACTORS = 1000  # that are each tried with all others
# A wider table first tries its strongest uncurved features with all others: at least this many,
# and more while that takes no more than this many products of cells.
LEADS, LEAD_PRODUCTS = 512, 1e10


@dataclass(frozen=True)
class Unexplained:
    """What a fit of `basis` to `rows` leaves, for a score test to look in."""

    basis: Gam
    rows: Rows
    weights: np.ndarray
    residuals: Residuals

    @classmethod
    def of(cls, basis: Gam, rows: Rows, fit: Logistic) -> "Unexplained":
        probabilities = expit(rows.scores(fit.parameters))
        return cls(
            basis, rows, fit.weights, Residuals.of(rows.positive, probabilities, rows.counts)
        )

    @cached_property
    def means(self) -> np.ndarray:
        """Of the matrix's features, where the outcome is in doubt."""
        return self.rows.cells.sums(self.residuals.variances) / self.residuals.variances.sum()

    def strengths(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The chi-square of each product of these features with those; 0 within a column."""
        cells, scales = self.rows.cells, np.array(self.basis.scales)
        effects, noise = np.zeros((2, len(left), len(right)))
        for rows, piece in cells.pieces():
            a, b = (
                (piece.columns(own) - self.means[own, None].astype(np.float32))
                / scales[own, None].astype(np.float32)
                for own in (left, right)
            )
            effects += (a * self.residuals.errors[rows].astype(np.float32)) @ b.T
            noise += (a * a * self.residuals.noise[rows].astype(np.float32)) @ (b * b).T
        sources = cells.layout.sources
        return np.where(sources[left, None] == sources[right], 0, effects**2 / (noise + 1e-3))


class InteractionScreen:
    """Its factors are features of the first basis, with which every later one begins."""

    def __init__(self, first: Unexplained) -> None:
        places = [(term, own) for term in first.basis.terms for own in range(term.width)]
        self._factors = {
            feature: term.single(own)
            for feature, (term, own) in enumerate(places)
            if not isinstance(term, Interaction)
            if not isinstance(term, OneHot) or own < len(term.keys)
        }
        features = np.array(list(self._factors), int)
        sizes = np.bincount(first.rows.cells.layout.sources[features])
        # Every interaction counts as tried, also those that a shortlist leaves out.
        self._bar = chdtri(1, RISK / max(1, (sizes.sum() ** 2 - sizes @ sizes) // 2))
        if len(features) > MOST_FACTORS:
            curved = np.array(
                [isinstance(term, LinearSpline) and term.width > 1 for term, _ in places]
            )
            features = _shortlist(first, features, features[~curved[features]])
        self._features = features

    def strongest(self, left: Unexplained) -> list[Interaction]:
        """Products that pass a score test, allowing for how many are tried."""
        features, basis = self._features, left.basis
        strengths = np.triu(left.strengths(features, features), 1)
        centres = left.means / basis.scales + basis.centres
        sources, found = left.rows.cells.layout.sources[features], list[Interaction]()
        while len(found) < INTERACTIONS_A_ROUND and strengths.max(initial=0) > self._bar:
            a, b = features[list(np.unravel_index(strengths.argmax(), strengths.shape))]
            found.append(
                Interaction((self._factors[a], self._factors[b]), _centres(left, a, b, centres))
            )
            # Other products of the same two columns are near copies until the next fit.
            both = np.isin(sources, left.rows.cells.layout.sources[[a, b]])
            strengths[np.ix_(both, both)] = 0
        return found


def _centres(left: Unexplained, a: int, b: int, means: np.ndarray) -> tuple[float, float]:
    """The means; but beside a factor that has a monotone constraint, an end of the other's range.

    The product's slope in that factor then has one sign, which a bound on its weight can keep.
    """
    centres, signs = means[[a, b]].tolist(), left.rows.signs
    if signs is not None and signs[[a, b]].any():
        first, second = left.rows.cells.columns(np.array([a, b])) - left.means[[a, b], None]
        effect = 1 if first * second @ left.residuals.errors > 0 else -1
        for other, sign in enumerate(signs[[b, a]]):
            centres[other] = float(sign != effect) if sign else centres[other]
    return centres[0], centres[1]


def _shortlist(left: Unexplained, features: np.ndarray, straight: np.ndarray) -> np.ndarray:
    """The features of the columns that are strongest alone, or in a product of `straight` ones."""
    sources = left.rows.cells.layout.sources
    alone = np.bincount(sources, left.weights**2)
    count = max(LEADS, int(LEAD_PRODUCTS / len(left.rows) / max(1, len(straight))))
    leads = straight[np.argsort(-alone[sources[straight]], kind="stable")[:count]]
    strengths, paired = left.strengths(leads, straight), np.zeros_like(alone)
    np.maximum.at(paired, sources[leads], strengths.max(axis=1, initial=0))
    np.maximum.at(paired, sources[straight], strengths.max(axis=0, initial=0))
    ranks = np.minimum(*(np.argsort(-own, kind="stable").argsort() for own in (alone, paired)))
    return np.sort(features[ranks[sources[features]].argsort(kind="stable")[:MOST_FACTORS]])
