"""What deserves a warning in one column of numbers or dates, counted over all its batches."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from evoroc.errors import InputError
from evoroc.tables.parsing.numbers import currency_code
from evoroc.tables.parsing.readings import Readings
from evoroc.tables.schema import Column
from evoroc.tables.sources.raw import RawTable
from evoroc.wording import counted, listed, on_command_line, option, quoted

_EXAMPLES = 4
_MESSAGES = {
    "word": "holds {kind}s, but also {count} of other text ({words}), first on {place}. "
    "Read as missing.",
    "other type": "holds {kind}s, but also {count} with a {example}, first on {place}. Read as "
    "missing. Write them as {kind}s.",
    "infinite value": "has {count}, first on {place}. Read as missing.",
    "placeholder date": "has {count}, such as {example} on {place}. Read as missing.",
    "two-digit year": "has {count} read as far ahead, such as {example} on {place}. If the past "
    "is meant, write the years with four digits.",
    "unsigned": "holds percentages, but {count} had no % sign. There 12 was read as 12%, and "
    "0.12 as 0.12%.",
    "signed": "had no % signs in training, but has them in {count} now. There 12% was read as 12. "
    "If training had 0.12 for that, write it so.",
}
_NOUNS = dict.fromkeys(("word", "other type", "unsigned", "signed"), "cell")

# What exports write for "unknown": 99, -999, 9998, 999.9 and so on.
_NINES = [10**digits - 1 for digits in range(2, 11)]
_CODES = [99, *(nines + end for nines in _NINES[1:] for end in (0, -1, -2, 0.9, 0.99))]
_SENTINELS = {-9, 99_991_231, *_CODES, *(-code for code in _CODES)}
_FEWEST_SENTINELS = 3
_SCALE = 5  # distinct values: fewer may be a price list that ends at 999
_MOST_NEGATIVE_CODES, _COMMON_SHARE = 5, 0.005
_LOPSIDED = 4  # a scale that passes through 0 reaches less than this many times as far above it


class ColumnWarnings:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first: dict[str, tuple[int, object]] = {}  # each problem's place and example
        self._words: list[str] = []
        self._currencies: dict[str, str] = {}  # as written, by code
        self._sentinels: Counter[float] = Counter()
        self._low, self._high, self._varied = np.inf, -np.inf, False  # of the other values
        self._negatives: Counter[float] | None = Counter()  # None: they are amounts
        self._rows, self._least_positive = 0, np.inf

    def add(self, problem: str, places: np.ndarray, example: object = None) -> None:
        if len(places):
            self._counts[problem] += len(places)
            self._first.setdefault(problem, (places[0], example))

    def add_batch(self, readings: Readings, values: np.ndarray, places: np.ndarray) -> None:
        cells = readings.cells
        if readings.words.any():
            self.add("word", places[cells.spread(readings.words, False)])
            words = map(str.strip, cells.texts_where(readings.words))
            self._words = sorted({*words, *self._words})[:_EXAMPLES]
        self._currencies |= {currency_code(sign): sign for sign in readings.currencies}
        low, high = _ends(values)
        self._rows += len(values)
        if low < 0 and readings.column.kind == "number":
            self._add_negatives(values)
        if {low, high} & _SENTINELS and readings.column.kind == "number":
            suspect = np.isin(values, list(_SENTINELS))
            self._sentinels.update(values[suspect].tolist())
            values = values[~suspect & ~np.isnan(values)]
            self._varied |= len(np.unique(values)) >= _SCALE
            low, high = _ends(values)
        self._low, self._high = min(self._low, low), max(self._high, high)

    def _add_negatives(self, values: np.ndarray) -> None:
        if self._negatives is None:
            return
        distinct, rows = np.unique(values[values < 0], return_counts=True)
        few = slice(_MOST_NEGATIVE_CODES + 1)
        self._negatives.update(dict(zip(distinct[few].tolist(), rows[few].tolist(), strict=True)))
        self._least_positive = min(self._least_positive, _ends(values[values > 0])[0])
        if len(self._negatives) > _MOST_NEGATIVE_CODES:
            self._negatives = None

    def warnings(self, table: RawTable, column: Column) -> Iterator[str]:
        """One for each kind of problem. A column that cannot be used at all is refused."""
        subject = f"{table.name}: column {quoted(column.name)}"
        words = listed([quoted(text) for text in self._words])
        with_digits = sum(any(map(str.isdigit, text)) for text in self._words)
        if self._low > self._high and not self._sentinels and with_digits == _EXAMPLES:
            raise InputError(
                f"{subject} held {column.kind}s in training, but none of its cells reads as one "
                f"now: {words}. Export it as it was for training."
            )
        for problem, (place, example) in self._first.items():
            count = counted(self._counts[problem], _NOUNS.get(problem, problem))
            yield f"{subject} " + _MESSAGES[problem].format(
                kind=column.kind,
                count=count,
                words=words,
                place=table.cite([place]),
                example=example,
            )
        yield from self._currency_warnings(subject, column)
        if codes := sorted(self._codes(column).items()):
            every = sorted({*column.special, *dict(codes)})
            typed = f"{column.name}={','.join(f'{code:.12g}' for code in every)}"
            coded = option("special", typed if on_command_line.get() else {column.name: every})
            found = ", ".join(f"{code:.12g} in {counted(rows, 'row')}" for code, rows in codes)
            read = (
                "they were read as numbers. If they stand"
                if codes[1:]
                else "it was read as a number. If it stands"
            )
            yield (
                f"{subject} has {found}, far from its other values, and {read} for unknown, empty "
                f"those cells, or train with {coded}."
            )

    def _codes(self, column: Column) -> dict[float, int]:
        """The values that look like codes and are not declared as such, with their rows."""
        codes = {
            value: rows
            for value, rows in self._sentinels.items()
            if rows >= _FEWEST_SENTINELS and self._stands_apart(value)
        }
        codes |= self._negatives if self._negatives and self._are_codes(self._negatives) else {}
        return {value: rows for value, rows in codes.items() if value not in column.special}

    def _are_codes(self, negatives: Counter[float]) -> bool:
        """Common and whole, beside values of 0 or more, and no scale such as -2 to 2."""
        fewest = max(_FEWEST_SENTINELS * len(negatives), _COMMON_SHARE * self._rows)
        whole = all(value % 1 == 0 or value in _SENTINELS for value in negatives)
        mirrored = -max(negatives) == self._least_positive
        is_scale = mirrored and self._high < -_LOPSIDED * min(negatives)
        return negatives.total() >= fewest and whole and self._high > 0 and not is_scale

    def _currency_warnings(self, subject: str, column: Column) -> Iterator[str]:
        signs = " and ".join(self._currencies.values())
        if len(self._currencies) > 1:
            mixed = f"{subject} mixes the currencies {signs}. Convert its amounts to one of them"
            if column.edition > 1:
                raise InputError(f"{mixed}, or train without it by {option('drop')}.")
            yield f"{mixed}: they were read on one scale."
        elif column.currency and self._currencies.keys() - {currency_code(column.currency)}:
            yield (
                f"{subject} is in {signs}, but was in {column.currency} in training. Its amounts "
                "were read as they stand. If the currencies differ, convert them."
            )

    def _stands_apart(self, value: float) -> bool:
        """Negative where nothing else is, or further from the other values than they spread."""
        spread = self._high - self._low
        if value < 0:
            return self._low >= 0 or self._low - value > spread
        return self._varied and value - self._high > spread


def _ends(values: np.ndarray) -> tuple[float, float]:
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    return float(low), float(high)
