"""Signs that the figures will not hold on new rows."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from evoroc.evaluation.assessment import FEW_ROWS, Scored
from evoroc.evaluation.copies import Copies
from evoroc.evaluation.thresholds import Threshold
from evoroc.models.formulas.model import Formula
from evoroc.roc.sample import Sample
from evoroc.scoring.file import StoredModel
from evoroc.tables.table import Categories, Examples, Table
from evoroc.target import Target
from evoroc.wording import option, quoted

LEAK_ROWS = 1000  # of each class
LEAK_BINS = 16
LEAK_ACCURACY = 0.95
LEAK_AREA = 0.995
_TOO_LATE = "only known after the outcome"
TREND_Z = 4.0
TREND_FACTOR = 1.25


def leaks(
    table: Table, sample: Sample, value: str | None = None, formulas: Sequence[Formula] = ()
) -> Iterator[str]:
    """Columns that alone tell the classes apart: learnt on half of a sample, tried on the rest.

    The table holds the `formulas`. The `value` column scores even where it is no feature.
    """
    if value and sample.value is not None:
        features = {name: table.column(name) for name in table.values}
        table = Table({value: sample.value} | features, len(table))
    sources = {formula.name: formula.columns for formula in formulas}
    rows = np.sort(sample.independent_rows(by_class=True))
    table, positive = table.take(rows), sample.positive[rows]
    size = min(LEAK_ROWS, int(positive.sum()), int((~positive).sum())) // 2
    if size < FEW_ROWS:
        return
    rng = np.random.default_rng(0)
    drawn = [rng.choice(np.flatnonzero(c), 2 * size, replace=False) for c in (positive, ~positive)]
    chosen = table.take(np.concatenate(drawn))
    for column in table.values:
        bins = _bins(chosen, column)
        learn_yes, try_yes, learn_no, try_no = (
            np.bincount(part, minlength=bins.max() + 1) for part in bins.reshape(4, size)
        )
        says_yes = learn_yes > learn_no
        accuracy = (try_yes[says_yes].sum() + try_no[~says_yes].sum()) / (2 * size)
        if accuracy < LEAK_ACCURACY:
            continue
        what, remedy = "Column", f"If it is {_TOO_LATE}, leave it out with {option('drop')}"
        if column == value:
            remedy += f", and give {option('value')} a column that is known beforehand"
        elif column in sources:
            what, named = "The formula", " or ".join(map(quoted, dict.fromkeys(sources[column])))
            remedy = f"If {named} is {_TOO_LATE}, leave that out with {option('drop')}"
        yield (
            f"{what} {quoted(column)} alone gives the label away (right {accuracy:.0%} of the "
            f"time). {remedy}."
        )


def too_good(holdout: Scored | None) -> Iterator[str]:
    """Several columns together can give the label away, where none does alone."""
    if holdout is None or min(holdout.sample.positives, holdout.sample.negatives) < FEW_ROWS:
        return
    if (area := holdout.curves["model"].area) >= LEAK_AREA:
        yield (
            f"The model is almost never wrong (AUC {area:.3f}), so its columns together may give "
            f"the label away. Leave out any that is {_TOO_LATE} with {option('drop')}."
        )


def _bins(table: Table, column: str) -> np.ndarray:
    if isinstance(table.values[column], Categories):
        return table.categories(column).codes + 1
    numbers = table.numbers(column)
    edges = np.sort(numbers)[:: max(1, len(numbers) // LEAK_BINS)]
    # A value on an edge gets a bin of its own, and so does NaN, which sorts last.
    return np.where(
        np.isnan(numbers), 0, 1 + edges.searchsorted(numbers) + edges.searchsorted(numbers, "right")
    )


def trend(examples: Examples, copies: Copies, split_by_time: bool) -> Iterator[str]:
    """Drift, which voids the intervals and the guarantee."""
    rows = np.flatnonzero(~copies.later)
    if examples.times is None:  # a group's rows tend to lie together, and would pass for a trend
        rows = np.sort(rows[copies.sample.take(rows).independent_rows(by_class=True)])
    positive = examples.positive[rows]
    times = None if examples.times is None else examples.times[rows]
    if times is not None:
        shuffled = np.random.default_rng(0).permutation(len(times))  # ties show no order
        positive = positive[shuffled[times[shuffled].argsort(kind="stable")]]
    size, share = len(positive), float(positive.mean())
    shift = (np.flatnonzero(positive).mean() + 0.5) / size - 0.5
    tenth = max(1, size // 10)
    first, last = positive[:tenth].mean(), positive[-tenth:].mean()
    odds = (first * (1 - last), last * (1 - first))
    noise = math.sqrt((1 - share) / (12 * share * size))
    if abs(shift) > TREND_Z * noise and max(odds) > TREND_FACTOR * min(odds):
        advice = (
            "The future may differ again, so the intervals and any guarantee may not hold."
            if split_by_time
            else "If the rows are in time order, that drift voids the intervals and any "
            f"guarantee: hold out the latest with {option('ordered')} or {option('time')}."
        )
        yield (
            f"The share of positives trends with {'row position' if times is None else 'time'}, "
            f"from {first:.0%} in the first tenth to {last:.0%} in the last. {advice}"
        )


def lost_weights(stored: StoredModel, examples: Examples) -> Iterator[str]:
    if stored.evidence.weighted and examples.weight is None:
        column = stored.schema.column_for("weight")
        yield (
            f"Training weighed its rows{f' by {quoted(column)}' if column else ''}, but every row "
            f"of {examples.source} counts as one. If they are not a plain sample, "
            f"give {option('weight')}."
        )


def overlap_in_time(times: np.ndarray | None, held_out: np.ndarray) -> Iterator[str]:
    """Whole groups can keep a split by time from being one."""
    if (
        times is not None
        and held_out.any()
        and (late := np.mean(times[~held_out] > times[held_out].min()))
    ):
        yield (
            f"Whole groups are held out, the newest first, but {late:.0%} of the training rows are "
            "later than the first held-out row. So the holdout shows drift in part at best."
        )


def thin_threshold(threshold: Threshold, target: Target) -> Iterator[str]:
    """A threshold that flags nobody, or that few rows decide."""
    curve, sample, aim = threshold.curve, threshold.sample, target.kind
    rows = "training and held-out" if threshold.set_on == "all" else threshold.set_on
    if (cut := curve.cut_at(threshold.score)) == 0:
        tied = int(np.count_nonzero(threshold.scores == threshold.scores.max()))
        yield f"Nobody is flagged: {aim.why_nobody(curve, rows, tied)}"
        return
    deciders = {}
    if "ca_at_cr" in target.measures and not aim.alarms_a_catch:
        deciders[aim.budgeted] = target.flags_allowed(sample.positives, sample.negatives)
    caught = round(sample.positives * curve.caught.item(cut) / curve.positives)
    deciders["positives"] = target.positives_needed(sample.positives) or caught
    for kind, count in deciders.items():
        if count < FEW_ROWS:
            yield (
                f"Only {count} {rows} {kind} may lie beyond the threshold, so a handful of rows "
                "decides the answer. Expect other rates on new rows: add rows, or ease the target."
            )
