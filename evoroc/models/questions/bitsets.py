"""Rows packed for a fitness. Those of one word are alike, and share one weight and label."""

import math
from dataclasses import dataclass

import numpy as np

from evoroc.models.questions.kernel import WORD, pack
from evoroc.roc.sample import Sample

ONE = 1 << 16  # a positive's label, so that sums are whole and exact
HEAVIEST = 1 << 15  # a row's integer weight, at most
BANDS_A_DOUBLING = 4  # of weights that may share a word: each is within a fifth of the others
VALUE_BANDS = 8


@dataclass(frozen=True)
class Words:
    bitsets: np.ndarray
    row_weights: np.ndarray | None  # uint32, of each row of a word; None: 1
    outcomes: np.ndarray  # uint32: ONE times the weight, for positives
    smoothed: np.ndarray  # the same of the smoothed labels
    value: float  # the mean of these rows'


def words_of(
    codes: np.ndarray, first: np.ndarray, sample: Sample, smoothed: np.ndarray
) -> list[Words]:
    """One for each band of values."""
    row_weight, kinds = None, (~sample.positive).astype(np.intp)
    if (weight := sample.weight) is not None:
        row_weight = np.ldexp(weight * HEAVIEST, -math.frexp(weight.max())[1]).clip(1)
        kinds = kinds + 2 * np.rint(BANDS_A_DOUBLING * np.log2(row_weight)).astype(np.intp)

    def packed(band: np.ndarray) -> Words:
        members = (np.flatnonzero(band & (kinds == kind)) for kind in np.unique(kinds[band]))
        in_order = (own[smoothed[own].argsort(kind="stable")] for own in members)
        rows = np.concatenate([np.r_[own, np.full(-len(own) % WORD, -1)] for own in in_order])
        words = rows.reshape(-1, WORD)
        row_weights = (
            None if row_weight is None else np.rint(row_weight[words].mean(1, where=words >= 0))
        )
        whole = ONE if row_weights is None else ONE * row_weights
        return Words(
            pack(codes, first, rows),
            None if row_weights is None else row_weights.astype(np.uint32),
            (whole * sample.positive[words[:, 0]]).astype(np.uint32),
            np.rint(whole * smoothed[words].mean(1, where=words >= 0)).astype(np.uint32),
            1.0 if sample.value is None else float(sample.value[band].mean()),
        )

    return list(map(packed, value_bands(sample)))


def value_bands(sample: Sample) -> list[np.ndarray]:
    """Masks, with fewer rows where values are large and lie far apart."""
    if sample.value is None:
        return [np.ones(len(sample), bool)]
    rising = np.sort(sample.value)
    running = np.sqrt(rising).cumsum()
    edges = rising[running.searchsorted(running[-1] * np.arange(1, VALUE_BANDS) / VALUE_BANDS)]
    if len(distinct := np.unique(rising)) <= VALUE_BANDS:
        edges = distinct
    band_of = edges.searchsorted(sample.value)
    return [band_of == band for band in np.unique(band_of)]
