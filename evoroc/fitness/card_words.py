"""Rows packed for a card's fitness. Those of one word are alike, and share one mass and worth."""

import math
from dataclasses import dataclass

import numpy as np

from evoroc.fitness.card_kernel import WORD, pack
from evoroc.roc.sample import Sample

ONE = 1 << 16  # a positive's worth, so that sums are whole and exact
HEAVIEST = 1 << 15  # the mass of a row, at most
BANDS_A_DOUBLING = 4  # of weights that may share a word: each is within a fifth of the others
VALUE_BANDS = 8


@dataclass(frozen=True)
class Words:
    bitsets: np.ndarray
    masses: np.ndarray | None  # uint32, of each row of a word; None: 1
    outcomes: np.ndarray  # uint32: ONE times the mass, for positives
    steadied: np.ndarray  # the same of the steadied outcomes
    value: float  # the mean of these rows'


def words_of(
    codes: np.ndarray, first: np.ndarray, sample: Sample, steadied: np.ndarray
) -> list[Words]:
    """One for each band of values."""
    mass, kinds = None, (~sample.positive).astype(np.intp)
    if (weight := sample.weight) is not None:
        mass = np.ldexp(weight * HEAVIEST, -math.frexp(weight.max())[1]).clip(1)
        kinds = kinds + 2 * np.rint(BANDS_A_DOUBLING * np.log2(mass)).astype(np.intp)

    def packed(band: np.ndarray) -> Words:
        members = (np.flatnonzero(band & (kinds == kind)) for kind in np.unique(kinds[band]))
        in_order = (own[steadied[own].argsort(kind="stable")] for own in members)
        rows = np.concatenate([np.r_[own, np.full(-len(own) % WORD, -1)] for own in in_order])
        words = rows.reshape(-1, WORD)
        masses = None if mass is None else np.rint(mass[words].mean(1, where=words >= 0))
        whole = ONE if masses is None else ONE * masses
        return Words(
            pack(codes, first, rows),
            None if masses is None else masses.astype(np.uint32),
            (whole * sample.positive[words[:, 0]]).astype(np.uint32),
            np.rint(whole * steadied[words].mean(1, where=words >= 0)).astype(np.uint32),
            1.0 if sample.value is None else float(sample.value[band].mean()),
        )

    return list(map(packed, _value_bands(sample)))


def _value_bands(sample: Sample) -> list[np.ndarray]:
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
