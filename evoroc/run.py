"""`fit`, and the `Run` that it returns."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import fields
from functools import partial
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any

from evoroc.errors import InputError, InputWarning
from evoroc.evidence import new_rows
from evoroc.evidence.structure import Recipe, Summary
from evoroc.evidence.summary import Findings
from evoroc.genetic.toolbox import warn_of_unused
from evoroc.model.fitted import Model, load
from evoroc.options import switch
from evoroc.output.run_folder import write_run
from evoroc.search.trial import Oversight
from evoroc.settings import Proof, Roles, Settings
from evoroc.tables.examples import frame_examples
from evoroc.tables.sources.frames import open_frame
from evoroc.training.asking import settings_of
from evoroc.training.pipeline import train
from evoroc.training.repeating import (
    recipe_of,
    repeated,
    saved_options,
    saved_recipe,
    stored_recipe,
)
from evoroc.training.resuming import resumed
from evoroc.wording import option

_DEFAULTS = {own.name: own.default for own in (*fields(Settings), *fields(Roles))}
_DEFAULTS |= {"target": None, "start": None, "like": None, "callback": None}
del _DEFAULTS["label"]  # y holds the outcomes
REVISE_KEYWORDS = (
    "positive",
    "id",
    "group",
    "weight",
    "champion",
    "by",
    "base_rate",
    "decimal",
    "dates",
)


class Run:
    """A fitted `model`, with what summary.json and history.csv hold."""

    def __init__(self, findings: Findings, recipe: str) -> None:
        self.model = Model(findings.stored)
        self.summary: Summary = findings.summary
        self.history: list[dict[str, Any]] = findings.history
        self._findings, self._recipe = findings, recipe

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the run folder, whole or not at all. `force` replaces an earlier run there."""
        write_run(self._findings, self._recipe, Path(path), force=switch(option("force"), force))

    def __repr__(self) -> str:
        return f"<evoroc run for {self.model.target}: {self.summary['verdict']}>"


def fit(X: Any, y: Any, **options: Any) -> Run:
    """Train for `target` (by default CA 50% and CR 90%), and set the threshold on a holdout.

    X is an array, or a pandas or Polars frame; y has two values. Each keyword is the flag of
    `evoroc evolve` with the same name. Besides those, `fitness` may be a function of
    (matrix, y, target) that returns a function of W; `toolbox` overrides DEAP's `select`, `mate`
    or `mutate`; and `callback` gets each history record, and returns true to stop.
    """
    warn_of_unused(options.get("toolbox"))
    if unknown := sorted(options.keys() - _DEFAULTS.keys()):
        raise TypeError(f"fit() got an unexpected keyword argument {unknown[0]!r}")
    given = {name: value for name, value in options.items() if value is not None}
    options, doubts = given, list[str]()
    if (like := given.get("like")) is not None:
        options, doubts = repeated(_recipe_in(like), given, open_frame(X, None).look_up)
        options.pop("label", None)
    saved, earlier, oversight = None, None, Oversight(given.get("callback"))
    if (start := given.get("start")) is not None:
        saved = (start.model if isinstance(start, Run) else load(start))._stored
        earlier = (
            _recipe_in(start)["options"] if isinstance(start, Run) else saved_options(Path(start))
        )
    settings, roles = (
        resumed(saved, options, earlier or {})
        if saved
        else (settings_of(options), Roles.of(options))
    )
    examples = frame_examples(X, y, roles, saved.training_schema if saved else None)
    findings = train(examples, settings, oversight, saved)
    findings.summary["recipe"] = recipe_of(findings.stored, settings, roles, earlier)
    for message in (*doubts, *findings.summary["warnings"]):
        warnings.warn(message, InputWarning, stacklevel=2)
    return Run(findings, _call(given))


# So that help() and editors show each keyword, though it is declared only in its group.
fit.__signature__ = Signature(  # type: ignore[attr-defined]
    [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in ("X", "y")]
    + [Parameter(name, Parameter.KEYWORD_ONLY, default=d) for name, d in _DEFAULTS.items()],
    return_annotation=Run,
)


def revised(model: Model, X: Any, y: Any, threshold: float, roles: Mapping[str, Any]) -> Run:
    """`Model.revise`."""
    if unknown := sorted(roles.keys() - set(REVISE_KEYWORDS)):
        raise TypeError(f"revise() got an unexpected keyword argument {unknown[0]!r}")
    stored, named = model._stored, Roles.of(roles)
    examples = new_rows.read_for(stored, partial(frame_examples, X, y, named))
    findings = new_rows.revise(model, examples, threshold, Proof.of(roles).base_rate, [])
    findings.summary["recipe"] = stored_recipe(stored)
    for message in findings.summary["warnings"]:
        warnings.warn(message, InputWarning, stacklevel=3)
    return Run(findings, _call({"threshold": threshold, **roles}, "model.revise"))


def _recipe_in(like: Any) -> Recipe:
    if isinstance(like, Run):
        return like.summary["recipe"]
    if not isinstance(like, str | os.PathLike):
        raise InputError(f"{option('like')} takes a run or its path, not a {type(like).__name__}.")
    return saved_recipe(Path(like))


def _call(given: Mapping[str, Any], function: str = "evoroc.fit") -> str:
    """The call that repeats this run."""
    arguments = ["X", "y"]
    for name, value in given.items():
        is_array = name == "weight" and not isinstance(value, str)
        if callable(value) or isinstance(value, Run) or name == "toolbox" or is_array:
            arguments.append(f"{name}=your_{name}")
        else:
            arguments.append(f"{name}={'evoroc.' * (name == 'target')}{value!r}")
    return f"{function}({', '.join(arguments)})"
