"""A fitted model: it scores, flags and explains rows."""

import os
import warnings
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from evoroc.errors import InputError, InputWarning
from evoroc.model.drift import DriftWatch
from evoroc.model.file import StoredModel, decode, encode, read_model
from evoroc.model.reasons import REASONS, Reasons, strongest
from evoroc.options import count
from evoroc.tables.scoring import frame_table
from evoroc.tables.table import Table
from evoroc.target import Target
from evoroc.wording import option


class Model:
    """X is a frame, whose columns are matched by name, or an array, matched by position."""

    def __init__(self, stored: StoredModel) -> None:
        self._stored = stored
        self._weights = np.array(stored.weights)

    @property
    def threshold(self) -> float:
        return self._stored.threshold

    @property
    def target(self) -> Target:
        return self._stored.target

    def scores(self, X: Any) -> np.ndarray:
        """float64; higher means more likely positive, or with `value`, more value expected.

        Warns where X is unlike the training rows.
        """
        return self._read(X)[2]

    def flags(self, X: Any) -> np.ndarray:
        """Whether each row's score is at least the stored threshold."""
        return self.scores(X) >= self.threshold

    def probabilities(self, X: Any) -> np.ndarray:
        """Each row's calibrated chance of being positive."""
        return self._stored.calibration(self._read(X)[1])

    def reasons(self, X: Any, top: int = REASONS) -> list[list[dict[str, Any]]]:
        """For each row, what raises its score most: dicts of `column`, `value`, `points`, `text`.

        Only a column that counts against a row is a reason, so it may have fewer than `top`.
        """
        top, (table, *_) = count(1)(option("top"), top), self._read(X)
        amount = int if self._stored.basis.whole else float
        rows: list[list[dict[str, Any]]] = [[] for _ in range(len(table))]
        for own in self._reasons(table, top):
            for row in np.flatnonzero(~np.isnan(own.points)):
                rows[row].append(
                    {
                        "column": own.columns[row],
                        "value": own.values[row],
                        "points": amount(own.points[row]),
                        "text": own.texts[row],
                    }
                )
        return rows

    def table(self) -> list[dict[str, Any]]:
        """The rows of points.csv: a card's questions, or each column's ranges and categories."""
        if lines := self._stored.lines():
            return lines
        raise InputError(
            f"No table can hold this {self._stored.evidence.model} model, since it has trees. "
            f"For one that can be read, train with {option('model', 'additive')}."
        )

    def sql(self, *, dialect: str, table: str, id: str | None = None) -> str:
        """One SELECT over `table` that gives the id, if any, then score, probability and flag."""
        from evoroc.model.sql.select import select

        return select(self._stored, dialect, table, id)

    def revise(self, X: Any, y: Any, *, threshold: float, **roles: Any) -> Any:
        """A new run: this model with a `threshold` of your own, measured on these rows.

        It has no guarantee. `roles` are the keywords `weight`, `champion`, `by`, `group`, `id`,
        `positive`, `base_rate`, `decimal` and `dates`, as in `fit`.
        """
        # By name, since scoring must load no training code.
        return resolve_name("evoroc.run:revised")(self, X, y, threshold, roles)

    def __repr__(self) -> str:
        evidence = self._stored.evidence
        return f"<evoroc model: {evidence.model}, by {evidence.method}, for {self.target}>"

    def __getstate__(self) -> dict[str, str]:
        """As its model.json, which opens in every later release wherever the classes move."""
        return {"model.json": encode(self._stored)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        text = state.get("model.json") or encode(state["_stored"])  # the first release's form
        Model.__init__(self, decode(text.encode(), "The pickled model"))

    def _read(self, X: Any) -> tuple[Table, np.ndarray, np.ndarray]:
        """The table, and both results of `StoredModel.scored`."""
        messages: list[str] = []
        table = frame_table(X, self._stored.schema, messages.append)
        (risks, scores), watch = self._stored.scored(table), self._drift_watch()
        watch.add(table, scores)
        for message in (*messages, *watch.warnings()):
            warnings.warn(message, InputWarning, stacklevel=3)
        return table, risks, scores

    def _scores(self, table: Table) -> np.ndarray:
        return self._stored.scored(table)[1]

    def _contributions(self, table: Table) -> dict[str, np.ndarray]:
        """Each column's part of each row's score, against an average training row."""
        return self._stored.basis.contributions(self._extended(table), self._weights)

    def _reasons(self, table: Table, most: int = REASONS) -> list[Reasons]:
        return list(strongest(self._stored, table, most))

    def _extended(self, table: Table) -> Table:
        return self._stored.extended(table)

    def _drift_watch(self) -> DriftWatch:
        return DriftWatch(self._stored.evidence.references, self.threshold)


def load(path: str | os.PathLike[str]) -> Model:
    """The model in a run folder, or in its model.json. Loading runs no code from the file."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A saved run is named by its path, not by a {type(path).__name__}.")
    return Model(read_model(Path(path)))
