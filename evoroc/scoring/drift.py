"""Noticing that new rows are unlike the training rows."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from evoroc.roc.sample import Sample
from evoroc.scoring.stability import LEAST_ROWS, UNSTABLE, Histogram, Share, Uncommon
from evoroc.tables.table import Categories, Table
from evoroc.tables.written import either, written
from evoroc.wording import counted, places, quoted

PROFILE_ROWS = 20_000
MOST_KNOWN_CATEGORIES = 2_000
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
    uncommon: Uncommon | None = None


class CategoryProfile(
    msgspec.Struct, frozen=True, tag="category", forbid_unknown_fields=True, omit_defaults=True
):
    keys: tuple[str, ...] | None  # None: too many to list
    missing: float | None = None  # format 1 does not say
    histogram: Histogram | None = None
    uncommon: Uncommon | None = None


Profiles = dict[str, NumberProfile | CategoryProfile]


class Reference(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What new rows are compared with."""

    profiles: Profiles
    flagged: Share
    scores: Histogram | None


class Shift(NamedTuple):
    """A column's bins with training's shares, and the new rows' shares of them."""

    column: str | None  # None: the score
    psi: float
    then: Histogram
    now: np.ndarray
    unstable: bool


def population_weight(sample: Sample) -> np.ndarray | None:
    """What each row stands for, by its weight and the base rate. None: all count alike."""
    return sample.rebased.weight


def drawn(weight: np.ndarray, size: int | None = None) -> tuple[np.ndarray, float]:
    """Evenly spaced draws by weight, and how many independent rows each is worth, after Kish.

    With no `size`, each is worth about one.
    """
    shares = weight / weight.sum()
    independent = 1 / float(shares @ shares)
    size = size or round(independent)
    rows = shares.cumsum().searchsorted((np.arange(size) + 0.5) / size)
    return rows, min(1, independent / size)


def profile(table: Table, columns: Iterable[str], weight: np.ndarray | None = None) -> Profiles:
    """With `weight`, that of the population, which lists no categories."""
    rows, counts_as = np.arange(0, len(table), math.ceil(len(table) / PROFILE_ROWS)), 1.0
    if weight is not None:
        rows, counts_as = drawn(weight, PROFILE_ROWS)
    sample, profiles = table.take(rows), Profiles()
    for column in columns:
        if isinstance(table.values[column], Categories):
            cells = (table if weight is None else sample).categories(column)
            keys = tuple(sorted(cells.keys[code] for code in np.unique(cells.codes) if code >= 0))
            listed = keys if len(keys) <= MOST_KNOWN_CATEGORIES and weight is None else None
            missing = float(np.mean(cells.codes < 0))
            profiles[column] = CategoryProfile(listed, missing, *_binned(cells, counts_as))
        elif len(known := np.sort(_known(numbers := sample.numbers(column)))):
            low, high = float(known[len(known) // 100]), float(known[~(len(known) // 100)])
            sizes = _log_sizes(known)
            size, missing = float(sizes.sum() / max(1, len(sizes))), 1 - len(known) / len(sample)
            profiles[column] = NumberProfile(low, high, size, missing, *_binned(numbers, counts_as))
    return profiles


def _binned(values: np.ndarray | Categories, counts_as: float) -> tuple[Histogram, Uncommon | None]:
    return Histogram.of(values, counts_as), Uncommon.of(values, counts_as)


class DriftWatch:
    """Takes new rows batch by batch, and keeps only sums."""

    def __init__(self, references: Sequence[Reference], threshold: float) -> None:
        """Training's rows, then any population that they stood for. New rows may be like either."""
        self._references, self._threshold = references, threshold
        self._comparisons = [_Comparison(reference, threshold) for reference in references]
        self._seen = {
            column: set(before.keys)
            for column, before in references[0].profiles.items()
            if isinstance(before, CategoryProfile) and before.keys is not None
        }
        self._rows = 0
        self._blank: list[int] = []
        self._unseen: Counter[str] = Counter()
        self._example: dict[str, str] = {}

    def add(self, table: Table, scores: np.ndarray, weight: np.ndarray | None = None) -> None:
        """With `weight`, a table comes in one batch, and is also compared as it counts by it."""
        self._note_blank_rows(table)
        self._rows += len(table)
        for column, seen in self._seen.items():
            cells = table.categories(column)
            new = np.array([key not in seen for key in cells.keys] + [False])[cells.codes]
            if new.any():
                self._unseen[column] += int(new.sum())
                self._example.setdefault(column, cells.names[cells.codes[new.argmax()]])
        for comparison in self._comparisons:
            comparison.add(table, scores)
        if weight is not None:
            rows = drawn(weight)[0]
            for reference in self._references:
                self._comparisons.append(weighted := _Comparison(reference, self._threshold))
                weighted.by_weight = True
                weighted.add(table.take(rows), scores[rows])

    def psi(self) -> dict[str, float]:
        """By column, the highest first."""
        return self._nearest().psi()

    def score_psi(self) -> float:
        return self._nearest().score_psi()

    def shifts(self) -> list[Shift]:
        """The score's, then the columns' with the highest PSI first."""
        return self._nearest().shifts()

    def part_psi(
        self, scores: np.ndarray, sample: Sample, level: float
    ) -> tuple[float, list[float]]:
        """Of some of the rows, compared as all of them are; and its interval."""
        bins, units = (nearest := self._nearest()).score_bins, sample.effective_units()
        if nearest.by_weight and sample.weight is not None:
            scores = scores[drawn(sample.weight)[0]]
        counts = bins.counts(scores)
        return bins.psi(counts), bins.psi_interval(counts, units, level)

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
        return found + self._nearest().warnings()

    def _nearest(self) -> "_Comparison":
        """Of those that the scores fit. With none, the population's, so as to hide no drift."""
        if len(self._comparisons) == 1:
            return self._comparisons[0]
        fitting = [own for own in self._comparisons if not own.score_warnings()]
        return min(
            fitting or self._comparisons[-1:],
            key=lambda own: (len(own.warnings()), own.score_psi()),
        )

    def _note_blank_rows(self, table: Table) -> None:
        """Such as a row of units under the header. With one column, a gap is just a gap."""
        rows = np.arange(len(table) if len(table.values) > 1 else 0)
        for column, values in table.values.items():
            left, is_text = table.take(rows), isinstance(values, Categories)
            rows = rows[
                left.categories(column).codes < 0 if is_text else np.isnan(left.numbers(column))
            ]
        self._blank += (self._rows + 1 + rows).tolist()


class _Comparison:
    """Of the new rows' distribution with one reference."""

    def __init__(self, reference: Reference, threshold: float) -> None:
        profiles, flagged, scores = reference.profiles, reference.flagged, reference.scores
        self._profiles, self._threshold, self._expected = profiles, threshold, flagged
        self._bins = {
            column: bins
            for column, before in profiles.items()
            if (bins := before.histogram or _from_tails(before))
        }
        self._counts = {column: np.zeros(len(bins.shares)) for column, bins in self._bins.items()}
        self._uncommon_counts = {
            column: np.zeros(len(before.uncommon.histogram.shares))
            for column, before in profiles.items()
            if before.uncommon
        }
        cut = math.nextafter(threshold, -math.inf)
        self.score_bins = scores or Histogram(PROFILE_ROWS, (1 - flagged, flagged, 0), (cut,))
        self._score_counts = np.zeros(len(self.score_bins.shares))
        self._rows = self._flagged = 0
        self.by_weight = False  # its rows were drawn by their weights
        self._sums = {column: np.zeros(4) for column in profiles}

    def add(self, table: Table, scores: np.ndarray) -> None:
        self._rows += len(table)
        self._flagged += int((scores >= self._threshold).sum())
        self._score_counts += self.score_bins.counts(scores)
        for column, bins in self._bins.items():
            self._counts[column] += bins.counts(table.column(column))
        for column, before in self._profiles.items():
            if before.uncommon:
                self._uncommon_counts[column] += before.uncommon.counts(table.column(column))
            if isinstance(before, NumberProfile):
                known = _known(table.numbers(column))
                outside = np.count_nonzero((known < before.low) | (known > before.high))
                sizes = _log_sizes(known)
                self._sums[column] += np.array([len(known), outside, len(sizes), sizes.sum()])
            else:
                self._sums[column][0] += np.count_nonzero(table.categories(column).codes >= 0)

    def psi(self) -> dict[str, float]:
        found = {c: self._histogram(c).psi(counts) for c, counts in self._counts.items()}
        return dict(sorted(found.items(), key=lambda item: -item[1]))

    def score_psi(self) -> float:
        return self.score_bins.psi(self._score_counts)

    def shifts(self) -> list[Shift]:
        def shift(column: str | None, bins: Histogram, counts: np.ndarray) -> Shift:
            unstable = self._rows >= LEAST_ROWS and bins.is_unstable(counts)
            return Shift(column, bins.psi(counts), bins, counts / counts.sum(), unstable)

        columns = (shift(own, self._histogram(own), self._counts[own]) for own in self.psi())
        return [shift(None, self.score_bins, self._score_counts), *columns]

    def warnings(self) -> list[str]:
        found = []
        for column, before in self._profiles.items():
            change = self._gaps(column, before.missing) or self._change(column, before)
            if drift := self._drift(column) or self._uncommon_drift(column, before.uncommon):
                change = (
                    f"{change} Its {drift}." if change else f"has drifted: its {drift}. {_ADVICE}"
                )
            if change:
                found.append(f"Column {quoted(column)} {change}")
        return found + self.score_warnings()

    def score_warnings(self) -> list[str]:
        found: list[str] = []
        if self._rows < LEAST_ROWS:
            return found
        if self.score_bins.is_unstable(self._score_counts):
            found.append(f"The score has drifted: its {_above_limit(self.score_psi())}. {_ADVICE}")
        share, expected = self._flagged / self._rows, self._expected
        noise = math.hypot(  # of these rows, and of those that measured training's share
            4 * math.sqrt(max(expected * (1 - expected), 1 / self._rows) / self._rows),
            3 * math.sqrt(share * (1 - share) / self.score_bins.rows),
        )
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

    def _uncommon_drift(self, column: str, before: Uncommon | None) -> str | None:
        if before is None or (counts := self._uncommon_counts[column]).sum() < LEAST_ROWS:
            return None
        if not before.histogram.is_unstable(counts):
            return None
        common = (quoted(own) if isinstance(own, str) else written(own) for own in before.common)
        psi = _above_limit(before.histogram.psi(counts))
        return f"{psi}, where it is not {either([*common, 'missing'])}"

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
