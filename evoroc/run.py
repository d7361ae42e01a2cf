"""`fit`, and the `Run` that it returns."""

import os
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from evoroc.errors import InputWarning
from evoroc.evidence.summary import Findings
from evoroc.model.fitted import Model, load
from evoroc.output.run_folder import write_run
from evoroc.search.trial import Oversight
from evoroc.settings import Settings, options_from
from evoroc.tables.examples import frame_examples
from evoroc.tables.options import Roles
from evoroc.target import Target
from evoroc.training.pipeline import train
from evoroc.training.resuming import resumed


class Run:
    """A fitted `model`, with what summary.json and history.csv hold."""

    def __init__(self, findings: Findings, recipe: str) -> None:
        self.model = Model(findings.stored)
        self.summary: dict[str, Any] = findings.summary
        self.history: list[dict[str, Any]] = findings.history
        self._findings, self._recipe = findings, recipe

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the run folder, whole or not at all. `force` replaces an earlier run there."""
        write_run(self._findings, self._recipe, Path(path), force=force)

    def __repr__(self) -> str:
        return f"<evoroc run for {self.model.target}: {self.summary['verdict']}>"


def fit(
    X: Any,
    y: Any,
    *,
    target: Target | None = None,
    positive: Any = None,
    method: str = Settings.method,
    model: str = Settings.model,
    refine: bool = Settings.refine,
    fitness: str | Callable[..., Any] = Settings.fitness,
    evaluations: int | None = None,
    guard: bool = Settings.guard,
    holdout: float = Settings.holdout,
    confidence: float | None = None,
    seed: int = Settings.seed,
    threads: int | None = None,
    toolbox: Any = None,
    callback: Callable[[dict[str, Any]], Any] | None = None,
    id: str | None = None,
    drop: Sequence[str] = (),
    categorical: Sequence[str] = (),
    decimal: str | None = None,
    dates: str | None = None,
    time: str | None = None,
    ordered: bool = Settings.ordered,
    group: str | None = None,
    base_rate: float | None = None,
    start: str | os.PathLike[str] | Run | None = None,
    init: str | Sequence[str] = Settings.init,
    population: int = Settings.population,
    bias: float = Settings.bias,
    batch: int = Settings.batch,
    restarts: int = Settings.restarts,
    rounds: int = Settings.rounds,
    kappa_e: float = Settings.kappa_e,
    kappa_d: float = Settings.kappa_d,
    beta: float = Settings.beta,
    mu: float = Settings.mu,
    nu: float = Settings.nu,
    value: float | None = None,
    save_rate: float | None = None,
    contact_cost: float | None = None,
    time_limit: float | None = None,
    scheduler: str | None = None,
) -> Run:
    """Train for `target` (by default CA 50% and CR 90%), and set the threshold on a holdout.

    X is an array, or a pandas or Polars frame; y has two values. Each keyword is the flag of
    `evoroc evolve` with the same name. Besides those, `fitness` may be a function of
    (matrix, y, target) that returns a function of W; `toolbox` overrides DEAP's `select`, `mate`
    or `mutate`; and `callback` gets each history record, and returns true to stop.
    """
    options = dict(locals())
    settings, roles = options_from(Settings, options), options_from(Roles, options)
    saved = (
        None if start is None else (start.model if isinstance(start, Run) else load(start))._stored
    )
    settings, roles = resumed(saved, settings, roles, target_given=target is not None)
    examples = frame_examples(X, y, roles, saved.schema if saved else None)
    findings = train(examples, settings, Oversight(callback), saved)
    for message in findings.summary["warnings"]:
        warnings.warn(message, InputWarning, stacklevel=2)
    return Run(findings, _recipe(options))


def _recipe(options: dict[str, Any]) -> str:
    """The call that repeats this fit."""
    arguments = ["X", "y"]
    for name, default in (fit.__kwdefaults__ or {}).items():
        value = options[name]
        if callable(value) or isinstance(value, Run) or (name == "toolbox" and value is not None):
            arguments.append(f"{name}=your_{name}")
        elif repr(value) != repr(default):
            arguments.append(f"{name}={'evoroc.' * (name == 'target')}{value!r}")
    return f"evoroc.fit({', '.join(arguments)})"
