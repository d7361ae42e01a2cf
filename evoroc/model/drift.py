"""Noticing that new rows are unlike the training rows."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

import msgspec
import numpy as np

from evoroc.model.stability import UNSTABLE, Histogram
from evoroc.tables.table import Categories, Table
from evoroc.wording import counted, places, quoted

PROFILE_ROWS = 20_000
MOST_KNOWN_CATEGORIES = 2_000
LEAST_ROWS = 20  # fewer say nothing of a distribution
LEAST_EMPTY_ROWS = 3
EMPTY_BY_CHANCE = 0.001
SCALE_FACTOR = 4.0
SHIFTED_SHARE = 0.4
FLAGGED_FACTOR = 1.5
TAIL = 0.01
_ADVICE = "Check the export, or train again on recent rows."


class NumberProfile(
    msgspec.Struct, frozen=True, tag="number", forbid_unknown_fields=True, omit_defaults=True
):
    low: float  # the 1% and 99% quantiles
    high: float
    log_size: float  # the mean of log |x| over values that are not 0
    missing: float
    histogram: Histogram | None = None  # format 1 has none


class CategoryProfile(
    msgspec.Struct, frozen=True, tag="category", forbid_unknown_fields=True, omit_defaults=True
):
    keys: tuple[str, ...] | None  # None: too many to list
    missing: float | None = None  # format 1 does not say
    histogram: Histogram | None = None


Profiles = Mapping[str, NumberProfile | CategoryProfile]


def profile(table: Table, columns: Iterable[str]) -> dict[str, NumberProfile | CategoryProfile]:
    sample = table.take(np.arange(0, len(table), math.ceil(len(table) / PROFILE_ROWS)))
    profiles: dict[str, NumberProfile | CategoryProfile] = {}
    for column in columns:
        if isinstance(table.values[column], Categories):
            cells = table.categories(column)
            keys = tuple(sorted(cells.keys[code] for code in np.unique(cells.codes) if code >= 0))
            listed = keys if len(keys) <= MOST_KNOWN_CATEGORIES else None
            missing = float(np.mean(cells.codes < 0))
            profiles[column] = CategoryProfile(listed, missing, Histogram.of(cells))
        elif len(known := np.sort(_known(sample.numbers(column)))):
            low, high = known[len(known) // 100], known[~(len(known) // 100)]
            sizes = _log_sizes(known)
            size = float(sizes.sum() / max(1, len(sizes)))
            missing, histogram = 1 - len(known) / len(sample), Histogram.of(sample.numbers(column))
            profiles[column] = NumberProfile(float(low), float(high), size, missing, histogram)
    return profiles


class DriftWatch:
    """Takes new rows batch by batch, and keeps only sums."""

    def __init__(
        self, profiles: Profiles, threshold: float, flagged: float, scores: Histogram | None
    ) -> None:
        """`flagged` and `scores` are training's."""
        self._profiles, self._threshold, self._expected = profiles, threshold, flagged
        self._bins = {
            column: bins
            for column, before in profiles.items()
            if (bins := before.histogram or _from_tails(before))
        }
        self._counts = {column: np.zeros(len(bins.shares)) for column, bins in self._bins.items()}
        cut = math.nextafter(threshold, -math.inf)
        self._score_bins = scores or Histogram(PROFILE_ROWS, (1 - flagged, flagged, 0), (cut,))
        self._score_counts = np.zeros(len(self._score_bins.shares))
        self._rows = self._flagged = 0
        self._blank: list[int] = []
        self._sums = {column: np.zeros(4) for column in profiles}
        self._unseen: Counter[str] = Counter()
        self._example: dict[str, str] = {}

    def add(self, table: Table, scores: np.ndarray) -> None:
        self._note_blank_rows(table)
        self._rows += len(table)
        self._flagged += int((scores >= self._threshold).sum())
        self._score_counts += self._score_bins.counts(scores)
        for column, bins in self._bins.items():
            self._counts[column] += bins.counts(table.column(column))
        for column, before in self._profiles.items():
            if isinstance(before, NumberProfile):
                known = _known(table.numbers(column))
                outside = np.count_nonzero((known < before.low) | (known > before.high))
                sizes = _log_sizes(known)
                self._sums[column] += np.array([len(known), outside, len(sizes), sizes.sum()])
                continue
            cells = table.categories(column)
            self._sums[column][0] += np.count_nonzero(cells.codes >= 0)
            if before.keys is not None:
                seen = set(before.keys)
                new = np.array([key not in seen for key in cells.keys] + [False])[cells.codes]
                if new.any():
                    self._unseen[column] += int(new.sum())
                    self._example.setdefault(column, cells.names[cells.codes[new.argmax()]])

    def psi(self) -> dict[str, float]:
        """By column, the highest first."""
        found = {c: self._histogram(c).psi(counts) for c, counts in self._counts.items()}
        return dict(sorted(found.items(), key=lambda item: -item[1]))

    def score_psi(self) -> float:
        return self._score_bins.psi(self._score_counts)

    def warnings(self) -> list[str]:
        found = [
            f"Column {quoted(column)}: {counted(rows, 'row')} with a category not seen in "
            f"training, such as {quoted(self._example[column])}. Each is scored as a rare one."
            for column, rows in self._unseen.items()
        ]
        if self._blank:
            found.append(
                f"Data {places('row', self._blank)}: no value in any column that the model uses, "
                "so the score says nothing. Remove any that is not a customer."
            )
        for column, before in self._profiles.items():
            change = self._gaps(column, before.missing) or self._change(column, before)
            if drift := self._drift(column):
                change = (
                    f"{change} Its {drift}." if change else f"has drifted: its {drift}. {_ADVICE}"
                )
            if change:
                found.append(f"Column {quoted(column)} {change}")
        if self._rows < LEAST_ROWS:
            return found
        if self._score_bins.is_unstable(self._score_counts):
            found.append(f"The score has drifted: its {_above_limit(self.score_psi())}. {_ADVICE}")
        share, expected = self._flagged / self._rows, self._expected
        noise = 4 * math.sqrt(max(expected * (1 - expected), 1 / self._rows) / self._rows)
        odds = (share * (1 - expected), expected * (1 - share))
        if abs(share - expected) > noise and max(odds) > FLAGGED_FACTOR * min(odds):
            found.append(
                f"The share flagged, {share:.1%}, is far from training's {expected:.1%}. Check the "
                "columns' units, and whether these rows are the same kind of customer."
            )
        return found

    def _histogram(self, column: str) -> Histogram:
        bins, counts = self._bins[column], self._counts[column]
        if self._profiles[column].histogram:
            return bins
        # Ties can leave less than 1% beyond a tail, so only a tail that has grown counts.
        low, _, high, missing = np.minimum(bins.shares, [*counts[:3] / counts.sum(), 1]).tolist()
        return msgspec.structs.replace(bins, shares=(low, 1 - low - high - missing, high, missing))

    def _drift(self, column: str) -> str | None:
        if self._rows < LEAST_ROWS or column not in self._bins:
            return None
        bins, counts = self._histogram(column), self._counts[column]
        return _above_limit(bins.psi(counts)) if bins.is_unstable(counts) else None

    def _note_blank_rows(self, table: Table) -> None:
        """Such as a row of units under the header. With one column, a gap is just a gap."""
        rows = np.arange(len(table) if len(table.values) > 1 else 0)
        for column, values in table.values.items():
            left, is_text = table.take(rows), isinstance(values, Categories)
            rows = rows[
                left.categories(column).codes < 0 if is_text else np.isnan(left.numbers(column))
            ]
        self._blank += (self._rows + 1 + rows).tolist()

    def _gaps(self, column: str, before: float | None) -> str | None:
        if self._rows < LEAST_EMPTY_ROWS:
            return None
        missing = 1 - self._sums[column][0] / self._rows
        # However sparse the column was, chance empties only so many rows in a row.
        emptied = missing == 1 and min(max(before or 0, 0), 1) ** self._rows < EMPTY_BY_CHANCE
        risen = self._rows >= LEAST_ROWS and before is not None and missing > before + SHIFTED_SHARE
        if not (emptied or risen):
            return None
        then = "" if before is None else f", against {before:.0%} in training"
        return f"is missing in {missing:.0%} of rows{then}. The model uses it, so check the export."

    def _change(self, column: str, before: NumberProfile | CategoryProfile) -> str | None:
        if not isinstance(before, NumberProfile):
            return None
        known, outside, sized, log_size = self._sums[column]
        growth = log_size / sized - before.log_size if sized >= LEAST_ROWS else 0
        # Few values of a wide-ranging column can stray this far by chance.
        if abs(growth) > math.log(SCALE_FACTOR) + 3 / math.sqrt(max(sized, 1)):
            return (
                f"seems to be on another scale: its values are about "
                f"{math.exp(min(growth, 700)):.3g} times those in training. Check its unit."
            )
        if known >= LEAST_ROWS and outside / known > SHIFTED_SHARE:
            return (
                f"has {outside / known:.0%} of its values outside training's usual range, so it "
                "may be on another scale. Check its unit, or train again."
            )
        return None


def _from_tails(before: NumberProfile | CategoryProfile) -> Histogram | None:
    """All that format 1 knows of a number's distribution. Of a category's, it knows nothing."""
    if not isinstance(before, NumberProfile):
        return None
    missing = min(max(before.missing, 0), 1)
    tail, cuts = TAIL * (1 - missing), (math.nextafter(before.low, -math.inf), before.high)
    return Histogram(PROFILE_ROWS, (tail, 1 - missing - 2 * tail, tail, missing), cuts)


def _above_limit(psi: float) -> str:
    return f"PSI against training is {psi:.2f}, above {UNSTABLE}"


def _known(numbers: np.ndarray) -> np.ndarray:
    return numbers[~np.isnan(numbers)]


def _log_sizes(known: np.ndarray) -> np.ndarray:
    return np.log(np.abs(known[known != 0]))
