"""A model and a run as users hold them. Scoring needs no training code, so that loads late."""

import os
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from evoroc.api.keywords import PathName, ReadingKeywords, RoleKeywords, refuse_unknown
from evoroc.errors import InputError, warn_of
from evoroc.options import checked_path, count, share, switch
from evoroc.runtime.display import View, Viewable
from evoroc.scoring.file import StoredModel, decode, encode, read_model
from evoroc.scoring.reasons import REASONS, strongest
from evoroc.settings import CERTIFY_CONFIDENCE, Proof, Roles
from evoroc.tables.scoring import frame_table
from evoroc.tables.table import Examples, Table
from evoroc.target import Target
from evoroc.wording import option

if TYPE_CHECKING:
    from evoroc.api.evaluation import Evaluation
    from evoroc.evaluation.new_rows import NewRows
    from evoroc.evaluation.summary import Findings
    from evoroc.tables.examples import Checking

__path__: list[str] = []  # old pickles name modules under this one: see moved.py


class Model(Viewable):
    """A trained model with its threshold, from `evoroc.load` or a run's `model`.

    Its methods take X as a frame, whose columns are matched by name, or as an array, matched by
    position. They warn where X is unlike the training rows.
    """

    def __init__(self, stored: StoredModel) -> None:
        self._stored = stored

    @property
    def threshold(self) -> float:
        """A row is flagged if its score is at least this."""
        return self._stored.threshold

    @property
    def target(self) -> Target:
        """What it was trained for."""
        return self._stored.target

    @property
    def weights(self) -> np.ndarray:
        """One for each of `feature_names`, with no bias. A card's are its points.

        They multiply the model's centred features, not the raw columns.
        """
        return self._stored.feature_weights()

    @property
    def feature_names(self) -> list[str]:
        """Of the features that the model works out from the columns, in the order of `weights`."""
        return self._stored.feature_names()

    def scores(self, X: Any) -> np.ndarray:
        """Score each row.

        Parameters
        ----------
        X : frame or array

        Returns
        -------
        ndarray of float64
            Higher means more likely positive, or with `value`, more value expected.
        """
        return self._read(X)[2]

    def flags(self, X: Any) -> np.ndarray:
        """Decide on each row.

        Parameters
        ----------
        X : frame or array

        Returns
        -------
        ndarray of bool
            Whether its score is at least the stored threshold.
        """
        return self._read(X)[2] >= self.threshold

    def probabilities(self, X: Any) -> np.ndarray:
        """Estimate each row's risk.

        Parameters
        ----------
        X : frame or array

        Returns
        -------
        ndarray of float64
            Its calibrated probability of being positive.
        """
        return self._stored.calibration(self._read(X)[1])

    def score_frame(
        self,
        X: Any,
        top: int | str | None = None,
        reasons: bool = False,
        **reading: Unpack[ReadingKeywords],
    ) -> Any:
        """Make a call list, or score every row, as `evoroc score` does.

        Parameters
        ----------
        X : frame or array
        top : int or str, optional
            Only the riskiest rows, such as 500 or "10%", in order and with their reasons.
        reasons : bool, default False
            Give every row its reasons.
        **reading
            `id`, `decimal` and `dates`, as in `fit`.

        Returns
        -------
        frame
            The id if there is one, then score, probability, flag, rank and any reasons. For a
            pandas X it is a pandas frame with X's index, and otherwise a Polars frame.

        Examples
        --------
        >>> import evoroc, numpy as np, pandas as pd
        >>> X = pd.DataFrame({"calls": np.arange(500) % 10})
        >>> model = evoroc.fit(X, X["calls"] > 7, contact=0.2, method="logistic").model
        >>> model.score_frame(X, top=2)["text_1"].to_dict()
        {9: 'calls is 9 (typical: 4)', 19: 'calls is 9 (typical: 4)'}
        """
        from evoroc.api.frames import frame_like, id_column
        from evoroc.report.call_list import score_table

        refuse_unknown("score_frame", reading, ReadingKeywords.__annotations__)
        roles, reasons = Roles.of(reading), switch(option("reasons"), reasons)
        table, *scores = self._read(X, roles)
        results, rows = score_table(self._stored, table, np.column_stack(scores), top, reasons)
        ids = id_column(X, self._stored.schema, roles.id)
        return frame_like(X, results, rows, ids, numbered=top is not None)

    def reasons(self, X: Any, top: int = REASONS) -> list[list[dict[str, Any]]]:
        """Say what raises each row's score most.

        Parameters
        ----------
        X : frame or array
        top : int, default 3
            The most reasons for a row. Only a column that counts against it is a reason.

        Returns
        -------
        list of list of dict
            For each row, dicts of `column`, `value`, `points` and `text`.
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
        """List the model, unless it is a blend.

        Returns
        -------
        list of dict
            The rows of points.csv: a card's questions, a scorecard's bins, a rule set's rules, or
            each column's ranges and categories.
        """
        if lines := self._stored.lines():
            return lines
        model = f"this {self._stored.evidence.model} model"
        raise InputError(f"No table can hold {model}. {self._stored.kind.why_no_table()}".strip())

    def sql(self, *, dialect: str, table: str, id: str | None = None, reasons: bool = False) -> str:
        """Write the model as SQL, as `evoroc export` does.

        Parameters
        ----------
        dialect : str
            The database, such as "postgres" or "duckdb".
        table : str
            The table that holds the rows.
        id : str, optional
            Its id column, if not the model's.
        reasons : bool, default False
            Add each row's three strongest reasons and their points, for a card or a scorecard.

        Returns
        -------
        str
            One SELECT that gives the id, if any, then score, probability and flag.
        """
        from evoroc.scoring.export import select

        return select(self._stored, dialect, table, id, reasons=switch(option("reasons"), reasons))

    def where(self, *, dialect: str) -> str:
        """Write a card, a scorecard or a rule set as a condition, as `evoroc export --where` does.

        Parameters
        ----------
        dialect : str
            The database, such as "postgres" or "duckdb".

        Returns
        -------
        str
            An SQL condition that is true for just the flagged rows.
        """
        from evoroc.scoring.condition import where

        return where(self._stored, dialect)

    def save(self, path: PathName, *, force: bool = False) -> None:
        """Write the model alone, whole or not at all, for `evoroc.load` and the commands.

        Parameters
        ----------
        path : str or path
            The file, such as "model.json".
        force : bool, default False
            Replace a file that is there.
        """
        from evoroc.report.atomic import atomic_file

        file, force = checked_path(path), switch(option("force"), force)
        with atomic_file(file) as scratch:
            if file.exists() and not force:
                raise InputError(f"{file} exists. Add {option('force', True)}, or change the path.")
            scratch.write_text(encode(self._stored), encoding="utf-8")

    def evaluate(
        self,
        X: Any,
        y: Any = None,
        *,
        against: "Model | Run | PathName | None" = None,
        time: str | None = None,
        **roles: Unpack[RoleKeywords],
    ) -> "Evaluation":
        """Measure the stored threshold on new rows, as `evoroc evaluate` does.

        Parameters
        ----------
        X : frame or array
            Best, rows that training never saw.
        y : array or series, optional
            Their outcomes. Without any, only what needs none is measured.
        against : Model, Run or path, optional
            Compare with this other model.
        time : str, optional
            Also measure each month, or other period, of this column.
        **roles
            `champion`, `by`, `protected`, `favourable`, `weight`, `group`, `id`, `positive`,
            `base_rate`, `decimal` and `dates`, as in `fit`. By default the protected columns
            are training's; here they can also be columns that the model reads.

        Returns
        -------
        Evaluation
            Print it, read its `summary`, or `save` it as a page.

        Examples
        --------
        >>> import evoroc, numpy as np
        >>> rng = np.random.default_rng(0)
        >>> X = rng.normal(size=(2000, 3))
        >>> y = X[:, 0] + rng.normal(size=2000) > 1
        >>> model = evoroc.fit(X[:1000], y[:1000], contact=0.1, method="logistic").model
        >>> model.evaluate(X[1000:], y[1000:]).summary["rows"]
        1000
        """
        from evoroc.api.evaluation import Evaluation
        from evoroc.evaluation.new_rows import Other

        rows, other = self._new_rows("evaluate", X, y, roles, time), None
        if against is not None:
            name, theirs = _other_model(against)
            other = Other(name, theirs._stored, theirs._examples(X, y, roles, "with or without"))
        found = rows.evaluate(other)
        warn_of(found.warnings)
        given = {"against": against, "time": time, **roles}
        given = {name: own for name, own in given.items() if own is not None}
        return Evaluation(found, call_text("model.evaluate", given))

    def certify(
        self, X: Any, y: Any, confidence: float = CERTIFY_CONFIDENCE, **roles: Unpack[RoleKeywords]
    ) -> "Run":
        """Set a guaranteed threshold without retraining, as `evoroc certify` does.

        Parameters
        ----------
        X : frame or array
            Rows that training never saw.
        y : array or series
            Their outcomes.
        confidence : float, default 0.95
            That the threshold keeps the target's rate on more rows like these.
        **roles
            As in `evaluate`.

        Returns
        -------
        Run
            A new run. This model stays as it is.

        Examples
        --------
        >>> import evoroc, numpy as np
        >>> rng = np.random.default_rng(0)
        >>> X = rng.normal(size=(2000, 3))
        >>> y = X[:, 0] + rng.normal(size=2000) > 1
        >>> model = evoroc.fit(X[:1000], y[:1000], cr=0.9, method="logistic").model
        >>> model.certify(X[1000:], y[1000:]).summary["holdout"]["cr"] > 0.9
        True
        """
        confidence = share(option("confidence"), confidence)
        findings = self._new_rows("certify", X, y, roles).certify(confidence)
        return self._as_run(findings, "certify", {"confidence": confidence, **roles})

    def revise(
        self,
        X: Any,
        y: Any,
        *,
        threshold: float | None = None,
        table: Any = None,
        **roles: Unpack[RoleKeywords],
    ) -> "Run":
        """Take a threshold or an edited table of your own, as `evoroc revise` does.

        Parameters
        ----------
        X : frame or array
            Best, rows that training never saw.
        y : array or series
            Their outcomes.
        threshold : float, optional
            Flag this score, or this total of a card, and all higher. For a scorecard, flag this
            credit score and all lower.
        table : list of dict, frame or path, optional
            The rows of `table()` or points.csv as you edited them, for a card, a scorecard or a
            rule set. X and y calibrate that model, and set its threshold unless you give one.
        **roles
            As in `evaluate`.

        Returns
        -------
        Run
            A new run, with no guarantee. This model stays as it is.
        """
        from evoroc.training.revising import revised

        findings = revised(self._new_rows("revise", X, y, roles), threshold, table)
        given = {"threshold": threshold, "table": table}
        given = {name: value for name, value in given.items() if value is not None}
        return self._as_run(findings, "revise", {**given, **roles})

    def __view__(self) -> View:
        from evoroc.report.views import model_view

        return model_view(self._stored)

    def __repr__(self) -> str:
        evidence = self._stored.evidence
        return f"<evoroc model: {evidence.model}, by {evidence.method}, for {self.target}>"

    def __getstate__(self) -> dict[str, str]:
        """As its model.json, which opens in every later release wherever the classes move."""
        return {"model.json": encode(self._stored)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        text = state.get("model.json") or encode(state["_stored"])  # the first release's form
        Model.__init__(self, decode(text.encode(), "The pickled model"))

    def _read(self, X: Any, roles: Roles | None = None) -> tuple[Table, np.ndarray, np.ndarray]:
        """The table, and both results of `StoredModel.scored`."""
        messages: list[str] = []
        schema, roles = self._stored.schema, roles or Roles()
        table = frame_table(X, schema, messages.append, decimal=roles.decimal, dates=roles.dates)
        (risks, scores), watch = self._stored.scored(table), self._stored.drift_watch()
        watch.add(table, scores)
        warn_of([*messages, *watch.warnings()], depth=2)
        return table, risks, scores

    def _examples(self, X: Any, y: Any, roles: Mapping[str, Any], checking: "Checking") -> Examples:
        from evoroc.evaluation.new_rows import read_for
        from evoroc.tables.examples import frame_examples

        return read_for(
            self._stored, partial(frame_examples, X, y, Roles.of(roles), checking=checking)
        )

    def _new_rows(
        self, method: str, X: Any, y: Any, roles: Mapping[str, Any], time: str | None = None
    ) -> "NewRows":
        from evoroc.evaluation.new_rows import NewRows

        hinted = [*RoleKeywords.__annotations__, *["against", "time"] * (method == "evaluate")]
        refuse_unknown(method, roles, hinted)
        checking: Checking = "with or without" if method == "evaluate" else None
        examples = self._examples(X, y, {**roles, "time": time}, checking)
        return NewRows(self._stored, examples, Proof.of(roles).base_rate, roles.get("favourable"))

    def _as_run(self, findings: "Findings", method: str, given: Mapping[str, Any]) -> "Run":
        from evoroc.training.repeating import stored_recipe

        findings.summary["recipe"] = stored_recipe(self._stored)
        warn_of(findings.summary["warnings"], depth=2)
        return Run(findings, call_text(f"model.{method}", given))


class Run(Viewable):
    """A model with its evidence, from `evoroc.fit`. Print it, or end a cell with it.

    Attributes
    ----------
    model : Model
    summary : dict
        What summary.json holds.
    history : list of dict
        The rows of history.csv.
    """

    def __init__(self, findings: "Findings", recipe: str) -> None:
        self.model, self.summary = Model(findings.stored), findings.summary
        self.history: list[dict[str, Any]] = findings.history
        self._findings, self._recipe = findings, recipe

    @property
    def population(self) -> np.ndarray | None:
        """The GA's last population, best first, with a row like `model.weights` for each member.

        It is that before refinement and the guard. None where no GA ran, and for a card.
        """
        return self._findings.population

    def save(self, path: PathName, *, force: bool = False) -> None:
        """Write the run folder, whole or not at all.

        Parameters
        ----------
        path : str or path
            A new or an empty folder.
        force : bool, default False
            Replace an earlier run there.
        """
        from evoroc.report.run_folder import write_run

        force = switch(option("force"), force)
        write_run(self._findings, self._recipe, checked_path(path), force=force)

    def __view__(self) -> View:
        from evoroc.report.views import run_view, with_warnings

        return with_warnings(run_view(self.summary), self.summary["warnings"])

    def __repr__(self) -> str:
        return f"<evoroc run for {self.model.target}: {self.summary['verdict']}>"


def stored_in(run: Run) -> StoredModel:
    return run._findings.stored


def _other_model(against: object) -> tuple[str, Model]:
    """With its name."""
    if isinstance(against, str | os.PathLike):
        return str(against), load(against)
    if isinstance(model := against.model if isinstance(against, Run) else against, Model):
        return "the other model", model
    raise InputError(
        f"{option('against')} takes a model, a run or its path, not a {type(against).__name__}. "
        f"For anyone's scores, put them in a column and name it in {option('champion')}."
    )


def call_text(function: str, given: Mapping[str, Any]) -> str:
    """The call that repeats a run."""
    arguments = ["X", "y"]
    for name, value in given.items():
        is_array = name in ("weight", "start", "table") and not isinstance(value, str | os.PathLike)
        if callable(value) or isinstance(value, Run | Model) or name == "toolbox" or is_array:
            arguments.append(f"{name}=your_{name}")
        else:
            arguments.append(f"{name}={'evoroc.' * (name == 'target')}{value!r}")
    return f"{function}({', '.join(arguments)})"


def load(path: PathName) -> Model:
    """Open a saved model. This runs no code from the file.

    Parameters
    ----------
    path : str or path
        A run folder, or a model's file.

    Returns
    -------
    Model

    Examples
    --------
    >>> import evoroc, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(1000, 3))
    >>> y = X[:, 0] + rng.normal(size=1000) > 1
    >>> evoroc.fit(X, y, contact=0.1, method="logistic").model.save("model.json")
    >>> evoroc.load("model.json")
    <evoroc model: linear, by logistic, for contact 10%>
    """
    return Model(read_model(checked_path(path)))
