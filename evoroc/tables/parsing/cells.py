"""A table before anyone has decided what its columns mean. Every container becomes this."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from evoroc.tables.table import Categories
from evoroc.tables.words import category_key, display_name


def narrowed(numbers: np.ndarray) -> np.ndarray:
    """As float32 where that loses nothing, else as float64."""
    wide = numbers if numbers.dtype == np.float32 else np.ascontiguousarray(numbers, np.float64)
    with np.errstate(over="ignore"):
        narrow = wide.astype(np.float32, copy=False)
    return narrow if ((narrow == wide) | (wide != wide)).all() else wide


def _no_rows() -> np.ndarray:
    return np.empty(0, np.int32)


@dataclass(frozen=True)
class Cells:
    """One column. A cell is empty, a ready number, or one of the distinct `texts`.

    Meaning is worked out once for each distinct text, so plain Python is fast enough for it.
    """

    size: int
    numbers: np.ndarray | None = None  # NaN where a cell is empty or text
    texts: Sequence[str] = ()
    text_rows: np.ndarray = field(default_factory=_no_rows)  # rising
    text_codes: np.ndarray = field(default_factory=_no_rows)  # into `texts`, for those rows
    marks: frozenset[str] = frozenset()  # the decimal marks that `numbers` were written with

    @classmethod
    def from_codes(
        cls, codes: np.ndarray, texts: Sequence[str], numbers: np.ndarray | None = None
    ) -> "Cells":
        """From one code a row, which is -1 where the row has no text."""
        rows = np.flatnonzero(codes >= 0).astype(np.int32)
        return cls(len(codes), numbers, texts, rows, codes[rows].astype(np.int32))

    @cached_property
    def counts(self) -> np.ndarray:
        """How many rows hold each text."""
        return np.bincount(self.text_codes, minlength=len(self.texts))

    @cached_property
    def ready_count(self) -> int:
        return 0 if self.numbers is None else self.size - int(np.isnan(self.numbers).sum())

    def spread(self, by_text: np.ndarray, fill: float) -> np.ndarray:
        """One value a row, from one value a text."""
        by_row = np.full(self.size, fill, by_text.dtype)
        by_row[self.text_rows] = by_text[self.text_codes]
        return by_row

    def texts_where(self, chosen: np.ndarray) -> list[str]:
        return [self.texts[index] for index in np.flatnonzero(chosen).tolist()]

    def first_row(self, chosen_texts: np.ndarray) -> tuple[int, str]:
        """The first row whose text is marked in this mask, and the text."""
        first = np.argmax(chosen_texts[self.text_codes])
        return int(self.text_rows[first]), self.texts[self.text_codes[first]]

    def take(self, rows: np.ndarray) -> "Cells":
        numbers = None if self.numbers is None else self.numbers[rows]
        if not self.texts:
            return Cells(len(rows), numbers, marks=self.marks)
        codes = self.spread(np.arange(len(self.texts), dtype=np.int32), -1)[rows]
        text_rows = np.flatnonzero(codes >= 0).astype(np.int32)
        used, text_codes = np.unique(codes[text_rows], return_inverse=True)
        texts = [self.texts[code] for code in used]
        return Cells(len(rows), numbers, texts, text_rows, text_codes.astype(np.int32), self.marks)

    def categories(self, keys: Sequence[str | None] | None = None) -> Categories:
        """The texts merged by key, in key order, each named by its commonest spelling."""
        keys = [category_key(text) for text in self.texts] if keys is None else keys
        spellings: dict[str, tuple[int, str]] = {}
        for key, text, count in zip(keys, self.texts, self.counts.tolist(), strict=True):
            if key is not None:
                claim = (-count, display_name(text))
                spellings[key] = min(claim, spellings.get(key, claim))
        code_of: dict[str | None, int] = {key: code for code, key in enumerate(sorted(spellings))}
        codes = self.spread(np.array([code_of.get(key, -1) for key in keys], np.int32), -1)
        ordered = tuple(sorted(spellings))
        return Categories(codes, ordered, tuple(spellings[key][1] for key in ordered))


@dataclass(frozen=True)
class Block:
    """Some columns of some rows."""

    cells: dict[str, Cells]
    places: np.ndarray  # each row's line or row number, for messages

    def __len__(self) -> int:
        return len(self.places)

    def keep(self, rows: np.ndarray) -> "Block":
        """Only these rows. The cells move over one column at a time, so none is held twice."""
        kept = {name: self.cells.pop(name).take(rows) for name in list(self.cells)}
        return Block(kept, self.places[rows])


class RawTable(ABC):
    """A file or a frame with its header found."""

    unit = "row"  # what `Block.places` counts
    semicolons = False  # the separator of places that write decimal commas

    def __init__(self, name: str) -> None:
        self.name = name
        self.columns: dict[str, int] = {}  # the position of each named column
        # By topic, so that a second pass over the rows repeats nothing.
        self.notes: dict[str, str] = {}
        self.warnings: dict[str, str] = {}

    @abstractmethod
    def gather(self, names: Sequence[str], as_text: Collection[str]) -> Block:
        """All rows of these columns. Those in `as_text` hold no ready numbers."""
