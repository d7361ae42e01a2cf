"""The rows of each protected group, packed for a constraint on the impact ratio."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from evoroc.models.questions.bitsets import Words, value_bands, words_of
from evoroc.roc.sample import Sample
from evoroc.search.floor import Floor


class GroupWords(NamedTuple):
    group: int  # among `Floor.members`
    band: int  # of values
    share: float  # of the group, that lies in this band
    words: Words


def group_words(floor: Floor, codes: np.ndarray, first: np.ndarray) -> Iterator[GroupWords]:
    """For each group and band of values that share any rows."""
    bands = value_bands(floor.sample)
    for group, (rows, parts) in enumerate(zip(floor.members, floor.parts, strict=True)):
        for band, mask in enumerate(bands):
            if len(own := parts[mask[rows]]):
                alike = Sample(np.zeros(len(own), bool), weight=own if np.ptp(own) else None)
                [words] = words_of(codes[:, rows[mask[rows]]], first, alike, alike.positive)
                yield GroupWords(group, band, float(own.sum()), words)
