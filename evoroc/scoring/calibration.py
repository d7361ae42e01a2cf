"""From a score to a probability, by a monotone fit that outliers cannot bend."""

import itertools

import msgspec
import numpy as np

from evoroc.roc.sample import Sample

MOST_BINS = 60
ROWS_OF_RARER_CLASS_A_BIN = 8


class Calibration(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Straight lines between these knots, and flat beyond them."""

    scores: tuple[float, ...]
    probabilities: tuple[float, ...]

    def __post_init__(self) -> None:
        probabilities = (0, *self.probabilities, 1)
        rising = all(
            a <= b for knots in (self.scores, probabilities) for a, b in itertools.pairwise(knots)
        )
        if not rising or not 0 < len(self.scores) == len(self.probabilities):
            raise ValueError("the calibration's knots must pair up and rise, within 0 and 1")

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return np.interp(scores, self.scores, self.probabilities)


def calibrate(scores: np.ndarray, sample: Sample) -> Calibration:
    """An isotonic fit to bins that are narrowest where the rarer class is densest."""
    from scipy.optimize import isotonic_regression  # slow to import, and scoring does not need it

    positive = sample.positive
    distinct, places, sizes = np.unique(scores, return_inverse=True, return_counts=True)
    hits, share = np.bincount(places, positive), positive.mean()
    rarer = min(share, 1 - share) * len(scores)
    if sample.weight is not None:
        rarer = min(map(sample.by_heads.effective_units, sample.classes.values()))
        sizes, hits = (
            np.bincount(places, own * sample.weight / sample.weight.mean()) for own in (1, positive)
        )
        share = hits.sum() / sizes.sum()
    bins = int(np.clip(rarer // ROWS_OF_RARER_CLASS_A_BIN, 4, MOST_BINS))
    row_weight = (hits / hits.sum() + (sizes - hits) / (sizes - hits).sum()) / 2
    bin_of = np.unique(
        ((row_weight.cumsum() - row_weight / 2) * bins).astype(int), return_inverse=True
    )[1]
    rows, found = np.bincount(bin_of, sizes), np.bincount(bin_of, hits)
    medians = distinct[sizes.cumsum()[:-1].searchsorted(rows.cumsum() - rows / 2)]
    rising = isotonic_regression(found / rows, weights=rows).x
    levels, level_of = np.unique(rising, return_inverse=True)
    # Half a row at the overall rate on each level, so that nothing is called certain.
    on_level = np.bincount(level_of, rows)
    probabilities = ((levels * on_level + share / 2) / (on_level + 0.5))[level_of]
    if sample.base_rate is not None:
        odds = probabilities / (1 - probabilities) * sample.prior_odds
        probabilities = odds / (1 + odds)
    return Calibration(tuple(medians.tolist()), tuple(np.sort(probabilities).tolist()))


def at_same_ranks(scores: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Each score replaced by the one at its quantile in `reference`, which is in rising order."""
    _, places, sizes = np.unique(scores, return_inverse=True, return_counts=True)
    quantiles = (sizes.cumsum() - sizes / 2) / len(scores)
    return reference[(quantiles * len(reference)).astype(np.intp)][places]
