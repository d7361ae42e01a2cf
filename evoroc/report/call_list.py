"""Scoring a table, or a file batch by batch: every row, or the riskiest, with their reasons."""

import math
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from pathlib import Path

import numpy as np
import polars as pl

from evoroc.errors import InputError
from evoroc.report.atomic import atomic_file
from evoroc.report.spreadsheet import spreadsheet_safe
from evoroc.scoring.file import StoredModel
from evoroc.scoring.reasons import REASONS, strongest
from evoroc.tables.scoring import Batch, Warn
from evoroc.tables.table import Table
from evoroc.wording import on_command_line, option

# Reads the file from its start, and passes its warnings to the given function.
Reader = Callable[[Warn], Iterator[Batch]]


@dataclass(frozen=True)
class Scoring:
    rows: int
    flagged: int
    listed: int
    expected: float  # positives among the listed rows
    warnings: list[str]
    psi: dict[str, float]
    score_psi: float


def parse_top(text: object) -> Callable[[int], int]:
    """500 or '10%', as a function from the file's rows to the list's."""
    typed = str(text).strip()
    try:
        number = Decimal(typed.removesuffix("%"))
        if typed.endswith("%") and 0 < number <= 100:
            return lambda rows: max(1, math.floor(number * rows / 100))
        if typed.isdecimal() and number > 0:
            return lambda rows: min(rows, int(number))
    except InvalidOperation:
        pass
    share = "10%" if on_command_line.get() else "'10%'"
    raise InputError(
        f"{option('top')} takes a number of rows (500) or a percentage ({share}), not {text!r}."
    )


def score_file(
    model: StoredModel,
    read: Reader,
    out: Path,
    top: Callable[[int], int] | None,
    reasons: bool = False,
) -> Scoring:
    """Only the scores and their ranks are held in memory; ids wait on disk."""
    warnings: list[str] = []
    watch, pieces = model.drift_watch(), []
    with atomic_file(out) as scratch, tempfile.TemporaryDirectory(dir=scratch.parent) as spool:
        for number, batch in enumerate(read(warnings.append)):
            risks, scores = model.scored(batch.table)
            pieces.append(np.column_stack([risks, scores]) if model.value else scores[:, None])
            watch.add(batch.table, scores)
            if batch.ids is not None and top is None and not reasons:
                batch.ids.to_frame().write_ipc(Path(spool, str(number)))
        ranks = _ranks(np.concatenate([own[:, -1] for own in pieces]))
        flagged = sum(int((own[:, -1] >= model.threshold).sum()) for own in pieces)
        listed = len(ranks) if top is None else top(len(ranks))
        by_batch = zip(
            pieces, np.split(ranks, np.cumsum([len(p) for p in pieces])[:-1]), strict=True
        )
        if top is not None:
            frames = iter([_riskiest(model, by_batch, read(lambda _: None), listed)])
        elif reasons:
            frames = _every_row_explained(model, by_batch, read(lambda _: None))
        else:
            frames = _every_row(model, by_batch, Path(spool))
        expected = 0.0
        with scratch.open("wb") as stream:
            for number, frame in enumerate(frames):
                expected += float(frame["probability"].sum())
                safe = pl.DataFrame([spreadsheet_safe(column) for column in frame])
                stream.write(safe.write_csv(include_header=number == 0).encode())
    warnings += watch.warnings()
    return Scoring(len(ranks), flagged, listed, expected, warnings, watch.psi(), watch.score_psi())


def score_table(
    model: StoredModel, table: Table, scores: np.ndarray, top: object, reasons: bool
) -> tuple[pl.DataFrame, np.ndarray]:
    """The columns of `score_file` but the id, and the rows that they are of."""
    ranks, rows = _ranks(scores[:, -1].copy()), np.arange(len(scores))
    if top is not None:
        rows = np.argsort(ranks)[: parse_top(top)(len(ranks))]
    frame = _results(model, scores[rows], ranks[rows].astype(np.int64))
    if reasons or top is not None:
        frame = frame.hstack(_reasons(model, table.take(rows), scores[rows]))
    return frame.cast({"flag": pl.Boolean}), rows


def _ranks(scores: np.ndarray) -> np.ndarray:
    """1 for the highest score; ties in input order."""
    order = np.argsort(np.negative(scores, out=scores), kind="stable")
    ranks = np.empty(len(order), np.min_scalar_type(len(order)))
    ranks[order] = np.arange(1, len(order) + 1, dtype=ranks.dtype)
    return ranks


def _every_row(
    model: StoredModel, by_batch: Iterator[tuple[np.ndarray, np.ndarray]], spool: Path
) -> Iterator[pl.DataFrame]:
    for number, (scores, ranks) in enumerate(by_batch):
        ids = spool / str(number)
        frame = _results(model, scores, ranks)
        yield _with_ids(frame, pl.read_ipc(ids.read_bytes()).to_series()) if ids.exists() else frame


def _every_row_explained(
    model: StoredModel, by_batch: Iterator[tuple[np.ndarray, np.ndarray]], batches: Iterator[Batch]
) -> Iterator[pl.DataFrame]:
    for (scores, ranks), batch in zip(by_batch, batches, strict=True):
        frame = _results(model, scores, ranks).hstack(_reasons(model, batch.table, scores))
        yield frame if batch.ids is None else _with_ids(frame, batch.ids)


def _riskiest(
    model: StoredModel,
    by_batch: Iterator[tuple[np.ndarray, np.ndarray]],
    batches: Iterator[Batch],
    listed: int,
) -> pl.DataFrame:
    frames, before = [], 0
    for (scores, ranks), batch in zip(by_batch, batches, strict=True):
        if len(rows := np.flatnonzero(ranks <= listed)):
            reasons = _reasons(model, batch.table.take(rows), scores[rows])
            ids = (
                pl.Series("row", before + rows + 1) if batch.ids is None else batch.ids.gather(rows)
            )
            frames.append(
                _with_ids(_results(model, scores[rows], ranks[rows]).hstack(reasons), ids)
            )
        before += len(scores)
    return pl.concat(frames).sort("rank")


def _results(model: StoredModel, scores: np.ndarray, ranks: np.ndarray) -> pl.DataFrame:
    """Here and above, `scores` has the basis's scores first and the final ones last."""
    value, final = model.value, scores[:, -1]
    columns = {
        "score": final if value else _amounts(model, final),
        "probability": model.calibration(scores[:, 0]),
        "flag": (final >= model.threshold).astype(np.uint8),
        "rank": ranks,
    }
    if name := model.basis.negated_as:
        columns[name] = _amounts(model, -scores[:, 0])
    return pl.DataFrame(
        columns | ({"expected_money": value.expected_money(final)} if value else {})
    )


def _reasons(model: StoredModel, table: Table, scores: np.ndarray) -> list[pl.Series]:
    """What raises each row's score most and by how much, what is left, and the same in words."""
    reasons, amounts, words = list(strongest(model, table, REASONS)), [], []
    for place, own in enumerate(reasons, start=1):
        filled = own.points if model.basis.integer_scores else np.nan_to_num(own.points)
        points = _amounts(model, filled).alias(f"points_{place}")
        amounts += [_texts(f"reason_{place}", own.names), points]
        words += [_texts(f"value_{place}", own.shown), _texts(f"text_{place}", own.texts)]
    rest = scores[:, 0] - np.nansum([own.points for own in reasons], axis=0)
    return [*amounts, _amounts(model, rest).alias("rest"), *words]


def _texts(name: str, texts: np.ndarray) -> pl.Series:
    return pl.Series(name, texts.tolist(), pl.String)


def _amounts(model: StoredModel, amounts: np.ndarray) -> pl.Series:
    series = pl.Series(amounts, nan_to_null=True)
    return series.cast(pl.Int64) if model.basis.integer_scores else series


def _with_ids(frame: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    name = spreadsheet_safe(pl.Series([ids.name])).item()
    return frame.insert_column(0, ids.alias(f"{name}_id" if name in frame else name))
