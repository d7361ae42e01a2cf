"""A model and a run as users hold them. Scoring needs no training code, so that loads late."""

import os
import warnings
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from evoroc.errors import InputError, InputWarning
from evoroc.options import count, switch
from evoroc.scoring.file import StoredModel, decode, encode, read_model
from evoroc.scoring.reasons import REASONS, strongest
from evoroc.settings import Proof, Roles
from evoroc.tables.scoring import frame_table
from evoroc.tables.table import Table
from evoroc.target import Target
from evoroc.wording import option

if TYPE_CHECKING:
    from evoroc.evaluation.summary import Findings

__path__: list[str] = []  # old pickles name modules under this one: see moved.py
_ROLES = {"weight", "champion", "by", "group", "id", "positive", "base_rate", "decimal", "dates"}


class Model:
    """X is a frame, whose columns are matched by name, or an array, matched by position."""

    def __init__(self, stored: StoredModel) -> None:
        self._stored = stored

    @property
    def threshold(self) -> float:
        return self._stored.threshold

    @property
    def target(self) -> Target:
        return self._stored.target

    @property
    def weights(self) -> np.ndarray:
        return self._stored.feature_weights()

    @property
    def feature_names(self) -> list[str]:
        return self._stored.feature_names()

    def scores(self, X: Any) -> np.ndarray:
        """float64; higher means more likely positive, or with `value`, more value expected.

        Warns where X is unlike the training rows.
        """
        return self._read(X)[2]

    def flags(self, X: Any) -> np.ndarray:
        """Whether each row's score is at least the stored threshold."""
        return self.scores(X) >= self.threshold

    def probabilities(self, X: Any) -> np.ndarray:
        """Each row's calibrated probability of being positive."""
        return self._stored.calibration(self._read(X)[1])

    def reasons(self, X: Any, top: int = REASONS) -> list[list[dict[str, Any]]]:
        """For each row, what raises its score most: dicts of `column`, `value`, `points`, `text`.

        Only a column that counts against a row is a reason, so it may have fewer than `top`.
        """
        top, (table, *_) = count(1)(option("top"), top), self._read(X)
        amount = int if self._stored.basis.integer_scores else float
        rows: list[list[dict[str, Any]]] = [[] for _ in range(len(table))]
        for own in strongest(self._stored, table, top):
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
        model = f"this {self._stored.evidence.model} model"
        raise InputError(f"No table can hold {model}. {self._stored.kind.why_no_table()}".strip())

    def sql(self, *, dialect: str, table: str, id: str | None = None) -> str:
        """One SELECT over `table` that gives the id, if any, then score, probability and flag."""
        from evoroc.scoring.export import select

        return select(self._stored, dialect, table, id)

    def revise(self, X: Any, y: Any, *, threshold: float, **roles: Any) -> "Run":
        """A new run: this model with a `threshold` of your own, measured on these rows.

        It has no guarantee. `roles` are the keywords `weight`, `champion`, `by`, `group`, `id`,
        `positive`, `base_rate`, `decimal` and `dates`, as in `fit`.
        """
        from evoroc.evaluation.new_rows import NewRows, read_for
        from evoroc.tables.examples import frame_examples
        from evoroc.training.repeating import stored_recipe

        if unknown := sorted(roles.keys() - _ROLES):
            raise TypeError(f"revise() got an unexpected keyword argument {unknown[0]!r}")
        examples = read_for(self._stored, partial(frame_examples, X, y, Roles.of(roles)))
        findings = NewRows(self._stored, examples, Proof.of(roles).base_rate).revise(threshold)
        findings.summary["recipe"] = stored_recipe(self._stored)
        for message in findings.summary["warnings"]:
            warnings.warn(message, InputWarning, stacklevel=2)
        return Run(findings, call_text("model.revise", {"threshold": threshold, **roles}))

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
        (risks, scores), watch = self._stored.scored(table), self._stored.drift_watch()
        watch.add(table, scores)
        for message in (*messages, *watch.warnings()):
            warnings.warn(message, InputWarning, stacklevel=3)
        return table, risks, scores


class Run:
    """A fitted `model`, with what summary.json and history.csv hold."""

    def __init__(self, findings: "Findings", recipe: str) -> None:
        self.model, self.summary = Model(findings.stored), findings.summary
        self.history: list[dict[str, Any]] = findings.history
        self._findings, self._recipe = findings, recipe

    @property
    def population(self) -> np.ndarray | None:
        return self._findings.population

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the run folder, whole or not at all. `force` replaces an earlier run there."""
        from evoroc.report.run_folder import write_run

        write_run(self._findings, self._recipe, Path(path), force=switch(option("force"), force))

    def __repr__(self) -> str:
        return f"<evoroc run for {self.model.target}: {self.summary['verdict']}>"


def stored_in(run: Run) -> StoredModel:
    return run._findings.stored


def call_text(function: str, given: Mapping[str, Any]) -> str:
    """The call that repeats a run."""
    arguments = ["X", "y"]
    for name, value in given.items():
        is_array = name == "weight" and not isinstance(value, str)
        if callable(value) or isinstance(value, Run) or name == "toolbox" or is_array:
            arguments.append(f"{name}=your_{name}")
        else:
            arguments.append(f"{name}={'evoroc.' * (name == 'target')}{value!r}")
    return f"{function}({', '.join(arguments)})"


def load(path: str | os.PathLike[str]) -> Model:
    """The model in a run folder, or in its model.json. Loading runs no code from the file."""
    return Model(read_model(checked_path(path)))


def checked_path(run: Any) -> Path:
    if not isinstance(run, str | os.PathLike):
        raise InputError(f"A saved run is named by its path, not by a {type(run).__name__}.")
    return Path(run)
