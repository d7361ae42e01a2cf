"""`fit`: training from Python."""

import os
import warnings
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any

from evoroc.errors import InputError, InputWarning
from evoroc.evaluation.structure import Recipe
from evoroc.genetic.toolbox import warn_of_unused
from evoroc.model import Run, call_text, checked_path, stored_in
from evoroc.search.monitor import Monitor
from evoroc.tables.examples import frame_examples
from evoroc.tables.sources.frames import open_frame
from evoroc.training.options import defaults
from evoroc.training.pipeline import train
from evoroc.training.repeating import (
    repeated,
    saved_recipe,
    saved_start,
)
from evoroc.training.request import Request, Start
from evoroc.wording import option


def _keywords() -> dict[str, Any]:
    keywords = defaults() | dict.fromkeys(("target", "start", "like", "callback"))
    del keywords["label"]  # y holds the outcomes
    return keywords


def fit(X: Any, y: Any, **options: Any) -> Run:
    """Train for `target` (by default CA 50% and CR 90%), and set the threshold on a holdout.

    X is an array, or a pandas or Polars frame; y has two values. Each keyword is the flag of
    `evoroc evolve` with the same name. Besides those, `fitness` may be a function of
    (matrix, y, target) that returns a function of W; `toolbox` overrides DEAP's `select`, `mate`
    or `mutate`; and `callback` gets each history record, and returns true to stop.
    """
    warn_of_unused(options.get("toolbox"))
    if unknown := sorted(options.keys() - _keywords().keys()):
        raise TypeError(f"fit() got an unexpected keyword argument {unknown[0]!r}")
    given = {name: value for name, value in options.items() if value is not None}
    options, messages = given, list[str]()
    if (like := given.get("like")) is not None:
        options, messages = repeated(_recipe_in(like), given, open_frame(X, None).look_up)
        options.pop("label", None)
    monitor, start = Monitor(given.get("callback")), given.get("start")
    if start is None or isinstance(start, Run | str | os.PathLike):
        request = Request.of(options, None if start is None else _start(start))
    else:
        request = Request.from_weights(options, start)
    findings = train(frame_examples(X, y, request.roles, request.schema), request, monitor)
    for message in (*messages, *findings.summary["warnings"]):
        warnings.warn(message, InputWarning, stacklevel=2)
    return Run(findings, call_text("evoroc.fit", given))


# So that help() and editors show each keyword, though it is declared only in its group.
fit.__signature__ = Signature(  # type: ignore[attr-defined]
    [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in ("X", "y")]
    + [Parameter(name, Parameter.KEYWORD_ONLY, default=d) for name, d in _keywords().items()],
    return_annotation=Run,
)


def _start(run: Any) -> Start:
    if isinstance(run, Run):
        return Start(stored_in(run), run.summary["recipe"]["options"])
    return saved_start(checked_path(run))


def _recipe_in(like: Any) -> Recipe:
    if isinstance(like, Run):
        return like.summary["recipe"]
    if not isinstance(like, str | os.PathLike):
        raise InputError(f"{option('like')} takes a run or its path, not a {type(like).__name__}.")
    return saved_recipe(Path(like))
