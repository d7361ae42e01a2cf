"""Columns before anyone has decided what they mean. Those of every source become these."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from evoroc.tables.table import Categories
from evoroc.tables.words import category_key, display_name

PACKED_ROWS = 100_000


def narrowed(numbers: np.ndarray) -> np.ndarray:
    """As float32 where that loses nothing, else as float64."""
    wide = numbers if numbers.dtype == np.float32 else np.ascontiguousarray(numbers, np.float64)
    with np.errstate(over="ignore"):
        narrow = wide.astype(np.float32, copy=False)
    return narrow if ((narrow == wide) | (wide != wide)).all() else wide


def packed(numbers: np.ndarray) -> np.ndarray:
    """A long column of small whole numbers, none missing, in one or two bytes each."""
    for kind in (np.int8, np.int16) if len(numbers) >= PACKED_ROWS else ():
        with np.errstate(invalid="ignore"):
            if ((whole := numbers.astype(kind)) == numbers).all():
                return whole
    return numbers


@dataclass(frozen=True)
class Cells:
    """One column. A cell is empty, a ready number or date, or one of the distinct `texts`.

    Meaning is worked out once for each distinct text, so plain Python is fast enough for it.
    """

    size: int
    numbers: np.ndarray | None = None  # NaN where a cell is empty or text
    texts: Sequence[str] = ()
    codes: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))  # -1 where no text
    kind: str = "number"  # or "date", where `numbers` are days since 1970
    marks: frozenset[str] = frozenset()  # the decimal marks that `numbers` were written with
    signs: np.ndarray | None = None  # by row: the % or currency that a sheet shows with a number

    @cached_property
    def counts(self) -> np.ndarray:
        """How many rows hold each text."""
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    @cached_property
    def ready_count(self) -> int:
        return 0 if self.numbers is None else self.size - int(np.isnan(self.numbers).sum())

    def ready(self, kind: str) -> np.ndarray | None:
        return self.numbers if kind == self.kind else None

    def signs_are(self, sign: str) -> np.ndarray:
        return np.zeros(self.size, bool) if self.signs is None else self.signs == sign

    def spread(self, by_text: np.ndarray, fill: float) -> np.ndarray:
        """One value a row, from one value a text."""
        by_code = np.append(by_text, np.array(fill, by_text.dtype))
        return by_code[self.codes] if self.texts else by_code.repeat(self.size)

    def texts_where(self, chosen: np.ndarray) -> list[str]:
        return [self.texts[index] for index in np.flatnonzero(chosen).tolist()]

    def first_row(self, chosen_texts: np.ndarray) -> tuple[int, str]:
        """The first row whose text is marked in this mask, and the text."""
        row = int(np.argmax(self.spread(chosen_texts, False)))
        return row, self.texts[self.codes[row]]

    def take(self, rows: np.ndarray) -> "Cells":
        """These rows, and only the texts that they hold."""
        numbers = None if self.numbers is None else self.numbers[rows]
        signs = None if self.signs is None else self.signs[rows]
        if not self.texts:
            return replace(self, size=len(rows), numbers=numbers, signs=signs)
        used, codes = np.unique(np.append(self.codes[rows], -1), return_inverse=True)
        texts = [self.texts[code] for code in used[1:]]
        return Cells(len(rows), numbers, texts, codes[:-1] - 1, self.kind, self.marks, signs)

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
class CellBlock:
    """Some columns of some rows."""

    cells: dict[str, Cells]
    places: np.ndarray  # each row's line or row number, for messages

    def __len__(self) -> int:
        return len(self.places)

    def keep(self, chosen: np.ndarray) -> "CellBlock":
        """The rows of this mask. The cells move one column at a time, so none is held twice."""
        rows = np.flatnonzero(chosen)
        kept = {name: self.cells.pop(name).take(rows) for name in list(self.cells)}
        return CellBlock(kept, self.places[rows])
