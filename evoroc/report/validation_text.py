"""A validation in words and rows, shared by the terminal and the page."""

from collections.abc import Iterator, Sequence

from evoroc.evaluation.structure import Band, Evaluation, Period, rate_of
from evoroc.report.sentences import delivery_rows, rate_names, with_limits
from evoroc.scoring.drift import Shift
from evoroc.scoring.file import StoredModel
from evoroc.scoring.stability import UNSTABLE
from evoroc.wording import listed, percent

NOTICEABLE = 0.1  # of a PSI


def rows_line(result: Evaluation, source: str) -> str:
    known = (
        "no outcomes yet" if result["positives"] is None else f"{result['positives']:,} positive"
    )
    return f"{source}: {result['rows']:,} rows, {known}"


def promise_rows(result: Evaluation, stored: StoredModel) -> list[list[str]]:
    """Each rate beside what it was in training, and what the target asks."""
    header, *rows = delivery_rows(result, stored.target, result["counted_by"])
    then = dict[str, float | None](**result["promised"])
    return [[*header[:2], "Training promised", header[2]]] + [
        [name, now, "" if then[rate] is None else f"{then[rate]:.1%}", asked]
        for rate, (name, now, asked) in zip(rate_names({}), rows, strict=True)
    ]


def calibration_rows(bands: Sequence[Band]) -> list[list[str]]:
    return [["Band", "Rows", "Predicted", "Observed", ""]] + [
        [
            str(place),
            f"{band['rows']:,}",
            f"{band['predicted']:.1%}",
            with_limits(band["observed"], band["interval"]),
            "more than predicted" * (band["interval"][0] > band["predicted"])
            + "fewer than predicted" * (band["interval"][1] < band["predicted"]),
        ]
        for place, band in enumerate(bands, start=1)
    ]


def period_rows(result: Evaluation) -> list[list[str]]:
    periods, value = result["periods"] or [], result["counted_by"].get("value")
    names = {
        "flagged": "Flagged",
        "ca": f"Found (CA{f', by {value}' * bool(value)})",
        "precision": "Precision",
        "gini": "Gini",
        "score_psi": "Score's PSI",
    }
    shown = [name for name in names if any(dict(own)[name] is not None for own in periods)]
    return [["Period", "Rows", *(names[name] for name in shown)]] + [
        [own["period"], f"{own['rows']:,}", *(_period_cell(own, name) for name in shown)]
        for own in periods
    ]


def _period_cell(period: Period, name: str) -> str:
    if (figure := rate_of(period, name)) is None:
        return "no outcomes" if period["positives"] is None and name != "score_psi" else "too few"
    limits = period["intervals"].get(name)
    if name not in ("gini", "score_psi"):
        return with_limits(figure, limits, digits=int(name == "flagged"))
    return f"{figure:.2f}" + (f" ({limits[0]:.2f} to {limits[1]:.2f})" if limits else "")


def drift_rows(shifts: Sequence[Shift]) -> list[list[str]]:
    def size(shift: Shift) -> str:
        if shift.psi > UNSTABLE:
            return "large" if shift.unstable else "too few rows to tell"
        return "some" if shift.psi > NOTICEABLE else "little or none"

    return [["Column", "PSI", "Drift"]] + [
        [shift.column or "The score", f"{shift.psi:.3f}", size(shift)] for shift in shifts
    ]


def training_lines(stored: StoredModel) -> Iterator[str]:
    """How the model was trained, and on which rows, as far as its file says."""
    evidence, split = stored.evidence, stored.evidence.split
    method = "the genetic algorithm" if evidence.method == "ga" else f"the {evidence.method} method"
    yield (
        f"This {evidence.model} {stored.kind.noun or 'model'} looks for {stored.label.name} = "
        f"{stored.label.positive}. It was trained for {stored.target} by {method}, with seed "
        f"{evidence.seed}, and flags {stored.flagged_scores(stored.threshold)}."
    )
    if evidence.edits:
        yield f"A person then edited its table: {'; '.join(evidence.edits)}."
    size = f": {split.rows:,} rows, {split.positives:,} positive" if split else ""
    yield f"It was trained on {evidence.source}{size}. {_holdout(stored)}"
    if weight := evidence.weighted and (
        stored.schema.column_for("weight") or "weights of your own"
    ):
        yield f"Training counted rows by {weight}."
    if evidence.base_rate:
        yield f"Training took the true share of positives to be {percent(evidence.base_rate)}."
    if evidence.confidence:
        yield f"The threshold was guaranteed with {percent(evidence.confidence)} confidence."
    for direction, verb in (("increasing", "falls"), ("decreasing", "rises")):
        if names := stored.rules[direction]:
            yield f"The risk never {verb} with a rise in {listed(names, 20)}."
    if names := stored.schema.protected:
        floor = evidence.impact and evidence.impact.floor
        under = f" Training had a floor of {floor} on the impact ratio." * bool(floor)
        yield f"Protected, and so never learned from: {listed(names, 20)}.{under}"


def _holdout(stored: StoredModel) -> str:
    evidence, split = stored.evidence, stored.evidence.split
    if not (rows := evidence.rows.held_out_count):
        return "No rows were held out."
    how = f"The holdout was a random {percent(evidence.holdout)}, or {rows:,} rows, and not by time"
    if time := stored.schema.column_for("time"):
        how = f"The holdout was by time: the latest {rows:,} rows by {time}"
        if split and split.times:
            how += ", from {1} to {2}, in a table that began at {0}".format(*split.times)
    elif evidence.ordered:
        how = f"The holdout was by time: the last {rows:,} rows of the table"
    group = stored.schema.column_for("group")
    return f"{how}.{f' Rows that share their {group} were kept together.' * bool(group)}"
