"""Recognising rows that a model was trained on, without storing them.

Model files hold these hashes, so the way that they are computed is part of the format.
"""

import hashlib
from collections.abc import Iterable

import msgspec
import numpy as np

from evoroc.tables.table import Categories, Table

SKETCH_SIZE = 4096


def row_hashes(table: Table, columns: Iterable[str]) -> np.ndarray:
    """uint64, equal for rows that are equal in these columns."""
    hashes = np.zeros(len(table), np.uint64)
    for column in sorted(columns):
        if isinstance(table.values[column], Categories):
            cells = table.categories(column)
            digests = b"".join(_digest(key.encode(errors="replace")) for key in (*cells.keys, ""))
            hashes ^= np.frombuffer(digests, "<u8")[cells.codes]
        else:
            numbers = table.numbers(column)
            hashes ^= np.where(np.isnan(numbers), np.inf, numbers + 0.0).view(np.uint64)
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            hashes ^= hashes >> np.uint64(31)
            hashes *= np.uint64(multiplier)
    return hashes


def share_of_copies(hashes: np.ndarray) -> float:
    """The share of rows that repeat an earlier row."""
    return float(np.count_nonzero(np.diff(np.sort(hashes)) == 0) / len(hashes))


class Fingerprint(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    in_order: str  # of all rows and their labels
    in_any_order: str
    held_out: bytes  # a bit for each row
    sketch: bytes  # the lowest hashes of training rows: a uniform sample of them
    copies: float
    ids: bytes = b""  # the lowest hashes of ids; the last bit is set if training never saw one

    def __post_init__(self) -> None:
        if not self.sketch or len(self.sketch) % 8 or len(self.ids) % 8:
            raise ValueError("the sketch is not a list of hashes")

    @classmethod
    def of(
        cls, hashes: np.ndarray, positive: np.ndarray, held_out: np.ndarray, ids: np.ndarray | None
    ) -> "Fingerprint":
        rising = np.sort(hashes[~held_out])
        lowest = rising[np.r_[True, np.diff(rising) > 0]][:SKETCH_SIZE]
        return cls(
            _name(hashes + positive),
            _name(np.sort(hashes)),
            np.packbits(held_out).tobytes(),
            lowest.astype("<u8").tobytes(),
            share_of_copies(hashes),
            b"" if ids is None else _id_sketch(ids, held_out).astype("<u8").tobytes(),
        )

    @property
    def held_out_count(self) -> int:
        return int.from_bytes(self.held_out).bit_count()

    def held_out_rows(self, hashes: np.ndarray, positive: np.ndarray) -> np.ndarray | None:
        """The holdout's mask, or None if these are not the very same rows in the same order."""
        if _name(hashes + positive) != self.in_order:
            return None
        return np.unpackbits(np.frombuffer(self.held_out, np.uint8), count=len(hashes)) == 1

    def share_seen(self, hashes: np.ndarray) -> float:
        """About what share of these rows training saw; 0 if chance explains the matches."""
        if _name(np.sort(hashes)) == self.in_any_order:
            return 1.0
        sketch = np.frombuffer(self.sketch, "<u8")
        sample = hashes if len(sketch) < SKETCH_SIZE else hashes[hashes <= sketch[-1]]
        if not len(sample):
            return 0.0
        share = float(np.isin(sample, sketch).mean())
        # A new row matches an old one by chance about twice as often as old ones repeat.
        return share if share > 4 * self.copies else 0.0

    def ids_seen(self, ids: np.ndarray) -> tuple[float, float] | None:
        """Of these distinct ids, about what share training saw, and what share its file held."""
        sketch, sample = np.frombuffer(self.ids, "<u8"), np.unique(ids[ids > 0] >> 1)
        if len(sketch) == SKETCH_SIZE:
            sample = sample[sample <= sketch[-1] >> 1]
        if not len(sketch) or not len(sample):
            return None
        trained, in_file = (np.isin(sample, own >> 1) for own in (sketch[sketch & 1 == 0], sketch))
        return float(trained.mean()), float(in_file.mean())


def _id_sketch(ids: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    """0 is a row with no id."""
    rising = np.sort((ids >> 1 << 1 | held_out)[ids > 0])
    firsts = np.r_[True, np.diff(rising >> 1) > 0][: len(rising)]
    return rising[firsts][:SKETCH_SIZE]


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:8]


def _name(hashes: np.ndarray) -> str:
    return _digest(hashes.astype("<u8").tobytes()).hex()
